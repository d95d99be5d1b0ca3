"""Markdown as memories: instruction files, rules, ADRs, basic-memory's notes and Claude's auto memory."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from norn_tui.errors import InputError
from norn_tui.formats import finding
from norn_tui.formats.backup import MARKDOWN_MARK
from norn_tui.formats.fields import LONGEST_CONTEXT, RawNote, listed, superseded, tags_in, to_record, under
from norn_tui.formats.incoming import IncomingFile, Note
from norn_tui.formats.markdown import Piece, blocks, pieces, split_front_matter
from norn_tui.model.record import Record, derived_id, normalize

MAX_DOCUMENT = 1_000_000
_WHOLE_ADR = 2000
_AUTO_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_TAKEN_FROM_FRONT_MATTER = ("kind", "tags", "created", "date", "updated", "modified", "expires")
_NO_LONGER_IN_FORCE = ("superseded", "superceded", "deprecated", "rejected", "obsolete", "withdrawn")
_STATUS = re.compile(r"^[#*|\-_ \t]{0,9}status", re.MULTILINE)
_STATE = re.compile(rf"[\W\d_]{{1,60}}(accepted|proposed|draft|{'|'.join(_NO_LONGER_IN_FORCE)})")
_LATER_STATE = re.compile(
    r"[\n,;.)>→][\W\d_]{0,20}(super[sc]eded(?= by[:*_ ]{1,6}(?:\[|adr|\d))|deprecated(?= since| on |\W*\Z))"
)
_DATE = re.compile(r"^[#*|\-_ \t]{0,9}date[\W_]{1,40}(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.MULTILINE)
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]{1,200}\]\([^)\n]{1,200}\.md\).*", re.MULTILINE)
_OBSERVATION = re.compile(r"[-*+] \[([^\]\n]{2,40})\] +(.+)", re.DOTALL)
_RELATION = re.compile(r"[-*+] ([\w ]{1,40}) \[\[([^\]\n]+)\]\](.*)", re.DOTALL)
_HASHTAG = re.compile(r" #([^\W\d][\w/-]*)")


class _Section(NamedTuple):
    piece: Piece
    fields: RawNote
    in_force: bool = True


def checksum(content: str) -> str:
    """Return the checksum that is kept as a memory's `imported`.

    When the text no longer has it, someone has corrected it.
    """
    return f"{zlib.crc32(content.encode()):08x}"


def read_document(text: str, path: Path, incoming: IncomingFile) -> None:
    """Read a Markdown document's notes into `incoming`, which must have its `source`."""
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{incoming.name} is past the limit of {MAX_DOCUMENT:,} characters.", "Split it.")
    if text.lstrip().startswith(MARKDOWN_MARK):
        raise InputError(f"{incoming.name} is Norn's export for reading.", "Import a JSON or JSONL export.")
    front, body = split_front_matter(text)
    shared = {key: front[key] for key in _TAKEN_FROM_FRONT_MATTER if key in front}
    seen: set[str] = set()
    for piece, fields, in_force in _sections(front, body, path, incoming):
        with incoming.skipping(piece.line):
            content = under(" > ".join(filter(None, piece.headings))[:LONGEST_CONTEXT], piece.text)
            tags = [*tags_in(shared), *tags_in(fields)]
            record = to_record(fields | shared | {"content": content, "tags": tags})
            # Only the words count, so what was forgotten stays so under a new heading or line width.
            words = " ".join(piece.text.split())
            identity = content if words in seen else words
            seen.add(words)
            record = _sourced(record if in_force else superseded(record), identity, incoming.source)
            incoming.notes.append(Note(record, piece.line))


def _sourced(record: Record, identity: str, source: str) -> Record:
    inside = finding.is_inside(source)
    own = {
        "id": derived_id(f"{source if inside else PurePosixPath(source).name}\n{identity}"),
        "source": source,
        "links": [{"path": source}] if inside else None,
        "imported": checksum(record["content"]),
    }
    return normalize(record | own)


def _sections(front: RawNote, body: str, path: Path, incoming: IncomingFile) -> Iterator[_Section]:
    if "permalink" in front and "type" in front:
        incoming.format = "basic-memory"
        return _basic_memory(front, body, str(front.get("title", path.stem)))
    in_memory_folder = path.parent.name == "memory" and path.with_name("MEMORY.md").is_file()
    if in_memory_folder or ("name" in front and str(front.get("type")).lower() in _AUTO_MEMORY_TYPES):
        incoming.format, incoming.personal = "Claude Code auto memory", True
        return _auto_memory(front, body, path)
    is_instruction = finding.is_instruction_file(path)
    is_numbered = path.name[:1].isdigit() and ("status" in front or _state(body))
    if not is_instruction and (path.parent.name.lower() in finding.ADR_FOLDERS or is_numbered):
        incoming.format = "ADR"
        return _decision(front, body)
    incoming.format = "instructions" if is_instruction else "Markdown"
    incoming.personal |= ".local." in path.name.lower() or ".override." in path.name.lower()
    context = _reach(front, incoming.source) if is_instruction else str(front.get("title", ""))
    return _plain(body, context, path, {"kind": "convention" if is_instruction else "note"})


def _plain(body: str, context: str, path: Path, fields: RawNote) -> Iterator[_Section]:
    for piece in pieces(body):
        headings = (
            each for each in piece.headings if each.lower() not in (path.name.lower(), context.lower())
        )
        yield _Section(piece._replace(headings=(context, *headings)), fields)


def _reach(front: RawNote, source: str) -> str:
    """Return the files or the occasion that a rule is limited to, by its front matter or its folder."""
    globs = [glob for key in ("globs", "paths", "applyto") for glob in listed(front, key)]
    if globs and str(front.get("alwaysapply")).lower() != "true":
        return f"For {', '.join(globs)}"
    if str(front.get("alwaysapply")).lower() == "false" and "description" in front:
        return str(front["description"])
    folder = re.split(r"(?:^|/)\.", source)[0] if "/." in f"/{source}" else source.rpartition("/")[0]
    return f"In {folder}/" if folder and finding.is_inside(source) else ""


def _decision(front: RawNote, body: str) -> Iterator[_Section]:
    """Cut an ADR into sections.

    A short one stays whole: its context and options would mislead without the outcome.
    """
    state = _state(f"status: {front['status']}" if "status" in front else body) or "accepted"
    date = _DATE.search(body)
    fields = {"kind": "decision", "tags": ["adr"], "date": date and date[1]}
    remark = () if state == "accepted" else (f"({state})",)
    title = (str(front["title"]),) if "title" in front else ()
    if len(body.strip()) <= _WHOLE_ADR:
        first, _, rest = body.strip().partition("\n")
        has_title = first.startswith("# ") and rest
        found = [
            Piece(1, rest.strip(), (first.removeprefix("# "),))
            if has_title
            else Piece(1, body.strip(), title)
        ]
    else:
        parts = pieces(body, split_lists=False)
        found = [
            piece._replace(headings=(*title, *piece.headings))
            for piece in parts
            if not (_DATE.fullmatch(piece.text) or piece.text.lower().strip(".*") == state)
        ]
    for piece in found:
        headings = (" ".join((*piece.headings[:1], *remark)), *piece.headings[1:])
        yield _Section(piece._replace(headings=headings), fields, state not in _NO_LONGER_IN_FORCE)


def _state(text: str) -> str:
    """Return an ADR's status.

    Many teams leave "Accepted" standing, or strike it out, and add what became of the decision.
    """
    text = text.lower()
    for label in _STATUS.finditer(text):
        status = re.sub(r"~~.*?~~", " ", text[label.end() : label.end() + 400]).partition("\n#")[0]
        if first := _STATE.match(status):
            return (_LATER_STATE.search(status) or first)[1]
    return ""


def _auto_memory(front: RawNote, body: str, path: Path) -> Iterator[_Section]:
    if "type" not in front:  # The index, or a page of notes from before each had a file of its own.
        yield from _plain(_INDEX_LINE.sub("", body), "", path, {})
        return
    title, text = str(front.get("description") or front.get("name", "")), body.strip()
    yield _Section(
        Piece(1, text or title, () if title in text or not text else (title,)), {"kind": front["type"]}
    )


def _basic_memory(front: RawNote, body: str, title: str) -> Iterator[_Section]:
    """Cut a basic-memory note: a section for each observation and relation, and the prose as usual."""
    lines = body.split("\n")
    for item in (item for block in blocks(body) for item in block.items):
        if match := _OBSERVATION.fullmatch(item.text):
            kind, text = match.groups()
            fields = {"kind": kind, "tags": _HASHTAG.findall(text)}
            yield _Section(Piece(item.line, _without_final_tags(text), (title,)), fields)
        elif match := _RELATION.fullmatch(item.text):
            relation, other, rest = match.groups()
            yield _Section(Piece(item.line, f"{title} {relation.replace('_', ' ')} {other}{rest}", ()), {})
        if match:
            height = item.text.count("\n") + 1
            lines[item.line - 1 : item.line - 1 + height] = [""] * height
    yield from _plain("\n".join(lines), title, Path(title), {"kind": front["type"]})


def _without_final_tags(text: str) -> str:
    words = text.split(" ")
    while len(words) > 1 and _HASHTAG.fullmatch(f" {words[-1]}"):
        words.pop()
    return " ".join(words)
