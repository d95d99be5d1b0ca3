"""Other tools' memories, documents and backups."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui.errors import InputError
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record
from norn_tui.service.backups import Backups
from norn_tui.service.session import action
from norn_tui.service.writing import Writing
from norn_tui.store.batch import Batch

if TYPE_CHECKING:
    from norn_tui.formats.incoming import Incoming, Skipped
    from norn_tui.service.import_plan import Move, Plan

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Imported:
    dry_run: bool
    formats: dict[str, str]  # What each file was taken for.
    changes: "list[Move]"
    unchanged: int
    skipped: "list[Skipped]"

    @property
    def counts(self) -> dict[str, int]:
        done = Counter(change.action for change in self.changes)
        return {name: done[name] for name in ("created", "updated", "retired")} | {
            "unchanged": self.unchanged
        }

    @property
    def scopes(self) -> dict[str, int]:
        """How many new memories each scope got."""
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


class Importing(Writing, Backups):
    @action
    def documents(self) -> list[Path]:
        """The project's instruction files, and folders of rules and ADRs, that are not imported yet."""
        from norn_tui.formats import finding

        if self.project is None:
            return []
        found = dict.fromkeys(path.resolve() for path in finding.documents_in(self.project.root))
        filled = {path: [file for file in finding.files_of(path) if file.stat().st_size] for path in found}
        return [path for path, files in filled.items() if not all(map(self._was_imported, files))]

    @action
    def import_files(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        dry_run: bool = False,
        scope: str | None = None,
        allow_secret: bool = False,
    ) -> Imported:
        """Import files and folders as one change. `scope` overrides the scope that each note would get."""
        chosen = self._scope(scope) if scope else None
        named = [paths] if isinstance(paths, str | os.PathLike) else paths
        files = self._read([Path(path).expanduser() for path in named])
        if dry_run:
            plan = self._plan(files, chosen, allow_secret)
        else:
            with self._writing("import") as batch:
                plan = self._plan(files, chosen, allow_secret)
                _carry_out(plan, batch)
        formats = {incoming.name: incoming.format for incoming in files if incoming.format}
        return Imported(dry_run, formats, plan.moves, plan.unchanged, _skipped(files))

    @action
    def refresh_document(self, path: AnyPath) -> Imported | None:
        """Import a document again if it was imported before. A relative path starts at the project's root."""
        file = (self._root or self._locator.start) / path
        return self.import_files([file]) if self._was_imported(file) else None

    @property
    def _root(self) -> Path | None:
        return self.project.root if self.project else None

    def _source(self, path: Path) -> str:
        from norn_tui.formats.finding import source_of

        return source_of(path.resolve(), self._root)

    def _was_imported(self, path: Path) -> bool:
        from norn_tui.service.import_plan import held_from

        return bool(held_from(self._view, self._source(path)))

    def _read(self, paths: list[Path]) -> "list[Incoming]":
        from norn_tui.formats.incoming import Incoming
        from norn_tui.formats.reading import read_paths

        deleted = [path for path in paths if not path.exists() and self._was_imported(path)]
        files = read_paths([path for path in paths if path not in deleted], self._root)
        ignored = self._ignored([each.name for each in files if each.in_project])
        for incoming in files:
            incoming.personal |= incoming.name in ignored
        gone = {*map(self._source, deleted), *(each for path in paths for each in self._deleted_under(path))}
        return files + [Incoming(source, source=source) for source in sorted(gone)]

    def _deleted_under(self, folder: Path) -> list[str]:
        """The sources that were imported from a folder and are no longer in it."""
        from norn_tui.formats.finding import is_inside

        if not folder.is_dir():
            return []
        under, root = folder.resolve(), self._root
        # Of a file outside the project only the name is known, so it is sought at the top of the folder.
        known = {
            source: root / source if root and is_inside(source) else under / source.rpartition("/")[2]
            for source in self._view.counts("source")
        }
        return [
            source
            for source, path in known.items()
            if path.is_relative_to(under) and not os.path.lexists(path) and self._source(path) == source
        ]

    def _plan(self, files: "list[Incoming]", chosen: Scope | None, allow_secret: bool) -> "Plan":
        from norn_tui.model.memory_file import MAX_MEMORIES
        from norn_tui.service.import_plan import Plan

        usable, personal = cache(self._scope), "private" if self.project else "global"

        def scope_of(own: Scope | None, incoming: "Incoming") -> Scope:
            return usable(own or (personal if incoming.personal else None))

        def screened(record: Record, scope: Scope) -> tuple[Record, Scope]:
            record, allowed = self._screened(record, scope, {}, allow_secret=allow_secret)
            return record, scope if scope == "global" else allowed

        plan = Plan(self._stores, chosen, scope_of, screened)
        plan.take(files)
        added = sum(move.action == "created" and move.scope == "team" for move in plan.moves)
        if added + self._view.counts("scope").get("team", 0) > MAX_MEMORIES:
            raise InputError(f"That would take the team past the limit of {MAX_MEMORIES:,} memories.")
        return plan


def _carry_out(plan: "Plan", batch: Batch) -> None:
    from norn_tui.service.import_checks import RETIRED

    for what, record, scope, before in plan.moves:
        if before and what == "updated" and before.record["id"] == record["id"]:
            batch.save(record, scope, before)
            continue
        if before:
            batch.discard(before, RETIRED)
        if what != "retired":
            (batch.reinstate if record["id"] in plan.removed.reasons else batch.save)(record, scope)


def _skipped(files: "list[Incoming]") -> "list[Skipped]":
    """A reason may quote a bad value, and that value may be a secret."""
    from norn_tui.screening.secrets import redact

    return [each._replace(reason=redact(each.reason)) for file in files for each in sorted(file.skipped)]
