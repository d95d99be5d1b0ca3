"""An import's files within a project: which to read, which documents were deleted, and their links."""

import os
import posixpath
import re
from pathlib import Path

from norn_tui.core.code.link import fixed_folder, mentions
from norn_tui.core.code.sources import is_plain
from norn_tui.core.git.ignoring import ignored
from norn_tui.core.git.runner import run_for_fields
from norn_tui.core.model.imported import is_inside, same_words
from norn_tui.core.model.record import Record, normalize
from norn_tui.core.store.view import Entry
from norn_tui.features.importing.formats import finding
from norn_tui.features.importing.formats.notes import IncomingFile
from norn_tui.features.importing.formats.reading import read_paths
from norn_tui.features.memories.links import with_links
from norn_tui.session import Session


def read_files(
    session: Session, paths: list[Path], *, allow_secret: bool = False, strict: bool = True
) -> list[IncomingFile]:
    """Read these files and folders. A document that was deleted comes as a file without notes.

    With `strict`, a file that is named must be readable.
    """
    project, paths = session.project, [path.expanduser() for path in paths]
    root, repository = (project.root, project.repository) if project else (None, None)
    wanted = [path for path in paths if path.exists() or not memories_of(session, source_of(session, path))]
    files = read_paths(wanted, root, known_documents(session), repository, strict=strict)
    for file in (file for file in files if file.source):
        if allow_secret:
            file.notes = file.unmasked
        elif file.notes != file.unmasked:
            _report_masked(file, memories_of(session, file.source))
    return files + _deleted(session, paths, files)


def source_of(session: Session, path: Path) -> str:
    return finding.source_of(path.expanduser().resolve(), session.project.root if session.project else None)


def memories_of(session: Session, source: str) -> list[Entry]:
    """Return the memories imported from a document, but no global ones, which may be another project's."""
    return [
        entry
        for entry in session.view.entries(session.view.rows_with("source", [source]))
        if entry.record["source"] == source
        and "imported" in entry.record
        and not (entry.scope == "global" and is_inside(source))
    ]


def known_documents(session: Session) -> list[str]:
    """Return the project's documents that have memories. Names come from memory.json, so each is checked."""
    sources = session.view.stamps("source") if session.project else ()
    return [each for each in sources if is_inside(each) and is_plain(each) and finding.is_document(each)]


def is_present(session: Session, source: str) -> bool:
    """Tell whether a document of the project is still there, and not just a link to another."""
    path = session.project and is_inside(source) and session.project.root / source
    return bool(path and os.path.lexists(path) and Path(os.path.realpath(path)) == path)


def _report_masked(file: IncomingFile, held: list[Entry]) -> None:
    """Name each note whose secret is masked. One that a personal memory has unmasked stays as it is."""
    personal = [entry.record["content"] for entry in held if entry.scope != "team"]
    masked_ids = {note.record["id"] for note in file.notes}
    allowed = {
        note.line: note
        for note in file.unmasked
        if note.record["id"] not in masked_ids
        and any(same_words(note.record["content"], text) for text in personal)
    }
    file.notes = [*allowed.values(), *(note for note in file.notes if note.line not in allowed)]
    taken = {note.record["id"]: note.record for note in file.notes}
    for note in (note for note in file.unmasked if note.record != taken.get(note.record["id"])):
        file.skip(note.line, "What may be a secret is masked. The rest is imported.")


def _deleted(session: Session, paths: list[Path], files: list[IncomingFile]) -> list[IncomingFile]:
    """Return the documents that have gone from these paths, or whose text is now in one of these files."""
    # Of a file outside the project only the name is known, so it is sought at the top of a folder.
    outside = [
        IncomingFile(source, source=source, personal=True)
        for source in session.view.stamps("source")
        if not is_inside(source)
        and any(
            not os.path.lexists(each) and source_of(session, each) == source
            for path in paths
            for each in (path, path / source.rpartition("/")[2])
        )
    ]
    if not (project := session.project):
        return outside
    places = {place for path in paths for place in (path.resolve(), path.parent.resolve() / path.name)}
    texts = {note.record["content"] for file in files if file.source for note in file.notes}
    gone = {}
    for source in (each for each in known_documents(session) if not is_present(session, each)):
        path = project.root / source
        held = (entry.record["content"] for entry in memories_of(session, source))
        if not (places.isdisjoint([path, *path.parents]) and texts.isdisjoint(held)):
            gone[path] = source
    hidden: set[Path] = set()
    if gone and (repository := project.repository):
        # A file is absent, but not deleted, if it is outside a sparse checkout or is another worktree's own.
        hidden = ignored(repository, gone)
        listed = run_for_fields(project.root, "ls-files", "-z", "-t")
        absent = {project.root / each.removeprefix("S ") for each in listed if each.startswith("S ")}
        absent |= hidden if repository.git_dir != repository.common_dir else set()
        gone = {path: source for path, source in gone.items() if path not in absent}
    return outside + [
        IncomingFile(source, source=source, personal=path in hidden or finding.is_personal(path))
        for path, source in sorted(gone.items())
    ]


def linked(session: Session, record: Record) -> Record:
    """Return a document's record with the links that any new memory gets."""
    sources, folder = session.checkout.drift.sources, posixpath.dirname(record["source"])
    text = record["content"].replace("](mdc:", "] (").replace("](", "] (")
    # A document's paths may start at its own folder.
    for path in {mention.path for mention in mentions(text) if folder and mention.path}:
        if sources.kind(whole := posixpath.normpath(f"{folder}/{path}")):
            text = re.sub(rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w/-])", whole, text)
    named = with_links(session, {"id": record["id"], "content": text}, {}, None)["links"]
    # A pattern for a folder that the project lacks would be flagged as missing code from the start.
    given = [
        link for link in record["links"] if not (start := fixed_folder(link["path"])) or sources.kind(start)
    ]
    return normalize(record | {"links": named + given})
