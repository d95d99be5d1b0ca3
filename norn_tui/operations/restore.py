"""Bringing back a forgotten memory, an earlier version, or what git took away."""

from collections.abc import Sequence
from itertools import islice

from norn_tui.errors import InputError, NotFoundError
from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import Record, is_live, substance
from norn_tui.operations.drafting import screened
from norn_tui.operations.flags import read_back
from norn_tui.operations.history import committed_versions, versions_of
from norn_tui.operations.lookup import find_any_id, in_trash
from norn_tui.operations.recoverable import find_recoverable, recover
from norn_tui.operations.review_changes import find_overruled, take_back
from norn_tui.session import Session
from norn_tui.store.batch import Batch


def restore(session: Session, prefixes: Sequence[str], version: str | None) -> list[Memory]:
    with session.write("restore") as batch:
        recoverable = {lost.id: lost for lost in reversed([] if version else find_recoverable(session))}
        overruled = {} if session.actor.agent else find_overruled(session)
        for memory_id in dict.fromkeys(find_any_id(session, prefix) for prefix in prefixes):
            if version:
                _restore_version(session, batch, memory_id, version)
            elif memory_id in recoverable:
                recover(session, batch, recoverable[memory_id])
            elif memory_id in overruled:
                take_back(session, batch, overruled[memory_id])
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
