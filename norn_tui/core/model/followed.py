"""The copy of a followed repository's memories: a line that names its source, then a line for each record.

Git joins two branches' copies by itself, keeping the lines of both (`merge=union`). Each source line lists
the checksums of its records, so a reader picks the later copy out of the mix.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import orjson

from norn_tui.core import clock
from norn_tui.core.errors import InputError, StoreError
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.model.record import Record, checksum, normalize, split_list
from norn_tui.core.text import decode

SUFFIX, VERSION = ".jsonl", 1
_RENEW = "`norn follow --update` renews it."


class Source(NamedTuple):
    """Where a copy comes from. Of two, the later one sorts last."""

    date: str  # The commit's.
    commit: str
    url: str
    tags: list[str]  # Only memories with one of these are taken. Without any, all are.


def to_bytes(source: Source, records: Iterable[Record]) -> bytes:
    lines = [orjson.dumps(record).decode() for record in sorted(records, key=lambda each: each["id"])]
    # Secret scanners take a commit's id for a key if it stands alone between quotes.
    head = {"version": VERSION, "url": source.url, "commit": f"{source.commit} {source.date}"}
    listed = {"tags": source.tags, "checksums": " ".join(map(checksum, lines))}
    return "\n".join([orjson.dumps(head | listed).decode(), *lines, ""]).encode()


def parse(data: bytes, name: str) -> tuple[Source, MemoryFile]:
    """Return a copy's source and its records. A change by hand counts as damage."""
    sources: list[tuple[Source, set[str]]] = []
    found: dict[str, Record] = {}
    document = MemoryFile()
    for number, line in enumerate(map(str.strip, decode(data, name).split("\n")), 1):
        try:
            if re.match(r"[<|=>]{7}", line):
                document.damage = [f"conflict markers at line {number}. {_RENEW}"]
            elif line and "checksums" in (item := orjson.loads(line)) and "content" not in item:
                sources.append((_source(item, name), set(item["checksums"].split())))
            elif line:
                found[line] = normalize(item)
        except (InputError, ValueError, TypeError, KeyError, AttributeError):
            raise StoreError(f"{name} is broken at line {number}.", "Restore it from git.") from None
    if not sources:
        raise StoreError(f"{name} does not say where it comes from.", "Restore it from git.")
    source, listed = max(sources, key=lambda each: each[0])
    marks = {line: checksum(line) for line in found}
    is_whole = listed.issubset(marks.values())
    if not is_whole or (len(sources) == 1 and not listed.issuperset(marks.values())):
        document.damage.append(f"it differs from the commit that it names. {_RENEW}")
    for line in sorted(found, key=lambda line: marks[line] in listed):
        if marks[line] in listed or not is_whole:
            document.records[found[line]["id"]] = found[line]
    return source, document


def skim(data: bytes) -> dict[str, Record]:
    """Return a copy's records. A broken one has none."""
    with suppress(StoreError, InputError):
        return parse(data, "")[1].records
    return {}


def _source(head: Record, name: str) -> Source:
    if head["version"] != VERSION:
        raise StoreError(f"{name} has a format version that this Norn does not read.", "Upgrade Norn.")
    commit, date = head["commit"].split()
    return Source(clock.parse(date), commit, head["url"].strip(), split_list(head["tags"]))
