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
from norn_tui.core.model import memory_file, page
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.store import readable


def merge_files(base: Path, ours: Path, theirs: Path) -> None:
    """Leave the merge of three versions in `ours`."""
    repository = Repository.at(Path.cwd())  # Git runs a driver at the top of the working tree.
    if any(map(_is_readable_copy, (base, ours, theirs))):
        result = setup.take_result(repository) if repository else b""
        files.replace(ours, str(_merged_page((base, ours, theirs), result)).encode())
        return
    try:
        ancestor = _read(base, "base")
    except StoreError:  # Both sides have mended it since. Without a base the merge only keeps more.
        ancestor = MemoryFile()
    known = set(map(orjson.dumps, ancestor.records.values()))
    sides = ancestor, _read(ours, "ours", known), _read(theirs, "theirs", known)
    merged = memory_file.merge_documents(*sides)
    files.replace(ours, merged.to_bytes())
    if repository:
        now = merged.records
        earlier = [each for side in sides for key, each in side.records.items() if each != now.get(key)]
        with suppress(OSError):
            setup.leave_result(repository, orjson.dumps([[*now.values()], earlier]))


def _merged_page(paths: tuple[Path, Path, Path], result: bytes) -> page.Page:
    """Merge MEMORY.md. There is no `result` if at most one side has changed memory.json."""
    texts = [*map(files.read_text, paths)]
    if not result:
        return page.merged(*texts)
    records, earlier = orjson.loads(result)
    sides = [readable.parse(text, lambda: (*records, *earlier)) for text in texts]
    copied = readable.copied_documents(sides[1:], records)
    new = readable.layout(records, lambda source: source not in copied)
    return new._replace(typed=page.merged_proposals(*sides))


def _is_readable_copy(path: Path) -> bool:
    with path.open("rb") as file:
        return page.MARK.encode() in (start := file.read(200)) and b"{" not in start


def _read(path: Path, side: str, known: Container[bytes] = ()) -> MemoryFile:
    data = files.read_bytes(path)
    return memory_file.parse(data, f"memory.json ({side})", known=known) if data.strip() else MemoryFile()
