"""The writes of one action. They commit together, and one undo takes them back."""

from norn_tui import clock
from norn_tui.model.change import Change
from norn_tui.model.lineage import next_version, redated, succeeds
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record, is_live, stub
from norn_tui.store.assignments import Assignment
from norn_tui.store.journal import Trashed
from norn_tui.store.steps import Step
from norn_tui.store.stores import Stores
from norn_tui.store.view import Entry


class Batch:
    """Made by `Session.write`. The view shows the writes only after that block."""

    def __init__(self, stores: Stores, action: str, agent: str, assignment: Assignment | None = None) -> None:
        self.id = (assignment and assignment.batch) or stores.next_batch()
        self.action = assignment.action if assignment else action
        self._is_undoable = bool(assignment) or not (agent or action == "undo")
        self._is_tidy = self.action == "tidy"
        self.touched: dict[str, None] = {}
        self._stores = stores
        self._agent = agent
        self._separated: set[str] = set()
        self._moved: list[Entry] = []
        self._branch = stores.project.branch if stores.project else ""

    def save(self, record: Record, scope: Scope, before: Entry | None = None) -> Record:
        """Add a memory or, given the entry that it was, change or move it. Returns it as stored."""
        if before:
            self.separate(before)
        if before and before.scope != scope:
            self._remove(before, "moved")
            self._moved.append(before)
        if scope == "team":
            record = self._stage(record, before if before and before.scope == scope else None)
        else:
            if before:
                record = redated(record, before.record)
            self._stores.journal_of(scope).put_personal(record)
        self._note(before, Entry(record, scope))
        return record

    def save_merged(self, merged: list[Record], scope: Scope, before: Entry | None) -> None:
        """Save what `merge_record` gave: the memory and, after a conflict, its second text."""
        self.save(merged[0], scope, before)
        for second in merged[1:]:
            self.save(second, scope)

    def discard(self, entry: Entry, reason: str = "forgotten") -> None:
        """Move a memory to the trash."""
        self.separate(entry)
        self._remove(entry, reason)
        if reason == "forgotten":
            self._stores.journal.stop_hiding(entry.record["id"])
            if not self.touched:
                self._stores.journal_of(entry.scope).empty_old_trash()
        self._note(entry, None)

    def hide(self, entry: Entry, replacer: str) -> None:
        """Take a memory out of this project's view, and leave it as it is for everyone else."""
        self.separate(entry)
        self._stores.journal.put_trash(Trashed(entry.record, entry.scope, clock.now(), "replaced", replacer))
        self._note(entry, None)

    def reinstate(self, record: Record, scope: Scope) -> None:
        """Bring back a memory that is not in the view."""
        stores, ids = self._stores, [record["id"]]
        was_hidden = any(item.hidden_by for item in stores.journal.trash(ids))
        for journal in {stores.journal, stores.journal_of(scope)}:
            journal.delete(record["id"], "trash", "removals")
        stored = stores.view.in_file(ids) if scope == "team" else stores.journal_of(scope).personal(ids)
        if was_hidden and is_live(stored.get(record["id"])):
            self._note(None, Entry(record, scope))
        else:
            self.save(record, scope)

    def trash_text(self, entry: Entry) -> None:
        """Put a text in the trash that has no place in the file or the journal any more."""
        self._stores.journal.put_trash(Trashed(entry.record, entry.scope, clock.now(), "dropped"))
        self._note(entry, None)

    def withdraw(self, change: Change) -> None:
        """Drop an unshared change, so that the file's version shows again."""
        stores = self._stores
        theirs, entry = stores.view.in_file([change.id]).get(change.id), stores.view.get(change.id)
        if change.exported and change.is_exported_as(theirs):
            stores.journal.put_change(change._replace(record=change.exported))
        else:
            stores.journal.drop_change(change)
        if theirs and is_live(theirs):
            self._note(entry and entry._replace(record=change.record), Entry(theirs, "team"))
        elif entry:
            self.trash_text(entry)

    def separate(self, entry: Entry) -> None:
        """Store both of two texts that claim one id, before either changes.

        Until then, only the view tells them apart.
        """
        stores, origin = self._stores, entry.origin or entry.record["id"]
        if origin in self._separated:
            return
        self._separated.add(origin)
        for second in stores.view.split_from([origin]):
            journal = stores.journal_of(second.scope)
            if second.scope != "team":
                journal.delete(origin, "personal")
                journal.put_personal(second.record)
            elif (first := stores.view.get(origin)) and (change := self._change(origin, None)):
                journal.put_change(change._replace(record=first.record))
                journal.put_change(Change(change.checkout, change.branch, second.record))

    def keep_copy(self, entry: Entry) -> None:
        """Hold on to a team memory that was said again, since the branch that has it may go."""
        journal = self._stores.journal
        is_kept = any(succeeds(copy, entry.record) for _, copy in journal.committed([entry.record["id"]]))
        if entry.scope == "team" and not (entry.unshared or is_kept):
            journal.keep_committed(entry.record)

    def accept_return(self, entry: Entry) -> None:
        """Give up our forgets of a memory that is live here."""
        for _, forget in self._stores.journal.committed_forgets([entry.record["id"]]):
            self._stores.journal.drop_committed(forget)

    def vouch(self, memory_id: str, scope: Scope, texts: list[str]) -> None:
        """Let risky texts that a person has written reach agents."""
        if texts:
            journal = self._stores.journal_of(scope)
            journal.confirmations.add(memory_id, texts)
            journal.touch(memory_id)

    def confirm(self, entry: Entry, texts: list[str]) -> None:
        """Let risky texts that a person has read reach agents, as a change that can be undone."""
        if texts:
            self._stores.journal_of(entry.scope).confirmations.add(entry.id, texts, self.id)
            self._note_without_change(entry)

    def accept(self, entry: Entry) -> None:
        """Note that a person has looked at a memory, or at its removal, and agrees; or takes that back."""
        if entry.id not in self.touched:
            self._note_without_change(entry)

    def withdraw_judgements(self, batch: str) -> None:
        """Take back what a batch has confirmed, and open the doubts again that it has ended."""
        for journal in self._stores.journals:
            for entry in self._stores.view.by_ids(journal.confirmations.withdraw(batch)):
                self._note_without_change(entry)
            journal.judgements.reopen(batch)

    def announce(self, entry: Entry) -> None:
        """Have open screens show a memory anew, because its flags have changed."""
        self._stores.journal_of(entry.scope).touch(entry.origin or entry.id)

    def clear_up(self) -> None:
        """Clear up after the commit. A move can span two journals, so until now the trash held a copy."""
        for entry in self._moved:
            journal = self._stores.journal_of(entry.scope)
            with journal.database.transaction():
                journal.delete(entry.record["id"], "trash")

    def _remove(self, entry: Entry, reason: str) -> None:
        journal = self._stores.journal_of(entry.scope)
        if entry.scope == "team":
            self._stage(stub(entry.record | {"retired": reason == "retired"}), entry)
        else:
            journal.delete(entry.record["id"], "personal")
        journal.put_trash(Trashed(entry.record, entry.scope, clock.now(), reason))

    def _stage(self, record: Record, before: Entry | None) -> Record:
        """Make `record` this checkout's version of a team memory."""
        stores, memory_id, journal = self._stores, record["id"], self._stores.journal
        theirs = stores.view.in_file([memory_id]).get(memory_id)
        change = self._change(memory_id, before) or Change(stores.checkout, self._branch, record)
        if parent := before.record if before else theirs or change.exported:
            record = next_version(record, parent, self._shared_versions(change, parent, theirs))
        if change.checkout != stores.checkout:
            journal.put_change(change._replace(record=record))
            if change.exported:  # That worktree may commit the old version, so the change waits here too.
                journal.put_change(Change(stores.checkout, self._branch, record, change.exported))
            return record
        if change.exported is None or theirs is None:
            change = change._replace(base=theirs)
        change = change._replace(record=record, branch=self._branch)
        if change.exported or change.over(theirs):
            journal.put_change(change)
        else:
            journal.drop_change(change)
            if not is_live(record) and "order" in record:  # It was shared once, so it could come back.
                journal.keep_committed(record)
        return record

    def _shared_versions(self, change: Change, parent: Record, theirs: Record | None) -> list[Record]:
        """Return the versions of a memory that someone else may have, or come by."""
        journal = self._stores.journal
        found = [
            theirs,
            change.exported,
            change.base,
            *(record for _, record in journal.committed([change.id])),
        ]
        found += [other.record for other in journal.changes([change.id]) if other.checkout != change.checkout]
        if "imported" in parent and "textHistory" not in parent:  # A teammate's import gives the same.
            found.append(parent)
        return [version for version in found if version]

    def _change(self, memory_id: str, before: Entry | None) -> Change | None:
        """Return the change that holds a memory. Another worktree's addition stays that worktree's."""
        changes = self._stores.journal.changes([memory_id])
        if before and before.unshared == "elsewhere":
            return next((change for change in changes if change.is_addition), None)
        return next((change for change in changes if change.checkout == self._stores.checkout), None)

    def _note_without_change(self, entry: Entry) -> None:
        self.announce(entry)
        self._note(entry, entry)

    def _note(self, before: Entry | None, after: Entry | None) -> None:
        old, new = (before or after), (after or before)
        assert old and new
        step = Step(
            self.id,
            clock.now(),
            self.action,
            self._agent,
            before and before.record,
            old.scope,
            after and after.record,
            new.scope,
        )
        # The global journal takes only steps that involve no project's text.
        journal = self._stores.journal_of(new.scope if old.scope == "global" else old.scope)
        journal.steps.add(step, undoable=self._is_undoable)
        judgements = self._stores.journal_of(old.scope).judgements
        if not self._agent and not (self.action == "undo" and before is after):
            judgements.end_overruled([step.id], self.id)
        elif self._agent and before and self._overrules(before.record, after):
            judgements.note_overruled(before.record, before.scope, self._agent)
        self.touched[step.id] = None

    def _overrules(self, before: Record, after: Entry | None) -> bool:
        """Tell whether a person should see an agent's change for more than its being unshared."""
        is_persons = "agent" not in before or "order" in before  # Only an exported record has an order.
        takes_text_away = after is None or after.record["content"] != before["content"]
        return (is_persons and takes_text_away) or (
            self._is_tidy and (after is None or after.scope != "team")
        )
