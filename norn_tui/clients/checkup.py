"""Whether the connected clients can really reach Norn."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import orjson

from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.target import ClientTarget, our_hooks
from norn_tui.text import one_line

Starter = Callable[[tuple[str, ...], Path], str]

_START_SECONDS = 30
_HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "norn-doctor", "version": "1"},
    },
}


def check(target: ClientTarget, start: Starter) -> Iterator[tuple[str, str]]:
    """Yield each finding with its fix, which is empty if all is well."""
    options = "" if target.root else " --user"
    reconnect = f"norn connect {target.client.name}{options}"
    server = SettingsFile(target.server_file)
    if command := target.server_command(server):
        finding, fix = _server(target, command, reconnect, start)
        is_theirs = fix and target.has_custom_server(server)
        yield finding, f"Mend that entry, or delete it and run `{reconnect}`." if is_theirs else fix
    if target.client.hooks and target.hooks_file:
        settings = SettingsFile(target.hooks_file)
        hooks = {event: [*our_hooks(settings, event).values()] for event in target.client.hooks.events}
        if any(hooks.values()):
            yield _hooks(target, hooks, f"{reconnect} --hooks")


def _server(target: ClientTarget, command: list[str], reconnect: str, start: Starter) -> tuple[str, str]:
    about = f"the server in {target.server_file}"
    if not shutil.which(command[0]):
        return f"{about} needs {command[0]}, which is not found", _fix(command[0], reconnect)
    if target.is_shared and command != ["norn", "serve"]:
        # A project's file comes from whoever wrote the repository.
        return f"{about} has a command of its own, which was not tried", ""
    if fault := start(tuple(command), target.root or Path.home()):
        return f"{about} does not start: {fault}", f"Run `{reconnect}`."
    return f"{about} starts and answers", ""


def _hooks(target: ClientTarget, hooks: dict[str, list[str]], reconnect: str) -> tuple[str, str]:
    about = f"the hooks in {target.hooks_file}"
    if missing := [event for event, commands in hooks.items() if not commands]:
        return f"{about} lack {', '.join(missing)}", f"Run `{reconnect}`."
    for commands in hooks.values():
        if not shutil.which(program := shlex.split(commands[0])[0]):
            return f"{about} need {program}, which is not found", _fix(program, reconnect)
    return f"{about} are complete", ""


def _fix(program: str, reconnect: str) -> str:
    return "Put `norn` on the PATH." if program == "norn" else f"Run `{reconnect}`."


def start_server(command: tuple[str, ...], folder: Path) -> str:
    """Start the command, and return why it does not answer an MCP handshake; empty if it does."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"NORN_ENGINE": "off"},
            input=orjson.dumps(_HELLO, option=orjson.OPT_APPEND_NEWLINE),
            capture_output=True,
            timeout=_START_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if b'"serverInfo"' in done.stdout:
        return ""
    return one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200) or "no answer"
