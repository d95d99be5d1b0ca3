"""What has been worked out about a checkout's code. It can be deleted at any time."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from norn_tui.db import Database, rebuilding_if_damaged

_SCHEMA = """
CREATE TABLE prints (
    path TEXT, symbol TEXT, signature TEXT, fingerprint TEXT, PRIMARY KEY (path, symbol)
) WITHOUT ROWID;
CREATE TABLE texts (fingerprint TEXT PRIMARY KEY, text TEXT);
CREATE TABLE moves (path TEXT, fingerprint TEXT, target TEXT, stamp TEXT, PRIMARY KEY (path, fingerprint));
"""
_INDEX_SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature TEXT);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE definitions (
    name TEXT, id INTEGER, symbol TEXT, kind TEXT, PRIMARY KEY (name, id, symbol)
) WITHOUT ROWID;
CREATE INDEX by_file ON definitions (id);
CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "ascii tokenchars '_$'", detail = none);
"""

R = TypeVar("R")


class Cache:
    """Two files, so that a recall opens only the small one and never waits for indexing."""

    def __init__(self, folder: Path) -> None:
        self.links = Database(folder / "links.db", _SCHEMA)
        self.index = Database(folder / "symbols.db", _INDEX_SCHEMA)

    def rebuilding_if_damaged(self, work: Callable[[], R]) -> R:
        """Do `work`, and once more from nothing if a file turns out to be damaged."""
        return rebuilding_if_damaged(work, self.links, self.index)
