"""Finding the clients' transcripts, and reading what was said in them."""

import io
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui.core import files
from norn_tui.core.clients.places import user_path
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.language.prompts import request_in

_LONGEST_SLUG = 200
_MAX_LINE = 8 * 2**20
# For opencode 1 and 2: the table of sessions, and the query for one's messages.
_OPENCODE = {
    "session": "SELECT message.time_created, json_extract(message.data, '$.role'), part.data FROM part "
    "JOIN message ON message.id = message_id WHERE part.session_id = ? AND json_valid(part.data) "
    "ORDER BY message.time_created, part.id",
    "session_v2": "SELECT time_created, type, data FROM session_message "
    "WHERE session_id = ? AND type IN ('user', 'assistant') AND json_valid(data) ORDER BY seq",
}
_NOT_TYPED = re.compile(r"\s*(?:<[a-z][\w-]*[ >]|Norn asks once:)")
_SAVING_TOOL = re.compile(r"(?:^|norn\W*_*)(?:remember|update)$")
_CODEX_ROLES = {"usermessage": "user", "agentmessage": "agent"}

Lines = Iterator[dict[str, Any]]


class Transcript(NamedTuple):
    client: str
    name: str
    signature: str
    folder: str  # Where the conversation was held, unless its lines say.
    lines: Callable[[], Lines]
    may_move: bool = False  # Whether its conversation may go from folder to folder.


class ChatMessage(NamedTuple):
    role: str  # "user", "agent", or "saving" for a call that stores a memory.
    text: str = ""


def find(roots: list[Path]) -> Iterator[Transcript]:
    """Yield the transcripts that may be about these folders. Only the folder that each names tells."""
    slugs = {re.sub("[^A-Za-z0-9]", "-", str(root))[:_LONGEST_SLUG] for root in roots}
    for client in CLIENTS.values():
        for place, pattern in client.chats:
            globs = sorted({pattern.format(slug=slug) for slug in slugs})
            for path in (path for glob in globs for path in user_path(place).glob(glob)):
                if path.suffix == ".db":
                    yield from _in_database(client.name, path)
                else:
                    about = client.name, str(path), files.signature(path), _marked_folder(path)
                    yield Transcript(*about, partial(_lines, path), "{slug}" in pattern)


def folder_of(line: dict[str, Any]) -> str:
    """Return the folder that the conversation is in, if this line says."""
    places = (line, _object(line, "payload"), _object(_object(line, "data"), "context"))
    return next(filter(None, (_text(place.get("cwd")) for place in places)), "")


def read(client: str, line: dict[str, Any]) -> Iterator[ChatMessage]:
    """Yield a line's messages, without tool results, thinking, or what the client wrote as the user."""
    for role, text in _READERS[client](line):
        if role == "user" and _NOT_TYPED.match(text := request_in(text)):
            continue
        if text or role == "saving":
            yield ChatMessage(role, text)


def _marked_folder(transcript: Path) -> str:
    """Return the project that Gemini names in a file beside its folder of chats."""
    with suppress(OSError):
        return (transcript.parent.parent / ".project_root").read_text("utf-8", "replace").strip()
    return ""


def _lines(path: Path) -> Lines:
    """Yield each line that holds an object. The last may be half written."""
    with path.open("rb") as file, suppress(ImportError):  # PyArrow comes with LanceDB, where that has wheels.
        stream = file
        if path.suffix == ".zst":  # Codex can compress its old chats.
            import pyarrow

            stream = io.BufferedReader(pyarrow.input_stream(file, compression="zstd"))
        while data := stream.readline(_MAX_LINE):
            with suppress(orjson.JSONDecodeError):
                if isinstance(line := orjson.loads(data.removeprefix(b"\xef\xbb\xbf")), dict):
                    yield line


def _in_database(client: str, database: Path) -> Iterator[Transcript]:
    def rows(sql: str, *parameters: str) -> Iterator[Any]:
        uri = f"{database.as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True, timeout=1)) as connection:
            yield from connection.execute(sql, parameters)

    def lines(query: str, session: str) -> Lines:
        for at, role, data in rows(query, session):
            yield {"timestamp": at, "role": role, "data": orjson.loads(data)}

    for table, query in _OPENCODE.items():
        sessions = rows(f"SELECT id, time_updated, directory FROM {table} WHERE parent_id IS NULL")
        for key, updated, folder in sessions:
            yield Transcript(client, key, str(updated), folder, partial(lines, query, key))


def _claude(line: dict[str, Any]) -> Iterator[ChatMessage]:
    is_human = _object(line, "origin").get("kind", "human") == "human"
    if not is_human or any(line.get(key) for key in ("isMeta", "isSidechain", "isCompactSummary")):
        return
    content, attachment = _object(line, "message").get("content"), _object(line, "attachment")
    if attachment.get("type") == "queued_command":
        yield ChatMessage("user", _text(attachment.get("prompt")))
    elif line.get("type") == "user" and not _blocks(content, "tool_result"):
        yield ChatMessage("user", _text(content))
    elif line.get("type") == "assistant":
        yield ChatMessage("agent", _text(content))
        yield from _saving(_blocks(content, "tool_use"))


def _codex(line: dict[str, Any]) -> Iterator[ChatMessage]:
    payload = _object(line, "payload")
    item = _object(payload, "item") if payload.get("type") == "item_completed" else payload
    kind = _text(item.get("type")).lower().replace("_", "")
    if line.get("type") == "event_msg" and (role := _CODEX_ROLES.get(kind)):
        yield ChatMessage(role, _text(item.get("message") or item.get("content")))
    elif payload.get("type") == "function_call":
        yield from _saving([payload])
    elif item.get("server") == "norn":
        yield from _saving([{"name": item.get("tool")}])


def _gemini(line: dict[str, Any]) -> Iterator[ChatMessage]:
    if role := {"user": "user", "gemini": "agent"}.get(_text(line.get("type"))):
        content = line.get("displayContent") or line.get("content")
        parts = [part.get("text") for part in _objects(content) if not part.get("thought")]
        yield ChatMessage(role, "\n".join(filter(None, map(_text, parts or [content]))))
        yield from _saving(line.get("toolCalls"))


def _copilot(line: dict[str, Any]) -> Iterator[ChatMessage]:
    role = {"user.message": "user", "assistant.message": "agent"}.get(_text(line.get("type")))
    data = _object(line, "data")
    if role and not (line.get("agentId") or data.get("source")):  # Those are not the user's conversation.
        yield ChatMessage(role, _text(data.get("content")))
        yield from _saving(data.get("toolRequests"))


def _opencode(line: dict[str, Any]) -> Iterator[ChatMessage]:
    data = _object(line, "data")
    for part in _objects(data.get("content")) or [data]:
        if part.get("type", "text") == "text" and not part.get("synthetic"):
            yield ChatMessage("user" if line.get("role") == "user" else "agent", _text(part.get("text")))
        from_code = _objects(_object(_object(part, "state"), "metadata").get("toolCalls"))
        yield from _saving([{"name": call.get("tool") or call.get("name")} for call in (part, *from_code)])


def _saving(calls: object) -> Iterator[ChatMessage]:
    if any(_SAVING_TOOL.search(_text(call.get("name"))) for call in _objects(calls)):
        yield ChatMessage("saving")


def _text(content: object) -> str:
    texts = [content, *(block.get("text") for block in _blocks(content, "text"))]
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    return [block for block in _objects(content) if str(block.get("type")).lower() == kind]


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _object(fields: dict[str, Any], key: str) -> dict[str, Any]:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


_READERS = {
    "claude-code": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "opencode": _opencode,
}
