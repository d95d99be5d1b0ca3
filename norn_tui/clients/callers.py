"""Who makes a call of Norn's tools. A client tells that to the hook before the call, not to the server."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui import paths
from norn_tui.clients.conversation import conversations_dir, hashed


class Caller(NamedTuple):
    folder: str = ""  # Where the agent works now.
    model: str = ""

    def leave(self, key: str) -> None:
        """Leave this where the server will look for it."""
        paths.private_dir(conversations_dir())
        _note(key).write_text(json.dumps(self))

    @classmethod
    def take(cls, key: str) -> "Caller":
        """Return what the hook has left for a call, if anything."""
        with suppress(OSError, ValueError, TypeError):
            left = cls(*json.loads(_note(key).read_text()))
            _note(key).unlink()
            return left
        return cls()


def call_key(client: str, call_id: str, tool: str, arguments: dict[str, Any]) -> str:
    """Return what the hook and the server both know of a call. Only Claude Code gives both its id."""
    if client == "claude-code" and call_id:
        return call_id
    return json.dumps([client, tool, arguments], sort_keys=True)


def _note(key: str) -> Path:
    return conversations_dir() / f"{hashed(key)}-caller"
