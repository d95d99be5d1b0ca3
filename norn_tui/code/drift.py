"""Whether the code that a memory is about has changed."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from norn_tui.code import fingerprint_cache, globs, move_cache, symbol_move_cache
from norn_tui.code.fingerprint_cache import GONE, UNREADABLE
from norn_tui.code.languages import is_source
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources, is_plain
from norn_tui.db import Database, rebuilding_if_damaged
from norn_tui.errors import GitError
from norn_tui.store.project import Project

if TYPE_CHECKING:
    from norn_tui.code.symbol_moves import SymbolFinder

CHANGED, MISSING = "code-changed", "code-missing"
FOLLOWING_SECONDS = 2.0  # The most that a read spends on searching for symbols that have moved.
_INDEXING_SECONDS = 0.5
R = TypeVar("R")


class State(NamedTuple):
    now: Link | None  # The link at its code's present place, or None if that is gone.
    flag: str = ""


class Drift:
    """Judges one checkout's links: where their code is now, and whether it has changed."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.sources = Sources(project)
        self._folder = folder
        schema = fingerprint_cache.SCHEMA + move_cache.SCHEMA + symbol_move_cache.SCHEMA
        self._database = Database(folder / "links.db", schema)
        self.fingerprints = fingerprint_cache.FingerprintCache(self.sources, self._database)
        self._moves = move_cache.MoveCache(self.sources, self.fingerprints, self._database)
        self._symbol_moves = symbol_move_cache.SymbolMoveCache(
            self.sources, self.fingerprints, self._database, self._symbol_finder
        )

    @cached_property
    def index_database(self) -> Database:
        """Return the symbol index's file. It stands apart, so that a recall never waits for indexing."""
        from norn_tui.code.index import SCHEMA

        return Database(self._folder / "symbols.db", SCHEMA)

    def rebuilding_if_damaged(self, work: Callable[[], R]) -> R:
        """Do `work`, and once more from nothing if either file turns out to be damaged."""
        return rebuilding_if_damaged(work, self._database, self.index_database)

    def states(
        self, links: Iterable[Link], seconds: float = math.inf, *, afresh: bool = False
    ) -> dict[Link, State]:
        """Return where each link's code is now, and whether it has changed or gone.

        A symbol that could not be followed within `seconds` counts as gone for now. With `afresh`, one that
        was searched for before is searched for again.
        """
        wanted = set(links)
        places, judged = self.places(link for link in wanted if not link.ignored), {}
        with suppress(GitError):  # Without git's answer, code counts as neither changed nor gone.
            judged = rebuilding_if_damaged(lambda: self._judged(places, seconds, afresh), self._database)
        return {link: judged.get(link) or State(link) for link in wanted}

    def places(self, links: Iterable[Link]) -> dict[Link, str]:
        """Return the path that each link's code has now, through any renames; empty if it is gone."""
        anchored = {link: _anchor(link) for link in links}
        present = {path for path in {each.path for each in anchored.values()} if self.sources.kind(path)}
        lost = {each for link, each in anchored.items() if each.path and each.path not in present}
        moved = {}
        with suppress(GitError):
            moved = rebuilding_if_damaged(lambda: self._moves.new_paths(lost), self._database) if lost else {}
        places = {}
        for link, anchor in anchored.items():
            if anchor not in moved:
                places[link] = link.path
            elif moved[anchor]:  # A pattern keeps what follows its folder.
                places[link] = moved[anchor] + link.path[len(anchor.path) :]
            else:
                places[link] = ""
        return places

    def _judged(self, places: dict[Link, str], seconds: float, afresh: bool) -> dict[Link, State]:
        """Judge each link at its file's present path, and search for the symbols that are not there."""
        here = {
            link: link if path == link.path else link._replace(path=path)
            for link, path in places.items()
            if path
        }
        states = self._compared(here)
        lost = {
            link: path
            for link, path in places.items()
            if link.symbol and link not in states and is_plain(link.path) and is_source(link.path)
        }
        if lost:
            moved = rebuilding_if_damaged(
                lambda: self._symbol_moves.new_places(lost, seconds, afresh=afresh), self.index_database
            )
            states |= self._compared(moved)
        return {link: states.get(link) or State(None, MISSING) for link in places}

    def _compared(self, present: Mapping[Link, Link]) -> dict[Link, State]:
        """Judge each link at its present place. One whose symbol is not there is left out."""
        states, by_file = {}, dict[str, list[Link]]()
        for link, now in present.items():
            if now.symbol or now.watched:
                by_file.setdefault(now.path, []).append(link)
            else:
                states[link] = State(now)
        for path, links in by_file.items():
            current = self.fingerprints.current(path, {present[link].symbol for link in links})
            for link in links:
                now = present[link]
                if (fingerprint := current[now.symbol]) != GONE:
                    states[link] = State(now, CHANGED if self._differs(now, fingerprint) else "")
        return states

    def _differs(self, link: Link, fingerprint: str) -> bool:
        """Tell whether code with this fingerprint has changed in a part that the link watches."""
        if not link.fingerprint or fingerprint in (link.fingerprint, UNREADABLE):
            return False
        marks = link.watched.split()
        return not (marks and self.fingerprints.marks(link.path, link.symbol, fingerprint).issuperset(marks))

    def _symbol_finder(self) -> "SymbolFinder":
        from norn_tui.code.index import SymbolIndex
        from norn_tui.code.symbol_moves import SymbolFinder

        return SymbolFinder(
            self.sources,
            self.fingerprints,
            lambda: SymbolIndex(self.sources, self.index_database, _INDEXING_SECONDS),
        )


def _anchor(link: Link) -> Link:
    """Return what must exist for a link to hold: of a pattern, the folder in front."""
    return Link(globs.fixed_folder(link.path)) if globs.is_glob(link.path) else link
