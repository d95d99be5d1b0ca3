"""What the search index answers with."""

from typing import Literal, NamedTuple

from norn_tui.engine.protocol import IndexState, OnProgress

__all__ = ["Built", "Hit", "IndexState", "Mode", "OnProgress", "Ranking"]

Mode = Literal["hybrid", "keyword"]


class Hit(NamedTuple):
    row: int
    score: float  # From 0 to 1, and comparable between queries.
    weak: bool
    parts: dict[str, float]  # What each signal adds to the score.
    span: tuple[int, int] | None = None  # The part of a long content that matches best.


class Ranking(NamedTuple):
    mode: Mode
    hits: list[Hit]
    note: str = ""


class Built(NamedTuple):
    embedded: int
    mode: Mode
    note: str = ""
