"""Where linked code is now, and whether it has changed.

An answer that takes a parser or git is kept in the memo until what it depends on changes.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from norn_tui.core.code.index import SCHEMA, SymbolIndex
from norn_tui.core.code.link import Link, fixed_folder, is_glob
from norn_tui.core.code.sources import Sources, is_plain
from norn_tui.core.db import Database, rebuilding_if_damaged
from norn_tui.core.errors import BusyError
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.store.project import Project

if TYPE_CHECKING:
    from norn_tui.core.code.moves import MoveFinder

CHANGED, MISSING = "code-changed", "code-missing"
_PATIENCE = 0.1  # Seconds. A read fills the memo, and must not wait for another process to do so.
R = TypeVar("R")


class State(NamedTuple):
    now: Link | None  # The link at its code's present place, or None if that is gone.
    flag: str = ""


class Drift:
    """Judges one checkout's links. If git fails, a link counts as unchanged, and `notices` gets the cause."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.sources = Sources(project)
        self.memo = Database(folder / "links.db", "")
        # The index stands apart, so that a recall never waits for indexing.
        self._index_database = Database(folder / "symbols.db", SCHEMA)

    def index(self) -> SymbolIndex:
        """Return the symbol index of the files as they are now."""
        return SymbolIndex(self.sources, self._index_database)

    def rebuilding_if_damaged(self, work: Callable[[], R]) -> R:
        """Do `work`, and once more from nothing if the memo or the index turns out to be damaged."""
        return rebuilding_if_damaged(work, self.memo, self._index_database)

    def keep(self, values: Mapping[str, object]) -> None:
        with suppress(BusyError), self.memo.transaction(patience=_PATIENCE):
            for key, value in values.items():
                self.memo.set(key, value)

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
        flags = self._flags(links)
        moved = self._moved({link for link in flags if flags[link] == MISSING}, notices)
        flags |= self._flags({*filter(None, moved.values())})
        places = {link: moved.get(link, link) for link in links}
        return {
            link: State(now, MISSING if now is None else CHANGED if flags.get(now) == CHANGED else "")
            for link, now in places.items()
        }

    def _without_path(self, links: Collection[Link]) -> set[Link]:
        """Return the links whose file or folder is gone. Of a pattern, the folder in front counts."""
        kind = cache(self.sources.kind)
        anchors = ((link, fixed_folder(link.path)) for link in links if not link.ignored)
        return {link for link, anchor in anchors if (anchor or not is_glob(link.path)) and not kind(anchor)}

    def _flags(self, links: set[Link]) -> dict[Link, str]:
        """Compare links with the code at their own places."""
        flags, answers = dict.fromkeys(self._without_path(links), MISSING), {}
        unknown: dict[str, dict[Link, str]] = defaultdict(dict)
        for link in links - flags.keys():
            if (link.symbol or link.watched) and not link.ignored:
                signature = self.sources.signature(link.path)
                kept_for, flags[link] = self.memo.get(f"flag {(*link,)}") or (None, "")
                if kept_for != signature:
                    unknown[link.path][link] = signature
        for path, signatures in unknown.items():
            for link, flag in self._compared(path, signatures):
                flags[link], answers[f"flag {(*link,)}"] = flag, (signatures[link], flag)
        if answers:
            self.keep(answers)
        return flags

    def _compared(self, path: str, links: Collection[Link]) -> Iterable[tuple[Link, str]]:
        """Yield each link to one file with its flag. What cannot be read is not flagged."""
        from norn_tui.core.code.versions import FileVersion

        text = self.sources.read(path)
        quick = FileVersion(path, text or "", only=[link.symbol for link in links])
        full = FileVersion(path, text or "")
        for link in links:
            if text is None or (link.fingerprint and quick.fingerprint(link.symbol) == link.fingerprint):
                yield link, ""
            elif link.symbol and not full.has(link.symbol):
                yield link, "" if full.may_hide(link.symbol) else MISSING
            else:
                yield link, CHANGED if link.fingerprint and not full.matches(link) else ""

    def _moved(self, lost: set[Link], notices: list[str]) -> dict[Link, Link | None]:
        """Return where each link's code went, or None.

        A known move holds while its target exists. "Gone" holds until git's state or the file changes and,
        if no commit removed the code, until any source file does.
        """
        moved: dict[Link, Link | None] = {link: None for link in lost if not is_plain(link.path)}
        finder, edits = cache(lambda: self._finder(lost)), cache(self._edits_signature)
        with noting_failure(notices):
            for link in lost - moved.keys():
                stamp = f"{self.sources.git_signature()} {self.sources.signature(link.path)}"
                place, gone_at = self.memo.get(f"moved {(*link,)}") or (None, "")
                if place and MISSING not in self._flags({Link(*place)}).values():
                    moved[link] = Link(*place)
                elif gone_at == stamp or (gone_at.startswith(stamp) and gone_at == stamp + edits()):
                    moved[link] = None
                else:
                    moved[link], is_final = finder().find(link)
                    gone_at = "" if moved[link] else stamp if is_final else stamp + edits()
                    self.keep({f"moved {(*link,)}": [[*(moved[link] or ())], gone_at]})
        return moved

    def _edits_signature(self) -> str:
        """Return a value that changes with every uncommitted edit."""
        signatures = map(self.sources.signature, self.sources.edited())
        return hashlib.sha256(" ".join(signatures).encode()).hexdigest()

    def _finder(self, lost: set[Link]) -> "MoveFinder":
        from norn_tui.core.code.moves import MoveFinder

        return MoveFinder(self.index(), lost)
