"""Finding a view's memories by keywords and, where the engine runs, by meaning."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from norn_tui.core.config import Config
from norn_tui.core.engine import protocol
from norn_tui.core.engine.client import engine_client
from norn_tui.core.engine.protocol import Caller, IndexState, OnProgress, PassageMatch, Reply, RowFilter
from norn_tui.core.language import terms
from norn_tui.core.language.passages import best_passage
from norn_tui.core.model.record import Wording
from norn_tui.core.search import ranking
from norn_tui.core.search.calibration import calibration_for
from norn_tui.core.search.keywords import Contents, KeywordIndex
from norn_tui.core.search.results import Built, Ranking
from norn_tui.core.store.feed import ChangeFeed
from norn_tui.core.text import searchable

_MAX_SPANS = 100
_MAX_RERANKED_QUERY = 500
_RERANK_SECONDS = 5
_PAIRING_SECONDS = 1
_ANSWER_SECONDS, _MAX_ANSWER_SECONDS = 1, 120  # Even a caller who does not wait gives the engine the first.
_POLL_SECONDS = 0.02
_MAX_RESTARTS = 5
_ENDED = ("off", "failed")  # The phases in which waiting brings nothing.
_UNASKED = Reply(IndexState("off"))


class SearchIndex:
    """`only` and `without` are rows of the view. `wait` bounds the seconds spent waiting for the engine."""

    def __init__(self, feed: ChangeFeed, folder: Path, config: Config) -> None:
        self._feed = feed
        self._config = config
        self.calibration = calibration_for(config.model)
        self._caller = Caller(protocol.ModelChoice.of(config), str(folder), config.engine_idle_seconds)
        self._client = engine_client()
        self._keywords = KeywordIndex(feed, folder)

    def rank(
        self,
        query: str,
        *,
        limit: int,
        only: list[int] | None = None,
        without: Sequence[int] = (),
        also: Sequence[RowFilter] = (),
        meaning: bool = True,
        wait: float = 20,
        awaits_download: bool = True,
        deep: bool = False,
        progress: OnProgress | None = None,
    ) -> Ranking:
        """Find the best `limit` rows, and as many of each group in `also`, with one request to the engine.

        Without `meaning`, as while someone types, the last word may be unfinished.
        """
        query, groups = searchable(query), [RowFilter(only, without), *also]
        meaning, caller = meaning and bool(query.strip()), self._caller_now()
        scorer = self._keywords.when_current(caller.cursor, lambda held: self._scorer(query, held, meaning))
        boosted = self._boosted(scorer, groups, limit)
        request = protocol.Search(scorer.query, groups, limit, boosted, scorer.boosts(boosted))
        ends = _ENDED if awaits_download else (*_ENDED, "downloading")
        state, result = self._ask(request, caller, wait, progress, ends) if meaning else _UNASKED
        matches, pairs, unembedded = result or ([], [], boosted)
        parts, closest = {row: scorer.lexical(row) for row in unembedded}, {}
        for match in map(PassageMatch._make, matches):  # A row's best passage counts.
            weighed = scorer.hybrid(match)
            if match.row not in parts or sum(weighed.values()) > sum(parts[match.row].values()):
                parts[match.row], closest[match.row] = weighed, match.passage
        rows = self._best_of_groups(parts, groups, max(limit, ranking.RERANKED) if deep else limit)
        contents = self._feed.contents(rows[:_MAX_SPANS])
        spans = {
            row: best_passage(scorer.query, content, closest.get(row)) for row, content in contents.items()
        }
        note = _note(state)
        if deep and result:
            reranked = [row for row in rows if row in contents][: ranking.RERANKED * len(groups)]
            texts = {row: contents[row][slice(*spans[row] or (None,))] for row in reranked}
            note = f"{note} {self._rerank(scorer.query, texts, parts, wait)}".strip()
            rows = self._best_of_groups({row: parts[row] for row in rows}, groups, limit)
        hits = [scorer.hit(row, parts[row], spans.get(row)) for row in rows]
        found = set(rows)
        alike = [(one, other) for one, other in zip(*pairs, strict=True) if one in found and other in found]
        return Ranking("hybrid" if result else "keyword", hits, note, scorer.terms, alike)

    def expect(self, wording: Wording) -> None:
        """Have a running engine embed a memory that is about to be remembered. Returns at once."""
        if wording.joined == searchable(wording.joined):  # Not very long, and fit for JSON.
            self._client.tell(protocol.Prepare(wording, is_query=False), self._caller)

    def nearest(self, row: int, wording: Wording, allowed: RowFilter, limit: int) -> list[int]:
        """Find the rows related to a memory, the closest first. Without the engine, by shared words."""
        caller, request = self._caller_now(), protocol.Nearest(row, allowed, limit)
        wording = Wording._make(map(searchable, wording))
        state, result = self._ask(request, caller) if self.can_read(wording.joined) else _UNASKED
        found = dict(result or ())
        if result is None or state.phase != "ready":
            scores = partial(self._keywords.scores, terms.query_terms(wording.joined))
            keywords = self._keywords.when_current(caller.cursor, scores)
            others = self._feed.wordings(self._highest(_passing(keywords, allowed), limit * 3))
            found = {row: _overlap(wording, other) for row, other in others.items()} | found
        return [row for row in self._best(found, limit) if found[row] >= self.calibration.related]

    def similar_pairs(self) -> list[protocol.SimilarPair]:
        """Find rows that say nearly the same, the closest first. Each call goes on where the last stopped."""
        wait = _PAIRING_SECONDS if self.state().phase == "ready" else 0
        request = protocol.Pairs(self.calibration.same_meaning)
        pairs = self._ask(request, self._caller_now(), wait).result or []
        texts = self._feed.contents({row for pair in pairs for row in pair[:2]})
        return [
            (one, other, similarity)
            for one, other, similarity in pairs
            if one in texts and other in texts
            if self.can_read(texts[one]) or terms.overlap(texts[one], texts[other]) > ranking.SAME_WORDS
        ]

    def reads_any_language(self) -> bool:
        """Tell whether the model may be multilingual. The default one knows only English."""
        return self._config.model != Config.model

    def can_read(self, text: str) -> bool:
        """Tell whether the model reads enough of a text for its similarities to count."""
        return self._readable(text) > ranking.READABLE

    def build(
        self, progress: OnProgress | None = None, meanwhile: Callable[[], object] | None = None
    ) -> Built:
        """Complete the index and its LanceDB table, if that can be. `meanwhile` runs beside the engine."""
        before = self._client.ask(protocol.Follow(retry=True), self._caller, _MAX_ANSWER_SECONDS).result or 0
        if meanwhile:
            meanwhile()
        caller = self._caller_now()
        self._keywords.when_current(caller.cursor, lambda _: None)
        state, after = self._ask(protocol.Complete(), caller, math.inf, progress)
        return Built(max((after or 0) - before, 0), "keyword" if after is None else "hybrid", _note(state))

    def warm(self) -> None:
        """Start the engine, and indexing behind it. Returns at once."""
        self._client.ask(protocol.Follow(), self._caller, _ANSWER_SECONDS)

    def state(self) -> IndexState:
        """Tell how far indexing has come, without starting the engine."""
        return self._client.ask(protocol.Status(), self._caller, _ANSWER_SECONDS).state

    def _caller_now(self) -> Caller:
        """Return the caller with the view's cursor, which the engine must reach before it answers."""
        return self._caller._replace(cursor=self._feed.cursor())

    def _ask(
        self,
        request: protocol.Request,
        caller: Caller,
        wait: float = 0,
        progress: OnProgress | None = None,
        ends: Sequence[str] = _ENDED,
    ) -> Reply:
        """Wait up to `wait` seconds for an answer from a complete index, then settle for what there is."""
        deadline, last_phase, restarts = time.monotonic() + wait, "", 0
        began: tuple[float, int] | None = None  # When indexing was first seen, and how far it was.
        while True:
            left = max(deadline - time.monotonic(), 0)
            timeout = min(left + _ANSWER_SECONDS, _MAX_ANSWER_SECONDS)
            reply = self._client.ask(request, caller._replace(wants_all=left > 0), timeout)
            phase, done, total, _ = reply.state
            if not left or reply.result is not None or phase in ends:
                return reply
            restarts, last_phase = restarts + ((last_phase, phase) == ("indexing", "starting")), phase
            if restarts > _MAX_RESTARTS:
                return protocol.failure("The engine keeps dying. It may be short of memory.")
            if progress:
                progress(phase, done, total)
            if phase == "indexing" and done:
                began = began or (time.monotonic(), done)
                elapsed, gained = time.monotonic() - began[0], done - began[1]
                if elapsed > 1 and gained > 100 and elapsed * (total - done) / gained > 2 * left:
                    deadline = 0  # At this pace, waiting on would only put off the same answer.
            time.sleep(5 * _POLL_SECONDS if total - done > 500 else _POLL_SECONDS)

    def _scorer(self, query: str, held: Contents, meaning: bool) -> ranking.Scorer:
        """Measure a query by its keywords, while the engine embeds it."""
        if meaning:
            query = self._keywords.spelled_out(query)
            self._client.tell(protocol.Prepare([query], is_query=True), self._caller)
        wanted = terms.query_terms(query, typing=not meaning)
        scores, exact = self._keywords.scores(wanted, held), self._keywords.exact(query)
        readable = self._readable(query)
        return ranking.Scorer(query, scores, exact, len(wanted), held.texts, readable, self.calibration)

    def _readable(self, text: str) -> float:
        """Return the share of a text that the model reads. The default one knows only Latin script."""
        return 1 if self.reads_any_language() else terms.latin_share(text)

    def _boosted(self, scorer: ranking.Scorer, groups: list[RowFilter], limit: int) -> list[int]:
        """Return each group's best rows by keywords."""
        rows: set[int] = set()
        for group in groups:
            rows.update(self._highest(_passing(scorer.keywords, group), max(limit, ranking.BOOSTED)))
            rows.update(_passing(scorer.exact, group))
        return list(rows)

    def _highest(self, scores: dict[int, float], count: int) -> list[int]:
        """Return the rows with the highest scores, in no order. Of equals at the cut, the newest."""
        if len(scores) <= count:
            return list(scores)
        cut = sorted(scores.values())[-count]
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

    def _best_of_groups(
        self, parts: dict[int, ranking.Parts], groups: list[RowFilter], count: int
    ) -> list[int]:
        totals = {row: sum(each.values()) for row, each in parts.items()}
        rows = dict.fromkeys(row for group in groups for row in self._best(_passing(totals, group), count))
        return sorted(rows, key=lambda row: -totals[row])

    def _rerank(self, query: str, texts: dict[int, str], parts: dict[int, ranking.Parts], wait: float) -> str:
        """Add the cross-encoder's opinion to `parts`, or say why not."""
        request = protocol.Rerank(self._config.reranker, query[:_MAX_RERANKED_QUERY], list(texts.values()))
        state, logits = self._client.ask(request, self._caller, max(wait, _RERANK_SECONDS))
        if logits is None:
            return f"Not reranked. {_note(state)}"
        for row, logit in zip(texts, logits, strict=True):
            parts[row] |= ranking.reranker_part(logit)
        return ""


def _overlap(one: Wording, other: Wording) -> float:
    """Return the share of words in common: with titles and cues, or without if only one memory has them."""
    return max(terms.overlap(one.text, other.text), terms.overlap(one.joined, other.joined))


def _passing(scores: dict[int, float], allowed: RowFilter) -> dict[int, float]:
    if allowed.only is None and not allowed.without:
        return scores
    rows = scores.keys() if allowed.only is None else scores.keys() & allowed.only
    return {row: scores[row] for row in rows - set(allowed.without)}


def _note(state: IndexState) -> str:
    if state.phase == "indexing" and state.done < state.total:
        return f"Indexed {state.done:,} of {state.total:,} so far."
    waiting = {"starting": "The engine is starting.", "downloading": "The model is being downloaded."}
    return state.note or waiting.get(state.phase, "")
