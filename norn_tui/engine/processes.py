"""Starting one of the engine's modules as a process."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from norn_tui import paths

# BLAS threads would spin between queries, and glibc keeps a heap for every thread that ever ran.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2", "TOKENIZERS_PARALLELISM": "false"}


def start_module(
    module: str, arguments: list[str], variables: dict[str, str], streams: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Start a module away from the project and with -P, so that it imports nothing of a cloned repository."""
    if os.environ.get("NORN_HOME"):  # It may be relative to the directory that is left behind.
        variables = variables | {"NORN_HOME": str(paths.cache_dir().parent)}

    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            cwd=Path(sys.executable).parent,
            env=os.environ | _ENVIRONMENT | variables,
            stdin=streams,
            stdout=streams,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        # A client ends all processes of its job with itself, and other clients still need this one.
        with suppress(PermissionError):  # The job lets none out.
            return start(subprocess.CREATE_NO_WINDOW | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        return start(subprocess.CREATE_NO_WINDOW)
    return start(0)
