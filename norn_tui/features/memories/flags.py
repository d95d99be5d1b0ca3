"""Flags: what a reader should know about a memory beside its text. They are worked out, never stored.

Each has one rule in `_RULES`, which answers both "which of these memories?" and, given None, "which of all?".
"""

import math
import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.model.imported import are_meant_to_differ
from norn_tui.core.model.memory import FLAGS, MARKS, Memory
from norn_tui.core.model.record import Record, are_comparable, is_expired
from norn_tui.core.search.contradictions import find_pairs
from norn_tui.core.store import dropped
from norn_tui.core.store.activity import Usage
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.links import is_own_change, on_different_code
from norn_tui.features.memories.trust import memory_of
from norn_tui.session import Session

_EDITED_TWICE = "edited on both sides"
_REPLACED_TWICE = "both replace the same memory"
# How long an answer waits while a large fresh clone or pull is read for contradictions.
BRIEF_WAIT = 0.2


class Conflict(NamedTuple):
    newer: Entry
    older: Entry
    reason: str

    def rival_of(self, entry: Entry) -> Entry:
        return self.older if self.newer.row == entry.row else self.newer


def find_conflicts(
    session: Session, rows: Collection[int] | None = None, wait: float = math.inf
) -> list[Conflict]:
    """Return all conflicts, or those that involve `rows`: left by a merge, or found in the wording."""
    view = session.view
    contradictions = find_pairs(session.view, rows, wait)
    pairs = {frozenset((older, newer)): reason for older, newer, reason in contradictions}
    pairs |= dict.fromkeys(map(frozenset, view.rival_replacements()), _REPLACED_TWICE)
    for entry in view.entries(view.rows_with("conflicts")):
        for rival in view.by_ids(entry.record["conflicts"]):
            pairs[frozenset((entry.row, rival.row))] = _EDITED_TWICE
    return unsettled(
        session, {pair: why for pair, why in pairs.items() if rows is None or not pair.isdisjoint(rows)}
    )


def unsettled(session: Session, pairs: dict[frozenset[int], str]) -> list[Conflict]:
    """Return those pairs of rows, given with reasons, that nobody has declared distinct. Newest first."""
    now = clock.now()
    found = session.visible(session.view.entries({row for pair in pairs for row in pair}))
    entries = {entry.row: entry for entry in found if not is_expired(entry.record, now)}
    conflicts = []
    for pair, reason in pairs.items():
        if len(pair) == 2 and pair <= entries.keys():
            older, newer = sorted((entries[row] for row in pair), key=_recency)
            is_within_a_project = older.home == newer.home and not (older.home and older.home.follows)
            if is_within_a_project and _needs_settling(session, older.record, newer.record, reason):
                conflicts.append(Conflict(newer, older, reason))
    return sorted(conflicts, key=lambda conflict: _recency(conflict.newer), reverse=True)


def _needs_settling(session: Session, one: Record, other: Record, reason: str) -> bool:
    if reason == _EDITED_TWICE:
        return True
    if reason != _REPLACED_TWICE and (
        are_meant_to_differ(one, other) or on_different_code(session, one, other)
    ):
        return False
    return are_comparable(one, other)


def _recency(entry: Entry) -> tuple[str, str]:
    return entry.record["updatedAt"], entry.id


# Days without an edit or a use. Other kinds, pins and rules never go stale.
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


_Among = list[Entry] | None


class _Code(NamedTuple):
    """What has become of the code that one memory is linked to."""

    flag: str = ""
    moved: tuple[tuple[str, str], ...] = ()


def with_flags(
    session: Session, entries: list[Entry], conflicts: list[Conflict] | None = None
) -> list[Memory]:
    """Turn entries into memories with their flags. Pass their conflicts if they are at hand."""
    if not entries:
        return []
    if conflicts is None:
        wait = BRIEF_WAIT if len(entries) <= _FEW else math.inf
        conflicts = find_conflicts(session, {entry.row for entry in entries}, wait)
    raised = {flag: rule(session, entries) for flag, rule in _RULES.items()}
    raised["conflict"] = _contested(session, entries, conflicts)
    disputes, code = _disputes(session, entries) if raised["disputed"] else {}, _code(session, entries)

    def shown(entry: Entry) -> Memory:
        flags = tuple(flag for flag in FLAGS if entry.row in raised[flag])
        memory = memory_of(session, entry, flags, disputes.get(entry.row, ""))
        return replace(memory, moved=code[entry.row].moved) if entry.row in code and memory.links else memory

    return [shown(entry) for entry in entries]


def read_back(session: Session, ids: Iterable[str]) -> list[Memory]:
    """Return the memories with these whole ids as they are after a write, without those that are gone."""
    wanted = list(ids)
    memories = session.read(lambda: with_flags(session, session.visible(session.view.by_ids(wanted))))
    found = {memory.id: memory for memory in memories}
    return [found[memory_id] for memory_id in wanted if memory_id in found]


def flagged_rows(session: Session, flag: str, wait: float = math.inf) -> set[int]:
    """Return all rows that have a flag, or that are "pinned", a "rule" or "revived"."""
    if flag == "conflict":
        return _contested(session, None, find_conflicts(session, wait=wait))
    return _RULES[flag](session, None) if flag in _RULES else set(session.view.rows_with("mark", [flag]))


def flagged(session: Session, flag: str) -> list[Entry]:
    return session.view.entries(sorted(flagged_rows(session, flag)))


def checksum(entry: Entry) -> int:
    """Return what a dispute keeps of the text that it is about."""
    return zlib.crc32(entry.record["content"].encode())


def _rows(among: _Among, has_flag: Callable[[Entry], object], indexed: Callable[[], list[int]]) -> set[int]:
    """Return the rows for a flag that an entry shows by itself, and that the view has an index for."""
    return set(indexed()) if among is None else {entry.row for entry in among if has_flag(entry)}


def _few_ids(among: _Among) -> list[str] | None:
    return [entry.id for entry in among] if among is not None and len(among) <= _FEW else None


def _contested(session: Session, among: _Among, conflicts: list[Conflict]) -> set[int]:
    """Return the rows in a conflict, and those that were forgotten and that a merge or git brought back."""
    view = session.view
    rows = {entry.row for conflict in conflicts for entry in (conflict.newer, conflict.older)}
    rows |= _rows(among, lambda entry: "revived" in entry.record, lambda: view.rows_with("mark", ["revived"]))
    with noting_failure(session.notices):
        if session.project and (back := dropped.returned(session.project, session.stores, _few_ids(among))):
            rows |= {entry.row for entry in view.by_ids(back) if entry.scope == "team"}
    return rows


def _expired(session: Session, among: _Among) -> set[int]:
    now = clock.now()
    return _rows(among, lambda entry: is_expired(entry.record, now), lambda: session.view.expired_rows(now))


def _outdated(session: Session, among: _Among) -> set[int]:
    sources = None if among is None else {each.record["source"] for each in among if "source" in each.record}
    return set() if sources == set() else session.find_outdated(session, sources)


def _disputes(session: Session, among: _Among) -> dict[int, str]:
    """Return who found each disputed memory wrong, and why. A new text ends a dispute."""
    doubts = session.stores.doubts(Kind.DISPUTED, ids=_few_ids(among))
    entries = {entry.id: entry for entry in among or session.view.by_ids(each.id for each in doubts)}
    # The journal has those about personal memories, and those that 0.2 stored.
    local = {
        entry.row: doubt.data[1]
        for doubt in doubts
        if (entry := entries.get(doubt.id)) and doubt.data[0] == checksum(entry)
    }
    marked = among or session.view.entries(session.view.rows_with("mark", ["disputed"]))
    return local | {
        each.row: each.record["disputed"]["reason"] for each in marked if "disputed" in each.record
    }


def _unused(session: Session, among: _Among) -> set[int]:
    """Return the rows that nobody has opened or confirmed, though they are old or have often been shown."""
    usage, horizon = session.stores.activity.usage(_few_ids(among)), clock.now(-_UNUSED_DAYS * clock.DAY)
    if among is None:
        old = (row for kind in session.view.counts("kind") for row in session.view.rows_older(kind, horizon))
        among = session.view.entries(old) + session.view.by_ids(usage)
    return {
        entry.row
        for entry in among
        if not (used := usage.get(entry.id, Usage())).uses and entry.record.keys().isdisjoint(MARKS)
        if "imported" not in entry.record and not entry.home  # Its source says whether it still holds.
        if used.recalls >= OFTEN_SHOWN or clock.UNDATED < entry.record["updatedAt"] < horizon
    }


def _with_code(flag: str, session: Session, among: _Among) -> set[int]:
    return {row for row, code in _code(session, among).items() if code.flag == flag}


def _code(session: Session, among: _Among) -> dict[int, _Code]:
    """Compare the linked memories with their code, once in a call."""
    view = session.view
    rows = view.rows_with("path") if among is None else [each.row for each in among if "links" in each.record]
    return (
        session.once(f"code {rows}", lambda: _drifted(session, among or view.entries(rows))) if rows else {}
    )


def _drifted(session: Session, entries: list[Entry]) -> dict[int, _Code]:
    linked = [entry for entry in entries if "links" in entry.record and entry.scope != "global"]
    if not (linked and session.project):
        return {}
    from norn_tui.core.code.drift import CHANGED, MISSING
    from norn_tui.core.code.link import Link, links_of

    links, found = {entry.row: links_of(entry.record) for entry in linked}, {}
    states = session.checkout.drift.states((link for own in links.values() for link in own), session.notices)
    outside = {
        Link.read(link): Link.read(link)._replace(path=str(link["fromRoot"]), ignored=False)
        for entry in linked
        for link in entry.record["links"]
        if entry.home and "fromRoot" in link
    }
    far = session.checkout.drift_from_root.states(outside.values(), session.notices) if outside else {}
    states |= {link: far[there]._replace(now=link) for link, there in outside.items()}
    for row, own in links.items():
        drifted = (link for link in own if states[link].flag)
        flags = {
            states[link].flag
            for link in drifted
            if not is_own_change(session, link, states[link].now or link)
        }
        places = ((link, now) for link in own if (now := states[link].now) and now != link)
        moved = tuple((link.target, now.target) for link, now in places)
        found[row] = _Code(next((flag for flag in (MISSING, CHANGED) if flag in flags), ""), moved)
    return found


def _stale(session: Session, among: _Among) -> set[int]:
    """Return the rows that have been neither edited nor used for their kind's number of days."""
    horizons = {kind: clock.now(-days * clock.DAY) for kind, days in STALE_DAYS.items()}
    if among is None or any(
        each.record["updatedAt"] < horizons.get(each.record["kind"], "") for each in among
    ):
        # A fresh clone has seen no use yet, so its clock starts when it does. Only a handoff is old anywhere.
        started = session.journal.created()
        horizons = {kind: date for kind, date in horizons.items() if kind == "handoff" or started < date}
    if among is None:
        among = session.view.entries(
            row for each in horizons.items() for row in session.view.rows_older(*each)
        )
    old = [
        each
        for each in among
        if not each.home and each.record["updatedAt"] < horizons.get(each.record["kind"], "")
    ]
    usage = session.stores.activity.usage(entry.id for entry in old) if old else {}
    return {
        entry.row
        for entry in old
        if entry.record.keys().isdisjoint(MARKS)
        and usage.get(entry.id, Usage()).last_use < horizons[entry.record["kind"]]
    }


_RULES: dict[str, Callable[[Session, _Among], set[int]]] = {
    "unshared": lambda session, among: _rows(among, lambda entry: entry.unshared, session.view.unshared_rows),
    "unconfirmed": lambda session, among: _rows(among, lambda entry: entry.risks, session.view.waiting_rows),
    "disputed": lambda session, among: set(_disputes(session, among)),
    "expired": _expired,
    "outdated": _outdated,
    "stale": _stale,
    "unused": _unused,
    "code-changed": partial(_with_code, "code-changed"),
    "code-missing": partial(_with_code, "code-missing"),
}
