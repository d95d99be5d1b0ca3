"""The engine without its socket: it loads the models that clients ask for, and hands requests to views."""

import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from norn_tui.core.engine import process, protocol
from norn_tui.core.engine.model_files import model_key
from norn_tui.core.engine.protocol import Caller, Follow, IndexState, ModelChoice, Reply, Request
from norn_tui.core.errors import NornError

# These load NumPy, which would hold up the socket: hooks must hear at once that the engine is starting.
if TYPE_CHECKING:
    from norn_tui.core.engine.embedding import Model
    from norn_tui.core.engine.view_index import ViewIndex

_TICK_SECONDS = 1
_RETRY_SECONDS = 60  # How long a model that has failed is left alone.
_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


@dataclass
class _WantedModel:
    """One choice of model, how far its loading has come, and its index of each view."""

    choice: ModelChoice
    state: IndexState = IndexState("starting")  # noqa: RUF009 - a tuple
    failed_at: float | None = None
    loaded: "Model | None" = None
    views: "dict[str, ViewIndex]" = field(default_factory=dict)
    wanted_until: dict[str, float] = field(default_factory=dict)  # For each view's folder.

    def note_download(self, done: int, total: int) -> None:
        if self.state.phase != "failed":  # While a retry runs, clients hear of the failure, and do not wait.
            self.state = IndexState("downloading", done, total)

    def fail(self, error: Exception) -> None:
        self.state, self.failed_at = IndexState("failed", note=_describe(error)), time.monotonic()

    def is_working(self) -> bool:
        is_loading = self.state.phase in ("starting", "downloading")
        is_indexing = self.failed_at is None and any(view.backlog() for view in list(self.views.values()))
        return is_loading or is_indexing


class Engine:
    """`folder` is for the crash logs, which only an engine with a process of its own keeps."""

    def __init__(self, first_request: bytes, folder: Path | None = None) -> None:
        os.environ.update(_ENVIRONMENT)
        self.stopped = threading.Event()
        self._folder = folder
        self._models: dict[ModelChoice, _WantedModel] = {}
        self._has_lancedb = False
        self._wake = threading.Event()
        self._stopping = False
        self._wanted_until = 0.0
        self._latest: _WantedModel
        self.answer_line(first_request)

    def answer_line(self, line: bytes) -> bytes:
        """Answer one encoded request, from any thread. The answer is empty for one that has no reply."""
        request = None
        try:
            request, caller = protocol.decode_request(line)
            reply = self._answer(request, caller)
        except Exception as error:  # noqa: BLE001 - no request may end the engine
            reply = protocol.failure(_describe(error))
        return b"" if isinstance(request, protocol.Prepare) else orjson.dumps(reply, default=list)

    def work(self) -> None:
        """Load models, embed and write tables in the background, until stopped."""
        while not self._stopping:
            self._wake.clear()
            worked = [self._step(model) for model in list(self._models.values())]
            if not any(worked) and not self._stopping:
                self._wake.wait(_TICK_SECONDS)
        self.stopped.set()

    def stop(self) -> None:
        """Have `work` return, and write the vectors that the tables lack."""
        self._stopping = True
        self._wake.set()
        for model in list(self._models.values()):
            for view in list(model.views.values()):
                view.save_changes()

    def is_wanted(self) -> bool:
        is_working = any(model.is_working() for model in list(self._models.values()))
        return is_working or time.monotonic() < self._wanted_until

    def _answer(self, request: Request, caller: Caller | None) -> Reply:
        if isinstance(request, protocol.Status):
            self._wanted_until = max(self._wanted_until, time.monotonic() + request.stay_seconds)
        if caller is None:
            choice = self._latest.choice
            return Reply(self._latest.state, {"model": choice.model, "provider": choice.provider})
        if isinstance(request, protocol.Status):
            model = self._models.get(caller.model) or _WantedModel(caller.model, IndexState("ready"))
            if model.state.phase != "ready":
                return Reply(model.state)
            return Reply(view.state() if (view := model.views.get(caller.folder)) else IndexState("stopped"))
        model = self._want(caller, retry=isinstance(request, Follow) and request.retry)
        if model.state.phase != "ready":
            return Reply(model.state)
        view = self._view(model, caller.folder)
        try:
            return view.answer(request, caller)
        except ConnectionError as error:  # The model's server is down: do not wait for it at every call.
            model.fail(error)
            return Reply(model.state)
        finally:
            if view.backlog() or isinstance(request, Follow):
                self._wake.set()

    def _want(self, caller: Caller, *, retry: bool) -> _WantedModel:
        """Keep the engine running for a caller's view, and have the model loaded if it is not."""
        until = time.monotonic() + caller.idle_seconds
        model = self._models.setdefault(caller.model, _WantedModel(caller.model))
        self._latest, model.wanted_until[caller.folder] = model, until
        self._wanted_until = max(self._wanted_until, until)
        if model.failed_at is not None and (retry or time.monotonic() - model.failed_at > _RETRY_SECONDS):
            model.state, model.failed_at = IndexState("starting") if retry else model.state, None
        if model.state.phase != "ready":
            self._wake.set()
        return model

    def _view(self, model: _WantedModel, folder: str) -> "ViewIndex":
        if (view := model.views.get(folder)) is None:
            from norn_tui.core.engine.table import Table
            from norn_tui.core.engine.view_index import ViewIndex

            assert model.loaded
            width = model.loaded.width
            table = Table(Path(folder), model_key(model.choice), width) if self._has_lancedb else None
            view = model.views.setdefault(folder, ViewIndex(Path(folder), model.loaded, table))
        return view

    def _step(self, model: _WantedModel) -> bool:
        """Do a little of one model's background work, the shortest first. False if there was none."""
        if model is not self._latest and not model.wanted_until:
            del self._models[model.choice]
            return False
        if model.failed_at is not None:
            return False
        try:
            model.loaded = model.loaded or self._load(model)
            for folder, until in list(model.wanted_until.items()):
                view = self._view(model, folder)
                if not view.keep_up() or (time.monotonic() > until and view.is_all_saved()):
                    del model.views[folder], model.wanted_until[folder]
            model.state = IndexState("ready")
            if behind := [view for view in list(model.views.values()) if view.backlog()]:
                min(behind, key=lambda view: view.backlog()).embed_a_batch()
        except Exception as error:  # noqa: BLE001 - whatever fails, clients go on with keywords
            model.fail(error)
            return False
        return bool(behind)

    def _load(self, model: _WantedModel) -> "Model":
        with process.crash_recorded(self._folder, "model"):
            from norn_tui.core.engine import models, table

            loaded = models.load_model(model.choice, model.note_download)
        if not (self._folder and process.recent_crash(self._folder, "lancedb")):
            with process.crash_recorded(self._folder, "lancedb"):
                self._has_lancedb = table.load_lancedb()
        return loaded


def _describe(error: Exception) -> str:
    known = isinstance(error, NornError | ConnectionError)
    return str(error) if known else f"The engine failed: {type(error).__name__}: {str(error)[:300]}"
