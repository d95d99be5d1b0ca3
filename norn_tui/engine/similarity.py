"""Measuring how like a query a view's passages are: first as wholes, then the best of them token by token."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from norn_tui.engine.embedding import Floats, Integers, Mask, Query, unit
from norn_tui.engine.protocol import Compare, Nearest, PassageMatch, RowFilter, Search
from norn_tui.engine.vector_copy import FIRST_PASSAGE, SUMMARY
from norn_tui.engine.view_index import ViewIndex

# Given a vector and a number, names rows that include about that many of the closest; or None, for all.
Shortlist = Callable[[Floats, int], list[int] | None]
_MAX_QUERY_TOKENS = 32
_TOKENS_PER_BLOCK = 256


def search(
    view: ViewIndex, query: Query, request: Search, floor: float, shortlist: Shortlist
) -> list[PassageMatch]:
    matrix = view.matrix
    tokens, shares = _rarest_tokens(view, query)
    # Pooled by rarity, the query leans on the words that tell this view's memories apart.
    probe = unit(shares @ tokens) if len(tokens) else query.vector
    wanted = _narrowed(
        request.rows, shortlist, probe, max(request.candidates, request.limit), request.boosted
    )
    places, rough = _compared(view, probe, wanted, matrix.parts != SUMMARY, floor)
    places = _candidates(
        view, places, rough + matrix.spread(request.boosted, request.boosts, places), request
    )
    if not len(places):
        return []
    vectors, rows, centre = matrix.vectors(places), matrix.rows[places].tolist(), matrix.centre()
    measures = zip(
        rows,
        np.maximum(matrix.parts[places] - FIRST_PASSAGE, 0).tolist(),
        [view.passage_counts[row] for row in rows],
        above_floor(np.einsum("ij,j", vectors, query.vector), floor).tolist(),
        _token_match(view.signs(matrix.slots(places)), tokens, shares, request.word_ceiling),
        ((np.einsum("ij,j", vectors, centre) - centre @ centre) / (1 - floor)).tolist(),
        strict=True,
    )
    return list(map(PassageMatch._make, measures))


def nearest(
    view: ViewIndex, vector: Floats, request: Nearest, floor: float, shortlist: Shortlist
) -> list[tuple[int, float]]:
    wanted = _narrowed(request.rows, shortlist, vector, request.limit, [])
    places, similarities = _compared(view, vector, wanted, view.matrix.parts <= SUMMARY, floor)
    best = _highest(similarities, request.limit)
    rows = view.matrix.rows[places[best]].tolist()
    return list(zip(rows, np.clip(similarities[best], 0, 1).tolist(), strict=True))


def compare(view: ViewIndex, request: Compare, floor: float) -> list[tuple[int, int, float]]:
    matrix = view.matrix
    places = np.flatnonzero(matrix.passing(RowFilter(request.rows)) & (matrix.parts <= SUMMARY))
    vectors, rows = matrix.vectors(places), matrix.rows[places].tolist()
    table = np.triu(above_floor(vectors @ vectors.T, floor), 1)
    alike = np.argwhere(table >= request.threshold).tolist()
    return [(rows[one], rows[other], float(table[one, other])) for one, other in alike]


def above_floor(cosines: Floats, floor: float) -> Floats:
    """Rescale cosines so that what the model gives unrelated texts is 0, as is a text that it refused."""
    return (cosines - np.float32(floor)) / np.float32(1 - floor) * (cosines != 0) if floor else cosines


def _narrowed(
    wanted: RowFilter, shortlist: Shortlist, vector: Floats, count: int, also: list[int]
) -> RowFilter:
    """Narrow a search of all rows to the shortlist, if there is one."""
    if wanted.only is None and (rows := shortlist(vector, count + len(wanted.without))):
        return wanted._replace(only=rows + also)
    return wanted


def _compared(
    view: ViewIndex, vector: Floats, wanted: RowFilter, parts: Mask, floor: float
) -> tuple[Integers, Floats]:
    """Return the places of these parts of these rows, and each one's similarity to the vector."""
    places = np.flatnonzero(view.matrix.passing(wanted) & parts)
    return places, above_floor(view.matrix.cosines(vector[None], places)[0], floor)


def _rarest_tokens(view: ViewIndex, query: Query) -> tuple[Floats, Floats]:
    """Return the vectors of the query's tokens, and the share of each: the rarer in this view, the larger."""
    shares = view.rarity(query.token_ids) * query.token_shares
    rarest = np.argsort(-shares)[:_MAX_QUERY_TOKENS]
    return query.token_vectors[rarest], shares[rarest] / shares[rarest].sum()


def _highest(scores: Floats, count: int) -> Integers:
    """Return where the highest scores are, in no order, with all that equal the last of them."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -count)[-count])


def _candidates(view: ViewIndex, places: Integers, scores: Floats, request: Search) -> Integers:
    """Pick a few passages of each of the best rows, so that one long note cannot crowd out the others."""
    wanted = count = max(request.candidates, request.limit)
    while True:
        best = _highest(scores, count)
        ordered, taken = _best_first(view, places[best], scores[best]), Counter[int]()
        kept: list[int] = []
        for place, row in zip(ordered.tolist(), view.matrix.rows[ordered].tolist(), strict=True):
            if len(kept) >= wanted and len(taken) >= request.limit:
                break
            taken[row] += 1
            if taken[row] <= request.per_row:
                kept.append(place)
        if len(best) == len(places) or (len(kept) >= wanted // 2 and len(taken) >= request.limit):
            return np.array(kept, np.int64)
        count *= 4


def _best_first(view: ViewIndex, places: Integers, scores: Floats) -> Integers:
    """Sort places by score. Where memories share a passage, the newest comes first, as in every clone."""
    rows, ages = view.matrix.rows[places].tolist(), dict[int, int]()
    if len(set(scores.tolist())) < len(scores):
        ages = {row: age for age, row in enumerate(view.feed.newest(set(rows), len(rows)))}
    return places[np.lexsort((np.array([ages.get(row, 0) for row in rows]), -scores))]


def _token_match(
    signs: list[bytes], tokens: Floats, shares: Floats, ceiling: float
) -> list[float] | list[None]:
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
