"""Reading memory.json into the view when it has changed, and remembering what was wrong with it."""

import time
import zlib
from pathlib import Path

from norn_tui import files
from norn_tui.errors import InputError, StoreError
from norn_tui.model import memory_file
from norn_tui.store.project import Project, read_memory_file
from norn_tui.store.view import View

_ABSENT = "absent"
_GIT_WRITING_SECONDS = 1


class FileReader:
    def __init__(self, project: Project | None, view: View, journal_folder: Path) -> None:
        self._project = project
        self._repository = project.repository if project else None
        self._view = view
        self._notes = view.database
        self._seen_once = journal_folder / "had-file"

    def digest(self) -> str:
        """Return a checksum of the file as it was last read."""
        return str(self._notes.get("digest", _ABSENT))

    def exists(self) -> bool:
        return self.digest() != _ABSENT

    def has_existed(self) -> bool:
        """Tell whether this clone has ever had the file, on any branch."""
        return self._seen_once.exists()

    def has_read(self, data: bytes) -> bool:
        return self.digest() == _digest(data)

    def damage(self) -> list[str]:
        """Return what a merge left in the file: markers or repeated ids."""
        return list(self._notes.get("damage", []))

    def set_aside(self) -> list[tuple[str, str]]:
        """Return the id, if it has one, and the problem of each item that is no valid record."""
        return [(key, problem) for key, problem in self._notes.get("set aside", [])]

    def require_sound(self) -> None:
        """Raise what is wrong with the file, if it cannot be read at all."""
        if fault := self._notes.get("fault"):
            raise StoreError(*fault)

    def is_current(self) -> bool:
        return bool(self._notes.get("signature") == self._signature())

    def catch_up(self) -> list[str]:
        """Read the file, and return the ids that have changed. A broken one leaves the view as it was."""
        if self.is_current():
            return []
        deadline = time.monotonic() + _GIT_WRITING_SECONDS
        while True:
            signature, fault = self._signature(), None
            try:
                digest, document = self._read()
            except (StoreError, InputError) as error:
                fault = [error.cause, error.next_step]
            is_in_doubt = fault or (digest == _ABSENT and self.exists())
            if not (is_in_doubt and self._is_being_written(signature)) or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        self._notes.set("signature", signature)
        self._notes.set("fault", fault)
        if fault or document is None:
            return []
        self._notes.set("digest", digest)
        self._notes.set("damage", document.damage)
        self._notes.set("set aside", [(each.id, each.problem) for each in document.set_aside.values()])
        return self._view.mirror_file(document.records)

    def _read(self) -> tuple[str, memory_file.MemoryFile | None]:
        """Return the file's digest and, unless the view has that version, its content."""
        project = self._project
        data = read_memory_file(project.file) if project else None
        if data is None and project and self._is_sparse():
            data = project.staged_file()
        if self._notes.get("digest") == (digest := _digest(data)):
            return digest, None
        if project is None or data is None:
            return digest, memory_file.MemoryFile()
        self._seen_once.touch(0o600)
        return digest, memory_file.parse(data, str(project.file), known=self._view.packed_file())

    def _signature(self) -> str:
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
            bool(self._repository and self._repository.is_changing_files()) or signature != self._signature()
        )


def _digest(data: bytes | None) -> str:
    return _ABSENT if data is None else f"{len(data)}:{zlib.crc32(data)}:{zlib.adler32(data)}"
