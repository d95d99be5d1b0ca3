"""Taking back a person's change."""

from typing import NamedTuple

from norn_tui.errors import InputError
from norn_tui.model.record import Record, substance
from norn_tui.session import Session
from norn_tui.store import assignments
from norn_tui.store.batch import Batch
from norn_tui.store.export import take_back
from norn_tui.store.steps import EXPORT, IN_BULK, Step
from norn_tui.store.view import Entry

_NEXT_UNDO = "The next undo takes back the change before it."


class Bulk(NamedTuple):
    """A seed, a tidy, an import or an export that `undo` can take back."""

    batch: str
    action: str
    agent: str
    at: str
    size: int


def last_in_bulk(session: Session) -> Bulk | None:
    """Return the latest change that can be undone, if it is one in bulk."""
    batch = max(journal.steps.last_undoable_batch() for journal in session.stores.journals)
    export = session.journal.steps.last_export()
    steps = _net_steps(session, export) if export > batch else []
    if not (steps and all(_still_in_file(session, steps))):
        steps = _net_steps(session, batch)
    if not steps or steps[0].action not in (*IN_BULK, EXPORT):
        return None
    return Bulk(steps[0].batch, steps[0].action, steps[0].agent, steps[0].at, len(steps))


def undo(session: Session, change: str | None) -> list[Step]:
    """Take back one batch, by default the latest that is no export. Refuses if it has changed since."""
    if change is None:  # The latest is a person's, or an assignment that is theirs to judge.
        session.require_person()
    elif (exported := session.journal.steps.of("batch", change)) and exported[0].action == EXPORT:
        if not any(_still_in_file(session, exported)):
            raise InputError("That export is no longer in memory.json, so there is nothing of it to undo.")
        take_back(session.stores, session.require_project(), exported)
        return exported
    journals, chosen = session.stores.journals, ""
    try:
        with session.write("undo") as batch:
            chosen = change or max(journal.steps.last_undoable_batch() for journal in journals)
            if not (steps := _net_steps(session, chosen)):
                raise InputError("There is nothing to undo.")
            for step in reversed(steps):
                _take_back(session, batch, step)
            batch.withdraw_judgements(chosen)
            if not batch.touched:
                raise InputError(
                    f"The {steps[0].action} of {steps[0].id[:8]} has no effect here to undo.", _NEXT_UNDO
                )
            for journal in journals:
                journal.steps.end_undo(chosen)
            assignments.end(session.journal, chosen)
    except InputError:
        for journal in journals if chosen else ():  # So that the next undo gets past it.
            journal.steps.end_undo(chosen)
        raise
    return [step for step in steps if step.id in batch.touched]


def _net_steps(session: Session, batch: str) -> list[Step]:
    """Return one step for each memory of a batch: from before its first write to after its last."""
    steps = (step for journal in session.stores.journals for step in journal.steps.of("batch", batch))
    net: dict[str, Step] = {}
    for step in steps:
        net[step.id] = net.get(step.id, step)._replace(after=step.after, after_scope=step.after_scope)
    return [step for step in net.values() if step.before or step.after]


def _still_in_file(session: Session, exported: list[Step]) -> list[bool]:
    """Tell for each step of an export whether the file has what it wrote. Git may have reset it."""
    in_file = session.view.in_file(step.id for step in exported)
    return [in_file.get(step.id) == step.after for step in exported]


def _take_back(session: Session, batch: Batch, step: Step) -> None:
    entry = session.view.get(step.id)
    if step.before and step.before == step.after:  # A person had agreed to it, and now has not.
        batch.accept(entry or Entry(step.before, step.before_scope))
    elif entry is None:
        if step.before and not step.after:
            batch.reinstate(step.before, step.before_scope)
    elif _as_written(entry.record) not in (_as_written(step.after), _as_written(step.before)):
        raise InputError(
            f"The memory {step.id[:8]} has changed since, so nothing was undone.",
            f"`norn log {step.id[:8]}` lists its versions. {_NEXT_UNDO}",
        )
    elif step.before is None:
        batch.discard(entry, "undone")
    elif (substance(entry.record), entry.scope) != (substance(step.before), step.before_scope):
        batch.save(step.before, step.before_scope, entry)


def _as_written(record: Record | None) -> Record | None:
    """Leave out what an export changes: its mark on a waiting text is no reason to refuse an undo."""
    return record and substance(record | {"unconfirmed": None})
