"""Reading a little from each of many versions of memory.json, without parsing them whole."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson

from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.model import memory_file
from norn_tui.core.model.merge import Records
from norn_tui.core.model.record import Record, normalize

_FEW = 16
_FIRST_RECORD = re.compile(rb'"memories":\s*\[\s*\{\s*"id"')
_BETWEEN_RECORDS = re.compile(rb'\},\s*\{\s*"id"')
_AFTER_RECORDS = re.compile(rb"\}\s*\]\s*\}\s*$")


class SkimmedFile:
    """One version of the file. Where its layout is unusual it is parsed; a broken one has no records."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._look_ups = 0

    def get(self, memory_id: str) -> Record | None:
        self._look_ups += 1
        if self._look_ups <= _FEW:
            with suppress(ValueError):
                return self._cut_out(memory_id)
        return _checked(self._items.get(memory_id))

    def pick(self, ids: Collection[str]) -> Records:
        return {key: record for key in ids if (record := self.get(key))}

    def changes_since(self, earlier: "SkimmedFile") -> Iterator[tuple[Record | None, Record | None]]:
        """Yield the earlier and the present version of each record that may differ."""
        try:
            old, new = earlier._items_not_in(self), self._items_not_in(earlier)
        except (ValueError, KeyError, AttributeError):
            old, new = earlier._items, self._items
        for key in new | old:
            if old.get(key) != new.get(key):
                yield _checked(old.get(key)), _checked(new.get(key))

    def _cut_out(self, memory_id: str) -> Record | None:
        """Find a record by its lines as Norn writes them. Raises ValueError if only parsing can tell."""
        data, opening = self._data, f'\n    {{\n      "id": "{memory_id}",\n'.encode()
        start = data.find(opening)
        if start >= 0 and data.find(opening, start + 1) < 0:
            return _checked(orjson.loads(data[start : data.find(b"\n    }", start + 1)] + b"}"))
        is_named = any(spelling.encode() in data for spelling in (memory_id, memory_id.upper()))
        is_derived = memory_id[14:15] == "5"  # A UUIDv5 may stand for a record that was typed without an id.
        if is_named or (is_derived and data.count(b'"content"') > data.count(b'"id"')) or b"\0" in data[:4]:
            raise ValueError(memory_id)
        return None

    def _items_not_in(self, other: "SkimmedFile") -> dict[str, Any]:
        items = (orjson.loads(b'{"id"%s}' % piece) for piece in self._pieces if piece not in other._pieces)
        return {item["id"].lower(): item for item in items}

    @cached_property
    def _pieces(self) -> dict[bytes, None]:
        """Return each record's bytes. Raises ValueError if the records do not start with their ids."""
        data = self._data
        if not data:
            return {}
        first, end = _FIRST_RECORD.search(data), _AFTER_RECORDS.search(data, max(len(data) - 100, 0))
        if not (first and end):
            raise ValueError("unusual layout")
        body, between = data[first.end() : end.start()], _BETWEEN_RECORDS.search(data)
        return dict.fromkeys(body.split(between[0]) if between else [body])

    @cached_property
    def _items(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            items = orjson.loads(self._data)["memories"]
            if len(by_id := {item["id"].lower(): item for item in items}) == len(items):
                return by_id
        with suppress(StoreError, InputError):
            return memory_file.parse(self._data, "").records
        return {}


def _checked(item: Any) -> Record | None:
    with suppress(InputError):
        return normalize(item)
    return None
