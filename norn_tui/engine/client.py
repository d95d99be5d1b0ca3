"""Reaching the engine: starting its process when need be, or running it inside this one."""

import atexit
import os
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from norn_tui import __version__, paths
from norn_tui.engine import crashes, wire
from norn_tui.engine.settings import Settings, engine_dir, engines_dir
from norn_tui.engine.wire import Address, Connection, Message
from norn_tui.errors import EngineError

if TYPE_CHECKING:
    from subprocess import Popen

    from norn_tui.engine.host import Host

_RESPAWN_SECONDS = 0.5
_GIVE_UP_SECONDS = 10
_STOP_SECONDS = 20


class Link:
    """This process's way to the engine of one home. Any number of threads may use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._spare: list[Connection] = []
        self._child: Popen[bytes] | None = None
        self._spawned_at = 0.0
        self._inline: tuple[Host, threading.Thread] | None = None
        atexit.register(self._let_go)

    def ask(self, request: Message, timeout: float, start: Settings | None = None) -> Message:
        """The reply always has a phase. With `start`, an engine that is not running is started."""
        mode = os.environ.get("NORN_ENGINE", "").lower()
        if mode == "off":
            return {"phase": "off", "note": "The engine is off (NORN_ENGINE=off)."}
        if self._inline:
            return self._inline[0].answer(request)
        try:
            if mode != "inline" and (reply := self._over_socket(request, timeout)):
                return reply
        except TimeoutError:
            return {"phase": "failed", "note": "The engine did not answer in time."}
        except PermissionError:  # A sandbox forbids sockets.
            mode = "inline"
        if cause := crashes.recent(self._folder):
            note = f"The model crashed while loading ({cause}). `norn engine stop` lets it try again."
            return {"phase": "failed", "note": note}
        if start is None:
            return {"phase": "starting" if self._is_starting() else "stopped"}
        with self._lock:
            return self._start(start, inline=mode == "inline")

    def tell(self, request: Message) -> None:
        """Send what needs no reply, if a connection is open."""
        with self._lock, suppress(OSError):
            if self._spare:
                self._spare[-1].send(request | {"reply": False})

    def stop(self, *, save: bool) -> bool:
        """Returns once the engine is gone. False if none was running."""
        was_inline = self._let_go(save=save)
        deadline = time.monotonic() + _STOP_SECONDS
        while (
            not (stopped := _stop(self._folder, save=save))
            and self._is_starting()
            and time.monotonic() < deadline
        ):
            time.sleep(0.02)
        if stopped and self._child:
            self._child.wait(_STOP_SECONDS)
        self._child = None
        return stopped or was_inline

    def _over_socket(self, request: Message, timeout: float) -> Message | None:
        while True:
            with self._lock:
                spare = self._spare.pop() if self._spare else None
            connection = spare or _connect(self._folder, min(timeout, wire.SILENCE_SECONDS))
            if connection is None:
                return None
            try:
                reply = connection.ask(request, timeout, self._probe)
            except OSError as error:
                connection.close()
                if isinstance(error, TimeoutError):
                    raise
                if spare is None:
                    return None
            else:
                self._spare.append(connection)
                return reply

    def _probe(self) -> None:
        """Raise TimeoutError if the engine's process is stopped."""
        if connection := _connect(self._folder, wire.SILENCE_SECONDS):
            connection.close()

    def _start(self, settings: Settings, *, inline: bool) -> Message:
        code, age = self._child.poll() if self._child else None, time.monotonic() - self._spawned_at
        if inline or code == wire.NO_SOCKET_EXIT:
            self._run_inline(settings)
        elif code == 1 and age < _GIVE_UP_SECONDS:
            return {"phase": "failed", "note": "The engine cannot start. Reinstall Norn."}
        elif not self._child or (code is not None and age > _RESPAWN_SECONDS):
            try:
                self._child, self._spawned_at = _spawn(self._folder, settings), time.monotonic()
            except OSError:
                self._run_inline(settings)
        return {"phase": "starting"}

    def _is_starting(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _run_inline(self, settings: Settings) -> None:
        from norn_tui.engine.host import Host

        if not self._inline:
            host = Host()
            host.want(settings)
            self._inline = host, threading.Thread(target=host.work, daemon=True)
            self._inline[1].start()

    def _let_go(self, *, save: bool = False) -> bool:
        """True if an engine was running inside this process."""
        with self._lock:
            inline, self._inline = self._inline, None
            while self._spare:
                self._spare.pop().close()
        if inline:
            inline[0].stop(save=save)
            inline[1].join(_STOP_SECONDS if inline[0].has_model() else 1)
        return inline is not None


_links: dict[tuple[int, Path], Link] = {}


def link() -> Link:
    """A forked child gets its own, so that it never reads its parent's replies."""
    key = os.getpid(), engine_dir()
    return _links.get(key) or _links.setdefault(key, Link(key[1]))


def engine_status() -> dict[str, Any]:
    """Never starts the engine."""
    reply = link().ask({"op": "status"}, timeout=2)
    address = Address.read(engine_dir())
    if "model" not in reply:
        return {"running": False, "pid": None, "model": None} | reply
    return {"running": True, "pid": address.pid if address else os.getpid(), "version": __version__} | reply


def stop_engine(*, save: bool = True) -> bool:
    """Stop this home's engines, of any version, and let a crashed one try again. False if none ran.

    With `save`, the latest vectors reach LanceDB first.
    """
    stopped = [link().stop(save=save), *(_stop(folder, save=save) for folder in engines_dir().glob("*/"))]
    crashes.forget(engine_dir())
    return any(stopped)


def _connect(folder: Path, timeout: float) -> Connection | None:
    with suppress(ConnectionError, FileNotFoundError, BlockingIOError):
        if address := Address.read(folder):
            return Connection.to(address, timeout)
    return None


def _stop(folder: Path, *, save: bool) -> bool:
    try:
        if (connection := _connect(folder, _STOP_SECONDS)) is None:
            return False
        with closing(connection), suppress(ConnectionError):
            connection.ask({"op": "stop", "save": save}, _STOP_SECONDS)
            connection.receive()  # Ends when the process does.
    except TimeoutError:
        pid = getattr(Address.read(folder), "pid", "unknown")
        raise EngineError("The engine does not answer.", f"End its process ({pid}) by hand.") from None
    return True


def _spawn(folder: Path, settings: Settings) -> "Popen[bytes]":
    from norn_tui.engine.processes import start_module

    variables = {wire.SETTINGS_VARIABLE: orjson.dumps(list(settings)).decode()}
    child = start_module("norn_tui.engine", paths.private_dir(folder), variables)
    threading.Thread(target=child.wait, daemon=True).start()  # Leaves no zombie.
    return child
