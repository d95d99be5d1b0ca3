"""Telling what a file is, and reading it."""

import codecs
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
from norn_tui.features.importing.formats.finding import Found, Imports
from norn_tui.features.importing.formats.json_notes import filled_lines, read_items, read_records
from norn_tui.features.importing.formats.markdown import prose_lines
from norn_tui.features.importing.formats.notes import IncomingFile, Note, refuse_too_many, to_record

_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{"]|\[\s*\]\s*\Z)')
_HAS_STRUCTURE = re.compile(r"\A---\n|^(?:#{1,6} |```)", re.MULTILINE)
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
    found = [each for path in paths for each in _files(path, root, earlier)]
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
    unread = (each for each in found if each.why_unread and each.path.resolve() not in read)
    return [*read.values(), *(_unread(each, root) for each in unread if each.path not in folders)]


def _files(path: Path, root: Path | None, earlier: set[Path]) -> list[Found]:
    if not path.is_dir():
        return [Found(path)]
    if root is None or path.resolve() != root:
        return finding.files_in(path)
    # The project's documents are meant, not every README and package.json.
    return [
        *finding.survey(root),
        *(Found(file) for file in sorted(earlier) if finding.is_file_within(file, root)),
    ]


def _unread(found: Found, root: Path | None) -> IncomingFile:
    path = found.path.parent.resolve() / found.path.name
    in_project = root and path.is_relative_to(root)
    incoming = IncomingFile(printable(finding.source_of(path, root) if in_project else str(found.path)))
    incoming.skip(0, found.why_unread)
    return incoming


def _read(path: Path, source: str, incoming: IncomingFile, root: Path | None) -> None:
    if not path.is_file():
        raise InputError(f"{incoming.name} {'is not a regular file' if path.exists() else 'does not exist'}.")
    suffix, is_packed = path.suffix.lower(), path.name.lower().endswith(finding.PACKED_JSON)
    is_document = suffix in finding.DOCUMENTS or finding.is_instruction_file(path)
    is_document |= bool(incoming.source or incoming.imported_by)
    is_known = is_document or is_packed or suffix in ("", *finding.JSON, *finding.TEXT)
    data = _unpacked(path, incoming.name) if is_packed else files.read_bytes(path)
    if not (is_known or data[:1000].lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith((b"{", b"["))):
        raise _unsupported(incoming.name)
    text = decode(data, str(path)).replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{incoming.name} is not a text file.")
    _refuse_conflict(text, incoming.name)
    if is_packed or suffix in finding.JSON or (not is_document and _STARTS_AS_JSON.match(text)):
        read_records(read_items(text, incoming) if text.strip() else [], incoming, root)
        _refuse_if_unrecognised(incoming)
    elif not is_known:
        raise _unsupported(incoming.name)
    elif is_document or _HAS_STRUCTURE.search(text):
        from norn_tui.features.importing.formats.documents import read_document

        incoming.source = source
        read_document(text, path, incoming)
    else:
        _read_lines(text, incoming)


def _refuse_conflict(text: str, name: str) -> None:
    """Raise if a merge has left its markers. In a block of code they may be an example."""
    lines = text.split("\n") if "<<<<<<< " in text or ">>>>>>> " in text else []
    if marked := [at for at in prose_lines(lines) if lines[at].startswith(("<<<<<<< ", ">>>>>>> "))]:
        raise InputError(
            f"{name} has conflict markers at line {marked[0] + 1}.", "Resolve the conflict first."
        )


def _unpacked(path: Path, name: str) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(files.MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is not a whole gzip file.") from None
    if len(data) > files.MAX_FILE_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {files.MAX_FILE_BYTES // 2**20} MB.")
    return data


def _unsupported(name: str) -> InputError:
    formats = "Use JSON, Markdown, reStructuredText, AsciiDoc or .txt. Export a database as JSON."
    return InputError(f"{name} is in no format that Norn imports.", formats)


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
