"""Where linked code has moved to. Finding that out takes git, so the answers are kept."""

from contextlib import suppress

from norn_tui.code.fingerprint_cache import FingerprintCache
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources
from norn_tui.db import Database
from norn_tui.errors import BusyError

SCHEMA = """
CREATE TABLE moves (path TEXT, fingerprint TEXT, target TEXT, stamp TEXT, PRIMARY KEY (path, fingerprint));
"""


class MoveCache:
    def __init__(self, sources: Sources, fingerprints: FingerprintCache, database: Database) -> None:
        self._sources = sources
        self._fingerprints = fingerprints
        self._database = database

    def new_paths(self, links: set[Link]) -> dict[Link, str]:
        """Return the new path of each link whose own is gone, or an empty one.

        A move holds while its target exists. That there was none holds until git's state changes.
        """
        stamp, moved = self._sources.git_signature(), {}
        sql = "SELECT target, stamp FROM moves WHERE path = ? AND fingerprint = ?"
        for link in links:
            for target, then in self._database.execute(sql, (link.path, link.fingerprint)):
                if self._sources.kind(target) if target else then == stamp:
                    moved[link] = target
        if unknown := links - moved.keys():
            from norn_tui.code.moves import MoveFinder

            moved |= MoveFinder(self._sources, self._fingerprints).find(unknown)
            with suppress(BusyError), self._database.transaction(patience=0.1):
                rows = [(link.path, link.fingerprint, moved[link], stamp) for link in unknown]
                self._database.execute_many("REPLACE INTO moves VALUES (?, ?, ?, ?)", rows)
        return moved
