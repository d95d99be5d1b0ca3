"""One settings file of a client, changed without disturbing the rest of it."""

import json
from pathlib import Path
from typing import Any

from norn_tui import files
from norn_tui.clients import jsonc, toml
from norn_tui.clients.jsonc import Keys
from norn_tui.errors import InputError
from norn_tui.text import decode

_MAX_BYTES = 64 * 2**20


class SettingsFile:
    def __init__(self, path: Path, *, blank: bool = False) -> None:
        """Read the file or, with `blank`, start as if it were not there."""
        self.path = path
        self._format = toml if path.suffix == ".toml" else jsonc
        self._bytes = files.read_bytes(path, _MAX_BYTES) if path.exists() and not blank else b""
        self._original = self.text = decode(self._bytes, str(path))
        self._data = self._parsed(self.text)

    @property
    def is_changed(self) -> bool:
        return self.text != self._original

    def get(self, *keys: str | int) -> Any:
        value = self._data
        for key in keys:
            if not isinstance(value, dict if isinstance(key, str) else list):
                raise InputError(f"{self.path} has an unexpected shape at {'.'.join(map(str, keys))}.")
            if key not in (value if isinstance(value, dict) else range(len(value))):
                return None
            value = value[key]
            if value is None:
                return None
        return value

    def listed(self, *keys: str | int) -> list[Any]:
        """Return the list at `keys`; empty if there is none."""
        return [] if self.get(*keys, 0) is None else list(self.get(*keys))

    def put(self, keys: Keys, value: object) -> None:
        """Set a value. An object is merged into one that is there, so that the user's own keys stay."""
        old = self.get(*keys)
        if self.get(*keys[:-1]) is None:
            self.put(keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value])
        elif isinstance(value, dict) and isinstance(old, dict):
            for key, inner in value.items():
                self.put([*keys, key], inner)
        elif old != value:
            self._become(self._format.put(self.text, keys, value))

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the objects and lists that this leaves empty."""
        if self.get(*keys) is not None:
            self._become(self._format.remove(self.text, keys))
            if keys[:-1] and not self.get(*keys[:-1]):
                self.remove(keys[:-1])

    def save(self) -> None:
        """Write the file in its own encoding and line ends, and through a link, as into one's dotfiles."""
        if self.text.strip() in ("", "{}") and not self.path.is_symlink():
            self.path.unlink()
            return
        encoding = json.detect_encoding(self._bytes)
        text = self.text.replace("\n", "\r\n") if "\r\n" in self._bytes.decode(encoding) else self.text
        self.path.parent.mkdir(parents=True, exist_ok=True)
        mode = self.path.stat().st_mode if self.path.exists() else 0o666
        files.replace(self.path.resolve(), text.encode(encoding), mode)

    def _become(self, text: str) -> None:
        self._data, self.text = self._parsed(text), text

    def _parsed(self, text: str) -> dict[str, Any]:
        try:
            data = self._format.load(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path} cannot be read: {error}.") from None
        if not isinstance(data, dict):
            raise InputError(f"{self.path} does not hold an object.")
        return data
