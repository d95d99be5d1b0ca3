"""The engine's process: `python -m norn_tui.engine FOLDER`."""

import gc
import os
import sys
from pathlib import Path

import filelock

from norn_tui.engine import connection
from norn_tui.engine.server import Server


def main() -> None:
    gc.set_threshold(50_000)  # As in the command: the model's imports make many objects and no garbage.
    folder = Path(sys.argv[1])
    try:
        lock = filelock.FileLock(folder / "lock", timeout=0)
        lock.acquire()
        server = Server(folder, os.environ.pop(connection.FIRST_REQUEST_VARIABLE).encode())
    except filelock.Timeout:
        sys.exit(0)  # Another engine was quicker.
    except OSError:
        sys.exit(connection.NO_SOCKET_EXIT)
    server.run()


main()
