"""What a reader should know about a memory beside its text."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from norn_tui import clock
from norn_tui.errors import GitError
from norn_tui.model.memory import FLAGS, Memory
from norn_tui.model.record import Record
from norn_tui.model.rights import Rights
from norn_tui.service.place import Place
from norn_tui.store.dropped import returned
from norn_tui.store.view import Entry

# Days without an edit or a recall. Other kinds, and pinned memories, never go stale.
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
MERGE_CONFLICT = "edited on both sides"
RIVAL_REPLACEMENT = "both replace the same memory"
# An answer about a few memories does not wait until a large fresh clone has been read for conflicts.
_FEW = 100
_PATIENCE_SECONDS = 1


class Conflict(NamedTuple):
    newer: Entry
    older: Entry
    reason: str


class Flags:
    def __init__(self, place: Place, rights: Rights) -> None:
        self._place = place
        self._rights = rights
        self._view = place.stores.view

    def memories(self, entries: list[Entry], conflicts: list[Conflict] | None = None) -> list[Memory]:
        """The entries with their flags. Pass their conflicts if they are at hand."""
        if not entries:
            return []
        if conflicts is None:
            conflicts = self.conflicts([entry.row for entry in entries])
        contested = _rows(conflicts) | self._returned([entry.record["id"] for entry in entries])
        stale, now = self._stale(entries), clock.now()
        drifted = self._drifted(entries)

        def flags(entry: Entry) -> tuple[str, ...]:
            raised = {
                "unshared": entry.standing,
                "conflict": entry.row in contested or "revived" in entry.record,
                "stale": entry.row in stale,
                "expired": is_expired(entry.record, now),
                "unconfirmed": "unconfirmed" in entry.record,
            }
            return tuple(flag for flag in FLAGS if raised.get(flag) or drifted.get(entry.row) == flag)

        return [Memory(entry.record, entry.scope, flags(entry)) for entry in entries]

    def rows(self, flag: str) -> set[int]:
        """All rows that have a flag, or that are "pinned"."""
        view = self._view
        finders: dict[str, Callable[[], Iterable[int]]] = {
            "unshared": lambda: view.rows_where("standing != ''"),
            "conflict": lambda: _rows(self.conflicts()).union(
                view.rows_with("mark", ["revived"]), self._returned()
            ),
            "stale": lambda: self._stale(view.entries(self._old_rows())),
            "expired": lambda: view.rows_where("expires <= ?", clock.now()),
        }
        if flag in ("code-changed", "code-missing"):
            drifted = self._drifted(view.entries(view.rows_with("path")))
            return {row for row, verdict in drifted.items() if verdict == flag}
        return set(finders[flag]() if flag in finders else view.rows_with("mark", [flag]))

    def conflicts(
        self,
        rows: list[int] | None = None,
    ) -> list[Conflict]:
        """The unsettled pairs, all or those that involve `rows`: left by a merge, or found in the texts."""
        view = self._view
        patience = _PATIENCE_SECONDS if rows is not None and len(rows) <= _FEW else math.inf
        pairs = {frozenset(pair[:2]): pair[2] for pair in self._place.conflicts.pairs(rows, patience)}
        for entry in view.entries(view.rows_with("conflicts")):
            for rival in view.by_ids(entry.record["conflicts"]):
                pairs[frozenset((entry.row, rival.row))] = MERGE_CONFLICT
        pairs |= dict.fromkeys(map(frozenset, view.rival_replacements()), RIVAL_REPLACEMENT)
        wanted = None if rows is None else set(rows)
        return self.unsettled({pair: why for pair, why in pairs.items() if wanted is None or pair & wanted})

    def unsettled(self, pairs: dict[frozenset[int], str]) -> list[Conflict]:
        """Of these pairs of rows, each with a reason, those that nobody has declared distinct."""
        now = clock.now()
        entries = {
            entry.row: entry
            for entry in self._view.entries({row for pair in pairs for row in pair})
            if self._rights.covers(entry.record, entry.scope) and not is_expired(entry.record, now)
        }
        found = []
        for pair, reason in pairs.items():
            if len(pair) == 2 and pair <= entries.keys():
                older, newer = sorted((entries[row] for row in pair), key=_recency)
                if reason == MERGE_CONFLICT or are_comparable(older.record, newer.record):
                    found.append(Conflict(newer, older, reason))
        return sorted(found, key=lambda conflict: _recency(conflict.newer), reverse=True)

    def _returned(self, ids: list[str] | None = None) -> set[int]:
        """Return the rows that we forgot and git has brought back."""
        project, back = self._place.project, set()
        with suppress(GitError):
            back = returned(project, self._place.stores, ids) if project else set()
        return {entry.row for entry in self._view.by_ids(back) if entry.scope == "team"} if back else set()

    def _drifted(self, entries: list[Entry]) -> dict[int, str]:
        links = {
            row: record["links"]
            for record, scope, *_, row in entries
            if "links" in record and scope != "global"
        }
        return self._place.drift.flags(links) if links and self._place.drift else {}

    def _horizons(self) -> dict[str, str]:
        """For each kind that can be stale here, the date before which it is.

        A fresh clone has seen no use yet, so its clock starts when it does. Only a handoff is old anywhere.
        """
        started = self._place.stores.journal.created()
        dates = {kind: clock.now(-days * clock.DAY) for kind, days in STALE_DAYS.items()}
        return {kind: date for kind, date in dates.items() if kind == "handoff" or started < date}

    def _old_rows(self) -> list[int]:
        dates = self._horizons().items()
        return [
            row
            for kind, date in dates
            for row in self._view.rows_where("updated < ? AND kind = ?", date, kind)
        ]

    def _stale(self, entries: list[Entry]) -> set[int]:
        horizons = self._horizons()
        old = {
            record["id"]: (row, horizons[record["kind"]])
            for record, *_, row in entries
            if "pinned" not in record and record["updatedAt"] < horizons.get(record["kind"], "")
        }
        usage = self._place.stores.activity.usage(old) if old else {}
        return {row for key, (row, horizon) in old.items() if key not in usage or usage[key].last < horizon}


def is_expired(record: Record, now: str) -> bool:
    return "expiresAt" in record and record["expiresAt"] <= now


def _recency(entry: Entry) -> tuple[str, int]:
    return entry.record["updatedAt"], entry.row


def _rows(conflicts: list[Conflict]) -> set[int]:
    return {entry.row for conflict in conflicts for entry in (conflict.newer, conflict.older)}


def are_comparable(one: Record, other: Record) -> bool:
    """Handoffs tell of different moments, and two labels mean two subjects."""
    declared_distinct = one["id"] in other.get("distinct", ()) or other["id"] in one.get("distinct", ())
    labels = {record["project"] for record in (one, other) if "project" in record}
    return not declared_distinct and len(labels) < 2 and "handoff" not in (one["kind"], other["kind"])
