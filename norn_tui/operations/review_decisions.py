"""Accepting, dropping and sharing any number of Review's rows, as the person saw them."""

from collections.abc import Sequence
from typing import NamedTuple

from norn_tui.model.change import Change
from norn_tui.model.difference import Difference
from norn_tui.model.memory import Memory
from norn_tui.model.record import Record, is_live, substance
from norn_tui.operations import access, chats
from norn_tui.operations.export import export_picked
from norn_tui.operations.overruled import find_overruled
from norn_tui.operations.recoverable import decline, find_recoverable, recover
from norn_tui.operations.review_answers import vouch_for
from norn_tui.operations.review_rows import ReviewRow
from norn_tui.operations.trust import confirm_shown
from norn_tui.session import Session
from norn_tui.store.batch import Batch
from norn_tui.store.judgements import Overruled
from norn_tui.store.steps import ACCEPT
from norn_tui.store.view import Entry

_NO_DOUBT = {"unshared", "overruled"}


class Answered(NamedTuple):
    done: list[ReviewRow]
    left: list[ReviewRow]  # They need a decision of their own, or have changed since they were seen.


def accept(session: Session, rows: Sequence[ReviewRow], shown: Sequence[Memory]) -> Answered:
    """Say yes to rows. A risky text must be among the `shown`, and a request for rights must come alone."""
    session.require_person()
    ready = [
        row for row in rows if row.can_be_accepted(shown) and (len(rows) == 1 or row.topics != ["access"])
    ]
    done = _answer_items(session, ready, agree=True)
    confirmed = []
    with session.write(ACCEPT) as batch:
        done += _answer_offers(session, batch, ready, agree=True)
        for row, entry in _unchanged(session, ready):
            if entry and not (row.concerns and _NO_DOUBT.issuperset(row.topics)):
                distinct = [
                    *entry.record.get("distinct", ()),
                    *(each.id for each in row.others("restatement")),
                ]
                vouch_for(session, batch, entry, {"distinct": distinct})
                confirmed.append(entry.id)
            if row.memory and row.difference:
                for memory in (row.memory, *row.others("overruled")):
                    batch.accept(Entry(memory.record, memory.scope))
            done.append(row)
    if confirmed:
        session.log("confirm", confirmed)
    return _answered(rows, done)


def reject(session: Session, rows: Sequence[ReviewRow]) -> Answered:
    """Say no to rows: take a change back, turn an offer or a request down, or else forget the memory."""
    session.require_person()
    done = _answer_items(session, rows, agree=False)
    with session.write("drop") as batch:
        done += _answer_offers(session, batch, rows, agree=False)
        overruled = {each.id: each for each in find_overruled(session)}
        changes = {change.id: change for change in session.stores.own_changes()}
        for row, entry in _unchanged(session, rows):
            if entry and not row.difference:
                batch.discard(entry)
            for key in row.ids if row.difference else ():
                if key in overruled:
                    _bring_back(session, batch, overruled[key])
                elif change := changes.pop(entry.origin if entry and entry.origin else key, None):
                    batch.withdraw(change)
            if entry and row.difference and row.difference.before is None and row.ids == [row.key]:
                _bring_back_draft(session, batch, entry)
            done.append(row)
        for row in rows:
            if row.item and row.item.document and row.item.memories:
                outdated = session.view.by_ids(memory.id for memory in row.item.memories)
                for entry in (each for each in outdated if each.id not in batch.touched):
                    batch.discard(entry)
                done.append(row)
    return _answered(rows, done)


def share(session: Session, rows: Sequence[ReviewRow], shown: Sequence[Memory]) -> list[Difference]:
    """Export rows, but none that has changed since, and no risky text that is not among the `shown`."""
    session.require_person()
    ready = [row for row, _ in _unchanged(session, rows) if row.is_read(shown)]
    gone = {key for row in ready for key in row.ids if not (row.is_live and key == row.key)}
    seen = {row.key: substance(row.memory.record) for row in ready if row.memory and row.is_live}

    def is_as_seen(change: Change, theirs: Record | None) -> bool:
        return all(
            substance(record) == seen.get(record["id"]) if is_live(record) else record["id"] in gone
            for record in change.over(theirs)
        )

    confirm_shown(session, shown)
    return export_picked(session, is_as_seen)


def _unchanged(session: Session, rows: Sequence[ReviewRow]) -> list[tuple[ReviewRow, Entry | None]]:
    """Return the rows about a memory that is still as they show it, each with its entry if it is there."""
    entries = {entry.id: entry for entry in session.view.by_ids(row.key for row in rows)}
    now = {key: substance(entry.record) for key, entry in entries.items()}
    return [
        (row, entries.get(row.key))
        for row in rows
        if row.memory and row.key == row.memory.id
        if now.get(row.key) == (substance(row.memory.record) if row.is_live else None)
    ]


def _answer_items(session: Session, rows: Sequence[ReviewRow], *, agree: bool) -> list[ReviewRow]:
    """Answer requests for rights and what was asked in chats; with `agree`, import documents again too."""
    done, documents = [], []
    for row, item in ((row, row.item) for row in rows if row.item):
        if item.request:
            access.answer(session, item.request.id, grant=agree)
        elif item.turn:
            (chats.save if agree else chats.dismiss)(session, item.turn.id)
        elif agree:
            documents.append(session.require_project().root / item.document)
        else:
            continue
        done.append(row)
    if documents:
        from norn_tui.operations.importing import import_files

        import_files(session, documents)
    return done


def _answer_offers(
    session: Session, batch: Batch, rows: Sequence[ReviewRow], *, agree: bool
) -> list[ReviewRow]:
    offers = {row.memory.id: row for row in rows if row.memory and row.topics == ["offered"]}
    found = {lost.id: lost for lost in reversed(find_recoverable(session))} if offers else {}
    for key in offers.keys() & found.keys():
        (recover if agree else decline)(session, batch, found[key])
    return [row for key, row in offers.items() if key in found]


def _bring_back(session: Session, batch: Batch, before: Overruled) -> None:
    if entry := session.view.get(before.id):
        batch.save(before.record, entry.scope, entry)
    else:
        batch.reinstate(before.record, before.scope)


def _bring_back_draft(session: Session, batch: Batch, dropped: Entry) -> None:
    """Bring back the unshared memory that a dropped one had replaced. No change is left of it to withdraw."""
    trashed = session.journal.trash(dropped.record.get("replaces", ()))
    if replaced := [item for item in trashed if item.reason == "replaced"]:
        last = max(replaced, key=lambda item: item.at)
        if not (session.view.get(last.id) or session.view.in_file([last.id]) or last.id in batch.touched):
            batch.reinstate(last.record, last.scope)


def _answered(rows: Sequence[ReviewRow], done: list[ReviewRow]) -> Answered:
    keys = {row.key for row in done}
    return Answered(done, [row for row in rows if row.key not in keys])
