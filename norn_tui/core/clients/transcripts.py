"""What some clients leave out of their hook events, but have just written to their transcripts."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from norn_tui.core.clients.dialect import Dialect
from norn_tui.core.clients.places import user_path

_END_BYTES = 2**20


class Transcript:
    """A JSON Lines file, of which only the ends are read. A missing one says nothing."""

    def __init__(self, dialect: Dialect, session: str, path: str = "") -> None:
        self._dialect = dialect
        self._path = Path(path)
        if dialect.sessions:
            self._path = user_path(dialect.sessions) / session / "events.jsonl"

    def began_attended(self) -> bool:
        """Tell whether the session was started in a user interface."""
        sign = self._dialect.attended_transcript
        return bool(sign and re.search(sign, f"{self._path} {self._first_line()}"))

    def starting_folder(self) -> str:
        with suppress(ValueError):
            return str(_value_at(json.loads(self._first_line()), "data.context.cwd") or "")
        return ""

    def last_model(self) -> str:
        paths = self._dialect.model_at
        lines = self._last_lines("odel") if paths else ()  # "model" or "newModel"
        models = (_value_at(line, path) for line in lines for path in paths)
        return next((model for model in models if isinstance(model, str) and model not in ("", "auto")), "")

    def has_failed(self, call_id: str) -> bool:
        """Tell whether the command that has just run ended with an error."""
        path = self._dialect.exit_code_at
        return bool(path and call_id and _value_at(next(self._last_lines(call_id), None), path))

    def _first_line(self) -> str:
        if not self._path.is_file():
            return ""
        with self._path.open(encoding="utf-8", errors="replace") as file:
            return file.readline(_END_BYTES)

    def _last_lines(self, word: str) -> Iterator[object]:
        """Yield the lines near the end that hold this word, the last first."""
        if not self._path.is_file():
            return
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _END_BYTES, 0))
            for line in reversed(file.read().split(b"\n")):
                if word.encode() in line:
                    with suppress(ValueError):
                        yield json.loads(line)


def _value_at(value: object, path: str) -> object:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
