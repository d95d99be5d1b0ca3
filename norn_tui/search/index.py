"""Finding a view's memories by keywords and, where the engine runs, by meaning."""

import heapq
import math
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.config import Config
from norn_tui.language import terms
from norn_tui.language.passages import best_passage
from norn_tui.search import jargon, ranking
from norn_tui.search.keywords import KeywordIndex
from norn_tui.search.results import Built, Hit, IndexState, OnProgress, Ranking
from norn_tui.store.feed import ChangeFeed, Cursor
from norn_tui.text import searchable

if TYPE_CHECKING:
    from norn_tui.engine.wire import Message
    from norn_tui.search.meaning import Meaning

__all__ = ["Built", "Hit", "IndexState", "OnProgress", "Ranking", "SearchIndex"]

_MAX_BOOSTED = 300
_MAX_SPANS = 100
_RERANKED = 30
_MAX_RERANKED_QUERY = 500
_RERANK_SECONDS = 5
_PAIRING_SECONDS = 1
_WARM_SECONDS = 600
_LEGIBLE = 0.6
_UNASKED: "Message" = {"phase": "off"}

RowParts = dict[int, ranking.Parts]


class SearchIndex:
    """`only` and `without` are rows of the view. `wait` bounds the seconds spent waiting for the engine."""

    def __init__(self, feed: ChangeFeed, folder: Path, config: Config) -> None:
        self._feed = feed
        self._folder = folder
        self._config = config
        self._keywords = KeywordIndex(feed, folder)
        self._embedded_at_warm: dict[Cursor, int] = {}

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
        """The best first. Without `meaning`, this is search as you type: the last word may be unfinished."""
        query = searchable(query)
        if meaning := meaning and bool(query.strip()):
            query = jargon.spelled_out(query, self._keywords.holds)
            self._meaning.announce("expect query", query)
        wanted = terms.query_terms(query, typing=not meaning)
        scorer = ranking.Scorer(
            _passing(self._keywords.scores(wanted), only, without),
            _passing(self._keywords.exact(query), only, without),
            len(wanted),
            self._keywords.count(),
            self._legible(query),
        )
        boosted = list({*_highest(scorer.keywords, max(limit, _MAX_BOOSTED)), *scorer.exact})
        reply = _UNASKED
        if meaning:
            request = {"op": "search", "text": query, "boosted": boosted, "boosts": scorer.boosts(boosted)}
            filters = {"limit": limit, "only": only, "without": list(without)}
            reply = self._meaning.ask(request | filters, wait, progress)
        parts, closest = _weighed(reply, boosted, scorer)
        rows = _best(parts, max(limit, _RERANKED * deep))
        contents = self._feed.contents(rows[:_MAX_SPANS])
        spans = {row: best_passage(query, content, closest.get(row)) for row, content in contents.items()}
        note = _note(reply)
        if deep and "result" in reply:
            texts = {row: contents[row][slice(*spans[row] or (None,))] for row in rows if row in contents}
            note = f"{note} {self._rerank(query, texts, parts, wait)}".strip()
            rows = _best({row: parts[row] for row in rows}, limit)
        hits = [scorer.hit(row, parts[row], spans.get(row)) for row in rows]
        return Ranking("hybrid" if "result" in reply else "keyword", hits, note)

    def nearest(
        self,
        text: str,
        *,
        limit: int,
        only: list[int] | None = None,
        without: Sequence[int] = (),
        wait: float = 0,
    ) -> list[tuple[int, float]]:
        """The rows most like a text, with similarities from 0 to 1. Without the engine, by shared words."""
        text = searchable(text)
        request = {"op": "nearest", "text": text, "limit": limit, "only": only, "without": list(without)}
        reply = self._meaning.ask(request, wait) if self._legible(text) > _LEGIBLE else _UNASKED
        found = dict(reply.get("result", ()))
        if not _is_complete(reply):
            keywords = _passing(self._keywords.scores(terms.query_terms(text)), only, without)
            contents = self._feed.contents(_highest(keywords, limit * 3))
            found = {row: terms.overlap(text, content) for row, content in contents.items()} | found
        return [(row, found[row]) for row in _highest(found, limit)]

    def expect(self, text: str) -> None:
        """Have a running engine embed a text that is about to be remembered. Returns at once."""
        self._meaning.announce("expect memory", searchable(text))

    def similar_pairs(self, wait: float = 0) -> list[tuple[int, int, float]]:
        """Rows that say nearly the same, the closest first. Each call goes on where the last one stopped."""
        if self.state().phase == "ready":
            wait = max(wait, _PAIRING_SECONDS)
        pairs = self._meaning.ask({"op": "pairs"}, wait).get("result", ())
        texts = self._feed.contents([row for pair in pairs for row in pair[:2]])
        return [
            (first, second, cosine)
            for first, second, cosine in pairs
            if first in texts and second in texts
            if self._legible(texts[first]) > _LEGIBLE or terms.overlap(texts[first], texts[second]) > _LEGIBLE
        ]

    def build(self, progress: OnProgress | None = None) -> Built:
        """Returns when the index is complete, or cannot be. Counts from a `warm` for the same memories."""
        before = self._meaning.send({"op": "retry"}, _WARM_SECONDS).get("embedded", 0)
        before = self._embedded_at_warm.pop(self._feed.cursor(), before)
        self._hand_over()
        self.follow()
        reply = self._meaning.ask({"op": "follow"}, math.inf, progress)
        embedded = max(reply.get("embedded", 0) - before, 0)
        return Built(embedded, "hybrid" if reply["phase"] == "ready" else "keyword", _note(reply))

    def warm(self) -> None:
        """Start the engine, and indexing behind it. Returns at once."""
        reply = self._meaning.send({"op": "start"}, 0)
        self._embedded_at_warm = {self._feed.cursor(): reply.get("embedded", 0)}
        self._hand_over()

    def state(self) -> IndexState:
        """Never starts the engine."""
        reply = self._meaning.send({"op": "state"}, 0, start=False)
        return IndexState(reply["phase"], reply.get("done", 0), reply.get("total", 0), reply.get("note", ""))

    def purge(self, contents: list[str]) -> None:
        """Once these texts have left the view, leave no trace of them in any index."""
        self._keywords.purge()
        if contents:
            self._meaning.purge()

    def follow(self) -> None:
        """Bring the keyword index up to date now, rather than at the next search."""
        self._keywords.follow()

    def close(self) -> None:
        self._keywords.close()

    @cached_property
    def _meaning(self) -> "Meaning":
        from norn_tui.search.meaning import Meaning

        return Meaning(self._feed, self._folder, self._config)

    def _hand_over(self) -> None:
        threading.Thread(target=self._meaning.hand_over, args=(_WARM_SECONDS,), daemon=True).start()

    def _legible(self, text: str) -> float:
        """The default model reads only Latin script, and finds any two texts in another alike."""
        return terms.latin_share(text) if self._config.model == Config.model else 1

    def _rerank(self, query: str, texts: dict[int, str], parts: RowParts, wait: float) -> str:
        """Add the cross-encoder's opinion to `parts`, or say why not."""
        rows = list(texts)[:_RERANKED]
        request = {"op": "rerank", "text": query[:_MAX_RERANKED_QUERY], "texts": [texts[row] for row in rows]}
        reply = self._meaning.send(request, max(wait, _RERANK_SECONDS))
        if "result" not in reply:
            return f"Not reranked. {_note(reply)}"
        for row, logit in zip(rows, reply["result"], strict=True):
            parts[row] |= ranking.reranker_part(logit)
        return ""


def _weighed(reply: "Message", boosted: list[int], scorer: ranking.Scorer) -> tuple[RowParts, dict[int, int]]:
    """Each row's parts, and its closest passage. While rows are not embedded, keywords speak for them."""
    parts: RowParts = {}
    closest: dict[int, int] = {}
    for match in map(ranking.Match._make, reply.get("result", ())):
        weighed = scorer.hybrid(match)
        if match.row not in parts or sum(weighed.values()) > sum(parts[match.row].values()):
            parts[match.row], closest[match.row] = weighed, match.passage
    if not _is_complete(reply):
        parts |= {row: scorer.lexical(row) for row in boosted if row not in parts}
    return parts, closest


def _is_complete(reply: "Message") -> bool:
    return "result" in reply and reply["done"] == reply["total"]


def _best(parts: RowParts, count: int) -> list[int]:
    """Of equals, the later row."""
    totals = [(sum(each.values()), row) for row, each in parts.items()]
    return [row for _, row in sorted(totals, reverse=True)[:count]]


def _passing(
    scores: dict[int, float], only: Iterable[int] | None, without: Iterable[int]
) -> dict[int, float]:
    for row in without:
        scores.pop(row, None)
    return scores if only is None else {row: scores[row] for row in scores.keys() & only}


def _highest(scores: dict[int, float], count: int) -> list[int]:
    if len(scores) < count * 20:
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    return heapq.nlargest(count, scores, key=scores.__getitem__)


def _note(reply: "Message") -> str:
    if "behind" in reply:
        return "The engine is catching up."
    if reply["phase"] == "indexing" and reply["done"] < reply["total"]:
        return f"Indexed {reply['done']:,} of {reply['total']:,} so far."
    waiting = {"starting": "The engine is starting.", "downloading": "The model is being downloaded."}
    return str(reply.get("note") or waiting.get(reply["phase"], ""))
