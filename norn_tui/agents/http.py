"""`norn serve --http`: the same tools for scripts on this machine."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from filelock import FileLock
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from norn_tui.agents.server import build
from norn_tui.core import files, paths
from norn_tui.core.errors import InputError, RefusedError

_LOOPBACK = "127.0.0.1"
_SHORTEST_TOKEN = 16
_REFUSAL = PlainTextResponse("The bearer token is missing or wrong.\n", 401, {"WWW-Authenticate": "Bearer"})


def serve_http(folder: Path | None, port: int, announce: Callable[[str, Path], None]) -> None:
    """Serve until interrupted. There are no sessions, so one POST is a whole call."""
    token_file = paths.data_dir() / "http-token"
    token = _token(token_file)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}.", "Pass another --port.") from None
    hosts = [f"{host}:{listener.getsockname()[1]}" for host in (_LOOPBACK, "localhost")]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{h}" for h in hosts])
    # One token is one identity, whatever name its holder gives.
    app = build(folder, client="http").streamable_http_app(
        json_response=True, stateless_http=True, transport_security=security
    )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        is_let_in = scope["type"] == "lifespan" or secrets.compare_digest(_bearer(scope), token.encode())
        await (app if is_let_in else _REFUSAL)(scope, receive, send)

    announce(f"http://{hosts[0]}/mcp", token_file)
    config = uvicorn.Config(guard, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _token(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            files.replace(path, secrets.token_urlsafe(32).encode(), 0o600)
    token = files.read_text(path).strip()
    if os.name != "nt" and path.stat().st_mode & 0o077:
        raise RefusedError(f"Other users may read {path}.", "Delete it, and Norn makes a new token.")
    if len(token) < _SHORTEST_TOKEN:
        raise RefusedError(f"The token in {path} is too short.", "Delete it, and Norn makes a new one.")
    return token


def _bearer(scope: Scope) -> bytes:
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return given.strip().encode() if scheme.lower() == "bearer" else b""
