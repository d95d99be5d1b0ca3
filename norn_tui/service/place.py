"""The stores and indexes that belong to one folder."""

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui import config, files, paths
from norn_tui.store import project
from norn_tui.store.stores import Stores

if TYPE_CHECKING:
    from norn_tui.code.drift import Drift
    from norn_tui.search.contradictions.index import ContradictionIndex
    from norn_tui.search.index import SearchIndex


class Place:
    def __init__(self, found: project.Project | None) -> None:
        self.project = found
        self._identity = _identity(found)
        self.config = config.load(found.config_file if found else None)
        self.stores = Stores(found)
        if not self.stores.view.folder.exists():
            from norn_tui.store.cleanup import remove_unused_caches

            remove_unused_caches()

    @cached_property
    def search(self) -> "SearchIndex":
        from norn_tui.search.index import SearchIndex

        return SearchIndex(self.stores.view.feed, self.stores.view.folder, self.config)

    @cached_property
    def conflicts(self) -> "ContradictionIndex":
        from norn_tui.search.contradictions.index import ContradictionIndex

        return ContradictionIndex(self.stores.view.feed, self.stores.view.folder)

    @cached_property
    def drift(self) -> "Drift | None":
        from norn_tui.code.drift import Drift

        return Drift(self.project, self.stores.view.folder) if self.project else None

    @cached_property
    def author(self) -> str:
        return self.project.repository.user_name() if self.project and self.project.repository else ""

    def is_for(self, found: project.Project | None) -> bool:
        return self._identity == _identity(found)


class Locator:
    """Looks again on every call, because `norn init`, `git init` or a new setting can come at any time."""

    def __init__(self, start: Path, fixed: project.Project | None = None) -> None:
        self.start = start
        self._fixed = fixed
        self._latest: Place | None = None
        self._lock = threading.Lock()
        # A thread keeps what it last found: with a write under way, another place would wait on its lock.
        self._thread = threading.local()

    @property
    def place(self) -> Place:
        return getattr(self._thread, "place", None) or self.look()

    def look(self) -> Place:
        found = self._fixed or project.find(self.start)
        with self._lock:
            if self._latest is None or not self._latest.is_for(found):
                self._latest = Place(found)
            self._thread.place = self._latest
            return self._latest

    def close(self) -> None:
        """Let go of this thread's open files."""
        for database in self._latest.stores.databases() if self._latest else ():
            database.close()
        self._latest = self._thread.place = None


def _identity(found: project.Project | None) -> object:
    settings = [paths.config_file(), paths.encryption_file(), *([found.config_file] if found else [])]
    return found, [files.signature(path) for path in settings]
