"""Changing, moving and forgetting memories."""

from collections.abc import Sequence
from dataclasses import replace

from norn_tui.errors import InputError
from norn_tui.model.lineage import next_version
from norn_tui.model.memory import Fields, Memory
from norn_tui.model.merge import merge_record
from norn_tui.model.record import Record, normalize, split_list, substance
from norn_tui.operations.drafting import screened, set_keys, take_over, usable_scope, with_fields
from norn_tui.operations.flags import read_back
from norn_tui.operations.lookup import find_entries, find_entry
from norn_tui.operations.trust import confirm_written, keep_confirmed, memory_of
from norn_tui.session import Session
from norn_tui.store.view import Entry


def edit(
    session: Session,
    memory_id: str,
    content: str | None,
    fields: Fields,
    *,
    scope: str | None = None,
    replaces: Sequence[str] = (),
    based_on: Memory | None = None,
    allow_secret: bool = False,
) -> Memory:
    """Change a memory. What others did since `based_on`, the version that the editor saw, is merged in."""
    if based_on and based_on.is_withheld:  # That is a notice, and no version of the memory.
        based_on = None
    with session.write("edit") as batch:
        seen = Entry(based_on.record, based_on.scope) if based_on else find_entry(session, memory_id)
        stored = session.view.get(seen.id)
        current_scope = (stored or seen).scope
        target = usable_scope(session, scope) if scope else current_scope
        record = seen.record
        for old in find_entries(session, replaces) if replaces else ():
            if old.id == seen.id:
                raise InputError(
                    "A memory cannot replace itself.", "Give the id of the one that is now wrong."
                )
            record = take_over(session, batch, old, record, target)
        record = with_fields(session, record, content, fields)
        if substance(record) == substance(seen.record) and target == current_scope and not replaces:
            advice = " ".join(session.notices) or "Give a new text or a new value for a field."
            raise InputError("That would change nothing.", advice)
        # A secret makes a memory private, which must not take a shared one from the team unasked.
        allow_secret &= target != "team" or not session.view.in_file([seen.id])
        checked_before = seen.record if target == current_scope else {}
        record, target = screened(session, record, target, checked_before, allow_secret=allow_secret)
        if stored is None:
            batch.reinstate(normalize(record | {"revived": True}), target)
        else:
            batch.save_merged(_rebased(record, seen.record, stored.record), target, stored)
            keep_confirmed(session, batch, stored, target)
        confirm_written(
            session, batch, record, target, None if content == seen.record["content"] else content, fields
        )
    return replace(read_back(session, [record["id"]])[0], notices=tuple(session.notices))


def tag(
    session: Session, ids: Sequence[str], add: str | Sequence[str], remove: str | Sequence[str]
) -> list[Memory]:
    with session.write("edit") as batch:
        for entry in (entries := find_entries(session, ids)):
            tags = {*entry.record["tags"], *split_list(add)} - set(split_list(remove))
            set_keys(session, batch, entry, {"tags": tags})
            confirm_written(
                session, batch, entry.record | {"tags": [*tags]}, entry.scope, None, {"tags": add}
            )
    return read_back(session, (entry.id for entry in entries))


def pin(session: Session, ids: Sequence[str], *, pinned: bool) -> list[Memory]:
    with session.write("edit") as batch:
        for entry in (entries := find_entries(session, ids)):
            set_keys(session, batch, entry, {"pinned": pinned})
    return read_back(session, (entry.id for entry in entries))


def move(session: Session, ids: Sequence[str], scope: str) -> list[Memory]:
    with session.write("move") as batch:
        target, entries = usable_scope(session, scope), find_entries(session, ids)
        if not (moving := [entry for entry in entries if entry.scope != target]):
            raise InputError(f"That is in the {target} scope already.")
        for entry in moving:
            record, _ = screened(session, entry.record, target, entry.record if target == "private" else {})
            batch.save(record, target, entry)
            keep_confirmed(session, batch, entry, target)
    return read_back(session, (entry.id for entry in entries))


def forget(session: Session, ids: Sequence[str]) -> list[Memory]:
    with session.write("forget") as batch:
        for entry in (entries := find_entries(session, ids)):
            batch.discard(entry)
    return [memory_of(session, entry) for entry in entries]


def _rebased(ours: Record, base: Record, current: Record) -> list[Record]:
    if substance(base) == substance(current):
        return [ours]
    return merge_record(base, next_version(ours, base, [base]), current)
