"""The user's name in git. Every write needs it, and loading GitPython takes longer than the write."""

import os
import zlib
from collections.abc import Sequence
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
    try:
        fields = os.fsdecode(run(repository.root, "config", "--list", "--show-origin", "-z")).split("\0")
    except GitError:
        return known  # A write goes on, and the next one asks again.
    settings = in_pairs(fields)
    entries = (entry.partition("\n") for _, entry in settings)
    names = [value for key, _, value in entries if key == "user.name"]
    sources = sorted({_spelled(origin.removeprefix("file:")) for origin, _ in settings})
    return UserName(_spelled(names[-1]) if names else "", sources, _signature(repository, sources))


def _signature(repository: Repository, sources: Sequence[str]) -> str:
    home = Path.home()
    xdg = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    places = [f"{home}/.gitconfig", f"{xdg}/git/config", *(str(repository.root / each) for each in sources)]
    variables = sorted((name, os.environ[name]) for name in os.environ if name.startswith("GIT_CONFIG"))
    signatures = [files.signature(place, follow_links=True) for place in places]
    return f"{signatures} {zlib.crc32(ascii(variables).encode())}"  # The variables may hold a credential.


def _spelled(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
