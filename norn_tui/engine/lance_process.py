"""The process in which LanceDB runs, and the handle on it.

LanceDB takes over a second to import and 140 MB to hold, and kills Python on a CPU without AVX2. So it
has a process of its own, which lives only while it has jobs, and ends with its stdin.
"""

import importlib.util
import math
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

from norn_tui.engine.processes import start_module
from norn_tui.errors import EngineError

P = ParamSpec("P")
T = TypeVar("T")

_RETRY_SECONDS = 600


class LanceProcess:
    """Runs jobs one after the other, behind the caller's back. Any thread may use it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._latest: Future[Any] | None = None
        self._used_at = 0.0
        self._retry_at = 0.0 if importlib.util.find_spec("lancedb") else math.inf

    def can_run(self) -> bool:
        """Tell whether LanceDB is installed, and has not lately failed to load."""
        return time.monotonic() >= self._retry_at

    def is_busy(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def is_ready(self) -> bool:
        """Tell whether a job would begin at once."""
        return self._process is not None and not self.is_busy()

    def start(self) -> None:
        """Have LanceDB load now, or stay loaded for a while longer."""
        self._used_at = time.monotonic()
        if self._process is None and not self.is_busy() and self.can_run():
            self.submit(bool)

    def submit(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Queue a call of a module's function. Whatever goes wrong, the future raises an EngineError."""
        future: Future[T] = self._thread.submit(self._run, partial(job, *args, **kwargs))
        self._latest = future
        return future

    def end_if_idle(self, seconds: float) -> None:
        if self.is_ready() and time.monotonic() - self._used_at > seconds:
            self._latest = self._thread.submit(self._end)

    def close(self) -> None:
        """End the process for good. Nothing is written once this returns."""
        self._retry_at = math.inf
        self._end()

    def _run(self, job: Callable[[], Any]) -> Any:
        process = self._process if self._process and self._process.poll() is None else self._load()
        try:
            result, fault = _exchange(process, job)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._end()
            raise EngineError("LanceDB's process died.") from None
        finally:
            self._used_at = time.monotonic()
        if fault:
            raise EngineError(f"LanceDB failed: {fault[:300]}")
        return result

    def _load(self) -> subprocess.Popen[bytes]:
        with suppress(OSError, EOFError, ValueError):
            if self.can_run():
                process = self._process = start_module(__name__, [], {}, subprocess.PIPE)
                _exchange(process, bool)
                if self.can_run():
                    return process
        self._end()
        self._retry_at = max(self._retry_at, time.monotonic() + _RETRY_SECONDS)
        raise EngineError("LanceDB cannot run on this machine.")

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass  # Leaving the block closes the pipes, and waits.


def _exchange(process: subprocess.Popen[bytes], job: Callable[[], Any]) -> Any:
    assert process.stdin and process.stdout
    pickle.dump(job, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _serve() -> None:
    import lancedb  # noqa: F401 - if it cannot load, the first job is the one to fail

    while True:
        job = pickle.load(sys.stdin.buffer)
        try:
            answer = job(), ""
        except Exception as error:  # noqa: BLE001 - the engine reports it
            answer = None, f"{type(error).__name__}: {error}"
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
