"""A SQLite file that any number of threads and processes use at once."""

import json
import shutil
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

import orjson

from norn_tui.core import files, paths
from norn_tui.core.errors import BusyError, StoreError

T = TypeVar("T")
Migration = str | Callable[["Database"], None]  # SQL statements, or a function that runs some.

OLDEST_SQLITE = (3, 35, 0)
# Seconds to wait for a lock whose holder shows no sign of life: for a write, and for a read or a commit.
PATIENT, BRIEF = 60, 1.5
_STATEMENT_SECONDS = 5
_POLL_SECONDS = 0.05
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
_this_thread = threading.local()
_copying, _copied = threading.Lock(), set[Path]()
IN_LIST = "IN (SELECT value FROM json_each(?))"


def json_list(values: Iterable[object]) -> str:
    """Return the parameter of `IN_LIST`, which takes any number of values."""
    return json.dumps(list(values))


def is_damage(error: sqlite3.Error) -> bool:
    """Tell whether the file is broken, as opposed to busy, full or read-only."""
    code = getattr(error, "sqlite_errorcode", 0)
    is_cut_short = code == sqlite3.SQLITE_IOERR_SHORT_READ or "no such table" in str(error)
    return is_cut_short or code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def rebuilding_if_damaged(work: Callable[[], T], *caches: "Database") -> T:
    """Do `work`. If one of these caches turns out to be damaged, delete them all and do it once more.

    This is the only way in which Norn mends a SQLite cache: each fills itself again when it is next used.
    """
    for cache in caches:
        cache.follow_path()
    try:
        return work()
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    for cache in caches:
        cache.delete()
    return work()


def let_go_between_calls() -> None:
    """On Windows, close this thread's databases: while one is open, no process can delete or replace it."""
    if sys.platform == "win32":
        for database in _this_thread.__dict__.pop("opened", ()):
            database.close()


class Database:
    """Each thread has its own connection, so one's transaction never takes in another's writes."""

    def __init__(self, path: Path, *migrations: Migration, durable: bool = False) -> None:
        """Describe a file, which is created or migrated on first use.

        A file's version is the number of `migrations` that it has had. The first creates the tables. A
        cache has only that one, and is versioned by `paths.CACHE_VERSION`. Never edit one that was released.
        """
        self.path = path
        self.version = len(migrations)
        self._migrations = migrations
        self._durable = durable
        self._local = threading.local()

    def execute(
        self, sql: str, parameters: Sequence[Any] = (), patience: float = _STATEMENT_SECONDS
    ) -> sqlite3.Cursor:
        """Run a statement. Raises BusyError once a lock's holder is idle for `patience` seconds."""
        deadline, written = 0.0, None
        while True:
            try:
                return self._connection.execute(sql, parameters)
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) not in _BUSY:
                    raise
            if written != (written := [*map(files.signature, self.files()[:2])]):
                deadline = time.monotonic() + patience
            if time.monotonic() >= deadline:
                raise BusyError(f"Another process holds {self.path}.")
            time.sleep(0.002)  # Some statements ignore SQLite's own timeout.

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def execute_script(self, script: str) -> None:
        """Run several statements. Unlike sqlite3's `executescript`, this stays in the open transaction."""
        statement = ""
        for part in script.split(";"):
            if sqlite3.complete_statement(statement := f"{statement}{part};"):
                self.execute(statement)
                statement = ""

    def column(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        return next(iter(self.column(sql, parameters)), None)

    def select(self, columns: str, table: str, ids: Iterable[str] | None = None) -> list[Any]:
        """Return a table's rows: all, or those with these ids."""
        condition, parameters = ("", ()) if ids is None else (f"WHERE id {IN_LIST}", (json_list(ids),))
        return self.execute(f"SELECT {columns} FROM {table} {condition}", parameters).fetchall()

    def get(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM meta WHERE key = ?", (key,))
        return default if stored is None else orjson.loads(stored)

    def set(self, key: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, orjson.dumps(value)))

    @contextmanager
    def transaction(
        self, *, write: bool = True, patience: float = PATIENT, durable: bool = True
    ) -> Iterator[None]:
        """Hold the write lock, or one unchanging picture to read, until the block ends. Blocks may nest.

        Without `durable`, the commit does not wait for the disk.
        """
        connection = self._connection
        if connection.in_transaction:
            yield
            return
        if skips_sync := self._durable and not durable:
            connection.execute("PRAGMA synchronous = NORMAL")
        try:
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN", patience=patience)
            yield
            self.execute("COMMIT")
        finally:
            connection.rollback()
            if skips_sync:
                connection.execute("PRAGMA synchronous = FULL")

    def require_known(self, version: int) -> None:
        """Refuse a file that a newer Norn has migrated."""
        if version > self.version:
            raise StoreError(
                f"{self.path} was written by a newer Norn.",
                "Upgrade Norn. If you just did, restart the program or coding client that runs it.",
            )

    def follow_path(self) -> None:
        """Let go of a file that was deleted or replaced, so that the next use opens the current one."""
        if hasattr(self._local, "connection") and self._local.inode != self._inode():
            self.close()

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        self.execute("VACUUM")
        deadline = time.monotonic() + _STATEMENT_SECONDS
        while self.value("PRAGMA wal_checkpoint(TRUNCATE)") and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)  # Another process is still reading the log.

    def close(self) -> None:
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    def files(self) -> list[Path]:
        return [self.path.with_name(self.path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal")]

    def delete(self) -> None:
        self.close()
        for file in self.files():
            files.when_free(partial(file.unlink, missing_ok=True))

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._open()
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _inode(self) -> int | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self.path.stat().st_ino
        return None

    def _open(self) -> None:
        paths.private_dir(self.path.parent)
        if original := paths.original_of(self.path):
            _copy_once(original, self.path)
        is_new = not self.path.exists()
        self._local.connection = _connect(self.path)
        if is_new:
            self.path.chmod(0o600)  # Its log takes the same permissions.
        self._local.inode = self._inode()
        _this_thread.__dict__.setdefault("opened", WeakSet()).add(self)
        try:
            self.execute(f"PRAGMA fullfsync = {int(self._durable)}")  # Only macOS needs it, or has it.
            self.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            # A write-ahead log needs memory that all of the file's users share, which two machines lack.
            mode = "DELETE" if files.is_on_network(self.path.parent) else "WAL"
            self.execute(f"PRAGMA journal_mode = {mode}")
            if self.value("PRAGMA user_version") != self.version:
                self._migrate()
        except BaseException:
            self.close()  # Or Windows would refuse to delete a damaged file.
            raise

    def _migrate(self) -> None:
        """Run the missing migrations in one transaction, so a crash leaves the file as it was."""
        with self.transaction():
            self.require_known(version := self.value("PRAGMA user_version"))
            if not version:
                self.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID")
            for migration in self._migrations[version:]:
                if isinstance(migration, str):
                    self.execute_script(migration)
                else:
                    migration(self)
            self.execute(f"PRAGMA user_version = {self.version}")


def _copy_once(original: Path, copy: Path) -> None:
    """Copy a database with its log, at a moment when no other process is writing to it."""
    pairs = [(Path(f"{original}{suffix}"), Path(f"{copy}{suffix}")) for suffix in ("", "-wal", "-journal")]
    with _copying:
        deadline = time.monotonic() + _STATEMENT_SECONDS
        while original not in _copied:
            before = [files.signature(source) for source, _ in pairs]
            for source, target in pairs:
                target.unlink(missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copyfile(source, target)
            if before == [files.signature(source) for source, _ in pairs]:
                _copied.add(original)
            elif time.monotonic() > deadline:
                raise BusyError(f"Another process keeps writing to {original}.")


def _connect(path: Path) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE[:2]))
        raise StoreError(
            f"Norn needs SQLite {oldest} or later, and this Python has {sqlite3.sqlite_version}.",
            "Install Norn with `uv tool install --managed-python`, whose Python has a newer one.",
        )
    if not paths.encryption_file().exists():
        return sqlite3.connect(path, timeout=_POLL_SECONDS, isolation_level=None)
    from norn_tui.core import encryption

    connection = encryption.connect(path, _STATEMENT_SECONDS)[0]
    connection.execute(f"PRAGMA busy_timeout = {_POLL_SECONDS * 1000:.0f}")
    return connection
