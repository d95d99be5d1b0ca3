"""Flags: what a reader should know about a memory beside its text. They are worked out, never stored."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from norn_tui import clock
from norn_tui.git.runner import noting_failure
from norn_tui.model.memory import FLAGS, Memory
from norn_tui.model.record import is_expired
from norn_tui.operations.conflicts import BRIEF_WAIT, Conflict, find_conflicts, rows_in
from norn_tui.operations.trust import memory_of
from norn_tui.session import Session
from norn_tui.store import dropped
from norn_tui.store.activity import Usage
from norn_tui.store.doubts import Kind
from norn_tui.store.view import Entry

# Days without an edit or a use. Other kinds, and pinned memories, never go stale.
STALE_DAYS = {
    "handoff": 7,
    "note": 120,
    "discovery": 120,
    "bugfix": 180,
    "reference": 180,
    "procedure": 180,
    "decision": 365,
    "convention": 365,
    "architecture": 365,
}
OFTEN_SHOWN = 5
_UNUSED_DAYS = 30
_FEW = 100


class _Code(NamedTuple):
    """What has become of the code that one memory is linked to."""

    flag: str = ""
    moved: tuple[tuple[str, str], ...] = ()


_IN_PLACE = _Code()


def with_flags(
    session: Session, entries: list[Entry], conflicts: list[Conflict] | None = None
) -> list[Memory]:
    """Turn entries into memories with their flags. Pass their conflicts if they are at hand."""
    if not entries:
        return []
    ids, are_few = [entry.id for entry in entries], len(entries) <= _FEW
    if conflicts is None:
        conflicts = find_conflicts(
            session, {entry.row for entry in entries}, BRIEF_WAIT if are_few else math.inf
        )
    contested = rows_in(conflicts) | _returned(session, ids)
    usage = session.stores.activity.usage(ids if are_few else None)
    sources = {entry.record["source"] for entry in entries if "source" in entry.record}
    outdated = session.find_outdated(session, sources) if sources else set()
    disputes, unused = _disputes(session, entries), _unused(entries, usage)
    stale, drifted, now = _stale(session, entries), _drifted(session, entries), clock.now()

    def flags(entry: Entry) -> tuple[str, ...]:
        raised = {
            "unshared": entry.unshared,
            "conflict": entry.row in contested or _is_revived(session, entry),
            "stale": entry.row in stale,
            "expired": is_expired(entry.record, now),
            "outdated": entry.row in outdated,
            "unconfirmed": bool(entry.risks),
            "disputed": entry.id in disputes,
            "unused": entry.row in unused,
        }
        return tuple(
            flag for flag in FLAGS if raised.get(flag) or drifted.get(entry.row, _IN_PLACE).flag == flag
        )

    def shown(entry: Entry) -> Memory:
        memory = memory_of(session, entry, flags(entry), disputes.get(entry.id, ""))
        moved = drifted.get(entry.row, _IN_PLACE).moved
        return replace(memory, moved=moved) if moved and memory.links else memory

    return [shown(entry) for entry in entries]


def read_back(session: Session, ids: Iterable[str]) -> list[Memory]:
    """Return the memories with these whole ids as they are after a write, without those that are gone."""
    wanted = list(ids)
    memories = session.read(lambda: with_flags(session, session.visible(session.view.by_ids(wanted))))
    found = {memory.id: memory for memory in memories}
    return [found[memory_id] for memory_id in wanted if memory_id in found]


def flagged_rows(session: Session, flag: str, wait: float = math.inf) -> set[int]:
    """Return all rows that have a flag, or that are "pinned" or "revived"."""
    view = session.view
    match flag:
        case "unshared":
            return set(view.unshared_rows())
        case "conflict":
            in_pairs = rows_in(find_conflicts(session, wait=wait))
            return in_pairs | flagged_rows(session, "revived") | _returned(session)
        case "revived":
            suspects = view.entries({*view.rows_with("mark", ["revived"]), *view.rows_with("conflicts")})
            return {entry.row for entry in suspects if _is_revived(session, entry)}
        case "stale":
            old = (row for kind, date in _horizons(session).items() for row in view.rows_older(kind, date))
            return _stale(session, view.entries(old))
        case "outdated":
            return session.find_outdated(session, None)
        case "disputed":
            entries = view.by_ids(doubt.id for doubt in session.stores.doubts(Kind.DISPUTED))
            disputes = _disputes(session, entries)
            return {entry.row for entry in entries if entry.id in disputes}
        case "unused":
            usage, horizon = session.stores.activity.usage(), clock.now(-_UNUSED_DAYS * clock.DAY)
            old = (row for kind in view.counts("kind") for row in view.rows_older(kind, horizon))
            return _unused(view.entries(old) + view.by_ids(usage), usage)
        case "unconfirmed":
            return set(view.waiting_rows())
        case "expired":
            return set(view.expired_rows(clock.now()))
        case "code-changed" | "code-missing":
            drifted = session.once("drift", lambda: _drifted(session, view.entries(view.rows_with("path"))))
            return {row for row, code in drifted.items() if code.flag == flag}
        case _:
            return set(view.rows_with("mark", [flag]))


def _is_revived(session: Session, entry: Entry) -> bool:
    """Tell whether a merge has kept a memory that someone else forgot."""
    return "revived" in entry.record or bool(dropped.forgotten_twins(session.stores, entry.record))


def _returned(session: Session, ids: list[str] | None = None) -> set[int]:
    """Return the rows that this user forgot and git has brought back."""
    with noting_failure(session.notices):
        if session.project and (back := dropped.returned(session.project, session.stores, ids)):
            return {entry.row for entry in session.view.by_ids(back) if entry.scope == "team"}
    return set()


def _disputes(session: Session, entries: list[Entry]) -> dict[str, str]:
    """Return who found each disputed memory wrong, and why. A new text ends a dispute."""
    by_id = {entry.id: entry for entry in entries}
    doubts = session.stores.doubts(Kind.DISPUTED, ids=by_id if len(by_id) <= _FEW else None)
    return {
        each.id: each.data[1]
        for each in doubts
        if each.id in by_id and each.data[0] == checksum(by_id[each.id])
    }


def checksum(entry: Entry) -> int:
    return zlib.crc32(entry.record["content"].encode())


def _unused(entries: list[Entry], usage: dict[str, Usage]) -> set[int]:
    """Return the rows that nobody has opened or vouched for, though they are old or have often been shown."""
    horizon = clock.now(-_UNUSED_DAYS * clock.DAY)
    return {
        entry.row
        for entry in entries
        if not (used := usage.get(entry.id, Usage())).uses and "pinned" not in entry.record
        if "imported" not in entry.record  # Its document says whether it still holds.
        if used.recalls >= OFTEN_SHOWN or clock.UNDATED < entry.record["updatedAt"] < horizon
    }


def _drifted(session: Session, entries: list[Entry]) -> dict[int, _Code]:
    linked = [entry for entry in entries if "links" in entry.record and entry.scope != "global"]
    if not (linked and session.project):
        return {}
    from norn_tui.code.drift import CHANGED, MISSING
    from norn_tui.code.link import links_of

    links, found = {entry.row: links_of(entry.record) for entry in linked}, {}
    states = session.checkout.drift.states((link for own in links.values() for link in own), session.notices)
    for row, own in links.items():
        flags = {states[link].flag for link in own}
        places = ((link, now) for link in own if (now := states[link].now) and now != link)
        moved = tuple((link.target, now.target) for link, now in places)
        found[row] = _Code(next((flag for flag in (MISSING, CHANGED) if flag in flags), ""), moved)
    return found


def _horizons(session: Session) -> dict[str, str]:
    """Return, for each kind that can be stale here, the date before which it is.

    A fresh clone has seen no use yet, so its clock starts when it does. Only a handoff is old anywhere.
    """
    started = session.journal.created()
    dates = {kind: clock.now(-days * clock.DAY) for kind, days in STALE_DAYS.items()}
    return {kind: date for kind, date in dates.items() if kind == "handoff" or started < date}


def _stale(session: Session, entries: list[Entry]) -> set[int]:
    horizons = _horizons(session)
    old = [
        entry
        for entry in entries
        if "pinned" not in entry.record and entry.record["updatedAt"] < horizons.get(entry.record["kind"], "")
    ]
    usage = session.stores.activity.usage(entry.id for entry in old) if old else {}
    return {
        entry.row
        for entry in old
        if entry.id not in usage or usage[entry.id].last_use < horizons[entry.record["kind"]]
    }
