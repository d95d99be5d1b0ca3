"""Memories that a person wrote or shared, and that an agent has since forgotten, replaced or rewritten."""

from norn_tui import clock
from norn_tui.model.record import substance
from norn_tui.session import Session
from norn_tui.store.journal import TRASH_DAYS
from norn_tui.store.judgements import Overruled


def find_overruled(session: Session) -> list[Overruled]:
    """Return those that no person has looked at yet, as they were before."""
    since = clock.now(-TRASH_DAYS * clock.DAY)
    found = [each for journal in session.stores.journals for each in journal.judgements.overruled(since)]
    now = {entry.id: entry.record for entry in session.view.by_ids(each.id for each in found)}
    return [each for each in found if substance(now.get(each.id)) != substance(each.record)]


def accept(session: Session, ids: list[str], batch: str) -> None:
    """Let the agents' changes to these memories stand."""
    for journal in session.stores.journals if ids else ():
        with journal.database.transaction():
            journal.judgements.end_overruled(ids, batch)
            for memory_id in ids:
                journal.touch(memory_id)
