"""The user's other projects, also those whose folder is gone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from norn_tui.checkout import CheckoutFinder
from norn_tui.core import clock, paths
from norn_tui.core.errors import NornError, NotFoundError
from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import is_held, with_moved
from norn_tui.core.model.memory import Memory, matching, resolve
from norn_tui.core.model.record import Record, is_live, new_id
from norn_tui.core.store import identity
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.history import FileHistory
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.project import FILE, Project, root_of
from norn_tui.core.text import plural
from norn_tui.features.memories.flags import read_back
from norn_tui.features.memories.trust import as_shown
from norn_tui.session import Session

_MISSING_SECONDS = 3 * clock.DAY  # For how long a missing journal is reported.


@dataclass(frozen=True)
class KnownProject:
    key: str
    root: Path
    exists: bool
    local_memories: int  # Private and unshared ones: what only its journal has.

    @property
    def name(self) -> str:
        return self.root.name


class _Remains(NamedTuple):
    """What another journal has and this project lacks."""

    private: list[Record]
    changes: list[Change]
    committed: list[tuple[str, Record]]


def projects(session: Session) -> list[KnownProject]:
    """Return every project of this user that has a memory file or memories of its own."""
    found = []
    for folder in identity.journals_dir().glob("*/"):
        if about := identity.about(folder.name):
            root, journal = root_of(folder.name), Journal(folder)
            local = journal.count_local()
            if local or ((root / FILE).exists() if root else journal.committed_ids()):
                found.append(KnownProject(folder.name, root or Path(about.root), root is not None, local))
    return sorted(found, key=lambda known: (not known.exists, known.name.lower()))


def other_projects(session: Session) -> list[KnownProject]:
    return [known for known in projects(session) if not session.project or known.key != session.project.key]


def finder_for(known: KnownProject) -> CheckoutFinder:
    gone = Project(identity.journals_dir() / known.key / known.name, None, known.key)
    return CheckoutFinder(known.root, None if known.exists else gone)


def adopt(session: Session, key: str) -> list[Memory]:
    """Take over the journal of a project whose folder is gone, or whose memory.json has moved here.

    Its private and unshared memories come here. What it committed and this clone lacks, Review offers.
    """
    session.require_project()
    others = other_projects(session)
    gone = [each.key for each in others if not each.exists or _moved_to(session, each) == session.folder]
    if not matching(key, gone):
        raise NotFoundError(f"No project that is gone has the key {key!r}.", "`norn projects` lists them.")
    source = Journal(identity.journals_dir() / resolve(key, gone))
    # The source stays locked, and is emptied only once all that it held is on disk here.
    with source.database.transaction():
        with session.write("adopt") as batch:
            waiting = _take_over(session, batch, source)
        for memory_id in source.touched_since(0):
            source.delete(memory_id, "personal", "changes", "shared")
    offered = {record["id"]: record for record in waiting if is_live(record)}
    taken = read_back(session, batch.touched)
    return taken + [as_shown(session, Memory(record, "team")) for record in offered.values()]


def _moved_to(session: Session, known: KnownProject) -> str | None:
    """Return the folder of the project whose memory.json git last had in another's folder, if any."""
    with suppress(NornError):
        if history := _history_of_absent_file(session.require_project(), known):
            for commit in history.git.log(1):  # Its last change, or its removal.
                ids = {key for sha in (commit.sha, *commit.parents) for key in history.records(sha)}
                homes = (each.home for each in session.view.in_others([*ids]))
                folders = (home.folder for home in homes if home and not home.follows)
                return session.folder if session.view.in_file(ids) else next(folders, None)
    return None


def _is_on_another_branch(project: Project, known: KnownProject) -> bool:
    with suppress(NornError):
        if history := _history_of_absent_file(project, known):
            return any(map(history.git.blob_at, history.git.tips()))
        return False
    return True  # Git cannot tell, so do not offer its memories as left behind.


def _history_of_absent_file(project: Project, known: KnownProject) -> FileHistory | None:
    """Return the history of another project's file, if its place is in this working tree, and empty."""
    is_beside = project.repository and known.root.is_relative_to(project.repository.root)
    is_absent = is_beside and not (known.root / FILE).exists()
    return FileHistory(replace(project, root=known.root)) if is_absent else None


def _take_over(session: Session, batch: Batch, source: Journal) -> list[Record]:
    """Store what was left, and overwrite nothing. Returns the records that Review is to offer."""
    journal, checkout, left = session.journal, session.stores.checkout, _remains_in(session, source)
    waiting = [record for _, record in left.committed]
    for memory_id, kind, data, _ in source.doubts.open(Kind.CONFIRMED, Kind.DECLINED, Kind.HELD):
        journal.doubts.add(memory_id, kind, data)
        journal.touch(memory_id)
    for sha, record in left.committed:
        journal.keep_committed(record, sha)
    for record in left.private:
        entry = session.view.get(record["id"])
        if entry and entry.record["content"] != record["content"]:
            record, entry = record | {"id": new_id()}, None
        batch.save(record, "private", entry)
    for change in left.changes:
        entry, theirs = session.view.get(change.id), session.view.in_file([change.id]).get(change.id)
        is_taken = change.id in batch.touched or bool(journal.changes([change.id]))
        if not session.stores.is_team_project() and is_live(change.record):
            batch.save(change.record | ({"id": new_id()} if entry or is_taken else {}), "private")
        elif is_taken or change.lacks_memory(theirs) or (entry and entry.scope != "team"):
            # Review offers back a change whose checkout does not exist.
            journal.put_change(change._replace(checkout=new_id() if is_taken else checkout))
            waiting.append(change.record)
        elif is_live((merged := change.over(theirs))[0]):
            batch.save_merged(merged, "team", entry)
        elif entry:
            batch.discard(entry)
    return waiting


def _remains_in(session: Session, source: Journal) -> _Remains:
    changes, shared = source.changes(), source.committed()
    ids = {change.id for change in changes} | {record["id"] for _, record in shared}
    in_file = with_moved(session.view.in_file, ids)
    changes = [each for each in changes if each.lacks_memory(old := in_file.get(each.id)) or each.over(old)]
    shared = [(sha, record) for sha, record in shared if not is_held(record, in_file)]
    return _Remains([*source.personal().values()], changes, shared)


def missing_journal(session: Session, project: Project) -> str:
    """Return a notice if this project's journal was lately found missing."""
    about = identity.about(project.key)
    if about and about.was_missing and clock.seconds_since(session.journal.created()) < _MISSING_SECONDS:
        return (
            f"This clone's journal was missing from {paths.data_dir()}, so a new one has begun. "
            "Its private and unshared memories are only in the home folder where they were written."
        )
    return ""


def adoption_notices(session: Session, project: Project) -> Iterator[str]:
    original = (about := identity.about(project.key)) and about.copied_from
    if notice := missing_journal(session, project):
        yield notice
    for known in other_projects(session):
        is_similar = known.name == project.name or known.root.is_relative_to(project.root)
        is_earlier = not known.exists and (is_similar or known.key == original)
        is_earlier = is_earlier and not _is_on_another_branch(project, known)
        if (moved := _moved_to(session, known) if known.local_memories else None) is not None or is_earlier:
            heir = session.folder if moved is None else moved
            left = session.run_at(heir, _remains_in, Journal(identity.journals_dir() / known.key))
            texts = left.private + [each.record for each in left.changes] + [old for _, old in left.committed]
            if count := sum(map(is_live, texts)):
                place = "" if heir == session.folder else f" in {project.top / heir}"
                command = f"norn adopt {known.key[:8]}"
                yield f"An earlier {known.root} left {plural(count, 'memory')}; see `{command}`{place}."
