"""Git's merge driver. It works on three files alone: no project, no journal."""

from collections.abc import Container
from pathlib import Path

from norn_tui import files
from norn_tui.errors import StoreError
from norn_tui.model import memory_file
from norn_tui.model.memory_file import MemoryFile


def merge_files(base: Path, ours: Path, theirs: Path) -> None:
    """Leave the merge of three versions of memory.json in `ours`."""
    try:
        ancestor = _read(base, "base")
    except StoreError:  # Both sides have mended it since. Without a base the merge only keeps more.
        ancestor = MemoryFile()
    known = memory_file.packed(ancestor.records)
    merged = memory_file.merge_documents(ancestor, _read(ours, "ours", known), _read(theirs, "theirs", known))
    files.replace(ours, merged.to_bytes())


def _read(path: Path, side: str, known: Container[bytes] = ()) -> MemoryFile:
    data = files.read_bytes(path)
    return memory_file.parse(data, f"memory.json ({side})", known=known) if data.strip() else MemoryFile()
