"""Conflicts: pairs of memories that cannot both be right, and that no person has settled yet."""

import math
from collections.abc import Collection
from typing import NamedTuple

from norn_tui import clock
from norn_tui.model.imported import are_meant_to_differ
from norn_tui.model.record import Record, are_comparable, is_expired
from norn_tui.search.contradictions import find_pairs
from norn_tui.session import Session
from norn_tui.store.view import Entry

_EDITED_TWICE = "edited on both sides"
_REPLACED_TWICE = "both replace the same memory"
# How long an answer waits while a large fresh clone or pull is read for contradictions.
BRIEF_WAIT = 0.2


class Conflict(NamedTuple):
    newer: Entry
    older: Entry
    reason: str

    def rival_of(self, entry: Entry) -> Entry:
        return self.older if self.newer.row == entry.row else self.newer


def find_conflicts(
    session: Session, rows: Collection[int] | None = None, wait: float = math.inf
) -> list[Conflict]:
    """Return all conflicts, or those that involve `rows`: left by a merge, or found in the wording."""
    view = session.view
    contradictions = find_pairs(session.view, rows, wait)
    pairs = {frozenset((older, newer)): reason for older, newer, reason in contradictions}
    pairs |= dict.fromkeys(map(frozenset, view.rival_replacements()), _REPLACED_TWICE)
    for entry in view.entries(view.rows_with("conflicts")):
        for rival in view.by_ids(entry.record["conflicts"]):
            pairs[frozenset((entry.row, rival.row))] = _EDITED_TWICE
    return unsettled(
        session, {pair: why for pair, why in pairs.items() if rows is None or not pair.isdisjoint(rows)}
    )


def unsettled(session: Session, pairs: dict[frozenset[int], str]) -> list[Conflict]:
    """Return those pairs of rows, given with reasons, that nobody has declared distinct. Newest first."""
    now = clock.now()
    found = session.visible(session.view.entries({row for pair in pairs for row in pair}))
    entries = {entry.row: entry for entry in found if not is_expired(entry.record, now)}
    conflicts = []
    for pair, reason in pairs.items():
        if len(pair) == 2 and pair <= entries.keys():
            older, newer = sorted((entries[row] for row in pair), key=_recency)
            if _needs_settling(older.record, newer.record, reason):
                conflicts.append(Conflict(newer, older, reason))
    return sorted(conflicts, key=lambda conflict: _recency(conflict.newer), reverse=True)


def rows_in(conflicts: list[Conflict]) -> set[int]:
    return {entry.row for conflict in conflicts for entry in (conflict.newer, conflict.older)}


def _needs_settling(one: Record, other: Record, reason: str) -> bool:
    if reason == _EDITED_TWICE:
        return True
    return are_comparable(one, other) and (reason == _REPLACED_TWICE or not are_meant_to_differ(one, other))


def _recency(entry: Entry) -> tuple[str, str]:
    return entry.record["updatedAt"], entry.id
