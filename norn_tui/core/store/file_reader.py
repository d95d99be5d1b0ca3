"""Reading memory.json into the view when it has changed, and remembering what was wrong with it."""

import time
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.model.memory_file import MemoryFile, parse
from norn_tui.core.store.project import Project, read_memory_file
from norn_tui.core.store.view import View

_ABSENT = "absent"
_GIT_WRITING_SECONDS = 1


class Source(NamedTuple):
    """What a view was last made from. The view stores it, so one query tells whether it is current."""

    signature: str = ""
    digest: str = _ABSENT
    fault: Sequence[str] = ()  # Why the file cannot be read at all, and the next step.
    damage: Sequence[str] = ()  # What a merge left in the file: markers or repeated ids.
    set_aside: Sequence[tuple[str, str]] = ()  # The id, if any, and the problem of each invalid record.
    positions: Sequence[Sequence[Any]] = ()  # Of the journals.
    has_exports: bool = False  # The journal has exported changes that no commit is known to hold.
    others: str = ""  # A digest of the state of the other projects' files.

    @property
    def exists(self) -> bool:
        return self.digest != _ABSENT


def catch_up(project: Project | None, view: View, seen: Source) -> tuple[Source, list[str]]:
    """Read the file, and return the ids that have changed. A broken one leaves the view as it was."""
    deadline = time.monotonic() + _GIT_WRITING_SECONDS
    while project and (signature := signature_of(project)) != seen.signature:
        document, fault = MemoryFile(), []
        try:
            if (data := read_memory_file(project.file)) is None and _is_sparse(project):
                data = project.staged_file()
            if (digest := digest_of(data)) == seen.digest:
                return seen._replace(signature=signature, fault=()), []
            if data is not None:
                document = parse(data, str(project.file), view.packed_file())
        except (StoreError, InputError) as error:
            data, fault = None, [error.cause, error.next_step]
        if data is None and _is_being_written(project, signature) and time.monotonic() < deadline:
            time.sleep(0.02)
        elif fault:
            return seen._replace(signature=signature, fault=fault), []
        else:
            invalid = [(each.id, each.problem) for each in document.set_aside.values()]
            return Source(signature, digest, (), document.damage, invalid), view.mirror_file(document.records)
    return seen, []


def signature_of(project: Project | None) -> str:
    """Return a value that differs whenever the project's file may."""
    if project is None:
        return ""
    signature = f"{files.signature(project.file)} {project.file.parent.is_symlink()}"
    if project.repository and signature.startswith(_ABSENT) and _is_sparse(project):
        return f"{signature} {project.repository.commit_signature()}"
    return signature


def digest_of(data: bytes | None) -> str:
    return _ABSENT if data is None else f"{len(data)}:{zlib.crc32(data)}:{zlib.adler32(data)}"


def _is_sparse(project: Project) -> bool:
    return bool(project.repository and project.repository.is_sparse())


def _is_being_written(project: Project, signature: str) -> bool:
    is_git_at_work = project.repository and project.repository.is_changing_files()
    return is_git_at_work or signature != signature_of(project)
