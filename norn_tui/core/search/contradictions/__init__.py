"""The contradicting pairs among a view's memories, judged by their wording and without a model.

The view keeps each memory's blanks (see `rule`), which are worked out here when they are first needed. The
fillings of a blank stand in the order in which their memories were created, and each is compared with the
few before it. So the work is linear, and every clone finds the same pairs.
"""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from norn_tui.core.db import BRIEF, IN_LIST, json_list
from norn_tui.core.errors import BusyError
from norn_tui.core.store.view import View

_BATCH = 300
_NEIGHBOURS = 4
_FEW_ROWS = 200
_UNREAD = f"SELECT row FROM memories WHERE row > ? ORDER BY row LIMIT {_BATCH}"
_CONTESTED = """
SELECT * FROM blanks WHERE key IN (
    SELECT key FROM blanks GROUP BY key HAVING min(filling) != max(filling)
) ORDER BY key, position
"""
_AROUND = """
SELECT * FROM (SELECT * FROM blanks WHERE key = ?1 AND position < ?2 ORDER BY position DESC LIMIT ?3)
UNION ALL
SELECT * FROM (SELECT * FROM blanks WHERE key = ?1 AND position >= ?2 ORDER BY position LIMIT ?3 + 1)
ORDER BY position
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
    found = sorted(
        pair
        for run in _runs(view, wanted)
        for pair in _clashes(run)
        if wanted is None or pair.older in wanted or pair.newer in wanted
    )
    return [next(same) for _, same in groupby(found, lambda pair: (pair.older, pair.newer))]


def _read_new_memories(view: View) -> bool:
    """Store the blanks of some memories that lack them, and tell whether there may be more."""
    database = view.database
    if not database.column(_UNREAD, (database.get("blanks up to", 0),)):
        return False
    from norn_tui.core.search.contradictions.rule import blanks

    with database.transaction(patience=BRIEF):
        rows = database.column(_UNREAD, (database.get("blanks up to", 0),))
        for entry in view.entries(rows):
            position = f"{entry.record['createdAt']} {entry.id}"
            found = [(entry.row, position, *blank) for blank in blanks(entry.record["content"])]
            database.execute_many("INSERT INTO blanks VALUES (?, ?, ?, ?, ?, ?)", found)
        if rows:
            database.set("blanks up to", rows[-1])
    return len(rows) == _BATCH


def _runs(view: View, rows: set[int] | None) -> Iterator[list[Any]]:
    """Yield runs of one blank's fillings, which take in those of `rows` and their neighbours."""
    database = view.database
    if rows is None or len(rows) > _FEW_ROWS:
        yield from (list(run) for _, run in groupby(database.execute(_CONTESTED), lambda each: each[2]))
        return
    sql = f"""SELECT key, position FROM blanks AS own WHERE row {IN_LIST}
              AND EXISTS (SELECT 1 FROM blanks WHERE key = own.key AND row != own.row)"""
    for key, position in database.execute(sql, (json_list(rows),)).fetchall():
        yield database.execute(_AROUND, (key, position, _NEIGHBOURS)).fetchall()


def _clashes(run: list[Any]) -> Iterator[Contradiction]:
    from norn_tui.core.search.contradictions.rule import Blank, clash

    read = [(row, Blank(*blank)) for row, _, *blank in run]
    for at, (newer, blank) in enumerate(read):
        for older, earlier in read[max(at - _NEIGHBOURS, 0) : at]:
            if earlier.filling != blank.filling and (reason := clash(earlier, blank)):
                yield Contradiction(older, newer, reason)
