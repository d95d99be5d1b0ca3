"""Memories that their document no longer backs: those that a dry run of its import replaces or retires.

Every hook asks, so a document is read only when it or its memories have changed. Otherwise the check costs a
stat for each document, and loads no parser.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.model.imported import Checksums, is_inside, same_words
from norn_tui.core.model.record import Record
from norn_tui.core.store.view import Entry
from norn_tui.session import Session


class _Verdict(NamedTuple):
    stamp: str  # Differs whenever the document or its memories do.
    outdated: list[int]  # Rows.
    new: list[str]  # The keys of the notes that an import would add.


class ChangedDocument(NamedTuple):
    source: str
    outdated: list[Entry]
    new: int  # Notes that have come since this clone last imported it.


def outdated_rows(session: Session, sources: Collection[str] | None) -> set[int]:
    """Return the outdated memories of these documents, or of all."""
    return {row for verdict in _verdicts(session, sources).values() for row in verdict.outdated}


def changed_documents(session: Session) -> list[ChangedDocument]:
    """Return the documents that are worth importing again."""
    verdicts = _verdicts(session, None)
    read = session.journal.documents() if any(each.new for each in verdicts.values()) else {}
    found = []
    for source, verdict in sorted(verdicts.items()):
        new = len({*verdict.new} - {*read[source].seen}) if source in read else 0
        if verdict.outdated or new:
            found.append(ChangedDocument(source, session.view.entries(verdict.outdated), new))
    return found


def _verdicts(session: Session, sources: Collection[str] | None) -> dict[str, _Verdict]:
    project, view = session.project, session.view
    if project is None or not (held := view.stamps("source", sources)):
        return {}
    cached, stamps = view.cached("documents") or {}, {}
    for source in filter(is_inside, held):
        with suppress(OSError, ValueError):  # The name comes from memory.json, and may be no path.
            stamps[source] = f"{held[source]} {files.signature(project.root / source)}"
    verdicts = {source: _Verdict(*cached.get(source, ("", [], []))) for source in stamps}
    if changed := {source: stamp for source, stamp in stamps.items() if verdicts[source].stamp != stamp}:
        from norn_tui.core.git.runner import noting_failure

        verdicts = {source: each for source, each in verdicts.items() if source not in changed}
        with noting_failure(session.notices):
            verdicts |= _dry_run(session, changed)
            kept = {} if sources is None else cached
            view.cache("documents", kept | {source: tuple(each) for source, each in verdicts.items()})
    return verdicts


def _dry_run(session: Session, stamps: dict[str, str]) -> dict[str, _Verdict]:
    from norn_tui.features.importing.import_files import known_documents, read_files
    from norn_tui.features.importing.import_plan import ImportPlan, Options

    root = session.require_project().root
    paths = [root / source for source in known_documents(session) if source in stamps]
    read = [file for file in read_files(session, paths, strict=False) if file.source in stamps]
    verdicts = {source: _Verdict(stamp, [], []) for source, stamp in stamps.items()}
    for change in ImportPlan(session, read, Options(only_compare=True)).changes:
        if change.before is None:
            verdicts[change.file].new.append(change.key)
        elif change.action == "retired" or not _means_the_same(change.before.record, change.record):
            verdicts[change.before.record["source"]].outdated.append(change.before.row)
    return verdicts


def _means_the_same(old: Record, new: Record) -> bool:
    """Tell whether an update changes no more than a memory's headings and line width."""
    if old["id"] != new["id"] or ("expiresAt" in new and "expiresAt" not in old):
        return False
    # Without checksums, the headings are part of the text. The id still says that the words are the same.
    was = Checksums.of(old).conditions
    return not was or (was == Checksums.of(new).conditions and same_words(old["content"], new["content"]))
