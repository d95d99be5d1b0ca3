"""Where linked symbols have moved to. Finding that out takes git and the parser, so the answers are kept."""

import hashlib
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from norn_tui.code.caching import store_unless_busy
from norn_tui.code.fingerprint_cache import GONE, FingerprintCache
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources
from norn_tui.db import Database

if TYPE_CHECKING:
    from norn_tui.code.symbol_moves import SymbolFinder

SCHEMA = """
CREATE TABLE symbol_moves (
    old TEXT PRIMARY KEY, path TEXT, symbol TEXT, fingerprint TEXT, file_signature TEXT, edits TEXT
) WITHOUT ROWID;
"""


class SymbolMoveCache:
    def __init__(
        self,
        sources: Sources,
        fingerprints: FingerprintCache,
        database: Database,
        finder: "Callable[[], SymbolFinder]",
    ) -> None:
        self._sources = sources
        self._fingerprints = fingerprints
        self._database = database
        self._finder = finder

    def new_places(self, lost: Mapping[Link, str], seconds: float, *, afresh: bool) -> dict[Link, Link]:
        """Return the links whose symbols were found again. `lost` has each with its file's present path.

        A cached move holds while its target exists. A cached "not found" holds while the symbol's file stays
        as it is and, if no commit removed the symbol, while no other file changes. The search ends after
        `seconds` and goes on with the next call.
        """
        deadline, found, rows = time.monotonic() + seconds, {}, []
        finder, edits = cache(self._finder), cache(self._edits)
        for link, file in lost.items():
            key, signature = f"{link.target} {link.fingerprint}", file and self._sources.signature(file)
            sql = "SELECT path, symbol, fingerprint, file_signature, edits FROM symbol_moves WHERE old = ?"
            if not afresh and (row := self._database.execute(sql, (key,)).fetchone()):
                path, symbol, fingerprint, old_signature, old_edits = row
                if path and self._exists(path, symbol):
                    found[link] = link._replace(path=path, symbol=symbol, fingerprint=fingerprint)
                    continue
                if not path and old_signature == signature and (not old_edits or old_edits == edits()):
                    continue
            if time.monotonic() < deadline:
                moved, is_final = finder().follow(link, file)
                if moved:
                    found[link] = moved
                new = moved or Link("")
                state = "" if moved or is_final else edits()
                rows.append((key, new.path, new.symbol, new.fingerprint, signature, state))
        if rows:
            store_unless_busy(self._database, "REPLACE INTO symbol_moves VALUES (?, ?, ?, ?, ?, ?)", rows)
        return found

    def _exists(self, path: str, symbol: str) -> bool:
        return (
            self._sources.kind(path) == "file" and self._fingerprints.current(path, [symbol])[symbol] != GONE
        )

    def _edits(self) -> str:
        """Return a value that changes with every commit, and with every edit of a source file."""
        signatures = [self._sources.git_signature(), *map(self._sources.signature, self._sources.edited())]
        return hashlib.sha256(" ".join(signatures).encode()).hexdigest()
