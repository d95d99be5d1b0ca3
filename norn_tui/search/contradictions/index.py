"""The contradicting pairs among a view's memories, kept up to date in a cache of their own."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import orjson

from norn_tui.db import BRIEF, IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.errors import BusyError
from norn_tui.search.contradictions.judge import NEIGHBOURS, Statement, conflict, statement, statements
from norn_tui.store.feed import ChangeFeed, Cursor, Text

_RULES_VERSION = 3  # Raise it with any change to the rules or the vocabulary: the cache is then rebuilt.
_BATCH = 1000
_BATCH_CHARACTERS = 200_000
_PAIRS_PER_MEMORY = 4
_SCHEMA = """
CREATE TABLE statements (id INTEGER PRIMARY KEY, clause TEXT, context TEXT);
CREATE TABLE buckets (key INTEGER PRIMARY KEY, ids BLOB);
CREATE TABLE pairs (older INTEGER, newer INTEGER, reason TEXT, PRIMARY KEY (newer, older)) WITHOUT ROWID;
CREATE INDEX by_older ON pairs (older);
"""
# A statement's id is its memory's row times this, plus its place in the memory.
_STRIDE = 2**20

_Result = TypeVar("_Result")


class ContradictionIndex:
    def __init__(self, feed: ChangeFeed, folder: Path) -> None:
        self._feed = feed
        self._database = Database(folder / "conflicts.db", _SCHEMA)

    def pairs(
        self, rows: Iterable[int] | None = None, patience: float = math.inf
    ) -> list[tuple[int, int, str]]:
        """The older row, the newer row and the reason, for all pairs or for those that touch `rows`.

        New memories are read for about `patience` seconds; the next call goes on with the rest.
        """
        sql, parameters = "SELECT older, newer, reason FROM pairs", []
        if rows is not None:
            sql, parameters = f"{sql} WHERE older {IN_LIST} OR newer {IN_LIST}", [json_list(rows)] * 2
        return self._when_current(lambda: sorted(self._database.execute(sql, parameters)), patience)

    def purge(self) -> None:
        """Leave no trace of removed memories on disk."""
        self._when_current(self._database.scrub)

    def _when_current(self, action: Callable[[], _Result], patience: float = math.inf) -> _Result:
        def work() -> _Result:
            with suppress(BusyError):
                self._catch_up(patience)
            return action()

        return rebuilding_if_damaged(work, self._database)

    def _seen(self) -> Cursor:
        version, *cursor = self._database.get("seen", [None])
        return Cursor(*cursor) if version == _RULES_VERSION else Cursor()

    def _catch_up(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while self._seen() != self._feed.cursor() and time.monotonic() < deadline:
            with self._database.transaction(patience=BRIEF):
                delta = self._feed.since(self._seen(), _BATCH, _BATCH_CHARACTERS)
                if delta.reset:
                    for table in ("statements", "buckets", "pairs"):
                        self._database.execute(f"DELETE FROM {table}")
                if delta.removed:
                    self._remove(delta.removed)
                self._add(delta.added)
                self._database.set("seen", [_RULES_VERSION, *delta.cursor])

    def _remove(self, rows: list[int]) -> None:
        sql = f"DELETE FROM statements WHERE id >= ?1 * {_STRIDE} AND id < (?1 + 1) * {_STRIDE} RETURNING *"
        gone = {
            number: statement(clause, context)
            for row in rows
            for number, clause, context in self._database.execute(sql, (row,)).fetchall()
        }
        buckets = self._buckets(gone.values())
        self._save({key: [number for number in ids if number not in gone] for key, ids in buckets.items()})
        self._database.execute(
            f"DELETE FROM pairs WHERE older {IN_LIST} OR newer {IN_LIST}", [json_list(rows)] * 2
        )

    def _add(self, texts: list[Text]) -> None:
        new = {
            text.row * _STRIDE + place: found
            for text in texts
            for place, found in enumerate(statements(text.content))
        }
        buckets = self._buckets(new.values())
        sql = f"SELECT id, clause, context FROM statements WHERE id {IN_LIST}"
        stored = self._database.execute(sql, (json_list({n for ids in buckets.values() for n in ids}),))
        known = {number: statement(clause, context) for number, clause, context in stored} | new
        rivals: dict[int, dict[int, str]] = {}
        for number, found in new.items():
            row, candidates = number // _STRIDE, set()
            for key in found.keys:
                ids = buckets.get(key, [])
                candidates.update(ids)
                buckets[key] = [*ids[1 - NEIGHBOURS :], number]
            reasons = rivals.setdefault(row, {})
            for candidate in sorted(candidates, reverse=True):
                older = candidate // _STRIDE
                is_open = older != row and older not in reasons and len(reasons) < _PAIRS_PER_MEMORY
                if is_open and (reason := conflict(known[candidate], found)):
                    reasons[older] = reason
        self._save(buckets)
        self._database.execute_many(
            "INSERT INTO statements VALUES (?, ?, ?)", [(n, s.clause, s.context) for n, s in new.items()]
        )
        self._database.execute_many(
            "INSERT INTO pairs VALUES (?, ?, ?)",
            [(older, row, reason) for row, reasons in rivals.items() for older, reason in reasons.items()],
        )

    def _buckets(self, found: Iterable[Statement]) -> dict[int, list[int]]:
        keys = json_list({key for each in found for key in each.keys})
        stored = self._database.execute(f"SELECT key, ids FROM buckets WHERE key {IN_LIST}", (keys,))
        return {key: orjson.loads(ids) for key, ids in stored}

    def _save(self, buckets: dict[int, list[int]]) -> None:
        filled = [(key, orjson.dumps(ids)) for key, ids in sorted(buckets.items()) if ids]
        self._database.execute_many("REPLACE INTO buckets VALUES (?, ?)", filled)
        emptied = [(key,) for key, ids in buckets.items() if not ids]
        self._database.execute_many("DELETE FROM buckets WHERE key = ?", emptied)
