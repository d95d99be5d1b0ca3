"""Changing stored memories: editing, moving and forgetting, settling a pair, and an agent's feedback."""

from collections.abc import Sequence
from dataclasses import replace

from norn_tui.core.errors import InputError
from norn_tui.core.model.lineage import next_version
from norn_tui.core.model.memory import Fields, Memory, Scope, choose
from norn_tui.core.model.merge import merge_record
from norn_tui.core.model.record import Record, normalize, split_list, substance
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.others import refusal
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line
from norn_tui.features.memories import drafting
from norn_tui.features.memories.drafting import screened, set_keys, usable_scope, with_fields
from norn_tui.features.memories.flags import checksum, read_back
from norn_tui.features.memories.links import renewed_links
from norn_tui.features.memories.lookup import find_entries, find_entry
from norn_tui.features.memories.owners import as_stored, in_owner
from norn_tui.features.memories.rules import warn_of_broad
from norn_tui.features.memories.trust import confirm_written, keep_confirmed, memory_of
from norn_tui.session import Session

_NARROWEST_FIRST = ("private", "global", "team")
_VERDICTS = ("helped", "still-true", "wrong")
_LONGEST_NOTE = 300
_SAME_MEMORY = "Both ids name the same memory, and it cannot replace itself.", "Give two different ones."


@in_owner
def editable(session: Session, memory_id: str) -> str:
    """Return a memory's whole id, or refuse a followed one before anyone types a new text for it."""
    if (entry := find_entry(session, memory_id)).home and entry.home.follows:
        raise refusal(session.project, entry.home, entry.id)
    return entry.id


@in_owner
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
    based_on = based_on and as_stored(session, based_on)
    with session.write("edit") as batch:
        seen = Entry(based_on.record, based_on.scope) if based_on else find_entry(session, memory_id)
        stored = session.view.get(seen.id)
        current_scope = (stored or seen).scope
        target = usable_scope(session, scope) if scope else current_scope
        record = _replacing(session, batch, seen, replaces, target) if replaces else seen.record
        record = with_fields(session, record, content, fields)
        if substance(record) == substance(seen.record) and target == current_scope and not replaces:
            advice = " ".join(session.notices) or "Give a new text or a new value for a field."
            raise InputError("That would change nothing.", advice)
        # A secret makes a memory private, which must not take a shared one from the team unasked.
        allow_secret &= target != "team" or not session.view.in_file([(stored or seen).file_id])
        checked_before = seen.record if target == current_scope else {}
        record, target = screened(session, record, target, checked_before, allow_secret=allow_secret)
        if target != (scope or current_scope).lower():
            session.notices.append(f"It holds a secret, so it is {target} now.")
        if stored is None:
            batch.reinstate(normalize(record | {"revived": True}), target)
        else:
            record = batch.save_merged(_rebased(record, seen.record, stored.record), target, stored)
            keep_confirmed(session, batch, stored, target)
        new_text = None if content == seen.record["content"] else content
        confirm_written(session, batch, record, target, new_text, fields)
    warn_of_broad(session, {*record.get("triggers", ())} - {*seen.record.get("triggers", ())})
    return replace(read_back(session, [record["id"]])[0], notices=tuple(session.notices))


@in_owner
def tag(
    session: Session, ids: Sequence[str], add: str | Sequence[str], remove: str | Sequence[str]
) -> list[Memory]:
    with session.write("edit") as batch:
        for entry in (entries := find_entries(session, ids)):
            tags = {*entry.record["tags"], *split_list(add)} - set(split_list(remove))
            set_keys(session, batch, entry, {"tags": tags})
            tagged = entry.record | {"tags": [*tags]}
            confirm_written(session, batch, tagged, entry.scope, None, {"tags": add})
    return read_back(session, (entry.id for entry in entries))


@in_owner
def pin(session: Session, ids: Sequence[str], *, pinned: bool) -> list[Memory]:
    with session.write("edit") as batch:
        for entry in (entries := find_entries(session, ids)):
            set_keys(session, batch, entry, {"pinned": pinned})
    return read_back(session, (entry.id for entry in entries))


@in_owner
def move(session: Session, ids: Sequence[str], scope: str) -> list[Memory]:
    moved: dict[str, str] = {}  # A memory gets a new id where its own is taken.
    with session.write("move") as batch:
        target, entries = usable_scope(session, scope), find_entries(session, ids)
        if not (moving := [entry for entry in entries if entry.scope != target]):
            raise InputError(f"That is in the {target} scope already.")
        for entry in moving:
            record, _ = screened(session, entry.record, target, entry.record if target == "private" else {})
            moved[entry.id] = batch.save(record, target, entry)["id"]
            keep_confirmed(session, batch, entry, target)
    return read_back(session, (moved.get(entry.id, entry.id) for entry in entries))


@in_owner
def forget(session: Session, ids: Sequence[str]) -> list[Memory]:
    with session.write("forget") as batch:
        for entry in (entries := find_entries(session, ids)):
            batch.discard(entry)
    return [memory_of(session, entry) for entry in entries]


@in_owner
def keep_both(session: Session, one: str, other: str) -> list[Memory]:
    """Declare that two memories neither conflict nor repeat. Between team memories, that is shared."""
    with session.write("settle") as batch:
        if len(pair := find_entries(session, [one, other])) < 2:
            raise InputError(*_SAME_MEMORY)
        # The narrower scope holds the relation, so that the file never names a private memory.
        first, second = sorted(pair, key=lambda each: _NARROWEST_FIRST.index(each.scope))
        distinct = [*first.record.get("distinct", ()), second.id]
        set_keys(session, batch, first, _without_rival(first, second) | {"distinct": distinct})
        set_keys(session, batch, second, _without_rival(second, first))
    return read_back(session, (first.id, second.id))


@in_owner
def keep_one(
    session: Session, kept: str, others: Sequence[str], content: str | None, fields: Fields
) -> Memory:
    """Let one memory replace others and take on their fields; with `content`, as a merge of them all."""
    with session.write("settle") as batch:
        winner = find_entry(session, kept)
        record = _replacing(session, batch, winner, others, winner.scope)
        record = with_fields(session, record, content, fields)
        batch.save(*screened(session, record, winner.scope, winner.record), winner)
        confirm_written(session, batch, record, winner.scope, content, fields)
    return read_back(session, [winner.id])[0]


def _replacing(session: Session, batch: Batch, entry: Entry, ids: Sequence[str], scope: Scope) -> Record:
    """Let a stored memory replace others, and return it with their fields where it has none."""
    record = entry.record
    for old in find_entries(session, ids):
        if old.id == entry.id:
            raise InputError(*_SAME_MEMORY)
        kept = drafting.inherited(old, scope)
        both = {
            "kind": kept["kind"] if record["kind"] == "note" else record["kind"],
            "tags": record["tags"] + kept.get("tags", []),
            "links": renewed_links(session, kept | {"content": record["content"]}) + record.get("links", []),
            "conflicts": [rival for rival in record.get("conflicts", ()) if rival != old.id],
        }
        record = drafting.mark_replaced(session, batch, old, normalize(kept | record | both), scope)
    return record


def _without_rival(entry: Entry, rival: Entry) -> Record:
    return {"conflicts": [other for other in entry.record.get("conflicts", ()) if other != rival.id]}


def _rebased(ours: Record, base: Record, current: Record) -> list[Record]:
    if substance(base) == substance(current):
        return [ours]
    return merge_record(base, next_version(ours, base, [base]), current)


@in_owner
def feedback(session: Session, memory_id: str, verdict: str, note: str) -> Memory:
    """Record a verdict. "still-true" clears a flag about the code; "wrong" sends the memory to Review."""
    verdict = choose("verdict", verdict.replace("_", "-").replace(" ", "-"), _VERDICTS)
    entry = find_entry(session, memory_id)
    if verdict != "helped":
        with session.write(verdict) as batch:
            entry = find_entry(session, entry.id)
            if verdict == "wrong" and entry.scope == "team" and not entry.home:
                set_keys(session, batch, entry, {"disputed": _reason(session, entry, note)})
            elif verdict == "wrong":
                batch.add_doubt(entry, Kind.DISPUTED, [checksum(entry), _reason(session, entry, note)])
            else:
                if not entry.home:
                    set_keys(session, batch, entry, {"links": renewed_links(session, entry.record)})
                batch.add_doubt(entry, Kind.CHECKED)
    if verdict == "helped" or not batch.touched:
        session.log(verdict, [entry.id])
    return read_back(session, [entry.id])[0]


def _reason(session: Session, entry: Entry, note: str) -> str:
    """Return who disputes a memory and why. Other agents will read it, so it is screened like a memory."""
    who = session.actor.agent or session.checkout.author() or "you"
    if not note.strip():
        return f"{who}: no reason given"
    draft = {"id": entry.id, "content": note, "kind": entry.record["kind"], "tags": entry.record["tags"]}
    screened(session, draft, entry.scope, {})
    if session.stores.waiting_risks({"content": note, "agent": who}):
        raise InputError("The note holds something risky.", "Say only what is wrong with the memory.")
    return f"{who}: {one_line(note, _LONGEST_NOTE)}"
