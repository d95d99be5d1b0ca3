"""The MCP tools around a session: its briefing, its handoff, earlier chats and its rights."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from norn_tui import clock
from norn_tui.agent_text.quoting import detail, notice_of_waiting, quote, quoted_lines
from norn_tui.agents.tool import ADDS, MODEL_WAIT_SECONDS, Count, Names, Tool
from norn_tui.api import Norn
from norn_tui.text import one_line

_MOST_TURNS = 20


def _sentences(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


Points = Annotated[str | None, BeforeValidator(_sentences)]


class Context(Tool):
    """A briefing to start on: pins, handoffs, what bears on the task, and an index."""

    name = "context"

    task: str | None = None
    files: Names = None
    token_budget: Count | None = None

    def run(self, norn: Norn) -> str:
        files = self.files or ()
        return norn.context(self.task or "", files, budget=self.token_budget, wait=MODEL_WAIT_SECONDS).text


class Handoff(Tool):
    """Before leaving work unfinished, record where this branch stands. With no text, read the last record."""

    name = "handoff"
    hints = ADDS

    summary: Points = None
    decided: Points = None
    done: Points = None
    next: Points = None
    open: Points = None
    scope: str | None = Field(None, json_schema_extra={"enum": ["private", "team"]})

    def run(self, norn: Norn) -> str:
        parts = self.model_dump(include={"summary", "decided", "done", "next", "open"}, exclude_none=True)
        if any(parts.values()):
            memory = norn.hand_off(scope=self.scope, **parts)
            recorded = quote(memory, one_line(memory.content, 100))
            return "\n".join(["Recorded:", recorded, *notice_of_waiting(memory)])
        return "\n".join(map(quote, norn.open_handoffs())) or "This branch has no handoff."


class Chats(Tool):
    """Search this project's past chats by keyword, if the user has allowed it."""

    name = "chats"

    query: str
    limit: Count = 5

    def run(self, norn: Norn) -> str:
        lines = (
            f"({turn.role} in {turn.client}, {clock.age(turn.at)}) {quoted_lines(turn.text)}"
            for turn in norn.chats(self.query, limit=min(self.limit, _MOST_TURNS))
        )
        return "\n".join(lines) or "No chat matches."


class Access(Tool):
    """Read or limit this client's rights. Widening ("all") asks the user."""

    name = "access"
    hints = ADDS

    scopes: Names = None
    kinds: Names = None
    tags: Names = None
    write: bool | None = None
    reason: str | None = None

    def run(self, norn: Norn) -> str:
        rights = norn.actor.rights
        if limits := self.model_dump(include={"scopes", "kinds", "tags", "write"}, exclude_none=True):
            rights = norn.ask_access(self.reason or "", **limits)
        waiting = (f"Requested, for the user to review: {each.rights}." for each in norn.access_requests())
        return "\n".join(map(detail, [f"Rights of {norn.actor.client}: {rights}.", *waiting]))


SESSION_TOOLS: tuple[type[Tool], ...] = (Context, Handoff, Chats, Access)
