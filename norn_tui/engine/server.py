"""Serving the engine over the socket, for as long as it is wanted."""

import os
import socket
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

import orjson

from norn_tui.engine.connection import ADDRESS_FILE, STOP, Address, Connection, listen
from norn_tui.engine.engine import Engine

_WATCH_SECONDS = 0.5


class Server:
    def __init__(self, folder: Path, first_request: bytes) -> None:
        self._folder = folder
        self._exiting = threading.Lock()
        self._engine = Engine(folder)
        self._engine.answer_line(first_request)
        self._listener, self._address = listen(folder)
        draft = folder / "address.tmp"
        draft.touch(0o600)
        draft.write_bytes(orjson.dumps(list(self._address)))
        draft.replace(folder / ADDRESS_FILE)

    def run(self) -> NoReturn:
        for job in (self._accept, self._watch):
            threading.Thread(target=job, daemon=True).start()
        try:
            self._engine.work()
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

    def _watch(self) -> None:
        while not self._engine.is_idle() and self._is_reachable():
            time.sleep(_WATCH_SECONDS)
        self._exit()

    def _is_reachable(self) -> bool:
        place = self._address.place
        return Address.read(self._folder) == self._address and (
            isinstance(place, int) or Path(place).exists()
        )

    def _exit(self) -> NoReturn:
        """End the process at once: every file is a cache that survives being cut off."""
        self._exiting.acquire()  # Or a second thread would end the process while the first still clears up.
        self._engine.stop()
        with suppress(OSError):
            if Address.read(self._folder) == self._address:
                (self._folder / ADDRESS_FILE).unlink()
            if isinstance(place := self._address.place, str) and Path(place).parent != self._folder:
                Path(place).unlink()
                Path(place).parent.rmdir()
        os._exit(0)
