"""Counts of the memories, and of their use."""

from typing import Any, NamedTuple

from norn_tui.core.model.memory import Memory
from norn_tui.features.memories.flags import with_flags
from norn_tui.features.memories.reading import passing_rows
from norn_tui.session import Session

_TOP = 10


class Stats(NamedTuple):
    total: int
    scopes: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    authors: dict[str, int]
    most_shown: list[tuple[Memory, int]]
    never_used: list[Memory]  # The oldest few.
    never_used_count: int
    most_helpful: list[tuple[Memory, int]]

    def to_json(self) -> dict[str, Any]:
        totals = {name: getattr(self, name) for name in ("total", "scopes", "kinds", "tags", "authors")}
        most_shown = [memory.to_json() | {"recalls": recalls} for memory, recalls in self.most_shown]
        return totals | {"mostUsed": most_shown, "neverUsed": self.never_used_count}


def stats(session: Session) -> Stats:
    recalls = {key: usage.recalls for key, usage in session.stores.activity.usage().items() if usage.recalls}
    used = sorted(session.visible(session.view.by_ids(recalls)), key=lambda entry: -recalls[entry.id])
    used_rows = {entry.row for entry in used}
    unused = [row for row in passing_rows(session, sort="oldest") if row not in used_rows]
    helped = session.stores.activity.times_helped()
    helpful = sorted(session.visible(session.view.by_ids(helped)), key=lambda entry: -helped[entry.id])
    # A tag or a name of a waiting memory may be what is risky about it.
    shown = {*passing_rows(session)} - {*session.view.waiting_rows()} if session.actor.agent else None
    rights = session.actor.rights.filter
    return Stats(
        len(used) + len(unused),
        scopes=session.view.counts("scope", rights),
        kinds=session.view.counts("kind", rights, among=shown),
        tags=session.view.counts("tag", rights, among=shown),
        authors=session.view.counts("by", rights, among=shown),
        most_shown=[(memory, recalls[memory.id]) for memory in with_flags(session, used[:_TOP], [])],
        never_used=with_flags(session, session.view.entries(unused[:_TOP]), []),
        never_used_count=len(unused),
        most_helpful=[(memory, helped[memory.id]) for memory in with_flags(session, helpful[:_TOP], [])],
    )
