"""Taking back a person's change."""

from typing import NamedTuple

from norn_tui.core.errors import InputError
from norn_tui.core.model.change import Change
from norn_tui.core.model.record import Record, substance
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.doubts import Doubt, Kind
from norn_tui.core.store.export import take_back
from norn_tui.core.store.journal import DocumentRead, Journal, Removal, Trashed
from norn_tui.core.store.steps import EXPORT, Step
from norn_tui.features import access
from norn_tui.features.chats import chats
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.review import proposals
from norn_tui.session import Session

_NEXT_UNDO = "The next undo takes back the change before it."


class Undoable(NamedTuple):
    """A batch that `undo` can take back."""

    batch: str
    action: str
    agent: str
    at: str
    size: int


def latest(session: Session) -> Undoable | None:
    """Return the latest batch that can be undone. That may be an export, which a plain `undo` passes over."""
    return max(everywhere(session, _latest), default=None)


def _latest(session: Session) -> list[Undoable]:
    batch, export = _last_batch(session), session.journal.steps.last_export()
    steps = _net_steps(session, export) if export > batch else []
    if not (steps and all(_still_in_file(session, steps))):
        steps = _net_steps(session, batch)
    return [Undoable(step.batch, step.action, step.agent, step.at, len(steps)) for step in steps[:1]]


def undo(session: Session, change: str | None) -> list[Step]:
    """Take back one batch, by default the latest that is no export. Refuses if it has changed since."""
    session.require_person()
    chosen = change or max(everywhere(session, lambda each: [_last_batch(each)]))
    holders = everywhere(session, lambda each: [each.folder] if _net_steps(each, chosen) else [])
    if holders in ([], [session.folder]):
        return _undo(session, change)
    return [step for folder in holders for step in session.run_at(folder, _undo, chosen)]


def _undo(session: Session, change: str | None) -> list[Step]:
    if change and (exported := session.journal.steps.of("batch", change)) and exported[0].action == EXPORT:
        if not any(_still_in_file(session, exported)):
            raise InputError("That export is no longer in memory.json, so there is nothing of it to undo.")
        take_back(session.stores, session.require_project(), exported)
        return exported
    journals, chosen = _journals(session), ""
    try:
        with session.write("undo") as batch:
            chosen = change or _last_batch(session)
            if not (steps := _net_steps(session, chosen)):
                raise InputError("There is nothing to undo.")
            undone = [step for step in reversed(steps) if _take_back(session, batch, step)][::-1]
            if not undone:
                raise InputError(
                    f"The {steps[0].action} of {steps[0].id[:8]} has no effect here to undo.", _NEXT_UNDO
                )
            for journal in journals:
                for doubt in journal.doubts.undo(chosen):
                    journal.touch(doubt.id)
                    if doubt.kind == Kind.REVERSAL:
                        _reverse(session, journal, doubt)
                journal.steps.end_undo(chosen)
    except InputError:
        for journal in journals if chosen else ():  # So that the next undo gets past it.
            journal.steps.end_undo(chosen)
        raise
    return undone


def _last_batch(session: Session) -> str:
    batch = max(journal.steps.last_undoable_batch() for journal in _journals(session))
    return batch if not session.origin or _net_steps(session, batch) else ""


def _journals(session: Session) -> list[Journal]:
    return [session.journal] if session.origin else session.stores.journals


def _net_steps(session: Session, batch: str) -> list[Step]:
    """Return one step for each memory of a batch: from before its first write to after its last."""
    steps = [step for journal in _journals(session) for step in journal.steps.of("batch", batch)]
    if session.origin and not all(map(_is_the_teams, steps)):  # Private memories never cross projects.
        return []
    net: dict[str, Step] = {}
    for step in (each for each in steps if each.is_write):
        net[step.id] = net.get(step.id, step)._replace(after=step.after, after_scope=step.after_scope)
    net |= {step.id: step for step in steps if step.id not in net}
    return [step for step in net.values() if step.before or step.after]


def _is_the_teams(step: Step) -> bool:
    return (not step.before or step.before_scope == "team") and (not step.after or step.after_scope == "team")


def _still_in_file(session: Session, exported: list[Step]) -> list[bool]:
    """Tell for each step of an export whether the file has what it wrote. Git may have reset it."""
    in_file = session.view.in_file(step.id for step in exported)
    return [in_file.get(step.id) == step.after for step in exported]


def _take_back(session: Session, batch: Batch, step: Step) -> bool:
    """Put a memory back as it was before a step, and tell whether there was anything to undo."""
    if not step.is_write:  # An answer: its effect is in the doubts.
        return True
    entry = session.view.get(step.id)
    if entry is None:
        if step.before and not step.after:
            batch.reinstate(step.before, step.before_scope)
    elif _as_written(entry.record) not in (_as_written(step.after), _as_written(step.before)):
        raise InputError(
            f"The memory {step.id[:8]} has changed since, so nothing was undone.",
            f"`norn log {step.id[:8]}` lists its versions. {_NEXT_UNDO}",
        )
    elif step.before is None:
        batch.discard(entry, Removal.UNDONE)
    elif (substance(entry.record), entry.scope) != (substance(step.before), step.before_scope):
        batch.save(step.before, step.before_scope, entry)
    return not batch.touched.keys().isdisjoint({step.id, (step.before or {}).get("id")})


def _as_written(record: Record | None) -> Record | None:
    """Leave out the key that an export sets on an unconfirmed text, which is no reason to refuse an undo."""
    return record and substance(record | {"unconfirmed": None})


def _reverse(session: Session, journal: Journal, doubt: Doubt) -> None:
    """Reverse an effect that `Batch.on_undo` noted."""
    what, data = doubt.data
    match what:
        case "copy":
            journal.keep_committed(*data)
        case "change":
            journal.put_change(Change(*data))
        case "trashed":
            journal.put_trash(Trashed(*data))
        case "not trashed":
            journal.delete(doubt.id, "trash", "removals")
        case "uses":
            session.stores.activity.set_uses(doubt.id, *data)
        case "document":
            journal.note_documents(journal.documents() | {doubt.id: DocumentRead(*data)})
        case "access":
            access.reopen(*data)
        case "proposal":
            proposals.put_back(session, *data)
        case "chat":
            chats.reopen(session, data)
