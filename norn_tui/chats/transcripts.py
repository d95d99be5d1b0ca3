"""Finding Claude Code's and Codex's transcripts, and reading what was said in them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.clients.table import user_path

_LONGEST_SLUG = 200
_NOT_TYPED = re.compile(r"\s*(?:<[a-z][\w-]*[ >]|\[Request interrupted)")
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


def find(root: Path) -> Iterator[tuple[str, Path]]:
    """Yield each client's transcripts that may be this project's. Only the folder named inside them tells."""
    slug = re.sub("[^A-Za-z0-9]", "-", str(root))[:_LONGEST_SLUG]
    yield from (("claude-code", path) for path in user_path("{claude}/projects").glob(f"{slug}*/*.jsonl"))
    yield from (("codex", path) for path in user_path("{codex}/sessions").glob("*/*/*/rollout-*.jsonl"))


def folder_of(line: dict[str, Any]) -> str:
    """Return the folder that the conversation is in, if this line says."""
    return _text(line.get("cwd") or _object(line, "payload").get("cwd"))


def read(client: str, line: dict[str, Any]) -> list[ChatMessage]:
    """Return a line's messages, without tool results, thinking, or what the client wrote as the user."""
    spoken = _claude(line) if client == "claude-code" else _codex(line)
    return [
        said
        for said in spoken
        if said.role == "saving" or (said.text and not (said.role == "user" and _NOT_TYPED.match(said.text)))
    ]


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
        if any(_SAVING_TOOL.search(_text(call.get("name"))) for call in _blocks(content, "tool_use")):
            yield ChatMessage("saving")


def _codex(line: dict[str, Any]) -> Iterator[ChatMessage]:
    payload = _object(line, "payload")
    item = _object(payload, "item") if payload.get("type") == "item_completed" else payload
    if line.get("type") == "event_msg" and (role := _CODEX_ROLES.get(_text(item.get("type")))):
        yield ChatMessage(role, _text(item.get("message") or item.get("content")))
    elif payload.get("type") == "function_call" and _SAVING_TOOL.search(_text(payload.get("name"))):
        yield ChatMessage("saving")


def _text(content: object) -> str:
    texts = [content, *(block.get("text") for block in _blocks(content, "text"))]
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _blocks(content: object, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and str(block.get("type")).lower() == kind]


def _object(fields: dict[str, Any], key: str) -> dict[str, Any]:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}
