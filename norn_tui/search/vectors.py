"""One view's requests to the engine, and how long to wait for each."""

import time
from pathlib import Path

from norn_tui.config import Config
from norn_tui.engine.client import engine_client
from norn_tui.engine.protocol import Caller, OnProgress, Prepare, Reply, Request, Result, failure
from norn_tui.engine.settings import Settings
from norn_tui.model.wording import Wording
from norn_tui.store.feed import ChangeFeed, Cursor

_MAX_RESTARTS = 5
_MANY = 500
_POLL_SECONDS = 0.02
_ANSWER_SECONDS = 1.1  # Even a caller who does not wait gives a running engine this long.
_MAX_ANSWER_SECONDS = 120


class VectorClient:
    def __init__(self, feed: ChangeFeed, folder: Path, config: Config) -> None:
        self._feed = feed
        self._folder = str(folder)
        self._settings = Settings.of(config)
        self._client = engine_client()

    def ask(self, request: Request[Result], wait: float, progress: OnProgress | None = None) -> Reply[Result]:
        """Wait up to `wait` seconds for a complete index, then settle for what there is."""
        deadline, pace, last_phase, restarts = time.monotonic() + wait, _Pace(), "", 0
        cursor = self._feed.cursor()
        while True:
            left = deadline - time.monotonic()
            caller = Caller(self._settings, self._folder, cursor, wants_all=left > 0)
            reply = self._client.ask(request, caller, _timeout(left), start=True)
            phase, done, total, _ = reply.state
            if left <= 0 or reply.result is not None or phase in ("off", "failed"):
                return reply
            restarts += (last_phase, phase) == ("indexing", "starting")
            if restarts > _MAX_RESTARTS:
                return failure("The engine keeps dying. It may be short of memory.")
            last_phase = phase
            if progress:
                progress(phase, done, total)
            if phase == "indexing" and pace.seconds_left(done, total) > 2 * left:
                deadline = time.monotonic()  # Waiting on would only put off the same answer.
            time.sleep(5 * _POLL_SECONDS if total - done > _MANY else _POLL_SECONDS)

    def ask_once(self, request: Request[Result], wait: float = 0, *, start: bool = True) -> Reply[Result]:
        """Send a request that needs no complete index."""
        return self._client.ask(request, self._caller(), _timeout(wait), start=start)

    def prepare(self, wording: Wording, *, is_query: bool) -> None:
        """Have the engine embed a text while this process does its own part of the work."""
        self._client.tell(Prepare(wording, is_query), self._caller())

    def _caller(self) -> Caller:
        return Caller(self._settings, self._folder, Cursor())


class _Pace:
    def __init__(self) -> None:
        self._first: tuple[float, int] | None = None

    def seconds_left(self, done: int, total: int) -> float:
        """Estimate how long indexing will go on: 0 until there is enough to judge by."""
        if not done:
            return 0
        since, done_then = self._first = self._first or (time.monotonic(), done)
        elapsed = time.monotonic() - since
        return elapsed * (total - done) / (done - done_then) if elapsed > 1 and done - done_then > 100 else 0


def _timeout(wait: float) -> float:
    return min(max(wait, 0) + _ANSWER_SECONDS, _MAX_ANSWER_SECONDS)
