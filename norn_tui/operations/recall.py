"""Answering a question from memory."""

from collections.abc import Container, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from norn_tui.agent_text.budget import Budget
from norn_tui.errors import InputError
from norn_tui.model.memory import EVERYTHING, Filter, Memory
from norn_tui.model.record import MAX_MEMORIES
from norn_tui.operations.conflicts import BRIEF_WAIT, find_conflicts
from norn_tui.operations.filtering import passing_rows, searchable_rows
from norn_tui.operations.flags import flagged_rows, with_flags
from norn_tui.screening.secrets import redact
from norn_tui.search.ranking import Ranked, newer_versions_first, with_bonuses
from norn_tui.search.results import Hit, OnProgress
from norn_tui.session import Session
from norn_tui.store.view import Entry
from norn_tui.text import one_line, searchable

_SPARE_HITS = 5
_LOGGED_QUERY = 300


class Match(NamedTuple):
    memory: Memory
    text: str  # The content, or the matching part of a long one.
    score: float
    weak: bool
    why: dict[str, float]
    span: tuple[int, int] | None

    def to_json(self, *, why: bool = False) -> dict[str, Any]:
        shown = self.memory.to_json() | {
            "content": self.text,
            "score": round(self.score, 4),
            "weak": self.weak,
        }
        if self.text != self.memory.content:
            shown["excerpt"] = True
        if why:
            shown["why"] = {name: round(part, 4) for name, part in self.why.items()}
        return shown


class Recalled(NamedTuple):
    mode: str
    results: list[Match]
    omitted: int  # Matches within the limit that the budget had no room for.
    note: str = ""

    @property
    def is_relevant(self) -> bool:
        return any(not match.weak for match in self.results)

    @property
    def verdict(self) -> str:
        """What to say above the results, if none is a strong match."""
        if self.is_relevant or (self.omitted and not self.results):
            return ""
        return (
            "No strong match. The nearest, which may still help:"
            if self.results
            else "Nothing relevant is remembered."
        )

    @property
    def remark(self) -> str:
        return search_remark(self.mode, self.note)

    def to_json(self, *, why: bool = False) -> dict[str, Any]:
        results = [match.to_json(why=why) for match in self.results]
        found = {"mode": self.mode, "results": results, "omitted": self.omitted}
        return found | {"note": self.note} if self.note else found


def recall(
    session: Session,
    query: str,
    where: Filter,
    *,
    limit: int,
    budget: int | None,
    deep: bool,
    wait: float,
    progress: OnProgress | None,
) -> Recalled:
    """Return the best matches that fit the budget. The filter's `files` favour, and do not exclude."""
    if not query.strip():
        raise InputError("The query is empty.", "Ask a question, or list the memories.")
    if limit < 1 or (budget is not None and budget < 1):
        raise InputError("The limit and the budget must be at least 1.")
    rank = partial(
        session.checkout.search.rank,
        query,
        limit=min(limit, MAX_MEMORIES) + _SPARE_HITS,
        without=[*flagged_rows(session, "expired")],
        deep=deep,
    )
    allowed = searchable_rows(session, replace(where, files=()))
    ranking = rank(only=allowed, wait=wait, progress=progress)
    on_files = rank(only=passing_rows(session, where), wait=0).hits if where.files else []
    matches = as_matches(session, [*ranking.hits, *on_files], limit, allowed, {hit.row for hit in on_files})

    room = Budget(budget or session.settings.budget)
    fitted = [match._replace(text=text) for match in matches if (text := room.fit(match.memory, match.span))]
    # Weak matches do not count as used, or nothing would ever go stale.
    used = [match.memory.id for match in fitted if not match.weak]
    session.log("recall", used, one_line(redact(searchable(query)), _LOGGED_QUERY))
    # The ranking's note may count memories that the actor has no right to know of.
    notes = [ranking.note, *session.warnings()] if session.actor.rights.filter == EVERYTHING else []
    return Recalled(ranking.mode, fitted, len(matches) - len(fitted), " ".join(notes).strip())


def as_matches(
    session: Session,
    hits: Iterable[Hit],
    limit: int,
    allowed: list[int] | None,
    on_files: Container[int] = (),
) -> list[Match]:
    """Turn the index's hits into memories, in their final order."""
    by_row = {hit.row: hit for hit in hits}
    entries = session.view.entries(by_row)
    usage = session.stores.activity.usage(entry.id for entry in entries)
    best = with_bonuses([Ranked(entry, by_row[entry.row]) for entry in entries], usage, on_files)[:limit]
    conflicts = find_conflicts(session, [entry.row for entry, _ in best], BRIEF_WAIT)
    newer: dict[int, list[Entry]] = {}
    for conflict in conflicts:
        if allowed is None or conflict.newer.row in allowed:
            newer.setdefault(conflict.older.row, []).append(conflict.newer)
    ordered = newer_versions_first(best, newer)[:limit]
    memories = with_flags(session, [entry for entry, _ in ordered], conflicts)
    return [
        Match(memory, memory.content, min(hit.score, 1), hit.weak, hit.parts, by_row.get(entry.row, hit).span)
        for (entry, hit), memory in zip(ordered, memories, strict=True)
    ]


def search_remark(mode: str, note: str) -> str:
    """Return what a reader should know about how a search was made; empty if nothing."""
    if mode != "keyword":
        return note
    return f"Keyword search only: {note}" if note else "Keyword search only."
