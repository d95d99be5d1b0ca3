"""One view's side of the talk with the engine: keeping it up to date, and waiting only so long."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from norn_tui.config import Config
from norn_tui.engine import client
from norn_tui.engine.settings import SNAPSHOTS, Settings, purge_mark, table_dir
from norn_tui.engine.snapshot import Snapshot
from norn_tui.engine.wire import Message
from norn_tui.errors import NornError
from norn_tui.search.results import OnProgress
from norn_tui.store.feed import ChangeFeed, Cursor

_LOADING = ("starting", "downloading")
_MAX_RESTARTS = 5
_PAGE = 500
_POLL_SECONDS = 0.02
# Even a caller who does not wait gives a running engine this long to take changes, and to answer.
_PUSH_SECONDS = 0.1
_ANSWER_SECONDS = 1
_MAX_ANSWER_SECONDS = 120


class _Pace:
    def __init__(self) -> None:
        self._first: tuple[float, int] | None = None

    def seconds_left(self, done: int, total: int) -> float:
        """0 until there is enough to judge by."""
        if not done:
            return 0
        since, done_then = self._first = self._first or (time.monotonic(), done)
        elapsed = time.monotonic() - since
        return elapsed * (total - done) / (done - done_then) if elapsed > 1 and done - done_then > 100 else 0


class Meaning:
    def __init__(self, feed: ChangeFeed, folder: Path, config: Config) -> None:
        self._feed = feed
        self._folder = folder
        self._settings = Settings.of(config)
        self._link = client.link()
        self._in_step_at: Cursor | None = None

    def ask(self, request: Message, wait: float, progress: OnProgress | None = None) -> Message:
        """Wait for a complete index, then settle for what there is. A reply may lack a `result`."""
        deadline, pace, phase, restarts = time.monotonic() + wait, _Pace(), "", 0
        while True:
            patient = time.monotonic() < deadline
            reply = self._ask_in_step(request | {"complete": patient}, deadline)
            if not patient or "result" in reply or reply["phase"] in ("ready", "off", "failed"):
                return reply
            restarts += (phase, reply["phase"]) == ("indexing", "starting")
            if restarts > _MAX_RESTARTS:
                return {"phase": "failed", "note": "The engine keeps dying. It may be short of memory."}
            phase, done, total = reply["phase"], reply.get("done", 0), reply.get("total", 0)
            if progress:
                progress(phase, done, total)
            if phase == "indexing" and pace.seconds_left(done, total) > 2 * (deadline - time.monotonic()):
                deadline = time.monotonic()  # Waiting on would only put off the same answer.
            time.sleep(_POLL_SECONDS * (5 if total - done > _PAGE else 1))

    def hand_over(self, wait: float) -> None:
        """Return once the engine has every text. It goes on indexing by itself."""
        deadline = time.monotonic() + wait
        request = {"op": "follow"}
        with suppress(sqlite3.Error, OSError, NornError):  # The next search meets the fault, and reports it.
            while time.monotonic() < deadline:
                if self._ask_in_step(request, deadline, start=False)["phase"] not in _LOADING:
                    return
                time.sleep(_POLL_SECONDS * 5)

    def send(self, request: Message, wait: float, *, start: bool = True) -> Message:
        """One request, as it is."""
        request = request | {"settings": self._settings, "view": str(self._folder)}
        timeout = min(max(wait, 0) + _ANSWER_SECONDS, _MAX_ANSWER_SECONDS)
        return self._link.ask(request, timeout, self._settings if start else None)

    def announce(self, operation: str, text: str) -> None:
        """Have the engine embed a text while this process does its own part of the work."""
        self._link.tell({"op": operation, "text": text, "settings": self._settings})

    def purge(self) -> None:
        """The engine goes, with all that it holds in memory, and so does LanceDB's table, with its history.

        Each view's snapshot keeps the other vectors, so no view embeds anything again.
        """
        import shutil

        purge_mark(table_dir()).touch()
        client.stop_engine(save=False)
        if table_dir().exists():
            shutil.rmtree(table_dir())
        for path in self._folder.glob(SNAPSHOTS):
            Snapshot(path).purge(self._feed)

    def _ask_in_step(self, request: Message, deadline: float, *, start: bool = True) -> Message:
        """The engine never opens a view: when it is behind, the changes go along with the request."""
        deadline = max(deadline, time.monotonic() + _PUSH_SECONDS)
        now, is_late = self._feed.cursor(), False
        # After a write of our own, the engine is a row behind where it last was: save a round trip.
        reply: Message = {"behind": self._in_step_at}
        if self._in_step_at in (None, now):
            reply = self.send(request | {"cursor": now}, deadline - time.monotonic(), start=start)
        while "behind" in reply and not is_late:
            is_late = time.monotonic() > deadline
            delta = self._feed.since(since := Cursor(*reply["behind"]), _PAGE)
            cursor = self._feed.cursor()
            changes = {"since": since, "delta": delta, "cursor": cursor}
            reply = self.send(request | changes, deadline - time.monotonic(), start=start)
        self._in_step_at = now if "result" in reply else None
        return reply
