"""Who did what, and how often each memory is recalled. It holds no memory, so it never fails a call."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui import clock
from norn_tui.db import IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.errors import BusyError

MAX_EVENTS = 10_000
MAX_DAYS = 90
_MAX_IDS = 50

_SCHEMA = """
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT, action TEXT, agent TEXT, model TEXT,
    query TEXT, ids TEXT
);
CREATE INDEX events_by_time ON events (at);
CREATE TABLE usage (id TEXT PRIMARY KEY, count INTEGER, last TEXT) WITHOUT ROWID;
"""
_ADDITIONS = "CREATE TABLE IF NOT EXISTS uses (id TEXT PRIMARY KEY, count INTEGER, last TEXT) WITHOUT ROWID;"
# Being put before an agent is no sign that a memory is of use. Being asked for, or vouched for, is.
_SHOWS = ("recall", "reminder")
_USES = ("get", "helped", "still-true", "confirm")
UNASKED = ("briefing", "reminder", "hint")  # A hint is a reminder that gave only the title.


class Event(NamedTuple):
    number: int
    at: str
    action: str
    agent: str  # Empty for a person.
    model: str
    query: str
    ids: list[str]


class Usage(NamedTuple):
    recalls: int = 0  # How often a recall or a reminder has shown it.
    last: str = clock.UNDATED
    uses: int = 0
    last_use: str = clock.UNDATED


class Activity:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "activity.db", _SCHEMA, _ADDITIONS)

    def log(self, action: str, agent: str, model: str, ids: Sequence[str], query: str = "") -> None:
        now = clock.now()
        with suppress(sqlite3.Error, OSError, BusyError), self.database.transaction(patience=0.3):
            sql = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            number = self.database.execute(sql, (now, action, agent, model, query, json_list(ids[:_MAX_IDS])))
            self.database.execute(
                "DELETE FROM events WHERE number <= ? OR at < ?",
                ((number.lastrowid or 0) - MAX_EVENTS, clock.now(-MAX_DAYS * clock.DAY)),
            )
            if table := "usage" if action in _SHOWS else "uses" if action in _USES else "":
                sql = f"""INSERT INTO {table} VALUES (?1, 1, ?2)
                          ON CONFLICT DO UPDATE SET count = count + 1, last = ?2"""
                self.database.execute_many(sql, [(memory_id, now) for memory_id in ids])

    def events(self, limit: int, agent: str | None = None) -> list[Event]:
        """Return the latest events, newest first."""
        sql = "SELECT * FROM events WHERE ?1 IS NULL OR agent = ?1 ORDER BY number DESC LIMIT ?2"
        return [Event._make((*fields, orjson.loads(ids))) for *fields, ids in self._read(sql, agent, limit)]

    def moments(self) -> list[tuple[str, str]]:
        """Return every event's agent and time."""
        return self._read("SELECT agent, at FROM events")

    def times_helped(self) -> dict[str, int]:
        """Count, for each memory, how often it was said to have helped. The most helpful come first."""
        sql = "SELECT value, count(*) FROM events, json_each(ids) WHERE action = 'helped' GROUP BY 1"
        return dict(self._read(f"{sql} ORDER BY 2 DESC, max(number) DESC"))

    def has_agent_event(self, actions: Iterable[str], since: str) -> bool:
        sql = f"SELECT 1 FROM events WHERE agent != '' AND action {IN_LIST} AND at >= ? LIMIT 1"
        return bool(self._read(sql, json_list(actions), since))

    def usage(self, ids: Iterable[str] | None = None) -> dict[str, Usage]:
        where, parameters = ("", ()) if ids is None else (f"WHERE id {IN_LIST}", (json_list(ids),))
        found = {key: Usage(*rest) for key, *rest in self._read(f"SELECT * FROM usage {where}", *parameters)}
        for key, count, last in self._read(f"SELECT * FROM uses {where}", *parameters):
            found[key] = found.get(key, Usage())._replace(uses=count, last_use=last)
        return found

    def set_uses(self, memory_id: str, count: int, last: str) -> None:
        with suppress(sqlite3.Error, OSError, BusyError), self.database.transaction(patience=0.3):
            self.database.execute("REPLACE INTO uses VALUES (?, ?, ?)", (memory_id, count, last))

    def purge(self, ids: Collection[str], gives_away: Callable[[str], bool]) -> None:
        """Erase the events that name these memories, and those whose query `gives_away` one of them."""
        with self.database.transaction():
            for table in ("usage", "uses"):
                self.database.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", (json_list(ids),))
            events = self.events(-1)
            gone = [
                each.number for each in events if gives_away(each.query) or not {*each.ids}.isdisjoint(ids)
            ]
            self.database.execute(f"DELETE FROM events WHERE number {IN_LIST}", (json_list(gone),))
        self.database.scrub()

    def _read(self, sql: str, *parameters: object) -> list[Any]:
        with suppress(sqlite3.Error):
            return rebuilding_if_damaged(
                lambda: self.database.execute(sql, parameters).fetchall(), self.database
            )
        return []
