"""Other tools' memories, documents and backups."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from norn_tui.clients import pointer
from norn_tui.errors import InputError
from norn_tui.formats import finding
from norn_tui.formats.incoming import IncomingFile, Skipped
from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import MAX_MEMORIES, Record
from norn_tui.operations.drafting import screened, usable_scope
from norn_tui.operations.import_checks import RETIRED
from norn_tui.operations.import_choice import (
    Left,
    PreviewedFile,
    PreviewedMemory,
    left_earlier,
    remember_choice,
)
from norn_tui.operations.import_files import read_files, source_in, was_imported
from norn_tui.operations.import_links import link_to_code
from norn_tui.operations.import_plan import ImportPlan, PlannedChange
from norn_tui.session import Session
from norn_tui.store.batch import Batch
from norn_tui.text import plural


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
        return (
            self.counts | about | {"changes": changes, "skipped": [each._asdict() for each in self.skipped]}
        )


def documents(session: Session) -> list[Path]:
    """Return the project's instruction files, rules and ADRs that are neither imported nor left by choice."""
    if session.project is None:
        return []
    read = session.journal.documents()

    def is_settled(file: Path) -> bool:
        if not file.stat().st_size or pointer.is_all_of(file):
            return True
        past = read.get(source_in(session, file))
        return was_imported(session, file) or bool(past and (past.is_left or past.left == past.seen))

    found = dict.fromkeys(path.resolve() for path in finding.documents_in(session.project.root))
    return [path for path in found if not all(map(is_settled, finding.files_of(path)))]


def import_files(
    session: Session,
    paths: list[Path],
    *,
    dry_run: bool = False,
    scope: str | None = None,
    allow_secret: bool = False,
    left: Left | None = None,
) -> Imported:
    """Import files and folders as one change.

    `scope` overrides the scope that each note would get. Without `left`, what was left before is left again.
    """
    chosen = usable_scope(session, scope) if scope else None
    paths = paths if paths or left is None else [session.require_project().root]
    has_team = session.default_scope() == "team"
    every = read_files(session, paths, allow_secret=allow_secret)
    if left is None:
        left = left_earlier(session, every, {source_in(session, path) for path in paths})
        _say_what_was_left(every, left)
    files = [each for each in every if each.name not in left.files]
    if dry_run:
        plan = _plan(session, files, chosen, allow_secret, left.memories)
    else:
        for incoming in files:
            link_to_code(session, incoming)
        with session.write("import") as batch:
            plan = _plan(session, files, chosen, allow_secret, left.memories)
            _carry_out(plan, batch)
            remember_choice(session, every, left, session.view.stamps("source"))
    formats = {incoming.name: incoming.format for incoming in files if incoming.format}
    is_backup = "Norn" in formats.values()
    kept_from_team = (
        has_team
        and not (chosen or is_backup)
        and any(change.action == "created" and change.scope == "private" for change in plan.changes)
    )
    return Imported(dry_run, formats, plan.changes, plan.unchanged.total(), _skipped(every), kept_from_team)


def preview(session: Session, paths: list[Path]) -> list[PreviewedFile]:
    """Return what importing these paths, or the project's documents, would do with each file."""
    files = read_files(session, paths or [session.require_project().root])
    left, plan = left_earlier(session, files), _plan(session, files, None, False, ())
    by_file: dict[str, list[PlannedChange]] = {incoming.name: [] for incoming in files}
    for change in plan.changes:
        by_file[change.file].append(change)
    return [
        PreviewedFile(
            each.name,
            each.format,
            ticked=bool(each.format or each.source) and each.name not in left.files,
            counts=_counts(by_file[each.name], plan.unchanged[each.name]),
            memories=[
                PreviewedMemory(Memory(change.record, change.scope), change.record["id"] not in left.memories)
                for change in by_file[each.name]
                if change.action == "created"
            ],
            skipped=[(skipped.line, skipped.reason) for skipped in _skipped([each])],
        )
        for each in files
    ]


def refresh_document(session: Session, path: Path) -> Imported | None:
    """Import a document again if it was imported before. A relative path starts at the project's root."""
    file = (session.project.root if session.project else session.start) / path
    return import_files(session, [file]) if was_imported(session, file) else None


def _counts(changes: list[PlannedChange], unchanged: int) -> dict[str, int]:
    done = Counter(change.action for change in changes)
    return {name: done[name] for name in ("created", "updated", "retired")} | {"unchanged": unchanged}


def _say_what_was_left(files: list[IncomingFile], left: Left) -> None:
    for each in files:
        if each.name in left.files:
            each.skipped.clear()
            each.skip(0, "It was left out of an earlier import. Name it to import it.")
        elif count := sum(note.record["id"] in left.memories for note in each.notes):
            each.skip(0, f"Left out, as was chosen for an earlier import: {plural(count, 'note')}.")


def _plan(
    session: Session,
    files: list[IncomingFile],
    chosen: Scope | None,
    allow_secret: bool,
    left: Collection[str],
) -> ImportPlan:
    usable, personal = cache(partial(usable_scope, session)), "private" if session.project else "global"

    def scope_of(own: Scope | None, incoming: IncomingFile) -> Scope:
        return usable(own or (personal if incoming.personal else None))

    def admitted(record: Record, scope: Scope) -> tuple[Record, Scope]:
        record, allowed = screened(session, record, scope, {}, allow_secret=allow_secret)
        return record, scope if scope == "global" else allowed

    plan = ImportPlan(session, chosen, scope_of, admitted, left)
    plan.take(files)
    added = sum(change.action == "created" and change.scope == "team" for change in plan.changes)
    if added + session.view.counts("scope").get("team", 0) > MAX_MEMORIES:
        raise InputError(f"That would take the team past the limit of {MAX_MEMORIES:,} memories.")
    return plan


def _carry_out(plan: ImportPlan, batch: Batch) -> None:
    for what, record, scope, before, _ in plan.changes:
        if before and what == "updated" and before.record["id"] == record["id"]:
            batch.save(record, scope, before)
            continue
        if before:
            batch.discard(before, RETIRED)
        if what != "retired":
            (batch.reinstate if record["id"] in plan.removed.reasons else batch.save)(record, scope)


def _skipped(files: list[IncomingFile]) -> list[Skipped]:
    """Return what was skipped, with secrets masked: a reason may quote a bad value."""
    from norn_tui.screening.secrets import redact

    return [each._replace(reason=redact(each.reason)) for file in files for each in sorted(file.skipped)]
