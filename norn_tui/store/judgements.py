"""What agents have said and done about memories that a person or a tidy has yet to look at.

It lives in the journal and never reaches the repository.
"""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from norn_tui import clock
from norn_tui.db import IN_LIST, Database, json_list
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record

SCHEMA = """
CREATE TABLE IF NOT EXISTS disputes (id TEXT PRIMARY KEY, text INTEGER, reason TEXT, at TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS checks (id TEXT PRIMARY KEY, at TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS similar (id TEXT, other TEXT, place INTEGER, PRIMARY KEY (id, other));
CREATE TABLE IF NOT EXISTS overruled (id TEXT PRIMARY KEY, record BLOB, scope TEXT, agent TEXT, at TEXT);
CREATE TABLE IF NOT EXISTS ended_disputes (
    id TEXT PRIMARY KEY, text INTEGER, reason TEXT, at TEXT, batch TEXT
);
CREATE TABLE IF NOT EXISTS ended_overruled (
    id TEXT PRIMARY KEY, record BLOB, scope TEXT, agent TEXT, at TEXT, batch TEXT
);
"""
ENDED = ("ended_disputes", "ended_overruled")  # Each with the batch that ended it, for undo.
TABLES = ("disputes", "checks", "similar", "overruled", *ENDED)


class Dispute(NamedTuple):
    text: int  # A checksum of the disputed text: a correction ends the dispute.
    reason: str
    at: str

    def is_about(self, record: Record) -> bool:
        return self.text == _checksum(record)


class Overruled(NamedTuple):
    """A memory as it was before an agent forgot, replaced or rewrote it."""

    record: Record
    scope: Scope
    agent: str
    at: str

    @property
    def id(self) -> str:
        return str(self.record["id"])


class Judgements:
    def __init__(self, database: Database) -> None:
        self._database = database

    def dispute(self, record: Record, reason: str) -> None:
        row = (record["id"], _checksum(record), reason, clock.now())
        self._database.execute("REPLACE INTO disputes VALUES (?, ?, ?, ?)", row)

    def disputes(self, ids: Iterable[str] | None = None) -> dict[str, Dispute]:
        where, parameters = ("", ()) if ids is None else (f"WHERE id {IN_LIST}", (json_list(ids),))
        rows = self._database.execute(f"SELECT * FROM disputes {where}", parameters)
        return {memory_id: Dispute(*rest) for memory_id, *rest in rows}

    def end_dispute(self, memory_id: str, batch: str) -> bool:
        """End the dispute about a memory, and tell whether there was one."""
        return self._end("disputes", [memory_id], batch)

    def note_check(self, memory_id: str) -> None:
        """Note that someone has just found a memory to be still true."""
        self._database.execute("REPLACE INTO checks VALUES (?, ?)", (memory_id, clock.now()))

    def checks(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT * FROM checks"))

    def note_similar(self, memory_id: str, others: list[str]) -> None:
        """Note the memories that a new one might have replaced, the closest first."""
        rows = [(memory_id, other, place) for place, other in enumerate(others)]
        with self._database.transaction(patience=0, durable=False):
            self._database.execute_many("REPLACE INTO similar VALUES (?, ?, ?)", rows)

    def similar(self) -> list[tuple[str, str, int]]:
        return self._database.execute("SELECT * FROM similar").fetchall()

    def note_overruled(self, record: Record, scope: Scope, agent: str) -> None:
        """Keep the first such version, however many more changes agents make."""
        row = (record["id"], orjson.dumps(record), scope, agent, clock.now())
        self._database.execute("INSERT OR IGNORE INTO overruled VALUES (?, ?, ?, ?, ?)", row)

    def overruled(self, since: str) -> list[Overruled]:
        sql = "SELECT record, scope, agent, at FROM overruled WHERE at > ? ORDER BY at DESC"
        return [
            Overruled(orjson.loads(record), *rest) for record, *rest in self._database.execute(sql, (since,))
        ]

    def end_overruled(self, ids: Iterable[str], batch: str) -> None:
        self._end("overruled", ids, batch)

    def reopen(self, batch: str) -> None:
        """Bring back what a batch has ended."""
        for table, columns in (("disputes", "text, reason"), ("overruled", "record, scope, agent")):
            ended = f"FROM ended_{table} WHERE batch = ?"
            self._database.execute(f"REPLACE INTO {table} SELECT id, {columns}, at {ended}", (batch,))
            self._database.execute(f"DELETE {ended}", (batch,))

    def _end(self, table: str, ids: Iterable[str], batch: str) -> bool:
        chosen, listed = f"FROM {table} WHERE id {IN_LIST}", json_list(ids)
        self._database.execute(f"REPLACE INTO ended_{table} SELECT *, ? {chosen}", (batch, listed))
        return bool(self._database.execute(f"DELETE {chosen}", (listed,)).rowcount)


def _checksum(record: Record) -> int:
    return zlib.crc32(record["content"].encode())
