"""The engine's process, which serves until it has been idle for a while."""

import gc
import os
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

from norn_tui.core import files
from norn_tui.core.engine import process
from norn_tui.core.engine.connection import ADDRESS_FILE, STOP, Address, Connection, listen
from norn_tui.core.engine.engine import Engine
from norn_tui.core.errors import BusyError

_WATCH_SECONDS = 0.5


class Server:
    def __init__(self, folder: Path, first_request: bytes) -> None:
        self._folder = folder
        self._exiting = threading.Lock()
        self._engine = Engine(first_request, folder)
        self._listener, self._address = listen(folder)

    def run(self) -> NoReturn:
        for job in (self._accept, self._engine.work):
            threading.Thread(target=job, daemon=True).start()
        try:
            while self._is_reachable() and self._engine.is_wanted():
                time.sleep(_WATCH_SECONDS)
        finally:
            self._exit()

    def _accept(self) -> None:
        while True:
            try:
                peer, _ = self._listener.accept()
            except OSError:  # Out of file descriptors, for now.
                time.sleep(_WATCH_SECONDS)
            else:
                threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def _serve(self, peer: socket.socket) -> None:
        with closing(Connection(peer)) as connection, suppress(OSError):
            connection.greet(self._address.engine_secret, self._address.client_secret)
            while (line := connection.receive()) != STOP:
                if answer := self._engine.answer_line(line):
                    connection.send(answer)
            self._exit()

    def _is_reachable(self) -> bool:
        place = self._address.place
        has_socket = isinstance(place, int) or Path(place).exists()
        return has_socket and Address.read(self._folder) == self._address

    def _exit(self) -> NoReturn:
        """Save the vectors and end the process, without waiting for other threads."""
        self._exiting.acquire()  # Or a second thread would end the process while the first still saves.
        self._engine.stop()
        with suppress(OSError):
            if Address.read(self._folder) == self._address:
                (self._folder / ADDRESS_FILE).unlink()
            if isinstance(place := self._address.place, str) and Path(place).parent != self._folder:
                Path(place).unlink()
                Path(place).parent.rmdir()
        os._exit(0)


def main() -> None:
    gc.set_threshold(50_000)  # The libraries' imports make many objects and no garbage.
    folder = Path(sys.argv[1])
    try:
        with files.locked(folder / "lock", patience=0):
            Server(folder, os.environ.pop(process.FIRST_REQUEST_VARIABLE).encode()).run()
    except BusyError:
        sys.exit(0)  # Another engine was quicker.
    except OSError:
        sys.exit(process.NO_SOCKET_EXIT)


main()
