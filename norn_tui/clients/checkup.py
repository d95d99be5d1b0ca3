"""Whether the connected clients can really reach Norn."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from norn_tui.clients import contents, variables
from norn_tui.clients.approvals import lacks_main_trees_hooks, missing_approvals
from norn_tui.clients.hook_entries import our_hooks
from norn_tui.clients.permissions import permission
from norn_tui.clients.plugin import has_plugin
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.setup import is_connected
from norn_tui.clients.target import ClientTarget
from norn_tui.text import one_line

Starter = Callable[[tuple[str, ...], Path], str]

_START_SECONDS = 30
_BASIC_EVENTS = ("SessionStart", "sessionStart", "UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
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


class Result(NamedTuple):
    detail: str
    fix: str = ""  # For a fault.
    advice: str = ""  # For what works only in part, or only after a step of the user's.


def check(target: ClientTarget, start: Starter, project: Path | None) -> Iterator[Result]:
    """Yield what the client will really do with Norn as it is set up, in this `project` or for the user."""
    name, server = target.client.name, SettingsFile(target.server_file)
    reconnect = f"norn connect {name}{'' if target.root else ' --user'}"
    command, is_plugins = target.server_command(server), not target.root and has_plugin(name, project)
    if command:
        result = _server(target, command, reconnect, start)
        is_theirs = result.fix and target.has_custom_server(server)
        yield (
            result._replace(fix=f"Mend that entry, or delete it and run `{reconnect}`.")
            if is_theirs
            else result
        )
        if stripped := variables.stripped(name, target.present_entry(server), target.key_variable):
            yield Result(f"it keeps {', '.join(stripped)} from the server", advice=f"Run `{reconnect}`.")
    if is_plugins:
        yield _plugin(start)
    yield from _hooks(target, f"{reconnect} --hooks")
    if command or is_plugins:
        yield from _steps_left(target, reconnect)
    if command and (target.root or is_plugins):
        yield from _double_connection(target)


def _server(target: ClientTarget, command: list[str], reconnect: str, start: Starter) -> Result:
    about = f"the server in {target.server_file}"
    if not shutil.which(command[0]):
        return Result(f"{about} needs {command[0]}, which is not found", _fix(command[0], reconnect))
    if target.is_shared and command != ["norn", "serve"]:
        # A project's file comes from whoever wrote the repository.
        return Result(f"{about} has a command of its own, which was not tried")
    if fault := start(tuple(command), target.root or Path.home()):
        return Result(f"{about} does not start: {fault}", f"Run `{reconnect}`.")
    return Result(f"{about} starts and answers")


def _plugin(start: Starter) -> Result:
    if fault := start(("norn", "serve"), Path.home()):
        return Result(f"the plugin's server does not start: {fault}", "Put `norn` on the PATH.")
    return Result("the plugin is installed, and its server starts and answers")


def _hooks(target: ClientTarget, reconnect: str) -> Iterator[Result]:
    if not target.hooks_file:
        return
    settings, about = SettingsFile(target.hooks_file), f"the hooks in {target.hooks_file}"
    hooks = {event: our_hooks(settings, event) for event in contents.hook_events(target)}
    if not any(hooks.values()):
        return
    programs = (program for found in hooks.values() for hook in found for program in hook.programs)
    if missing := [event for event, found in hooks.items() if not found and event in _BASIC_EVENTS]:
        yield Result(f"{about} lack {', '.join(missing)}", f"Run `{reconnect}`.")
    elif lost := next((program for program in programs if not shutil.which(program)), ""):
        yield Result(f"{about} need {lost}, which is not found", _fix(lost, reconnect))
    elif lacks_main_trees_hooks(target):
        main = target.in_main_tree().root
        yield Result(f"in a worktree it runs the hooks of {main}", advice=f"Run `{reconnect}` there.")
    else:
        yield Result(f"{about} are in place")


def _steps_left(target: ClientTarget, reconnect: str) -> Iterator[Result]:
    for effect, step, is_refused in missing_approvals(target):
        yield Result(effect, fix=step) if is_refused else Result(effect, advice=step)
    hooks = contents.hooks(target, refresh_documents=contents.refreshes_documents(target))
    parts = [contents.server(target), *contents.skill(target), *hooks]
    if outdated := [*dict.fromkeys(part.name for part in parts if part.is_outdated())]:
        yield Result(f"not up to date: {', '.join(outdated)}", advice=f"Run `{reconnect}`.")
    roots = (target.root, target.main_top, None) if target.root else (None,)
    allowing = [part for root in roots for part in permission(target._replace(root=root))]
    if allowing and not any(part.is_present() for part in allowing):
        yield Result("it may ask before it calls Norn's tools", advice=f"`{reconnect}` allows them.")


def _double_connection(target: ClientTarget) -> Iterator[Result]:
    name, cost = target.client.name, "so its hooks run twice; each memory is still given once"
    if target.root and is_connected(target._replace(root=None)):
        advice = f"`norn disconnect {name} --user` leaves only this project's."
        yield Result(f"it is connected both for you and for this project, {cost}", advice=advice)
    if has_plugin(name, target.root):
        advice = f"Remove the plugin, or run `norn disconnect {name}{'' if target.root else ' --user'}`."
        yield Result(f"it has Norn both as a plugin and in its settings, {cost}", advice=advice)


def _fix(program: str, reconnect: str) -> str:
    return f"Put `{program}` on the PATH." if program in ("norn", "git") else f"Run `{reconnect}`."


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
