"""Bringing back a forgotten memory, an earlier version, or what git took away.

What a revert, a deleted branch or a removed worktree took away is offered back. It never returns unasked.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import lists_text, moved_to, without_moves
from norn_tui.core.model.memory import Memory, Scope
from norn_tui.core.model.merge import merge_record
from norn_tui.core.model.record import Record, is_live, normalize, substance
from norn_tui.core.store import dropped, identity
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.journal import Removal, Trashed
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.drafting import screened
from norn_tui.features.memories.flags import read_back
from norn_tui.features.memories.lookup import find_any_id, in_trash
from norn_tui.features.memories.owners import everywhere, in_owner
from norn_tui.features.memories.trust import as_shown
from norn_tui.features.review.changes import find_overruled, take_back
from norn_tui.features.sharing.history import committed_versions, versions_of
from norn_tui.session import Session


def trashed(session: Session) -> list[Trashed]:
    """Return the trash of all the repository's projects as the actor may see it, newest first."""
    return [
        item._replace(record=as_shown(session, Memory(item.record, item.scope)).record)
        for item in sorted(everywhere(session, in_trash), key=lambda item: item.at, reverse=True)
    ]


@in_owner
def restore(session: Session, prefixes: Sequence[str], version: str | None) -> list[Memory]:
    """Bring back a version; else what git lost, what an agent overruled, or the last text."""
    with session.write("restore") as batch:
        recoverable = {lost.id: lost for lost in reversed([] if version else find_recoverable(session))}
        overruled = {} if session.actor.agent else find_overruled(session)
        for memory_id in dict.fromkeys(find_any_id(session, prefix) for prefix in prefixes):
            if version:
                _restore_version(session, batch, memory_id, version)
            elif memory_id in recoverable:
                recover(session, batch, recoverable[memory_id])
            elif memory_id in overruled:
                take_back(batch, overruled[memory_id])
            else:
                _reinstate(session, batch, _last_text(session, memory_id))
    return read_back(session, batch.touched)


def _restore_version(session: Session, batch: Batch, memory_id: str, ref: str) -> None:
    versions = versions_of(session, memory_id)
    named = (each for each in versions if ref == each.ref or (len(ref) > 3 and each.commit.startswith(ref)))
    if (version := next(named, None)) is None:
        raise NotFoundError(f"The memory has no version {ref!r}.", f"`norn log {memory_id[:8]}` lists them.")
    record, entry = version.difference.record, session.view.get(memory_id)
    if entry is None:
        _reinstate(session, batch, record)
    elif substance(record) == substance(entry.record):
        raise InputError(f"The memory is already as it was in {ref}.")
    else:
        batch.save(*screened(session, record, entry.scope, entry.record), entry)


def _last_text(session: Session, memory_id: str) -> Record:
    """Return the newest text in the trash, an unshared edit or this branch's history; else in any branch."""
    if session.view.get(memory_id):
        raise InputError(
            f"The memory {memory_id[:8]} is not forgotten.",
            "For an earlier text, give a version from `norn log`.",
        )
    found = [item.record for item in in_trash(session) if item.id == memory_id]
    found += [change.record for change in session.journal.changes([memory_id])]
    if session.project and session.project.repository and _last_scope(session, memory_id) == "team":
        found += [version.difference.record for version in islice(committed_versions(session, memory_id), 1)]
    copies = (record for _, record in session.journal.committed([memory_id]))
    if not (texts := [*filter(is_live, found)] or [*filter(is_live, copies)]):
        raise NotFoundError(
            f"No text of the memory {memory_id[:8]} is left, here or in this branch's history."
        )
    return max(texts, key=lambda text: text["updatedAt"])


def _reinstate(session: Session, batch: Batch, record: Record) -> None:
    scope = _last_scope(session, record["id"])
    batch.reinstate(*screened(session, record, scope, {} if scope == "team" else record))


def _last_scope(session: Session, memory_id: str) -> Scope:
    return next((item.scope for item in in_trash(session) if item.id == memory_id), "team")


_ORPHANED = "left unshared in a worktree that was removed"
_DROPPED = "committed once, but no longer in git"
_RETURNED = "you forgot it, but git has dropped that change"


class Recoverable(NamedTuple):
    record: Record  # A text, or the stub of a forget.
    reason: str
    change: Change | None = None  # Set if it comes from a removed worktree.

    @property
    def id(self) -> str:
        return str(self.record["id"])


def find_recoverable(session: Session) -> list[Recoverable]:
    if (project := session.project) is None:
        return []
    others = identity.existing_checkouts(project.repository) - {project.checkout}
    orphans = session.journal.changes_outside({project.checkout, *others})
    in_file = session.view.in_file(change.id for change in orphans)
    found = [Recoverable(each.record, _ORPHANED, each) for each in orphans if each.over(in_file.get(each.id))]
    with noting_failure(session.notices):
        set_aside = {memory_id for memory_id, _ in session.stores.file.set_aside}
        found += [
            Recoverable(record, _DROPPED if is_live(record) else _RETURNED)
            for record in dropped.dropped(project, session.stores, others)
            if record["id"] not in set_aside
        ]
    return found


def recover(session: Session, batch: Batch, lost: Recoverable) -> None:
    """Make it a change of this checkout, merged with whatever is here now."""
    _drop_its_changes(session, batch, lost)
    record, here = lost.record, _version_here(session, lost.id)
    if here and is_live(record) and (target := moved_to(here, record)) and lists_text(here, record):
        # A conflict gave this text an id of its own, and git has dropped that record.
        record = normalize(record | {"id": target, "conflicts": [lost.id]})
        here = _version_here(session, target)
    elif here and moved_to(record, here):  # It lost a conflict to this text, and must not win now.
        record = without_moves(record)
    entry = _entry_here(session, record["id"])
    merged = merge_record(None, record, here if entry or is_live(here) else None)
    if is_live(merged[0]):
        merged[0] |= {"id": (entry or Entry(record, "team")).id}
        batch.save_merged(merged, entry.scope if entry else "team", entry)
    elif entry:
        batch.discard(entry)
    if not session.stores.own_changes([record["id"]]):  # It adds nothing to what is here.
        drop_copy(session, batch, lost.record)


def let_go(session: Session, batch: Batch, lost: Recoverable) -> None:
    """Stop offering it. A text goes to the trash."""
    drop_copy(session, batch, lost.record)
    for change in _drop_its_changes(session, batch, lost):
        if change.base and not lost.change:
            drop_copy(session, batch, change.base)
    if is_live(lost.record):
        session.journal.put_trash(Trashed(lost.record, "team", clock.now(), Removal.DROPPED))
        batch.on_undo(Entry(lost.record, "team"), "not trashed", None)


def drop_copy(session: Session, batch: Batch, record: Record) -> None:
    """Delete the journal's copy of a committed text or forget, so that its loss is no longer noticed."""
    for commit, copy in session.journal.committed([record["id"]]):
        if copy == record:
            session.journal.drop_committed(copy)
            session.journal.touch(copy["id"])
            batch.on_undo(Entry(copy, "team"), "copy", [copy, commit])


def _drop_its_changes(session: Session, batch: Batch, lost: Recoverable) -> list[Change]:
    batch.note_answer(about := Entry(lost.record, "team"))
    changes = [each for each in session.journal.changes([lost.id]) if each.record == lost.record]
    for change in changes:
        session.journal.drop_change(change)
        batch.on_undo(about, "change", tuple(change))
    return changes


def _entry_here(session: Session, file_id: str) -> Entry | None:
    entry = session.stores.team_entry(file_id) or session.view.get(file_id)
    return entry if entry and entry.unshared != "elsewhere" else None


def _version_here(session: Session, memory_id: str) -> Record | None:
    """Return this checkout's version of a memory: the live one, an unshared one, or the file's stub."""
    if entry := _entry_here(session, memory_id):
        return entry.record | {"id": memory_id}
    waiting = (change.record for change in session.stores.own_changes([memory_id]))
    return next(waiting, None) or session.view.in_file([memory_id]).get(memory_id)
