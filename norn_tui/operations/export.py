"""Sharing: writing this checkout's changes to memory.json."""

import os
from collections.abc import Sequence
from pathlib import Path

from norn_tui.errors import NotFoundError
from norn_tui.git.excluding import ignored
from norn_tui.git.tracked_file import TrackedFile
from norn_tui.model.change import Change
from norn_tui.model.difference import Difference
from norn_tui.model.ids import matching, resolve
from norn_tui.model.memory import Memory
from norn_tui.model.record import Record
from norn_tui.operations import overruled
from norn_tui.operations.lookup import find_entry
from norn_tui.operations.trust import change_as_shown, confirm_shown, memory_of
from norn_tui.session import Session
from norn_tui.store import readable_copy
from norn_tui.store.export import Picker, export_automatically, export_changes, note_export


def export(
    session: Session,
    prefixes: Sequence[str],
    *,
    automatic: bool = False,
    shown: Sequence[Memory] = (),
    without: Sequence[str] = (),
) -> list[Difference]:
    """Write the unshared changes, or just these, to the file; and confirm the `shown` memories."""
    project = session.require_project()
    chosen, held_back = unshared_ids(session, prefixes), unshared_ids(session, without)
    confirm_shown(session, shown)
    if automatic:
        written = export_automatically(session.stores, project, _left_out(session))
        session.has_committed = True
    else:
        written = export_picked(
            session, lambda change, _: (not prefixes or change.id in chosen) and change.id not in held_back
        )
    return [change_as_shown(session, change) for change in written]


def export_picked(session: Session, takes: Picker) -> list[Difference]:
    """Write the changes that `takes` picks, as an export that can be undone until it is committed."""
    passed_over = set[str]()

    def noting(change: Change, theirs: Record | None) -> bool:
        if not (is_taken := takes(change, theirs)):
            passed_over.add(change.id)
        return is_taken

    written = export_changes(session.stores, session.require_project(), noting)
    session.has_committed = True
    if not session.actor.agent:
        with session.journal.database.transaction():
            session.journal.database.set(_key(session), [session.stores.next_batch(), sorted(passed_over)])
    if written:
        session.last_batch = note_export(session.stores, written, session.actor.agent)
        if not session.actor.agent:
            overruled.accept(session, [change.id for change in written], session.last_batch)
    return written


def waiting_to_share(session: Session, prefixes: Sequence[str]) -> list[Memory]:
    """Return the unconfirmed memories that an export, of all changes or of these, would write."""
    chosen = unshared_ids(session, prefixes)
    entries = session.visible(session.view.entries(session.view.waiting_rows()))
    ours = [entry for entry in entries if entry.unshared == "here" and (not prefixes or entry.id in chosen)]
    return [memory_of(session, entry) for entry in ours]


def is_unshared(session: Session, ids: Sequence[str]) -> bool:
    """Tell whether a change to any of these memories, given by whole ids, waits for an export."""
    return not set(ids).isdisjoint(change.id for change in unshared(session))


def export_for_commit(session: Session) -> list[Difference]:
    """Export and stage for the pre-commit hook, unless this commit should hold only what it does."""
    project = session.project
    if not (project and project.repository and project.branch and project.file.exists()):
        return []
    # `git commit PATH` works on a temporary index; what is staged there, the next commit would revert.
    is_partial = Path(os.environ.get("GIT_INDEX_FILE", "")).name.startswith("next-index")
    if is_partial or project.repository.is_mid_operation():
        return []
    written = export(session, (), automatic=True)
    is_exported = session.read(lambda: _file_holds_an_export(session))
    if is_exported:
        TrackedFile(project.repository, project.file).stage()
        copy = readable_copy.beside(project.file)
        if readable_copy.is_kept(project.file) and not ignored(project.repository, [copy]):
            TrackedFile(project.repository, copy).stage()
    return written


def unshared(session: Session) -> list[Difference]:
    """Return what a person's export would write."""
    changes = session.stores.own_changes()
    in_file = session.view.in_file(change.id for change in changes)
    records = (record for change in changes for record in change.over(in_file.get(change.id)))
    return [Difference(in_file.get(record["id"]), record) for record in records]


def unshared_ids(session: Session, prefixes: Sequence[str]) -> set[str]:
    """Return the ids of the unshared changes that these name, and of those that belong with them."""
    waiting = [difference.id for difference in unshared(session)] if prefixes else []
    for prefix in prefixes:
        if not matching(prefix, waiting):
            scope = find_entry(session, prefix).scope
            raise NotFoundError(
                f"The {scope} memory {prefix} has no unshared change in this checkout.",
                "`norn status` lists those that do.",
            )
    ids = {resolve(prefix, waiting) for prefix in prefixes}
    entries = session.view.by_ids(ids)
    # A replacement is one change to two memories.
    replaced = {old for entry in entries for old in entry.record.get("replaces", ())}
    return ids | {entry.origin for entry in entries} | replaced


def _left_out(session: Session) -> set[str]:
    """Return the changes that a person's last export left out, and that they have not touched since."""
    since, ids = session.journal.database.get(_key(session), ["", []])
    writes = session.journal.steps.writes(ids)
    return {
        key
        for key in ids
        if not any(
            each.batch > since and not each.agent and each.action != "undo" for each in writes.get(key, ())
        )
    }


def _key(session: Session) -> str:
    return f"left out in {session.stores.checkout}"


def _file_holds_an_export(session: Session) -> bool:
    changes = session.journal.exported()
    in_file = session.view.in_file(change.id for change in changes)
    return any(change.is_exported_as(in_file.get(change.id)) for change in changes)
