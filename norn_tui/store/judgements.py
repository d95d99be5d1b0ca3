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
"""
TABLES = ("disputes", "checks", "similar", "overruled")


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

    def end_dispute(self, memory_id: str) -> None:
        self._database.execute("DELETE FROM disputes WHERE id = ?", (memory_id,))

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

    def end_overruled(self, ids: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM overruled WHERE id {IN_LIST}", (json_list(ids),))


def _checksum(record: Record) -> int:
    return zlib.crc32(record["content"].encode())
