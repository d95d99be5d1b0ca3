"""The memories around one memory: those that it conflicts with, resembles, replaces or is linked to."""

from typing import Literal, NamedTuple

from norn_tui.core.engine.protocol import RowFilter
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import Wording
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.flags import BRIEF_WAIT, Conflict, find_conflicts, flagged_rows, with_flags
from norn_tui.features.memories.lookup import find_entry, in_trash
from norn_tui.features.memories.reading import searchable_rows
from norn_tui.features.memories.trust import memory_of
from norn_tui.session import Session


class Related(NamedTuple):
    memory: Memory
    relation: Literal["conflict", "similar"]
    reason: str = ""


def related(session: Session, memory_id: str, limit: int = 5) -> list[Related]:
    entry = find_entry(session, memory_id)
    return neighbours(session, entry, find_conflicts(session, [entry.row], BRIEF_WAIT), limit)


def neighbours(session: Session, entry: Entry, conflicts: list[Conflict], limit: int) -> list[Related]:
    """Return the memories that conflict with this one, then those nearest to it. Waits for no model."""
    rivals = [(conflict.rival_of(entry), conflict.reason) for conflict in conflicts[:limit]]
    without = [entry.row, *(rival.row for rival, _ in rivals), *flagged_rows(session, "expired")]
    allowed = RowFilter(searchable_rows(session), without)
    nearest = session.checkout.search.nearest(entry.row, Wording.of(entry.record), allowed, limit)
    similar = session.view.entries(nearest)
    found = [Related(memory_of(session, rival, ("conflict",)), "conflict", why) for rival, why in rivals]
    found += [Related(memory, "similar") for memory in with_flags(session, similar, [])]
    return found[:limit]


def relations(session: Session, memory_id: str) -> list[tuple[str, Memory]]:
    """Return the memories that this one conflicts with, is linked to from either end, or replaces."""
    entry, view = find_entry(session, memory_id), session.view
    rivals = [conflict.rival_of(entry) for conflict in find_conflicts(session, [entry.row], BRIEF_WAIT)]
    linked = view.by_ids(entry.record.get("related", ())) + view.entries(
        view.rows_with("related", [entry.id])
    )
    found = [("conflicts", memory_of(session, rival)) for rival in rivals]
    found += [("related", memory_of(session, other)) for other in session.visible(linked)]
    if replaced := entry.record.get("replaces"):
        for item in (item for item in in_trash(session) if item.id in replaced):
            old = Entry(item.record, item.scope, risks=session.stores.waiting_risks(item.record))
            found.append(("replaces", memory_of(session, old)))
    return found
