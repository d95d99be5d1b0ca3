"""What some clients leave out of their hook events, but have just written to their transcripts."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_END_BYTES = 2**20
# Copilot writes an answer down only after a pause, so the choice of a model may be all that there is yet.
_COPILOTS_MODEL_KEYS = ("model", "newModel", "selectedModel")


def last_model(client: str, session: str, transcript: str) -> str:
    """Return the model that gave the latest answer in Gemini or Copilot; empty for other clients."""
    if client == "copilot":
        from norn_tui.clients.places import user_path

        events = _last_lines(user_path("{copilot}/session-state") / session / "events.jsonl", "odel")
        models = (_inner(event, "data", key) for event in events for key in _COPILOTS_MODEL_KEYS)
    elif client == "gemini":
        models = (_inner(line, "model") for line in _last_lines(Path(transcript), "model"))
    else:
        return ""
    return next((model for model in models if isinstance(model, str) and model not in ("", "auto")), "")


def copilots_folder(session: str) -> str:
    """Return the folder in which a session of Copilot began; empty if that is not on record."""
    from norn_tui.clients.places import user_path

    path = user_path("{copilot}/session-state") / session / "events.jsonl"
    with suppress(OSError, ValueError), path.open("rb") as file:
        return str(_inner(json.loads(file.readline(_END_BYTES)), "data", "context", "cwd") or "")
    return ""


def has_failed(transcript: str, call_id: str) -> bool:
    """Tell whether a command that Codex has just run ended with an error."""
    lines = _last_lines(Path(transcript), call_id) if call_id else iter(())
    return bool(_inner(next(lines, None), "payload", "item", "exit_code"))


def _last_lines(path: Path, word: str) -> Iterator[object]:
    """Yield the lines near the end of a JSON Lines file that hold this word, the last first."""
    if not path.is_file():
        return
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _END_BYTES, 0))
        for line in reversed(file.read().split(b"\n")):
            if word.encode() in line:
                with suppress(ValueError):
                    yield json.loads(line)


def _inner(value: Any, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
