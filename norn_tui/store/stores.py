"""One checkout's stores together, and keeping its view true to the file and the journals."""

import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from norn_tui import __version__, files, paths
from norn_tui.db import BRIEF, PATIENT, Database
from norn_tui.errors import BusyError, GitError, InputError, StoreError
from norn_tui.model import memory_file
from norn_tui.model.change import Change
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record, derived_id, is_live
from norn_tui.store import identity
from norn_tui.store.activity import Activity
from norn_tui.store.journal import Journal, Step
from norn_tui.store.project import Project, read_memory_file
from norn_tui.store.view import Entry, View

_ABSENT = "absent"
_GIT_WRITING_SECONDS = 1


def views_dir() -> Path:
    return paths.cache_dir() / "views"


class Stores:
    def __init__(self, project: Project | None) -> None:
        self.project = project
        self.is_behind = False  # The last refresh found the view locked.
        self.checkout = project.checkout if project else identity.MAIN_CHECKOUT
        self.global_journal = Journal(paths.data_dir() / "global")
        self.journal = Journal(identity.journals_dir() / project.key) if project else self.global_journal
        self.journals = list(dict.fromkeys((self.journal, self.global_journal)))
        self.activity = Activity(self.journal.folder)
        self.view = View(
            paths.private_dir(views_dir()) / self.journal.folder.name / f"{self.checkout}-{__version__}"
        )

    def journal_of(self, scope: Scope) -> Journal:
        return self.global_journal if scope == "global" else self.journal

    def databases(self) -> list[Database]:
        return [self.view.database, self.activity.database, *(journal.database for journal in self.journals)]

    def close(self) -> None:
        """Let go of this thread's open files."""
        for database in self.databases():
            database.close()

    def own_changes(self, ids: Iterable[str] | None = None) -> list[Change]:
        """Return the changes that this checkout would export."""
        return [change for change in self.journal.changes(ids) if change.checkout == self.checkout]

    def steps_of(self, memory_id: str) -> list[Step]:
        """Return the local writes to a memory, in any scope, oldest first."""
        steps = (step for journal in self.journals for step in journal.steps("id", memory_id))
        return sorted(steps, key=lambda step: step.batch)

    def set_aside_damaged_journals(self) -> None:
        """Move a damaged journal out of the way, and raise an error that says where it went."""
        for journal in self.journals:
            if aside := journal.set_aside_if_damaged():
                raise StoreError(
                    f"The journal {journal.database.path} was damaged. It is kept, as it was, in {aside}.",
                    "A new one has begun: run the command again. `norn doctor` says how to read the old.",
                )

    def has_file(self) -> bool:
        return bool(self.view.database.get("digest", _ABSENT) != _ABSENT)

    def is_team_project(self) -> bool:
        """True also on a branch without the file, in a clone that has had one."""
        project = self.project
        return project is not None and (project.file.parent.is_dir() or self._had_file.exists())

    def damage(self) -> list[str]:
        """What a merge left in the file: markers or repeated ids."""
        return list(self.view.database.get("damage", []))

    def revision(self) -> str:
        """A value that changes whenever the view does."""
        return str([self.view.database.get(key) for key in ("digest", "positions")])

    def set_aside(self) -> list[tuple[str, str]]:
        """Return the id, if it has one, and the problem of each item of the file that is no valid record."""
        return [(key, problem) for key, problem in self.view.database.get("set aside", [])]

    def has_read(self, data: bytes) -> bool:
        """Tell whether the view was made from these bytes of the file."""
        return bool(self.view.database.get("digest") == _digest(data))

    def refresh(self) -> None:
        """Get ready for a read. If a stopped process holds the view, go on with it as it is."""
        for database in self.databases():
            database.follow_path()
        try:
            self.sync(BRIEF)
        except BusyError:
            self.is_behind = True
        else:
            self.is_behind = False
            if self.project and self.journal.exported(limit=1):
                self._notice_commits(self.project)

    def require_sound_file(self) -> None:
        """Raise what is wrong with memory.json, if it cannot be read at all."""
        if fault := self.view.database.get("fault"):
            raise StoreError(*fault)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude all other writers, with the view current on entry."""
        with ExitStack() as locks:
            for journal in self.journals:
                locks.enter_context(journal.database.transaction())
            self.sync()
            yield

    def sync(self, patience: float = PATIENT) -> None:
        """Bring the view up to date. When nothing changed, this costs a stat and three small queries."""
        cache = self.view.database
        if cache.get("signature") == self._file_signature() and cache.get("positions") == self._positions():
            return
        with cache.transaction(patience=patience):
            ids = dict.fromkeys(self._ids_changed_in_file() + self._ids_changed_in_journals())
            self.view.update(ids, self._entries(list(ids)))

    def _notice_commits(self, project: Project) -> None:
        from norn_tui.store import committing

        state = [
            self.view.database.get("digest"),
            project.repository and project.repository.commit_signature(),
        ]
        if state != self.view.cached("commits"):
            with suppress(GitError, BusyError):  # Reading goes on; the changes just stay in the journal.
                if committing.follow_exports(project, self.journal, self.view, BRIEF):
                    self.view.cache("commits", state)
                self.sync(BRIEF)

    @property
    def _had_file(self) -> Path:
        return self.journal.folder / "had-file"

    def _file_signature(self) -> str:
        if self.project is None:
            return _ABSENT
        file, repository = self.project.file, self.project.repository
        signature = f"{files.signature(file)} {file.parent.is_symlink()}"
        is_left_out = signature.startswith(_ABSENT) and repository and repository.is_sparse()
        return f"{signature} {repository.commit_signature()}" if repository and is_left_out else signature

    def _positions(self) -> list[list[Any]]:
        return [journal.position() for journal in self.journals]

    def _ids_changed_in_file(self) -> list[str]:
        """Read the file, and again if git was writing it. A broken one leaves the view as it was."""
        cache, deadline = self.view.database, time.monotonic() + _GIT_WRITING_SECONDS
        if cache.get("signature") == self._file_signature():
            return []
        while True:
            signature, fault = self._file_signature(), None
            try:
                digest, document = self._read_file()
            except (StoreError, InputError) as error:
                fault = [error.cause, error.next_step]
            is_in_doubt = fault or (digest == _ABSENT and self.has_file())
            if not (is_in_doubt and self._is_being_written(signature)) or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        cache.set("signature", signature)
        cache.set("fault", fault)
        if fault or document is None:
            return []
        cache.set("digest", digest)
        cache.set("damage", document.damage)
        cache.set("set aside", [(each.id, each.problem) for each in document.set_aside.values()])
        return self.view.mirror_file(document.records)

    def _read_file(self) -> tuple[str, memory_file.Document | None]:
        """Return the file's digest and, unless the view has that version, its content."""
        project = self.project
        data = read_memory_file(project.file) if project else None
        if data is None and project and project.repository and project.repository.is_sparse():
            data = project.staged_file()
        if self.view.database.get("digest") == (digest := _digest(data)):
            return digest, None
        if project is None or data is None:
            return digest, memory_file.Document()
        self._had_file.touch(0o600)
        return digest, memory_file.parse(data, str(project.file), known=self.view.packed_file())

    def _is_being_written(self, signature: str) -> bool:
        repository = self.project and self.project.repository
        return bool(repository and repository.is_changing_files()) or signature != self._file_signature()

    def _ids_changed_in_journals(self) -> list[str]:
        cache, positions = self.view.database, self._positions()
        seen = cache.get("positions") or [["", 0]] * len(positions)
        cache.set("positions", positions)
        ids: list[str] = []
        for journal, (generation, count), (seen_generation, seen_count) in zip(
            self.journals, positions, seen, strict=True
        ):
            if generation != seen_generation or count < seen_count:  # Another journal has taken its place.
                ids += self.view.every_id()
                seen_count = 0
            ids += journal.touched_since(seen_count)
        return ids

    def _entries(self, ids: list[str]) -> Iterator[Entry]:
        in_file = self.view.in_file(ids)
        personal: dict[str, Entry] = {}
        for journal in reversed(self.journals):
            scope: Scope = "global" if journal is self.global_journal else "private"
            personal |= {key: Entry(record, scope) for key, record in journal.personal(ids).items()}
        hidden = {
            item.record["id"]: item.record["content"] for item in self.journal.trash(ids) if item.hidden_by
        }
        changes: dict[str, list[Change]] = {}
        for change in self.journal.changes(ids):
            changes.setdefault(change.id, []).append(change)
        for memory_id in ids:
            team = self._team_entries(in_file.get(memory_id), changes.get(memory_id, ()))
            found = [entry for entry in team if is_live(entry.record)]
            if memory_id in personal:
                found = _beside(personal[memory_id], found)
            # A correction ends the hiding: it is not the text that was replaced.
            yield from (entry for entry in found if entry.record["content"] != hidden.get(memory_id))

    def _team_entries(self, theirs: Record | None, changes: Iterable[Change]) -> list[Entry]:
        for change in changes:
            if change.checkout == self.checkout and (records := change.over(theirs)):
                first = Entry(records[0], "team", "here")
                return [first, *(Entry(second, "team", "here", change.id) for second in records[1:])]
        if theirs:
            return [Entry(theirs, "team")]
        return [Entry(change.record, "team", "elsewhere") for change in changes if change.is_addition][:1]


def _beside(personal: Entry, team: list[Entry]) -> list[Entry]:
    """A memory that was moved out of the team keeps its id, unless the team has another text under it."""
    record = personal.record
    if all(entry.record["content"] == record["content"] for entry in team):
        return [personal]
    own_id = derived_id(f"{record['id']} {personal.scope}")
    return [*team, Entry(record | {"id": own_id}, personal.scope, origin=record["id"])]


def _digest(data: bytes | None) -> str:
    return _ABSENT if data is None else f"{len(data)}:{zlib.crc32(data)}:{zlib.adler32(data)}"
