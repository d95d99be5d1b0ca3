"""Following exported records into commits."""

from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import moved_to
from norn_tui.core.model.merge import Records, merge_record
from norn_tui.core.model.record import Record
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.history import FileHistory
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.project import Project
from norn_tui.core.store.view import View


def follow_exports(project: Project, journal: Journal, view: View, patience: float) -> bool:
    """Adopt edits by hand to exported records, and end the changes that a commit now holds.

    Git is read before the journal is locked. Returns False if commits are left for the next call.
    """
    waiting = journal.exported()
    at_head: Records = {}
    committed: dict[tuple[str, str], tuple[str, Records]] = {}
    seen = set(journal.database.get("tips", []))  # The commits that have been searched before.
    tips, unread = [], []
    if project.repository:
        history = FileHistory(project)
        tips, head = history.git.tips(), history.git.resolve("HEAD")
        # Whatever this clone committed, a reflog names. Tips that were read before hold nothing newer.
        unread = [*filter(None, [head]), *(tip for tip in tips if tip not in seen and tip != head)]
        left, blobs = waiting, set()
        while left and unread and not history.has_read_enough():
            commit = unread.pop(0)
            if (blob := history.git.blob_at(commit)) not in blobs:
                blobs.add(blob)
                records = history.find(blob, [change.exported for change in left if change.exported])
                at_head = records if commit == head else at_head
                held = [change for change in left if change.is_exported_as(records.get(change.id))]
                committed |= {(change.id, change.checkout): (commit, records) for change in held}
                left = [change for change in left if (change.id, change.checkout) not in committed]
        unread = unread if left else []

    with journal.database.transaction(patience=patience):
        exported = {(change.id, change.checkout): change.exported for change in waiting}
        in_file = view.in_file(change.id for change in waiting)
        for change in journal.exported():
            key = change.id, change.checkout
            if change.exported != exported.get(key):  # Exported again meanwhile.
                continue
            if key in committed:
                _end(journal, change, *committed[key])
            elif change.checkout == project.checkout and (theirs := in_file.get(change.id)):
                _touch_up(journal, view, change, theirs, at_head.get(change.id))
        if (read := set(tips) - set(unread)) != seen:
            journal.database.set("tips", sorted(read))
    return not unread


def _touch_up(journal: Journal, view: View, change: Change, theirs: Record, committed: Record | None) -> None:
    """Take the file's version for ours, where a person or a merge has changed it since the export."""
    assert change.exported
    is_redated = theirs["updatedAt"] > change.exported["updatedAt"] and change.may_be_touch_up(theirs)
    if theirs == change.exported or not (
        change.is_exported_as(theirs) or (is_redated and theirs != committed)
    ):
        return
    if moved := moved_to(theirs, change.exported):
        if change.record != change.exported:
            return
        for second in view.in_file([moved]).values():
            journal.put_change(Change(change.checkout, change.branch, second, exported=second))
    merged = merge_record(change.exported, change.record, theirs)
    if len(merged) == 1:  # Otherwise it conflicts with a later edit, and the view goes on showing both.
        journal.put_change(change._replace(record=merged[0], exported=theirs))


def _end(journal: Journal, change: Change, commit: str, records: Records) -> None:
    """Swap a change for a copy of what was committed. An edit made since the export stays a change."""
    assert change.exported
    journal.doubts.delete(change.id, Kind.NEW)
    journal.keep_committed(records[change.id], commit)
    if moved := records.get(moved_to(records[change.id], change.exported) or ""):
        journal.keep_committed(moved, commit)
    if change.record == change.exported:
        journal.drop_change(change)
    else:
        journal.put_change(change._replace(base=change.exported, exported=None))
