"""The fingerprints that linked code has now. A file is parsed only when it has changed."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from norn_tui.code.languages import is_source
from norn_tui.code.sources import Sources
from norn_tui.db import Database
from norn_tui.errors import BusyError

GONE, UNREADABLE = "gone", "unreadable"
SCHEMA = """
CREATE TABLE prints (
    path TEXT, symbol TEXT, signature TEXT, fingerprint TEXT, PRIMARY KEY (path, symbol)
) WITHOUT ROWID;
CREATE TABLE texts (fingerprint TEXT PRIMARY KEY, text TEXT);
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
            known |= self._take(path, signature, wanted)
        return known

    def text(self, fingerprint: str) -> str | None:
        """Return the code that had this fingerprint, if this checkout has seen it."""
        text: str | None = self._database.value(
            "SELECT text FROM texts WHERE fingerprint = ?", (fingerprint,)
        )
        return text

    def _take(self, path: str, signature: str, symbols: Iterable[str]) -> dict[str, str]:
        from norn_tui.code.excerpts import FileVersion

        found, texts = dict.fromkeys(symbols, UNREADABLE), []
        if (text := self._sources.read(path)) is not None:
            version = FileVersion(path, text)
            for symbol in found:
                if excerpt := version.excerpt(symbol):
                    found[symbol] = excerpt.fingerprint
                    texts.append(excerpt)
                elif not version.may_hide(symbol):
                    found[symbol] = GONE
        with suppress(BusyError), self._database.transaction(patience=0.1):
            rows = [(path, symbol, signature, fingerprint) for symbol, fingerprint in found.items()]
            self._database.execute_many("REPLACE INTO prints VALUES (?, ?, ?, ?)", rows)
            if is_source(path):  # Other files, such as .env, are never copied.
                self._database.execute_many("REPLACE INTO texts VALUES (?, ?)", texts)
        return found
