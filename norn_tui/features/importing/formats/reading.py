"""Telling what a file is, and reading it."""

import gzip
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from norn_tui.core import files
from norn_tui.core.errors import InputError
from norn_tui.core.git.layout import Repository
from norn_tui.core.model.imported import is_inside
from norn_tui.core.text import decode, printable
from norn_tui.features.importing.formats import finding
from norn_tui.features.importing.formats.documents import read_document
from norn_tui.features.importing.formats.finding import Found, Imports
from norn_tui.features.importing.formats.json_notes import filled_lines, read_items, read_records
from norn_tui.features.importing.formats.markdown import prose_lines
from norn_tui.features.importing.formats.notes import IncomingFile, Note, refuse_too_many, to_record

_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{"]|\[\s*\]\s*\Z)')
_HAS_STRUCTURE = re.compile(r"\A---\n|^(?:#{1,6} |```)", re.MULTILINE)
_CONFLICT = ("<<<<<<< ", ">>>>>>> ")
_MARKER = re.compile(r"(?:[-*+•]|\d{1,6}[.)])(?:\s+|\Z)")


def read_paths(
    paths: Sequence[Path],
    root: Path | None,
    known: Sequence[str] = (),
    repository: Repository | None = None,
    *,
    strict: bool = True,
) -> list[IncomingFile]:
    """Read files and folders. `known` are the project's documents that were imported before.

    With `strict`, a file that was named must be readable. One that was only met in a folder is skipped.
    """
    named = {path for path in paths if strict and not path.is_dir()}
    earlier = {root / source for source in known if root}
    found: list[Found] = []
    for path in paths:
        if root and path.resolve() == root:  # Its documents are meant, not every README and package.json.
            found += finding.survey(root)
            found += (Found(file) for file in sorted(earlier) if finding.is_file_within(file, root))
        else:
            found += finding.files_in(path) if path.is_dir() else [Found(path)]
    wanted = [each.path for each in found if not each.why_unread]
    imports = Imports(root, [*wanted, *earlier])
    wanted += imports.files_for(wanted)
    personal = imports.personal((path.resolve() for path in wanted), repository)
    read: dict[Path, IncomingFile] = {}
    count = 0
    for path in wanted:
        if (real := path.resolve()) in read:
            continue
        source = printable(finding.source_of(real, root))
        name = source if is_inside(source) else printable(str(path))
        incoming = read[real] = IncomingFile(name, is_inside(source), personal=real in personal)
        incoming.imported_by = imports.importers.get(real, "")
        incoming.source = source if real in earlier else ""  # Once a document, always a document.
        try:
            _read(real, source, incoming, root)
        except (InputError, OSError) as error:
            if path in named:
                raise
            read[real] = IncomingFile(name)
            read[real].skip(0, str(error))
        for line, reason in imports.unread.get(real, ()):
            read[real].skip(line, reason)
        refuse_too_many(count := count + len(incoming.notes), "This import")
    folders = {folder for path in read for folder in path.parents}
    results = list(read.values())
    for path, why in found:
        if why and path.resolve() not in read and path not in folders:
            source = finding.source_of(path.parent.resolve() / path.name, root)
            results.append(IncomingFile(printable(source if is_inside(source) else str(path))))
            results[-1].skip(0, why)
    return results


def _read(path: Path, source: str, incoming: IncomingFile, root: Path | None) -> None:
    if not path.is_file():
        raise InputError(f"{incoming.name} {'is not a regular file' if path.exists() else 'does not exist'}.")
    suffix, is_packed = path.suffix.lower(), path.name.lower().endswith(finding.PACKED_JSON)
    is_document = suffix in finding.DOCUMENTS or finding.is_instruction_file(path)
    is_document |= bool(incoming.source or incoming.imported_by)
    is_known = is_document or is_packed or suffix in ("", *finding.JSON, *finding.TEXT)
    data = _unpacked(path, incoming.name) if is_packed else files.read_bytes(path)
    if not (is_known or _STARTS_AS_JSON.match(data[:1000].decode("utf-8-sig", "replace"))):
        formats = "Use JSON, Markdown, reStructuredText, AsciiDoc or .txt. Export a database as JSON."
        raise InputError(f"{incoming.name} is in no format that Norn imports.", formats)
    text = decode(data, str(path)).replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{incoming.name} is not a text file.")
    lines = text.split("\n") if any(marker in text for marker in _CONFLICT) else []
    for at in prose_lines(lines):  # In a block of code, the markers may be an example.
        if lines[at].startswith(_CONFLICT):
            raise InputError(f"{incoming.name} has conflict markers at line {at + 1}.", "Resolve it first.")
    if is_packed or suffix in finding.JSON or (not is_document and _STARTS_AS_JSON.match(text)):
        read_records(read_items(text, incoming) if text.strip() else [], incoming, root)
        if incoming.skipped and not incoming.notes and incoming.format != "Norn":
            _, line, reason = min(incoming.skipped)
            raise InputError(f"{incoming.name} has no memory that Norn can read. Line {line}: {reason}")
    elif is_document or _HAS_STRUCTURE.search(text):
        incoming.source = source
        read_document(text, path, incoming)
    else:
        _read_lines(text, incoming)


def _unpacked(path: Path, name: str) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(files.MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is not a whole gzip file.") from None
    if len(data) > files.MAX_FILE_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {files.MAX_FILE_BYTES // 2**20} MB.")
    return data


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
