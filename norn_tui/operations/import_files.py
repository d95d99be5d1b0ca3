"""The files of an import: those that are there, and the documents that have gone since the last one."""

import os
from pathlib import Path

from norn_tui.formats.finding import is_inside, source_of
from norn_tui.formats.incoming import IncomingFile
from norn_tui.formats.reading import read_paths
from norn_tui.operations.backups import ignored_by_git
from norn_tui.operations.import_updates import notes_beside
from norn_tui.operations.outdated import held_from, known_documents, only_absent
from norn_tui.session import Session


def read_files(session: Session, paths: list[Path], *, allow_secret: bool = False) -> list[IncomingFile]:
    """Read these files and folders. A document that was deleted comes as a file without notes."""
    paths = [path.expanduser() for path in paths]
    deleted = [path for path in paths if not path.exists() and was_imported(session, path)]
    files = read_paths(
        [path for path in paths if path not in deleted], _root(session), known_documents(session)
    )
    ignored = ignored_by_git(session, [each.name for each in files if each.in_project])
    for incoming in files:
        incoming.personal |= incoming.name in ignored or incoming.imported_by in ignored
        if incoming.source and allow_secret:
            incoming.notes = incoming.unmasked
        elif incoming.source:
            _keep_masked(session, incoming)
    missing = [each for path in paths for each in _deleted_under(session, path)]
    gone = {*(source_in(session, path) for path in deleted), *missing} - only_absent(session, missing)
    return files + [IncomingFile(source, source=source) for source in sorted(gone)]


def source_in(session: Session, path: Path) -> str:
    return source_of(path.expanduser().resolve(), _root(session))


def was_imported(session: Session, path: Path) -> bool:
    return bool(held_from(session, source_in(session, path)))


def _root(session: Session) -> Path | None:
    return session.project.root if session.project else None


def _keep_masked(session: Session, incoming: IncomingFile) -> None:
    incoming.notes = notes_beside(incoming, held_from(session, incoming.source))
    as_written = {note.record["id"]: note.record for note in incoming.unmasked}
    for note in incoming.notes:
        if note.record != as_written.get(note.record["id"]):
            incoming.skip(note.line, "What may be a secret is masked. The rest is imported.")


def _deleted_under(session: Session, folder: Path) -> list[str]:
    """Return the sources that were imported from a folder and are no longer in it."""
    if not folder.is_dir():
        return []
    under, root = folder.resolve(), _root(session)
    # Of a file outside the project only the name is known, so it is sought at the top of the folder.
    known = {
        source: root / source if root and is_inside(source) else under / source.rpartition("/")[2]
        for source in session.view.counts("source")
    }
    return [
        source
        for source, path in known.items()
        if path.is_relative_to(under) and not os.path.lexists(path) and source_in(session, path) == source
    ]
