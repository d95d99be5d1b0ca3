"""The memories around one memory: those that it conflicts with, resembles, replaces or is linked to."""

from typing import Literal, NamedTuple

from norn_tui.core.engine.protocol import RowFilter
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import Wording
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.flags import BRIEF_WAIT, find_conflicts, flagged_rows, with_flags
from norn_tui.features.memories.lookup import find_entry, in_trash
from norn_tui.features.memories.reach import Reach
from norn_tui.features.memories.reading import searchable_rows
from norn_tui.features.memories.trust import memory_of
from norn_tui.session import Session


class Related(NamedTuple):
    memory: Memory
    relation: Literal["conflict", "similar"]
    reason: str = ""


def related(session: Session, memory_id: str, limit: int = 5) -> list[Related]:
    return with_related(session, find_entry(session, memory_id), limit)[1]


def with_related(session: Session, entry: Entry, limit: int) -> tuple[Memory, list[Related]]:
    """Return a memory, and those that conflict with it, then those nearest to it. Waits for no model."""
    conflicts, nearest = find_conflicts(session, [entry.row], BRIEF_WAIT), []
    rivals = [(conflict.rival_of(entry), conflict.reason) for conflict in conflicts[:limit]]
    if room := limit - len(rivals):
        without = [entry.row, *(rival.row for rival, _ in rivals), *flagged_rows(session, "expired")]
        without += () if entry.home else Reach(session).outside
        allowed = RowFilter(searchable_rows(session), without)
        nearest = session.checkout.search.nearest(entry.row, Wording.of(entry.record), allowed, room)
    memory, *similar = with_flags(session, [entry, *session.view.entries(nearest)], conflicts)
    found = [Related(memory_of(session, rival, ("conflict",)), "conflict", why) for rival, why in rivals]
    return memory, found + [Related(each, "similar") for each in similar]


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
