"""A person's answers to review items: confirming a memory, settling a pair, dropping a change."""

from collections.abc import Sequence

from norn_tui.errors import InputError
from norn_tui.model.ids import matching, resolve
from norn_tui.model.memory import Fields, Memory
from norn_tui.model.record import Record
from norn_tui.operations.drafting import screened, set_keys, take_over, with_fields
from norn_tui.operations.export import unshared_ids
from norn_tui.operations.flags import read_back
from norn_tui.operations.links import renewed_links
from norn_tui.operations.lookup import find_entries, find_entry, find_pair
from norn_tui.operations.overruled import accept, find_overruled
from norn_tui.operations.recoverable import decline, find_recoverable
from norn_tui.operations.trust import confirm_written
from norn_tui.session import Session
from norn_tui.store.batch import Batch
from norn_tui.store.dropped import forgotten_twins
from norn_tui.store.view import Entry

_NARROWEST_FIRST = ("private", "global", "team")


def confirm(session: Session, ids: Sequence[str]) -> list[Memory]:
    """Vouch that memories are right as they stand: no longer stale, unconfirmed or in doubt.

    For one that an agent added, forgot or rewrote, that change counts as accepted.
    """
    session.require_person()
    with session.write("confirm") as batch:
        overruled = {each.id: each for each in find_overruled(session)}
        accepted = [resolve(prefix, overruled) for prefix in ids if matching(prefix, overruled)]
        gone = set(accepted) - {entry.id for entry in session.view.by_ids(accepted)}
        live = [prefix for prefix in ids if not matching(prefix, gone)]
        entries = find_entries(session, live) if live or not gone else []
        accept(session, accepted, batch.id)
        for entry in entries:
            vouch_for(session, batch, entry)
            if entry.unshared == "here" and ("agent" in entry.record or "imported" in entry.record):
                batch.accept(entry)
        for key in accepted:
            batch.accept(session.view.get(key) or Entry(overruled[key].record, overruled[key].scope))
    if unchanged := [entry.id for entry in entries if entry.id not in batch.touched]:
        session.log("confirm", unchanged)
    removed = [Memory(overruled[key].record, overruled[key].scope) for key in sorted(gone)]
    return read_back(session, (entry.id for entry in entries)) + removed


def vouch_for(session: Session, batch: Batch, entry: Entry, values: Record | None = None) -> None:
    """End every doubt about one memory but a conflict, and give it these `values` too."""
    judgements = session.stores.journal_of(entry.scope).judgements
    was_disputed = judgements.end_dispute(entry.id, batch.id)
    judgements.note_check(entry.id)
    batch.announce(entry)
    batch.confirm(entry, [risk.text for risk in entry.risks])
    batch.accept_return(entry)
    links = renewed_links(session, entry.record)
    rivals = set(entry.record.get("conflicts", ())) - forgotten_twins(session.stores, entry.record)
    settled = {"revived": None, "conflicts": rivals, "links": links, "unconfirmed": None}
    set_keys(session, batch, entry, settled | (values or {}))
    if was_disputed:
        batch.accept(entry)


def keep_both(session: Session, one: str, other: str) -> list[Memory]:
    """Declare that two memories neither conflict nor repeat. Between team memories, that is shared."""
    with session.write("settle") as batch:
        # The narrower scope holds the relation, so that the file never names a private memory.
        first, second = sorted(
            find_pair(session, one, other), key=lambda each: _NARROWEST_FIRST.index(each.scope)
        )
        distinct = [*first.record.get("distinct", ()), second.id]
        set_keys(session, batch, first, _without_rival(first, second) | {"distinct": distinct})
        set_keys(session, batch, second, _without_rival(second, first))
    return read_back(session, (first.id, second.id))


def keep_one(
    session: Session, kept: str, others: Sequence[str], content: str | None, fields: Fields
) -> Memory:
    """Let one memory replace others and take on their fields; with `content`, as a merge of them all."""
    with session.write("settle") as batch:
        winner = find_entry(session, kept)
        record = winner.record
        for loser in find_entries(session, others):
            if loser.id == winner.id:
                raise InputError("Both ids name the same memory.", "Give two different ones.")
            record = take_over(session, batch, loser, record, winner.scope)
        record = with_fields(session, record, content, fields)
        batch.save(*screened(session, record, winner.scope, winner.record), winner)
        confirm_written(session, batch, record, winner.scope, content, fields)
    return read_back(session, [winner.id])[0]


def drop(session: Session, prefixes: Sequence[str]) -> list[str]:
    """Give up unshared changes, or decline what Review offers back. The texts can be restored."""
    with session.write("drop") as batch:
        recoverable = {lost.id: lost for lost in find_recoverable(session)}
        declined = {resolve(prefix, recoverable) for prefix in prefixes if matching(prefix, recoverable)}
        waiting = unshared_ids(session, [prefix for prefix in prefixes if not matching(prefix, recoverable)])
        for memory_id in declined:
            decline(session, batch, recoverable[memory_id])
        for change in session.stores.own_changes(waiting):
            batch.withdraw(change)
    return sorted({*declined, *batch.touched})


def _without_rival(entry: Entry, rival: Entry) -> Record:
    return {"conflicts": [other for other in entry.record.get("conflicts", ()) if other != rival.id]}
