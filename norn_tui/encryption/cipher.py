"""Opening SQLite files, through SQLCipher where the user has turned encryption on."""

import os
import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from norn_tui import files, paths
from norn_tui.errors import StoreError

_INSTALL = "Install Norn with its `encrypt` extra."


def is_on() -> bool:
    return paths.encryption_file().exists()


def connect(path: Path, patience: float) -> sqlite3.Connection:
    if not is_on():
        return sqlite3.connect(path, timeout=patience, isolation_level=None)
    return _connect_either(path, patience)[0]


def turn_on() -> None:
    """Choose the key. From here on, new files are encrypted."""
    _connection_class()
    if not is_on():
        salt, passphrase = os.urandom(16).hex(), os.environ.get("NORN_KEY")
        if not passphrase:
            _keyring("set_password", salt, passphrase := os.urandom(32).hex())
        about = {"salt": salt, "check": _derive(passphrase, salt)[1]}
        files.replace(paths.encryption_file(), orjson.dumps(about), 0o600)


def convert(path: Path, *, encrypted: bool) -> None:
    """Rewrite one file with or without encryption. A crash leaves the old file or the new, whole."""
    source, was_encrypted = _connect_either(path, patience=1)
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
        source.execute("ATTACH ? AS draft KEY ?", (str(draft), _key() if encrypted else ""))
        source.execute("SELECT sqlcipher_export('draft')")
        source.execute(f"PRAGMA draft.user_version = {version}")
        source.execute("PRAGMA draft.journal_mode = WAL")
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


def _connect_either(path: Path, patience: float) -> tuple[sqlite3.Connection, bool]:
    """Also says if the file is encrypted. It may not be, after a conversion that was cut short."""
    key = _key()
    connection = _connection_class()(str(path), timeout=patience, isolation_level=None)
    connection.execute("PRAGMA cipher_log_level = NONE")
    connection.execute(f'PRAGMA key = "{key}"')
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
            raise
        return _connection_class()(str(path), timeout=patience, isolation_level=None), False
    return connection, True


@cache
def _connection_class() -> Any:
    """SQLCipher's connection, made to raise sqlite3's errors, which is what every caller expects."""
    try:
        import sqlcipher3
    except ImportError:
        raise StoreError("Encryption needs SQLCipher, which is not installed.", _INSTALL) from None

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


def _key() -> str:
    return _checked_key(paths.encryption_file().read_bytes(), os.environ.get("NORN_KEY"))


@cache
def _checked_key(stored: bytes, passphrase: str | None) -> str:
    """The key is checked before any file is opened, so that a wrong one is never taken for damage."""
    try:
        salt, expected = (orjson.loads(stored)[name] for name in ("salt", "check"))
    except (ValueError, KeyError, TypeError):
        raise StoreError(f"{paths.encryption_file()} is damaged.", "Restore it from a backup.") from None
    if not (passphrase := passphrase or _keyring("get_password", salt)):
        raise StoreError(
            "Norn's data is encrypted, and the system keyring has no key for it.", "Set NORN_KEY."
        )
    key, check = _derive(passphrase, salt)
    if check != expected:
        raise StoreError(
            "The key is wrong for Norn's encrypted data.", "Check NORN_KEY; nothing was changed."
        )
    return key


def _derive(passphrase: str, salt: str) -> tuple[str, str]:
    """A raw key, so that the slow derivation runs once and not for each file; and its check value."""
    import hashlib

    material = hashlib.scrypt(os.fsencode(passphrase), salt=salt.encode(), n=2**14, r=8, p=1, dklen=48).hex()
    return f"x'{material[:64]}'", material[64:]


def _keyring(operation: str, *arguments: str) -> str | None:
    try:
        import keyring
    except ImportError:
        raise StoreError("The keyring library is not installed.", f"{_INSTALL} Or set NORN_KEY.") from None
    try:
        answer: str | None = getattr(keyring, operation)("norn", *arguments)
    except keyring.errors.KeyringError:
        raise StoreError(
            "Encryption needs a key, and no system keyring is in reach.", "Set NORN_KEY."
        ) from None
    return answer
