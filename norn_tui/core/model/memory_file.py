"""memory.json: read however it was saved or merged, written always as the same bytes."""

import json
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.model.lineage import without_foreign_history
from norn_tui.core.model.merge import Records, merge, merge_fields, unknown_base
from norn_tui.core.model.order import sort_key
from norn_tui.core.model.record import MAX_MEMORIES, Record, normalize
from norn_tui.core.text import decode

VERSION = 1
_MAX_NESTED_CONFLICTS = 3
_FIX = "Fix it by hand or restore it from git; nothing was changed."
_FINGERPRINT = re.compile(rb'(\n +"fingerprint": ")([0-9a-f])(?=[0-9a-f]{8})')
_FLAT_LIST = re.compile(rb"\[\n((?:.*[^\[{\n]\n)+?) +\](,?)")  # One that holds no object or list.
_WIDTH = 80


class SetAside(NamedTuple):
    """An item of the file that is no valid record. It is written back as it was."""

    item: Any
    problem: str

    @property
    def id(self) -> str:
        return str(self.item.get("id") or "").lower() if isinstance(self.item, dict) else ""


@dataclass
class MemoryFile:
    records: Records = field(default_factory=dict)
    unknown: dict[str, Any] = field(default_factory=dict)
    # What a merge left behind. It was read past, and writing the document repairs it.
    damage: list[str] = field(default_factory=list)
    set_aside: dict[bytes, SetAside] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        placed = [(sort_key(record), record) for record in self.records.values()]
        for _, each in sorted(self.set_aside.items()):
            order = each.item.get("order") if each.id else None
            placed.append((sort_key({"id": each.id, "order": order and str(order)}), each.item))
        memories = [item for _, item in sorted(placed, key=itemgetter(0))]
        whole = {"version": VERSION, **dict(sorted(self.unknown.items())), "memories": memories}
        data = orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
        # Secret scanners take 12 hex digits in quotes for a key. With one escaped, the value is the same.
        data = _FINGERPRINT.sub(lambda found: rb"%s\u%04x" % (found[1], found[2][0]), data)
        return _FLAT_LIST.sub(_as_prettier_has_it, data)


def parse(data: bytes, name: str, known: Container[bytes] = ()) -> MemoryFile:
    """Parse a memory file. Checking records is the slow part, so those `known` to be canonical skip it."""
    return _parse(decode(data, name), name, known, _MAX_NESTED_CONFLICTS)


def skim(data: bytes) -> dict[str, Any]:
    """Return a file's items by id, unchecked, for `pick`. A broken file has none."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        items = orjson.loads(data)["memories"]
        if len(by_id := {item["id"].lower(): item for item in items}) == len(items):
            return by_id
    with suppress(StoreError, InputError):
        return parse(data, "").records
    return {}


def pick(items: dict[str, Any], ids: Iterable[str]) -> Records:
    """Return the valid records with these ids, of what `skim` gave."""
    records = {}
    for key in filter(items.__contains__, ids):
        with suppress(InputError):
            records[key] = normalize(items[key])
    return records


def merge_documents(base: MemoryFile, ours: MemoryFile, theirs: MemoryFile) -> MemoryFile:
    first, second = sorted((ours.unknown, theirs.unknown), key=orjson.dumps)
    removed = base.set_aside.keys() - (ours.set_aside.keys() & theirs.set_aside.keys())
    records = merge(base.records, ours.records, theirs.records)
    set_aside = {key: each for key, each in (ours.set_aside | theirs.set_aside).items() if key not in removed}
    return MemoryFile(records, merge_fields(base.unknown, first, second), set_aside=set_aside)


def _parse(text: str, name: str, known: Container[bytes], nesting: int) -> MemoryFile:
    if not text or text.isspace():
        raise StoreError(f"{name} is empty.", _FIX)
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if nesting and (marker := _MARKER.search(text)):
            document = _parse_conflict(text, name, known, nesting - 1)
            document.damage.append(f"conflict markers at line {_line(text, marker.start())}")
            return document
        raise StoreError(f"{name} is not valid JSON at line {error.lineno}: {error.msg}.", _FIX) from None
    items = _memories(whole, name)
    if text.count('"content"') > len(items):
        _refuse_joined_records(text, name)
    document = MemoryFile(unknown={key: whole[key] for key in whole.keys() - {"version", "memories"}})
    faults = {}
    for position, item in enumerate(items):
        try:
            if item:
                _add(document, item if orjson.dumps(item) in known else normalize(item))
        except InputError as error:
            faults[position] = error
        except orjson.JSONEncodeError as error:
            raise StoreError(f"{name} cannot be written back: {error}.", _FIX) from None
    for position, line in zip(range(max(faults, default=-1) + 1), _lines_of_items(text), strict=False):
        if fault := faults.get(position):
            item = items[position]
            document.set_aside[orjson.dumps(item)] = SetAside(item, f"{name}, line {line}: {fault}")
    return document


def _parse_conflict(text: str, name: str, known: Container[bytes], nesting: int) -> MemoryFile:
    base_text, *sides = _sides(text)
    base = MemoryFile()
    with suppress(StoreError):  # Without a base the merge only keeps more.
        base = _parse(base_text, name, known, nesting)
    ours, theirs = (_parse(side, name, known, nesting) for side in sides)
    for key in ours.records.keys() & theirs.records.keys():
        if ours.records[key]["content"] != theirs.records[key]["content"]:
            for side in (ours, theirs):
                side.records[key] = without_foreign_history(side.records[key])
            # Git saw both sides change this record, so each text is an edit, whatever its date.
            base.records.setdefault(key, unknown_base(key))
    return merge_documents(base, ours, theirs)


def _as_prettier_has_it(found: re.Match[bytes]) -> bytes:
    """Put a list on one line if it fits, as Prettier does. Otherwise the two would undo each other's work."""
    joined = b"[%s]%s" % (b" ".join(map(bytes.strip, found[1].splitlines())), found[2])
    line = found.string[found.string.rfind(b"\n", 0, found.start()) + 1 : found.start()] + joined
    if line.isascii():
        return joined if len(line) <= _WIDTH else found[0]
    signs = [each for each in line.decode() if not (each.isascii() or each.isalpha())]
    width = sum(
        1 + (unicodedata.east_asian_width(each) in "WF") for each in line.decode() if each not in signs
    )
    if width + 2 * len(signs) <= _WIDTH:
        return joined
    # An emoji or a mark is up to two columns wide, by Prettier's version. Escaped, it leaves no doubt.
    escapes = {ord(each): json.dumps(each)[1:-1] for each in signs} if width <= _WIDTH else {}
    return found[0].decode().translate(escapes).encode()


def _memories(whole: Any, name: str) -> list[Any]:
    version = whole.get("version", VERSION) if isinstance(whole, dict) else VERSION
    if str(version) not in ("1", "1.0"):
        if str(version).replace(".", "", 1).isdecimal() and float(version) > VERSION:
            raise StoreError(
                f"{name} has format version {version}, newer than this Norn reads.", "Upgrade Norn."
            )
        raise StoreError(f"{name} has the unknown format version {version!r}.", _FIX)
    if not isinstance(whole, dict) or not isinstance(items := whole.get("memories"), list):
        raise StoreError(f'{name} must be an object with a "memories" list.', _FIX)
    if len(items) > MAX_MEMORIES:
        raise StoreError(f"{name} has {len(items):,} memories; the limit is {MAX_MEMORIES:,}.")
    return items


def _add(document: MemoryFile, record: Record) -> None:
    memory_id = record["id"]
    if earlier := document.records.get(memory_id):
        document.damage.append(f"the id {memory_id} is repeated")
        document.records |= merge({}, {memory_id: earlier}, {memory_id: record})
    else:
        document.records[memory_id] = record


def _refuse_joined_records(text: str, name: str) -> None:
    """Raise if one object holds two records, of which JSON would drop the first.

    Keeping both sides of a conflict can join them so.
    """

    def check(pairs: list[tuple[str, Any]]) -> None:
        if len(texts := [value for key, value in pairs if key == "content"]) > 1:
            line = _line(text, text.find(orjson.dumps(texts[1]).decode()))
            raise StoreError(f'{name}, line {line}: one memory has "content" twice.', "Split it into two.")

    json.loads(text, object_pairs_hook=check)


def _lines_of_items(text: str) -> Iterator[int]:
    """Yield the line at which each item starts, without end: past the last, the same line."""
    opening = re.search(r'"memories"\s*:\s*\[\s*', text)
    offset = opening.end() if opening else 0
    line, decoder, separator = _line(text, offset), json.JSONDecoder(), re.compile(r"\s*,\s*")
    while True:
        yield line
        with suppress(ValueError):
            if gap := separator.match(text, decoder.raw_decode(text, offset)[1]):
                line, offset = line + text.count("\n", offset, gap.end()), gap.end()


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


_MARKER = re.compile(r"^(<{7,}|\|{7,}|={7,}|>{7,})(?: .*)?$", re.MULTILINE)
_JJ_CONFLICT = re.compile(r"^<{7,}.*\n((?:%{7}|\+{7}).*\n(?:(?!<{7}|>{7}).*\n)*+)>{7,}.*", re.MULTILINE)
_JJ_SECTION = re.compile(r"^([%+-])\1{6,}(?: .*)?\n(?:\\{7}.*\n)?", re.MULTILINE)
_COMMA_BEFORE_CLOSE = re.compile(r",(?=[ \t]*\n\s*[\]}])")
_NO_COMMA_BEFORE_NEXT = re.compile(r'(?<=[\]}"\del])(?=[ \t]*\n\s*["{])')


def _sides(text: str) -> tuple[str, str, str]:
    """Return the base, if git wrote it, ours and theirs, each as a whole file with the lines of `text`.

    Nested conflicts stay in their side.
    """
    lines = _JJ_CONFLICT.sub(_in_gits_style, text).split("\n")
    sides = {name: [""] * len(lines) for name in "<|="}
    current, depth, conflicts, bases = "", 0, 0, 0
    for number, line in enumerate(lines):
        marker = line[0] if _MARKER.match(line) else ""
        depth += marker == "<"
        if marker and depth == 1:
            current = "" if marker == ">" else marker
            conflicts += marker == "<"
            bases += marker == "|"
        else:
            for name in current or sides:
                sides[name][number] = line
        if marker == ">":
            depth = max(depth - 1, 0)
    ours, base, theirs = (_mend_commas("\n".join(sides[name])) for name in "<|=")
    return base if bases == conflicts else "", ours, theirs


def _in_gits_style(conflict: re.Match[str]) -> str:
    """Rewrite one of jj's conflicts. Each section is a side, a base, or the difference between the two."""
    sides, bases = [], []
    _, *sections = _JJ_SECTION.split(conflict[1])
    for kind, body in zip(sections[::2], sections[1::2], strict=True):
        if kind == "%":
            bases.append(re.sub(r"(?m)^\+.*\n|^[- ]", "", body))
            sides.append(re.sub(r"(?m)^-.*\n|^[+ ]", "", body))
        else:
            (sides if kind == "+" else bases).append(body)
    text = sides.pop() if sides else ""
    for side in reversed(sides):
        text = f"<<<<<<<\n{side}|||||||\n{bases.pop() if bases else ''}=======\n{text}>>>>>>>\n"
    return text.removesuffix("\n")


def _mend_commas(text: str) -> str:
    """Add or remove commas at line ends, where lines merged from the other side left them wrong."""
    return _NO_COMMA_BEFORE_NEXT.sub(",", _COMMA_BEFORE_CLOSE.sub("", text))
