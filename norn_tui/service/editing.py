"""Changing, moving, forgetting and restoring memories, and taking any of that back."""

from collections.abc import Sequence
from typing import Unpack

from norn_tui.errors import InputError
from norn_tui.model.lineage import next_version
from norn_tui.model.memory import Memory
from norn_tui.model.merge import merge_record
from norn_tui.model.record import Record, normalize, split_list, substance
from norn_tui.service.session import action
from norn_tui.service.writing import Fields, Writing
from norn_tui.store.batch import Batch
from norn_tui.store.journal import Step
from norn_tui.store.view import Entry

_NEXT_UNDO = "The next undo takes back the change before it."


class Editing(Writing):
    @action
    def edit(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        scope: str | None = None,
        based_on: Memory | None = None,
        allow_secret: bool = False,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Change the given fields, and keep the earlier version.

        With `based_on`, the version that the editor saw, what others did meanwhile is merged in:
        two texts are both kept, as a conflict, and a forgotten memory comes back, flagged.
        """
        with self._writing("edit") as batch:
            entry = self._view.get(based_on.id) if based_on else self._entry(memory_id)
            start = Entry(based_on.record, based_on.scope) if based_on else entry
            assert start
            current = entry or start
            target = self._scope(scope) if scope else current.scope
            record = self._changed(start.record, content, fields)
            if substance(record) == substance(start.record) and target == current.scope:
                raise InputError("That would change nothing.", "Give a new text or a new value for a field.")
            screened_before = start.record if target == current.scope else {}
            # A secret makes a memory private, which must not take a shared one from the team unasked.
            allow_secret &= target != "team" or not self._view.in_file([record["id"]])
            record, target = self._screened(record, target, screened_before, allow_secret=allow_secret)
            if entry is None:
                batch.reinstate(normalize(record | {"revived": True}), target)
            else:
                batch.save_merged(_rebased(record, start.record, entry.record), target, entry)
        return self._memories([record["id"]])[0]

    @action
    def tag(
        self, ids: Sequence[str], add: str | Sequence[str] = (), remove: str | Sequence[str] = ()
    ) -> list[Memory]:
        """Add and remove tags on several memories, as one change."""
        with self._writing("edit") as batch:
            for entry in (entries := self._entries(ids)):
                tags = {*entry.record["tags"], *split_list(add)} - set(split_list(remove))
                self._update(batch, entry, {"tags": tags})
        return self._memories(entry.record["id"] for entry in entries)

    @action
    def pin(self, *ids: str, pinned: bool = True) -> list[Memory]:
        with self._writing("edit") as batch:
            for entry in (entries := self._entries(ids)):
                self._update(batch, entry, {"pinned": pinned})
        return self._memories(entry.record["id"] for entry in entries)

    @action
    def move(self, ids: str | Sequence[str], scope: str) -> list[Memory]:
        """Give memories another scope. One that leaves the team is forgotten there."""
        with self._writing("move") as batch:
            target = self._scope(scope)
            entries = self._entries([ids] if isinstance(ids, str) else ids)
            if all(entry.scope == target for entry in entries):
                raise InputError(f"That is in the {target} scope already.")
            for entry in entries:
                if entry.scope != target:
                    record, _ = self._screened(
                        entry.record, target, entry.record if target == "private" else {}
                    )
                    batch.save(record, target, entry)
        return self._memories(entry.record["id"] for entry in entries)

    @action
    def forget(self, *ids: str) -> list[Memory]:
        """Move memories to the trash, where they stay for 30 days."""
        with self._writing("forget") as batch:
            for entry in (entries := self._entries(ids)):
                batch.discard(entry)
        return [Memory(entry.record, entry.scope) for entry in entries]

    def last_change(self) -> str | None:
        """A token for `undo`: the last change that this thread made through this instance."""
        return getattr(self._thread, "last_batch", None)

    @action
    def undo(self, change: str | None = None) -> list[Step]:
        """Take back a person's change, by default the latest. Refuses if its memories have changed since."""
        journals = self._stores.journals
        chosen = change or max(journal.last_undoable_batch() for journal in journals)
        steps = [step for journal in journals for step in journal.steps("batch", chosen)]
        if not steps:
            raise InputError("There is nothing to undo.")
        try:
            with self._writing("undo") as batch:
                for journal in journals:
                    journal.end_undo(chosen)
                for step in reversed(steps):
                    self._take_back(batch, step)
                if not batch.touched:
                    raise InputError(
                        f"The {steps[0].action} of {steps[0].id[:8]} has no effect here to undo.", _NEXT_UNDO
                    )
        except InputError:  # The next undo gets past a refusal.
            for journal in journals:
                with journal.database.transaction():
                    journal.end_undo(chosen)
            raise
        return [step for step in steps if step.id in batch.touched]

    def _entries(self, ids: Sequence[str]) -> list[Entry]:
        if not ids:
            raise InputError("No id was given.")
        return list({(entry := self._entry(prefix)).row: entry for prefix in ids}.values())

    def _update(self, batch: Batch, entry: Entry, values: Record) -> None:
        record = normalize(entry.record | values)
        if substance(record) != substance(entry.record):
            batch.save(*self._screened(record, entry.scope, entry.record), entry)

    def _take_back(self, batch: Batch, step: Step) -> None:
        entry = self._view.get(step.id)
        if entry is None:
            if step.before and not step.after:
                batch.reinstate(step.before, step.before_scope)
        elif _meaning(entry.record) not in (_meaning(step.after), _meaning(step.before)):
            raise InputError(
                f"The memory {step.id[:8]} has changed since, so nothing was undone.",
                f"`norn log {step.id[:8]}` lists its versions. {_NEXT_UNDO}",
            )
        elif step.before is None:
            batch.discard(entry, "undone")
        elif (substance(entry.record), entry.scope) != (substance(step.before), step.before_scope):
            batch.save(step.before, step.before_scope, entry)


def _rebased(ours: Record, base: Record, current: Record) -> list[Record]:
    if substance(base) == substance(current):
        return [ours]
    return merge_record(base, next_version(ours, base, [base]), current)


def _meaning(record: Record | None) -> Record | None:
    """An export confirms a memory, which is no reason to refuse an undo."""
    return record and substance(record | {"unconfirmed": None})
