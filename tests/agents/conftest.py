import io
import json
from contextlib import asynccontextmanager, redirect_stdout
from itertools import pairwise

import mcp
import pytest

from norn_tui.agents.events import HookEvent
from norn_tui.agents.hook import BRIEFED, print_reply
from norn_tui.agents.server import build
from norn_tui.core.clients.conversation import Conversation
from norn_tui.core.clients.dialect import sender


class Agent:
    """A connected MCP client. Calling it calls a tool, and gives the reply's text."""

    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error == fails, result.content[0].text
        return result.content[0].text


@pytest.fixture
def connect(repo):
    """Connect the official client to a server; by default, to one on `repo` in this process."""

    @asynccontextmanager
    async def connected(name="test-client", server=None, *, folder=repo.root, **options):
        info = mcp.types.Implementation(name=name, version="1")
        async with mcp.Client(server or build(folder), client_info=info, **options) as client:
            yield Agent(client)

    return connected


@pytest.fixture
def reply_to(repo):
    """Answer an event as `norn hook` does, in this process, and give what it prints.

    A conversation that begins without a start event counts as briefed, unless `briefed` is false.
    """
    begun = set()

    def send(name, *arguments, session="one", briefed=True, **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(repo.root)} | fields
        read = HookEvent(event, sender(event, dict(pairwise(arguments)).get("--client", "")))
        if briefed and read.conversation not in begun and read.moment != "start" and not read.subagent:
            Conversation(read.conversation).told.add(BRIEFED)
        begun.add(read.conversation)
        with redirect_stdout(io.StringIO()) as printed:
            print_reply(event, list(arguments))
        return json.loads(printed.getvalue() or "null")

    return send


@pytest.fixture
def hook(reply_to):
    """Give the text that `norn hook` adds for the agent."""

    def send(name, *arguments, **fields):
        if not (answer := reply_to(name, *arguments, **fields)):
            return ""
        (reply,) = answer.values()
        assert reply["hookEventName"] == name
        return reply["additionalContext"]

    return send
