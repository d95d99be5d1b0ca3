"""A view's vectors in memory, and how like a query they are: first as wholes, then token by token."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from norn_tui.engine.embedding import (
    SUMMARY_PASSAGES,
    Embedding,
    Floats,
    Integers,
    Query,
    mean_vector,
    rounded,
    unit,
)
from norn_tui.engine.protocol import Nearest, RowFilter, Search, SimilarPair
from norn_tui.language import terms

Mask = NDArray[np.bool_]
Newest = Callable[[Collection[int], int], list[int]]  # Returns that many of the rows, the newest first.
_SUMMARY = -1  # The passage number of the vector for the whole of a long memory.
# What is known of each vector. The numbers and the tokens are apart, since numbers are scanned in full.
_ABOUT = np.dtype(
    [("row", "i4"), ("passage", "i2"), ("passages", "i2"), ("has_cue", "?"), ("revision", "i8")]
)
_TOKENS = np.dtype([("ids", "O"), ("signs", "O")])
_MAX_QUERY_TOKENS = 32
_TOKENS_PER_BLOCK = 128  # As many as fit the processor's cache as floats.
_MAX_COMPARED = 200
_PAIRS_PER_ROW = 3
_CELLS_PER_BLOCK = 2**21


class Matrix:
    """Holds a vector for each passage, and one more for the whole of a long memory, in no order."""

    def __init__(self, width: int, floor: float) -> None:
        self.memories = 0
        self._floor = np.float32(floor)
        self._storage: list[Any] = [
            np.empty((0, width), np.float32),
            np.empty(0, _ABOUT),
            np.empty(0, _TOKENS),
        ]
        self._sum = np.zeros(width)
        self._token_counts = np.zeros(2**16, np.int64)
        self._closest: dict[tuple[float, int], list[SimilarPair]] = {}  # By threshold and row.
        self._resize(0)

    def add(self, memories: Sequence[tuple[int, int, bool, list[Embedding]]]) -> None:
        """Add memories, each as its row, its revision, whether it has a cue, and its passages."""
        about, embeddings = [], []
        for row, revision, has_cue, passages in memories:
            if len(passages) > 1:
                about.append((row, _SUMMARY, len(passages), has_cue, revision))
                embeddings.append(Embedding(mean_vector(passages[:SUMMARY_PASSAGES])))
            about += [(row, place, len(passages), has_cue, revision) for place in range(len(passages))]
            embeddings += passages
        if embeddings:
            new = slice(len(self._about), len(self._about) + len(embeddings))
            self._resize(new.stop)
            np.stack([each.vector for each in embeddings], out=self._vectors[new])
            self._about[new], self._tokens[new] = about, [each[1:] for each in embeddings]
            self._count(new, 1)

    def remove(self, rows: list[int]) -> None:
        """Remove rows, and move the last vectors into their places."""
        is_gone = self._passing(RowFilter(rows))
        self._count(np.flatnonzero(is_gone), -1)
        size = len(is_gone) - int(is_gone.sum())
        for column in (self._vectors, self._about, self._tokens):
            column[np.flatnonzero(is_gone[:size])] = column[size + np.flatnonzero(~is_gone[size:])]
        self._resize(size)

    def revisions(self) -> list[tuple[int, int, int]]:
        """Return each memory's row, revision and number of passages."""
        return list(self._about[self._wholes()][["row", "revision", "passages"]].tolist())

    def embeddings(self, rows: list[int]) -> dict[tuple[int, int], Embedding]:
        """Return copies of these rows' embeddings, by revision and passage."""
        places = np.flatnonzero(self._passing(RowFilter(rows)))
        keys, tokens = self._about[places][["revision", "passage"]].tolist(), self._tokens[places]
        return dict(
            zip(keys, map(Embedding, self._vectors[places], tokens["ids"], tokens["signs"]), strict=True)
        )

    def search(self, query: Query, request: Search, newest: Newest) -> tuple[list[Any], list[SimilarPair]]:
        """Return the fields of a `PassageMatch` for each candidate, and the similar pairs among them."""
        tokens, shares = self._rarest_tokens(query)
        # Pooled by rarity, the query leans on the words that tell this view's memories apart.
        scores = self._above_floor(self._vectors @ rounded(shares @ tokens if len(tokens) else query.vector))
        scores += self._by_place(request.boosted, request.boosts, np.float32)
        is_passage = self._about["passage"] != _SUMMARY
        groups = (np.flatnonzero(self._passing(rows) & is_passage) for rows in request.groups)
        picked = chain(*(self._candidates(places, scores[places], request, newest) for places in groups))
        if not len(places := np.array(list(dict.fromkeys(picked)), np.int64)):
            return [], []
        vectors, about = self._vectors[places], self._about[places]
        centre = (self._sum / len(self._about)).astype(np.float32)
        measures = zip(
            *(about[name].tolist() for name in ("row", "passage", "passages", "has_cue")),
            self._above_floor(vectors @ rounded(query.vector)).tolist(),
            _token_match(self._tokens["signs"][places].tolist(), tokens, shares, request.word_ceiling),
            ((np.einsum("ij,j", vectors, centre) - centre @ centre) / (1 - self._floor)).tolist(),
            strict=True,
        )
        rows = about["row"][:_MAX_COMPARED].tolist()
        return list(measures), self._pairs_among(rows, request.pairs_from) if request.pairs_from else []

    def nearest(self, vector: Floats, request: Nearest) -> list[tuple[int, float, bool]]:
        places = np.flatnonzero(self._passing(request.rows) & self._wholes())
        similarities = self._above_floor(self._vectors @ vector)[places]
        best = _highest(similarities, request.limit)
        about = self._about[places[best]]
        return list(
            zip(about["row"].tolist(), similarities[best].tolist(), about["has_cue"].tolist(), strict=True)
        )

    def pairs(self, threshold: float, seconds: float) -> tuple[list[SimilarPair], bool]:
        """Compare rows with those before them, the newest first, for as long as there is time.

        Returns the pairs found so far, the closest first, and whether those are all.
        """
        deadline, places = time.monotonic() + seconds, np.flatnonzero(self._wholes())
        rows = self._about["row"][places]
        live = dict(zip(rows.tolist(), places.tolist(), strict=True))
        new = sorted(row for row in live if (threshold, row) not in self._closest)
        while new and time.monotonic() < deadline:
            block = [new.pop() for _ in range(min(len(new), max(16, _CELLS_PER_BLOCK // len(live))))]
            earlier = places[rows <= block[0]]
            others = self._about["row"][earlier]
            table = self._vectors[[live[row] for row in block]] @ self._vectors[: earlier.max() + 1].T
            for row, line in zip(block, self._above_floor(table[:, earlier]), strict=True):
                close = np.flatnonzero((line >= threshold) & (others < row))
                best = close[np.argsort(-line[close])[:_PAIRS_PER_ROW]]
                self._closest[threshold, row] = [
                    (int(others[at]), row, min(float(line[at]), 1)) for at in best
                ]
        found = (pair for row in live for pair in self._closest.get((threshold, row), ()) if pair[0] in live)
        return sorted(found, key=lambda pair: -pair[2]), not new

    def _resize(self, size: int) -> None:
        if size > len(self._storage[0]):
            larger = [np.empty((2 * size, *old.shape[1:]), old.dtype) for old in self._storage]
            for old, new in zip(self._storage, larger, strict=True):
                new[: len(old)] = old
            self._storage = larger
        self._vectors, self._about, self._tokens = (column[:size] for column in self._storage)

    def _count(self, places: slice | Integers, sign: int) -> None:
        """Add vectors to the totals, or take them out."""
        self.memories += sign * int((self._about["passage"][places] == 0).sum())
        self._sum += sign * self._vectors[places].sum(axis=0, dtype=np.float64)
        np.add.at(self._token_counts, np.frombuffer(b"".join(self._tokens["ids"][places]), np.uint16), sign)

    def _wholes(self) -> Mask:
        """Mark the one vector that stands for each memory."""
        is_whole: Mask = (self._about["passages"] == 1) | (self._about["passage"] == _SUMMARY)
        return is_whole

    def _by_place(self, rows: Sequence[int], values: Any, kind: type) -> Any:
        """Return a value for each vector, from values for some rows."""
        by_row: Any = np.zeros(int(self._about["row"].max(initial=0)) + 2, kind)
        by_row.put(rows, values, mode="clip")  # Rows that are not embedded yet land in the spare cell.
        return by_row.take(self._about["row"])

    def _passing(self, rows: RowFilter) -> Mask:
        passes = (
            np.full(len(self._about), True) if rows.only is None else self._by_place(rows.only, True, bool)
        )
        return passes & ~self._by_place(rows.without, True, bool) if rows.without else passes

    def _above_floor(self, cosines: Floats) -> Floats:
        """Rescale cosines so that what the model gives unrelated texts is 0."""
        return (cosines - self._floor) / (1 - self._floor) if self._floor else cosines

    def _rarest_tokens(self, query: Query) -> tuple[Floats, Floats]:
        """Return the vectors of the query's tokens, and the share of each: the rarer here, the larger."""
        rarities = [
            terms.rarity(count, len(self._about)) for count in self._token_counts[query.token_ids].tolist()
        ]
        shares = np.array(rarities, np.float32) * query.token_shares
        rarest = np.argsort(-shares)[:_MAX_QUERY_TOKENS]
        return query.token_vectors[rarest], shares[rarest] / shares[rarest].sum()

    def _candidates(self, places: Integers, scores: Floats, request: Search, newest: Newest) -> list[int]:
        """Pick a few passages of each of the best rows, so that one long note cannot take all places."""
        wanted = count = max(request.candidates, request.limit)
        while True:
            best = _highest(scores, count)
            rows, values = self._about["row"][places[best]].tolist(), (-scores[best]).tolist()
            # Where memories share a passage, the newest comes first, as in every clone.
            tied = newest(set(rows), len(rows)) if len(set(values)) < len(values) else []
            ages = {row: age for age, row in enumerate(tied)}
            ordered = zip(
                values, (ages.get(row, 0) for row in rows), places[best].tolist(), rows, strict=True
            )
            kept, taken = list[int](), Counter[int]()
            for _, _, place, row in sorted(ordered):
                if len(kept) >= wanted and len(taken) >= request.limit:
                    break
                taken[row] += 1
                if taken[row] <= request.per_row:
                    kept.append(place)
            if len(best) == len(places) or (len(kept) >= wanted // 2 and len(taken) >= request.limit):
                return kept
            count *= 4

    def _pairs_among(self, rows: list[int], threshold: float) -> list[SimilarPair]:
        places = np.flatnonzero(self._passing(RowFilter(rows)) & self._wholes())
        vectors, own = self._vectors[places], self._about["row"][places]
        table = self._above_floor(vectors @ vectors.T)
        one, other = np.nonzero((table >= threshold) & (own[:, None] < own))
        return list(zip(own[one].tolist(), own[other].tolist(), table[one, other].tolist(), strict=True))


def _highest(scores: Floats, count: int) -> Integers:
    """Return where the highest scores are, in no order, with all that equal the last of them."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -count)[-count])


def _token_match(
    signs: list[bytes], tokens: Floats, shares: Floats, ceiling: float
) -> Sequence[float | None]:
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
    matched: list[float] = (np.minimum(cosines, ceiling) @ shares).tolist()
    return matched
