"""Answers about the code that take a parser or git, kept until what they depend on changes."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from norn_tui.core.code.sources import Sources
from norn_tui.core.db import Database
from norn_tui.core.errors import BusyError

GONE, UNREADABLE = "gone", "unreadable"
_SCHEMA = "CREATE TABLE memo (key TEXT PRIMARY KEY, stamp TEXT, value BLOB);"
_PATIENCE = 0.1  # Seconds. A read fills the table, and must not wait for another process to do so.


class Memo:
    """One table of JSON values. A value holds while its stamp is the same."""

    def __init__(self, sources: Sources, file: Path) -> None:
        self._sources = sources
        self.database = Database(file, _SCHEMA)

    def get(self, key: str, stamp: str = "") -> Any:
        stored = self.database.value("SELECT value FROM memo WHERE key = ? AND stamp = ?", (key, stamp))
        return stored and orjson.loads(stored)

    def put(self, key: str, value: object, stamp: str = "") -> None:
        self._store([(key, stamp, value)])

    def fingerprint(self, path: str, symbol: str) -> str:
        return self.fingerprints({path: [symbol]})[path][symbol]

    def fingerprints(self, wanted: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
        """Return the fingerprint, GONE or UNREADABLE for these symbols of each file. "" is the whole file."""
        found, rows = {}, []
        for path, symbols in wanted.items():
            key, stamp = f"fingerprints {path}", self._sources.signature(path)
            known = found[path] = self.get(key, stamp) or {}
            if new := [symbol for symbol in symbols if symbol not in known]:
                known |= self._take_fingerprints(path, new)
                rows.append((key, stamp, known))
        if rows:
            self._store(rows)
        return found

    def marks(self, path: str, symbol: str) -> set[str]:
        """Return all the marks that a file or a symbol has now."""
        key, stamp = f"marks {path}::{symbol}", self._sources.signature(path)
        if (marks := self.get(key, stamp)) is None:
            from norn_tui.core.code.versions import read_version

            self.put(key, marks := [*read_version(self._sources, path).marks(symbol)], stamp)
        return set(marks)

    def _take_fingerprints(self, path: str, symbols: list[str]) -> dict[str, str]:
        from norn_tui.core.code.versions import FileVersion, version_of

        if (text := self._sources.read(path)) is None:
            return dict.fromkeys(symbols, UNREADABLE)
        version = FileVersion(path, text, only=symbols)
        if not all(map(version.has, symbols)):  # A name need not be in the text, as `Type.new` is not.
            version = version_of(path, text)
        return {
            symbol: version.fingerprint(symbol) or (UNREADABLE if version.may_hide(symbol) else GONE)
            for symbol in symbols
        }

    def _store(self, rows: Iterable[tuple[str, str, object]]) -> None:
        packed = [(key, stamp, orjson.dumps(value)) for key, stamp, value in rows]
        with suppress(BusyError), self.database.transaction(patience=_PATIENCE):
            self.database.execute_many("REPLACE INTO memo VALUES (?, ?, ?)", packed)
