"""One checkout's stores together, and keeping its view true to the file and the journals."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import orjson

from norn_tui.core import paths
from norn_tui.core.db import BRIEF, PATIENT, Database
from norn_tui.core.errors import BusyError, GitError, StoreError
from norn_tui.core.git.layout import Repository
from norn_tui.core.model.change import Change, displaced_id
from norn_tui.core.model.memory import Risk, Scope
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.store import identity, spare
from norn_tui.core.store.activity import Activity
from norn_tui.core.store.doubts import Doubt, Kind
from norn_tui.core.store.file_reader import Source, catch_up, digest_of, signature_of
from norn_tui.core.store.homes import Home
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.others import WRITTEN, Others
from norn_tui.core.store.project import Project
from norn_tui.core.store.steps import Step
from norn_tui.core.store.view import Entry, View


def views_dir() -> Path:
    return paths.cache_dir() / "views"


class Stores:
    def __init__(self, project: Project | None, *, is_alone: bool = False) -> None:
        self.project = project
        self.is_behind = False  # The last refresh found the view locked.
        self.checkout = project.checkout if project else identity.MAIN_CHECKOUT
        self.global_journal = Journal(paths.data_dir() / "global")
        self.journal = Journal(identity.journals_dir() / project.key) if project else self.global_journal
        self.journals = list(dict.fromkeys((self.journal, self.global_journal)))
        self.activity = Activity(self.journal.folder)
        views = paths.private_dir(views_dir()) / self.journal.folder.name
        self.view = View(views / f"{self.checkout}-{paths.CACHE_VERSION}")
        self.file = Source()  # `sync` keeps it current.
        self._others = project and Others(project, self.view, is_alone=is_alone)
        self._had_file = self.journal.folder / "had-file"  # On any branch.
        self.spare_fault = ""  # Why the last update of the spare journals failed.
        self._spares: dict[Path, Journal] = {}
        self._attached: set[Journal] = set()

    def journal_of(self, scope: Scope) -> Journal:
        return self.global_journal if scope == "global" else self.journal

    def databases(self) -> list[Database]:
        journals = [*self.journals, *self._spares.values()]
        return [self.view.database, self.activity.database, *(journal.database for journal in journals)]

    def close(self) -> None:
        """Let go of this thread's open files."""
        for database in self.databases():
            database.close()

    def own_changes(self, ids: Iterable[str] | None = None) -> list[Change]:
        """Return the changes that this checkout would export."""
        return [change for change in self.journal.changes(ids) if change.checkout == self.checkout]

    def team_entry(self, file_id: str) -> Entry | None:
        """Return the live team memory that memory.json has, or will have, under this id."""
        entries = self.view.by_ids([file_id, displaced_id(file_id)])
        return next((entry for entry in entries if entry.scope == "team" and not entry.home), None)

    def homes(self) -> list[Home]:
        """Return the other files that the view has memories from."""
        return list(self._others.keys) if self._others else []

    def neighbours(self) -> list[str]:
        """Return the folders of the repository's other projects."""
        return [home.folder for home in self.homes() if not home.follows]

    def projects_in_use(self) -> list[str]:
        return self._others.in_use() if self._others else []

    def journal_at(self, home: Home | None) -> AbstractContextManager[Journal | None]:
        return self._others.journal_of(home) if self._others else nullcontext()

    def doubts(self, *kinds: Kind, ids: Collection[str] | None = None) -> list[Doubt]:
        return [doubt for journal in self.journals for doubt in journal.doubts.open(*kinds, ids=ids)]

    def waiting_risks(self, record: Record) -> tuple[Risk, ...]:
        """Screen a record, and return the risks that this user has not confirmed."""
        from norn_tui.core.screening.risks import risks_in

        def is_waiting(risk: Risk) -> bool:
            if any(journal.doubts.has(Kind.CONFIRMED, risk.text) for journal in self.journals):
                return False
            merged = self.journal.doubts.open(Kind.MERGED, ids=[record.get("id", "")])
            return all(doubt.data[1] != risk.text for doubt in merged)

        return tuple(filter(is_waiting, risks_in(record)))

    def steps_of(self, memory_id: str) -> list[Step]:
        """Return the local writes to a memory, in any scope, oldest first."""
        steps = (step for journal in self.journals for step in journal.steps.of("id", memory_id))
        return sorted((step for step in steps if step.is_write), key=lambda step: step.batch)

    def next_batch(self) -> str:
        """Return an id for a new batch. Undo goes by their order, so it holds if the clock was set back."""
        last = max(int(journal.steps.last_batch() or 0) for journal in self.journals)
        return f"{max(time.time_ns(), last + 1):020}"

    def set_aside_damaged_journals(self) -> None:
        """Move a damaged journal out of the way, and raise an error that says where it went."""
        for journal in self.journals:
            if aside := journal.set_aside_if_damaged():
                raise StoreError(
                    f"The journal {journal.database.path} was damaged. It is kept, as it was, in {aside}.",
                    "A new one has begun: run the command again. `norn doctor` says how to read the old.",
                )

    def is_team_project(self) -> bool:
        """Tell whether there is a team memory; also on a branch without the file, if another had it."""
        project = self.project
        return project is not None and (project.file.parent.is_dir() or self._had_file.exists())

    def revision(self) -> str:
        """Return a value that changes whenever the view does."""
        return f"{self.file.digest} {self.file.positions} {self.file.others}"

    def refresh(self) -> None:
        """Get ready for a read. If a stopped process holds the view, go on with it as it is."""
        for database in self.databases():
            database.follow_path()
        self.update_spares(BRIEF)
        try:
            self.sync(BRIEF)
        except BusyError:
            self.is_behind = True
        else:
            self.is_behind = False
            if self.project and self.file.has_exports:
                self._notice_commits(self.project)
            if self.project and self.project.repository:
                self._follow_trusted(self.project, self.project.repository)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude all other writers, with the view current on entry."""
        paths.require_writable()
        with ExitStack() as locks:
            for journal in self.journals:
                locks.enter_context(journal.database.transaction())
            self.sync()
            yield
        if self.project:
            with suppress(OSError):
                (self.journal.folder / WRITTEN).touch(0o600)
        self.update_spares(PATIENT)

    def update_spares(self, patience: float) -> None:
        """In a container, bring the journals' spare copies up to date. One that fails stops no call."""
        if paths.original_of(self.global_journal.folder):  # These journals are a sandbox's temporary copies.
            return
        self.spare_fault, repository = "", self.project and self.project.repository
        for journal in self.journals:
            # Only in git's own folder: a download could bring a journal along anywhere else.
            if repository and not (journal in self._attached and journal.database.path.exists()):
                spare.attach(journal, repository.common_dir / "norn")
                self._attached.add(journal)
            for folder in spare.folders(journal):
                try:
                    spare.update(journal, self._spares.setdefault(folder, Journal(folder)), patience)
                except (sqlite3.Error, OSError, BusyError, StoreError) as error:
                    self.spare_fault = f"The spare journal in {folder} cannot be used: {error}"

    def sync(self, patience: float = PATIENT) -> None:
        """Bring the view up to date. When nothing changed, this costs a stat and three small queries."""
        cache = self.view.database
        self.file = seen = Source(*cache.get("source", ()))
        signatures = self._others.signatures() if self._others else {}
        others = digest_of(orjson.dumps(signatures, option=orjson.OPT_SORT_KEYS))
        if (seen.signature, seen.positions, seen.others) == (
            signature_of(self.project),
            self._positions(),
            others,
        ):
            return
        with cache.transaction(patience=patience):
            seen = Source(*cache.get("source", ()))
            (source, changed), positions = catch_up(self.project, self.view, seen), self._positions()
            if source.exists and source.digest != seen.digest:
                self._had_file.touch(0o600)
            if self._others and others != seen.others:
                changed += self._others.catch_up(signatures)
            self._update(changed + self._changed_in_journals(seen.positions, positions))
            has_exports = bool(self.journal.exported(limit=1))
            source = source._replace(positions=positions, has_exports=has_exports, others=others)
            cache.set("source", tuple(source))
        self.file = source

    def _update(self, changed: Iterable[str]) -> None:
        """Show these ids as they are now. Of others' memories, those that are overridden here stay out."""
        ids, others = list(dict.fromkeys(changed)), self._others if self.homes() else None
        overridden = set(self.view.database.get("overridden", ())) if others else set()
        entries = others.nearest([key for key in ids if key not in overridden]) if others else {}
        entries |= {entry.id: entry for entry in self._entries(ids)}
        self.view.update(ids, filter(None, map(self._screened, entries.values())))
        if others and (now := set(others.overridden())) != overridden:
            self.view.database.set("overridden", sorted(now))
            self._update(now ^ overridden)

    def _screened(self, entry: Entry) -> Entry | None:
        """Return an entry with its waiting risks, or None for a followed one that this user has dropped."""
        if (risks := self.waiting_risks(entry.record)) and entry.home:
            with self.journal_at(entry.home) as journal:
                risks = tuple(
                    each for each in risks if not (journal and journal.doubts.has(Kind.CONFIRMED, each.text))
                )
                dropped = (journal or self.journal).doubts.open(Kind.DECLINED, ids=[entry.id])
            if entry.home.follows and any(doubt.data == risk.text for doubt in dropped for risk in risks):
                return None
        return entry._replace(risks=risks) if risks else entry

    def _follow_trusted(self, project: Project, repository: Repository) -> None:
        if (ref := repository.trusted_ref()) is None:
            return
        stamp = ref and [ref, self.file.digest, repository.refs_signature(), self.view.waiting_rows()]

        def follow() -> bool:
            from norn_tui.core.store.history import follow_trusted

            follow_trusted(project, self.journal, self.view, ref)
            self.sync(BRIEF)
            return True

        with suppress(GitError, BusyError):  # The texts wait until the next call.
            self.view.memo("trusted", stamp, follow)

    def _notice_commits(self, project: Project) -> None:
        from norn_tui.core.store.history import follow_exports

        stamp = [self.file.digest, project.repository and project.repository.commit_signature()]

        def follow() -> bool | None:
            is_done = follow_exports(project, self.journal, self.view, BRIEF)
            self.sync(BRIEF)
            return is_done or None

        with suppress(GitError, BusyError):  # Reading goes on; the changes just stay in the journal.
            self.view.memo("commits", stamp, follow)

    def _positions(self) -> list[list[Any]]:
        return [journal.position() for journal in self.journals]

    def _changed_in_journals(self, seen: Sequence[Sequence[Any]], positions: list[list[Any]]) -> list[str]:
        ids: list[str] = []
        for journal, (generation, count), (seen_generation, seen_count) in zip(
            self.journals, positions, seen or [("", 0)] * len(positions), strict=True
        ):
            if generation != seen_generation or count < seen_count:  # Another journal has taken its place.
                ids += self.view.every_id() + journal.touched_since(0)
            elif count > seen_count:
                ids += journal.touched_since(seen_count)
        return ids

    def _entries(self, ids: list[str]) -> Iterator[Entry]:
        in_file = self.view.in_file(ids)
        personal: dict[str, Entry] = {}
        for journal in reversed(self.journals):
            scope: Scope = "global" if journal is self.global_journal else "private"
            personal |= {key: Entry(record, scope) for key, record in journal.personal(ids).items()}
        hidden = {item.id: item.record["content"] for item in self.journal.trash(ids) if item.hidden_by}
        changes: dict[str, list[Change]] = {}
        for change in self.journal.changes(ids):
            changes.setdefault(change.id, []).append(change)
        for memory_id in ids:
            team = self._team_entries(in_file.get(memory_id), changes.get(memory_id, ()))
            found = [entry for entry in team if is_live(entry.record)]
            if memory_id in personal:
                found = _beside(personal[memory_id], found)
            # Only the replaced text is hidden, so a later correction of it shows.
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
    """Place a personal memory whose id the team has too. It keeps the id; another team text is displaced."""
    if all(entry.record["content"] == personal.record["content"] for entry in team):
        return [personal]
    record, origin = {"id": displaced_id(personal.id)}, personal.id
    moved = [each._replace(record=each.record | record, origin=origin) for each in team if each.id == origin]
    return [personal, *moved, *(each for each in team if each.id != origin)]
