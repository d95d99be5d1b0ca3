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
STOP = b'{"op":"stop"}'  # The one line that the engines of all versions understand.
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

    def greet(self, own_secret: str, expected: str) -> None:
        self.send(own_secret.encode())
        if self._lines.readline(len(expected) + 1) != f"{expected}\n".encode():
            raise ConnectionError("The other side is not Norn.")

    def ask(self, line: bytes, timeout: float, check: Callable[[], None] = lambda: None) -> bytes:
        """Send a line and return the reply. `check` runs each second until then, and may raise."""
        deadline = time.monotonic() + timeout
        self.send(line)
        self._socket.settimeout(min(timeout, 1))
        while True:
            with suppress(TimeoutError):
                self._socket.recv(1, socket.MSG_PEEK)  # A buffered read could not go on after a timeout.
                break
            if time.monotonic() >= deadline:
                raise TimeoutError
            check()
        self._socket.settimeout(SILENCE_SECONDS)
        return self.receive()

    def send(self, line: bytes) -> None:
        self._socket.sendall(line + b"\n")

    def receive(self) -> bytes:
        line = self._lines.readline(_MAX_MESSAGE_BYTES)
        if not line.endswith(b"\n"):
            raise ConnectionError("The message was cut short.")
        return line.removesuffix(b"\n")

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


def connect(address: Address | None, timeout: float) -> Connection | None:
    """Connect to an engine, or return None if none listens. Raises TimeoutError if it is suspended."""
    if address is None:
        return None
    is_port = isinstance(address.place, int)
    connection = Connection(peer := socket.socket(socket.AF_INET if is_port else socket.AF_UNIX))
    is_accepted = False
    try:
        # The system accepts for an open port at once, but Windows takes 2 seconds to refuse a closed one.
        peer.settimeout(_ACCEPT_SECONDS)
        peer.connect(("127.0.0.1", address.place) if is_port else str(address.place))
        is_accepted = True
        peer.settimeout(timeout)
        connection.greet(address.client_secret, address.engine_secret)
    except OSError as error:
        connection.close()
        if isinstance(error, PermissionError) or (is_accepted and isinstance(error, TimeoutError)):
            raise
        return None
    return connection


def listen(folder: Path) -> tuple[socket.socket, Address]:
    """Open the engine's socket, and write the address file."""
    place: str | int
    if hasattr(socket, "AF_UNIX"):
        (path := folder / "socket").unlink(missing_ok=True)
        if len(bytes(path)) > _MAX_SOCKET_PATH_BYTES:
            import tempfile

            path = Path(tempfile.mkdtemp(prefix="norn-")) / "socket"
        listener = socket.create_server(place := str(path), family=socket.AF_UNIX)
        path.chmod(0o600)
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        place = listener.getsockname()[1]
    address = Address(place, os.getpid(), os.urandom(16).hex(), os.urandom(16).hex())
    (draft := folder / "address.tmp").touch(0o600)
    draft.write_bytes(orjson.dumps(list(address)))
    draft.replace(folder / ADDRESS_FILE)
    return listener, address
