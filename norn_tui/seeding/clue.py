"""One piece of a repository's knowledge, which may be worth a memory."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

Topic = Literal["auto-memory", "guide", "automation", "revert", "reason", "fixed-often", "changed-together"]
_REPETITION = 0.8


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


def spread(clues: Iterable[Clue], subject: Callable[[Clue], Hashable]) -> list[Clue]:
    """Lower each clue's score for every better one on its subject, so that none takes all the room."""
    seen, lowered = Counter[Hashable](), []
    for clue in sorted(clues, key=lambda clue: -clue.score):
        lowered.append(clue._replace(score=clue.score * _REPETITION ** seen[subject(clue)]))
        seen[subject(clue)] += 1
    return lowered
