"""Rewriting the user's stores with or without encryption."""

import os
import shutil
import sqlite3
from pathlib import Path

from norn_tui import paths
from norn_tui.encryption import cipher, key
from norn_tui.errors import StoreError


def convert_all(spares: list[Path], *, encrypted: bool) -> list[Path]:
    """Convert every journal and log, and delete the caches. Returns the damaged files, left alone."""
    cipher.connection_class()  # Without SQLCipher, fail before anything has changed.
    key.create()
    databases = sorted(file for folder in (paths.data_dir(), *spares) for file in folder.rglob("*.db"))
    damaged = [path for path in databases if path.parent.name.startswith("damaged-")]
    for path in databases:
        try:
            if path not in damaged:
                _convert(path, encrypted=encrypted)
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{path} could not be converted: {error}.", "Run `norn doctor`, then this again."
            ) from None
    shutil.rmtree(paths.cache_dir())
    if not encrypted:
        paths.encryption_file().unlink()
    return damaged


def _convert(path: Path, *, encrypted: bool) -> None:
    """Rewrite one file with or without encryption. A crash leaves the old file or the new, whole."""
    source, was_encrypted = cipher.connect(path, patience=1)
    draft = path.with_name(f"{path.name}.converting")
    try:
        if was_encrypted == encrypted:
            return
        # Leaving WAL mode fails while any other process has the file open, and could still write to it.
        source.execute("PRAGMA locking_mode = EXCLUSIVE")
        source.execute("PRAGMA journal_mode = DELETE")
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        version = source.execute("PRAGMA user_version").fetchone()[0]
        source.execute("ATTACH ? AS draft KEY ?", (str(draft), key.current() if encrypted else ""))
        source.execute("SELECT sqlcipher_export('draft')")
        source.execute(f"PRAGMA draft.user_version = {version}")
        source.execute("DETACH draft")
        if os.name == "nt":  # Windows replaces no open file, which shuts other writers out just as well.
            source.close()
        draft.replace(path)
    except sqlite3.DatabaseError as error:
        if "locked" not in str(error):
            raise
        raise StoreError(
            f"Another process has {path} open.", "Close Norn's TUI and agents, and run this again."
        ) from None
    finally:
        source.close()
