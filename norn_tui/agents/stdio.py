"""MCP on stdin and stdout."""

import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, cast

import anyio
import orjson
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from norn_tui.agents.server import build

MAX_MESSAGE = 4 * 2**20
_LAST_CALLS_SECONDS = 5
_REQUEST_ID = re.compile(rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]{1,100}")\s*[,}]')


def serve_stdio(folder: Path | None) -> None:
    """Serve until stdin closes."""
    anyio.run(_serve, folder)


async def _serve(folder: Path | None) -> None:
    async def refuse(edges: bytes) -> None:
        found = _REQUEST_ID.search(edges)
        error = types.ErrorData(code=types.INVALID_REQUEST, message="The message is over the limit of 4 MB.")
        reply = types.JSONRPCError(jsonrpc="2.0", id=orjson.loads(found[1]) if found else None, error=error)
        await write.send(SessionMessage(reply))

    server, relay = build(folder), _Relay()
    async with (
        stdio_server(stdin=cast(Any, _messages(refuse))) as (read, write),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(relay.pass_requests, read)
        tasks.start_soon(relay.pass_replies, write)
        await server.run(relay.requests, relay.replies, server.create_initialization_options())


class _Relay:
    """The SDK drops the calls in progress when its input ends, so this holds the end back until they are
    answered. A script that pipes its calls in closes stdin at once."""

    def __init__(self) -> None:
        self._to_server, self.requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
        self.replies, self._from_server = anyio.create_memory_object_stream[SessionMessage]()
        self._unanswered: set[object] = set()

    async def pass_requests(self, read: Any) -> None:
        async with read, self._to_server:
            async for item in read:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(method="tools/call" | "tools/list", id=number):
                        self._unanswered.add(number)
                    case types.JSONRPCNotification(params={"requestId": int() | str() as cancelled}):
                        self._unanswered.discard(cancelled)
                await self._to_server.send(item)
            with anyio.move_on_after(_LAST_CALLS_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)

    async def pass_replies(self, write: Any) -> None:
        async with write, self._from_server:
            async for item in self._from_server:
                await write.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    self._unanswered.discard(item.message.id)


async def _messages(refuse: Callable[[bytes], Awaitable[None]]) -> AsyncIterator[str]:
    """Yield stdin's lines.

    An oversized one is never held whole; `refuse` gets its two ends, where the id is.
    """

    def read() -> bytes:
        return sys.stdin.buffer.readline(MAX_MESSAGE + 1)

    while line := await run_sync(read):
        if len(line) <= MAX_MESSAGE:
            yield line.decode(errors="replace")
            continue
        head, tail = line[:200], line[-200:]
        while not tail.endswith(b"\n") and (line := await run_sync(read)):
            tail = (tail + line)[-200:]
        await refuse(head + tail)
