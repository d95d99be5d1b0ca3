"""Git's merge driver, for memory.json and MEMORY.md. It works on three files alone: no project, no journal.

Git hands it one path at a time, and memory.json before MEMORY.md. So the first call leaves its result in
git's folder, and the second makes the readable copy from that, if both are about the same project.
"""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import orjson

from norn_tui.core import files
from norn_tui.core.errors import StoreError
from norn_tui.core.git import setup
from norn_tui.core.git.layout import Repository
from norn_tui.core.model import memory_file
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.store import readable


def merge_files(base: Path, ours: Path, theirs: Path) -> None:
    """Leave the merge of three versions in `ours`."""
    repository = Repository.at(Path.cwd())  # Git runs a driver at the top of the working tree.
    if any(map(_is_readable_copy, (base, ours, theirs))):
        if repository and (data := setup.take_result(repository)):
            merged = memory_file.parse(data, "memory.json (merged)")
            files.replace(ours, readable.page(merged.records.values()).encode())
        else:
            setup.keep_both_sides(base, ours, theirs)
        return
    try:
        ancestor = _read(base, "base")
    except StoreError:  # Both sides have mended it since. Without a base the merge only keeps more.
        ancestor = MemoryFile()
    known = set(map(orjson.dumps, ancestor.records.values()))
    merged = memory_file.merge_documents(ancestor, _read(ours, "ours", known), _read(theirs, "theirs", known))
    files.replace(ours, data := merged.to_bytes())
    if repository:
        with suppress(OSError):
            setup.leave_result(repository, data)


def _is_readable_copy(path: Path) -> bool:
    with path.open("rb") as file:
        return readable.MARK.encode() in (start := file.read(200)) and b"{" not in start


def _read(path: Path, side: str, known: Container[bytes] = ()) -> MemoryFile:
    data = files.read_bytes(path)
    return memory_file.parse(data, f"memory.json ({side})", known=known) if data.strip() else MemoryFile()
