"""Reaching the engine: starting its process when need be, or running it inside this one."""

import atexit
import os
import threading
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui import __version__
from norn_tui.core import paths
from norn_tui.core.engine import process, protocol
from norn_tui.core.engine.connection import SILENCE_SECONDS, STOP, Address, Connection, connect
from norn_tui.core.engine.process import engine_dir
from norn_tui.core.engine.protocol import Caller, Follow, IndexState, Prepare, Reply, Request, Status, failure
from norn_tui.core.errors import EngineError

if TYPE_CHECKING:
    from subprocess import Popen

    from norn_tui.core.engine.engine import Engine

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
        atexit.register(self._close)

    def ask(self, request: Request, caller: Caller | None, timeout: float) -> Reply:
        """Return the engine's reply, or one that says why there is none. Most requests start it."""
        mode, line = os.environ.get("NORN_ENGINE", "").lower(), protocol.encode_request(request, caller)
        if mode == "off":
            return Reply(IndexState("off", note="The engine is off (NORN_ENGINE=off)."))
        if self._inline:
            return protocol.decode_reply(self._inline.answer_line(line))
        # In a sandbox the caches may be a copy that ends with this process.
        inline = mode == "inline" or bool(paths.original_of(self._folder))
        try:
            if not inline and (answer := self._over_socket(line, timeout)):
                return protocol.decode_reply(answer)
        except TimeoutError:
            return failure("The engine did not answer in time.")
        except PermissionError:  # A sandbox forbids sockets.
            inline = True
        if why := process.recent_crash(self._folder, "model"):
            return failure(f"The model crashed while loading ({why}). `norn engine stop` lets it try again.")
        if isinstance(request, Status):
            return Reply(IndexState("starting" if self._is_starting() else "stopped"))
        with self._lock:
            return self._start(protocol.encode_request(Follow(), caller), inline=inline)

    def tell(self, request: Prepare, caller: Caller) -> None:
        """Send a request that has no reply, if a connection is open."""
        with self._lock, suppress(OSError):
            if self._spare:
                self._spare[-1].send(protocol.encode_request(request, caller))

    def stop(self) -> bool:
        """Stop the engine, and wait until it is gone. Returns False if none was running."""
        was_inline = self._close()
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
            connection = spare or connect(Address.read(self._folder), min(timeout, SILENCE_SECONDS))
            if connection is None:
                return None
            try:
                answer = connection.ask(line, timeout, self._probe)
            except OSError as error:
                connection.close()
                if isinstance(error, TimeoutError):
                    raise
                if spare is None:  # A spare one may be to an engine that has since been replaced.
                    return None
            else:
                self._spare.append(connection)
                return answer

    def _probe(self) -> None:
        """Raise TimeoutError if the engine's process is suspended."""
        if connection := connect(Address.read(self._folder), SILENCE_SECONDS):
            connection.close()

    def _start(self, first_request: bytes, *, inline: bool) -> Reply:
        code, age = self._child.poll() if self._child else None, time.monotonic() - self._spawned_at
        if code == 1 and age < _GIVE_UP_SECONDS:
            return failure("The engine cannot start. Reinstall Norn.")
        if not inline and code != process.NO_SOCKET_EXIT:
            with suppress(OSError):
                if not self._child or (code is not None and age > _RESPAWN_SECONDS):
                    self._child = process.spawn(self._folder, first_request)
                    self._spawned_at = time.monotonic()
                return Reply(IndexState("starting"))
        if not self._inline:
            import concurrent.futures.thread  # noqa: F401 - its exit handler must be the older one

            from norn_tui.core.engine.engine import Engine

            self._inline = Engine(first_request)
            # LanceDB needs Python's thread pools to save, and `atexit` runs only after they have shut down.
            threading._register_atexit(self._close)  # type: ignore[attr-defined]
            threading.Thread(target=self._inline.work, daemon=True).start()
        return Reply(IndexState("starting"))

    def _is_starting(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _close(self) -> bool:
        """Close the connections, and stop an engine inside this process. Returns True if there was one."""
        with self._lock:
            inline, self._inline = self._inline, None
            while self._spare:
                self._spare.pop().close()
        if inline:
            inline.stop()
            inline.stopped.wait(1)  # Long enough to finish a batch. A download is not waited for.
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
    pid = address.pid if address else os.getpid()
    return {"running": True, "pid": pid, "version": __version__, **about, **choice}


def keep_engine(idle_seconds: int) -> None:
    """For as long as this process lives, keep the engine from going idle whenever it runs."""

    def renew() -> None:
        while True:
            time.sleep(max(idle_seconds, 1) / 2)
            engine_client().ask(Status(idle_seconds), None, timeout=1)

    threading.Thread(target=renew, daemon=True).start()


def stop_engine() -> bool:
    """Stop this home's engines, of any version, and let a crashed one try again. False if none ran."""
    stopped = [engine_client().stop(), *map(_stop, engine_dir().parent.glob("*/"))]
    for log in engine_dir().glob("*.crash"):
        log.unlink(missing_ok=True)
    return any(stopped)


def purge_vectors(view_folders: Iterable[Path]) -> None:
    """Leave no trace, in the engine or in these views' tables, of the memories that have left the views."""
    from norn_tui.core.engine import table

    stop_engine()
    for folder in view_folders:
        table.scrub(folder)


def _stop(folder: Path) -> bool:
    address = Address.read(folder)
    try:
        if (connection := connect(address, _STOP_SECONDS)) is None:
            return False
        with closing(connection), suppress(ConnectionError):
            connection.ask(STOP, _STOP_SECONDS)  # There is no reply: the connection ends with the process.
    except TimeoutError:
        pid = address and address.pid
        raise EngineError("The engine does not answer.", f"End its process ({pid}) by hand.") from None
    return True
