"""The hook as a tool of the server, for clients that can call one and so save starting a process.

It is never listed: only the client's settings name it, and it costs the model nothing.
"""

from typing import Any

import orjson

from norn_tui.agents.answering import Answerer
from norn_tui.agents.events import HookEvent
from norn_tui.agents.roots import ProjectFinder


def answer_event(arguments: dict[str, Any], thread: str, client: str, finder: ProjectFinder) -> str:
    """Return what the hook's process would print. `thread` is Codex's id of the agent that is at work."""
    fields = dict(arguments)
    if isinstance(calls := fields.get("tool_calls"), str):  # Claude Code fills in every field as text.
        fields["tool_calls"] = orjson.loads(calls or "[]")
    if thread and thread != fields.get("session_id"):
        fields["agent_id"] = thread
    event = HookEvent(fields, client, is_certain=True)
    if not event.moment:
        return ""
    folder = finder.folder(event.folder)
    reply = Answerer(event, folder, lambda: finder.open(folder)).answer()
    return orjson.dumps(reply).decode() if reply else ""
