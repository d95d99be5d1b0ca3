"""Opening SQLite files: migrations, the oldest SQLite, and network file systems."""

import gc
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from norn_tui import Norn, NornError
from norn_tui.core import files
from norn_tui.core.db import Database

FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('a; b');"
SECOND = "ALTER TABLE notes ADD COLUMN kind TEXT DEFAULT 'note'"


def test_each_migration_runs_once_whoever_opens_first(tmp_path):
    Database(tmp_path / "a.db", FIRST).execute("SELECT 1")
    database = Database(
        tmp_path / "a.db", FIRST, SECOND, lambda db: db.execute("UPDATE notes SET text = text || '!'")
    )
    with ThreadPoolExecutor(4) as threads:
        seen = threads.map(lambda _: database.execute("SELECT * FROM notes").fetchall(), range(4))
    assert list(seen) == [[("a; b!", "note")]] * 4


def test_a_migration_that_fails_leaves_the_file_as_it_was(tmp_path):
    Database(tmp_path / "a.db", FIRST).execute("SELECT 1")
    with pytest.raises(sqlite3.Error):
        Database(tmp_path / "a.db", FIRST, SECOND, "DROP TABLE notes; DROP TABLE absent").execute("SELECT 1")
    assert Database(tmp_path / "a.db", FIRST).execute("SELECT * FROM notes").fetchall() == [("a; b",)]


def test_a_newer_file_is_refused(tmp_path):
    Database(tmp_path / "a.db", FIRST, SECOND).execute("SELECT 1")
    with pytest.raises(NornError, match="newer Norn"):
        Database(tmp_path / "a.db", FIRST).execute("SELECT 1")


def test_an_old_sqlite_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(NornError, match=r"needs SQLite 3\.35 .* has 3\.34\.1"):
        Norn().list()


def test_a_network_file_system_gets_no_write_ahead_log(home, monkeypatch):
    Norn().remember("Written on a local disk.")
    assert (home / "norn/data/global/journal.db").read_bytes()[18] == 2  # SQLite's number for WAL.
    monkeypatch.setattr(files, "_mounts", lambda: {"/": "ext4", f"{home.resolve()}/": "nfs4"})
    gc.collect()  # Closes the files.
    norn = Norn()
    norn.remember("Written on the network.")
    assert len(norn.recall("written").results) == 2
    assert {path.read_bytes()[18] for path in home.rglob("*.db")} == {1}
    assert not list(home.rglob("*-shm"))
