"""The engine's socket: lines of bytes, after each side has shown that it can read the address file."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

ADDRESS_FILE = "address.json"
FIRST_REQUEST_VARIABLE = "NORN_ENGINE_REQUEST"
STOP = b'{"op":"stop"}'  # The one line that the engines of all versions understand.
NO_SOCKET_EXIT = 3
SILENCE_SECONDS = 3  # A running engine greets a new connection sooner, however busy it is.
_ACCEPT_SECONDS = 0.05
_MAX_MESSAGE_BYTES = 256 * 2**20
_MAX_SOCKET_PATH_BYTES = 100


class Address(NamedTuple):
    """A Unix socket's path, or a loopback port on Windows, where the secrets alone keep other users out."""

    place: str | int
    pid: int
    engine_secret: str
    client_secret: str

    @classmethod
    def read(cls, folder: Path) -> "Address | None":
        try:
            return cls(*orjson.loads((folder / ADDRESS_FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None


class Connection:
    def __init__(self, peer: socket.socket) -> None:
        self._socket = peer
        self._lines = peer.makefile("rb")

    @classmethod
    def to(cls, address: Address, timeout: float) -> "Connection":
        peer = socket.socket(socket.AF_UNIX if isinstance(address.place, str) else socket.AF_INET)
        connection = cls(peer)
        try:
            peer.settimeout(timeout)
            if isinstance(address.place, str):
                peer.connect(address.place)
            else:
                _connect_to_port(peer, address.place)
                peer.settimeout(timeout)
            connection.greet(address.client_secret, address.engine_secret)
        except OSError:
            connection.close()
            raise
        return connection

    def greet(self, own_secret: str, expected: str) -> None:
        self._socket.sendall(f"{own_secret}\n".encode())
        if self._lines.readline(len(expected) + 1) != f"{expected}\n".encode():
            raise ConnectionError("The other side is not Norn.")

    def ask(self, line: bytes, timeout: float, is_alive: Callable[[], object] = lambda: True) -> bytes:
        """Send a line and return the reply. While that is slow, `is_alive` may raise to end the wait."""
        deadline = time.monotonic() + timeout
        self._socket.settimeout(min(timeout, SILENCE_SECONDS))
        self.send(line)
        self._socket.settimeout(min(timeout, 1))
        while not self._has_reply():
            if time.monotonic() >= deadline:
                raise TimeoutError
            is_alive()
        self._socket.settimeout(SILENCE_SECONDS)
        return self.receive()

    def send(self, line: bytes) -> None:
        self._socket.sendall(line + b"\n")

    def receive(self) -> bytes:
        line = self._lines.readline(_MAX_MESSAGE_BYTES)
        if not line.endswith(b"\n"):
            raise ConnectionError("The message was cut short.")
        return line.removesuffix(b"\n")

    def _has_reply(self) -> bool:
        with suppress(TimeoutError):
            self._socket.recv(1, socket.MSG_PEEK)
            return True
        return False

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


def listen(folder: Path) -> tuple[socket.socket, Address]:
    place: str | int
    if hasattr(socket, "AF_UNIX"):
        path = _socket_path(folder)
        listener = socket.create_server(place := str(path), family=socket.AF_UNIX)
        path.chmod(0o600)
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        place = listener.getsockname()[1]
    return listener, Address(place, os.getpid(), os.urandom(16).hex(), os.urandom(16).hex())


def _connect_to_port(peer: socket.socket, port: int) -> None:
    """Connect to a loopback port. The system accepts for an open one at once, however busy its owner is,
    but Windows takes 2 seconds to refuse a closed one."""
    peer.settimeout(_ACCEPT_SECONDS)
    try:
        peer.connect(("127.0.0.1", port))
    except TimeoutError:
        raise ConnectionRefusedError from None


def _socket_path(folder: Path) -> Path:
    path = folder / "socket"
    path.unlink(missing_ok=True)
    if len(bytes(path)) <= _MAX_SOCKET_PATH_BYTES:
        return path
    import tempfile

    return Path(tempfile.mkdtemp(prefix="norn-")) / "socket"
