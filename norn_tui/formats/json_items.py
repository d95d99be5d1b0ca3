"""The items of a JSON or JSONL file, each with its line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any

import orjson

from norn_tui.errors import InputError
from norn_tui.formats.incoming import IncomingFile, refuse_too_many
from norn_tui.model.memory_file import VERSION
from norn_tui.model.record import MAX_MEMORIES

Items = list[tuple[int, Any]]

_LISTS = ("memories", "notes", "items", "results", "records", "entries", "observations", "issues")
_LIST_START = re.compile(rf'\A\s*\[\s*|"(?:{"|".join(_LISTS)})"\s*:\s*\[\s*', re.IGNORECASE)
_COMMA = re.compile(r"\s*,\s*")
_FILLED_LINE = re.compile(r"\S[^\n]*")


def read_items(text: str, incoming: IncomingFile) -> Items:
    # Counting comes first, so that a file past the limit is refused before it fills the memory.
    lines = _line_numbers(text, _item_offsets(text), incoming.name)
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if _is_jsonl(text, incoming.name):
            return _jsonl_items(text, incoming)
        raise InputError(f"{incoming.name} is not valid JSON at line {error.lineno}: {error.msg}.") from None
    items = _listed(whole, incoming.name)
    refuse_too_many(len(items), incoming.name)
    return list(zip(chain(lines, repeat(1)), items, strict=False))


def filled_lines(text: str, name: str) -> list[tuple[int, str]]:
    """Return the lines that are not blank, numbered and without their indentation."""
    lines = _line_numbers(text, (match.start() for match in _FILLED_LINE.finditer(text)), name)
    return [(line, match[0]) for line, match in zip(lines, _FILLED_LINE.finditer(text), strict=True)]


def _is_jsonl(text: str, name: str) -> bool:
    with suppress(orjson.JSONDecodeError):
        first = _FILLED_LINE.search(text)
        return name.lower().endswith((".jsonl", ".ndjson")) or isinstance(
            first and orjson.loads(first[0]), dict
        )
    return False


def _jsonl_items(text: str, incoming: IncomingFile) -> Items:
    items = []
    for line, content in filled_lines(text, incoming.name):
        try:
            items.append((line, orjson.loads(content)))
        except orjson.JSONDecodeError as error:
            incoming.skip(line, f"The line is not valid JSON: {error.msg}.")
    return items


def _listed(whole: Any, name: str) -> list[Any]:
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    fields = {key.lower(): value for key, value in whole.items()}
    version = fields.get("version")
    if "memories" in fields and isinstance(version, int) and version > VERSION:
        raise InputError(f"{name} has format version {version}, newer than this Norn reads.", "Upgrade Norn.")
    lists = (fields[key] for key in _LISTS if isinstance(fields.get(key), list))
    if "sessions" in fields and fields.get("observations", ()) is None:  # An engram export without notes.
        return []
    return [whole] if "content" in fields or "entitytype" in fields else next(lists, [whole])


def _item_offsets(text: str) -> Iterator[int]:
    decoder, gap = json.JSONDecoder(), _LIST_START.search(text)
    with suppress(ValueError, RecursionError):  # The real parser words the error.
        while gap:
            yield gap.end()
            gap = _COMMA.match(text, decoder.raw_decode(text, gap.end())[1])


def _line_numbers(text: str, offsets: Iterator[int], name: str) -> list[int]:
    found, line, done = [], 1, 0
    for offset in islice(offsets, MAX_MEMORIES + 1):
        line, done = line + text.count("\n", done, offset), offset
        found.append(line)
    refuse_too_many(len(found), name)
    return found
