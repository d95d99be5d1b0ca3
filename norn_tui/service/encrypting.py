"""Turning encryption of the user's own data on and off."""

import shutil
import sqlite3
from pathlib import Path

from norn_tui import paths
from norn_tui.encryption import cipher
from norn_tui.errors import StoreError
from norn_tui.service.session import Session


class Encrypting(Session):
    def encrypt(self, *, on: bool = True) -> list[Path]:
        """Convert every project's journal and the global store. Returns damaged files left as they were."""
        from norn_tui.engine.client import stop_engine

        self._require_person()
        if on:
            cipher.turn_on()
        elif not cipher.is_on():
            return []
        stop_engine()
        self._locator.close()
        databases = sorted(paths.data_dir().rglob("*.db"))
        damaged = [path for path in databases if path.parent.name.startswith("damaged-")]
        try:
            for path in databases:
                if path not in damaged:
                    cipher.convert(path, encrypted=on)
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{path} could not be converted: {error}.", "Run `norn doctor`, then this again."
            ) from None
        # Caches are simpler to make anew than to convert.
        shutil.rmtree(paths.cache_dir())
        if not on:
            paths.encryption_file().unlink()
        return damaged
