"""One working tree's open stores and indexes, and finding the one that a folder belongs to."""

import os
import shutil
import threading
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.core import clock, config, files, paths
from norn_tui.core.errors import InputError
from norn_tui.core.git.layout import UserName, user_name
from norn_tui.core.store import identity, project
from norn_tui.core.store.project import Project
from norn_tui.core.store.stores import Stores, views_dir

if TYPE_CHECKING:
    from norn_tui.core.code.drift import Drift
    from norn_tui.core.search.index import SearchIndex

_OTHER_VERSION_DAYS = 1  # An agent that was started before an upgrade may still be using its cache.


class Checkout:
    """Kept from call to call, and shared between threads. Each index loads when it is first used."""

    def __init__(self, found: Project | None, *, is_alone: bool = False) -> None:
        """With `is_alone`, it is opened for its own memories only: see `Others`."""
        self.project = found
        self.settings = config.load(found.config_file if found else None)
        self.stores = Stores(found, is_alone=is_alone)
        if not (is_alone or self.stores.view.folder.exists()):
            remove_unused_caches()

    @cached_property
    def search(self) -> "SearchIndex":
        from norn_tui.core.search.index import SearchIndex

        return SearchIndex(self.stores.view.feed, self.stores.view.folder, self.settings)

    @cached_property
    def drift(self) -> "Drift":
        from norn_tui.core.code.drift import Drift

        assert self.project
        return Drift(self.project, self.stores.view.folder)

    @cached_property
    def drift_from_root(self) -> "Drift":
        """For other projects' links to code outside this one."""
        from norn_tui.core.code.drift import Drift

        assert self.project
        return Drift(replace(self.project, root=self.project.top), self.stores.view.folder / "root")

    def author(self) -> str:
        """Return git's name for the user. Git is asked only when its settings have changed."""
        if not (repository := self.project and self.project.repository):
            return ""
        known = UserName(*self.stores.view.cached("author") or ())
        if (name := user_name(repository, known)) != known:
            self.stores.view.cache("author", tuple(name))
        return os.environ.get("GIT_AUTHOR_NAME") or name.text


Opened = dict[Project | None, tuple[object, Checkout]]  # Each with the settings that it was opened with.


class CheckoutFinder:
    """Finds a folder's checkout for each call: `norn init`, `git init` or a setting can change it."""

    def __init__(self, start: Path, fixed: Project | None = None, opened: Opened | None = None) -> None:
        """Look from `start` or, with `fixed`, use that project. Finders may share what they have `opened`."""
        self.start = start
        self._fixed = fixed
        self._opened = {} if opened is None else opened
        self._lock = threading.Lock()

    def find(self) -> Checkout:
        with self._lock:
            found = self._fixed or project.find(self.start)
            settings = [paths.config_file(), paths.encryption_file(), *([found.config_file] if found else [])]
            state = settings, [*map(files.signature, settings)]
            if found not in self._opened or self._opened[found][0] != state:
                self._opened[found] = state, Checkout(found)
            return self._opened[found][1]


def starting_folder(path: str | os.PathLike[str] | None) -> Path:
    """Return `path`, else `NORN_PROJECT`, else the working directory."""
    chosen = Path(path or os.environ.get("NORN_PROJECT") or ".").expanduser()
    if not chosen.is_dir():
        raise InputError(f"{chosen} is not a folder.", "Give the path of a project.")
    return chosen.resolve()


def remove_unused_caches() -> None:
    """Remove the caches of checkouts that are gone, and those that another version of Norn made."""
    for name in ("vectors", "linked-paths"):  # Earlier versions had these outside the checkouts' folders.
        shutil.rmtree(paths.cache_dir() / name, ignore_errors=True)
    for folder in views_dir().glob("*/"):
        checkouts = {identity.MAIN_CHECKOUT}
        if identity.about(folder.name):
            root = project.root_of(folder.name)
            checkouts = identity.existing_checkouts(project.locate(root)[1]) if root else set()
        for cache in folder.glob("*/"):
            checkout, _, version = cache.name.rpartition("-")
            is_recent = time.time() - cache.stat().st_mtime < _OTHER_VERSION_DAYS * clock.DAY
            if checkout not in checkouts or not (version == paths.CACHE_VERSION or is_recent):
                shutil.rmtree(cache, ignore_errors=True)
