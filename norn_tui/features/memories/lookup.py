"""Finding the stored memories that a caller names by id, within the caller's rights; and their triggers."""

from collections.abc import Sequence
from functools import lru_cache

from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.model.memory import cleaned, matching, resolve
from norn_tui.core.model.triggers import Triggers
from norn_tui.core.store.journal import Trashed
from norn_tui.core.store.view import Entry, View
from norn_tui.session import Session


def find_entry(session: Session, prefix: str) -> Entry:
    """Return the live memory that an id, or its start, names."""
    found = {entry.id: entry for entry in session.visible(session.view.starting_with(cleaned(prefix)))}
    if not found and matching(prefix, (item.id for item in in_trash(session))):
        raise NotFoundError(
            f"The memory {prefix} is in the trash.", f"`norn restore {prefix}` brings it back."
        )
    if not found and (keys := matching(prefix, session.view.cached("overridden") or ())):
        raise NotFoundError(
            f"The memory {prefix} is overridden here by one that replaces it.",
            f"`norn log {keys[0][:8]}` shows what it says.",
        )
    return found[resolve(prefix, found)]


def find_entries(session: Session, prefixes: Sequence[str]) -> list[Entry]:
    """Return the live memories that these ids name, each once."""
    if not prefixes:
        raise InputError("No id was given.")
    entries = (find_entry(session, prefix) for prefix in prefixes)
    return list({entry.id: entry for entry in entries}.values())


def find_any_id(session: Session, prefix: str) -> str:
    """Return the whole id of a memory that is live, forgotten, or only in git's history."""
    known = [entry.id for entry in session.view.starting_with(cleaned(prefix))]
    known += [item.id for item in in_trash(session)]
    if not matching(prefix, known):
        known += session.view.file_ids() + session.journal.committed_ids()
        known += [change.id for change in session.journal.changes()]
    return resolve(prefix, known)


def in_trash(session: Session) -> list[Trashed]:
    """Return what is in the trash and has not come back, newest first."""
    items = [item for journal in session.stores.journals for item in journal.trash()]
    live = {entry.id for entry in session.view.by_ids(item.id for item in items)}
    covers = session.actor.rights.covers
    gone = (item for item in items if item.id not in live and covers(item.record, item.scope))
    return sorted(gone, key=lambda item: item.at, reverse=True)


def triggers_of(session: Session) -> Triggers:
    return _triggers(session.view, session.stores.revision())


@lru_cache(8)  # For the server, which checks every edit.
def _triggers(view: View, _revision: str) -> Triggers:
    return Triggers(view.stamps("trigger"))
