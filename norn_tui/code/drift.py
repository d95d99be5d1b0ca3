"""Whether the code that a memory is about has changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from norn_tui.code import fingerprint_cache, globs, move_cache
from norn_tui.code.fingerprint_cache import GONE, UNREADABLE
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources
from norn_tui.db import Database, rebuilding_if_damaged
from norn_tui.model.record import Record
from norn_tui.store.project import Project

CHANGED, MISSING = "code-changed", "code-missing"
R = TypeVar("R")


class Drift:
    def __init__(self, project: Project, folder: Path) -> None:
        self.sources = Sources(project)
        self._folder = folder
        self._database = Database(folder / "links.db", fingerprint_cache.SCHEMA + move_cache.SCHEMA)
        self.fingerprints = fingerprint_cache.FingerprintCache(self.sources, self._database)
        self._moves = move_cache.MoveCache(self.sources, self.fingerprints, self._database)

    @cached_property
    def index_database(self) -> Database:
        """Return the symbol index's file. It stands apart, so that a recall never waits for indexing."""
        from norn_tui.code.index import SCHEMA

        return Database(self._folder / "symbols.db", SCHEMA)

    def rebuilding_if_damaged(self, work: Callable[[], R]) -> R:
        """Do `work`, and once more from nothing if either file turns out to be damaged."""
        return rebuilding_if_damaged(work, self._database, self.index_database)

    def flags(self, links: Mapping[int, Sequence[Record]]) -> dict[int, str]:
        """Return "code-changed" or "code-missing" for each row to whose links one applies."""
        read = {row: [*map(Link.read, own)] for row, own in links.items()}
        verdicts = self.verdicts({link for own in read.values() for link in own})
        found = {row: {verdicts.get(link) for link in own} for row, own in read.items()}
        return {row: flag for flag in (CHANGED, MISSING) for row, own in found.items() if flag in own}

    def verdicts(self, links: Iterable[Link]) -> dict[Link, str]:
        """Return the links whose code has changed or gone. A file, folder or pattern can only be gone."""
        places = self.places(link for link in links if not link.ignored)
        verdicts = {link: MISSING for link, path in places.items() if not path}
        by_file: dict[str, list[Link]] = {}
        for link, path in places.items():
            if path and link.symbol:
                by_file.setdefault(path, []).append(link)
        if by_file:
            verdicts |= rebuilding_if_damaged(lambda: self._judged(by_file), self._database)
        return verdicts

    def places(self, links: Iterable[Link]) -> dict[Link, str]:
        """Return the path that each link's code has now, through any renames; empty if it is gone."""
        anchored = {link: _anchor(link) for link in links}
        present = {path for path in {each.path for each in anchored.values()} if self.sources.kind(path)}
        lost = {each for link, each in anchored.items() if each.path and each.path not in present}
        moved = rebuilding_if_damaged(lambda: self._moves.new_paths(lost), self._database) if lost else {}
        return {
            link: moved[anchor] and moved[anchor] + link.path[len(anchor.path) :]
            if anchor in moved
            else link.path
            for link, anchor in anchored.items()
        }

    def _judged(self, by_file: dict[str, list[Link]]) -> dict[Link, str]:
        verdicts = {}
        for path, links in by_file.items():
            current = self.fingerprints.current(path, {link.symbol for link in links})
            for link in links:
                if (now := current[link.symbol]) == GONE:
                    verdicts[link] = MISSING
                elif link.fingerprint and now not in (link.fingerprint, UNREADABLE):
                    verdicts[link] = CHANGED
        return verdicts


def _anchor(link: Link) -> Link:
    """Return what must exist for a link to hold: of a pattern, the folder in front."""
    return Link(globs.fixed_folder(link.path)) if globs.is_glob(link.path) else link
