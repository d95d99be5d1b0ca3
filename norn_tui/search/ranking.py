"""Turning the signals for a memory into one score that means the same for every query."""

import math
from collections.abc import Container, Mapping
from typing import NamedTuple

from norn_tui import clock
from norn_tui.model.record import Record
from norn_tui.search.results import Hit
from norn_tui.store.activity import Usage
from norn_tui.store.view import Entry

Parts = dict[str, float]  # What each signal adds.

# Weights, against 1 for the cosine.
_SIMILAR_WORDS = 2.25
_KEYWORDS_ALONE = 3.5
_KEYWORDS_ROUGHLY = 0.4
_CONTEXT = 0.8
_GENERIC = 0.8
_LONG, _MOST_FOR_LONG = 0.1, 0.2
_TIE = 0.004  # The most that recency, use and confidence together add to a score.
_ON_FILE = 0.2  # What a link to a file in hand adds.
_RERANKER, _RERANKER_ZERO = 0.04, -10
# The sum that scores 0.5, below which a match is weak. Less of a long query is ever matched,
# and the more memories there are, the better the luckiest of them does.
_EVEN, _EVEN_BY_TERMS, _EVEN_BY_MEMORIES = 0.92, -0.15, 0.055


class Match(NamedTuple):
    """What the engine finds for one passage."""

    row: int
    passage: int
    passages: int  # How many the row has: each is a chance to match by luck.
    meaning: float
    words: float | None  # Token by token, where the model gives tokens.
    generic: float  # How much closer than usual the passage is to all the others.
    context: float


class Scorer(NamedTuple):
    """For one query."""

    keywords: dict[int, float]
    exact: dict[int, float]
    terms: int
    memories: int
    legible: float  # How much of the query the model can read, from 0 to 1.

    def boosts(self, rows: list[int]) -> list[float]:
        """What keywords add to the cosine when the engine picks its candidates."""
        weight = _KEYWORDS_ROUGHLY * _keyword_weight(self.legible)
        return [weight * self.keywords.get(row, 0) + self.exact.get(row, 0) for row in rows]

    def hybrid(self, match: Match) -> Parts:
        # Without tokens, take what they usually add at this cosine, so that scores keep their scale.
        words = min(0.1 + 0.45 * match.meaning, 0.45) if match.words is None else match.words
        trust = max(self.legible, 0.25)
        return {
            "meaning": trust * (match.meaning - _GENERIC * match.generic),
            "similar words": trust * _SIMILAR_WORDS * words,
            **self.lexical(match.row, self.legible),
            "follows a match": self.legible * _CONTEXT * match.context,
            "long note": -self.legible * min(_LONG * math.log(match.passages), _MOST_FOR_LONG),
        }

    def lexical(self, row: int, legible: float = 0) -> Parts:
        """One stray word says little. Most of the query, or several of its words, say much more."""
        share = self.keywords.get(row, 0)
        evidence = 0.3 * share + max(share - 0.5, 0) + 0.15 * min(max(share * self.terms - 1, 0), 3)
        return {"keywords": _keyword_weight(legible) * evidence, "exact": self.exact.get(row, 0)}

    def hit(self, row: int, parts: Parts, span: tuple[int, int] | None) -> Hit:
        """The parts are scaled with their sum, so that they add up to the score."""
        even = _EVEN + _EVEN_BY_TERMS * math.log(min(max(self.terms, 3), 8))
        even += _EVEN_BY_MEMORIES * math.log(min(max(self.memories, 5), 300))
        total = max(sum(parts.values()), 0)
        scale = total / (total**2 + even**2)
        shares = {name: part * scale for name, part in parts.items() if part}
        return Hit(row, total * scale, total < even, shares, span)


def reranker_part(logit: float) -> Parts:
    return {"reranker": _RERANKER * (logit - _RERANKER_ZERO)}


def _keyword_weight(legible: float) -> float:
    return legible + (1 - legible) * _KEYWORDS_ALONE


class Ranked(NamedTuple):
    entry: Entry
    hit: Hit


def with_bonuses(hits: list[Ranked], usage: Mapping[str, Usage], on_files: Container[int]) -> list[Ranked]:
    """Add what the text alone does not tell, and sort: a link to a file in hand, then recency and use."""
    raised = []
    for entry, hit in hits:
        bonus = {"tie-break": _tie_break(entry.record, usage.get(entry.record["id"], Usage()))}
        bonus |= {"linked file": _ON_FILE} if entry.row in on_files else {}
        raised.append(
            Ranked(entry, hit._replace(score=hit.score + sum(bonus.values()), parts=hit.parts | bonus))
        )
    return sorted(raised, key=lambda each: (-each.hit.score, each.entry.record["id"]))


def newer_versions_first(hits: list[Ranked], newer: Mapping[int, list[Entry]]) -> list[Ranked]:
    """Put the memories that contradict a hit, and are newer, just before it. They take its score."""
    ordered: dict[int, Ranked] = {}
    for entry, hit in hits:
        for version in newer.get(entry.row, [])[:2]:
            lifted = Hit(version.row, hit.score, hit.weak, {"newer version": hit.score})
            ordered.setdefault(version.row, Ranked(version, lifted))
        ordered.setdefault(entry.row, Ranked(entry, hit))
    return list(ordered.values())


def _tie_break(record: Record, usage: Usage) -> float:
    recency: float = 0.5 ** (max(clock.seconds_since(record["updatedAt"]), 0) / (90 * clock.DAY))
    confidence: float = record.get("confidence", 0.8)
    return _TIE * (2 * recency + min(usage.recalls, 20) / 20 + confidence) / 4
