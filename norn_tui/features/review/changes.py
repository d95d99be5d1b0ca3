"""The writes of agents and imports that no person has answered, and taking them back.

A write counts only as far as the memory still shows it. So taking it back never undoes what a person, a
teammate or another agent did before or after it.
"""

from collections.abc import Collection, Iterable
from heapq import merge
from itertools import dropwhile, takewhile
from typing import NamedTuple

from norn_tui.core.model.record import RELATIONS, Record, normalize, substance
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.doubts import UNANSWERED, Kind
from norn_tui.core.store.journal import Removal
from norn_tui.core.store.steps import ASSIGNED, Step
from norn_tui.core.store.view import Entry
from norn_tui.features.review.rows import ReviewRow
from norn_tui.session import Session

_SETS = ("tags", *RELATIONS)
_OF_THE_TEXT = ("content", "author", "agent", "model", "title", "links", "revived", "unconfirmed")


class Writes(NamedTuple):
    """Unanswered writes to one memory, oldest first."""

    entry: Entry | None  # The memory as it is now.
    steps: list[Step]

    @property
    def earlier(self) -> Entry | None:
        """The memory as it would be without them."""
        entry = self.entry
        for step in reversed(self.steps):
            entry = _without(entry, step)
        return entry

    @property
    def subject(self) -> Entry:
        """The memory as it is or, if it is gone, as it last was."""
        last = self.steps[-1]
        return self.entry or Entry(last.before or last.after or {}, last.before_scope)

    def latest(self) -> "Writes":
        """Return those of the agent that wrote last. A seed or a tidy counts apart from its other work."""
        author = _author(self.steps[-1])
        return self._replace(steps=[*takewhile(lambda step: _author(step) == author, self.steps[::-1])][::-1])


def unanswered(session: Session, ids: Collection[str]) -> dict[str, Writes]:
    """Return the unanswered writes to these memories, for those that have any."""
    steps = [
        *merge(*(each.steps.unanswered(ids) for each in session.stores.journals), key=lambda step: step.at)
    ]
    entries = {entry.id: entry for entry in session.view.by_ids({step.id for step in steps})}
    found: dict[str, Writes] = {}
    earlier: dict[str, Entry | None] = dict(entries)
    for step in reversed(steps):
        before = _without(after := earlier.get(step.id), step)
        if not _is_same(before, after):
            found.setdefault(step.id, Writes(entries.get(step.id), [])).steps.insert(0, step)
            earlier[step.id] = before
    return found


def find_overruled(session: Session) -> dict[str, Writes]:
    """Return, for each memory of a person's that agents have changed, their writes from the first on."""
    doubts = {(doubt.id, doubt.at) for doubt in session.stores.doubts(Kind.OVERRULED)}
    found = (
        writes._replace(steps=[*dropwhile(lambda step: (step.id, step.at) not in doubts, writes.steps)])
        for writes in unanswered(session, {key for key, _ in doubts}).values()
    )
    return {writes.steps[0].id: writes for writes in found if not _is_same(writes.entry, writes.earlier)}


def mark_answered(batch: Batch, writes: Writes) -> None:
    for step in writes.steps:
        batch.end_doubts(writes.subject, *UNANSWERED, at=step.at)


def take_back(batch: Batch, writes: Writes) -> None:
    """Put a memory back as it would be without these writes, in the scope that it had."""
    entry, earlier = writes.entry, writes.earlier
    mark_answered(batch, writes)
    if _is_same(entry, earlier):
        batch.note_answer(writes.subject)
    elif entry and earlier:
        batch.save(earlier.record, earlier.scope, entry)
    elif entry:
        batch.discard(entry, Removal.DROPPED)
    elif earlier:
        batch.reinstate(earlier.record, earlier.scope)


def drop_change(session: Session, batch: Batch, row: ReviewRow, entry: Entry, writes: Writes | None) -> None:
    """Take back what the last agent did to a memory; where no write is unanswered, the whole change."""
    origin = entry.origin or entry.id
    if entry.scope == "team" and any(each.file_id == each.id for each in session.view.split_from([origin])):
        writes = None  # Of a change that conflicts with the file, no step tells which text is the agent's.
    if latest := writes and writes.latest():
        kept = earlier.record if (earlier := latest.earlier) else None
    else:
        kept = row.difference.before if row.difference else None
    if row.is_live:
        _bring_back_replaced(session, batch, entry.record, kept)
    if latest:
        take_back(batch, latest)
    for change in () if latest else session.stores.own_changes([origin]):
        batch.withdraw(change)
    if kept and latest == writes:  # Nothing is left of what was held.
        batch.end_doubts(entry, Kind.HELD)


def _bring_back_replaced(session: Session, batch: Batch, dropped: Record, kept: Record | None) -> None:
    """Bring back what a dropped version had replaced; not what those had replaced in their turn."""
    ids = set(dropped.get("replaces", ())) - set((kept or {}).get("replaces", ()))
    trashed = [item for journal in session.stores.journals for item in journal.trash(ids)] if ids else []
    replaced = [item for item in trashed if item.reason == Removal.REPLACED]
    indirect = {key for item in replaced for key in item.record.get("replaces", ())}
    for item in replaced:
        if not (item.id in indirect or item.id in batch.touched or session.view.get(item.id)):
            if writes := unanswered(session, [item.id]).get(item.id):
                mark_answered(batch, writes._replace(steps=writes.steps[-1:]))
            batch.reinstate(item.record, item.scope)


def _author(step: Step) -> tuple[str, str]:
    return step.agent, step.batch if step.action in ASSIGNED or not step.agent else ""


def _is_same(one: Entry | None, other: Entry | None) -> bool:
    return (one and (substance(one.record), one.scope)) == (other and (substance(other.record), other.scope))


def _without(entry: Entry | None, step: Step) -> Entry | None:
    """Return a memory without what is left in it of one step."""
    before, after = step.before, step.after
    if before is None:
        return None
    if after is None:
        return entry or Entry(before, step.before_scope)
    if entry is None:
        return None
    record = entry.record
    keys: Iterable[str] = (substance(before | after) or {}).keys()
    if before["content"] != after["content"] != record["content"]:  # Someone has rewritten that text since.
        keys = set(keys) - set(_OF_THE_TEXT)
    values: Record = {}
    for key in (key for key in keys if before.get(key) != after.get(key)):
        if key in _SETS:
            was, became, now = (set(each.get(key, ())) for each in (before, after, record))
            values[key] = now - (became - was) | (was - became)
        elif record.get(key) == after.get(key):
            values[key] = before.get(key)
    if "content" in values:  # A title belongs to its text, whoever has given it since.
        values["title"] = before.get("title")
    scope = step.before_scope if entry.scope == step.after_scope else entry.scope
    return entry._replace(record=normalize(record | values), scope=scope)
