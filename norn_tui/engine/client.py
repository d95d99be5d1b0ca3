"""Reaching the engine: starting its process when need be, or running it inside this one."""

import atexit
import os
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui import __version__, paths
from norn_tui.engine import crashes, protocol
from norn_tui.engine.connection import (
    FIRST_REQUEST_VARIABLE,
    NO_SOCKET_EXIT,
    SILENCE_SECONDS,
    STOP,
    Address,
    Connection,
)
from norn_tui.engine.protocol import (
    Caller,
    Follow,
    IndexState,
    Prepare,
    Reply,
    Request,
    Result,
    Status,
    failure,
)
from norn_tui.engine.settings import engine_dir, engines_dir
from norn_tui.errors import EngineError

if TYPE_CHECKING:
    from subprocess import Popen

    from norn_tui.engine.engine import Engine

_RESPAWN_SECONDS = 0.5
_GIVE_UP_SECONDS = 10
_STOP_SECONDS = 20


class EngineClient:
    """This process's way to the engine of one home. Any number of threads may use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._spare: list[Connection] = []
        self._child: Popen[bytes] | None = None
        self._spawned_at = 0.0
        self._inline: Engine | None = None
        atexit.register(self._let_go)

    def ask(
        self, request: Request[Result], caller: Caller | None, timeout: float, *, start: bool = False
    ) -> Reply[Result]:
        """Return the engine's reply, or one that says why there is none. With `start`, start the engine."""
        mode, line = os.environ.get("NORN_ENGINE", "").lower(), protocol.encode_request(request, caller)
        if mode == "off":
            return Reply(IndexState("off", note="The engine is off (NORN_ENGINE=off)."))
        if paths.original_of(self._folder):  # The caches are a copy that ends with this process.
            mode = "inline"
        if self._inline:
            return protocol.decode_reply(self._inline.answer_line(line), request)
        try:
            if mode != "inline" and (answer := self._over_socket(line, timeout)):
                return protocol.decode_reply(answer, request)
        except TimeoutError:
            return failure("The engine did not answer in time.")
        except PermissionError:  # A sandbox forbids sockets.
            mode = "inline"
        if cause := crashes.recent(self._folder):
            return failure(
                f"The model crashed while loading ({cause}). `norn engine stop` lets it try again."
            )
        if not start:
            return Reply(IndexState("starting" if self._is_starting() else "stopped"))
        first = protocol.encode_request(request if isinstance(request, Follow) else Follow(), caller)
        with self._lock:
            return self._start(first, inline=mode == "inline")

    def tell(self, request: Prepare, caller: Caller) -> None:
        """Send a request that has no reply, if a connection is open."""
        with self._lock, suppress(OSError):
            if self._spare:
                self._spare[-1].send(protocol.encode_request(request, caller))

    def stop(self) -> bool:
        """Stop the engine, and wait until it is gone. Returns False if none was running."""
        was_inline = self._let_go()
        deadline = time.monotonic() + _STOP_SECONDS
        while not (stopped := _stop(self._folder)) and self._is_starting() and time.monotonic() < deadline:
            time.sleep(0.02)
        if stopped and self._child:
            self._child.wait(_STOP_SECONDS)
        self._child = None
        return stopped or was_inline

    def _over_socket(self, line: bytes, timeout: float) -> bytes | None:
        while True:
            with self._lock:
                spare = self._spare.pop() if self._spare else None
            connection = spare or _connect(self._folder, min(timeout, SILENCE_SECONDS))
            if connection is None:
                return None
            try:
                answer = connection.ask(line, timeout, self._probe)
            except OSError as error:
                connection.close()
                if isinstance(error, TimeoutError):
                    raise
                if spare is None:
                    return None
            else:
                self._spare.append(connection)
                return answer

    def _probe(self) -> None:
        """Raise TimeoutError if the engine's process is stopped."""
        if connection := _connect(self._folder, SILENCE_SECONDS):
            connection.close()

    def _start(self, first_request: bytes, *, inline: bool) -> Reply[Any]:
        code, age = self._child.poll() if self._child else None, time.monotonic() - self._spawned_at
        if inline or code == NO_SOCKET_EXIT:
            self._run_inline(first_request)
        elif code == 1 and age < _GIVE_UP_SECONDS:
            return failure("The engine cannot start. Reinstall Norn.")
        elif not self._child or (code is not None and age > _RESPAWN_SECONDS):
            try:
                self._child, self._spawned_at = _spawn(self._folder, first_request), time.monotonic()
            except OSError:
                self._run_inline(first_request)
        return Reply(IndexState("starting"))

    def _is_starting(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _run_inline(self, first_request: bytes) -> None:
        from norn_tui.engine.engine import Engine

        if not self._inline:
            self._inline = Engine()
            self._inline.answer_line(first_request)
            threading.Thread(target=self._inline.work, daemon=True).start()

    def _let_go(self) -> bool:
        """Close the connections, and stop an engine inside this process. Returns True if there was one."""
        with self._lock:
            inline, self._inline = self._inline, None
            while self._spare:
                self._spare.pop().close()
        if inline:
            inline.stop()
            inline.wait_until_stopped(_STOP_SECONDS)
        return inline is not None


_clients: dict[tuple[int, Path], EngineClient] = {}


def engine_client() -> EngineClient:
    """Return this process's client. A forked child gets its own, and never reads its parent's replies."""
    key = os.getpid(), engine_dir()
    return _clients.get(key) or _clients.setdefault(key, EngineClient(key[1]))


def engine_status() -> dict[str, Any]:
    """Describe the engine's process, without starting it."""
    state, choice = engine_client().ask(Status(), None, timeout=2)
    about = {name: value for name, value in state._asdict().items() if value}
    if choice is None:
        return {"running": False, "pid": None, "model": None} | about
    address = Address.read(engine_dir())
    process = {"running": True, "pid": address.pid if address else os.getpid(), "version": __version__}
    return process | about | choice._asdict()


def stop_engine() -> bool:
    """Stop this home's engines, of any version, and let a crashed one try again. False if none ran."""
    stopped = [engine_client().stop(), *map(_stop, engines_dir().glob("*/"))]
    crashes.forget(engine_dir())
    return any(stopped)


def _connect(folder: Path, timeout: float) -> Connection | None:
    with suppress(ConnectionError, FileNotFoundError, BlockingIOError):
        if address := Address.read(folder):
            return Connection.to(address, timeout)
    return None


def _stop(folder: Path) -> bool:
    try:
        if (connection := _connect(folder, _STOP_SECONDS)) is None:
            return False
        with closing(connection), suppress(ConnectionError):
            connection.send(STOP)
            while True:  # The connection ends when the process does.
                connection.receive()
    except TimeoutError:
        pid = getattr(Address.read(folder), "pid", "unknown")
        raise EngineError("The engine does not answer.", f"End its process ({pid}) by hand.") from None
    return True


def _spawn(folder: Path, first_request: bytes) -> "Popen[bytes]":
    from norn_tui.engine.processes import start_module

    variables = {FIRST_REQUEST_VARIABLE: first_request.decode()}
    child = start_module("norn_tui.engine", [str(paths.private_dir(folder))], variables)
    threading.Thread(target=child.wait, daemon=True).start()  # Leaves no zombie.
    return child
