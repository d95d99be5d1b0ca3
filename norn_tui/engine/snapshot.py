"""One view's vectors in a SQLite file, so that a cold engine answers without loading LanceDB."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from norn_tui.db import IN_LIST, Database, is_damage, json_list
from norn_tui.store.feed import ChangeFeed, Cursor

# A slot names one vector: the view's row, then the part. Part 0 is a short text, part 1 the summary
# of a long one, and its passages follow.
PART_BITS = 12
WHOLE, SUMMARY, FIRST_PASSAGE = 0, 1, 2
_SCHEMA = """
CREATE TABLE vectors (slot INTEGER PRIMARY KEY, vector BLOB, token_ids BLOB);
CREATE TABLE tokens (slot INTEGER PRIMARY KEY, signs BLOB);
"""
_PAGE = 4096

Stored = tuple[int, bytes, bytes, bytes]  # A slot and its embedding.


class Snapshot:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA)

    def cursor(self) -> Cursor:
        """Every text up to here is in the file. Later ones may be."""
        return Cursor(*self.database.get("cursor", ()))

    def is_whole(self) -> bool:
        """False for a file that was replaced while an engine was adding to it."""
        return bool(self.count() == self.database.get("count", 0))

    def count(self) -> int:
        return int(self.database.value("SELECT count(*) FROM vectors"))

    def pages(self) -> Iterator[list[tuple[int, bytes, bytes]]]:
        rows = self.database.execute("SELECT slot, vector, token_ids FROM vectors")
        while page := rows.fetchmany(_PAGE):
            yield page

    def signs(self, slots: list[int]) -> dict[int, bytes]:
        sql = f"SELECT slot, signs FROM tokens WHERE slot {IN_LIST}"
        return dict(self.database.execute(sql, (json_list(slots),)))

    def add(self, stored: list[Stored]) -> None:
        self.database.execute_many("REPLACE INTO vectors VALUES (?, ?, ?)", [each[:3] for each in stored])
        self.database.execute_many("REPLACE INTO tokens VALUES (?, ?)", [each[::3] for each in stored])

    def remove(self, rows: list[int]) -> list[bytes]:
        """Returns the token ids of each vector that went."""
        gone = []
        for row in rows:
            bounds = (row << PART_BITS, (row + 1) << PART_BITS)
            gone += self.database.column("SELECT token_ids FROM vectors WHERE slot >= ? AND slot < ?", bounds)
            for table in ("vectors", "tokens"):
                self.database.execute(f"DELETE FROM {table} WHERE slot >= ? AND slot < ?", bounds)
        return gone

    def mark(self, cursor: Cursor, count: int) -> None:
        self.database.set("cursor", tuple(cursor))
        self.database.set("count", count)

    def purge(self, feed: ChangeFeed) -> None:
        """Leave no trace of the rows that have left the view. No engine may be running."""
        try:
            delta = feed.since(self.cursor(), 1)
            if not delta.reset and self.is_whole():
                with self.database.transaction():
                    self.remove(delta.removed)
                    self.mark(self.cursor(), self.count())
                self.database.scrub()
                self.database.close()
                return
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self.database.delete()
