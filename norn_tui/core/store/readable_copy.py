"""MEMORY.md, the copy of memory.json for readers without Norn. A project that lacks it goes without."""

from collections.abc import Iterable
from pathlib import Path

from norn_tui.core import files
from norn_tui.core.errors import InputError
from norn_tui.core.model import readable
from norn_tui.core.model.record import Record

NAME = "MEMORY.md"


def beside(memory_file: Path) -> Path:
    return memory_file.with_name(NAME)


def is_kept(memory_file: Path) -> bool:
    copy = beside(memory_file)
    return copy.is_symlink() or copy.is_file()


def renew(memory_file: Path, records: Iterable[Record]) -> None:
    if is_kept(memory_file):
        write(memory_file, records)


def write(memory_file: Path, records: Iterable[Record]) -> bool:
    """Make the copy say what the records do. Returns False if it did already."""
    copy, text = beside(memory_file), readable.page(records)
    if _text(copy) == text:
        return False
    files.remove_drafts(copy)
    files.replace(copy, text.encode())
    return True


def is_outdated(memory_file: Path, records: Iterable[Record]) -> bool:
    """Tell whether the copy says something else than the records."""
    if not is_kept(memory_file):
        return False
    text, wanted = _text(beside(memory_file)), readable.page(records)
    return text != wanted and not readable.says_the_same(text, wanted)


def holds_any(memory_file: Path, ids: Iterable[str]) -> bool:
    text = _text(beside(memory_file))
    return any(readable.label(memory_id) in text for memory_id in ids)


def _text(copy: Path) -> str:
    try:
        return "" if copy.is_symlink() else files.read_text(copy)
    except (FileNotFoundError, InputError):
        return ""
