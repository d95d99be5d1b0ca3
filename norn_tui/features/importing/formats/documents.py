"""Documents as memories: instruction files, rules, ADRs, memory banks and other tools' Markdown notes."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.clients import pointer
from norn_tui.core.code.link import is_glob
from norn_tui.core.code.sources import is_plain
from norn_tui.core.errors import InputError
from norn_tui.core.model import imported, page
from norn_tui.core.model.imported import NEXT_HEADING, Checksums, in_context, is_inside, section_id
from norn_tui.core.model.record import HEADINGS, Record, checksum, normalize
from norn_tui.core.screening import gate
from norn_tui.core.screening.secrets import redact
from norn_tui.core.text import one_line
from norn_tui.features.importing.formats import finding, markdown, other_markup
from norn_tui.features.importing.formats.cutting import Piece, is_decision, pieces, read_decision
from norn_tui.features.importing.formats.notes import (
    EXPORT_MARK,
    IncomingFile,
    Note,
    RawNote,
    listed,
    superseded,
    tags_in,
    to_record,
    under,
)

MAX_DOCUMENT = 1_000_000
_AUTO_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_TAKEN_FROM_FRONT_MATTER = ("kind", "tags", "created", "date", "updated", "modified", "expires")
_DECORATION = re.compile(
    r"<!--.*?-->|</?a\b[^<>]*>|\{#[\w-]+\}|\*\*|^\d+(?:\.\d+)*[.)] +|^\d+(?:\.\d+){2,} +|:$"
)
_NO_BREAK_SPACE = re.compile(r"[\xa0\u2007\u202f]")  # To Markdown and YAML, these are letters.
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]{1,200}\]\([^)\n]{1,200}\.md\).*", re.MULTILINE)
_OBSERVATION = re.compile(r"[-*+] \[([^\]\n]{2,40})\] +(.+)", re.DOTALL)
_RELATION = re.compile(r"[-*+] ([\w ]{1,40}) \[\[([^\]\n]+)\]\](.*)", re.DOTALL)
_HASHTAG = re.compile(r" #([^\W\d][\w/-]*)")
_FINAL_TAGS = re.compile(rf"(?:{_HASHTAG.pattern}){{1,50}}\Z")

_MOST_PATTERNS = 100
_PATTERN_KEYS = ("globs", "paths", "applyto", "filematchpattern")
_LIST_BRACKETS = re.compile(r"""\[(?=\s?["'])|(?<=["'])\s?\]""")  # Left in front matter that is not YAML.
_EVERYTHING = ("*", "**", "**/*", "**/*.*", "*.*")
_PATTERN = re.compile(r"""(?:\{[^{}]*\}|[^,\s"'])+""")
_BRACES = re.compile(r"\{([^{}]*)\}")


class Conditions(NamedTuple):
    reach: str = ""  # The files or the folder, in words.
    paths: tuple[str, ...] = ()  # The same as patterns or a folder, from the project's root.
    when: str = ""


class _Section(NamedTuple):
    piece: Piece
    fields: RawNote
    conditions: Conditions = Conditions()
    in_force: bool = True
    subject: str = ""  # What the text is about, where it does not say so itself.
    is_duplicate: bool = False  # Its words stand earlier in the document, with another meaning.


def read_document(text: str, path: Path, incoming: IncomingFile) -> None:
    """Read a document's notes into `incoming`, which must have its `source`."""
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{incoming.name} is past the limit of {MAX_DOCUMENT:,} characters.", "Split it.")
    if text.lstrip().startswith(EXPORT_MARK):
        raise InputError(f"{incoming.name} is Norn's export for reading.", "Import a JSON or JSONL export.")
    if text.lstrip().startswith(page.MARK):
        raise InputError(f"{incoming.name} is Norn's copy for reading.", "Import the memory.json beside it.")
    text = "\n".join(line.rstrip() for line in _NO_BREAK_SPACE.sub(" ", text).split("\n"))
    # Secrets go before the text is cut, which could leave a part of one that nothing would recognise.
    masked = redact(text, keep_lines=True)
    notes = _notes(masked, path, incoming)
    incoming.notes = [note._replace(record=_without_secrets(note.record)) for note in notes]
    incoming.unmasked = notes if masked == text else _notes(text, path, replace(incoming, skipped=[]))
    incoming.is_unreadable &= not notes


def _notes(text: str, path: Path, incoming: IncomingFile) -> list[Note]:
    front, body = markdown.split_front_matter(pointer.without_pointer(text))
    if path.suffix.lower() in finding.RESTRUCTURED_TEXT:
        body = other_markup.from_restructured_text(body)
    elif path.suffix.lower() in finding.ASCIIDOC:
        body = other_markup.from_asciidoc(body)
    shared, notes = {key: front[key] for key in _TAKEN_FROM_FRONT_MATTER if key in front}, []
    for section in _without_duplicates(_sections(front, body, path, incoming)):
        line, statement, _ = section.piece
        points = markdown.is_pointer(statement)
        # An `@` import is followed, or named, elsewhere.
        if points and not any(markdown.imports_in(statement)):
            incoming.skip(line, f"It only points elsewhere: {one_line(statement, 200)}")
        if points or markdown.is_only_markup(statement):
            continue
        try:
            notes.append(Note(_record(section, shared, incoming.source), line))
        except InputError as error:
            incoming.skip(line, str(error))
            incoming.is_unreadable = True
    return notes


def _without_secrets(record: Record) -> Record:
    """Mask what shows as a secret only now that a text stands next to its heading or introduction."""
    masked = gate.masked(record)
    if (text := masked["content"]) != record["content"]:
        masked |= {"id": section_id(record["source"], text), "imported": checksum(text)}
    checksums = Checksums.of(record)._replace(title=checksum(masked.get("title", "")))
    return masked | {"importedWith": str(checksums)}


def _without_duplicates(sections: Iterator[_Section]) -> list[_Section]:
    """Merge the sections that have the same text into one, whose last heading lists all of theirs."""
    found: dict[str, _Section] = {}
    seen: set[str] = set()
    for section in sections:
        piece, content = section.piece, " ".join(_content(section).split())
        if first := found.get(content):
            *above, last = first.piece.headings or ("",)
            both = "; ".join(dict.fromkeys(filter(None, (*last.split("; "), *piece.headings[-1:]))))
            if in_context((*above, both), piece.text) == in_context(piece.headings, piece.text):
                found[content] = first._replace(piece=first.piece._replace(headings=(*above, both[:200])))
            continue
        words = " ".join(piece.text.split())
        found[content] = section._replace(is_duplicate=words in seen)
        seen.add(words)
    return list(found.values())


def _content(section: _Section) -> str:
    piece = section.piece
    return under(section.subject[: imported.LONGEST_CONTEXT], in_context(piece.headings, piece.text))


def _record(section: _Section, shared: RawNote, source: str) -> Record:
    tags = [*tags_in(shared), *tags_in(section.fields)]
    record = to_record(section.fields | shared | {"content": _content(section), "tags": tags})
    (reach, paths, when), title = section.conditions, _title(section)
    own = {
        # Only the words count, so what was forgotten stays so under a new heading or line width.
        "id": section_id(source, record["content"] if section.is_duplicate else section.piece.text),
        "source": source,
        "title": title,
        "when": when,
        "links": [source, *paths] if is_inside(source) else None,
        "imported": checksum(record["content"]),
        "importedWith": str(Checksums(checksum(title), checksum("\n".join((reach, *paths, when))))),
    }
    return normalize((record if section.in_force else superseded(record)) | own)


def _title(section: _Section) -> str:
    """Return the reach and the headings, as many of the nearest as there is room for."""
    room = HEADINGS["title"]
    reach = [one_line(section.conditions.reach, room // 2)] if section.conditions.reach else []
    plain = (_DECORATION.sub("", each).strip() for each in section.piece.headings)
    headings = list(dict.fromkeys(filter(None, plain)))
    while len(headings) > 1 and len(NEXT_HEADING.join(reach + headings)) > room:
        del headings[1 if len(headings) > 2 else 0]  # The first usually names the subject.
    return one_line(NEXT_HEADING.join(reach + headings), room)


def _sections(front: RawNote, body: str, path: Path, incoming: IncomingFile) -> Iterator[_Section]:
    if "permalink" in front and "type" in front:
        incoming.format = "basic-memory"
        return _basic_memory(front, body, str(front.get("title", path.stem)))
    in_memory_folder = path.parent.name == "memory" and path.with_name("MEMORY.md").is_file()
    if in_memory_folder or ("name" in front and str(front.get("type")).lower() in _AUTO_MEMORY_TYPES):
        incoming.format, incoming.personal = "Claude Code auto memory", True
        return _auto_memory(front, body, path)
    is_instruction = finding.is_instruction_file(path)
    if not is_instruction and is_decision(front, body, path):
        incoming.format = "ADR"
        found, date, in_force = read_decision(front, body, path)
        fields = {"kind": "decision", "tags": ["adr"], "date": date}
        return (_Section(piece, fields, in_force=in_force) for piece in found)
    if not (is_instruction or incoming.imported_by):
        incoming.format = "memory bank" if any(map(finding.is_memory_bank, path.parents)) else "Markdown"
        return _plain(body, str(front.get("title", "")), path, {"kind": "note"})
    incoming.format = "instructions"
    conditions = _conditions_of(front, incoming.source if is_instruction else incoming.imported_by)
    return (each._replace(conditions=conditions) for each in _plain(body, "", path, {"kind": "convention"}))


def _plain(body: str, context: str, path: Path, fields: RawNote) -> Iterator[_Section]:
    # Outside instruction files, a list of phrases is an inventory rather than a run of rules.
    redundant = (path.name.lower(), context.lower())
    for piece in pieces(body, "all" if fields.get("kind") == "convention" else "sentences"):
        headings = (each for each in piece.headings if each.lower() not in redundant)
        yield _Section(piece._replace(headings=(*filter(None, [context]), *headings)), fields)


def _auto_memory(front: RawNote, body: str, path: Path) -> Iterator[_Section]:
    if "type" not in front:  # The index, or a page of notes from before each had a file of its own.
        yield from _plain(_INDEX_LINE.sub("", body), "", path, {})
        return
    title, text = str(front.get("description") or front.get("name", "")), body.strip()
    subject = "" if title in text or not text else title
    yield _Section(Piece(1, text or title, ()), {"kind": front["type"]}, subject=subject)


def _basic_memory(front: RawNote, body: str, title: str) -> Iterator[_Section]:
    """Cut a basic-memory note: a section for each observation and relation, and the prose as usual."""
    lines = body.split("\n")
    for item in (item for block in markdown.blocks(body) for item in block.items):
        if match := _OBSERVATION.fullmatch(item.text):
            kind, text = match.groups()
            fields = {"kind": kind, "tags": _HASHTAG.findall(text)}
            yield _Section(Piece(item.line, _FINAL_TAGS.sub("", text), ()), fields, subject=title)
        elif match := _RELATION.fullmatch(item.text):
            relation, other, rest = match.groups()
            yield _Section(Piece(item.line, f"{title} {relation.replace('_', ' ')} {other}{rest}", ()), {})
        if match:
            height = item.text.count("\n") + 1
            lines[item.line - 1 : item.line - 1 + height] = [""] * height
    for piece in pieces("\n".join(lines)):
        below = (each for each in piece.headings if each.lower() != title.lower())
        subject = NEXT_HEADING.join((title, *below))
        yield _Section(piece._replace(headings=()), {"kind": front["type"]}, subject=subject)


def _conditions_of(front: RawNote, source: str) -> Conditions:
    """Return the conditions of an instruction file, or of one that the file at `source` imports."""
    folder, description = _folder_of(source), front.get("description", "")
    when = one_line(description if isinstance(description, str) else "", HEADINGS["when"])
    written = _written_patterns(front)
    if not written:
        return Conditions(f"In {folder}/", (folder,), when) if folder else Conditions(when=when)
    patterns = (each for pattern in written if not pattern.startswith("!") for each in _expanded(pattern))
    paths = dict.fromkeys(
        posixpath.join(folder, "**" if folder and is_glob(each) and "/" not in each else "", each)
        for each in islice(patterns, _MOST_PATTERNS)
    )
    inside = tuple(filter(is_plain, paths)) if is_inside(source) else ()
    return Conditions(f"For {', '.join(posixpath.join(folder, each) for each in written)}", inside, when)


def _written_patterns(front: RawNote) -> list[str]:
    """Return the patterns that limit a rule; none if it always applies."""
    is_always = str(front.get("alwaysapply")).lower() == "true" or front.get("trigger") == "always_on"
    written = ",".join(each for key in _PATTERN_KEYS for each in listed(front, key))
    patterns = [
        pattern.replace("\\", "/").removeprefix("./").strip("/")
        for pattern in _PATTERN.findall(_LIST_BRACKETS.sub("", written))
        if pattern not in ("[]", "null", "~")
    ]
    return [] if is_always or any(each in _EVERYTHING for each in patterns) else patterns[:_MOST_PATTERNS]


def _expanded(pattern: str) -> Iterator[str]:
    """Yield a pattern for each choice in braces: `*.{ts,js}` is `*.ts` and `*.js`."""
    choices = (part.split(",") if at % 2 else [part] for at, part in enumerate(_BRACES.split(pattern)))
    return ("".join(map(str.strip, parts)) for parts in product(*choices))


def _folder_of(source: str) -> str:
    """Return the folder that a document holds for: its own, or the one above its client's folder."""
    if not is_inside(source):
        return ""
    *folders, _ = source.split("/")
    for at, name in enumerate(folders):
        if name.startswith(".") and (name != ".github" or folders[at + 1 :] in ([], ["instructions"])):
            return "/".join(folders[:at])
    return "/".join(folders)
