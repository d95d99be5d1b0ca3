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
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from norn_tui.agents.roots import ROOTS, mend_roots
from norn_tui.agents.server import build
from norn_tui.clients.table import HOOK_TOOL

MAX_MESSAGE = 4 * 2**20
_LAST_CALLS_SECONDS = 5
_REQUEST_ID = re.compile(rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]{1,100}")\s*[,}]')
_HOOK_CALL = re.compile(rb'"name"\s*:\s*"%b"' % HOOK_TOOL.encode())
_NO_TEXT = {"content": [], "resultType": "complete"}


def serve_stdio(folder: Path | None) -> None:
    """Serve until stdin closes."""
    anyio.run(_serve, folder)


async def _serve(folder: Path | None) -> None:
    async def refuse(edges: bytes) -> None:
        found = _REQUEST_ID.search(edges)
        if found and _HOOK_CALL.search(edges):  # An event that holds a large image: there is nothing to add.
            nothing = types.JSONRPCResponse(jsonrpc="2.0", id=orjson.loads(found[1]), result=_NO_TEXT)
            await write.send(SessionMessage(nothing))
            return
        error = types.ErrorData(code=types.INVALID_REQUEST, message="The message is over the limit of 4 MB.")
        reply = types.JSONRPCError(jsonrpc="2.0", id=orjson.loads(found[1]) if found else None, error=error)
        await write.send(SessionMessage(reply))

    server = build(folder)
    relay = _Relay(server)
    async with (
        stdio_server(stdin=cast(Any, _messages(refuse))) as (read, write),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(relay.pass_requests, read)
        tasks.start_soon(relay.pass_replies, write)
        await server.run(relay.requests, relay.replies, server.create_initialization_options())


class _Relay:
    """Stands between the client and the SDK, where the SDK is stricter than clients are.

    The SDK drops the calls in progress when its input ends, so this holds the end back until they are
    answered. A script that pipes its calls in closes stdin at once.
    """

    def __init__(self, server: Server[Any]) -> None:
        self._server = server
        self._to_server, self.requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
        self.replies, self._from_server = anyio.create_memory_object_stream[SessionMessage]()
        self._to_client = self.replies.clone()
        self._unanswered: set[object] = set()

    async def pass_requests(self, read: Any) -> None:
        async with read, self._to_server, self._to_client:
            async for item in read:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(method="server/discover"):
                        await self._answer_probe(item)
                        continue
                    case types.JSONRPCRequest(method=method, id=number, params=params):
                        if method != "subscriptions/listen":  # That one stays open.
                            self._unanswered.add(number)
                        if isinstance(answers := (params or {}).get("inputResponses"), dict):
                            mend_roots(answers.get(ROOTS))
                    case types.JSONRPCResponse(result=answer):
                        mend_roots(answer)
                    case types.JSONRPCNotification(params={"requestId": int() | str() as cancelled}):
                        self._unanswered.discard(cancelled)
                await self._to_server.send(item)
            with anyio.move_on_after(_LAST_CALLS_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)

    async def _answer_probe(self, probe: SessionMessage) -> None:
        """Answer on a connection of its own, so that the probe does not settle the protocol.

        A client that has waited too long for the answer falls back on `initialize`.
        """
        ask, asked = anyio.create_memory_object_stream[SessionMessage | Exception](1)
        answer, answered = anyio.create_memory_object_stream[SessionMessage](1)
        async with anyio.create_task_group() as tasks, ask, answered:
            tasks.start_soon(self._server.run, asked, answer, self._server.create_initialization_options())
            await ask.send(probe)
            await self._to_client.send(await answered.receive())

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
