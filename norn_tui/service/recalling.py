"""Answering a question from memory."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from norn_tui import clock
from norn_tui.agent_text.budget import Budget
from norn_tui.errors import InputError
from norn_tui.model.memory import Filter, Memory
from norn_tui.model.memory_file import MAX_MEMORIES
from norn_tui.service.flags import Conflict
from norn_tui.service.reading import EVERYTHING, Reading
from norn_tui.service.session import action
from norn_tui.store.activity import Usage
from norn_tui.store.view import Entry
from norn_tui.text import one_line, searchable

if TYPE_CHECKING:
    from norn_tui.search.index import Hit, OnProgress, Ranking

_TIE = 0.004  # The most that recency, use and confidence together add to a score.
_ON_FILE = 0.2  # What a link to a file in hand adds.
_SPARE_HITS = 5
_LOGGED_QUERY = 300


@dataclass(frozen=True)
class Match:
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
        return shown | {"why": {name: round(part, 4) for name, part in self.why.items()}} if why else shown


@dataclass(frozen=True)
class Recalled:
    mode: str
    results: list[Match]
    omitted: int  # Matches within the limit that the budget had no room for.
    note: str = ""

    @property
    def is_relevant(self) -> bool:
        return any(not match.weak for match in self.results)

    @property
    def remark(self) -> str:
        return search_remark(self.mode, self.note)

    def to_json(self, *, why: bool = False) -> dict[str, Any]:
        results = [match.to_json(why=why) for match in self.results]
        return {"mode": self.mode, "results": results, "omitted": self.omitted} | (
            {"note": self.note} if self.note else {}
        )


class Recalling(Reading):
    @action
    def recall(
        self,
        query: str,
        where: Filter = EVERYTHING,
        *,
        limit: int = 10,
        budget: int | None = None,
        deep: bool = False,
        wait: float = 60,
        progress: "OnProgress | None" = None,
    ) -> Recalled:
        """The best matches that fit in `budget` tokens. Waits at most `wait` seconds for the model.

        Memories on the filter's `files` are favoured; the others are not left out.
        """
        if not query.strip():
            raise InputError("The query is empty.", "Ask a question, or list the memories.")
        if limit < 1 or (budget is not None and budget < 1):
            raise InputError("The limit and the budget must be at least 1.")
        rank = partial(
            self._place.search.rank,
            query,
            limit=min(limit, MAX_MEMORIES) + _SPARE_HITS,
            without=[*self._flags.rows("expired")],
            deep=deep,
        )
        allowed = self._allowed(replace(where, files=()))
        ranking = rank(only=allowed, wait=wait, progress=progress)
        hits = {hit.row: hit for hit in ranking.hits}
        on_files = rank(only=self._rows(where), wait=0).hits if where.files else []
        hits |= {hit.row: hit for hit in on_files}
        matches = self._matches(hits, {hit.row for hit in on_files}, limit, allowed)
        room = Budget(budget or self._place.config.budget)
        fitted = [
            replace(match, text=text) for match in matches if (text := room.fit(match.memory, match.span))
        ]
        self._log_recall(query, fitted)
        return Recalled(
            ranking.mode,
            fitted,
            len(matches) - len(fitted),
            " ".join([ranking.note, *self.warnings()]).strip(),
        )

    @action
    def search(
        self,
        query: str,
        where: Filter = EVERYTHING,
        *,
        limit: int = 200,
        meaning: bool = True,
        wait: float = 0,
    ) -> "Ranking":
        """Ranked rows for `fetch`, for a person who browses: expired ones too, and no use is counted."""
        return self._place.search.rank(
            query, limit=limit, only=self._allowed(where), meaning=meaning, wait=wait
        )

    def _matches(
        self, hits: "dict[int, Hit]", on_files: set[int], limit: int, allowed: list[int] | None
    ) -> list[Match]:
        entries = self._view.entries(hits)
        usage = self._stores.activity.usage(entry.record["id"] for entry in entries)
        bonuses = {
            entry.row: {"tie-break": _nudge(entry, usage.get(entry.record["id"], Usage()))}
            | ({"linked file": _ON_FILE} if entry.row in on_files else {})
            for entry in entries
        }
        scores = {row: hits[row].score + sum(bonus.values()) for row, bonus in bonuses.items()}
        best = sorted(entries, key=lambda entry: -scores[entry.row])[:limit]
        conflicts = self._flags.conflicts([entry.row for entry in best])
        ordered = _newer_first(best, conflicts, allowed)[:limit]
        memories = self._flags.memories([entry for entry, _ in ordered], conflicts)
        matches = []
        for (entry, ranked), memory in zip(ordered, memories, strict=True):
            why = (
                hits[ranked].parts | bonuses[ranked]
                if ranked == entry.row
                else {"newer version": scores[ranked]}
            )
            span = hits[entry.row].span if entry.row in hits else None
            matches.append(
                Match(memory, memory.content, min(scores[ranked], 1), hits[ranked].weak, why, span)
            )
        return matches

    def _log_recall(self, query: str, matches: list[Match]) -> None:
        """Weak matches do not count as used, or nothing would ever go stale."""
        from norn_tui.screening.secrets import redact

        used = [match.memory.id for match in matches if not match.weak]
        self._log("recall", used, one_line(redact(searchable(query)), _LOGGED_QUERY))


def search_remark(mode: str, note: str) -> str:
    """What a reader should know about how a search was made; empty if nothing."""
    return f"Keyword search only: {note}" if mode == "keyword" else note


def _nudge(entry: Entry, usage: Usage) -> float:
    recency: float = 0.5 ** (max(clock.seconds_since(entry.record["updatedAt"]), 0) / (90 * clock.DAY))
    confidence: float = entry.record.get("confidence", 0.8)
    return _TIE * (2 * recency + min(usage.recalls, 20) / 20 + confidence) / 4


def _newer_first(
    entries: list[Entry], conflicts: list[Conflict], allowed: list[int] | None
) -> list[tuple[Entry, int]]:
    """Put a fact's newer version just before the older. Each entry comes with the row whose rank it takes."""
    ordered: dict[int, tuple[Entry, int]] = {}
    for entry in entries:
        newer_versions = [newer for newer, older, _ in conflicts if older.row == entry.row]
        for version in (*newer_versions[:2], entry):
            if allowed is None or version.row in allowed:
                ordered.setdefault(version.row, (version, entry.row))
    return list(ordered.values())
