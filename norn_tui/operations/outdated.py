"""Memories that their document no longer backs.

Every hook asks, so a document is read only when it or its memories have changed. Otherwise the check costs a
stat for each document, and loads no parser.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from norn_tui import files
from norn_tui.errors import GitError
from norn_tui.model.imported import OUTSIDE, is_as_imported
from norn_tui.session import Session
from norn_tui.store.view import Entry

_CACHE = "documents 3"  # Raise it with any change to how documents are cut.


class _Verdict(NamedTuple):
    stamp: str  # Differs whenever the document or its memories do.
    outdated: list[int]  # Rows.
    unheld: list[str]  # The keys of its texts that have no memory.


class ChangedDocument(NamedTuple):
    source: str
    outdated: list[Entry]
    new: int  # Texts that have come since this clone last imported it.


def outdated_rows(session: Session, sources: Collection[str] | None = None) -> set[int]:
    """Return the outdated memories of these documents, or of all."""
    return {row for verdict in _verdicts(session, sources).values() for row in verdict.outdated}


def changed_documents(session: Session) -> list[ChangedDocument]:
    """Return the documents that are worth importing again."""
    verdicts = {
        source: each for source, each in _verdicts(session, None).items() if each.outdated or each.unheld
    }
    read = session.journal.documents() if verdicts else {}
    found = (
        ChangedDocument(
            source,
            session.view.entries(verdict.outdated),
            len({*verdict.unheld} - {*read[source].seen}) if source in read else 0,
        )
        for source, verdict in sorted(verdicts.items())
    )
    return [each for each in found if each.outdated or each.new]


def held_from(session: Session, source: str) -> list[Entry]:
    """Return the memories that imports made of a document.

    A global one may be of another project's namesake.
    """
    return [
        entry
        for entry in session.view.entries(session.view.rows_with("source", [source]))
        if entry.record["source"] == source
        and "imported" in entry.record
        and (entry.scope != "global" or source.startswith(OUTSIDE))
    ]


def known_documents(session: Session) -> list[str]:
    """Return the project's documents that have memories. Names come from memory.json, so each is checked."""
    from norn_tui.code.sources import is_plain
    from norn_tui.formats.finding import is_document

    sources = session.view.stamps("source") if session.project else ()
    return [each for each in sources if not each.startswith(OUTSIDE) and is_plain(each) and is_document(each)]


def only_absent(session: Session, missing: list[str]) -> set[str]:
    """Return the missing documents that nobody deleted: a sparse checkout or a second worktree lacks them."""
    from norn_tui.git.runner import run
    from norn_tui.operations.backups import ignored_by_git

    project = session.project
    if not (missing and project and project.repository):
        return set()
    is_linked = project.repository.git_dir != project.repository.common_dir
    absent = ignored_by_git(session, missing) if is_linked else set()
    with suppress(GitError):
        listed = run(project.root, "ls-files", "-z", "-t").decode(errors="replace").split("\0")
        absent |= {each.removeprefix("S ") for each in listed if each.startswith("S ")} & {*missing}
    return absent


def _verdicts(session: Session, sources: Collection[str] | None) -> dict[str, _Verdict]:
    project, view = session.project, session.view
    if project is None or not (held := view.stamps("source", sources)):
        return {}
    cached = view.cached(_CACHE) or {}
    stamps = {
        source: f"{stamp} {_signature(session, source)}"
        for source, stamp in held.items()
        if not source.startswith(OUTSIDE)
    }
    verdicts = {source: _Verdict(*cached.get(source, ("", [], []))) for source in stamps}
    if changed := {source: stamp for source, stamp in stamps.items() if verdicts[source].stamp != stamp}:
        verdicts |= _judged(session, changed)
        kept = {} if sources is None else cached
        view.cache(_CACHE, kept | {source: tuple(each) for source, each in verdicts.items()})
    return verdicts


def _signature(session: Session, source: str) -> str:
    try:
        return files.signature(session.require_project().root / source)
    except (OSError, ValueError):
        return "unreadable"


def _judged(session: Session, stamps: dict[str, str]) -> dict[str, _Verdict]:
    """Read these documents, and compare each with its memories."""
    from norn_tui.formats.reading import read_known
    from norn_tui.operations.import_choice import key_of
    from norn_tui.operations.import_updates import NotesByLine, is_current, notes_beside

    root, known = session.require_project().root, known_documents(session)
    wanted = [source for source in known if source in stamps]
    absent = only_absent(session, [source for source in wanted if not (root / source).exists()])
    verdicts = {source: _Verdict(stamp, [], []) for source, stamp in stamps.items()}
    for source, incoming in read_known([each for each in wanted if each not in absent], root, known):
        held = held_from(session, source)
        notes = {note.record["id"]: note.record for note in notes_beside(incoming, held)}
        by_line = NotesByLine(incoming.unmasked)
        for entry in (entry for entry in held if is_as_imported(entry.record)):
            if new := notes.get(entry.id):
                stands = is_current(entry.record, new)
            else:  # Norn 0.1 cut some texts differently, which does not make them wrong.
                stands = "importedWith" not in entry.record and by_line.hold_all_of(entry.record)
            if not stands:
                verdicts[source].outdated.append(entry.row)
        verdicts[source].unheld.extend(map(key_of, notes.keys() - {entry.id for entry in held}))
    return verdicts
