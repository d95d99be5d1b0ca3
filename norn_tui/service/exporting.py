"""Sharing: writing this checkout's changes to memory.json."""

import os
from pathlib import Path

from norn_tui.db import BRIEF, PATIENT, rebuilding_if_damaged
from norn_tui.errors import NotFoundError
from norn_tui.model.change import Change
from norn_tui.model.difference import Difference
from norn_tui.model.record import Record
from norn_tui.service.session import Session, action, matching, resolve


class Exporting(Session):
    @action
    def export(self, *ids: str, automatic: bool = False) -> list[Difference]:
        """Write the unshared changes, or just these, to the file. A person's export also confirms them.

        An automatic one takes only what was done on this branch and has not been in the file before.
        """
        from norn_tui.store.export import export

        project = self._require_project()
        branch, chosen = project.branch, self._unshared_ids(ids)

        def takes(change: Change, theirs: Record | None) -> bool:
            if automatic:
                return change.branch == branch and not change.has_left_the_file(theirs)
            return not ids or change.id in chosen

        confirms = not automatic and not self._actor.agent
        written = export(
            self._stores, project, takes, confirms=confirms, patience=BRIEF if automatic else PATIENT
        )
        self._thread.has_committed = True
        rebuilding_if_damaged(self._stores.refresh, self._view.database)
        return written

    @action
    def export_for_commit(self) -> list[Difference]:
        """The pre-commit hook's work: export and stage, unless this commit should hold only what it does."""
        from norn_tui.git.tracked_file import TrackedFile

        project = self.project
        # `git commit PATH` works on a temporary index; what is staged there, the next commit would revert.
        is_partial = Path(os.environ.get("GIT_INDEX_FILE", "")).name.startswith("next-index")
        if not (project and project.repository and project.branch and project.file.exists()):
            return []
        if is_partial or project.repository.is_mid_operation():
            return []
        written = self.export(automatic=True)
        changes = self._stores.journal.exported()
        in_file = self._view.in_file(change.id for change in changes)
        if any(change.is_exported_as(in_file.get(change.id)) for change in changes):
            TrackedFile(project.repository, project.file).stage()
        return written

    def _own_changes(self, ids: list[str] | None = None) -> list[Change]:
        return [
            change for change in self._stores.journal.changes(ids) if change.checkout == self._stores.checkout
        ]

    def _unshared(self) -> list[Difference]:
        """What a person's export would write."""
        changes = self._own_changes()
        in_file = self._view.in_file(change.id for change in changes)
        records = (record for change in changes for record in change.over(in_file.get(change.id)))
        return [Difference(in_file.get(record["id"]), record) for record in records]

    def _unshared_ids(self, prefixes: tuple[str, ...]) -> set[str]:
        waiting = [difference.id for difference in self._unshared()] if prefixes else []
        for prefix in prefixes:
            if not matching(prefix, waiting):
                entry = self._entry(prefix)
                raise NotFoundError(
                    f"The {entry.scope} memory {prefix} has no unshared change in this checkout.",
                    "`norn status` lists those that do.",
                )
        ids = {resolve(prefix, waiting) for prefix in prefixes}
        entries = self._view.by_ids(ids)
        # A replacement is one change to two memories.
        replaced = {old for entry in entries for old in entry.record.get("replaces", ())}
        return ids | {entry.origin for entry in entries} | replaced
