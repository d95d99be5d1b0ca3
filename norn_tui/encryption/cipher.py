"""Opening SQLite files through SQLCipher."""

import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from norn_tui.encryption import key
from norn_tui.errors import StoreError


def connect(path: Path, patience: float) -> tuple[sqlite3.Connection, bool]:
    """Open a file, and say if it is encrypted. It may not be, after a conversion that was cut short."""
    secret = key.current()
    connection = connection_class()(str(path), timeout=patience, isolation_level=None)
    connection.execute("PRAGMA cipher_log_level = NONE")
    connection.execute(f'PRAGMA key = "{secret}"')
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
            raise
        return connection_class()(str(path), timeout=patience, isolation_level=None), False
    return connection, True


@cache
def connection_class() -> Any:
    """Return SQLCipher's connection class, made to raise sqlite3's errors, as every caller expects."""
    try:
        import sqlcipher3
    except ImportError:
        raise StoreError("Encryption needs SQLCipher, which is not installed.", key.INSTALL) from None

    def translating(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            try:
                return method(*arguments)
            except sqlcipher3.Error as error:
                translated = sqlite3.DatabaseError(str(error))
                translated.sqlite_errorcode = getattr(error, "sqlite_errorcode", 0)
                raise translated from error

        return call

    def subclass(base: type, names: str, **more: object) -> type:
        methods = {name: translating(getattr(base, name)) for name in names.split()}
        return type(base.__name__, (base,), methods | more)

    cursor = subclass(sqlcipher3.Cursor, "execute fetchone fetchall __next__")
    return subclass(
        sqlcipher3.Connection,
        "executemany executescript commit rollback",
        execute=lambda connection, *arguments: connection.cursor(cursor).execute(*arguments),
    )
