"""The contradicting pairs among a view's memories, judged by their wording and without a model.

The view keeps each memory's blanks (see `rule`), which are worked out here when they are first needed. The
fillings of a blank stand in the order in which their memories were created, and each is compared with the
few before it. So the work is linear, and every clone finds the same pairs.
"""

import math
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from norn_tui.core.db import BRIEF, IN_LIST, json_list
from norn_tui.core.errors import BusyError
from norn_tui.core.store.view import View

_BATCH = 300
_NEIGHBOURS = 4
_FEW_ROWS = 200
_UNREAD = f"SELECT row FROM memories WHERE row > ? ORDER BY row LIMIT {_BATCH}"
_CONTESTED = """own.key IN (SELECT key FROM blanks GROUP BY key HAVING min(filling) != max(filling))
                AND near.position < own.position"""
_FARTHEST = """SELECT position FROM blanks WHERE key = own.key AND position {} own.position
               ORDER BY position {} LIMIT 1 OFFSET {}"""
# Each filling, with each of its neighbours that differs from it.
_DIFFERING = f"""
SELECT own.position, own.row, own.key, own.filling, own.shown, own.subject,
       near.position, near.row, near.key, near.filling, near.shown, near.subject
FROM blanks AS own CROSS JOIN blanks AS near ON near.key = own.key AND near.filling != own.filling
AND near.position >= coalesce(({_FARTHEST.format("<", "DESC", _NEIGHBOURS - 1)}), '')
AND near.position <= coalesce(({_FARTHEST.format(">", "ASC", _NEIGHBOURS - 1)}), '~')
"""


class Contradiction(NamedTuple):
    older: int  # The row of the memory that was created first.
    newer: int
    reason: str


def find_pairs(view: View, rows: Iterable[int] | None = None, wait: float = math.inf) -> list[Contradiction]:
    """Return all contradictions, or those that touch `rows`.

    New memories are read for about `wait` seconds; the next call goes on with the rest.
    """
    wanted, deadline = None if rows is None else set(rows), time.monotonic() + wait
    with suppress(BusyError):
        while time.monotonic() < deadline and _read_new_memories(view):
            pass
    is_many = wanted is None or len(wanted) > _FEW_ROWS
    where, parameters = (_CONTESTED, []) if is_many else (f"own.row {IN_LIST}", [json_list(wanted or ())])
    found = view.database.execute(f"{_DIFFERING} WHERE {where} ORDER BY own.key", parameters).fetchall()
    if not found:
        return []
    from norn_tui.core.search.contradictions.rule import Blank, clash

    reasons: dict[tuple[int, int], str] = {}  # The first of each pair, by key.
    for both in found:
        earlier, later = (both[:6], both[6:]) if both[0] < both[6] else (both[6:], both[:6])
        pair = earlier[1], later[1]
        is_wanted = pair not in reasons and (wanted is None or not wanted.isdisjoint(pair))
        if is_wanted and (reason := clash(Blank._make(earlier[2:]), Blank._make(later[2:]))):
            reasons[pair] = reason
    return [Contradiction(*pair, reason) for pair, reason in sorted(reasons.items())]


def _read_new_memories(view: View) -> bool:
    """Store the blanks of some memories that lack them, and tell whether there may be more."""
    database = view.database
    if not database.column(_UNREAD, (database.get("blanks up to", 0),)):
        return False
    from norn_tui.core.search.contradictions.rule import blanks

    with database.transaction(patience=BRIEF):
        rows = database.column(_UNREAD, (database.get("blanks up to", 0),))
        for entry in view.entries(rows):
            if entry.home and entry.home.follows:
                continue
            position = f"{entry.record['createdAt']} {entry.id}"
            # Projects may differ, so a salt keeps their blanks apart.
            salt = zlib.crc32(entry.home.file.encode()) if entry.home else 0
            found = [
                (entry.row, position, key ^ salt, *rest) for key, *rest in blanks(entry.record["content"])
            ]
            database.execute_many("INSERT INTO blanks VALUES (?, ?, ?, ?, ?, ?)", found)
        if rows:
            database.set("blanks up to", rows[-1])
    return len(rows) == _BATCH
