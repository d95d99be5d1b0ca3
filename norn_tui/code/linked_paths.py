"""A summary of the paths that memories link to, so that a hook can pass over other files without the store.

It holds only checksums, and errs towards "may be linked".
"""

import json
import os
import re
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from norn_tui import __version__, files, paths
from norn_tui.code import globs

_CLOCK_TICK_NS = 20_000_000
_MOST_BYTES_READ = 2**20


class LinkedPaths:
    def __init__(
        self, root: str, made: int, sources: dict[str, str], marks: list[int], names: list[int]
    ) -> None:
        self._root = Path(root)
        self._made = made
        self._sources = sources  # Each file that the links come from, with its signature then.
        self._marks = set(marks)
        self._names = set(names)  # Of the linked symbols, which may have moved to any file.

    @classmethod
    def begin(cls, root: Path, sources: Iterable[Path]) -> "LinkedPaths":
        """Start a summary. Read the links only after this, so that no change in between goes unseen."""
        signatures = {str(path): _signature(path) for path in sources}
        return cls(str(root), time.time_ns() - _CLOCK_TICK_NS, signatures, [], [])

    def save(self, folder: Path, links: Iterable[str], symbols: Iterable[str]) -> None:
        """Keep the summary for hooks that run in `folder`."""
        names = [zlib.crc32(name.encode(errors="replace")) for name in symbols]
        summary = [str(self._root), self._made, self._sources, [*set(map(_mark_of_link, links))], names]
        with suppress(OSError):  # A reader takes half a file for none.
            paths.private_dir(_file(folder).parent)
            _file(folder).write_text(json.dumps([str(folder), *summary]))

    @classmethod
    def read(cls, folder: Path) -> "LinkedPaths | None":
        """Return the summary for a folder, unless the memories may have changed since it was made."""
        with suppress(OSError, ValueError, TypeError):
            folder = folder.resolve()
            made_for, *fields = json.loads(_file(folder).read_text())
            summary = cls(*fields)
            if made_for == str(folder) and summary._is_current():
                return summary
        return None

    def knows(self, names: Iterable[str]) -> bool:
        """Tell whether these files were where they are now when the summary was made: links follow moves."""
        with suppress(OSError, ValueError):
            inside = (path for name in names if (path := Path(name).resolve()).is_relative_to(self._root))
            places = {place for path in inside for place in (path, *path.parents)}
            states = [place.stat() for place in places if place.is_relative_to(self._root)]
            return all(max(state.st_mtime_ns, state.st_ctime_ns) < self._made for state in states)
        return False

    def may_cover(self, name: str) -> bool:
        for path in {Path(os.path.normpath(name)), Path(name).resolve()}:
            if path.is_relative_to(self._root):
                inside = PurePosixPath(path.relative_to(self._root).as_posix())
                places = [inside, *inside.parents]
                suffixes = {"", *(_suffix(place.name) for place in places)}
                if any(_mark(place, suffix) in self._marks for place in places for suffix in suffixes):
                    return True
                if self._names and self._has_a_linked_name(path):
                    return True
        return False

    def _has_a_linked_name(self, path: Path) -> bool:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES_READ:
                words = set(re.findall(r"[\w$]+", path.read_text("utf-8", "replace")))
                return not self._names.isdisjoint(zlib.crc32(word.encode()) for word in words)
        return False

    def _is_current(self) -> bool:
        return all(_signature(Path(path)) == signature for path, signature in self._sources.items())


def _signature(path: Path) -> str:
    """Return a file's signature. SQLite's empty log comes and goes with each reader, and counts as none."""
    with suppress(OSError):
        if path.stat().st_size:
            # Under root, each of SQLite's readers sets the log's owner, and with that its change time.
            return files.signature(path, with_change_time=not path.name.endswith("-wal"))
    return ""


def _mark_of_link(link: str) -> int:
    """Return a mark of the place that holds all that a link covers and, for a pattern, of their suffix."""
    suffix = _suffix(link.rpartition("/")[2]) if globs.is_glob(link) else ""
    return _mark(PurePosixPath(globs.fixed_folder(link)), "" if globs.is_glob(suffix) else suffix)


def _suffix(name: str) -> str:
    return name.rpartition(".")[2] if "." in name else ""


def _mark(place: PurePosixPath, suffix: str) -> int:
    return zlib.crc32(f"{place} {suffix}".casefold().encode(errors="replace"))


def _file(folder: Path) -> Path:
    return paths.cache_dir() / "linked-paths" / f"{zlib.crc32(os.fsencode(folder)):08x}-{__version__}.json"
