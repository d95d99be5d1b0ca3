"""Remembering that native code killed the process, as it does on a CPU without AVX2."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOG = "crash.log"
_REMEMBERED_SECONDS = 3600


@contextmanager
def recorded(folder: Path | None) -> Iterator[None]:
    """Log a fatal signal in the block to `folder`. Being killed is no crash, and logs nothing."""
    if folder is None:
        yield
        return
    with (folder / _LOG).open("w") as file:
        faulthandler.enable(file, all_threads=False)
        try:
            yield
        finally:
            faulthandler.disable()


def recent(folder: Path) -> str:
    """Return the cause of a recent crash, or nothing."""
    log = folder / _LOG
    with suppress(OSError):
        if time.time() - log.stat().st_mtime < _REMEMBERED_SECONDS:
            return log.read_text(errors="replace").partition("\n")[0]
    return ""


def forget(folder: Path) -> None:
    (folder / _LOG).unlink(missing_ok=True)
