"""One model at work: it embeds what clients push, in the background, and answers their questions."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from norn_tui.db import is_damage
from norn_tui.engine import matching
from norn_tui.engine.embedding import Model, unpack
from norn_tui.engine.models import Reranker
from norn_tui.engine.settings import Settings
from norn_tui.engine.supply import Supply
from norn_tui.engine.table import VectorTable
from norn_tui.engine.view_vectors import ViewVectors
from norn_tui.engine.wire import Message
from norn_tui.errors import EngineError
from norn_tui.store.feed import Cursor, Delta, Text

_BATCH_CHARACTERS = 24_000
_LOOKUP_CHARACTERS = 400_000
# So few texts are embedded sooner than they are looked up, and are worth any query's wait.
_FEW = 16
_SETTLE_SECONDS = 0.1
_QUIET_SECONDS = 20
_SAVE_AT_PASSAGES = 2048
_SAME_MEANING = 0.85
_MAX_PAIRS = 5000
_PAIRING_SECONDS = 0.1


class Indexer:
    def __init__(self, model: Model, settings: Settings, wake: threading.Event) -> None:
        self._model = model
        self._settings = settings
        self._wake = wake
        self.table = VectorTable(Path(settings.table_dir, model.name))
        self._reranker = Reranker(settings)
        self._supply = Supply(model, self.table)
        self._views: dict[str, ViewVectors] = {}
        self._query = lru_cache(maxsize=8)(model.query)
        self._preparations: dict[str, Callable[[str], object]] = {
            "expect query": self._query,
            "expect memory": self._supply.summary,
        }
        self._asked_at = 0.0

    def answer(self, request: Message) -> Message:
        """With `behind` in the reply, the client is to ask again with the changes since that cursor."""
        if prepare := self._preparations.get(request["op"]):
            prepare(request["text"])
            return {"phase": "ready"}
        if request["op"] == "rerank":
            return {"phase": "ready", "result": self._reranker.scores(request["text"], request["texts"])}
        if request["op"] in ("state", "start", "retry"):
            return _state(view) if (view := self._views.get(request["view"])) else {"phase": "stopped"}
        view = self._view(request["view"])
        self._asked_at = view.asked_at = time.monotonic()
        try:
            return self._follow(view, request) or self._result(view, request)
        except sqlite3.DatabaseError as error:
            self._recover(view, error)
            return _state(view) | {"behind": view.cursor}

    def step(self) -> bool:
        """Do a little background work, first for the view with the least. False if there was none."""
        views = self._wanted_views()
        if waiting := [view for view in views if view.waiting]:
            view = min(waiting, key=lambda view: len(view.waiting))
            try:
                self._index(view)
            except sqlite3.DatabaseError as error:
                self._recover(view, error)
        else:
            self._supply.forget_look_ups()
            self.table.tend(quiet=time.monotonic() - self._asked_at > _QUIET_SECONDS)
        finished = [view for view in views if view.thorough and not view.waiting]
        if finished or len(self.table.unsaved) >= _SAVE_AT_PASSAGES:
            self.table.save()
        for view in finished:
            with view.lock:
                view.thorough = bool(view.waiting)
        return bool(waiting)

    def close(self) -> None:
        self._supply.close()

    def _wanted_views(self) -> list[ViewVectors]:
        """Lets go of those that were deleted, or not asked about for long."""
        for folder, view in list(self._views.items()):
            is_idle = not view.waiting and time.monotonic() - view.asked_at > self._settings.idle_seconds
            if (is_idle and not view.thorough) or not Path(folder).is_dir():
                del self._views[folder]
        return list(self._views.values())

    def _view(self, folder: str) -> ViewVectors:
        if folder not in self._views:
            if not (Path(folder).is_absolute() and Path(folder).is_dir()):
                raise EngineError(f"{folder} is no view's folder.")
            self._views.setdefault(
                folder, ViewVectors(Path(folder), self._model, encrypt=self._settings.encrypt)
            )
        return self._views[folder]

    def _follow(self, view: ViewVectors, request: Message) -> Message | None:
        """Take in the client's changes. Returns the reply if more are needed first."""
        following = request["op"] == "follow"
        with view.lock:
            view.open()
            if "delta" in request and Cursor(*request["since"]) == view.cursor:
                cursor, reset, added, removed = request["delta"]
                texts = [Text(int(row), str(content), "", private) for row, content, _, private in added]
                view.apply(Delta(Cursor(*cursor), reset, texts, removed))
                self._wake.set()
            is_first_fill = view.waiting and not view.passages
            if following and (is_first_fill or len(view.waiting) + len(self.table.unsaved) > _FEW):
                view.thorough = True
                self._wake.set()
            if Cursor(*request["cursor"]) != view.cursor:
                return _state(view) | {"behind": view.cursor}
            if not following and len(view.waiting) <= _FEW:
                view.lock.wait_for(lambda: not _awaited(view, request), _SETTLE_SECONDS)
        return None

    def _result(self, view: ViewVectors, request: Message) -> Message:
        operation, floor = request["op"], self._model.floor
        if operation == "follow" or (request.get("complete") and view.waiting):
            return _state(view)
        if operation == "search":
            query = self._query(request["text"])
            with view.lock:
                return _state(view) | {"result": matching.search(view, query, request, floor)}
        if operation == "nearest":
            vector = unpack([self._supply.summary(request["text"]).vector])[0]
            with view.lock:
                covered = {} if _awaited(view, request) else {"done": _state(view)["total"]}
                return _state(view) | covered | {"result": matching.nearest(view, vector, request, floor)}
        if operation == "pairs":
            return self._pairs(view, request)
        raise ValueError(f"unknown operation {operation!r}")

    def _pairs(self, view: ViewVectors, request: Message) -> Message:
        floor = self._model.floor
        with view.lock:
            complete = view.matrix.pair_up(floor + _SAME_MEANING * (1 - floor), _PAIRING_SECONDS)
            if request.get("complete") and not complete:
                return _state(view) | {"phase": "indexing"}
            pairs = sorted(view.matrix.pairs(), key=lambda pair: -pair[2])[:_MAX_PAIRS]
        result = [(first, second, min(1, (cosine - floor) / (1 - floor))) for first, second, cosine in pairs]
        return _state(view) | {"result": result}

    def _index(self, view: ViewVectors) -> None:
        with view.lock:
            coming = _first(view.waiting.values(), _LOOKUP_CHARACTERS)
        batch = _first(coming, _BATCH_CHARACTERS)
        contents = [text.content for text in batch]
        if view.thorough or len(coming) > _FEW:
            self._supply.look_up(contents, [text.content for text in coming])
        embeddings, embedded = self._supply.embed(contents, list(map(view.keeps, batch)))
        with view.lock:
            view.embedded += embedded
            view.add(list(zip(batch, embeddings, strict=True)))

    def _recover(self, view: ViewVectors, error: sqlite3.DatabaseError) -> None:
        """After a failed write, memory and file disagree, so the view starts over whatever the cause."""
        with view.lock:
            view.start_over()
        if not is_damage(error):
            raise error


def _awaited(view: ViewVectors, request: Message) -> bool:
    """False if no row that is still to be embedded could be in the answer, as a new memory's own cannot."""
    without = request.get("without", ())
    return any(row not in without for row in view.waiting)


def _state(view: ViewVectors) -> Message:
    done, waiting = len(view.passages), len(view.waiting)
    phase = "indexing" if waiting or view.thorough else "ready"
    return {"phase": phase, "done": done, "total": done + waiting, "embedded": view.embedded}


def _first(texts: Iterable[Text], characters: int) -> list[Text]:
    """As many as it takes to fill that many characters."""
    taken = []
    for text in texts:
        taken.append(text)
        if (characters := characters - len(text.content)) < 0:
            break
    return taken
