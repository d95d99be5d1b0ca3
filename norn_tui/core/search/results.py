"""What the search index answers with."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from norn_tui.core.engine.protocol import IndexState, OnProgress, RowFilter

__all__ = ["Built", "Hit", "IndexState", "Mode", "OnProgress", "Ranking", "RowFilter"]

Mode = Literal["hybrid", "keyword"]


class Hit(NamedTuple):
    row: int
    score: float  # From 0 to 1, and comparable between queries.
    weak: bool
    parts: dict[str, float]  # What each signal adds to the score.
    span: tuple[int, int] | None = None  # The part of a long content that matches best.
    total: float = 0  # The sum of the signals, before it is scaled into a score.
    shared: float = 0  # How much of the query's wording it has. Unlike a share, this grows with the query.


class Ranking(NamedTuple):
    mode: Mode
    hits: list[Hit]
    note: str = ""
    terms: int = 0  # How many words the query has, besides stop words.
    alike: Sequence[tuple[int, int]] = ()  # The pairs of hits of which one may correct the other.


class Built(NamedTuple):
    embedded: int
    mode: Mode
    note: str = ""
