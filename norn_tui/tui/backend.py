"""The way from the screen to Norn. Every call runs on a thread, so the screen never waits."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from textual.app import App
from textual.dom import DOMNode
from textual.message import Message

from norn_tui.api import Norn
from norn_tui.core.errors import NornError
from norn_tui.core.text import printable
from norn_tui.session import Session

P = ParamSpec("P")
T = TypeVar("T")
PAUSE = 0.2
# Each lane is a thread: "list" answers keystrokes, "detail" fills the panes, "slow" has the calls that read
# all memories or git's history, and "write" keeps changes in order.
Lane = Literal["list", "detail", "slow", "write"]
_Call = tuple[Future[Any], Callable[[], Any]]


class Failed(Message):
    """A job ended in an error that the user should see."""

    def __init__(self, error: NornError) -> None:
        super().__init__()
        self.error = error


class Job:
    """Work that brings a widget up to date. Asked for again while it runs, it runs once more afterwards.

    A `patient` job first waits for a pause in the requests, and so keeps out of the way of typing.
    """

    def __init__(
        self, owner: DOMNode, work: Callable[[], Awaitable[object]], *, patient: bool = False
    ) -> None:
        self._owner, self._work, self._is_patient = owner, work, patient
        self._is_wanted = self._is_running = False
        self._due = 0.0

    def __call__(self) -> None:
        self._is_wanted = True
        if self._is_patient:
            self._due = time.monotonic() + PAUSE
        if not self._is_running:
            self._is_running = True
            start(self._owner, self._run)

    async def _run(self) -> None:
        while self._is_wanted:
            while (wait := self._due - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._is_wanted = False
            await _reported(self._owner, self._work)
        self._is_running = False


def start(owner: DOMNode, work: Callable[[], Awaitable[object]]) -> None:
    """Run `work` beside the widget's messages, for as long as the widget lives."""
    reported: Callable[[], Any] = partial(_reported, owner, work)
    owner.run_worker(reported, description="job")


async def _reported(owner: DOMNode, work: Callable[[], Awaitable[object]]) -> None:
    try:
        await work()
    except NornError as error:
        owner.app.post_message(Failed(error))


class Backend:
    """Runs calls to Norn on threads."""

    def __init__(self, app: App[None], norn: Norn) -> None:
        self.norn = norn
        self.on_change: Callable[[], None] = lambda: None
        self._app = app
        self._lanes: dict[Lane, SimpleQueue[_Call | None]] = {}

    async def ask(
        self, lane: Lane, operation: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation on a lane's thread, after those that wait there, and return its result."""
        return await self.call(lane, lambda norn: norn.run(operation, *args, **kwargs))

    async def call(self, lane: Lane, question: Callable[[Norn], T]) -> T:
        """As `ask`, for any function of `Norn`."""
        if lane not in self._lanes:
            self._lanes[lane] = SimpleQueue()
            # A daemon, so that quitting does not wait for an index or a lock.
            threading.Thread(target=_serve, args=(self._lanes[lane],), name=lane, daemon=True).start()
        answer: Future[T] = Future()
        self._lanes[lane].put((answer, partial(question, self.norn)))
        return await asyncio.wrap_future(answer)

    async def write(self, work: Callable[[Norn], T], done: str | Callable[[T], str]) -> T:
        """Make a change, and say so."""

        def make(norn: Norn) -> tuple[T, bool]:
            before = norn.last_change
            return work(norn), norn.last_change != before

        result, can_be_undone = await self.call("write", make)
        said = done(result) if callable(done) else done
        self.say(f"{said}  (u undoes it)" if can_be_undone else said)
        self.on_change()
        return result

    def change(self, work: Callable[[Norn], T], done: str | Callable[[T], str]) -> None:
        """Start a `write`, for a caller that needs no answer."""
        start(self._app, partial(self.write, work, done))

    def say(self, text: str) -> None:
        self._app.clear_notifications()
        self._app.notify(printable(text), markup=False, timeout=4 + len(text) // 40)  # Time to read it.

    async def finish(self) -> None:
        """Wait for the changes that are under way, but not for a lock that nobody lets go of."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.call("write", lambda _: None), 5)

    def close(self) -> None:
        for calls in self._lanes.values():
            calls.put(None)


def _serve(calls: "SimpleQueue[_Call | None]") -> None:
    for answer, call in iter(calls.get, None):
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(call())
            except NornError as error:
                answer.set_exception(error)
            except Exception as error:  # noqa: BLE001  A crash would take the text being typed with it.
                answer.set_exception(NornError(f"Unexpected {error!r}.", "Please report this."))
