"""Comparing a query with a view's vectors: first whole passages, then the best of them token by token."""

from collections import Counter

import numpy as np

from norn_tui.engine.embedding import Floats, Integers, Query, unit
from norn_tui.engine.matrix import Mask, Matrix, best
from norn_tui.engine.snapshot import FIRST_PASSAGE, SUMMARY
from norn_tui.engine.view_vectors import ViewVectors
from norn_tui.engine.wire import Message
from norn_tui.search.ranking import Match

_CANDIDATES = 60
_PASSAGES_PER_ROW = 3
_MAX_QUERY_TOKENS = 32
# Past this, a token has found its like. One perfect word must not make up for another that is missing.
_ENOUGH = 0.45
_SAME_SUBJECT = (0.25, 0.45)
_TOKENS_PER_BLOCK = 256


def search(view: ViewVectors, query: Query, request: Message, floor: float) -> list[Match]:
    """Passages of at least `limit` rows. `boosts` are what keywords add for each row in `boosted`."""
    matrix = view.matrix
    tokens, weights = _weighted_tokens(view, query)
    # Pooled by rarity, the query leans on the words that tell this view's memories apart.
    probe = unit(weights @ tokens) if len(tokens) else query.vector
    rough = _above(matrix.vectors @ probe, floor) + matrix.spread(request["boosted"], request["boosts"])
    passing = matrix.passing(request["only"], request["without"])
    places = _candidates(matrix, rough, passing & (matrix.parts != SUMMARY), request["limit"])
    if not len(places):
        return []
    vectors, rows, centre = matrix.vectors[places], matrix.rows[places].tolist(), matrix.centre()
    signals = zip(
        rows,
        np.maximum(matrix.parts[places] - FIRST_PASSAGE, 0).tolist(),
        [view.passages[row] for row in rows],
        _above(vectors @ query.vector, floor).tolist(),
        _token_match(view.signs(matrix.slots(places)), tokens, weights),
        ((vectors @ centre - centre @ centre) / (1 - floor)).tolist(),
        _context(matrix, np.where(passing[places - 1], rough[places - 1] - rough[places], 0), places, floor),
        strict=True,
    )
    return list(map(Match._make, signals))


def nearest(view: ViewVectors, vector: Floats, request: Message, floor: float) -> list[tuple[int, float]]:
    matrix = view.matrix
    cosines = matrix.vectors @ vector
    passing = matrix.passing(request["only"], request["without"]) & (matrix.parts <= SUMMARY)
    places = best(cosines, passing, request["limit"])
    similarities = np.clip(_above(cosines[places], floor), 0, 1)
    return list(zip(matrix.rows[places].tolist(), similarities.tolist(), strict=True))


def _above(cosines: Floats, floor: float) -> Floats:
    """On a scale where the model's idea of unrelated is 0."""
    return (cosines - np.float32(floor)) / np.float32(1 - floor) if floor else cosines


def _weighted_tokens(view: ViewVectors, query: Query) -> tuple[Floats, Floats]:
    weights = view.rarity(query.token_ids) * query.token_shares
    rarest = np.argsort(-weights)[:_MAX_QUERY_TOKENS]
    return query.token_vectors[rarest], weights[rarest] / weights[rarest].sum()


def _candidates(matrix: Matrix, scores: Floats, passing: Mask, limit: int) -> Integers:
    """A few passages of each of the best rows, so that one long note cannot crowd out the others."""
    wanted = count = max(_CANDIDATES, limit)
    while True:
        places, taken = best(scores, passing, count), Counter[int]()
        kept: list[int] = []
        for place, row in zip(places.tolist(), matrix.rows[places].tolist(), strict=True):
            if len(kept) >= wanted and len(taken) >= limit:
                break
            taken[row] += 1
            if taken[row] <= _PASSAGES_PER_ROW:
                kept.append(place)
        if len(places) < count or (len(kept) >= wanted // 2 and len(taken) >= limit):
            return np.array(kept, np.int64)
        count *= 4


def _token_match(signs: list[bytes], tokens: Floats, weights: Floats) -> list[float] | list[None]:
    """How well the query's tokens each find a like one in each passage."""
    if not len(tokens):
        return [None] * len(signs)
    width = tokens.shape[1]
    packed = np.frombuffer(b"".join(signs), np.uint8).reshape(-1, width // 8)
    directions = np.ascontiguousarray(unit(tokens).T)
    blocks = (packed[at : at + _TOKENS_PER_BLOCK] for at in range(0, len(packed), _TOKENS_PER_BLOCK))
    sums = np.concatenate([np.unpackbits(block, axis=1).astype(np.float32) @ directions for block in blocks])
    lengths = np.array([len(each) * 8 // width for each in signs])
    highest = np.maximum.reduceat(sums, np.cumsum(lengths) - lengths)
    cosines = (2 * highest - directions.sum(axis=0)) / width**0.5  # A bit stands for -1 or +1.
    matched: list[float] = (np.minimum(cosines, _ENOUGH) @ weights).tolist()
    return matched


def _context(matrix: Matrix, leads: Floats, places: Integers, floor: float) -> list[float]:
    """A note that goes on from the one before it, on the same subject, shares in that one's lead."""
    before = places - 1
    likeness = _above(np.einsum("ij,ij->i", matrix.vectors[places], matrix.vectors[before]), floor)
    follows = matrix.rows[places] == matrix.rows[before] + 1
    shares: list[float] = (
        np.maximum(leads, 0) * np.interp(likeness, _SAME_SUBJECT, (0, 1)) * follows
    ).tolist()
    return shares
