"""Importing documents, other tools' memories and backups; and a person's choice of what to leave out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core.clients import pointer
from norn_tui.core.model.memory import Memory
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.journal import DocumentRead, Removal
from norn_tui.core.text import plural
from norn_tui.features.importing.formats import finding
from norn_tui.features.importing.formats.notes import IncomingFile, Skipped
from norn_tui.features.importing.import_files import linked, memories_of, read_files, source_of
from norn_tui.features.importing.import_plan import ImportPlan, Options, PlannedChange, key_of
from norn_tui.features.memories.drafting import usable_scope
from norn_tui.session import Session


class LeftOut(NamedTuple):
    """What is not to be imported: files by their names in the preview, and new memories by their ids."""

    files: Collection[str] = ()
    memories: Collection[str] = ()


class PreviewedFile(NamedTuple):
    name: str
    format: str  # Empty if it was not read; `skipped` then says why.
    ticked: bool
    counts: dict[str, int]  # Of created, updated, retired and unchanged memories.
    memories: list[tuple[Memory, bool]]  # The new ones, each with whether it is ticked.
    skipped: list[Skipped]


@dataclass(frozen=True)
class Imported:
    dry_run: bool
    formats: dict[str, str]  # What each file was taken for.
    changes: list[PlannedChange]
    unchanged: int
    skipped: list[Skipped]
    kept_from_team: bool  # Notes became private for being personal, in a project that has a team memory.

    @property
    def counts(self) -> dict[str, int]:
        return _counts(self.changes, self.unchanged)

    @property
    def scopes(self) -> dict[str, int]:
        """Count the new memories that each scope got."""
        return dict(Counter(change.scope for change in self.changes if change.action == "created"))

    @property
    def summary(self) -> str:
        where = ", ".join(f"{count:,} {scope}" for scope, count in self.scopes.items())
        parts = [
            f"{count:,} {name}" + (f" ({where})" if name == "created" else "")
            for name, count in (self.counts | {"skipped": len(self.skipped)}).items()
            if count
        ]
        return f"{'Dry run' if self.dry_run else 'Import'}: {', '.join(parts) or 'no memories found'}."

    def to_json(self) -> dict[str, Any]:
        changes = [
            {"action": what, "id": record["id"], "scope": scope, "content": record["content"]}
            | {key: record[key] for key in ("title", "when") if key in record}
            for what, record, scope, *_ in self.changes
        ]
        about = {"dryRun": self.dry_run, "formats": self.formats, "scopes": self.scopes}
        skipped = [each._asdict() for each in self.skipped]
        return self.counts | about | {"changes": changes, "skipped": skipped}


def documents(session: Session) -> list[Path]:
    """Return the project's instruction files, rules and ADRs that are neither imported nor left out."""
    if session.project is None:
        return []
    read = session.journal.documents()

    def is_settled(file: Path) -> bool:
        if not file.stat().st_size or pointer.is_all_of(file):
            return True
        past = read.get(source := source_of(session, file))
        return bool(memories_of(session, source) or (past and (past.is_left or past.left == past.seen)))

    found = dict.fromkeys(path.resolve() for path in finding.documents_in(session.project.root))
    return [path for path in found if not all(map(is_settled, finding.files_of(path)))]


def import_files(
    session: Session,
    paths: list[Path],
    *,
    dry_run: bool = False,
    scope: str | None = None,
    allow_secret: bool = False,
    left_out: LeftOut | None = None,
) -> Imported:
    """Import files and folders as one change.

    `scope` overrides the scope that each note would get. `left_out` is by default what was left out before.
    """
    chosen = usable_scope(session, scope) if scope else None
    paths = paths if paths or left_out is None else [session.require_project().root]
    every = read_files(session, paths, allow_secret=allow_secret)
    unwanted = left_out or _left_out_earlier(session, every, {source_of(session, path) for path in paths})
    files = [each for each in every if each.name not in unwanted.files]
    link = None if dry_run else partial(linked, session)
    options = Options(chosen, allow_secret, set(map(key_of, unwanted.memories)), link)
    # Planning reads code and history, so it is done before other writers are locked out.
    revision, plan = session.stores.revision(), ImportPlan(session, files, options)
    if not dry_run:
        with session.write("import") as batch:
            if session.stores.revision() != revision:
                plan = ImportPlan(session, files, options)
            _carry_out(plan, batch)
            _save_choice(session, every, plan)
    for file in every if left_out is None else ():
        if file.name in unwanted.files:
            file.skipped.clear()
            file.skip(0, "It was left out of an earlier import. Name it to import it.")
        elif count := len(plan.left_out[file.name]):
            file.skip(0, f"Left out, as was chosen for an earlier import: {plural(count, 'note')}.")
    is_backup = any(note.native and note.scope for file in files for note in file.notes)
    kept_from_team = (
        session.default_scope() == "team"
        and not (chosen or is_backup)
        and any(change.action == "created" and change.scope == "private" for change in plan.changes)
    )
    formats = {file.name: file.format for file in files if file.format}
    skipped = [each for own in _skipped(every, plan).values() for each in own]
    return Imported(dry_run, formats, plan.changes, plan.unchanged.total(), skipped, kept_from_team)


def preview(session: Session, paths: Collection[Path] = ()) -> list[PreviewedFile]:
    """Return what importing these paths, or the project's documents, would do with each file."""
    files = read_files(session, list(paths) or [session.require_project().root])
    unwanted, plan = _left_out_earlier(session, files), ImportPlan(session, files, Options())
    skipped = _skipped(files, plan)
    changes: dict[str, list[PlannedChange]] = {file.name: [] for file in files}
    for change in plan.changes:
        changes[change.file].append(change)
    return [
        PreviewedFile(
            file.name,
            file.format,
            ticked=bool(file.format or file.source) and file.name not in unwanted.files,
            counts=_counts(changes[file.name], plan.unchanged[file.name]),
            memories=[
                (Memory(change.record, change.scope), change.key not in unwanted.memories)
                for change in changes[file.name]
                if change.action == "created"
            ],
            skipped=skipped[file.name],
        )
        for file in files
    ]


def refresh_document(session: Session, path: Path) -> Imported | None:
    """Import a document again if it was imported before. A relative path starts at the project's root."""
    file = (session.project.root if session.project else session.start) / path
    return import_files(session, [file]) if memories_of(session, source_of(session, file)) else None


def _carry_out(plan: ImportPlan, batch: Batch) -> None:
    for action, record, scope, before, *_ in plan.changes:
        if before and action == "updated" and before.id == record["id"]:
            batch.save(record, scope, before)
            continue
        if before:
            batch.discard(before, Removal.RETIRED)
        if action != "retired":
            (batch.reinstate if record["id"] in plan.removed.reasons else batch.save)(record, scope)


def _counts(changes: list[PlannedChange], unchanged: int) -> dict[str, int]:
    done = Counter(change.action for change in changes)
    return {name: done[name] for name in ("created", "updated", "retired")} | {"unchanged": unchanged}


def _skipped(files: list[IncomingFile], plan: ImportPlan) -> dict[str, list[Skipped]]:
    """Return what was skipped in each file, with secrets masked: a reason may quote a bad value."""
    found: dict[str, list[Skipped]] = {file.name: [] for file in files}
    for each in sorted([*plan.skipped, *(each for file in files for each in file.skipped)]):
        found[each.file].append(each._replace(reason=redact(each.reason)))
    return found


def _left_out_earlier(session: Session, files: list[IncomingFile], named: Collection[str] = ()) -> LeftOut:
    """Return what a person left out of these files. A file that they now name is wanted after all."""
    read = session.journal.documents()
    known = [(file, read[file.source]) for file in files if file.source in read]
    return LeftOut(
        {file.name for file, past in known if past.is_left and file.source not in named},
        {key for _, past in known for key in past.left},
    )


def _save_choice(session: Session, files: list[IncomingFile], plan: ImportPlan) -> None:
    """Note which texts these documents had, and which were left out, so that those are not offered again."""
    read, held = session.journal.documents(), session.view.stamps("source")
    for file in (file for file in files if file.source):
        if file.name in plan.left_out:
            seen = sorted(key_of(note.record["id"]) for note in file.notes)
            left = sorted(plan.left_out[file.name])
            read[file.source] = DocumentRead(seen, left, deleted=plan.deleted.get(file.source, ()))
        elif file.source not in held:
            read[file.source] = DocumentRead(is_left=True)
    session.journal.note_documents(read)
