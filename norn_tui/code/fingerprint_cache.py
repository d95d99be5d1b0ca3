"""The fingerprints and marks that linked code has now, and its text as it was linked.

A file is parsed only when it has changed.
"""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress

from norn_tui.code.caching import PATIENCE, store_unless_busy
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources
from norn_tui.db import Database
from norn_tui.errors import BusyError

GONE, UNREADABLE = "gone", "unreadable"
_FILES_KEPT = 300  # Older ones are likely to be in git by now.
SCHEMA = """
CREATE TABLE prints (
    path TEXT, symbol TEXT, signature TEXT, fingerprint TEXT, PRIMARY KEY (path, symbol)
) WITHOUT ROWID;
CREATE TABLE marks (path TEXT, symbol TEXT, fingerprint TEXT, marks TEXT, PRIMARY KEY (path, symbol));
CREATE TABLE linked (target TEXT, fingerprint TEXT, file TEXT, PRIMARY KEY (target, fingerprint));
CREATE TABLE linked_files (hash TEXT PRIMARY KEY, text TEXT);
"""


class FingerprintCache:
    def __init__(self, sources: Sources, database: Database) -> None:
        self._sources = sources
        self._database = database

    def current(self, path: str, symbols: Collection[str]) -> dict[str, str]:
        """Return the fingerprint, GONE or UNREADABLE for each symbol of an existing file.

        The symbol "" is the whole file.
        """
        signature = self._sources.signature(path)
        sql = "SELECT symbol, fingerprint FROM prints WHERE path = ? AND signature = ?"
        known = dict(self._database.execute(sql, (path, signature)))
        if wanted := [symbol for symbol in symbols if symbol not in known]:
            known |= self._compute(path, signature, wanted)
        return known

    def marks(self, path: str, symbol: str, fingerprint: str) -> set[str]:
        """Return the marks of all parts of the code that has this fingerprint now."""
        sql = "SELECT marks FROM marks WHERE path = ? AND symbol = ? AND fingerprint = ?"
        if (marks := self._database.value(sql, (path, symbol, fingerprint))) is None:
            from norn_tui.code.excerpts import version_of

            marks = " ".join(
                part.mark for part in version_of(path, self._sources.read(path) or "").parts(symbol)
            )
            row = (path, symbol, fingerprint, marks)
            store_unless_busy(self._database, "REPLACE INTO marks VALUES (?, ?, ?, ?)", [row])
        return set(marks.split())

    def keep_linked_file(self, link: Link, text: str) -> None:
        """Keep a file as it is being linked, since it may never be committed in this form."""
        name = hashlib.sha256(text.encode()).hexdigest()
        with suppress(BusyError), self._database.transaction(patience=PATIENCE):
            number = self._database.execute("REPLACE INTO linked_files VALUES (?, ?)", (name, text)).lastrowid
            self._database.execute("DELETE FROM linked_files WHERE rowid <= ? - ?", (number, _FILES_KEPT))
            self._database.execute(
                "REPLACE INTO linked VALUES (?, ?, ?)", (link.target, link.fingerprint, name)
            )

    def linked_file(self, link: Link) -> str | None:
        """Return the link's file as it was, if this checkout made the link."""
        sql = "SELECT text FROM linked JOIN linked_files ON file = hash WHERE target = ? AND fingerprint = ?"
        text: str | None = self._database.value(sql, (link.target, link.fingerprint))
        return text

    def _compute(self, path: str, signature: str, symbols: Iterable[str]) -> dict[str, str]:
        from norn_tui.code.excerpts import version_of

        found = dict.fromkeys(symbols, UNREADABLE)
        if (text := self._sources.read(path)) is not None:
            version = version_of(path, text)
            for symbol in found:
                if excerpt := version.excerpt(symbol):
                    found[symbol] = excerpt.fingerprint
                elif not version.may_hide(symbol):
                    found[symbol] = GONE
        rows = [(path, symbol, signature, fingerprint) for symbol, fingerprint in found.items()]
        store_unless_busy(self._database, "REPLACE INTO prints VALUES (?, ?, ?, ?)", rows)
        return found
