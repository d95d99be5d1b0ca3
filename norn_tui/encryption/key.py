"""The key: derived from NORN_KEY, or from a random passphrase in the system keyring."""

import os
from functools import cache

import orjson

from norn_tui import files, paths
from norn_tui.errors import StoreError

INSTALL = "Install Norn with its `encrypt` extra."


def create() -> None:
    """Choose the key, unless there is one. From here on, new files are encrypted."""
    if not paths.encryption_file().exists():
        salt, passphrase = os.urandom(16).hex(), os.environ.get("NORN_KEY")
        if not passphrase:
            _keyring("set_password", salt, passphrase := os.urandom(32).hex())
        about = {"salt": salt, "check": _derive(passphrase, salt)[1]}
        files.replace(paths.encryption_file(), orjson.dumps(about), 0o600)


def current() -> str:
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
    import hashlib

    material = hashlib.scrypt(os.fsencode(passphrase), salt=salt.encode(), n=2**14, r=8, p=1, dklen=48).hex()
    return f"x'{material[:64]}'", material[64:]


def _keyring(operation: str, *arguments: str) -> str | None:
    try:
        import keyring
    except ImportError:
        raise StoreError("The keyring library is not installed.", f"{INSTALL} Or set NORN_KEY.") from None
    try:
        answer: str | None = getattr(keyring, operation)("norn", *arguments)
    except keyring.errors.KeyringError:
        raise StoreError(
            "Encryption needs a key, and no system keyring is in reach.", "Set NORN_KEY."
        ) from None
    return answer
