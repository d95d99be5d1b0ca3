"""Ranking: the weights that turn measurements into a score, and the order of results.

The engine and the keyword index only measure. A score means the same for every query.
"""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from norn_tui.core import clock
from norn_tui.core.engine.protocol import WORD_CEILING, PassageMatch
from norn_tui.core.model.imported import is_outcome_of_adr
from norn_tui.core.model.record import Record
from norn_tui.core.search.calibration import Calibration
from norn_tui.core.search.results import Hit
from norn_tui.core.store.activity import Usage
from norn_tui.core.store.view import Entry

T = TypeVar("T")
Parts = dict[str, float]  # What each signal adds.

# Picking candidates.
BOOSTED = 300  # The best rows by keywords, which get a head start.
_KEYWORDS_ROUGHLY = 0.4
RERANKED = 30

# Keywords: BM25's parameters, and the weight of a word that the query may have misspelled.
_K1, _B = 1.2, 0.5
_MAX_LENGTH_RATIO = 3  # A fact in a very long note still counts.
TYPO_WEIGHT = 0.8

# Weights, against 1 for the cosine.
_SIMILAR_WORDS = 2.25
_KEYWORDS_ALONE = 3.5
_KEYWORDS_WITH_CUE = 0.5  # A cue is full of everyday words, which a query shares by chance.
_LONG, _MOST_FOR_LONG = 0.1, 0.2
_RERANKER, _RERANKER_ZERO = 0.04, -10
# The sum that scores 0.5, below which a match is weak. Less of a long query is ever matched,
# and the more memories there are, the better the luckiest of them does.
_EVEN_BY_TERMS, _EVEN_BY_MEMORIES = -0.15, 0.055

# Added to the finished score.
_TIE = 0.004  # The most that recency, use and confidence add together.
_ON_FILE = 0.2  # For a link to a file that the caller names.
_KEPT_WHEN_FAR = 0.05  # Of what a score has above 0.5.
_ON_TIME = 0.5  # Times the score, for being of the time that a question names.
_AS_GOOD_AS_IMPORTED = 0.7  # The share of an imported text's score at which a weak note may take its place.
_ABOUT_AS_GOOD = 0.9  # The share of its best section's score at which an ADR's outcome goes first.

# Comparing memories with each other.
READABLE = 0.6  # The share of a text that the model must read for its similarities to count.
SAME_WORDS = 0.6  # Failing that, the share of their words that a pair must have in common.


class Scorer(NamedTuple):
    """Weighs what was measured for one query."""

    query: str
    keywords: dict[int, float]
    exact: dict[int, float]
    terms: int
    memories: int
    readable: float  # How much of the query the model can read, from 0 to 1.
    calibration: Calibration

    def boosts(self, rows: list[int]) -> list[float]:
        """Return the head start that keywords give each row when the engine picks candidates."""
        weight = _KEYWORDS_ROUGHLY * _keyword_weight(self.readable)
        return [weight * self.keywords.get(row, 0) + self.exact.get(row, 0) for row in rows]

    def hybrid(self, match: PassageMatch) -> Parts:
        """Weigh a passage by meaning and keywords."""
        # Without tokens, take what they usually add at this cosine, so that scores keep their scale.
        words = min(0.1 + 0.45 * match.meaning, WORD_CEILING) if match.words is None else match.words
        trust = max(self.readable, 0.25)
        lexical = self.lexical(match.row, self.readable)
        lexical["keywords"] *= self.calibration.wording
        length = self.calibration.wording * min(_LONG * math.log(match.passages), _MOST_FOR_LONG)
        if match.has_cue:
            lexical["keywords"] *= 1 - self.readable * (1 - _KEYWORDS_WITH_CUE)
        return {
            "meaning": trust * (match.meaning - self.calibration.generic * match.generic),
            "similar words": trust * _SIMILAR_WORDS * words,
            **lexical,
            "long note": -self.readable * length,
        }

    def lexical(self, row: int, readable: float = 0) -> Parts:
        """Weigh a row by keywords. One stray word says little; most of the query says much more."""
        share = self.keywords.get(row, 0)
        evidence = 0.3 * share + max(share - 0.5, 0) + 0.15 * min(max(share * self.terms - 1, 0), 3)
        return {"keywords": _keyword_weight(readable) * evidence, "exact": self.exact.get(row, 0)}

    def hit(self, row: int, parts: Parts, span: tuple[int, int] | None) -> Hit:
        """Turn the sum of the parts into a score from 0 to 1, and scale them so that they add up to it."""
        even = self.calibration.weak + _EVEN_BY_TERMS * math.log(min(max(self.terms, 3), 8))
        even += _EVEN_BY_MEMORIES * math.log(min(max(self.memories, 5), 300))
        total = max(sum(parts.values()), 0)
        scale = total / (total**2 + even**2)
        shares = {name: part * scale for name, part in parts.items() if part}
        shared = self.keywords.get(row, 0) * math.sqrt(self.terms) + self.exact.get(row, 0)
        return Hit(row, total * scale, total < even, shares, span, total, shared)


def occurrence_weight(length_ratio: float) -> float:
    """Return BM25's weight for one occurrence of a word, in a text that many times the usual length."""
    return (_K1 + 1) / (1 + _K1 * (1 - _B + _B * min(length_ratio, _MAX_LENGTH_RATIO)))


def on_time(hit: Hit) -> Hit:
    """Raise a hit that is of the time that the question names."""
    bonus = _ON_TIME * hit.score
    return hit._replace(score=hit.score + bonus, parts=hit.parts | {"asked time": bonus})


def by_time_alone(timely: list[int], others: list[Hit]) -> list[Hit]:
    """Answer a question that only names a time: the rows of that time in order, and the rest as weak."""
    scores = {row: 1 - 0.4 * place / len(timely) for place, row in enumerate(timely)}
    hits = [Hit(row, score, False, {"asked time": score}) for row, score in scores.items()]
    return hits + [
        hit._replace(score=hit.score / 2, weak=True, parts=hit.parts | {"asked time": -hit.score / 2})
        for hit in others
        if hit.row not in scores
    ]


def reranker_part(logit: float) -> Parts:
    return {"reranker": _RERANKER * (logit - _RERANKER_ZERO)}


def _keyword_weight(readable: float) -> float:
    return readable + (1 - readable) * _KEYWORDS_ALONE


class Ranked(NamedTuple):
    entry: Entry
    hit: Hit


def at_distance(hit: Hit, distance: float) -> Hit:
    """Lower or raise a hit by its distance from the work in hand. A strong one stays above the weak."""
    if hit.weak or not distance:
        return hit
    bonus = max(-distance, _KEPT_WHEN_FAR * (hit.score - 0.5) + 0.5 - hit.score)
    return hit._replace(score=hit.score + bonus, parts=hit.parts | {"nearness": bonus})


def with_bonuses(hits: list[Ranked], usage: Mapping[str, Usage], on_files: Container[int]) -> list[Ranked]:
    """Add the bonuses for a linked file, recency and use, and sort."""
    raised, now = [], datetime.fromisoformat(clock.now())
    for entry, hit in hits:
        bonus = {"tie-break": _tie_break(entry.record, usage.get(entry.id, Usage()), now)}
        if entry.row in on_files:
            bonus["linked file"] = _ON_FILE
        raised.append(
            Ranked(entry, hit._replace(score=hit.score + sum(bonus.values()), parts=hit.parts | bonus))
        )
    return sorted(_with_outcomes_ahead(raised), key=lambda each: (-each.hit.score, each.entry.id))


def _with_outcomes_ahead(hits: list[Ranked]) -> Iterator[Ranked]:
    """Raise an ADR's outcome above its other sections, unless one of those matches clearly better.

    All share the title, so a question about the subject matches a rejected option as well as the outcome.
    """
    best: dict[str | None, float] = {}
    answered: set[str] = set()  # A long outcome is several memories, of which only the best rises.
    for entry, hit in sorted(hits, key=lambda each: (-each.hit.score, each.entry.id)):
        ahead = best.setdefault(entry.record.get("source"), hit.score)
        if not hit.weak and is_outcome_of_adr(entry.record) and entry.record["source"] not in answered:
            answered.add(entry.record["source"])
            if _ABOUT_AS_GOOD * ahead <= hit.score < ahead:
                bonus = ahead + _TIE / 4 - hit.score
                hit = hit._replace(score=hit.score + bonus, parts=hit.parts | {"outcome": bonus})
        yield Ranked(entry, hit)


def newer_versions_first(hits: list[Ranked], newer: Mapping[int, list[int]]) -> list[Ranked]:
    """Move the rows that contradict a hit, and are newer, just before it, if they match well themselves."""
    strong = {each.entry.row: each for each in hits if not each.hit.weak}
    ordered: dict[int, Ranked] = {}
    for each in hits:
        for row in newer.get(each.entry.row, ()):
            if row in strong:
                ordered.setdefault(row, strong[row])
        ordered.setdefault(each.entry.row, each)
    return list(ordered.values())


def with_room_for_notes(ordered: Sequence[T], limit: int, is_imported: Callable[[T], bool]) -> list[T]:
    """Return the first `limit` items, with notes moved up to fill half of the places at any length.

    This is the one rule against crowding by imported text: a manual has many sections on any subject, and
    can be read in the repository. The first item stays first.
    """
    notes = [place for place, item in enumerate(ordered) if not is_imported(item)]
    places: dict[int, None] = {}
    for place in range(len(ordered)):
        while places and (due := len(places) // 2) < len(notes) and notes[due] not in places:
            places[notes[due]] = None
        places[place] = None
    return [ordered[place] for place in places][:limit]


def best_hits(hits: list[Ranked], limit: int) -> list[Ranked]:
    """Choose `limit` hits, and keep their order. A weak note needs a fair score to be given room."""
    if len(hits) <= limit:
        return hits
    fair = _AS_GOOD_AS_IMPORTED * hits[limit - 1].hit.score
    worthy = hits[:limit] + [each for each in hits[limit:] if not each.hit.weak or each.hit.score >= fair]
    chosen = with_room_for_notes(worthy, limit, lambda each: "imported" in each.entry.record)
    rows = {each.entry.row for each in chosen}
    return [each for each in hits if each.entry.row in rows]


def _tie_break(record: Record, usage: Usage, now: datetime) -> float:
    age = (now - datetime.fromisoformat(record["updatedAt"])).total_seconds()
    recency: float = 0.5 ** (max(age, 0) / (90 * clock.DAY))
    confidence: float = record.get("confidence", 0.8)
    return _TIE * (2 * recency + min(usage.recalls, 20) / 20 + confidence) / 4
