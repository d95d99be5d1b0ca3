"""Reading memory.json into the view when it has changed, and remembering what was wrong with it."""

import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.model import memory_file
from norn_tui.core.store.project import Project, read_memory_file
from norn_tui.core.store.view import View

_ABSENT = "absent"
_GIT_WRITING_SECONDS = 1


class Source(NamedTuple):
    """What a view was last made from. The view stores it, so one query tells whether it is current."""

    signature: str = ""
    digest: str = _ABSENT
    fault: Sequence[str] = ()  # Why the file cannot be read at all, and the next step.
    damage: Sequence[str] = ()
    set_aside: Sequence[tuple[str, str]] = ()
    positions: Sequence[Sequence[Any]] = ()  # Of the journals.
    has_exports: bool = False  # The journal has exported changes that no commit is known to hold.


class FileReader:
    def __init__(self, project: Project | None, view: View, journal_folder: Path) -> None:
        self.source = Source()  # `Stores.sync` keeps it current.
        self._project = project
        self._repository = project.repository if project else None
        self._view = view
        self._seen_once = journal_folder / "had-file"

    def digest(self) -> str:
        """Return a checksum of the file as it was last read."""
        return self.source.digest

    def exists(self) -> bool:
        return self.digest() != _ABSENT

    def has_existed(self) -> bool:
        """Tell whether this clone has ever had the file, on any branch."""
        return self._seen_once.exists()

    def has_read(self, data: bytes) -> bool:
        return self.digest() == _digest(data)

    def damage(self) -> Sequence[str]:
        """Return what a merge left in the file: markers or repeated ids."""
        return self.source.damage

    def set_aside(self) -> Sequence[tuple[str, str]]:
        """Return the id, if it has one, and the problem of each item that is no valid record."""
        return self.source.set_aside

    def catch_up(self, seen: Source) -> tuple[Source, list[str]]:
        """Read the file, and return the ids that have changed. A broken one leaves the view as it was."""
        deadline = time.monotonic() + _GIT_WRITING_SECONDS
        while (signature := self.signature()) != seen.signature:
            digest, document, fault = seen.digest, None, []
            try:
                digest, document = self._read(seen.digest)
            except (StoreError, InputError) as error:
                fault = [error.cause, error.next_step]
            is_in_doubt = fault or digest == _ABSENT != seen.digest
            if is_in_doubt and self._is_being_written(signature) and time.monotonic() < deadline:
                time.sleep(0.02)
            elif document is None:
                return seen._replace(signature=signature, fault=fault), []
            else:
                invalid = [(each.id, each.problem) for each in document.set_aside.values()]
                now = Source(signature, digest, fault, document.damage, invalid)
                return now, self._view.mirror_file(document.records)
        return seen, []

    def _read(self, known_digest: str) -> tuple[str, memory_file.MemoryFile | None]:
        """Return the file's digest and, unless the view has that version, its content."""
        project = self._project
        data = read_memory_file(project.file) if project else None
        if data is None and project and self._is_sparse():
            data = project.staged_file()
        if (digest := _digest(data)) == known_digest:
            return digest, None
        if project is None or data is None:
            return digest, memory_file.MemoryFile()
        self._seen_once.touch(0o600)
        return digest, memory_file.parse(data, str(project.file), known=self._view.packed_file())

    def signature(self) -> str:
        """Return a value that differs whenever the file may."""
        if self._project is None:
            return _ABSENT
        file = self._project.file
        signature = f"{files.signature(file)} {file.parent.is_symlink()}"
        if self._repository and signature.startswith(_ABSENT) and self._is_sparse():
            return f"{signature} {self._repository.commit_signature()}"
        return signature

    def _is_sparse(self) -> bool:
        return bool(self._repository and self._repository.is_sparse())

    def _is_being_written(self, signature: str) -> bool:
        return (
            bool(self._repository and self._repository.is_changing_files()) or signature != self.signature()
        )


def _digest(data: bytes | None) -> str:
    return _ABSENT if data is None else f"{len(data)}:{zlib.crc32(data)}:{zlib.adler32(data)}"
