"""Where each client keeps its transcripts, and reading their lines."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui import files
from norn_tui.clients.places import user_path

_LONGEST_SLUG = 200
_MAX_LINE = 8 * 2**20
_OPENCODE_PARTS = """
SELECT message.time_created, json_extract(message.data, '$.role'), part.data
FROM part JOIN message ON message.id = message_id WHERE part.session_id = ? AND json_valid(part.data)
ORDER BY message.time_created, part.id
"""

Lines = Iterator[tuple[dict[str, Any], int]]  # Each with the position after it.


class Transcript(NamedTuple):
    client: str
    name: str
    signature: str
    folder: str  # Where the conversation was held, unless its lines say.
    # Its lines from a position on; None if it has been rewritten since, and must be read from 0.
    lines_from: Callable[[int], Lines | None]


def find(roots: list[Path]) -> Iterator[Transcript]:
    """Yield the transcripts that may be about these folders. Only the folder that each names tells."""
    slugs = {re.sub("[^A-Za-z0-9]", "-", str(root))[:_LONGEST_SLUG] for root in roots}
    patterns = [("claude-code", "{claude}/projects", f"{slug}*/*.jsonl") for slug in sorted(slugs)] + [
        ("codex", "{codex}/sessions", "*/*/*/rollout-*.jsonl"),
        ("codex", "{codex}/archived_sessions", "rollout-*.jsonl"),
        ("copilot", "{copilot}/session-state", "*/events.jsonl"),
    ]
    for client, place, pattern in patterns:
        yield from (_in_file(client, path) for path in user_path(place).glob(pattern))
    for marker in user_path("{gemini}/tmp").glob("*/.project_root"):
        with suppress(OSError):
            folder = marker.read_text("utf-8", "replace").strip()
            yield from (_in_file("gemini", path, folder) for path in marker.parent.glob("chats/*.jsonl"))
    yield from _of_opencode(user_path("{data}/opencode/opencode.db"))


def _in_file(client: str, path: Path, folder: str = "") -> Transcript:
    return Transcript(client, str(path), files.signature(path), folder, partial(_appended_lines, path))


def _appended_lines(path: Path, position: int) -> Lines | None:
    with path.open("rb") as file:
        file.seek(max(position - 1, 0))
        return None if position and file.read(1) != b"\n" else _lines(path, position)


def _lines(path: Path, position: int) -> Lines:
    """Yield each whole line that holds an object. The last may be half written."""
    with path.open("rb") as file:
        file.seek(position)
        while data := file.readline(_MAX_LINE):
            with suppress(orjson.JSONDecodeError):
                if isinstance(line := orjson.loads(data.removeprefix(b"\xef\xbb\xbf")), dict):
                    yield line, file.tell()


def _of_opencode(database: Path) -> Iterator[Transcript]:
    sql = "SELECT id, time_updated, directory FROM session WHERE parent_id IS NULL"
    for key, updated, folder in _rows(database, sql):
        yield Transcript("opencode", key, str(updated), folder, partial(_opencode_lines, database, key))


def _opencode_lines(database: Path, session: str, position: int) -> Lines | None:
    """Return all of a session: opencode changes its rows in place."""
    if position:
        return None
    rows = _rows(database, _OPENCODE_PARTS, session)
    return (({"timestamp": at, "role": role, "part": orjson.loads(part)}, 1) for at, role, part in rows)


def _rows(database: Path, sql: str, *parameters: str) -> Iterator[Any]:
    if database.is_file():
        uri = f"{database.as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True, timeout=1)) as connection:
            yield from connection.execute(sql, parameters)
