"""A view's vectors in memory, and how like a query they are: first as wholes, then token by token."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from norn_tui.core.engine.embedding import LABEL, Floats, Integers, Passages, Query, rounded, unit
from norn_tui.core.engine.protocol import WORD_CEILING, Nearest, RowFilter, Search, SimilarPair
from norn_tui.core.language import terms

_SUMMARY = -1  # The passage number of the vector for the whole of a long memory.
_SUMMARY_PASSAGES = 4
_CANDIDATES, _CANDIDATES_PER_ROW = 60, 3
_MAX_QUERY_TOKENS = 32
_TOKENS_PER_BLOCK = 128  # As many as fit the processor's cache as floats.
_MAY_CORRECT = 0.5  # The similarity from which one memory may be a correction of another.
_ALIKE_BY_CUES = 0.1  # What two cues add to a similarity just by being cues.
_MAX_COMPARED = 200
_PAIRS_PER_ROW = 3
_CELLS_PER_BLOCK = 2**21


class Matrix:
    """Holds a vector for each passage, and one more for the whole of a long memory, in no order."""

    def __init__(self, width: int, floor: float) -> None:
        self.rows: set[int] = set()
        self._floor = np.float32(floor)
        # The vectors and their labels are the used part of larger arrays.
        self._vectors = self._all_vectors = np.empty((0, width), np.float32)
        self._labels = self._all_labels = np.empty(0, LABEL)
        self._sum = np.zeros(width)
        self._token_counts = np.zeros(2**16, np.int64)
        self._closest: dict[tuple[float, int], list[SimilarPair]] = {}  # By threshold and row.

    def add(self, passages: Passages) -> None:
        self.rows.update(passages.labels["row"].tolist())
        for labels, vectors in (
            (passages, _summaries(passages)) if passages.labels["passage"].any() else [passages]
        ):
            start = len(self._labels)
            self._resize(start + len(labels))
            self._labels[start:], self._vectors[start:] = labels, vectors
            self._count(slice(start, None), 1)

    def remove(self, rows: list[int]) -> None:
        """Remove rows, and move the last vectors into their places."""
        self.rows.difference_update(rows)
        self._count(is_gone := self._passing(RowFilter(rows)), -1)
        size = len(is_gone) - int(is_gone.sum())
        holes, last = np.flatnonzero(is_gone[:size]), size + np.flatnonzero(~is_gone[size:])
        self._labels[holes], self._vectors[holes] = self._labels[last], self._vectors[last]
        self._resize(size)

    def passages(self, rows: list[int]) -> Passages:
        """Return a copy of some rows' passages."""
        places = self._passages(RowFilter(rows))
        return Passages(self._labels[places], self._vectors[places])

    def search(self, query: Query, request: Search) -> tuple[list[Any], list[list[int]], list[int]]:
        """Pick candidates and measure each. A match has the fields of a `PassageMatch`."""
        tokens, shares = self._rarest_tokens(query)
        # Pooled by rarity, the query leans on the words that tell this view's memories apart.
        scores = self._similarities(self._vectors, rounded(shares @ tokens if len(tokens) else query.vector))
        scores += self._by_place(request.boosted, request.boosts, np.float32)
        groups = (self._candidates(self._passages(rows), scores, request.limit) for rows in request.groups)
        unembedded = list({*request.boosted} - self.rows)
        if not (picked := list(dict.fromkeys(chain(*groups)))):
            return [], [[], []], unembedded
        labels, vectors = self._labels[picked], self._vectors[picked]
        centre = (self._sum / len(self._labels)).astype(np.float32)
        columns = [labels[name].tolist() for name in ("row", "passage", "passages", "has_cue")]
        meanings = self._similarities(vectors, rounded(query.vector)).tolist()
        words = _token_match(labels["token_signs"].tolist(), tokens, shares)
        generic = ((np.einsum("ij,j", vectors, centre) - centre @ centre) / (1 - self._floor)).tolist()
        matches = list(zip(*columns, meanings, words, generic, strict=True))
        return matches, self._alike_among(columns[0][:_MAX_COMPARED]), unembedded

    def nearest(self, request: Nearest) -> list[tuple[int, float]] | None:
        if request.row not in self.rows:
            return None
        (own,), places = self._wholes(RowFilter([request.row])), self._wholes(request.rows)
        similarities = self._similarities(self._vectors, self._vectors[own])[places]
        if self._labels["has_cue"][own]:
            similarities -= _ALIKE_BY_CUES * self._labels["has_cue"][places]
        best = _highest(similarities, request.limit)
        return list(zip(self._labels["row"][places[best]].tolist(), similarities[best].tolist(), strict=True))

    def pairs(self, threshold: float, seconds: float) -> tuple[list[SimilarPair], bool]:
        """Compare rows with those before them, the newest first, for as long as there is time.

        Returns the pairs found so far, the closest first, and whether those are all.
        """
        deadline, places, live = time.monotonic() + seconds, self._wholes(RowFilter()), self.rows
        rows = self._labels["row"][places]
        new = [at for at in np.argsort(rows).tolist() if (threshold, rows[at]) not in self._closest]
        while new and time.monotonic() < deadline:
            block = [new.pop() for _ in range(min(len(new), max(16, _CELLS_PER_BLOCK // len(rows))))]
            end = np.flatnonzero(rows <= rows[block[0]])[-1] + 1  # Only later rows lie beyond this.
            table = self._similarities(self._vectors[places[block]], self._vectors[: places[end - 1] + 1].T)
            for row, line in zip(rows[block].tolist(), table[:, places[:end]].clip(max=1), strict=True):
                close = np.flatnonzero((line >= threshold) & (rows[:end] < row))
                best = close[np.argsort(-line[close])[:_PAIRS_PER_ROW]]
                self._closest[threshold, row] = [(int(rows[at]), row, float(line[at])) for at in best]
        found = (pair for row in live for pair in self._closest.get((threshold, row), ()) if pair[0] in live)
        return sorted(found, key=lambda pair: -pair[2]), not new

    def _resize(self, size: int) -> None:
        if size > len(self._all_labels):
            self._all_labels = np.empty(2 * size, LABEL)
            self._all_vectors = np.empty((2 * size, len(self._sum)), np.float32)
            used = len(self._labels)
            self._all_labels[:used], self._all_vectors[:used] = self._labels, self._vectors
        self._labels, self._vectors = self._all_labels[:size], self._all_vectors[:size]

    def _count(self, places: Any, sign: int) -> None:
        """Add the passages at some places to the totals, or take them out."""
        self._sum += sign * self._vectors[places].sum(axis=0, dtype=np.float64)
        token_ids = np.frombuffer(b"".join(self._labels["token_ids"][places]), np.uint16)
        np.add.at(self._token_counts, token_ids, sign)

    def _by_place(self, rows: Sequence[int], values: Any, kind: type) -> Any:
        """Return a value for each vector, from values for some rows."""
        by_row: Any = np.zeros(int(self._labels["row"].max(initial=0)) + 2, kind)
        by_row.put(rows, values, mode="clip")  # Rows that are not embedded yet land in the spare cell.
        return by_row.take(self._labels["row"])

    def _passing(self, rows: RowFilter) -> Any:
        """Tell for each vector whether its row passes a filter."""
        passes = np.True_ if rows.only is None else self._by_place(rows.only, True, bool)
        return passes & ~self._by_place(rows.without, True, bool) if rows.without else passes

    def _passages(self, rows: RowFilter) -> Integers:
        return np.flatnonzero(self._passing(rows) & (self._labels["passage"] != _SUMMARY))

    def _wholes(self, rows: RowFilter) -> Integers:
        """Return the place of the one vector that stands for each of these rows."""
        return np.flatnonzero(self._passing(rows) & (self._labels["passages"] == 1))

    def _similarities(self, vectors: Floats, others: Floats) -> Floats:
        """Return cosines, rescaled so that what the model gives unrelated texts is 0."""
        cosines = vectors @ others
        return (cosines - self._floor) / (1 - self._floor) if self._floor else cosines

    def _rarest_tokens(self, query: Query) -> tuple[Floats, Floats]:
        """Return the vectors of the query's tokens, and the share of each: the rarer here, the larger."""
        counts = self._token_counts[query.token_ids].tolist()
        rarities = np.array([terms.rarity(count, len(self._labels)) for count in counts], np.float32)
        shares = rarities * query.token_shares
        rarest = np.argsort(-shares)[:_MAX_QUERY_TOKENS]
        return query.token_vectors[rarest], shares[rarest] / shares[rarest].sum()

    def _candidates(self, places: Integers, scores: Floats, limit: int) -> list[int]:
        """Pick a few passages of each of the best rows, so that one long note cannot take all places."""
        wanted = count = max(_CANDIDATES, limit)
        while True:
            best = places[_highest(scores[places], count)]
            labels = self._labels[best]
            # Of memories with the same passage the newest comes first, as in every clone.
            order = np.lexsort((labels["passage"], labels["revision"], labels["created"], scores[best]))[::-1]
            kept, taken = list[int](), Counter[int]()
            for row, place in zip(labels["row"][order].tolist(), best[order].tolist(), strict=True):
                if len(kept) >= wanted and len(taken) >= limit:
                    break
                taken[row] += 1
                if taken[row] <= _CANDIDATES_PER_ROW:
                    kept.append(place)
            if len(best) == len(places) or (len(kept) >= wanted // 2 and len(taken) >= limit):
                return kept
            count *= 4

    def _alike_among(self, rows: list[int]) -> list[list[int]]:
        """Return the first rows of the alike pairs, and their second rows."""
        places = self._wholes(RowFilter(rows))
        vectors, own, cues = (
            self._vectors[places],
            self._labels["row"][places],
            self._labels["has_cue"][places],
        )
        table = self._similarities(vectors, vectors.T) - np.outer(cues, np.float32(_ALIKE_BY_CUES) * cues)
        return [own[side].tolist() for side in np.nonzero((table >= _MAY_CORRECT) & (own[:, None] < own))]


def _summaries(passages: Passages) -> Passages:
    """Return one passage for the whole of each long memory, with the mean vector of its first few."""
    labels, vectors = passages
    places = np.flatnonzero((labels["passages"] > 1) & (labels["passage"] < _SUMMARY_PASSAGES))
    places = places[labels["row"][places].argsort()]
    starts = np.unique(labels["row"][places], return_index=True)[1]
    wholes = labels[places[starts]]
    wholes[["passage", "passages", "token_ids"]] = (_SUMMARY, 1, b"")
    return Passages(wholes, rounded(np.add.reduceat(vectors[places].astype(np.float32), starts)))


def _highest(scores: Floats, count: int) -> Integers:
    """Return where the highest scores are, in no order, with all that equal the last of them."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -count)[-count])


def _token_match(signs: list[bytes], tokens: Floats, shares: Floats) -> list[Any]:
    """Measure how well the query's tokens each find a like one in each passage."""
    if not len(tokens):
        return [None] * len(signs)
    width = tokens.shape[1]
    packed = np.frombuffer(b"".join(signs), np.uint8).reshape(-1, width // 8)
    directions = np.ascontiguousarray(unit(tokens).T)
    starts = range(0, len(packed), _TOKENS_PER_BLOCK)
    blocks = (np.unpackbits(packed[at : at + _TOKENS_PER_BLOCK]).reshape(-1, width) for at in starts)
    sums = np.concatenate([bits.astype(np.float32) @ directions for bits in blocks])
    lengths = np.array([len(each) * 8 // width for each in signs])
    highest = np.maximum.reduceat(sums, np.cumsum(lengths) - lengths)
    cosines = (2 * highest - directions.sum(axis=0)) / width**0.5  # A bit stands for -1 or +1.
    return list((np.minimum(cosines, WORD_CEILING) @ shares).tolist())
