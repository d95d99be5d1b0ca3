"""MCP on stdin and stdout: JSON-RPC, one message a line, in both eras of the protocol.

This does without the MCP SDK, which takes half a second to import and a millisecond for each call.
"""

import json
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json

from norn_tui import __version__
from norn_tui.agent_text.prompts import INSTRUCTIONS
from norn_tui.agents.server import (
    COMPLETE,
    NOT_CACHED,
    Json,
    ProtocolError,
    Request,
    RootsRequiredError,
    Server,
    part,
)
from norn_tui.clients.table import HOOK_TOOL

MAX_MESSAGE = 4 * 2**20
_CALLS_AT_ONCE = 32
_ROOTS_SECONDS = 2
_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_VERSION = "2026-07-28"  # It has no handshake: each request's `_meta` describes the client.
_KEY = "io.modelcontextprotocol/"
_INFO = {"name": "norn", "version": __version__}
_ABOUT = {"capabilities": {"tools": {}, "prompts": {}, "resources": {}}, "instructions": INSTRUCTIONS}
_PARSE_ERROR, _INVALID_REQUEST, _UNSUPPORTED_VERSION = -32700, -32600, -32022
_REQUEST_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]{1,100}")\s*[,}]'
_HOOK_CALL = rb'"name"\s*:\s*"%b"' % HOOK_TOOL.encode()


class Connection:
    """One client's messages. Requests are answered on threads, each of which keeps its databases open."""

    def __init__(self, server: Server, write: Callable[[bytes], object]) -> None:
        self._server = server
        self._write = write
        self._writing = threading.Lock()
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE)
        self._hello: Json = {}  # The parameters of `initialize`.
        self._questions: dict[str, Future[Json]] = {}
        self._is_silent = False  # The client has left a question for its roots unanswered.

    def receive(self, line: bytes) -> None:
        try:
            message = from_json(line.decode(errors="replace"))
        except ValueError:
            return self.refuse(line, _PARSE_ERROR, "Parse error") if line.strip() else None
        match message:
            case {"id": int() | str() as number, "method": "initialize"}:
                self._hello = part(message, "params")
                wanted = self._hello.get("protocolVersion")
                version = wanted if wanted in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
                self._send(id=number, result=_ABOUT | {"protocolVersion": version, "serverInfo": _INFO})
            case {"id": int() | str() as number, "method": str(method)}:
                self._threads.submit(self._answer, number, method, part(message, "params"))
            case {"id": number} if "result" in message or "error" in message:
                if question := self._questions.pop(str(number), None):
                    question.set_result(part(message, "result"))
            case {"method": str()}:
                pass  # No notification calls for anything.
            case _:
                self.refuse(line, _INVALID_REQUEST, "Invalid request")
        return None

    def refuse(self, message: bytes, code: int, reason: str) -> None:
        """Answer a message that cannot be read, under its id if that can be found."""
        number = json.loads(found[1]) if (found := re.search(_REQUEST_ID, message)) else None
        if found and re.search(
            _HOOK_CALL, message
        ):  # Such as an event with a large image. A hook never fails.
            self._send(id=number, result=COMPLETE | {"content": []})
        else:
            self._send(id=number, error={"code": code, "message": reason})

    def close(self) -> None:
        """Finish the calls in progress: a script that pipes its calls in closes stdin at once."""
        self._threads.shutdown()

    def _answer(self, number: int | str, method: str, params: Json) -> None:
        try:
            is_modern = method == "server/discover" or f"{_KEY}protocolVersion" in part(params, "_meta")
            self._send(
                id=number, result=(self._modern if is_modern else self._after_handshake)(method, params)
            )
        except ProtocolError as error:
            self._send(id=number, error=error.fields)

    def _after_handshake(self, method: str, params: Json) -> Json:
        client = str(part(self._hello, "clientInfo").get("name", ""))
        return (
            {} if method == "ping" else self._server.answer(method, Request(params, client, self._ask_roots))
        )

    def _modern(self, method: str, params: Json) -> Json:
        meta = part(params, "_meta")
        if (version := meta.get(f"{_KEY}protocolVersion", _VERSION)) != _VERSION:
            versions = {"requested": version, "supported": [_VERSION]}
            raise ProtocolError("Unsupported protocol version", _UNSUPPORTED_VERSION, data=versions)
        result = COMPLETE | {"_meta": {f"{_KEY}serverInfo": _INFO}}
        if method not in ("tools/call", "prompts/get"):
            result |= NOT_CACHED
        if method == "server/discover":
            return result | _ABOUT | {"supportedVersions": [_VERSION]}

        def roots() -> Json:
            has_roots = "roots" in part(meta, f"{_KEY}clientCapabilities")
            if has_roots and "inputResponses" not in params and not method.endswith("/list"):
                raise RootsRequiredError
            return part(part(params, "inputResponses"), "roots")

        client = str(part(meta, f"{_KEY}clientInfo").get("name", ""))
        try:
            return result | self._server.answer(method, Request(params, client, roots))
        except RootsRequiredError:
            return {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}

    def _ask_roots(self) -> Json:
        if self._is_silent or "roots" not in part(self._hello, "capabilities"):
            return {}
        answer = self._questions[number := os.urandom(8).hex()] = Future()
        self._send(id=number, method="roots/list")
        with suppress(TimeoutError):
            return answer.result(_ROOTS_SECONDS)
        self._is_silent = True
        return {}

    def _send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
        with self._writing, suppress(OSError):  # The client has gone, and stdin is about to end.
            self._write(line)


def serve_stdio(folder: Path | None) -> None:
    """Serve until stdin closes."""
    # The protocol moves to descriptors of its own, so that no library or child process reads or writes it.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        connection = Connection(Server(folder), partial(_write, replies))
        while line := requests.readline(MAX_MESSAGE + 1):
            if len(line) <= MAX_MESSAGE:
                connection.receive(line)
                continue
            head, tail = line[:200], line[-200:]  # It is never held whole. Its id is at one of the ends.
            while not tail.endswith(b"\n") and (line := requests.readline(MAX_MESSAGE)):
                tail = (tail + line)[-200:]
            connection.refuse(head + tail, _INVALID_REQUEST, "The message is over the limit of 4 MB.")
        connection.close()


def _write(file: BinaryIO, line: bytes) -> None:
    file.write(line)
    file.flush()
