"""Search hits as callers get them: memories with flags, in their final order."""

from collections.abc import Container, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from norn_tui.core.model.lineage import text_history
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import Record, Wording, are_comparable
from norn_tui.core.search.ranking import Ranked, at_distance, best_hits, newer_versions_first, with_bonuses
from norn_tui.core.search.results import Hit
from norn_tui.features.memories.flags import BRIEF_WAIT, find_conflicts, with_flags
from norn_tui.features.memories.links import on_different_code
from norn_tui.features.memories.reach import Reach
from norn_tui.session import Session

_MOST_COMPARED = 50
_MOST_NAMED = 2
_Pairs = Sequence[tuple[int, int]]  # Of rows.


class Match(NamedTuple):
    memory: Memory
    text: str  # The content, or the matching part of a long one.
    score: float
    weak: bool
    why: dict[str, float]
    span: tuple[int, int] | None
    # The ids of other results that are so like this one that the newer may correct the older.
    newer_than: Sequence[str] = ()
    older_than: Sequence[str] = ()

    @property
    def remarks(self) -> list[str]:
        """Return what to say beside the memory."""
        others = {"newer than": self.newer_than, "older than": self.older_than}
        ages = [
            f"{words} {' and '.join(each[:8] for each in ids[:_MOST_NAMED])}"
            for words, ids in others.items()
            if ids
        ]
        return ["weak", *ages] if self.weak else ages

    def to_json(self, *, why: bool = False) -> dict[str, Any]:
        shown = self.memory.to_json() | {
            "content": self.text,
            "score": round(self.score, 4),
            "weak": self.weak,
        }
        if self.text != self.memory.content:
            shown["excerpt"] = True
        if self.newer_than or self.older_than:
            shown |= {"newerThan": list(self.newer_than), "olderThan": list(self.older_than)}
        if why:
            shown["why"] = {name: round(part, 4) for name, part in self.why.items()}
        return shown


def as_matches(
    session: Session,
    hits: Iterable[Hit],
    limit: int,
    on_files: Container[int] = (),
    alike: _Pairs = (),
    reach: Reach | None = None,
) -> list[Match]:
    """Turn hits into memories, in their final order. Of two that conflict or are `alike`, note the newer."""
    by_row = {hit.row: hit for hit in hits}
    entries = session.view.entries(by_row)
    usage = session.stores.activity.usage(entry.id for entry in entries)
    distance = (reach or Reach(session)).distance
    placed = [Ranked(entry, at_distance(by_row[entry.row], distance(entry))) for entry in entries]
    ranked = with_bonuses(placed, usage, on_files)
    conflicts = find_conflicts(session, by_row, BRIEF_WAIT)
    newer: dict[int, list[int]] = {}
    for conflict in conflicts:
        newer.setdefault(conflict.older.row, []).append(conflict.newer.row)
    ordered = best_hits(newer_versions_first(ranked, newer), limit)
    memories = with_flags(session, [entry for entry, _ in ordered], conflicts)
    shown = {each.entry.row: each for each in ordered[:_MOST_COMPARED]}
    ages = _by_age(session, shown, alike, [(each.older.row, each.newer.row) for each in conflicts])
    ids, matches = [each.entry.id for each in shown.values()], []
    for (_, hit), memory in zip(ordered, memories, strict=True):
        newer_than = [other for other in ids if (other, memory.id) in ages]
        older_than = [other for other in ids if (memory.id, other) in ages]
        score = min(hit.score, 1)
        matches.append(
            Match(memory, memory.content, score, hit.weak, hit.parts, hit.span, newer_than, older_than)
        )
    return matches


def _by_age(
    session: Session, shown: dict[int, Ranked], alike: _Pairs, conflicts: _Pairs
) -> set[tuple[str, str]]:
    """Return the ids of each pair of shown rows, the older first. One of the two must be a strong match."""
    ages, search = set(), session.checkout.search
    written_at = cache(lambda row: _written_at(session, shown[row].entry.record))
    is_read = cache(lambda row: search.can_read(Wording.of(shown[row].entry.record).joined))
    for pair in {*alike, *conflicts}:
        if shown.keys() >= {*pair} and (pair in conflicts or all(map(is_read, pair))):
            older, newer = (shown[row] for row in sorted(pair, key=written_at))
            is_dated = written_at(older.entry.row) < written_at(newer.entry.row)
            is_weak = older.hit.weak and newer.hit.weak
            both = older.entry.record, newer.entry.record
            # Between projects the nearer wins, whichever is newer.
            may_correct = older.entry.home == newer.entry.home and are_comparable(*both)
            if is_dated and not is_weak and may_correct and not on_different_code(session, *both):
                ages.add((older.entry.id, newer.entry.id))
    return ages


def _written_at(session: Session, record: Record) -> str:
    """Return when a memory's text was written, as far as is known. A pin or title does not count."""
    if record["updatedAt"] == record["createdAt"]:
        return str(record["createdAt"])
    rewritten = [
        str(step.after["updatedAt"])
        for step in session.stores.steps_of(record["id"])
        if step.before and step.after and step.before["content"] != step.after["content"] == record["content"]
    ]
    # The file's history has only texts that were shared, and no dates.
    return max(rewritten, default=str(record["updatedAt" if len(text_history(record)) > 1 else "createdAt"]))
