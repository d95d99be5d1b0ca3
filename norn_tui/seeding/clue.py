"""One piece of a repository's knowledge, which may be worth a memory."""

import hashlib
from typing import Literal, NamedTuple

Topic = Literal["auto-memory", "guide", "automation", "revert", "reason", "fixed-often", "changed-together"]


class Clue(NamedTuple):
    topic: Topic
    key: str  # The same in every run, also after a rebase or a reflow.
    score: float  # Comparable within a topic.
    source: str  # Where to check it: a commit, or a file and a line.
    text: str
    files: tuple[str, ...] = ()  # What it is about, by present name.
    commit: str = ""


def key_of(*parts: str) -> str:
    """Return a short hash of the words of these texts."""
    words = " ".join(parts).split()
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:10]
