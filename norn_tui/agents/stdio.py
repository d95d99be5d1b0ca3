"""MCP on stdin and stdout."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, cast

import anyio
import orjson
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from norn_tui.agents.roots import ROOTS, mend_roots
from norn_tui.agents.server import build
from norn_tui.core.clients.table import HOOK_TOOL

MAX_MESSAGE = 4 * 2**20
_LAST_CALLS_SECONDS = 5
_REQUEST_ID = re.compile(rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]{1,100}")\s*[,}]')
_HOOK_CALL = re.compile(rb'"name"\s*:\s*"%b"' % HOOK_TOOL.encode())
_NO_TEXT = {"content": [], "resultType": "complete"}


def serve_stdio(folder: Path | None) -> None:
    """Serve until stdin closes."""
    anyio.run(_serve, folder)


async def _serve(folder: Path | None) -> None:
    pipes = cast(Any, _Pipes())
    server = build(folder)
    relay = _Relay(server)
    async with (
        stdio_server(pipes, pipes) as (read, write),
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


class _Pipes:
    """Stdin and stdout for the SDK. Its own take a line of any size, and three threads for each call."""

    def __init__(self) -> None:
        # As in the SDK, the protocol moves to descriptors that no library or child process touches.
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._read():
            if len(line) <= MAX_MESSAGE:
                yield line.decode(errors="replace")
                continue
            head, tail = line[:200], line[-200:]  # It is never held whole. Its id is at one of the ends.
            while not tail.endswith(b"\n") and (line := await self._read()):
                tail = (tail + line)[-200:]
            await self.write(f"{_refusal(head + tail).model_dump_json(exclude_unset=True)}\n")

    async def write(self, line: str) -> None:
        self._output.write(line.encode())
        self._output.flush()

    async def flush(self) -> None:
        """Do nothing, since each line is flushed as it is written."""

    async def _read(self) -> bytes:
        return await asyncio.to_thread(self._input.readline, MAX_MESSAGE + 1)


def _refusal(edges: bytes) -> types.JSONRPCResponse | types.JSONRPCError:
    found = _REQUEST_ID.search(edges)
    if found and _HOOK_CALL.search(edges):  # An event that holds a large image: there is nothing to add.
        return types.JSONRPCResponse(jsonrpc="2.0", id=orjson.loads(found[1]), result=_NO_TEXT)
    error = types.ErrorData(code=types.INVALID_REQUEST, message="The message is over the limit of 4 MB.")
    return types.JSONRPCError(jsonrpc="2.0", id=orjson.loads(found[1]) if found else None, error=error)
