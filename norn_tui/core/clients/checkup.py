"""Whether a connected client can really reach Norn, and what it still wants the user to approve."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui.core.clients import parts
from norn_tui.core.clients.hook_entries import HookEntries
from norn_tui.core.clients.places import user_path
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import PLUGIN_ID
from norn_tui.core.clients.target import ClientTarget
from norn_tui.core.git.setup import installed_program
from norn_tui.core.text import one_line

Starter = Callable[[tuple[str, ...], Path], str]

_START_SECONDS = 30
_BASIC_EVENTS = ("SessionStart", "sessionStart", "UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
_UNTRUSTED = "it loads neither the server nor hooks in a folder that it does not trust"
_CLIENT_INFO = {"name": "norn-doctor", "version": "1"}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT_INFO}


class Result(NamedTuple):
    detail: str
    fix: str = ""  # For a fault.
    advice: str = ""  # For what works only in part, after a step of the user's, or was not tried.


def check(target: ClientTarget, start: Starter, project: Path | None) -> Iterator[Result]:
    """Yield what the client will really do with Norn as it is set up, in this `project` or for the user."""
    name, settings = target.client.name, SettingsFile(target.server_file)
    which = name if target.root else f"{name} --user"
    command, by_plugin = target.server_command(settings), not target.root and target.has_plugin(project)
    if command:
        yield from _server(target, settings, f"norn connect {which}", start)
    if by_plugin and (fault := start(("norn", "serve"), Path.home())):
        yield Result(f"the plugin's server does not start: {fault}", "Put `norn` on the PATH.")
    elif by_plugin:
        yield Result("the plugin is installed, and its server starts and answers")
    yield from _hooks(target, f"norn connect {which} --hooks")
    if command or by_plugin:
        yield from _APPROVALS[name](target) if name in _APPROVALS else ()
        roots = (target.root, target.main_top, None) if target.root else (None,)
        allowing = [part for root in roots for part in parts.permission(target._replace(root=root))]
        if allowing and not any(part.is_present() for part in allowing):
            advice = f"`norn connect {which}` allows them."
            yield Result("it may ask before it calls Norn's tools", advice=advice)
    cost = "so its hooks run twice; each memory is still given once"
    if command and target.root and target._replace(root=None).is_connected():
        advice = f"`norn disconnect {name} --user` leaves only this project's."
        yield Result(f"it is connected both for you and for this project, {cost}", advice=advice)
    if command and target.has_plugin(project):
        advice = f"Remove the plugin, or run `norn disconnect {which}`."
        yield Result(f"it has Norn both as a plugin and in its settings, {cost}", advice=advice)


def start_server(command: tuple[str, ...], folder: Path) -> str:
    """Start the command, and return why it does not answer an MCP handshake; empty if it does."""
    request = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO}) + b"\n"
    env = os.environ | {"NORN_ENGINE": "off"}
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, input=request, capture_output=True, timeout=_START_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if b'"serverInfo"' in done.stdout:
        return ""
    return one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200) or "no answer"


def _server(target: ClientTarget, settings: SettingsFile, reconnect: str, start: Starter) -> Iterator[Result]:
    about, command = f"the server in {target.server_file}", target.server_command(settings)
    entry, is_custom = target.present_entry(settings), target.has_custom_server(settings)
    fix = f"Mend that entry, or delete it and run `{reconnect}`." if is_custom else f"Run `{reconnect}`."
    if entry.get("disabled") or entry.get("enabled") is False:
        yield Result(f"{about} is turned off", advice="Turn it on in that file, if you want it.")
    elif not shutil.which(command[0]):
        yield _not_found(about, command[0], fix)
    elif target.root and is_custom:  # A project's file comes from whoever wrote the repository.
        yield Result(f"{about} has a command of its own, which was not tried", advice="Try it in the client.")
    elif fault := start(tuple(command), target.root or Path.home()):
        yield Result(f"{about} does not start: {fault}", fix)
    else:
        yield Result(f"{about} starts and answers")
    if withheld := [name for name in target.withheld(entry) if os.environ.get(name)]:
        yield Result(f"it keeps {', '.join(withheld)} from the server", advice=fix)
    if outdated := [part.name for part in (parts.server(target), *parts.skill(target)) if part.is_outdated()]:
        yield Result(f"not up to date: {', '.join(outdated)}", advice=f"Run `{reconnect}`.")


def _hooks(target: ClientTarget, reconnect: str) -> Iterator[Result]:
    wanted = parts.hooks(target, refresh_documents=parts.refreshes_documents(target))
    if not (present := [part for part in wanted if part.is_present()]):
        if target.client.script and wanted[0].path.exists():
            advice = f"For Norn's, delete it and run `{reconnect}`."
            yield Result(f"the hooks in {wanted[0].path} were edited, and were not tried", advice=advice)
        return
    about, fix = f"the hooks in {present[0].path}", f"Run `{reconnect}`."
    entries, settings = HookEntries(target.client, target.program()), SettingsFile(present[0].path)
    events = target.client.hooks.events if target.client.hooks else {}
    found = {event: entries.find(settings, event) for event in events}
    needed = [program for hooks in found.values() for hook in hooks for program in hook.programs]
    if lost := next((program for program in needed or entries.program[:1] if not shutil.which(program)), ""):
        yield _not_found(about, lost, fix)
    elif missing := [event for event in events if event in _BASIC_EVENTS and not found[event]]:
        yield Result(f"{about} lack {', '.join(missing)}", fix)
    elif any(part.is_outdated() for part in present):
        yield Result(f"{about} are not up to date", advice=fix)
    elif parts.lacks_main_trees_hooks(target):
        main = target.in_main_tree().root
        yield Result(f"in a worktree it runs the hooks of {main}", advice=f"Run `{reconnect}` there.")
    else:
        yield Result(f"{about} are in place")


def _not_found(about: str, program: str, fix: str) -> Result:
    fix = f"Put `{program}` on the PATH." if program in ("norn", "git") else fix
    return Result(f"{program} is not found, for {about}", fix)


def _claude_approvals(target: ClientTarget) -> Iterator[Result]:
    places: list[dict[str, Any]] = [SettingsFile(user_path("{claude}/settings.json")).get()]
    if target.root:
        state = SettingsFile(user_path(target.client.servers.of_user))
        places.append(state.get("projects", target.main_top.as_posix()) or {})
        own = (target.hooks_file, target.local_file, target.main_top / target.client.local_file)
        places += [SettingsFile(path).get() for path in own if path]
    # The switches that are on, and the lists that name Norn.
    settings = (setting for place in places for setting in place.items())
    applying = {key for key, value in settings if value is True or (type(value) is list and "norn" in value)}
    if target.root and "disabledMcpjsonServers" in applying:
        yield Result("it has the server as rejected", "Run `claude mcp reset-project-choices`.")
    elif "disabledMcpServers" in applying:
        yield Result("it has the server turned off", "Turn it on in /mcp.")
    elif target.root and not applying & {"enabledMcpjsonServers", "enableAllProjectMcpServers"}:
        yield Result("the server is pending approval", advice="Start `claude` here, and approve it.")
    if "disableAllHooks" in applying:
        yield Result("it runs no hooks", advice="For Norn's, take disableAllHooks out of its settings.")


def _gemini_approvals(target: ClientTarget) -> Iterator[Result]:
    asks = SettingsFile(user_path(target.client.servers.of_user)).get("security", "folderTrust", "enabled")
    if not target.root or asks is False:
        return
    rules = SettingsFile(user_path("{gemini}/trustedFolders.json")).get().items()
    levels = {Path(path).parent if level == "TRUST_PARENT" else Path(path): level for path, level in rules}
    level = next(filter(None, map(levels.get, (target.root, *target.root.parents))), "")
    if level == "DO_NOT_TRUST":
        yield Result(_UNTRUSTED, "Run /permissions in it.")
    elif not level:
        yield Result(_UNTRUSTED, advice="Start `gemini` here, and trust the folder.")


def _copilot_approvals(target: ClientTarget) -> Iterator[Result]:
    settings = (SettingsFile(user_path(f"{{copilot}}/{name}.json")) for name in ("config", "settings"))
    trusted = [folder for each in settings for folder in each.listed("trustedFolders")]
    places = (target.root, target.main_top) if target.root else ()
    if places and not any(place.is_relative_to(folder) for place in places for folder in trusted):
        yield Result(_UNTRUSTED, advice="Start `copilot` here, and trust the folder.")


def _codex_approvals(target: ClientTarget) -> Iterator[Result]:
    """Codex's own checksum decides whether a hook is still trusted, so this sees only whether it ever was."""
    config = SettingsFile(user_path(target.client.servers.of_user))
    folders = (target.root, *target.root.parents, target.main_top) if target.root else ()
    level = next(filter(None, (config.get("projects", str(each), "trust_level") for each in folders)), "")
    if level not in ("", "trusted"):
        yield Result(_UNTRUSTED, f"Set the project's trust_level in {config.path}.")
    elif folders and not level:
        yield Result(_UNTRUSTED, advice="Start `codex` here, and trust the project.")
    states = (config.get("hooks", "state") or {}).items()
    trusted = {key for key, state in states if state.get("enabled", True)}
    skipped, entries = [], HookEntries(target.client, installed_program())
    for file in filter(None, (target.in_main_tree().hooks_file, target._replace(root=None).hooks_file)):
        for event in (settings := SettingsFile(file)).get("hooks") or ():
            label = re.sub(r"\B([A-Z])", r"_\1", event).lower()
            found = entries.find(settings, event)
            keys = {f"{file}:{label}:{hook.group[-1]}:{hook.keys[-1]}" for hook in found}
            skipped += [event] if keys - trusted else []
    if events := ", ".join(dict.fromkeys(skipped)):
        yield Result(f"it skips the untrusted hooks for {events}", advice="Trust them in /hooks.")
    if not target.root and target.has_plugin() and not any(key.startswith(PLUGIN_ID) for key in trusted):
        yield Result("it skips the plugin's untrusted hooks", advice="Trust them in /hooks.")


# Each reads the files in which a client keeps the user's answers.
_APPROVALS = {
    "claude-code": _claude_approvals,
    "codex": _codex_approvals,
    "copilot": _copilot_approvals,
    "gemini": _gemini_approvals,
}
