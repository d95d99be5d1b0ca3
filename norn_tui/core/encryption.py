"""Encrypting the user's journals and caches with SQLCipher.

The key is derived from NORN_KEY, or from a random passphrase in the system keyring.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from norn_tui.core import files, paths
from norn_tui.core.errors import StoreError

_INSTALL = "Install Norn with its `encrypt` extra."


def _create_key() -> None:
    """Choose the key, unless there is one. From here on, new files are encrypted."""
    if not paths.encryption_file().exists():
        salt, passphrase = os.urandom(16).hex(), os.environ.get("NORN_KEY")
        if not passphrase:
            _keyring("set_password", salt, passphrase := os.urandom(32).hex())
        about = {"salt": salt, "check": _derive(passphrase, salt)[1]}
        files.replace(paths.encryption_file(), orjson.dumps(about), 0o600)


def _current_key() -> str:
    return _checked_key(paths.encryption_file().read_bytes(), os.environ.get("NORN_KEY"))


@cache
def _checked_key(stored: bytes, passphrase: str | None) -> str:
    """Return the key. It is checked before any file is opened, so a wrong one is never taken for damage."""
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
    """Return a raw key, so that the slow derivation runs once and not for each file; and its check value."""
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


def connect(path: Path, patience: float) -> tuple[sqlite3.Connection, bool]:
    """Open a file, and say if it is encrypted. It may not be, after a conversion that was cut short."""
    secret = _current_key()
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


def convert_all(spares: list[Path], *, encrypted: bool) -> list[Path]:
    """Convert every journal and log, and delete the caches. Returns the damaged files, left alone."""
    connection_class()  # Without SQLCipher, fail before anything has changed.
    _create_key()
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
    source, was_encrypted = connect(path, patience=1)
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
        source.execute("ATTACH ? AS draft KEY ?", (str(draft), _current_key() if encrypted else ""))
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
