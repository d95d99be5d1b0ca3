"""One model at work: it shares its time among the views that clients ask about."""

import threading
import time
from pathlib import Path

from norn_tui.engine import model_files
from norn_tui.engine.embedder import Embedder
from norn_tui.engine.embedding import Model
from norn_tui.engine.lance_process import LanceProcess
from norn_tui.engine.models import Reranker
from norn_tui.engine.protocol import (
    AnyRequest,
    Caller,
    Compare,
    Complete,
    Follow,
    IndexState,
    Nearest,
    Pairs,
    Prepare,
    Reply,
    Rerank,
    Search,
)
from norn_tui.engine.settings import Settings
from norn_tui.engine.view_index import ViewIndex
from norn_tui.engine.view_table import ViewTable
from norn_tui.engine.view_worker import ViewWorker

_QUIET_SECONDS = 20
_LINGER_SECONDS = 2


class Indexer:
    def __init__(self, model: Model, settings: Settings, wake: threading.Event) -> None:
        self._model_key = model_files.model_key(settings)
        self._settings = settings
        self._wake = wake
        self._embedder = Embedder(model)
        self._rerankers: dict[str, Reranker] = {}
        self._lance = LanceProcess()
        self._workers: dict[str, ViewWorker] = {}

    def answer(self, request: AnyRequest, caller: Caller) -> Reply[object]:
        """Answer a request, from any thread."""
        match request:
            case Search():
                return self._worker(caller).search(request, caller)
            case Nearest():
                return self._worker(caller).nearest(request, caller)
            case Pairs():
                return self._worker(caller).pairs(request, caller)
            case Compare():
                return self._worker(caller).compare(request, caller)
            case Follow():
                return self._worker(caller).follow(request)
            case Complete():
                return self._worker(caller).complete(caller)
            case Rerank():
                reranker = self._rerankers.setdefault(caller.settings.reranker, Reranker(caller.settings))
                return Reply(IndexState("ready"), reranker.scores(request.query, request.texts))
            case Prepare(is_query=True):
                self._embedder.query(request.wording.text)
            case Prepare():
                self._embedder.summary(request.wording)
        worker = self._workers.get(caller.folder)
        return Reply(worker.state() if worker else IndexState("stopped"))

    def step(self) -> bool:
        """Do a little background work, first for the view with the least. Returns False if there was none."""
        for folder, worker in list(self._workers.items()):
            is_idle = time.monotonic() - worker.asked_at > self._settings.idle_seconds
            if (is_idle and not worker.backlog()) or not worker.exists():
                del self._workers[folder]
        workers = list(self._workers.values())
        is_quiet = all(time.monotonic() - worker.asked_at > _QUIET_SECONDS for worker in workers)
        for worker in workers:
            worker.keep_up(is_quiet=is_quiet)
        self._lance.end_if_idle(_LINGER_SECONDS)
        if behind := [worker for worker in workers if worker.backlog()]:
            min(behind, key=ViewWorker.backlog).embed_a_batch()
        return bool(behind)

    def is_busy(self) -> bool:
        return self._lance.is_busy()

    def close(self) -> None:
        self._lance.close()

    def _worker(self, caller: Caller) -> ViewWorker:
        if (worker := self._workers.get(caller.folder)) is None:
            width, encrypt = self._embedder.model.width, caller.settings.encrypt
            view = ViewIndex(Path(caller.folder), self._model_key, width, encrypt=encrypt)
            new = ViewWorker(view, ViewTable(view, self._lance), self._embedder, self._wake)
            worker = self._workers.setdefault(caller.folder, new)
        worker.asked_at = time.monotonic()
        return worker
