"""A view's vectors in memory, and how like a query they are: first as wholes, then token by token."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from norn_tui.core.engine.embedding import Embedded, Floats, Integers, Mask, Query, rounded, summary, unit
from norn_tui.core.engine.protocol import Nearest, PassageMatch, RowFilter, Search, SimilarPair
from norn_tui.core.language import terms

_SUMMARY = -1  # The passage number of the vector for the whole of a long memory.
_LABEL = np.dtype([("row", np.int32), ("passage", np.int16), ("is_whole", bool)])
_MAX_QUERY_TOKENS = 32
_TOKENS_PER_BLOCK = 128  # As many as fit the processor's cache as floats.
_MAX_COMPARED = 200
_PAIRS_PER_ROW = 3
_CELLS_PER_BLOCK = 2**21


class Matrix:
    """Holds a vector for each passage, and one more for the whole of a long memory, in no order."""

    def __init__(self, width: int, floor: float) -> None:
        self.memories: dict[int, Embedded] = {}  # By row.
        self._floor = np.float32(floor)
        # The vectors and their labels are the used part of larger arrays.
        self._vectors = self._all_vectors = np.empty((0, width), np.float32)
        self._labels = self._all_labels = np.empty(0, _LABEL)
        self._sum = np.zeros(width)
        self._token_counts = np.zeros(2**16, np.int64)
        self._closest: dict[tuple[float, int], list[SimilarPair]] = {}  # By threshold and row.

    def add(self, memories: list[Embedded]) -> None:
        labels, vectors = [], []
        for memory in memories:
            row, passages = memory.text.row, memory.passages
            labels += [(row, number, len(passages) == 1) for number in range(len(passages))]
            vectors += [passage.vector for passage in passages]
            if len(passages) > 1:
                labels.append((row, _SUMMARY, True))
                vectors.append(summary(passages))
            self.memories[row] = memory
        if memories:
            start = len(self._labels)
            self._resize(start + len(labels))
            self._labels[start:], self._vectors[start:] = labels, vectors
            self._count(memories, self._vectors[start:], 1)

    def remove(self, rows: list[int]) -> None:
        """Remove rows, and move the last vectors into their places."""
        is_gone = self._passing(RowFilter(rows))
        gone = [self.memories.pop(row) for row in self.memories.keys() & rows]
        self._count(gone, self._vectors[is_gone], -1)
        size = len(is_gone) - int(is_gone.sum())
        holes, last = np.flatnonzero(is_gone[:size]), size + np.flatnonzero(~is_gone[size:])
        self._labels[holes], self._vectors[holes] = self._labels[last], self._vectors[last]
        self._resize(size)

    def search(self, query: Query, request: Search) -> tuple[list[PassageMatch], list[SimilarPair]]:
        """Pick candidates and measure each. Also returns the similar pairs among their rows."""
        tokens, shares = self._rarest_tokens(query)
        # Pooled by rarity, the query leans on the words that tell this view's memories apart.
        scores = self._similarities(self._vectors, rounded(shares @ tokens if len(tokens) else query.vector))
        scores += self._by_place(request.boosted, request.boosts, np.float32)
        is_passage = self._labels["passage"] != _SUMMARY
        groups = (np.flatnonzero(self._passing(rows) & is_passage) for rows in request.groups)
        picked = list(dict.fromkeys(chain(*(self._candidates(places, scores, request) for places in groups))))
        if not picked:
            return [], []
        vectors, centre = self._vectors[picked], (self._sum / len(self._labels)).astype(np.float32)
        found = [(self.memories[row], number) for row, number, _ in self._labels[picked].tolist()]
        signs = [memory.passages[number].token_signs for memory, number in found]
        meanings = self._similarities(vectors, rounded(query.vector)).tolist()
        words = _token_match(signs, tokens, shares, request.word_ceiling)
        generic = ((np.einsum("ij,j", vectors, centre) - centre @ centre) / (1 - self._floor)).tolist()
        matches = [
            PassageMatch(memory.text.row, number, len(memory.passages), bool(memory.text.cue), *measures)
            for (memory, number), *measures in zip(found, meanings, words, generic, strict=True)
        ]
        rows = [match.row for match in matches[:_MAX_COMPARED]]
        return matches, self._pairs_among(rows, request.pairs_from)

    def nearest(self, vector: Floats, request: Nearest) -> list[tuple[int, float, bool]]:
        places = self._wholes(request.rows)
        similarities = self._similarities(self._vectors, vector)[places]
        best = _highest(similarities, request.limit)
        found = zip(self._labels["row"][places[best]].tolist(), similarities[best].tolist(), strict=True)
        return [(row, similarity, bool(self.memories[row].text.cue)) for row, similarity in found]

    def pairs(self, threshold: float, seconds: float) -> tuple[list[SimilarPair], bool]:
        """Compare rows with those before them, the newest first, for as long as there is time.

        Returns the pairs found so far, the closest first, and whether those are all.
        """
        deadline, places, live = time.monotonic() + seconds, self._wholes(RowFilter()), self.memories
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
            self._all_labels = np.empty(2 * size, _LABEL)
            self._all_vectors = np.empty((2 * size, len(self._sum)), np.float32)
            used = len(self._labels)
            self._all_labels[:used], self._all_vectors[:used] = self._labels, self._vectors
        self._labels, self._vectors = self._all_labels[:size], self._all_vectors[:size]

    def _count(self, memories: list[Embedded], vectors: Floats, sign: int) -> None:
        """Add memories to the totals, or take them out."""
        self._sum += sign * vectors.sum(axis=0, dtype=np.float64)
        token_ids = b"".join(passage.token_ids for memory in memories for passage in memory.passages)
        np.add.at(self._token_counts, np.frombuffer(token_ids, np.uint16), sign)

    def _by_place(self, rows: Sequence[int], values: Any, kind: type) -> Any:
        """Return a value for each vector, from values for some rows."""
        by_row: Any = np.zeros(int(self._labels["row"].max(initial=0)) + 2, kind)
        by_row.put(rows, values, mode="clip")  # Rows that are not embedded yet land in the spare cell.
        return by_row.take(self._labels["row"])

    def _passing(self, rows: RowFilter) -> Mask:
        passes: Mask = ~self._by_place(rows.without, True, bool)
        return passes if rows.only is None else passes & self._by_place(rows.only, True, bool)

    def _wholes(self, rows: RowFilter) -> Integers:
        """Return the place of the one vector that stands for each of these rows."""
        return np.flatnonzero(self._passing(rows) & self._labels["is_whole"])

    def _similarities(self, vectors: Floats, others: Floats) -> Floats:
        """Return cosines, rescaled so that what the model gives unrelated texts is 0."""
        cosines = vectors @ others.astype(np.float32, copy=False)
        return (cosines - self._floor) / (1 - self._floor) if self._floor else cosines

    def _rarest_tokens(self, query: Query) -> tuple[Floats, Floats]:
        """Return the vectors of the query's tokens, and the share of each: the rarer here, the larger."""
        counts = self._token_counts[query.token_ids].tolist()
        rarities = np.array([terms.rarity(count, len(self._labels)) for count in counts], np.float32)
        shares = rarities * query.token_shares
        rarest = np.argsort(-shares)[:_MAX_QUERY_TOKENS]
        return query.token_vectors[rarest], shares[rarest] / shares[rarest].sum()

    def _candidates(self, places: Integers, scores: Floats, request: Search) -> list[int]:
        """Pick a few passages of each of the best rows, so that one long note cannot take all places."""
        wanted = count = max(request.candidates, request.limit)
        while True:
            best = places[_highest(scores[places], count)]
            rows = self._labels["row"][best].tolist()
            # Of memories with the same passage the newest comes first, as in every clone.
            ages = [(self.memories[row].text.created, self.memories[row].revision) for row in rows]
            ranked = zip(scores[best].tolist(), ages, rows, best.tolist(), strict=True)
            kept, taken = list[int](), Counter[int]()
            for _, _, row, place in sorted(ranked, reverse=True):
                if len(kept) >= wanted and len(taken) >= request.limit:
                    break
                taken[row] += 1
                if taken[row] <= request.per_row:
                    kept.append(place)
            if len(best) == len(places) or (len(kept) >= wanted // 2 and len(taken) >= request.limit):
                return kept
            count *= 4

    def _pairs_among(self, rows: list[int], threshold: float) -> list[SimilarPair]:
        places = self._wholes(RowFilter(rows))
        vectors, own = self._vectors[places], self._labels["row"][places]
        table = self._similarities(vectors, vectors.T)
        one, other = np.nonzero((table >= threshold) & (own[:, None] < own))
        return list(zip(own[one].tolist(), own[other].tolist(), table[one, other].tolist(), strict=True))


def _highest(scores: Floats, count: int) -> Integers:
    """Return where the highest scores are, in no order, with all that equal the last of them."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -count)[-count])


def _token_match(signs: list[bytes], tokens: Floats, shares: Floats, ceiling: float) -> list[Any]:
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
    return list((np.minimum(cosines, ceiling) @ shares).tolist())
