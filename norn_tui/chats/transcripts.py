"""Reading what was said in a line of a client's transcript."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from norn_tui.language.prompts import request_in

_NOT_TYPED = re.compile(r"\s*(?:<[a-z][\w-]*[ >]|Norn asks once:)")
_SAVING_TOOL = re.compile(r"(?:^|norn\W*_*)(?:remember|update)$")
_CODEX_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "agent",
    "AgentMessage": "agent",
}


class ChatMessage(NamedTuple):
    role: str  # "user", "agent", or "saving" for a call that stores a memory.
    text: str = ""


def folder_of(line: dict[str, Any]) -> str:
    """Return the folder that the conversation is in, if this line says."""
    places = (line, _object(line, "payload"), _object(_object(line, "data"), "context"))
    return next(filter(None, (_text(place.get("cwd")) for place in places)), "")


def read(client: str, line: dict[str, Any]) -> list[ChatMessage]:
    """Return a line's messages, without tool results, thinking, or what the client wrote as the user."""
    spoken = (_as_typed(said) if said.role == "user" else said for said in _READERS[client](line))
    return [said for said in spoken if said.text or said.role == "saving"]


def _as_typed(said: ChatMessage) -> ChatMessage:
    typed = request_in(said.text)
    return said._replace(text="" if _NOT_TYPED.match(typed) else typed)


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
    if line.get("type") == "event_msg" and (role := _CODEX_ROLES.get(_text(item.get("type")))):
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
    part = _object(line, "part")
    if part.get("type") == "text" and not part.get("synthetic"):
        yield ChatMessage("user" if line.get("role") == "user" else "agent", _text(part.get("text")))
    yield from _saving([{"name": part.get("tool")}])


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
