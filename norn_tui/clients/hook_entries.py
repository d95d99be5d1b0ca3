"""Norn's hooks, as each client's settings spell them."""

import re
import shlex
import sys
from typing import Any, NamedTuple

from norn_tui.clients.jsonc import Keys
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.table import HOOK_TOOL, Client

# Set where the server answers after tool calls, so that a project's hook does not start Norn then.
SKIP_AFTER_TOOLS = "NORN_SKIP_TOOLS"
# Git brings its own sh to every system. To the client's shell this is one plain command, so it also holds
# where Cursor puts a pipe before it or a here-document after it. With no git folder, it stays where it is,
# and does not fail in a worktree whose repository is out of reach.
_THROUGH_GIT = 'git --git-dir=none -c "alias.norn=!if command -v norn >/dev/null{}; then exec {}; fi" norn'
_UNLESS_SKIPPED = f" && ! printenv {SKIP_AFTER_TOOLS} >/dev/null"
_GUARD = "${NORN_SKIP-$(command -v norn >/dev/null || echo exit)}; "  # Ends sh where Norn is missing.
_IF_FOUND = "if (Get-Command norn -ErrorAction Ignore) {{ {} }}"  # PowerShell.
# Gemini has one command for both shells. In sh the first line never returns; to PowerShell it is a variable.
_FOR_BOTH = "${{NORN_SKIP-$(command -v norn >/dev/null && echo exec {} || echo exit)}}\n" + _IF_FOUND
_AFTER_TOOLS = ("PostToolUse", "postToolUse", "AfterTool")
_SERVED_FIELDS = {
    "PostToolBatch": "hook_event_name session_id agent_id cwd tool_calls",
    "PostToolUse": "hook_event_name session_id transcript_path cwd "
    "tool_name tool_use_id tool_input tool_response",
}
# A hook that only starts Norn. One that the user has built into a longer command is theirs.
_OUR_COMMAND = re.compile(
    r"(?:\$\{NORN_SKIP\w*-[^}]*\}(?:; |\nif \(Get-Command [^)]*\) \{ )"
    r'|(?P<git>git) --git-dir=none -c "alias\.norn=![^;]*; then exec |& |cmd /c call )?'
    r"""(?P<program>(?:"[^"]*[/\\]|'.*[/\\]|\S*[/\\]|.* -m )?norn(?:_tui|\.exe)?['"]?) hook(?: [\w =-]*)?"""
    r'(?: \}|; fi" norn)?',
    re.I,
)
# Any other matcher is the user's own choice.
_RELEASED_MATCHERS = (
    "Read|Edit|Write|NotebookEdit",
    "Read|Write",
    "read_file|write_file|replace",
    "apply_patch",
)


class HookEntries(NamedTuple):
    """The hooks that one settings file should have."""

    client: Client
    program: list[str]  # Just `norn` for a file that other people use too, who may not have it.
    server: str = ""  # The name of a server that answers after tool calls, in place of a process.
    refresh_documents: bool = False

    def by_event(self) -> dict[str, dict[str, Any]]:
        hooks, entries = self.client.hooks, {}
        assert hooks
        for event, tools in hooks.events.items():
            if event in _AFTER_TOOLS and self.server:
                fields = {name: f"${{{name}}}" for name in _SERVED_FIELDS[hooks.served_event].split()}
                handler = {"type": "mcp_tool", "server": self.server, "tool": HOOK_TOOL, "input": fields}
                entries[hooks.served_event] = self._entry(
                    tools if event == hooks.served_event else "", handler
                )
            elif event in _AFTER_TOOLS and self.refresh_documents:
                entries[event] = self.command_entry(tools, "--refresh-documents")
            else:
                may_skip = event in _AFTER_TOOLS and self.client.name == "claude-code"
                entries[event] = self.command_entry(tools, may_skip=may_skip)
        return entries

    def command_entry(self, tools: str, *options: str, may_skip: bool = False) -> dict[str, Any]:
        hooks, is_cursor = self.client.hooks, self.client.name == "cursor"
        assert hooks
        named = ["--client", self.client.name] if hooks.is_named else []
        shell = hooks.windows_shell if sys.platform == "win32" else "sh"
        command = _joined([*self.program, "hook", *named, *options], shell)
        if is_cursor:  # It puts PowerShell's call operator there by itself.
            command = command.removeprefix("& ")
        commands = self._if_installed(command, may_skip) if self.program == ["norn"] else {"command": command}
        return self._entry(tools, commands if is_cursor else {"type": "command"} | commands)

    def _if_installed(self, command: str, may_skip: bool) -> dict[str, str]:
        """Return a handler's keys that run a command, and do nothing for someone without Norn."""
        hooks = self.client.hooks
        assert hooks
        if not hooks.is_shell_known:
            return {"command": _THROUGH_GIT.format(_UNLESS_SKIPPED if may_skip else "", command)}
        if self.client.name == "gemini":
            return {"command": _FOR_BOTH.format(command, command)}
        if hooks.windows_shell == "cmd":
            on_windows = f'cmd /c "where norn >nul 2>nul && {command} || exit 0"'
            return {"command": _GUARD + command, "commandWindows": on_windows}
        return {"command": _GUARD + command, "powershell": _IF_FOUND.format(command)}

    def _entry(self, tools: str, handler: dict[str, Any]) -> dict[str, Any]:
        assert self.client.hooks
        handler = handler | {"timeout": self.client.hooks.timeout}
        return ({"matcher": tools} if tools else {}) | (
            handler if self.client.hooks.is_flat else {"hooks": [handler]}
        )


class Found(NamedTuple):
    """One of Norn's hooks in a settings file."""

    keys: Keys  # Of what to remove with it: its group, if it is alone there.
    matcher: str
    handler: dict[str, Any]
    position: tuple[int, int]  # Of its group, and its own in that.

    @property
    def programs(self) -> list[str]:
        """Return what it starts; nothing if it calls the server."""
        found = _OUR_COMMAND.fullmatch(str(self.handler.get("command")))
        named = filter(None, found.group("git", "program")) if found else ()
        return [shlex.split(program.replace("\\", "/"))[0] for program in named]


def our_hooks(settings: SettingsFile, event: str) -> list[Found]:
    found, listed = [], _event_keys(settings, event)
    for index in range(len(settings.listed(*listed))):
        group = (*listed, index)
        inner: list[Keys] = [(*group, "hooks", at) for at in range(len(settings.listed(*group, "hooks")))]
        for at, keys in enumerate(inner or [group]):
            is_served = (settings.get(*keys, "server"), settings.get(*keys, "tool")) == ("norn", HOOK_TOOL)
            if is_served or _OUR_COMMAND.fullmatch(str(settings.get(*keys, "command"))):
                matcher = str(settings.get(*group, "matcher") or "")
                found.append(
                    Found(group if len(inner) == 1 else keys, matcher, settings.get(*keys), (index, at))
                )
    return found


def put_hook(settings: SettingsFile, event: str, entry: dict[str, Any]) -> None:
    """Make this Norn's one hook for an event. A time-out or a matcher that the user has tuned stays."""
    old, keys = our_hooks(settings, event), _event_keys(settings, event)
    handler = entry["hooks"][0] if "hooks" in entry else entry
    if old:
        handler["timeout"] = old[0].handler.get("timeout", handler["timeout"])
        if old[0].matcher and old[0].matcher not in _RELEASED_MATCHERS:
            entry["matcher"] = old[0].matcher
    if (
        len(old) == 1
        and old[0].matcher == entry.get("matcher", "")
        and handler.items() <= old[0].handler.items()
    ):
        return
    remove_hooks(settings, event)
    if "hooks" not in entry and settings.get("version") is None:
        settings.put(["version"], 1)
    settings.put([*keys, len(settings.listed(*keys))], entry)


def remove_hooks(settings: SettingsFile, event: str) -> None:
    found = our_hooks(settings, event)
    for hook in reversed(found):
        settings.remove(hook.keys)
    if found and settings.get() == {"version": 1}:
        settings.remove(["version"])


def _event_keys(settings: SettingsFile, event: str) -> Keys:
    return (event,) if settings.path.name == "hooks.v1.json" else ("hooks", event)


def _joined(words: list[str], shell: str) -> str:
    """Return a command line for a shell. Only the first word may need quotes."""
    program, *arguments = words
    if shell == "sh":
        return shlex.join(words)
    if re.fullmatch(r"[\w./:-]+", program):
        return " ".join([program.replace("/", "\\") if shell == "cmd" else program, *arguments])
    # Codex takes cmd only where it finds no PowerShell, so its command must suit both.
    quoted = f'cmd /c call "{program}"' if shell == "cmd" else "& '{}'".format(program.replace("'", "''"))
    return " ".join([quoted, *arguments])
