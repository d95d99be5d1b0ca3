"""Two lines in AGENTS.md that lead agents without Norn to the readable copy."""

import re
from pathlib import Path

from norn_tui import files
from norn_tui.errors import RefusedError

NAME = "AGENTS.md"
_MARK = "<!-- Added by `norn connect`; `norn disconnect` removes these two lines. -->"
_ADVICE = (
    "If you have no Norn tools, read `.norn/MEMORY.md` before you start: it holds this team's decisions."
)
# Some clients read CLAUDE.md only while there is no AGENTS.md.
_ALSO = " Follow `CLAUDE.md` too."
_POINTER = re.compile(rf"(?:\r?\n){{0,2}}{re.escape(_MARK)}(?:\s+[^\r\n]*\.norn/MEMORY\.md[^\r\n]*)?")


def without_pointer(text: str) -> str:
    return _POINTER.sub("", text) if _MARK in text else text


def is_all_of(file: Path) -> bool:
    """Tell whether a file holds the pointer and nothing else."""
    is_short = file.name == NAME and file.stat().st_size < 2 * len(_MARK + _ADVICE)
    return is_short and not without_pointer(file.read_text("utf-8", "replace")).strip()


def add(root: Path, *, dry_run: bool) -> bool:
    """Put the pointer at the end of AGENTS.md. Returns False if it was there."""
    file = _target(root)
    if _MARK in (text := _read(file)):
        return False
    end = "\r\n" if "\r\n" in text else "\n"
    if text:
        new = f"{text.removesuffix(end)}{end}{end}{_MARK}{end}{_ADVICE}{end if text.endswith(end) else ''}"
    else:
        new = f"{_MARK}\n{_ADVICE}{_ALSO if (root / 'CLAUDE.md').is_file() else ''}\n"
    if not dry_run:
        files.replace(file, new.encode(errors="surrogateescape"))
    return True


def remove(root: Path, *, dry_run: bool) -> bool:
    """Take the pointer out, and the file too if it held nothing else. Returns False if there was none."""
    file = _target(root)
    if _MARK not in (text := _read(file)):
        return False
    if dry_run:
        return True
    if (rest := without_pointer(text)).strip() or file != root / NAME:
        files.replace(file, rest.encode(errors="surrogateescape"))
    else:
        file.unlink()
    return True


def _target(root: Path) -> Path:
    """Return the file to change. AGENTS.md is often a link to CLAUDE.md."""
    file = (root / NAME).resolve()
    if (
        not file.is_relative_to(root)
        or ".git" in file.relative_to(root).parts
        or file.suffix.lower() != ".md"
    ):
        raise RefusedError("It is a link that leads out of the project's documents.")
    return file


def _read(file: Path) -> str:
    """Return the text in a form that gives back the same bytes, whatever its line ends."""
    data = files.read_bytes(file) if file.exists() else b""
    if b"\0" in data:
        raise RefusedError("It is not UTF-8 text.")
    return data.decode(errors="surrogateescape")
