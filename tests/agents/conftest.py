import io
import json
from contextlib import asynccontextmanager, redirect_stdout

import mcp
import pytest

from norn_tui.agents.hook import print_reply
from norn_tui.agents.server import build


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
    """Answer an event as `norn hook` does, in this process, and give what it prints."""

    def send(name, *arguments, session="one", **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(repo.root)} | fields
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
