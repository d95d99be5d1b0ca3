"""What a client can ask of the engine, and what it gets back. Each message is one line of JSON.

Similarities are on a scale where 0 is what the model gives unrelated texts, and 1 is the same text.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, get_args

import orjson

from norn_tui.core import paths
from norn_tui.core.config import Config
from norn_tui.core.store.feed import Cursor

Phase = Literal["off", "stopped", "starting", "downloading", "indexing", "ready", "failed"]
OnProgress = Callable[[Phase, int, int], None]  # Also how much is done, and of how much.
SimilarPair = tuple[int, int, float]  # Two rows and their similarity.
# Past this, a token has found its like. One perfect word must not make up for another that is missing.
WORD_CEILING = 0.45


class IndexState(NamedTuple):
    phase: Phase
    done: int = 0
    total: int = 0
    note: str = ""


class Reply(NamedTuple):
    state: IndexState
    result: Any = None  # None if the engine could not answer, or not yet.


class ModelChoice(NamedTuple):
    """All that decides which model is loaded. The engine may have another environment than its client."""

    provider: str
    model: str
    url: str
    api_key_env: str
    api_key: str
    models_dir: str

    @classmethod
    def of(cls, config: Config) -> "ModelChoice":
        key, folder = os.environ.get(config.api_key_env, ""), str(paths.models_dir())
        return cls(config.provider.lower(), config.model, config.url, config.api_key_env, key, folder)


class Caller(NamedTuple):
    """Who asks: with which model, and about which view."""

    model: ModelChoice
    folder: str
    idle_seconds: int
    cursor: Cursor = Cursor()
    wants_all: bool = False  # Give no result while memories are still to be embedded.


class RowFilter(NamedTuple):
    only: Sequence[int] | None = None
    without: Sequence[int] = ()


class PassageMatch(NamedTuple):
    row: int
    passage: int
    passages: int  # How many the row has.
    has_cue: bool
    meaning: float  # The similarity of the whole query and the whole passage.
    words: float | None  # The same, token by token, where the model gives tokens.
    generic: float  # How much closer than usual the passage is to all the others.


class Search(NamedTuple):
    """Pick, from each group, passages of at least `limit` rows that may answer a query, and measure each.

    The result is the matches, the pairs of their rows of which one may correct the other (as two lists),
    and the boosted rows that have no vector.
    """

    text: str
    groups: list[RowFilter]
    limit: int
    boosted: list[int]
    boosts: list[float]  # What each boosted row's passages gain when they are picked.


class Nearest(NamedTuple):
    """Find the rows most like one row, each with its similarity."""

    row: int
    rows: RowFilter
    limit: int


class Pairs(NamedTuple):
    """Find the pairs of rows that are at least this similar. Each request goes on where the last stopped."""

    threshold: float


class Rerank(NamedTuple):
    """Have a cross-encoder score texts as answers to a query."""

    reranker: str
    query: str
    texts: list[str]


class Prepare(NamedTuple):
    """Embed a text that is about to be searched for or remembered. The only request without a reply."""

    wording: Sequence[str]  # A text, or a `Wording`.
    is_query: bool


class Follow(NamedTuple):
    """Index a view in the background. The result is how many of its memories have been embedded so far."""

    retry: bool = False  # Try again at once whatever has failed.


class Complete(NamedTuple):
    """Bring the view's table up to date, once all is embedded. The result is then as `Follow`'s."""


class Status(NamedTuple):
    """Tell how far the caller's view is, and start nothing. The result is the latest model and provider."""

    stay_seconds: float = 0  # Keep a running engine from exiting for this long.


Request = Search | Nearest | Pairs | Rerank | Prepare | Follow | Complete | Status
_BY_NAME = {kind.__name__: kind for kind in get_args(Request)}


def encode_request(request: Request, caller: Caller | None) -> bytes:
    return orjson.dumps([type(request).__name__, request, caller], default=list)


def decode_request(line: bytes) -> tuple[Request, Caller | None]:
    name, fields, about = orjson.loads(line)
    request = _BY_NAME[name](*fields)
    if isinstance(request, Search):
        request = request._replace(groups=list(map(RowFilter._make, request.groups)))
    if isinstance(request, Nearest):
        request = request._replace(rows=RowFilter(*request.rows))
    if about is None:
        return request, None
    model, folder, idle_seconds, cursor, wants_all = about
    return request, Caller(ModelChoice(*model), str(folder), idle_seconds, Cursor(*cursor), wants_all)


def decode_reply(line: bytes) -> Reply:
    state, result = orjson.loads(line)
    return Reply(IndexState(*state), result)


def failure(note: str) -> Reply:
    return Reply(IndexState("failed", note=note))
