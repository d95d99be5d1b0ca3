"""The engine without its socket: it loads the models that clients ask for, and passes requests on."""

import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.engine import crashes, protocol
from norn_tui.engine.model_files import RETRY_SECONDS
from norn_tui.engine.protocol import (
    AnyRequest,
    Caller,
    Follow,
    IndexState,
    ModelChoice,
    Phase,
    Prepare,
    Progress,
    Reply,
    Status,
)
from norn_tui.engine.settings import Settings
from norn_tui.errors import NornError

if TYPE_CHECKING:
    from norn_tui.engine.indexer import Indexer

_TICK_SECONDS = 1
_ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclass
class _WantedModel:
    """One choice of model, and how far its loading has come."""

    settings: Settings
    state: IndexState = IndexState("starting")  # noqa: RUF009 - a tuple
    indexer: "Indexer | None" = None
    failed_at: float | None = None
    to_follow: list[tuple[Follow, Caller]] = field(default_factory=list)  # Asked for while it was not ready.

    def report(self, phase: Phase, done: int, total: int) -> None:
        # While a retry runs, clients still hear of the failure, so that none waits for it.
        if self.state.phase != "failed" or done:
            self.state = IndexState(phase, done, total)

    def fail(self, error: Exception) -> None:
        self.state, self.failed_at = IndexState("failed", note=_describe(error)), time.monotonic()


class Engine:
    """`folder` is for the crash log, which only an engine with a process of its own keeps."""

    def __init__(self, folder: Path | None = None) -> None:
        os.environ.update(_ENVIRONMENT)
        self._folder = folder
        self._models: dict[tuple[str, ...], _WantedModel] = {}
        self._wake = threading.Event()
        self._stopping = False
        self._stopped = threading.Event()
        self._busy_until = time.monotonic()

    def answer_line(self, line: bytes) -> bytes:
        """Answer one encoded request, from any thread. The answer is empty for one that has no reply."""
        request = None
        try:
            request, caller = protocol.decode_request(line)
            reply = self._answer(request, caller)
        except Exception as error:  # noqa: BLE001 - no request may end the engine
            reply = protocol.failure(_describe(error))
        return b"" if isinstance(request, Prepare) else protocol.encode_reply(reply)

    def work(self) -> None:
        """Load models and index in the background, until stopped."""
        while not self._stopping:
            self._wake.clear()
            worked = [self._step(model) for model in list(self._models.values())]
            if not any(worked) and not self._stopping:
                self._wake.wait(_TICK_SECONDS)
        self._stopped.set()

    def stop(self) -> None:
        """Have `work` return. LanceDB is left alone from now on."""
        self._stopping = True
        self._wake.set()
        for indexer in self._indexers():
            indexer.close()

    def wait_until_stopped(self, seconds: float) -> None:
        # Without a model, `work` may be stuck in a download, and has nothing to finish.
        self._stopped.wait(seconds if self._indexers() else 1)

    def is_idle(self) -> bool:
        phases = {model.state.phase for model in list(self._models.values())}
        is_working = phases & {"starting", "downloading"} or any(each.is_busy() for each in self._indexers())
        return not is_working and time.monotonic() > self._busy_until

    def _indexers(self) -> list["Indexer"]:
        return [model.indexer for model in list(self._models.values()) if model.indexer]

    def _answer(self, request: AnyRequest, caller: Caller | None) -> Reply[object]:
        if isinstance(request, Status) or caller is None:
            latest = list(self._models.values())[-1]
            return Reply(latest.state, ModelChoice(latest.settings.model, latest.settings.provider))
        if isinstance(request, Progress):
            stopped = _WantedModel(caller.settings, IndexState("stopped"))
            model = self._models.get(caller.settings.choice, stopped)
        else:
            model = self._want(caller.settings, retry=isinstance(request, Follow) and request.for_import)
        if model.indexer is None or model.state.phase != "ready":
            if isinstance(request, Follow):
                model.to_follow.append((request, caller))
            return Reply(model.state)
        try:
            return model.indexer.answer(request, caller)
        except ConnectionError as error:  # The model's server is down: do not wait for it at every call.
            model.fail(error)
            return Reply(model.state)

    def _want(self, settings: Settings, *, retry: bool = False) -> _WantedModel:
        """Keep the engine awake, and have a model loaded if it is not."""
        model = self._models.setdefault(settings.choice, _WantedModel(settings))
        self._busy_until = max(self._busy_until, time.monotonic() + settings.idle_seconds)
        if model.failed_at is not None and (retry or time.monotonic() - model.failed_at > RETRY_SECONDS):
            if retry:
                model.state = IndexState("starting")
            model.failed_at = None
        if model.state.phase != "ready":
            self._wake.set()
        return model

    def _step(self, model: _WantedModel) -> bool:
        """Do a little of one model's background work. Returns False if there was none."""
        if model.failed_at is not None:
            return False
        try:
            model.indexer = model.indexer or self._load(model)
            while model.to_follow:
                model.indexer.answer(*model.to_follow.pop())
            model.state = IndexState("ready")
            worked = model.indexer.step()
        except Exception as error:  # noqa: BLE001 - whatever fails, clients go on with keywords
            model.fail(error)
            return False
        if worked:
            self._want(model.settings)
        return worked

    def _load(self, model: _WantedModel) -> "Indexer":
        with crashes.recorded(self._folder):
            from norn_tui.engine.indexer import Indexer
            from norn_tui.engine.models import load_model

            loaded = load_model(model.settings, model.report)
        return Indexer(loaded, model.settings, self._wake)


def _describe(error: Exception) -> str:
    known = isinstance(error, NornError | ConnectionError)
    return str(error) if known else f"The engine failed: {type(error).__name__}: {str(error)[:300]}"
