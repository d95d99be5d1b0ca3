"""Noticing when git has lost a committed text or forget: a deleted branch, a reset, a revert."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import has_seen, is_held, succeeds, text_mark, with_moved
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.store import identity
from norn_tui.core.store.project import Project
from norn_tui.core.store.stores import Stores

_RECENT_COMMITS = 20


class _Copy(NamedTuple):
    commit: str  # The one that it was first seen in; empty if unknown.
    record: Record

    @property
    def key(self) -> str:
        return f"{self.record['id']} {self.record['updatedAt']} {text_mark(self.record)}"


def dropped(project: Project, stores: Stores, checkouts: Collection[str]) -> list[Record]:
    """Return our texts and forgets that no branch holds any more, or that this branch has taken back.

    Where this checkout has an unshared edit of such a text, that is returned in its place. The edits of the
    other `checkouts` are theirs to offer.
    """
    journal, view = stores.journal, stores.view
    shared = journal.committed_except(view.packed_file())
    candidates = [(copy, copy.record) for copy in _missing_here(stores, shared)]
    commit_of = {record["id"]: commit for commit, record in shared}
    edits = [change for change in journal.edits() if change.checkout not in checkouts]
    present = view.by_ids(change.id for change in edits)
    known = view.in_file(change.id for change in edits).keys() | {entry.record["id"] for entry in present}
    for change in edits:
        if change.base and change.id not in known and is_live(change.record):
            candidates.append((_Copy(commit_of.get(change.id, ""), change.base), change.record))
    lost = _lost(project, stores, [copy for copy, _ in candidates])
    return [record for copy, record in candidates if copy.key in lost]


def returned(project: Project, stores: Stores, ids: Collection[str] | None = None) -> set[str]:
    """Return the ids, all or among `ids`, of what we forgot and git has brought back. Seldom starts git."""
    journal = stores.journal
    if project.repository is None:
        return set()
    elsewhere = [each for each in journal.forgets(ids) if each.checkout != project.checkout]
    existing = identity.existing_checkouts(project.repository) if elsewhere else set()
    orphans = [("", change.record) for change in elsewhere if change.checkout not in existing]
    back = {copy.record["id"] for copy in _missing_here(stores, orphans)}
    if not _missing_here(stores, journal.committed_forgets(ids)):
        return back
    copies = _missing_here(stores, journal.committed_forgets())
    question = [project.repository.refs_signature(), [copy.key for copy in copies]]
    lost = stores.view.memo("returned", question, lambda: sorted(_lost(project, stores, copies)))
    return back | {copy.record["id"] for copy in copies if copy.key in lost}


def _missing_here(stores: Stores, shared: list[tuple[str, Record]]) -> list[_Copy]:
    """Return the copies that neither the file nor an unshared change holds."""
    if not shared:
        return []
    ids = {record["id"] for _, record in shared}
    in_file = with_moved(stores.view.in_file, ids)
    with_changes = with_moved(partial(_with_own_changes, stores), ids)
    others: dict[str, list[Change]] = {}
    for change in stores.journal.changes(ids):
        if change.checkout != stores.checkout:
            others.setdefault(change.id, []).append(change)

    def is_missing(record: Record) -> bool:
        theirs = in_file.get(record["id"])
        if is_held(record, in_file) or is_held(record, with_changes):
            return False
        if not is_live(record):  # A forget is missing only if the file has the text that it removed.
            return theirs is not None and is_live(theirs) and has_seen(record, theirs)
        changes = others.get(record["id"], [])
        coming = (each for change in changes for each in (change.over(theirs) if theirs else [change.record]))
        return not any(succeeds(each, record) for each in coming)

    return [_Copy(commit, record) for commit, record in shared if is_missing(record)]


def _with_own_changes(stores: Stores, ids: set[str]) -> dict[str, Record]:
    """Return these records as they would be after an export."""
    records = stores.view.in_file(ids)
    for change in stores.own_changes(ids):
        theirs = records.get(change.id)
        records |= {each["id"]: each for each in (change.over(theirs) if theirs else [change.record])}
    return records


def _lost(project: Project, stores: Stores, copies: list[_Copy]) -> set[str]:
    """Return the keys of the copies that this branch once had, or that no branch has."""
    if not copies or project.repository is None:
        return set()
    from norn_tui.core.store.history import FileHistory

    history = FileHistory(project)
    git = history.git
    earlier: dict[str, dict[str, bool]] = stores.view.cached("holdings") or {}
    answers: dict[str, dict[str, bool]] = {}

    def held_by(commits: Iterable[str], wanted: list[_Copy]) -> set[str]:
        """Return the wanted copies that these commits hold.

        Each file is read once for each copy. One that is left unread counts as not holding it.
        """
        held: set[str] = set()
        for blob in filter(None, map(git.blob_at, commits if wanted else ())):
            known = answers.setdefault(blob, earlier.get(blob, {}))
            unknown = [copy for copy in wanted if copy.key not in known and copy.key not in held]
            if unknown and not history.has_read_enough():
                records = history.find(blob, {copy.record["id"] for copy in unknown})
                known |= {copy.key: is_held(copy.record, records) for copy in unknown}
            held.update(copy.key for copy in wanted if known.get(copy.key))
        return held

    head, tips = git.resolve("HEAD"), git.branch_tips()
    on_this_branch = git.contained_in(head, {copy.commit for copy in copies}) if head else set()
    rest = [copy for copy in copies if copy.commit not in on_this_branch]
    on_a_branch = git.reachable({copy.commit for copy in rest}, tips)
    unreachable = [copy for copy in rest if copy.commit not in on_a_branch]
    elsewhere = {copy.key for copy in rest if copy.commit in on_a_branch} | held_by(tips, unreachable)
    # A squash merge or a rebase puts a record into other commits than the one it was first seen in.
    doubtful = [copy for copy in rest if copy.key in elsewhere]
    recent = [commit.sha for commit in git.log(_RECENT_COMMITS)] if doubtful else []
    elsewhere -= held_by(recent, doubtful)
    stores.view.cache("holdings", answers)
    return {copy.key for copy in copies} - elsewhere
