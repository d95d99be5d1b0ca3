"""The contradicting pairs among a view's memories, kept up to date in a cache of their own.

Statements that could clash share a key. Under each key they stand in the order in which their memories
were created, and each is judged against the few before it. So the work is linear, and the pairs do not
depend on the order in which a clone came by its memories.
"""

import math
import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple
from zlib import adler32, crc32

from norn_tui.db import BRIEF, IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.errors import BusyError
from norn_tui.search.contradictions.judge import NEIGHBOURS, Statement, conflict, statement, statements
from norn_tui.store.feed import ChangeFeed, Cursor, Text

_RULES_VERSION = 4  # Raise it with any change to the rules or the vocabulary: the cache is then rebuilt.
_BATCH = 1000
_BATCH_CHARACTERS = 200_000
_PAIRS_PER_MEMORY = 4
_QUEUED_AT_ONCE = 20_000
# New rows wait in `unread`, to be read oldest first: then few are put between statements already judged.
_SCHEMA = """
CREATE TABLE unread (row INTEGER PRIMARY KEY, position BLOB, characters INTEGER);
CREATE INDEX by_position ON unread (position);
CREATE TABLE statements (id INTEGER PRIMARY KEY, position BLOB, clause TEXT, context TEXT);
CREATE TABLE listings (key INTEGER, position BLOB, id INTEGER, PRIMARY KEY (key, position, id)) WITHOUT ROWID;
CREATE TABLE clashes (
    newer INTEGER, id INTEGER, key INTEGER, older INTEGER, older_position BLOB, reason TEXT,
    PRIMARY KEY (newer, id, key, older)
) WITHOUT ROWID;
CREATE INDEX by_older ON clashes (older);
"""
# The listings of a key from one place to another, and a few on either side.
_SPAN = """
SELECT * FROM (
    SELECT * FROM listings WHERE key = ?1 AND (position, id) < (?2, ?3) ORDER BY 2 DESC, 3 DESC LIMIT ?6
)
UNION ALL SELECT * FROM listings WHERE key = ?1 AND (position, id) BETWEEN (?2, ?3) AND (?4, ?5)
UNION ALL
SELECT * FROM (SELECT * FROM listings WHERE key = ?1 AND (position, id) > (?4, ?5) ORDER BY 2, 3 LIMIT ?6)
"""
# A statement's id is its memory's row times this, plus its place in the memory.
_STRIDE = 2**20


class Contradiction(NamedTuple):
    older: int  # The row of the memory that was created first.
    newer: int
    reason: str


class _Listing(NamedTuple):
    """A statement under one of its keys."""

    key: int
    position: bytes
    id: int

    @property
    def row(self) -> int:
        return self.id // _STRIDE


class ContradictionIndex:
    def __init__(self, feed: ChangeFeed, folder: Path) -> None:
        self._feed = feed
        self._database = Database(folder / "conflicts.db", _SCHEMA)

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
            if self._database.get("has deleted"):
                self._database.scrub()
                self._database.set("has deleted", False)

        if self._database.path.exists():
            rebuilding_if_damaged(scrub, self._database)

    def _pairs(self, rows: set[int] | None) -> list[Contradiction]:
        where, parameters = "", []
        if rows is not None:
            where = f"WHERE newer IN (SELECT newer FROM clashes WHERE newer {IN_LIST} OR older {IN_LIST})"
            parameters = [json_list(rows)] * 2
        sql = f"SELECT older, newer, reason FROM clashes {where} ORDER BY older_position DESC, id, reason"
        rivals: dict[int, dict[int, Contradiction]] = {}
        for pair in map(Contradiction._make, self._database.execute(sql, parameters)):
            if len(found := rivals.setdefault(pair.newer, {})) < _PAIRS_PER_MEMORY:
                found.setdefault(pair.older, pair)
        pairs = (pair for found in rivals.values() for pair in found.values())
        return sorted(pair for pair in pairs if rows is None or pair.older in rows or pair.newer in rows)

    def _seen(self) -> Cursor:
        version, *cursor = self._database.get("seen", [None])
        return Cursor(*cursor) if version == _RULES_VERSION else Cursor()

    def _catch_up(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if self._seen() == self._feed.cursor() and not self._database.value(
                "SELECT 1 FROM unread LIMIT 1"
            ):
                return
            with self._database.transaction(patience=BRIEF):
                if self._follow(_QUEUED_AT_ONCE) == self._feed.cursor():
                    self._read_batch()

    def _follow(self, limit: int) -> Cursor:
        """Drop the rows that have left the view, and queue new ones. Returns how far that got."""
        database, delta = self._database, self._feed.since(self._seen(), limit)
        if delta.removed or (delta.reset and database.get("seen")):
            database.set("has deleted", True)
        if delta.reset:
            for table in ("unread", "statements", "listings", "clashes"):
                database.execute(f"DELETE FROM {table}")
        self._judge_around([listing for row in delta.removed for listing in self._remove(row)], {})
        queued = [(text.row, _position(text), len(text.content)) for text in delta.added]
        database.execute_many("INSERT INTO unread VALUES (?, ?, ?)", queued)
        database.set("seen", [_RULES_VERSION, *delta.cursor])
        return delta.cursor

    def _remove(self, row: int) -> list[_Listing]:
        sql = "DELETE FROM statements WHERE id >= ? AND id < ? RETURNING id, position, clause, context"
        deleted = self._database.execute(sql, (row * _STRIDE, (row + 1) * _STRIDE)).fetchall()
        listings = [
            _Listing(key, position, number)
            for number, position, clause, context in deleted
            for key in statement(clause, context).keys
        ]
        self._database.execute_many(
            "DELETE FROM listings WHERE key = ? AND position = ? AND id = ?", listings
        )
        self._database.execute("DELETE FROM unread WHERE row = ?", (row,))
        self._database.execute("DELETE FROM clashes WHERE newer = ?1 OR older = ?1", (row,))
        return listings

    def _read_batch(self) -> None:
        """Store and judge the statements of the oldest unread rows."""
        database = self._database
        sql = "SELECT row, characters FROM unread ORDER BY position LIMIT ?"
        sizes = dict(database.execute(sql, (_BATCH,)))
        rows = list(sizes)[: bisect_right(list(accumulate(sizes.values())), _BATCH_CHARACTERS) + 1]
        database.execute(f"DELETE FROM unread WHERE row {IN_LIST}", (json_list(rows),))
        new, stored, listings = {}, [], []
        for text in self._feed.texts(rows):
            position = _position(text)
            for number, found in enumerate(statements(text.content), text.row * _STRIDE):
                new[number] = found
                stored.append((number, position, found.clause, found.context))
                listings += [_Listing(key, position, number) for key in found.keys]
        uses = Counter(listing.key for listing in listings)
        sql = (
            "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM listings WHERE listings.key = value)"
        )
        uses.update(database.column(sql, (json_list(uses),)))
        database.execute_many("INSERT INTO statements VALUES (?, ?, ?, ?)", stored)
        database.execute_many("INSERT INTO listings VALUES (?, ?, ?)", sorted(listings))
        self._judge_around([listing for listing in listings if uses[listing.key] > 1], new)

    def _judge_around(self, changed: list[_Listing], known: dict[int, Statement]) -> None:
        """Judge the listings that were added, and those that an addition or a removal gave new neighbours."""
        read = cache(lambda number: known.get(number) or self._stored(number))
        judge = cache(lambda earlier, later: conflict(read(earlier), read(later)))
        judged, clashes = [], []
        for _, under_key in groupby(sorted(changed), lambda listing: listing.key):
            for listing, neighbours in self._affected(list(under_key)):
                judged.append(place := (listing.row, listing.id, listing.key))
                for earlier in neighbours:
                    if earlier.row != listing.row and (reason := judge(earlier.id, listing.id)):
                        clashes.append((*place, earlier.row, earlier.position, reason))
        self._database.execute_many("DELETE FROM clashes WHERE newer = ? AND id = ? AND key = ?", judged)
        self._database.execute_many("REPLACE INTO clashes VALUES (?, ?, ?, ?, ?, ?)", clashes)

    def _affected(self, changed: list[_Listing]) -> Iterator[tuple[_Listing, list[_Listing]]]:
        """Yield each listing that is at or just after a change under one key, with the few before it."""
        first, last = changed[0], changed[-1]
        parameters = (first.key, first.position, first.id, last.position, last.id, NEIGHBOURS)
        span = sorted(map(_Listing._make, self._database.execute(_SPAN, parameters)))
        for at, listing in enumerate(span):
            neighbours = span[max(at - NEIGHBOURS, 0) : at]
            too_early = bisect_left(changed, neighbours[0]) if len(neighbours) == NEIGHBOURS else 0
            if bisect_right(changed, listing) > too_early:
                yield listing, neighbours

    def _stored(self, number: int) -> Statement:
        sql = "SELECT clause, context FROM statements WHERE id = ?"
        return statement(*self._database.execute(sql, (number,)).fetchone())


def _position(text: Text) -> bytes:
    """Return a short value that sorts memories by their creation, and those of one moment by their ids."""
    moment, name = int("".join(filter(str.isdigit, text.created))), text.id.encode()
    return moment.to_bytes(8) + crc32(name).to_bytes(4) + adler32(name).to_bytes(4)
