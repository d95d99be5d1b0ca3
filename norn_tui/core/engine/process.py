"""The engine's process: starting it, and remembering that it crashed."""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.core import paths

if TYPE_CHECKING:
    from subprocess import Popen

FIRST_REQUEST_VARIABLE = "NORN_ENGINE_REQUEST"
NO_SOCKET_EXIT = 3
# BLAS threads would spin between queries, and glibc keeps a heap for every thread that ever ran.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2", "TOKENIZERS_PARALLELISM": "false"}
_CRASH_REMEMBERED_SECONDS = 3600


def engine_dir() -> Path:
    """Return the folder of this version's engine. Each version has its own, and never talks to another."""
    return paths.cache_dir() / "engine" / paths.CACHE_VERSION


def spawn(folder: Path, first_request: bytes) -> "Popen[bytes]":
    """Start the engine away from the project and with -P, so that it imports nothing of a repository."""
    import subprocess

    variables = _ENVIRONMENT | {FIRST_REQUEST_VARIABLE: first_request.decode()}
    if os.environ.get("NORN_HOME"):  # It may be relative to the directory that is left behind.
        variables["NORN_HOME"] = str(paths.cache_dir().parent)

    def start(flags: int) -> "Popen[bytes]":
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "norn_tui.core.engine", str(paths.private_dir(folder))],
            cwd=Path(sys.executable).parent,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )
        threading.Thread(target=child.wait, daemon=True).start()  # Leaves no zombie.
        return child

    if sys.platform == "win32":
        # A client ends all processes of its job with itself, and other clients still need this one.
        with suppress(PermissionError):  # The job may forbid it.
            return start(subprocess.CREATE_NO_WINDOW | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        return start(subprocess.CREATE_NO_WINDOW)
    return start(0)


@contextmanager
def crash_recorded(folder: Path | None, part: str) -> Iterator[None]:
    """Log it in `folder` if native code crashes while a part loads. Being killed logs nothing."""
    if folder is None:
        yield
        return
    with (folder / f"{part}.crash").open("w") as file:
        faulthandler.enable(file, all_threads=False)
        try:
            yield
        finally:
            faulthandler.disable()


def recent_crash(folder: Path, part: str) -> str:
    """Return the cause of a part's recent crash, or nothing."""
    log = folder / f"{part}.crash"
    with suppress(OSError):
        if time.time() - log.stat().st_mtime < _CRASH_REMEMBERED_SECONDS:
            return log.read_text(errors="replace").partition("\n")[0]
    return ""
