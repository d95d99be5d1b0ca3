"""The documents that a client puts before its agent by itself."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from norn_tui.clients.table import CLIENTS

_INCLUDE = r"(?<!\S)@([\w./-]*\w)"
_CLAUDES_OWN = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")  # Without any, it reads AGENTS.md.
_MAX_BYTES = 2**18


def loaded_by(client: str, root: Path, documents: Iterable[str]) -> list[str]:
    """Return those of a project's `documents` that the client loads.

    They are its instruction files, and what those link to or include with `@`.
    """
    patterns = CLIENTS[client].instructions if client in CLIENTS else ()
    if client == "claude-code" and not any((root / name).exists() for name in _CLAUDES_OWN):
        patterns += ("AGENTS.md",)
    included = {path for name in patterns for path in _included(root / name)}
    return [
        document
        for document in documents
        if any(fnmatchcase(f"/{document}", f"*/{pattern}") for pattern in patterns)
        or (root / document).resolve() in included
    ]


def _included(file: Path) -> list[Path]:
    if not file.is_file():
        return []
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        names = re.findall(_INCLUDE, text.read(_MAX_BYTES))
    return [path.resolve() for path in (file, *(file.parent / name for name in names))]
