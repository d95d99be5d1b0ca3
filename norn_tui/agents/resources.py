"""Memories as MCP resources, which a user can attach to a prompt by name."""

from mcp import types

from norn_tui.agent_text.quoting import detail
from norn_tui.agents.reading_tools import Get
from norn_tui.agents.session_tools import Context
from norn_tui.api import Norn
from norn_tui.errors import NotFoundError
from norn_tui.model.memory import Memory

BRIEFING = types.Resource(
    uri="norn://briefing", name="briefing", description="What to know before starting", mime_type="text/plain"
)
TEMPLATE = types.ResourceTemplate(
    uri_template="norn://memory/{id}",
    name="memory",
    description="A memory, by its id",
    mime_type="text/plain",
)
_MEMORY = "norn://memory/"
_MOST_LISTED = 100  # Clients fetch the whole list as they start, and hand it to a model that asks.


def listed(norn: Norn) -> list[types.Resource]:
    """Return the briefing and the newest memories, without those that a person has yet to confirm."""
    memories = norn.list(limit=_MOST_LISTED)
    return [BRIEFING, *(_resource(memory) for memory in memories if "unconfirmed" not in memory.flags)]


def read(norn: Norn, uri: str) -> str:
    if uri == BRIEFING.uri:
        return Context().run(norn)
    if uri.startswith(_MEMORY):
        return Get.called_with({"id": uri.removeprefix(_MEMORY)}).run(norn)
    raise NotFoundError("There is no such resource.", f"Use {BRIEFING.uri} or {TEMPLATE.uri_template}.")


def _resource(memory: Memory) -> types.Resource:
    return types.Resource(
        uri=f"{_MEMORY}{memory.short_id}", name=detail(memory.title), mime_type="text/plain"
    )
