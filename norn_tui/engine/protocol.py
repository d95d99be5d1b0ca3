"""What a client can ask of the engine, and what it gets back. Each message is one line of JSON.

A request's `read` turns the JSON of its result back into the result's type. Similarities are on a scale
where 0 is what the model gives unrelated texts, and 1 is the same text.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar, get_args

import orjson

from norn_tui.engine.settings import Settings
from norn_tui.model.wording import Wording
from norn_tui.store.feed import Cursor

Phase = Literal["off", "stopped", "starting", "downloading", "indexing", "ready", "failed"]
OnProgress = Callable[[Phase, int, int], None]  # Also how much is done, and of how much.
Result = TypeVar("Result", covariant=True)


class IndexState(NamedTuple):
    phase: Phase
    done: int = 0
    total: int = 0
    note: str = ""


class Reply(NamedTuple, Generic[Result]):
    state: IndexState
    result: Result | None = None  # None if the engine could not answer, or not yet.


class Caller(NamedTuple):
    """Who asks: with which model, and about which view."""

    settings: Settings
    folder: str
    cursor: Cursor
    wants_all: bool = False  # Give no result while memories are still to be embedded.


class Request(Protocol[Result]):
    def read(self, result: Any) -> Result: ...


class RowFilter(NamedTuple):
    only: Sequence[int] | None = None
    without: Sequence[int] = ()


class PassageMatch(NamedTuple):
    row: int
    passage: int
    passages: int  # How many the row has.
    meaning: float  # The similarity of the whole query and the whole passage.
    words: float | None  # The same, token by token, where the model gives tokens.
    generic: float  # How much closer than usual the passage is to all the others.


class Search(NamedTuple):
    """Pick the passages that may answer a query, and measure each. The numbers come from the ranking."""

    text: str
    rows: RowFilter
    limit: int  # Passages of at least this many rows are picked,
    candidates: int  # about this many in all,
    per_row: int  # and at most this many of one row.
    boosted: list[int]
    boosts: list[float]  # What each boosted row's passages gain when they are picked.
    word_ceiling: float  # The most that one token's similarity counts.

    def read(self, result: Any) -> list[PassageMatch]:
        return list(map(PassageMatch._make, result))


class Nearest(NamedTuple):
    """Find the rows that are most like a memory, with their similarities. Ties may exceed the limit."""

    wording: Wording
    rows: RowFilter
    limit: int

    def read(self, result: Any) -> dict[int, float]:
        return dict(result)


class SimilarPair(NamedTuple):
    first: int
    second: int
    similarity: float


class Pairs(NamedTuple):
    """Find the pairs of rows that are at least this similar. Each request goes on where the last stopped."""

    threshold: float

    def read(self, result: Any) -> list[SimilarPair]:
        return list(map(SimilarPair._make, result))


class Compare(NamedTuple):
    """Find the pairs among a few rows that are at least this similar."""

    rows: list[int]
    threshold: float

    def read(self, result: Any) -> list[SimilarPair]:
        return list(map(SimilarPair._make, result))


class Rerank(NamedTuple):
    """Have the cross-encoder score texts as answers to a query."""

    query: str
    texts: list[str]

    def read(self, result: Any) -> list[float]:
        return list(result)


class Prepare(NamedTuple):
    """Embed a text that is about to be searched for or remembered. The only request without a reply."""

    wording: Wording
    is_query: bool

    def read(self, result: Any) -> None: ...


class Progress(NamedTuple):
    """Tell how far a view is indexed, and start nothing."""

    def read(self, result: Any) -> None: ...


class Follow(NamedTuple):
    """Index a view in the background. The result is how many of its memories have been embedded so far."""

    for_import: bool = False  # Try again whatever has failed, and embed nothing that LanceDB has.

    def read(self, result: Any) -> int:
        return int(result)


class Complete(NamedTuple):
    """Bring the view's LanceDB table up to the caller's cursor. Once it is, the result is as `Follow`'s."""

    def read(self, result: Any) -> int:
        return int(result)


class ModelChoice(NamedTuple):
    model: str
    provider: str


class Status(NamedTuple):
    """Name the model that was last asked for. The only request without a caller."""

    def read(self, result: Any) -> ModelChoice:
        return ModelChoice(*result)


AnyRequest = Search | Nearest | Pairs | Compare | Rerank | Prepare | Progress | Follow | Complete | Status
_BY_NAME = {kind.__name__: kind for kind in get_args(AnyRequest)}


def encode_request(request: Request[object], caller: Caller | None) -> bytes:
    return orjson.dumps([type(request).__name__, request, caller], default=list)


def decode_request(line: bytes) -> tuple[AnyRequest, Caller | None]:
    name, fields, about = orjson.loads(line)
    request = _BY_NAME[name](*fields)
    if isinstance(request, Search | Nearest):
        request = request._replace(rows=RowFilter(*request.rows))
    if isinstance(request, Prepare | Nearest):
        request = request._replace(wording=Wording(*request.wording))
    if about is None:
        return request, None
    settings, folder, cursor, wants_all = about
    return request, Caller(Settings(*settings), folder, Cursor(*cursor), wants_all)


def encode_reply(reply: Reply[object]) -> bytes:
    return orjson.dumps(reply, default=list)


def decode_reply(line: bytes, request: Request[Result]) -> Reply[Result]:
    state, result = orjson.loads(line)
    return Reply(IndexState(*state), None if result is None else request.read(result))


def failure(note: str) -> Reply[Any]:
    return Reply(IndexState("failed", note=note))
