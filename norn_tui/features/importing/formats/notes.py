"""What every reader yields: a file's notes, made from fields as other tools and people name them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from norn_tui.core import clock
from norn_tui.core.code.sources import is_plain
from norn_tui.core.errors import InputError, RefusedError
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.record import (
    HEADINGS,
    KINDS,
    MAX_MEMORIES,
    Record,
    derived_id,
    normalize,
    split_list,
)

RawNote = dict[str, Any]
EXPORT_MARK = "<!-- Exported by Norn for reading. A JSON or JSONL export can be imported again. -->"
# Our key, and what else it is called. Other fields stay behind: they hold usage, paths and past searches.
_NAMES = {
    "content": ("text", "note", "memory", "body", "fact", "description"),
    "kind": ("category", "channel", "memorytype", "type"),
    "tags": ("tag", "labels"),
    "createdAt": ("created", "date", "timestamp"),
    "updatedAt": ("updated", "modified"),
    "expiresAt": ("expires",),
    "agent": ("agentid",),
    **dict.fromkeys(("project", "author", "model", "branch", "pinned", "confidence", "links", "when"), ()),
}
_KINDS = {kind: kind for kind in KINDS} | {
    "gotcha": "discovery",
    "learning": "discovery",
    "insight": "discovery",
    "anti-pattern": "convention",
    "pattern": "convention",
    "rule": "convention",
    "bug": "bugfix",
    "fix": "bugfix",
    "error": "bugfix",
    "user": "preference",
    "feedback": "preference",
}
_ENDED = (
    *("closed", "done", "completed", "resolved", "fixed", "wontfix", "cancelled", "canceled"),
    *("deleted", "tombstone", "archived", "superseded", "deprecated", "rejected", "obsolete"),
)
_UNIX_TIME = re.compile(r"\d{10}(?:\d{3}|\.\d+)?", re.ASCII)
_USABLE_ID = re.compile(r"(?!\d+$)[\w.:-]{1,128}", re.ASCII)


class Note(NamedTuple):
    record: Record
    line: int
    scope: Scope | None = None  # Set if the file names one.
    native: bool = False  # Written by Norn, and so restored exactly as it is.
    has_own_id: bool = False  # Otherwise its id is a hash of its text.


class Skipped(NamedTuple):
    file: str
    line: int  # 0 if this is about no line in particular.
    reason: str


@dataclass
class IncomingFile:
    name: str
    in_project: bool = False
    format: str = ""
    source: str = ""  # For a document, the `source` of its memories.
    personal: bool = False  # One person's file: its notes are not the team's unless they say so.
    imported_by: str = ""  # The instruction file that names it with `@`.
    is_unreadable: bool = False  # It may hold notes, though none could be read.
    notes: list[Note] = field(default_factory=list)
    unmasked: list[Note] = field(default_factory=list)  # A document's notes with their secrets.
    skipped: list[Skipped] = field(default_factory=list)

    def skip(self, line: int, reason: str) -> None:
        self.skipped.append(Skipped(self.name, line, reason))

    @contextmanager
    def skipping(self, line: int) -> Iterator[None]:
        """Report a bad note as skipped, and go on with the others."""
        try:
            yield
        except (InputError, RefusedError) as error:
            self.skip(line, str(error))


def refuse_too_many(count: int, name: str) -> None:
    if count > MAX_MEMORIES:
        raise InputError(f"{name} has more than the limit of {MAX_MEMORIES:,} memories.", "Split it.")


def folded(raw: RawNote) -> RawNote:
    """Return the fields that have a value, under names in which createdAt and Created_At are one."""
    return {_fold(key): value for key, value in raw.items() if value is not None and value != ""}


def to_record(fields: RawNote) -> Record:
    """Make a record of folded fields. A kind that Norn lacks is kept as a tag."""
    raw: Record = {}
    for key, other_names in _NAMES.items():
        raw[key] = next((fields[name] for name in (key.lower(), *other_names) if name in fields), None)
        if key.endswith("At") and isinstance(raw[key], str) and _UNIX_TIME.fullmatch(raw[key]):
            raw[key] = float(raw[key])
    title, content = fields.get("title"), raw["content"]
    if isinstance(title, str) and isinstance(content, str | None) and title not in (content or ""):
        raw["content"] = under(title.strip(), content.strip()) if content else title
    record = normalize(raw | {"id": usable_id(fields.get("id"))})
    if "project" in record and not usable_id(fields.get("id")):
        record["id"] = derived_id(f"{record['project']}\n{record['content']}")
    # The id has been made from both, so that one text under two titles is two notes.
    if isinstance(title, str) and content and content.strip() and len(title) <= HEADINGS["title"]:
        record |= {"title": title, "content": content}
    links = [link for link in record.get("links", ()) if is_plain(link["path"])]  # Only within a project.
    record = normalize(record | {"links": links})
    if (kind := record["kind"]) not in KINDS:
        record |= {"kind": _KINDS.get(kind, "note"), "tags": split_list([*record["tags"], kind])}
    return superseded(record) if _has_ended(fields) else record


def has_text(fields: RawNote) -> bool:
    return not fields.keys().isdisjoint(("content", "title", *_NAMES["content"]))


def _has_ended(fields: RawNote) -> bool:
    """Tell whether another tool's item is closed, deleted or no longer in force."""
    marks = (str(fields.get(key)).lower() for key in ("deleted", "isdeleted", "archived"))
    status = str(fields.get("status") or fields.get("state")).strip().lower()
    has_an_end = any(map(fields.get, ("deletedat", "closedat", "supersededby")))
    return status in _ENDED or has_an_end or any(mark in ("true", "1") for mark in marks)


def usable_id(value: object) -> str | None:
    """Return the value if it can be an id. A bare number is a row number, which other files use too."""
    return value.strip().lower() if isinstance(value, str) and _USABLE_ID.fullmatch(value.strip()) else None


def superseded(record: Record) -> Record:
    """Return the record as expired, which keeps it out of recall without losing it."""
    return normalize(record | {"expiresAt": min(record["updatedAt"], clock.now())})


def under(heading: str, text: str) -> str:
    """Put the heading before a text, so that the text stands alone."""
    if not heading:
        return text
    return heading.removesuffix(":") + (":\n\n" if "\n" in text else ": ") + text


def listed(fields: RawNote, key: str) -> list[Any]:
    """Return a field's values, whether it holds a list or a single one."""
    value = fields.get(key, [])
    if isinstance(value, dict):
        raise InputError(f'"{key}" must be a list.')
    return value if isinstance(value, list) else [value]


def tags_in(fields: RawNote) -> list[Any]:
    tags = fields.get("tags")
    return split_list(tags) if isinstance(tags, str) else listed(fields, "tags")


@lru_cache(256)
def _fold(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.lower())
