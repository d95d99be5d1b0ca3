"""Memories in JSON or JSONL: Norn's own, other tools' and plain lists. Each is known by its keys."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import orjson

from norn_tui.core.errors import InputError
from norn_tui.core.model.imported import LONGEST_CONTEXT
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.memory_file import VERSION
from norn_tui.core.model.record import MAX_MEMORIES, is_live, normalize
from norn_tui.core.text import one_line
from norn_tui.features.importing.formats.notes import (
    IncomingFile,
    Note,
    RawNote,
    folded,
    has_text,
    listed,
    refuse_too_many,
    tags_in,
    to_record,
    under,
    usable_id,
)

Items = list[tuple[int, Any]]

_LISTS = ("memories", "notes", "items", "results", "records", "entries", "observations", "issues")
_LIST_START = re.compile(rf'\A\s*\[\s*|"(?:{"|".join(_LISTS)})"\s*:\s*\[\s*', re.IGNORECASE)
_COMMA = re.compile(r"\s*,\s*")
_OBJECT_LINE = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")  # How JSONL begins.
_FILLED_LINE = re.compile(r"\S[^\n]*")

_NATIVE = {"id", "kind", "tags", "createdAt", "updatedAt"}
_NOT_STORED = ("scope", "flags", "score")
_SCOPES: dict[str, Scope] = {"team": "team", "shared": "team", "global": "global"}
_STATES_OF_WORK = ("open", "in_progress", "blocked", "closed")
_SYMBOLS = ("function", "method", "class", "interface", "type")


def read_items(text: str, incoming: IncomingFile) -> Items:
    # Counting comes first, so that a file past the limit is refused before it fills the memory.
    lines = _line_numbers(text, _item_offsets(text), incoming.name)
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if not (incoming.name.lower().endswith((".jsonl", ".ndjson")) or _OBJECT_LINE.match(text)):
            problem = f"{incoming.name} is not valid JSON at line {error.lineno}: {error.msg}."
            raise InputError(problem) from None
        return list(_jsonl_items(text, incoming))
    items = _listed(whole, incoming.name)
    refuse_too_many(len(items), incoming.name)
    return list(zip(chain(lines, repeat(1)), items, strict=False))


def filled_lines(text: str, name: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, numbered and without their indentation."""
    lines = _line_numbers(text, (match.start() for match in _FILLED_LINE.finditer(text)), name)
    return zip(lines, _FILLED_LINE.findall(text), strict=True)


def _jsonl_items(text: str, incoming: IncomingFile) -> Iterator[tuple[int, Any]]:
    for line, content in filled_lines(text, incoming.name):
        try:
            yield line, orjson.loads(content)
        except orjson.JSONDecodeError as error:
            incoming.skip(line, f"The line is not valid JSON: {error.msg}.")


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


class _Tool(NamedTuple):
    name: str
    keys: set[str]
    read: Callable[[RawNote], Iterable[RawNote]]
    personal: bool = False


def read_records(items: Items, incoming: IncomingFile, root: Path | None) -> None:
    """Read JSON items into `incoming`. `root` is the project that is being imported into."""
    incoming.format = "JSON notes"
    raws = [(line, {"content": item} if isinstance(item, str) else item) for line, item in items if item]
    foreign = _other_projects([raw for _, raw in raws if isinstance(raw, dict)], root)
    for line, raw in raws:
        with incoming.skipping(line):
            if not isinstance(raw, dict):
                raise InputError('A memory must be text, or an object with a "content".')
            if str(raw.get("projectHash")) in foreign:
                raise InputError("It belongs to another project.", "Import the file there too.")
            if raw.keys() >= _NATIVE or raw.get("forgotten"):
                incoming.format = "Norn"
                record = normalize({key: value for key, value in raw.items() if key not in _NOT_STORED})
                if not is_live(record):
                    raise InputError("It is marked as forgotten.")
                incoming.notes.append(Note(record, line, _scope(raw), native=True, has_own_id=True))
            else:
                _read_foreign(folded(raw), line, incoming)
        refuse_too_many(len(incoming.notes), incoming.name)


def _read_foreign(fields: RawNote, line: int, incoming: IncomingFile) -> None:
    """Read another tool's item, which may hold several notes."""
    is_work = "issuetype" in fields or str(fields.get("status")).lower() in _STATES_OF_WORK
    tools = (_ISSUES, *_TOOLS) if is_work and "content" not in fields else _TOOLS
    if tool := next((each for each in tools if fields.keys() >= each.keys), None):
        incoming.format, incoming.personal = tool.name, incoming.personal or tool.personal
    for each in tool.read(fields) if tool else [fields]:
        with incoming.skipping(line):
            if not has_text(each):
                keys = one_line(", ".join(sorted(each)), 200)
                raise InputError(f'It has no "content", and its format is unsupported (keys: {keys}).')
            has_own_id = bool(usable_id(each.get("id")))
            incoming.notes.append(Note(to_record(each), line, _scope(each), has_own_id=has_own_id))


def _scope(fields: RawNote) -> Scope | None:
    """Return an item's scope. Any but a shared or global one is private, as Mnemo's "project" is."""
    if str(fields.get("private")).lower() in ("true", "1"):
        return "private"
    name = str(fields.get("scope") or fields.get("visibility") or "").strip().lower()
    return _SCOPES.get(name, "private") if name else None


def _other_projects(raws: list[RawNote], root: Path | None) -> set[str]:
    """Return the hashes of the other projects in a Mnemo export.

    It holds all projects, each under a hash of its path. Ours is known only if it is there.
    """
    hashes = {str(raw["projectHash"]) for raw in raws if raw.get("projectHash")}
    ours = hashlib.sha256(bytes(root)).hexdigest()[:16] if root else ""
    return hashes - {ours} if ours in hashes else set()


def _memory_service(fields: RawNote) -> Iterator[RawNote]:
    metadata = folded(fields["metadata"]) if isinstance(fields.get("metadata"), dict) else {}
    kept = {key: metadata[key] for key in ("agentid", "supersededby") if key in metadata}
    tags = [tag for tag in tags_in(fields) if tag != "untagged"]
    yield fields | kept | {"id": fields["contenthash"], "tags": tags}


def _muninn(fields: RawNote) -> Iterator[RawNote]:
    links = []
    for entity in (folded(each) for each in listed(fields, "entities") if isinstance(each, dict)):
        if path := entity.get("filepath"):
            is_symbol = str(entity.get("entitytype")).lower() in _SYMBOLS and "identifier" in entity
            symbol = f"::{entity['identifier']}" if is_symbol else ""
            links.append(PureWindowsPath(str(path)).as_posix() + symbol)
    yield fields | {"links": links, "tags": [*tags_in(fields), fields.get("topickey")]}


def _entity(fields: RawNote) -> Iterator[RawNote]:
    name, kind = (str(fields[key])[:LONGEST_CONTEXT] for key in ("name", "entitytype"))
    observations = [str(each).strip() for each in listed(fields, "observations") if each]
    refuse_too_many(len(observations), "The entity")
    for observation in observations or [kind]:
        yield {"content": under(name, observation), "tags": [kind]}


def _issue(fields: RawNote) -> Iterator[RawNote]:
    """Yield an issue as a note that says what it is: work to do, or done, and no fact about the project."""
    parts = [fields.get(key) for key in ("description", "design", "notes", "closereason")]
    text = "\n\n".join(part.strip() for part in parts if isinstance(part, str) and part.strip())
    title = f"Issue {fields['id']} ({fields['status']}): {fields['title']}"
    yield fields | {"content": f"{title}\n\n{text}", "title": None, "kind": "issue"}


def _beads_memory(fields: RawNote) -> Iterator[RawNote]:
    yield {"content": fields["value"], "id": fields["key"]} if fields["type"] == "memory" else fields


def _engram(fields: RawNote) -> Iterator[RawNote]:
    # Its "project" scope is what a team syncs through git.
    scope = None if fields.get("scope") == "project" else fields.get("scope")
    tags = [*tags_in(fields), fields.get("topickey")]
    yield fields | {"id": fields.get("syncid"), "scope": scope, "tags": tags}


def _relation(fields: RawNote) -> Iterator[RawNote]:
    yield {"content": f"{fields['from']} {str(fields['relationtype']).replace('_', ' ')} {fields['to']}"}


_ISSUES = _Tool("issues", {"id", "title", "status"}, _issue)
_TOOLS = (
    _Tool("Mnemo", {"scope", "lastaccessedat"}, lambda fields: [fields]),
    _Tool("mcp-memory-service", {"contenthash"}, _memory_service, personal=True),
    _Tool("Muninn", {"projectid", "category"}, _muninn),
    _Tool("engram", {"sessionid", "revisioncount", "content"}, _engram),
    _Tool("beads", {"type", "key", "value"}, _beads_memory),
    _Tool("memory server", {"name", "entitytype"}, _entity, personal=True),
    _Tool("memory server", {"from", "to", "relationtype"}, _relation, personal=True),
)
