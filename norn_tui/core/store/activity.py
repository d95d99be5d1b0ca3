"""Who did what, and how often each memory is recalled. It holds no memory, so it never fails a call."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui.core import clock
from norn_tui.core.db import IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.core.errors import BusyError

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
# Version 1 has `uses` only if Norn 0.2 has opened it.
_TO_VERSION_2 = f"""
CREATE TABLE IF NOT EXISTS uses (id TEXT PRIMARY KEY, count INTEGER, last TEXT) WITHOUT ROWID;
CREATE TABLE counts (
    id TEXT PRIMARY KEY, recalls INTEGER DEFAULT 0, last TEXT DEFAULT '{clock.UNDATED}',
    uses INTEGER DEFAULT 0, last_use TEXT DEFAULT '{clock.UNDATED}'
) WITHOUT ROWID;
INSERT INTO counts (id, recalls, last) SELECT * FROM usage;
INSERT INTO counts (id, uses, last_use) SELECT * FROM uses WHERE true
    ON CONFLICT DO UPDATE SET uses = excluded.uses, last_use = excluded.last_use;
DROP TABLE usage;
DROP TABLE uses;
ALTER TABLE events ADD COLUMN cause TEXT DEFAULT '';
UPDATE events SET cause = iif(query LIKE 'file %', 'file', query),
    query = iif(query LIKE 'file %', substr(query, 6), '') WHERE action IN ('reminder', 'hint');
CREATE TABLE daily (
    day TEXT, action TEXT, key TEXT, amount INTEGER, PRIMARY KEY (day, action, key)
) WITHOUT ROWID;
INSERT INTO daily SELECT substr(at, 1, 10), action, value, count(*) FROM events, json_each(ids)
    WHERE action IN ('helped', 'wrong') GROUP BY 1, 2, 3;
"""
# For each action that counts, its columns. Being shown is no sign that a memory is of use; being opened is.
_COUNTED = {
    **dict.fromkeys(("recall", "reminder"), ("recalls", "last")),
    **dict.fromkeys(("get", "helped", "still-true", "confirm"), ("uses", "last_use")),
}
# These are also summed by day, as a busy month has more events than are kept.
_SUMMED = ("fired", "helped", "wrong")
UNASKED = ("briefing", "reminder", "hint")  # A hint is a reminder that gave only the title.


class Event(NamedTuple):
    number: int
    at: str
    action: str
    agent: str  # Empty for a person.
    model: str
    query: str  # What was asked, or the file that caused a reminder.
    ids: list[str]
    cause: str = (
        ""  # Of a reminder: "prompt", "error" or "file". Of a firing: "edit", "command" or "stopped".
    )


class Usage(NamedTuple):
    recalls: int = 0  # How often a recall or a reminder has shown it.
    last: str = clock.UNDATED
    uses: int = 0
    last_use: str = clock.UNDATED


class Activity:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "activity.db", _SCHEMA, _TO_VERSION_2)

    def log(
        self, action: str, agent: str, model: str, ids: Sequence[str], query: str = "", cause: str = ""
    ) -> None:
        now, execute = clock.now(), self.database.execute
        with suppress(sqlite3.Error, OSError, BusyError):
            self.database.follow_path()
            with self.database.transaction(patience=0.3):
                event = (now, action, agent, model, query, json_list(ids[:_MAX_IDS]), cause)
                execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", event)
                oldest = (MAX_EVENTS, clock.now(-MAX_DAYS * clock.DAY))
                execute("DELETE FROM events WHERE number <= last_insert_rowid() - ? OR at < ?", oldest)
                if ids and action in _COUNTED:
                    count, last = _COUNTED[action]
                    sql = f"""INSERT INTO counts (id, {count}, {last}) SELECT value, 1, ?2 FROM json_each(?1)
                              WHERE true ON CONFLICT DO UPDATE SET {count} = {count} + 1, {last} = ?2"""
                    execute(sql, (json_list(ids), now))
                for memory_id in ids if action in _SUMMED else ():
                    self._add(action, memory_id, 1)

    def count_sent(self, route: str, characters: int) -> None:
        with suppress(sqlite3.Error, OSError, BusyError):
            self.database.follow_path()
            with self.database.transaction(patience=0.3):
                self._add("sent", route, characters)

    def sums(self, action: str, days: int) -> dict[str, int]:
        """Return the last days' sums, the largest first: for "sent" by route, otherwise by memory."""
        sql = "SELECT key, sum(amount) FROM daily WHERE day > ? AND action = ? GROUP BY 1 ORDER BY 2 DESC"
        return dict(self._read(sql, _day(-days), action))

    def events(self, limit: int, agent: str | None = None, *, fired: str = "") -> list[Event]:
        """Return the latest events, newest first: all, an agent's, or those in which one memory fired."""
        sql = """SELECT * FROM events WHERE (?1 IS NULL OR agent = ?1)
                 AND (?3 = '' OR action = 'fired' AND ids = json_array(?3)) ORDER BY number DESC LIMIT ?2"""
        rows = self._read(sql, agent, limit, fired)
        return [Event._make((*fields, orjson.loads(ids), cause)) for *fields, ids, cause in rows]

    def moments(self) -> list[tuple[str, str]]:
        """Return every event's agent and time."""
        return self._read("SELECT agent, at FROM events")

    def has_agent_event(self, actions: Iterable[str], since: str) -> bool:
        sql = f"SELECT 1 FROM events WHERE agent != '' AND action {IN_LIST} AND at >= ? LIMIT 1"
        return bool(self._read(sql, json_list(actions), since))

    def usage(self, ids: Iterable[str] | None = None) -> dict[str, Usage]:
        where, parameters = ("", ()) if ids is None else (f"WHERE id {IN_LIST}", (json_list(ids),))
        return {key: Usage(*rest) for key, *rest in self._read(f"SELECT * FROM counts {where}", *parameters)}

    def set_uses(self, memory_id: str, count: int, last: str) -> None:
        with suppress(sqlite3.Error, OSError, BusyError), self.database.transaction(patience=0.3):
            sql = "UPDATE counts SET uses = ?, last_use = ? WHERE id = ?"
            self.database.execute(sql, (count, last, memory_id))

    def purge(self, ids: Collection[str], gives_away: Callable[[str], bool]) -> None:
        """Erase the events that name these memories, and those whose query `gives_away` one of them."""
        with self.database.transaction():
            self.database.execute(f"DELETE FROM counts WHERE id {IN_LIST}", (json_list(ids),))
            self.database.execute(f"DELETE FROM daily WHERE key {IN_LIST}", (json_list(ids),))
            events = self.events(-1)
            gone = [
                each.number for each in events if gives_away(each.query) or not {*each.ids}.isdisjoint(ids)
            ]
            self.database.execute(f"DELETE FROM events WHERE number {IN_LIST}", (json_list(gone),))
        self.database.scrub()

    def _add(self, action: str, key: str, amount: int) -> None:
        sql = "INSERT INTO daily VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET amount = amount + ?4"
        self.database.execute(sql, (_day(0), action, key, amount))
        self.database.execute("DELETE FROM daily WHERE day < ?", (_day(-MAX_DAYS),))

    def _read(self, sql: str, *parameters: object) -> list[Any]:
        with suppress(sqlite3.Error, BusyError):
            return rebuilding_if_damaged(
                lambda: self.database.execute(sql, parameters).fetchall(), self.database
            )
        return []


def _day(days_ahead: int) -> str:
    return clock.now(days_ahead * clock.DAY)[:10]
