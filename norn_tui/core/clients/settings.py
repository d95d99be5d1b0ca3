"""A file of a client's, changed so that taking the change back gives the same bytes."""

import codecs
import json
import re
import tomllib
from contextlib import suppress
from functools import cached_property, reduce
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomlkit

from norn_tui.core import files, paths
from norn_tui.core.clients import jsonc
from norn_tui.core.clients.jsonc import Keys
from norn_tui.core.errors import InputError
from norn_tui.core.text import line_end

_MAX_BYTES = 64 * 2**20
_CODECS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_TOML_BODY = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s#\[].*\n?)*"
_TOML_COMMENT = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|(#[^\r\n]*)"""


class SettingsFile:
    """Any file can be changed through `text`; JSON with comments and TOML also by keys."""

    def __init__(self, path: Path, *, blank: bool = False) -> None:
        """Read the file or, with `blank`, start as if it were not there."""
        self.path = path
        self._exists, self._is_toml = path.is_file() and not blank, path.suffix == ".toml"
        data = files.read_bytes(path, _MAX_BYTES) if self._exists else b""
        self._bom = next(filter(data.startswith, _CODECS), b"")
        self._codec = _CODECS.get(self._bom, "utf-8")
        self._original = self.text = data.removeprefix(self._bom).decode(self._codec, "surrogateescape")
        if "\0" in self.text:
            raise InputError(f"{path} is not UTF-8 text.")
        self._parsed: tuple[str, dict[str, Any]] = "", {}

    @property
    def is_changed(self) -> bool:
        return self.text != self._original

    def get(self, *keys: str | int) -> Any:
        value: Any = self._data()
        for key in keys:
            if not isinstance(value, dict if isinstance(key, str) else list):
                raise InputError(f"{self.path} has an unexpected shape at {'.'.join(map(str, keys))}.")
            members: dict[Any, Any] = dict(enumerate(value)) if isinstance(value, list) else value
            if (value := members.get(key)) is None:
                return None
        return value

    def listed(self, *keys: str | int) -> list[Any]:
        """Return the list at `keys`; empty if there is none."""
        return [] if self.get(*keys, 0) is None else list(self.get(*keys))

    def put(self, keys: Keys, value: object) -> None:
        """Set a value. An object is merged into one that is there, so that the user's own keys stay."""
        old, parent = self.get(*keys), keys[:-1]
        if self._is_toml:
            self._put_toml(keys, old | value if isinstance(old, dict) and isinstance(value, dict) else value)
        elif self.get(*parent) is None:
            self.put(parent, {keys[-1]: value} if isinstance(keys[-1], str) else [value])
        elif isinstance(value, dict) and isinstance(old, dict):
            for key, inner in value.items():
                self.put([*keys, key], inner)
        elif old != value:
            if not jsonc.has_value(self.text):
                self._users |= {"no value": ""} if self._exists else {}
                self.text = line_end(self.text).join([*filter(None, [self.text]), "{}", ""])
            elif not self.get(*parent) and not (space := self.text[jsonc.inside(self.text, parent)]).strip():
                self._users[json.dumps(parent)] = space
            self.text = jsonc.put(self.text, keys, value)

    def put_default(self, key: str, value: object, *, is_first: bool) -> None:
        """Set a missing top-level key. If it is there before Norn's first entry, `remove` spares it."""
        if self.get(key) is None:
            self.put([key], value)
        elif is_first:
            self._users[key] = ""

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the objects and lists around it that Norn made and that are now empty."""
        if self.get(*keys) is None or (len(keys) == 1 and self._users.pop(str(keys[0]), None) is not None):
            return
        if self._is_toml:
            self._put_toml(keys, None)
            return
        self.text, parent = jsonc.remove(self.text, keys), keys[:-1]
        if self.text[inside := jsonc.inside(self.text, parent)].strip():
            return
        space = self._users.pop(json.dumps(parent), None)
        self.text = self.text[: inside.start] + (space or "") + self.text[inside.stop :]
        if space is None and parent:
            self.remove(parent)
        elif space is None and self._users.pop("no value", None) is not None:
            self.text = re.sub(r"(?:\A|\r?\n)\{\}\r?\n\Z", "", self.text)
        elif space is None and self.text.strip() == "{}" and not self._is_linked():
            self.text = ""

    def save(self) -> None:
        """Write the file in its own encoding. One that held nothing but Norn's entries is deleted."""
        self._users |= {"empty": ""} if self._exists and not self._original else {}
        stays = self.text or self._users.pop("empty", None) is not None or self._is_linked()
        if self._users:
            paths.private_dir(paths.data_dir())
            files.rewrite(self._record, json.dumps(self._users).encode())
        if stays:
            data = self._bom + self.text.encode(self._codec, "surrogateescape")
            files.rewrite(self.path, data, " ".encode(self._codec))
        else:
            self.path.unlink()
        if not self._users:
            self._record.unlink(missing_ok=True)

    @cached_property
    def _record(self) -> Path:
        return paths.data_dir() / "connections" / sha256(bytes(self.path.resolve())).hexdigest()

    @cached_property
    def _users(self) -> dict[str, str]:
        """What the file had before Norn first changed it, and `remove` would otherwise clean away.

        That is an empty file, an empty object or list with its white space, or a key that Norn also sets.
        """
        with suppress(OSError, ValueError):
            return dict(json.loads(self._record.read_bytes())) if self._exists else {}
        return {}

    def _is_linked(self) -> bool:
        return self._exists and (self.path.is_symlink() or self.path.stat().st_nlink > 1)

    def _data(self) -> dict[str, Any]:
        if self._parsed[0] != self.text:
            try:
                data = (tomllib.loads if self._is_toml else jsonc.load)(self.text)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{self.path} cannot be read: {error}.") from None
            if not isinstance(data, dict):
                raise InputError(f"{self.path} does not hold an object.")
            self._parsed = self.text, data
        return self._parsed[1]

    def _put_toml(self, keys: Keys, value: Any) -> None:
        """Set or, with None, remove a table or a top-level key. It works on lines: tomlkit moves comments."""
        if value == self.get(*keys):
            return
        others, end = _without(self.get(), keys), line_end(self.text)
        text = self.text if self.get(*keys) is None else _without_toml(self.text, keys)
        if value is not None:
            nested = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
            lines = tomlkit.dumps(nested).replace("\n", end)
            if isinstance(value, dict):
                text = text + end + lines if text else lines
            else:  # Above every table, and below a `#:schema` line.
                text = re.sub(r"\A(?:#:.*\n)*", lambda directives: directives[0] + lines, text)
        self.text = text
        if self.get(*keys) != value or _without(self.get(), keys) != others:
            raise InputError(f"{self.path} is laid out in a way that Norn cannot edit safely.")


def _without(data: dict[Any, Any], keys: Keys) -> dict[Any, Any]:
    inner = _without(data.get(keys[0], {}), keys[1:]) if keys[1:] else {}
    return {key: value for key, value in data.items() if key != keys[0]} | ({keys[0]: inner} if inner else {})


def _without_toml(text: str, keys: Keys) -> str:
    """Cut a top-level key's line, or a table with its subtables. Comments in what is cut stay."""

    def comments(cut: re.Match[str]) -> str:
        kept = "".join(comment + line_end(text) for comment in re.findall(_TOML_COMMENT, cut[0]) if comment)
        # The line end before a table came with it, unless that would join two lines.
        is_added = not kept and (cut.end() == len(text) or text[: cut.start()].endswith("\n"))
        return kept if is_added else (cut[1] or "") + kept

    name = r"\.".join(f"[\"']?{key}[\"']?" for key in keys)
    table = rf"(\r?\n)?^(?=[ \t]*\[)(?:\s*+\[{name}[].].*\n?{_TOML_BODY})+"
    return re.sub(table if keys[1:] else rf"()^{name} *=.*\n?", comments, text, flags=re.M)
