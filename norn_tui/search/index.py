"""Finding a view's memories by keywords and, where the engine runs, by meaning."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui.config import Config
from norn_tui.engine.protocol import (
    Compare,
    Complete,
    Follow,
    IndexState,
    Nearest,
    OnProgress,
    Pairs,
    PassageMatch,
    Progress,
    Reply,
    Rerank,
    RowFilter,
    SimilarPair,
)
from norn_tui.language import terms
from norn_tui.language.passages import best_passage
from norn_tui.model.wording import Wording
from norn_tui.search import abbreviations, ranking
from norn_tui.search.keywords import KeywordIndex
from norn_tui.search.results import Built, Ranking
from norn_tui.store.feed import ChangeFeed
from norn_tui.text import searchable

if TYPE_CHECKING:
    from norn_tui.search.vectors import VectorClient

_MAX_SPANS = 100
_MAX_RERANKED_QUERY = 500
_RERANK_SECONDS = 5
_PAIRING_SECONDS = 1
_UNASKED: Reply[Any] = Reply(IndexState("off"))

RowParts = dict[int, ranking.Parts]


class SearchIndex:
    """`only` and `without` are rows of the view. `wait` bounds the seconds spent waiting for the engine."""

    def __init__(self, feed: ChangeFeed, folder: Path, config: Config) -> None:
        self._feed = feed
        self._folder = folder
        self._config = config
        self._keywords = KeywordIndex(feed, folder)

    def rank(
        self,
        query: str,
        *,
        limit: int,
        only: list[int] | None = None,
        without: Sequence[int] = (),
        meaning: bool = True,
        wait: float = 20,
        deep: bool = False,
        progress: OnProgress | None = None,
    ) -> Ranking:
        """Find the best rows. Without `meaning`, as while someone types, the last word may be unfinished."""
        query, allowed = searchable(query), RowFilter(only, without)
        if meaning := meaning and bool(query.strip()):
            query = abbreviations.spelled_out(query, self._keywords.holds)
            self._vectors.prepare(Wording(query), is_query=True)
        wanted = terms.query_terms(query, typing=not meaning)
        scorer = ranking.Scorer(
            _passing(self._keywords.scores(wanted), allowed),
            _passing(self._keywords.exact(query), allowed),
            len(wanted),
            self._keywords.count(),
            self._readable(query),
        )
        boosted = list({*self._highest(scorer.keywords, max(limit, ranking.BOOSTED)), *scorer.exact})
        reply: Reply[list[PassageMatch]] = _UNASKED
        if meaning:
            reply = self._vectors.ask(scorer.request(query, allowed, limit, boosted), wait, progress)
        with_cue = self._feed.rows_with_cue(
            {match.row for match in reply.result or ()} & scorer.keywords.keys()
        )
        parts, closest = _weighed(reply, boosted, scorer, with_cue)
        rows = self._best(_totals(parts), max(limit, ranking.RERANKED) if deep else limit)
        contents = self._feed.contents(rows[:_MAX_SPANS])
        spans = {row: best_passage(query, content, closest.get(row)) for row, content in contents.items()}
        note = _note(reply.state)
        if deep and reply.result is not None:
            texts = {row: contents[row][slice(*spans[row] or (None,))] for row in rows if row in contents}
            note = f"{note} {self._rerank(query, texts, parts, wait)}".strip()
            rows = self._best(_totals({row: parts[row] for row in rows}), limit)
        hits = [scorer.hit(row, parts[row], spans.get(row)) for row in rows]
        return Ranking("keyword" if reply.result is None else "hybrid", hits, note, len(wanted))

    def nearest(
        self, wording: Wording, *, limit: int, only: list[int] | None = None, without: Sequence[int] = ()
    ) -> list[int]:
        """Find the rows related to a memory, the closest first. Without the engine, by shared words."""
        wording, allowed = _searchable(wording), RowFilter(only, without)
        text = wording.joined
        reply: Reply[dict[int, float]] = _UNASKED
        if self._readable(text) > ranking.READABLE:
            reply = self._vectors.ask(Nearest(wording, allowed, limit * 2), wait=0)
        with_cue = self._feed.rows_with_cue(reply.result) if reply.result and wording.cue else set()
        found = {
            row: ranking.likeness(similarity, both_have_cues=row in with_cue)
            for row, similarity in (reply.result or {}).items()
        }
        if not _is_complete(reply):
            keywords = _passing(self._keywords.scores(terms.query_terms(text)), allowed)
            others = self._feed.wordings(self._highest(keywords, limit * 3))
            found = {row: _overlap(wording, other) for row, other in others.items()} | found
        return [row for row in self._best(found, limit) if found[row] >= ranking.RELATED]

    def alike_among(self, wordings: dict[int, Wording]) -> list[tuple[int, int]]:
        """Find the pairs of these rows that are so alike that one may correct the other. Needs the engine."""
        rows = [row for row, each in wordings.items() if self._readable(each.joined) > ranking.READABLE]
        pairs = (
            self._vectors.ask(Compare(rows, ranking.MAY_CORRECT), wait=0).result if len(rows) > 1 else None
        )
        return [
            (one, other)
            for one, other, similarity in pairs or ()
            if ranking.likeness(similarity, both_have_cues=bool(wordings[one].cue and wordings[other].cue))
            >= ranking.MAY_CORRECT
        ]

    def reads_any_language(self) -> bool:
        """Tell whether the model may be multilingual. The default one knows only English."""
        return self._config.model != Config.model

    def expect(self, wording: Wording) -> None:
        """Have a running engine embed a memory that is about to be remembered. Returns at once."""
        self._vectors.prepare(_searchable(wording), is_query=False)

    def similar_pairs(self) -> list[SimilarPair]:
        """Find rows that say nearly the same, the closest first. Each call goes on where the last stopped."""
        wait = _PAIRING_SECONDS if self.state().phase == "ready" else 0
        pairs = self._vectors.ask(Pairs(ranking.SAME_MEANING), wait).result or []
        texts = self._feed.contents({row for pair in pairs for row in (pair.first, pair.second)})
        return [
            pair
            for pair in pairs
            if pair.first in texts and pair.second in texts
            if self._readable(texts[pair.first]) > ranking.READABLE
            or terms.overlap(texts[pair.first], texts[pair.second]) > ranking.SAME_WORDS
        ]

    def build(self, progress: OnProgress | None = None, meanwhile: Callable[[], object] = bool) -> Built:
        """Complete the index and its LanceDB table, if that can be. `meanwhile` runs beside the engine."""
        before = self._vectors.ask_once(Follow(for_import=True), wait=math.inf).result or 0
        meanwhile()
        self._keywords.follow()
        state, after = self._vectors.ask(Complete(), math.inf, progress)
        return Built(max((after or 0) - before, 0), "keyword" if after is None else "hybrid", _note(state))

    def warm(self) -> None:
        """Start the engine, and indexing behind it. Returns at once."""
        self._vectors.ask_once(Follow())

    def state(self) -> IndexState:
        """Tell how far indexing has come, without starting the engine."""
        return self._vectors.ask_once(Progress(), start=False).state

    @cached_property
    def _vectors(self) -> "VectorClient":
        from norn_tui.search.vectors import VectorClient

        return VectorClient(self._feed, self._folder, self._config)

    def _readable(self, text: str) -> float:
        """Return the share of a text that the model reads. The default one knows only Latin script."""
        return 1 if self.reads_any_language() else terms.latin_share(text)

    def _highest(self, scores: dict[int, float], count: int) -> list[int]:
        """Return the rows with the highest scores, in no order. Of equals at the cut, the newest."""
        if len(scores) <= count:
            return list(scores)
        values = scores.values()
        cut = sorted(values)[-count] if len(scores) < count * 20 else heapq.nlargest(count, values)[-1]
        rows = [row for row, score in scores.items() if score >= cut]
        if len(rows) == count:
            return rows
        above = [row for row in rows if scores[row] > cut]
        return above + self._feed.newest([row for row in rows if scores[row] == cut], count - len(above))

    def _best(self, scores: dict[int, float], count: int) -> list[int]:
        """Return the rows with the highest scores, the best first. Of equals, the newest first."""
        rows = self._highest(scores, count)
        if len({scores[row] for row in rows}) < len(rows):
            rows = self._feed.newest(rows, count)
        return sorted(rows, key=lambda row: -scores[row])

    def _rerank(self, query: str, texts: dict[int, str], parts: RowParts, wait: float) -> str:
        """Add the cross-encoder's opinion to `parts`, or say why not."""
        rows = list(texts)[: ranking.RERANKED]
        request = Rerank(query[:_MAX_RERANKED_QUERY], [texts[row] for row in rows])
        state, logits = self._vectors.ask_once(request, max(wait, _RERANK_SECONDS))
        if logits is None:
            return f"Not reranked. {_note(state)}"
        for row, logit in zip(rows, logits, strict=True):
            parts[row] |= ranking.reranker_part(logit)
        return ""


def _weighed(
    reply: Reply[list[PassageMatch]], boosted: list[int], scorer: ranking.Scorer, with_cue: set[int]
) -> tuple[RowParts, dict[int, int]]:
    """Return each row's parts, and its closest passage. Keywords speak for rows that are not yet embedded."""
    parts: RowParts = {}
    closest: dict[int, int] = {}
    for match in reply.result or ():
        weighed = scorer.hybrid(match, has_cue=match.row in with_cue)
        if match.row not in parts or sum(weighed.values()) > sum(parts[match.row].values()):
            parts[match.row], closest[match.row] = weighed, match.passage
    if not _is_complete(reply):
        parts |= {row: scorer.lexical(row) for row in boosted if row not in parts}
    return parts, closest


def _searchable(wording: Wording) -> Wording:
    return Wording._make(map(searchable, wording))


def _overlap(one: Wording, other: Wording) -> float:
    """Return the share of words in common: with titles and cues, or without if only one memory has them."""
    return max(terms.overlap(one.text, other.text), terms.overlap(one.joined, other.joined))


def _is_complete(reply: Reply[object]) -> bool:
    return reply.result is not None and reply.state.phase == "ready"


def _totals(parts: RowParts) -> dict[int, float]:
    return {row: sum(each.values()) for row, each in parts.items()}


def _passing(scores: dict[int, float], allowed: RowFilter) -> dict[int, float]:
    for row in allowed.without:
        scores.pop(row, None)
    return scores if allowed.only is None else {row: scores[row] for row in scores.keys() & allowed.only}


def _note(state: IndexState) -> str:
    if state.phase == "indexing" and state.done < state.total:
        return f"Indexed {state.done:,} of {state.total:,} so far."
    waiting = {"starting": "The engine is starting.", "downloading": "The model is being downloaded."}
    return state.note or waiting.get(state.phase, "")
