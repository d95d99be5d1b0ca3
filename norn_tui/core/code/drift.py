"""Where linked code is now, and whether it has changed."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from norn_tui.core.code.index import SCHEMA, SymbolIndex
from norn_tui.core.code.link import Link, fixed_folder, is_glob
from norn_tui.core.code.memo import GONE, UNREADABLE, Memo
from norn_tui.core.code.sources import Sources, is_plain
from norn_tui.core.db import Database, rebuilding_if_damaged
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.store.project import Project

if TYPE_CHECKING:
    from norn_tui.core.code.moves import MoveFinder

CHANGED, MISSING = "code-changed", "code-missing"
R = TypeVar("R")


class State(NamedTuple):
    now: Link | None  # The link at its code's present place, or None if that is gone.
    flag: str = ""


class Drift:
    """Judges one checkout's links. If git fails, a link counts as unchanged, and `notices` gets the cause."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.sources = Sources(project)
        self.memo = Memo(self.sources, folder / "links.db")
        # The index stands apart, so that a recall never waits for indexing.
        self._index_database = Database(folder / "symbols.db", SCHEMA)

    def index(self) -> SymbolIndex:
        """Return the symbol index of the files as they are now."""
        return SymbolIndex(self.sources, self._index_database)

    def rebuilding_if_damaged(self, work: Callable[[], R]) -> R:
        """Do `work`, and once more from nothing if the memo or the index turns out to be damaged."""
        return rebuilding_if_damaged(work, self.memo.database, self._index_database)

    def states(self, links: Iterable[Link], notices: list[str]) -> dict[Link, State]:
        """Return where each link's code is now, and whether it has changed or gone."""
        wanted = set(links)
        return self.rebuilding_if_damaged(lambda: self._states(wanted, notices))

    def places(self, links: Collection[Link], notices: list[str]) -> dict[Link, Link | None]:
        """Return each link's present place, or None. Only links whose file or folder is gone are followed."""
        lost = self._without_path(links)
        moved = self.rebuilding_if_damaged(lambda: self._moved(lost, notices)) if lost else {}
        return {link: moved.get(link, link) for link in links}

    def _states(self, links: set[Link], notices: list[str]) -> dict[Link, State]:
        lost = self._without_path(links)
        prints = self._fingerprints(links - lost)
        moved = self._moved(lost | {link for link in prints if prints[link] == GONE}, notices)
        prints |= self._fingerprints(filter(None, moved.values()))
        states = {}
        for link in links:
            if (now := moved.get(link, link)) is None:
                states[link] = State(None, MISSING)
            else:
                states[link] = State(
                    now, CHANGED if now in prints and self._differs(now, prints[now]) else ""
                )
        return states

    def _without_path(self, links: Collection[Link]) -> set[Link]:
        """Return the links whose file or folder is gone. Of a pattern, the folder in front counts."""
        kind = cache(self.sources.kind)
        anchors = {link: fixed_folder(link.path) for link in links if not link.ignored}
        return {
            link
            for link, anchor in anchors.items()
            if (anchor or not is_glob(link.path)) and not kind(anchor)
        }

    def _fingerprints(self, links: Iterable[Link]) -> dict[Link, str]:
        """Return the present fingerprint for each link that watches code."""
        watching = [link for link in links if (link.symbol or link.watched) and not link.ignored]
        by_file: dict[str, set[str]] = {}
        for link in watching:
            by_file.setdefault(link.path, set()).add(link.symbol)
        found = self.memo.fingerprints(by_file)
        return {link: found[link.path][link.symbol] for link in watching}

    def _differs(self, link: Link, fingerprint: str) -> bool:
        """Tell whether code with this fingerprint has changed in what the link watches."""
        if not link.fingerprint or fingerprint in (link.fingerprint, UNREADABLE, GONE):
            return False
        return not (link.watched and self.memo.marks(link.path, link.symbol).issuperset(link.watched.split()))

    def _moved(self, lost: set[Link], notices: list[str]) -> dict[Link, Link | None]:
        """Return where each link's code went, or None.

        A known move holds while its target exists. "Gone" holds until git's state or the file changes and,
        if no commit removed the code, until any source file does.
        """
        moved: dict[Link, Link | None] = {link: None for link in lost if not is_plain(link.path)}
        finder, edits = cache(lambda: self._finder(lost)), cache(self._edits_signature)
        with noting_failure(notices):
            for link in lost - moved.keys():
                key = f"moved {link.target} {link.fingerprint}"
                stamp = f"{self.sources.git_signature()} {self.sources.signature(link.path)}"
                place, gone_at = self.memo.get(key) or (None, "")
                if place and self._exists(now := Link(*place)._replace(watched=link.watched)):
                    moved[link] = now
                elif gone_at == stamp or (gone_at.startswith(stamp) and gone_at == stamp + edits()):
                    moved[link] = None
                else:
                    moved[link], is_final = finder().find(link)
                    gone_at = "" if moved[link] else stamp if is_final else stamp + edits()
                    self.memo.put(key, [[*(moved[link] or ())], gone_at])
        return moved

    def _exists(self, link: Link) -> bool:
        if self._without_path([link]):
            return False
        return not link.symbol or self.memo.fingerprint(link.path, link.symbol) != GONE

    def _edits_signature(self) -> str:
        """Return a value that changes with every uncommitted edit."""
        signatures = map(self.sources.signature, self.sources.edited())
        return hashlib.sha256(" ".join(signatures).encode()).hexdigest()

    def _finder(self, lost: set[Link]) -> "MoveFinder":
        from norn_tui.core.code.moves import MoveFinder

        return MoveFinder(self.sources, self.memo, self.index(), lost)
