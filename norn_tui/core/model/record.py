"""A memory as it is stored: a plain dict with the keys of memory.json, in their fixed order."""

import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from norn_tui.core import clock
from norn_tui.core.errors import InputError
from norn_tui.core.language import sentences
from norn_tui.core.text import in_columns

Record = dict[str, Any]

MAX_CONTENT = 100_000
MAX_MEMORIES = 500_000
KINDS = (
    "decision",
    "convention",
    "architecture",
    "bugfix",
    "discovery",
    "preference",
    "reference",
    "procedure",
    "handoff",
    "note",
)
RELATIONS = ("replaces", "related", "conflicts", "distinct")
BOOKKEEPING = ("createdAt", "updatedAt", "textHistory", "was", "order")

HEADINGS = {"title": 200, "when": 600}  # The one-line keys that go with a text, and their longest.

_NOT_TEXT = {*BOOKKEEPING, *RELATIONS, "expiresAt", "imported", "overrides"}
_DERIVED_TITLE = 120
_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_ORDER = re.compile(r"[0-9a-z]{1,200}")


def derived_id(text: str) -> str:
    """Return an id that is the same for the same text, in every clone."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, text))


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def new_id() -> str:
    return str(uuid.uuid4())


def is_uuid(memory_id: str) -> bool:
    """Tell whether an id is like those that Norn makes, and so no text that someone chose."""
    return not memory_id.strip("0123456789abcdef-")


def is_live(record: Record | None) -> bool:
    return record is not None and "forgotten" not in record


def is_expired(record: Record, now: str) -> bool:
    return "expiresAt" in record and record["expiresAt"] <= now


def are_comparable(one: Record, other: Record) -> bool:
    """Tell whether two records could conflict: not handoffs, not under two labels, not declared distinct."""
    declared_distinct = one["id"] in other.get("distinct", ()) or other["id"] in one.get("distinct", ())
    labels = {record["project"] for record in (one, other) if "project" in record}
    return not declared_distinct and len(labels) < 2 and "handoff" not in (one["kind"], other["kind"])


def title_of(record: Record) -> str:
    """Return a record's title or, without one, the start of its first sentence."""
    if "title" in record:
        return str(record["title"])
    return in_columns(sentences.first(record["content"][: 4 * _DERIVED_TITLE]), _DERIVED_TITLE)


def texts_of(record: Record) -> Iterator[tuple[str, str]]:
    """Yield each text of a record that a reader may be shown, after its key. A UUID is no text."""
    for key, value in record.items():
        if key not in _NOT_TEXT and not (key == "id" and is_uuid(value)):
            for text in [value] if isinstance(value, str) else strings_in(value):
                yield key, text


def stub(record: Record) -> Record:
    """Return what stays in the file of a forgotten record."""
    return normalize(record | {"forgotten": True})


def substance(record: Record | None) -> Record | None:
    """Return the record without its bookkeeping. Versions that agree on this say the same."""
    return record and {key: value for key, value in record.items() if key not in BOOKKEEPING}


def normalize(raw: object) -> Record:
    """Bring a record, however it was typed, into canonical form. Unknown keys survive."""
    if not isinstance(raw, dict):
        raise InputError('A memory must be an object with a "content".')
    forgotten = "forgotten" in raw and _field(raw, "forgotten", _switch)
    content = "" if forgotten else _content(raw.get("content"))
    if forgotten and not raw.get("id"):
        raise InputError('A forgotten memory needs its "id".')
    record: Record = {"id": _field(raw, "id", _id) or derived_id(content), "content": content}
    if forgotten:
        # Next to the content, so that a text merge puts a forget and an edit in one hunk.
        record["forgotten"] = True
    # A stub keeps these lines too, or git's diff aligns the old ones with the next record's.
    kind = (_field(raw, "kind", _text) or "note").lower()
    record["kind"] = "note" if forgotten and kind not in KINDS else kind
    record["tags"] = [] if forgotten else _field(raw, "tags", split_list) or []
    created, updated = _field(raw, "createdAt", clock.parse), _field(raw, "updatedAt", clock.parse)
    record["createdAt"] = created or updated or clock.UNDATED
    record["updatedAt"] = updated or record["createdAt"]
    if forgotten:  # So that a later import knows what to keep out.
        kept = {"source": _field(raw, "source", _text), "retired": _field(raw, "retired", _switch)}
        record |= {key: value for key, value in kept.items() if value}
    elif rest := raw.keys() - _CORE:
        for key in sorted(rest, key=_place):
            if key not in OPTIONAL_KEYS:
                record[key] = raw[key]
            elif (value := _field(raw, key, OPTIONAL_KEYS[key])) not in (None, "", []) and value is not False:
                record[key] = value
    # A dispute is about one text. So a correction ends it, also one by hand or from a merge.
    if "disputed" in record and record["disputed"].setdefault("text", checksum(content)) != checksum(content):
        del record["disputed"]
    if earlier := _field(raw, "was", _text):
        record["was"] = earlier
    if isinstance(order := raw.get("order"), str) and _ORDER.fullmatch(order):
        record["order"] = order
    return record


def split_list(value: object) -> list[str]:
    """Return a sorted set of names from a list, or from one string with commas."""
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple | set):
        raise TypeError("a list of text")
    return sorted({name for part in parts if part is not None and (name := _text(part))})


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in([*value, *value.values()])
    elif isinstance(value, list):
        for part in value:
            yield from strings_in(part)


def _field(raw: Record, key: str, read: Callable[[Any], Any]) -> Any:
    value = raw.get(key)
    if value is None or value == "":
        return None
    try:
        return read(value)
    except TypeError as expected:
        raise InputError(f'"{key}" must be {expected}, not {str(value)[:60]!r}.') from None


def _place(key: str) -> tuple[int, str]:
    return _FIRST_KEYS.get(key, len(_FIRST_KEYS)), key


def _line(value: object) -> str:
    return " ".join(_text(value).split())


def _content(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError("The memory is empty.", 'Give it some text as its "content".')
    if len(value) > MAX_CONTENT:
        raise InputError(
            f"The memory has {len(value):,} characters; the limit is {MAX_CONTENT:,}.",
            "Split it into several.",
        )
    return value.replace("\r\n", "\n").strip()


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError("text")
    return str(value).strip()


def _id(value: object) -> str:
    if not _ID.fullmatch(text := _text(value)):
        raise TypeError("up to 128 letters, digits, dots and dashes")
    return text.lower()


def _ids(value: object) -> list[str]:
    return sorted({_id(item) for item in split_list(value)})


def _switch(value: object) -> bool:
    answer = {"true": True, "1": True, "false": False, "0": False}.get(str(value).strip().lower())
    if answer is None:
        raise TypeError("true or false")
    return answer


def _confidence(value: Any) -> float:
    try:
        if 0 <= (number := float(value)) <= 1:
            return number
    except (TypeError, ValueError):
        pass
    raise TypeError("a number from 0 to 1")


def _triggers(value: object) -> list[str]:
    """Return a sorted set of one-line texts. A comma, or a space at an end, is a part of the text."""
    parts = value if isinstance(value, list | tuple | set) else [value]
    return sorted({re.sub(r"\s+", " ", str(part)) for part in parts if _text(part) not in ("", "$")})


def _dispute(value: object) -> dict[str, str]:
    """Return a dispute as {"reason", "text"?}; a plain text is accepted as its reason."""
    given = value if isinstance(value, dict) else {"reason": value}
    return {"reason": _line(given.get("reason"))} | (
        {"text": _text(given["text"])} if "text" in given else {}
    )


def _links(value: object) -> list[dict[str, str]]:
    """Return links as {"path", "symbol"?, "fingerprint"?}; `path::symbol` is accepted as shorthand."""
    links = {}
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, str):
            item = dict(zip(("path", "symbol"), item.split("::", 1), strict=False))
        if not isinstance(item, dict) or not item.get("path"):
            raise TypeError('a list of objects with a "path"')
        link = {"path": _text(item["path"])} | {key: item[key] for key in sorted(item) if key != "path"}
        link |= {key: _text(link[key] or "") for key in ("symbol", "fingerprint") if key in link}
        links[link["path"], link.get("symbol", "")] = link
    return [links[target] for target in sorted(links)]


_CORE = {"id", "content", "forgotten", "kind", "tags", "createdAt", "updatedAt", "was", "order"}
# The keys that a record has only when they are set, each with the function that reads its value.
OPTIONAL_KEYS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("project", "author", "agent", "model", "branch", "source"), _text),
    "links": _links,
    "pinned": _switch,
    "confidence": _confidence,
    "expiresAt": clock.parse,
    **dict.fromkeys(RELATIONS, _ids),
    "revived": _switch,
    "unconfirmed": _switch,
    "textHistory": _text,
    "title": _line,
    "when": _line,
    "rule": _switch,
    "triggers": _triggers,
    "disputed": _dispute,
    "overrides": split_list,
}
# These keys come first, and all others follow alphabetically. `was` holds hashes of records in that order,
# so it must never change: add a new key at the end of the table above.
_FIRST_KEYS = {key: at for at, key in enumerate(takewhile(lambda key: key != "textHistory", OPTIONAL_KEYS))}


class Wording(NamedTuple):
    """A memory's text, or one passage of it, with the title and the cue (`when`) that were given for it."""

    text: str
    title: str = ""
    cue: str = ""

    @classmethod
    def of(cls, record: Record) -> "Wording":
        return cls(record["content"], record.get("title", ""), record.get("when", ""))

    @property
    def joined(self) -> str:
        return "\n".join(filter(None, self))
