"""Where linked code has moved to. Finding that out takes git, so the answers are kept."""

from norn_tui.code.caching import store_unless_busy
from norn_tui.code.fingerprint_cache import FingerprintCache
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources
from norn_tui.db import Database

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

        A cached move holds while its target exists. A cached "not found" holds until git's state changes.
        """
        stamp, moved = self._sources.git_signature(), {}
        sql = "SELECT target, stamp FROM moves WHERE path = ? AND fingerprint = ?"
        for link in links:
            for target, then in self._database.execute(sql, (link.path, link.fingerprint)):
                still_holds = self._sources.kind(target) if target else then == stamp
                if still_holds:
                    moved[link] = target
        if unknown := links - moved.keys():
            from norn_tui.code.moves import MoveFinder

            moved |= MoveFinder(self._sources, self._fingerprints).find(unknown)
            rows = [(link.path, link.fingerprint, moved[link], stamp) for link in unknown]
            store_unless_busy(self._database, "REPLACE INTO moves VALUES (?, ?, ?, ?)", rows)
        return moved
