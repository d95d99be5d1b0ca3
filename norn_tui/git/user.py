"""The user's name in git. Every write needs it, and loading GitPython takes longer than the write."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from norn_tui import files
from norn_tui.errors import GitError
from norn_tui.git.layout import Repository
from norn_tui.git.runner import in_pairs, run


class UserName(NamedTuple):
    text: str = ""
    sources: Sequence[str] = ()  # The files that git read its settings from.
    signature: str = ""


def look_up(repository: Repository, known: UserName) -> UserName:
    """Return `known` if nothing that it came from has changed; else ask git."""
    if known.signature == _signature(repository, known.sources):
        return known
    fields = []
    with suppress(GitError):
        fields = os.fsdecode(run(repository.root, "config", "--list", "--show-origin", "-z")).split("\0")
    settings = in_pairs(fields)
    entries = (entry.partition("\n") for _, entry in settings)
    names = [value for key, _, value in entries if key == "user.name"]
    sources = sorted({_spelled(origin.removeprefix("file:")) for origin, _ in settings})
    return UserName(_spelled(names[-1]) if names else "", sources, _signature(repository, sources))


def _signature(repository: Repository, sources: Sequence[str]) -> str:
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    places = [
        Path.home() / ".gitconfig",
        xdg / "git" / "config",
        *(repository.root / each for each in sources),
    ]
    variables = sorted(item for item in os.environ.items() if item[0].startswith("GIT_CONFIG"))
    # The variables may hold a credential, so only a checksum of them is kept.
    return f"{[files.signature(place.resolve()) for place in places]} {zlib.crc32(ascii(variables).encode())}"


def _spelled(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
