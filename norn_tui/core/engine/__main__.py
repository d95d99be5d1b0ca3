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


def serve(folder: Path, first_request: bytes) -> NoReturn:
    """Answer until asked to stop, idle or unreachable. Then save, and exit without waiting for threads."""
    engine, stopping = Engine(first_request, folder), threading.Event()
    listener, address = listen(folder)
    socket_file = Path(address.place) if isinstance(address.place, str) else None

    def accept() -> None:
        while True:
            try:
                threading.Thread(target=talk, args=(listener.accept()[0],), daemon=True).start()
            except OSError:  # Out of file descriptors, for now.
                time.sleep(_WATCH_SECONDS)

    def talk(peer: socket.socket) -> None:
        with closing(Connection(peer)) as connection, suppress(OSError):
            connection.greet(address.engine_secret, address.client_secret)
            while (line := connection.receive()) != STOP:
                if answer := engine.answer_line(line):
                    connection.send(answer)
            stopping.set()
            threading.Event().wait()  # The client takes the end of the connection for that of the process.

    for job in (accept, engine.work):
        threading.Thread(target=job, daemon=True).start()
    while engine.is_wanted() and not stopping.wait(_WATCH_SECONDS):
        if Address.read(folder) != address or (socket_file and not socket_file.exists()):
            break
    engine.stop()
    with suppress(OSError):
        if Address.read(folder) == address:
            (folder / ADDRESS_FILE).unlink()
        if socket_file and socket_file.parent != folder:
            socket_file.unlink()
            socket_file.parent.rmdir()
    os._exit(0)


gc.set_threshold(50_000)  # The libraries' imports make many objects and no garbage.
try:
    with files.locked(Path(sys.argv[1], "lock"), patience=0):
        serve(Path(sys.argv[1]), os.environ.pop(process.FIRST_REQUEST_VARIABLE).encode())
except BusyError:
    sys.exit(0)  # Another engine was quicker.
except OSError:
    sys.exit(process.NO_SOCKET_EXIT)
