"""Other tools' memories, documents and backups."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui.errors import InputError
from norn_tui.formats.finding import source_of
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record
from norn_tui.operations.backups import ignored_by_git
from norn_tui.operations.drafting import screened, usable_scope
from norn_tui.session import Session
from norn_tui.store.batch import Batch

if TYPE_CHECKING:
    from norn_tui.formats.incoming import IncomingFile, Skipped
    from norn_tui.operations.import_plan import ImportPlan, PlannedChange


@dataclass(frozen=True)
class Imported:
    dry_run: bool
    formats: dict[str, str]  # What each file was taken for.
    changes: "list[PlannedChange]"
    unchanged: int
    skipped: "list[Skipped]"
    kept_from_team: bool  # Notes became private for being personal, in a project that has a team memory.

    @property
    def counts(self) -> dict[str, int]:
        done = Counter(change.action for change in self.changes)
        return {name: done[name] for name in ("created", "updated", "retired")} | {
            "unchanged": self.unchanged
        }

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
            for what, record, scope, _ in self.changes
        ]
        about = {"dryRun": self.dry_run, "formats": self.formats, "scopes": self.scopes}
        return (
            self.counts | about | {"changes": changes, "skipped": [each._asdict() for each in self.skipped]}
        )


def documents(session: Session) -> list[Path]:
    """Return the project's instruction files, rules and ADRs that are not imported yet."""
    from norn_tui.formats import finding

    if session.project is None:
        return []
    found = dict.fromkeys(path.resolve() for path in finding.documents_in(session.project.root))
    filled = {path: [file for file in finding.files_of(path) if file.stat().st_size] for path in found}
    return [path for path, files in filled.items() if not all(_was_imported(session, file) for file in files)]


def import_files(
    session: Session,
    paths: list[Path],
    *,
    dry_run: bool = False,
    scope: str | None = None,
    allow_secret: bool = False,
) -> Imported:
    """Import files and folders as one change. `scope` overrides the scope that each note would get."""
    chosen = usable_scope(session, scope) if scope else None
    has_team = session.default_scope() == "team"
    files = _read(session, [path.expanduser() for path in paths])
    if dry_run:
        plan = _plan(session, files, chosen, allow_secret)
    else:
        with session.write("import") as batch:
            plan = _plan(session, files, chosen, allow_secret)
            _carry_out(plan, batch)
    formats = {incoming.name: incoming.format for incoming in files if incoming.format}
    is_backup = "Norn" in formats.values()
    kept_from_team = (
        has_team
        and not (chosen or is_backup)
        and any(change.action == "created" and change.scope == "private" for change in plan.changes)
    )
    return Imported(dry_run, formats, plan.changes, plan.unchanged, _skipped(files), kept_from_team)


def refresh_document(session: Session, path: Path) -> Imported | None:
    """Import a document again if it was imported before. A relative path starts at the project's root."""
    file = (_root(session) or session.start) / path
    return import_files(session, [file]) if _was_imported(session, file) else None


def _root(session: Session) -> Path | None:
    return session.project.root if session.project else None


def _source(session: Session, path: Path) -> str:
    return source_of(path.resolve(), _root(session))


def _was_imported(session: Session, path: Path) -> bool:
    from norn_tui.operations.import_plan import held_from

    return bool(held_from(session.view, _source(session, path)))


def _read(session: Session, paths: list[Path]) -> "list[IncomingFile]":
    from norn_tui.formats.incoming import IncomingFile
    from norn_tui.formats.reading import read_paths

    deleted = [path for path in paths if not path.exists() and _was_imported(session, path)]
    files = read_paths([path for path in paths if path not in deleted], _root(session))
    ignored = ignored_by_git(session, [each.name for each in files if each.in_project])
    for incoming in files:
        incoming.personal |= incoming.name in ignored
    gone = {
        *(_source(session, path) for path in deleted),
        *(each for path in paths for each in _deleted_under(session, path)),
    }
    return files + [IncomingFile(source, source=source) for source in sorted(gone)]


def _deleted_under(session: Session, folder: Path) -> list[str]:
    """Return the sources that were imported from a folder and are no longer in it."""
    from norn_tui.formats.finding import is_inside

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
        if path.is_relative_to(under) and not os.path.lexists(path) and _source(session, path) == source
    ]


def _plan(
    session: Session, files: "list[IncomingFile]", chosen: Scope | None, allow_secret: bool
) -> "ImportPlan":
    from norn_tui.model.record import MAX_MEMORIES
    from norn_tui.operations.import_plan import ImportPlan

    usable, personal = cache(partial(usable_scope, session)), "private" if session.project else "global"

    def scope_of(own: Scope | None, incoming: "IncomingFile") -> Scope:
        return usable(own or (personal if incoming.personal else None))

    def admitted(record: Record, scope: Scope) -> tuple[Record, Scope]:
        record, allowed = screened(session, record, scope, {}, allow_secret=allow_secret)
        return record, scope if scope == "global" else allowed

    plan = ImportPlan(session.stores, chosen, scope_of, admitted)
    plan.take(files)
    added = sum(change.action == "created" and change.scope == "team" for change in plan.changes)
    if added + session.view.counts("scope").get("team", 0) > MAX_MEMORIES:
        raise InputError(f"That would take the team past the limit of {MAX_MEMORIES:,} memories.")
    return plan


def _carry_out(plan: "ImportPlan", batch: Batch) -> None:
    from norn_tui.operations.import_checks import RETIRED

    for what, record, scope, before in plan.changes:
        if before and what == "updated" and before.record["id"] == record["id"]:
            batch.save(record, scope, before)
            continue
        if before:
            batch.discard(before, RETIRED)
        if what != "retired":
            (batch.reinstate if record["id"] in plan.removed.reasons else batch.save)(record, scope)


def _skipped(files: "list[IncomingFile]") -> "list[Skipped]":
    """Return what was skipped, with secrets masked: a reason may quote a bad value."""
    from norn_tui.screening.secrets import redact

    return [each._replace(reason=redact(each.reason)) for file in files for each in sorted(file.skipped)]
