"""The writes of one call. They commit together, and one undo takes them back."""

from norn_tui.core import clock
from norn_tui.core.model.change import Change, displaced_id
from norn_tui.core.model.imported import global_id
from norn_tui.core.model.lineage import next_version, redated, succeeds
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.record import Record, is_live, new_id, stub
from norn_tui.core.store.doubts import UNANSWERED, Kind
from norn_tui.core.store.journal import Journal, Removal, Trashed
from norn_tui.core.store.others import refusal
from norn_tui.core.store.steps import Step, Writer
from norn_tui.core.store.stores import Stores
from norn_tui.core.store.view import Entry


class Batch:
    """Made by `Session.write`. The view shows the writes only after that block."""

    def __init__(self, stores: Stores, action: str, writer: Writer, batch: str | None = None) -> None:
        """Begin a batch, or go on with one. An agent goes on with the seed or tidy that it asked for."""
        assignments = stores.journal.steps.assignments() if writer.agent else []
        self._assignment = work = next((each for each in assignments if each.covers(writer)), None)
        self.id = batch or (work and work.batch) or stores.next_batch()
        self.touched: dict[str, None] = {}  # The ids of the memories that it has changed.
        self.is_empty = True
        self._stores, self._action, self._writer = stores, action, writer
        self._branch = stores.project.branch if stores.project else ""
        self._separated: set[str] = set()
        self._moved: list[Entry] = []
        self._agents_team_writes: list[Entry] = []
        self._took_personal = False

    def save(self, record: Record, scope: Scope, before: Entry | None = None) -> Record:
        """Add a memory or, given the entry that it was, change or move it. Returns it as stored."""
        if before:
            self.separate(before)
        if before and before.scope != scope:
            self._remove(before, Removal.MOVED)
            self._moved.append(before)
            record = record | {"id": self._id_after_move(record, scope)}
        if scope == "team":
            record = self._stage(record, before if before and before.scope == scope else None)
        else:
            record = redated(record, before.record) if before else record
            self._stores.journal_of(scope).put_personal(record)
        self._log(before, Entry(record, scope))
        return record

    def save_merged(self, merged: list[Record], scope: Scope, before: Entry | None) -> Record:
        """Save what `merge_record` gave: the memory and, after a conflict, its second text."""
        saved = self.save(merged[0], scope, before)
        for second in merged[1:]:
            self.save(second, scope)
        return saved

    def discard(self, entry: Entry, reason: Removal = Removal.FORGOTTEN) -> None:
        """Move a memory to the trash."""
        self.separate(entry)
        self._remove(entry, reason)
        if reason in (Removal.FORGOTTEN, Removal.DROPPED):
            self._stores.journal.stop_hiding(entry.id)
            if not self.touched:
                self._stores.journal_of(entry.scope).empty_old_trash(self._in_use)
        self._log(entry, None)

    def hide(self, entry: Entry, replacer: str) -> None:
        """Take a memory out of this project's view, and leave it as it is for everyone else."""
        self.separate(entry)
        item = Trashed(entry.record, entry.scope, clock.now(), Removal.REPLACED, replacer)
        self._stores.journal.put_trash(item)
        self._log(entry, None)

    def reinstate(self, record: Record, scope: Scope) -> None:
        """Bring back a memory that is not in the view."""
        stores, ids = self._stores, [record["id"]]
        was_hidden = any(item.hidden_by for item in stores.journal.trash(ids))
        for journal in {stores.journal, stores.journal_of(scope)}:
            for item in journal.trash(ids):  # Undo puts it back as it was, with its reason.
                journal.doubts.add(item.id, Kind.REVERSAL, ["trashed", tuple(item)], self.id)
            journal.delete(record["id"], "trash", "removals")
        stored = stores.view.in_file(ids) if scope == "team" else stores.journal_of(scope).personal(ids)
        if was_hidden and is_live(stored.get(record["id"])):  # It is still stored, so nothing is written.
            self.note_answer(Entry(record, scope))
            self.touched[record["id"]] = None
        else:
            self.save(record, scope)

    def withdraw(self, change: Change) -> None:
        """Drop a whole unshared change, so that the file's version shows again."""
        stores, journal = self._stores, self._stores.journal
        theirs, entry = stores.view.in_file([change.id]).get(change.id), stores.team_entry(change.id)
        if change.exported and change.is_exported_as(theirs):
            journal.put_change(change._replace(record=change.exported))
        else:
            journal.drop_change(change)
        if theirs and is_live(theirs):
            journal.delete(change.id, "trash", "removals")
            shown = {"id": entry.id if entry else change.id}
            self._log(entry and entry._replace(record=change.record | shown), Entry(theirs | shown, "team"))
        elif entry:
            journal.put_trash(Trashed(entry.record, "team", clock.now(), Removal.DROPPED))
            self._log(entry, None)

    def separate(self, entry: Entry) -> None:
        """Store both texts of a change that conflicts with the file. Until then, only the view has two."""
        if entry.home:  # Every write to a stored memory comes through here.
            raise refusal(self._stores.project, entry.home, entry.id)
        stores, origin = self._stores, entry.origin or entry.id
        if entry.scope != "team" or origin in self._separated:
            return
        self._separated.add(origin)
        seconds = [each for each in stores.view.split_from([origin]) if each.file_id != origin]
        if seconds and (first := stores.team_entry(origin)) and (change := self._change(origin, None)):
            stores.journal.put_change(change._replace(record=first.record | {"id": origin}))
            for second in seconds:
                stores.journal.put_change(Change(change.checkout, change.branch, second.record))
                for held in stores.journal.doubts.open(Kind.HELD, ids=[origin]):
                    stores.journal.doubts.add(second.id, Kind.HELD, held.data)

    def keep_copy(self, entry: Entry) -> None:
        """Keep a copy of a team memory that was remembered again, since the branch that has it may go."""
        journal = self._stores.journal
        is_kept = any(succeeds(copy, entry.record) for _, copy in journal.committed([entry.id]))
        if entry.scope == "team" and not (entry.unshared or entry.origin or is_kept):
            journal.keep_committed(entry.record)

    def add_doubt(self, entry: Entry, kind: Kind, data: object = None) -> None:
        journal = self._stores.journal_of(entry.scope)
        journal.doubts.add(entry.file_id if kind == Kind.HELD else entry.id, kind, data, self.id)
        journal.touch(entry.origin or entry.id)  # Its flags may have changed.

    def end_doubts(self, entry: Entry, *kinds: Kind, at: str = "") -> None:
        for journal in self._stores.journals:
            journal.doubts.end({entry.id, entry.origin}, kinds, self.id, at)
        self._stores.journal_of(entry.scope).touch(entry.origin or entry.id)

    def note_answer(self, entry: Entry) -> None:
        """Log a person's answer that leaves the memory as it is, so that undo finds it."""
        if entry.id not in self.touched:
            self._add_step(entry, entry)

    def on_undo(self, about: Entry, what: str, data: object) -> None:
        """Keep what undo needs to reverse an effect other than on a memory. `undo.py` knows each `what`."""
        self._stores.journal_of(about.scope).doubts.add(about.id, Kind.REVERSAL, [what, data], self.id)

    def finish(self) -> None:
        """Make the last writes before the commit."""
        steps = self._stores.journal.steps
        for entry in self._agents_team_writes if self._took_personal else ():
            self._hold(entry)
        if (work := self._assignment) and self.touched:
            begun = work._replace(batch=self.id, conversation=work.conversation or self._writer.conversation)
            if begun != work:
                steps.set_assignments([begun if each == work else each for each in steps.assignments()])
        elif self._action in ("confirm", "drop") and (assignments := steps.assignments()):
            # Where a client names no conversation, its seed or tidy lasts until a person answers in Review.
            steps.set_assignments([each if each.shell else each._replace(agent="") for each in assignments])

    def clear_up(self) -> None:
        """Clear up after the commit. A move can span two journals, so until now the trash held a copy."""
        for entry in self._moved:
            journal = self._stores.journal_of(entry.scope)
            with journal.database.transaction():
                journal.delete(entry.id, "trash")

    def _id_after_move(self, record: Record, scope: Scope) -> str:
        """Return a memory's id in its new scope: another, if it would take another memory's place there."""
        own, view, project = str(record["id"]), self._stores.view, self._stores.project
        if scope == "global" and "imported" in record:  # Other projects may have this hash of its text.
            moved = global_id(project.key if project else "", own)  # The next import knows it by this.
            return new_id() if view.get(moved) else moved
        return new_id() if scope == "team" and view.get(displaced_id(own)) else own

    def _in_use(self, ids: list[str]) -> set[str]:
        """Return those of `ids` that are live again, here or in another worktree, or that Review shows."""
        stores = self._stores
        changed = {change.id for change in stores.journal.changes(ids) if is_live(change.record)}
        overruled = {doubt.id for doubt in stores.doubts(Kind.OVERRULED, ids=ids)}
        return {entry.id for entry in stores.view.by_ids(ids)} | changed | overruled

    def _remove(self, entry: Entry, reason: Removal) -> None:
        journal = self._stores.journal_of(entry.scope)
        if entry.scope == "team":
            self._stage(stub(entry.record | {"retired": reason == Removal.RETIRED}), entry)
        else:
            journal.delete(entry.id, "personal")
        journal.put_trash(Trashed(entry.record, entry.scope, clock.now(), reason))

    def _stage(self, record: Record, before: Entry | None) -> Record:
        """Make `record` this checkout's version of a team memory."""
        if before and before.file_id != before.id:
            own = {"id": before.file_id}
            in_file = before._replace(record=before.record | own, origin="")
            return self._stage(record | own, in_file) | {"id": before.id}
        stores, memory_id, journal = self._stores, record["id"], self._stores.journal
        if self._action == "remember" and before is None:  # Its id is new, so there is nothing to look up.
            journal.put_change(Change(stores.checkout, self._branch, record))
            return record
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
        # A change belongs to the branch on which its text was written or restored.
        texts = {each["content"] for each in (record, change.record, parent or record)}
        if len(texts) > 1 or change.record == change.exported:
            change = change._replace(branch=self._branch)
        change = change._replace(record=record)
        if change.exported or change.over(theirs):
            journal.put_change(change)
        else:
            journal.drop_change(change)
            # It was shared once, so git could bring it back. An undone restore is no such forget.
            if not is_live(record) and "order" in record and self._action != "undo":
                journal.keep_committed(record)
        return record

    def _shared_versions(self, change: Change, parent: Record, theirs: Record | None) -> list[Record]:
        """Return the versions of a memory that someone else may have, or come by."""
        journal = self._stores.journal
        found = [theirs, change.exported, change.base]
        found += [record for _, record in journal.committed([change.id])]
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

    def _log(self, before: Entry | None, after: Entry | None) -> None:
        """Log a write, and give the change its state."""
        journal, step = self._add_step(before, after)
        self.touched[step.id] = None
        if kind := self._needs_review(step):
            journal.doubts.add(step.id, kind, None, self.id, step.at)
        if self._writer.agent:
            self._watch_agent(before, after)
        elif (entry := before or after) and (kinds := _decided_by(step)):
            self.end_doubts(entry, *kinds)

    def _add_step(self, before: Entry | None, after: Entry | None) -> tuple[Journal, Step]:
        old, new, work = (before or after), (after or before), self._assignment
        assert old and new
        agent, conversation, _ = self._writer
        versions = before and before.record, old.scope, after and after.record, new.scope
        action = work.action if work else self._action
        step = Step(self.id, clock.now(), action, agent, *versions, conversation)
        # The global journal takes only steps that involve no project's text.
        journal = self._stores.journal_of(new.scope if old.scope == "global" else old.scope)
        journal.steps.add(step, undoable=bool(work) or not (agent or self._action == "undo"))
        self.is_empty = False
        return journal, step

    def _needs_review(self, step: Step) -> Kind | None:
        is_team = step.after is not None and step.after_scope == "team"
        if not step.agent:
            is_adopted = step.action == "adopt" and "agent" in (step.after or ())
            is_brought_in = is_adopted or step.action == "import"
            return Kind.NEW if is_brought_in and step.after_scope == "team" else None
        earlier = step.before or (self._action == "restore" and step.after)
        if not earlier or self._action == "wrong":  # A dispute overrules no one.
            return Kind.NEW if is_team else None
        is_persons = "agent" not in earlier or "order" in earlier  # Only an exported record has an order.
        is_persons = is_persons or any(each.steps.has_persons_step(step.id) for each in self._stores.journals)
        return Kind.OVERRULED if is_persons or (step.action == "tidy" and not is_team) else Kind.NEW

    def _watch_agent(self, before: Entry | None, after: Entry | None) -> None:
        """Hold back what an agent brings into the team from a personal memory, or puts in place of one."""
        if before and (after is None or after.scope != before.scope):
            held = self._stores.journal.doubts.open(Kind.HELD, ids=[before.file_id])
            self._took_personal |= before.scope != "team" or bool(held)
        if after and after.scope == "team":
            entry = after._replace(origin=before.origin if before else "")
            if self._was_personal(before, entry):
                self._hold(entry)
            else:
                self._agents_team_writes.append(entry)

    def _was_personal(self, before: Entry | None, entry: Entry) -> bool:
        """Tell whether a team memory gets the text of a personal one, or one of its own personal versions."""
        steps = self._stores.steps_of(entry.id) if self._action in ("restore", "import") else []
        is_new_text = before is None or before.record["content"] != entry.record["content"]
        return any((step.before_scope, step.after_scope) != ("team", "team") for step in steps) or (
            is_new_text and self._stores.view.has_personal(entry.record["content"])
        )

    def _hold(self, entry: Entry) -> None:
        self.add_doubt(entry, Kind.HELD, f"{self._writer.agent} brought it into the team")


def _decided_by(step: Step) -> tuple[Kind, ...]:
    """Return the doubts that a person's own write ends. Review's answers end theirs by themselves."""
    if step.action in ("forget", "move", "restore", "settle"):
        return (*UNANSWERED, Kind.HELD)
    is_rewritten = step.before and step.after and step.before["content"] != step.after["content"]
    return (Kind.HELD,) if step.action == "edit" and is_rewritten else ()
