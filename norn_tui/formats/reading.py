"""Telling what a file is, and reading it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from norn_tui import files
from norn_tui.errors import InputError
from norn_tui.formats import finding
from norn_tui.formats.fields import to_record
from norn_tui.formats.incoming import IncomingFile, Note, refuse_too_many
from norn_tui.formats.json_items import filled_lines, read_items
from norn_tui.formats.records import read_records
from norn_tui.text import printable

_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{"]|\[\s*\]\s*\Z)')
_HAS_STRUCTURE = re.compile(r"\A---\n|^(?:#{1,6} |```)", re.MULTILINE)
_MARKER = re.compile(r"(?:[-*+•]|\d{1,6}[.)])(?:\s+|\Z)")


def read_paths(paths: Sequence[Path], root: Path | None) -> list[IncomingFile]:
    """Read files and folders.

    A file that was named must be readable; one that was only met in a folder is skipped if it is not.
    """
    read: dict[Path, IncomingFile] = {}
    count = 0
    for path, was_named in _files(paths, root):
        if (real := path.resolve()) in read:
            continue
        source = printable(finding.source_of(real, root))
        inside = finding.is_inside(source)
        incoming = read[real] = IncomingFile(source if inside else printable(str(path)), inside)
        try:
            _read(real, source, incoming, root)
        except (InputError, OSError) as error:
            if was_named:
                raise
            read[real] = IncomingFile(incoming.name)
            read[real].skip(0, str(error))
        refuse_too_many(count := count + len(incoming.notes), "This import")
    return list(read.values())


def _files(paths: Sequence[Path], root: Path | None) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        if path.resolve() == root:  # Its documents are meant, not every README and package.json.
            found = [file for document in finding.documents_in(path) for file in finding.files_of(document)]
        else:
            found = finding.files_in(path)
        yield from ((file, False) for file in found)


def _read(path: Path, source: str, incoming: IncomingFile, root: Path | None) -> None:
    if not path.is_file():
        raise InputError(f"{incoming.name} {'is not a regular file' if path.exists() else 'does not exist'}.")
    text, suffix = files.read_text(path).replace("\r", "\n"), path.suffix.lower()
    is_markdown = suffix in finding.MARKDOWN or finding.is_instruction_file(path)
    if "\0" in text:
        raise InputError(f"{incoming.name} is not a text file.")
    if suffix in finding.JSON or (not is_markdown and _STARTS_AS_JSON.match(text)):
        read_records(read_items(text, incoming) if text.strip() else [], incoming, root)
        _refuse_if_unrecognised(incoming)
    elif not is_markdown and suffix not in ("", *finding.TEXT):
        raise InputError(f"{incoming.name} is in no format that Norn imports.", "Use JSON, Markdown or .txt.")
    elif is_markdown or _HAS_STRUCTURE.search(text):
        from norn_tui.formats.documents import read_document

        incoming.source, incoming.personal = source, not incoming.in_project
        read_document(text, path, incoming)
    else:
        _read_lines(text, incoming)


def _refuse_if_unrecognised(incoming: IncomingFile) -> None:
    if incoming.skipped and not incoming.notes and incoming.format != "Norn":
        _, line, reason = min(incoming.skipped)
        raise InputError(f"{incoming.name} has no memory that Norn can read. Line {line}: {reason}")


def _read_lines(text: str, incoming: IncomingFile) -> None:
    """Read a note from each line. In a list with markers, a line without one continues the note above it."""
    incoming.format = "text notes"
    notes: list[tuple[int, list[str]]] = []
    next_in_item = 0
    for line, content in filled_lines(text, incoming.name):
        marker = _MARKER.match(content)
        if line == next_in_item and not marker:
            _, parts = notes[-1]
            parts.append(content.strip())
        else:
            notes.append((line, [content[marker.end() if marker else 0 :].strip()]))
        next_in_item = line + 1 if marker or line == next_in_item else 0
    for line, parts in notes:
        with incoming.skipping(line):
            incoming.notes.append(Note(to_record({"content": " ".join(parts)}), line))
