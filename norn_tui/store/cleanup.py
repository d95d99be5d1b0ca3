"""Removing the caches of checkouts that are gone, and those that another version of Norn made."""

import shutil
import time

from norn_tui import clock, paths
from norn_tui.store import identity, project
from norn_tui.store.stores import views_dir

_OTHER_VERSION_DAYS = 1  # An agent that was started before an upgrade may still be using its cache.


def remove_unused_caches() -> None:
    shutil.rmtree(paths.cache_dir() / "vectors", ignore_errors=True)  # Version 0.1 had one table for all.
    shutil.rmtree(paths.cache_dir() / "linked-paths", ignore_errors=True)  # Each is quickly made again.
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
