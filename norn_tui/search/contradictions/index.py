"""The contradicting pairs among a view's memories, found through a cache of their blanks.

The fillings of a blank stand in the order in which their memories were created, and each is compared with
the few before it. So the work is linear, and the pairs do not depend on the order in which a clone came by
its memories.
"""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from norn_tui.db import BRIEF, IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.errors import BusyError
from norn_tui.model.record import Record
from norn_tui.store.feed import Cursor
from norn_tui.store.view import View

_RULES_VERSION = 7  # Raise it with any change to the rule or the vocabulary: the cache is then rebuilt.
_BATCH, _BATCH_CHARACTERS = 2000, 400_000
_NEIGHBOURS = 4
_FEW_ROWS = 200
_NOT_DIGITS = str.maketrans("", "", "-T:.Z")
# `shared` has the keys that more than one memory has, or once had.
_SCHEMA = """
CREATE TABLE blanks (
    row INTEGER, position BLOB, key INTEGER, filling TEXT, shown TEXT, subject INTEGER, PRIMARY KEY (row, key)
) WITHOUT ROWID;
CREATE INDEX by_key ON blanks (key, position);
CREATE TABLE shared (key INTEGER PRIMARY KEY);
"""
_NOTE_SHARED = """
INSERT OR IGNORE INTO shared SELECT key FROM blanks AS new
WHERE row >= ? AND EXISTS (SELECT 1 FROM blanks WHERE key = new.key AND row != new.row)
"""
_CONTESTED = """
SELECT * FROM blanks WHERE key IN (
    SELECT key FROM blanks WHERE key IN shared GROUP BY key HAVING min(filling) != max(filling)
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


class _Stored(NamedTuple):
    row: int
    position: bytes
    key: int
    filling: str
    shown: str
    subject: int


class ContradictionIndex:
    def __init__(self, view: View) -> None:
        self._view = view
        self._database = Database(view.folder / "conflicts.db", _SCHEMA)

    def pairs(self, rows: Iterable[int] | None = None, patience: float = math.inf) -> list[Contradiction]:
        """Return all contradictions, or those that touch `rows`.

        New memories are read for about `patience` seconds; the next call goes on with the rest.
        """
        wanted = None if rows is None else set(rows)

        def read() -> list[Contradiction]:
            with suppress(BusyError):
                self._catch_up(patience)
            return self._pairs(wanted)

        return rebuilding_if_damaged(read, self._database)

    def purge(self) -> None:
        """Leave no trace of the rows that have left the view."""

        def scrub() -> None:
            with self._database.transaction():
                self._follow(limit=1)  # New rows can wait for the next search.
                self._database.execute("DELETE FROM shared WHERE key NOT IN (SELECT key FROM blanks)")
            if self._database.get("has deleted"):
                self._database.scrub()
                self._database.set("has deleted", False)

        if self._database.path.exists():
            rebuilding_if_damaged(scrub, self._database)

    def _pairs(self, rows: set[int] | None) -> list[Contradiction]:
        found = sorted(
            pair
            for group in self._groups(rows)
            for pair in _clashes(group)
            if rows is None or pair.older in rows or pair.newer in rows
        )
        return [next(same) for _, same in groupby(found, lambda pair: (pair.older, pair.newer))]

    def _groups(self, rows: set[int] | None) -> Iterator[list[_Stored]]:
        """Yield runs of one blank's fillings, which take in those of `rows` and their neighbours."""
        database = self._database
        if rows is None or len(rows) > _FEW_ROWS:
            contested = map(_Stored._make, database.execute(_CONTESTED))
            yield from (list(group) for _, group in groupby(contested, lambda each: each.key))
            return
        sql = f"SELECT key, position FROM blanks WHERE row {IN_LIST} AND +key IN shared"
        for key, position in database.execute(sql, (json_list(rows),)).fetchall():
            yield [*map(_Stored._make, database.execute(_AROUND, (key, position, _NEIGHBOURS)))]

    def _seen(self) -> Cursor:
        version, *cursor = self._database.get("seen", [None])
        return Cursor(*cursor) if version == _RULES_VERSION else Cursor()

    def _catch_up(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and self._seen() != self._view.feed.cursor():
            with self._database.transaction(patience=BRIEF):
                self._follow(_BATCH)

    def _follow(self, limit: int) -> None:
        """Drop the rows that have left the view, and read up to `limit` new ones."""
        from norn_tui.search.contradictions.rule import blanks

        database, delta = self._database, self._view.feed.since(self._seen(), limit, _BATCH_CHARACTERS)
        if delta.removed or (delta.reset and database.get("seen")):
            database.set("has deleted", True)
        if delta.reset:
            database.execute("DELETE FROM blanks")
            database.execute("DELETE FROM shared")
        database.execute(f"DELETE FROM blanks WHERE row {IN_LIST}", (json_list(delta.removed),))
        if entries := self._view.entries(text.row for text in delta.added):
            placed = ((entry.row, _position(entry.record), entry.record["content"]) for entry in entries)
            database.execute_many(
                "INSERT INTO blanks VALUES (?, ?, ?, ?, ?, ?)",
                [(row, position, *blank) for row, position, claim in placed for blank in blanks(claim)],
            )
            database.execute(_NOTE_SHARED, (entries[0].row,))
        database.set("seen", [_RULES_VERSION, *delta.cursor])


def _clashes(group: list[_Stored]) -> Iterator[Contradiction]:
    from norn_tui.search.contradictions.rule import Blank, clash

    read = [(each.row, Blank(each.key, each.filling, each.shown, each.subject)) for each in group]
    for at, (newer, blank) in enumerate(read):
        for older, earlier in read[max(at - _NEIGHBOURS, 0) : at]:
            if earlier.filling != blank.filling and (reason := clash(earlier, blank)):
                yield Contradiction(older, newer, reason)


def _position(record: Record) -> bytes:
    """Return a short value that sorts memories by their creation, and those of one moment by their ids."""
    name: bytes = record["id"].encode()
    moment = int(record["createdAt"].translate(_NOT_DIGITS))
    return moment.to_bytes(8) + crc32(name).to_bytes(4) + name[-4:]
