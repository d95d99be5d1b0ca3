"""Norn's hooks, as each client's settings spell them."""

import re
import shlex
import sys
from typing import Any, NamedTuple

from norn_tui.clients.jsonc import Keys
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.table import HOOK_TOOL, Client

# Set to `exit` where the server answers after tool calls, so that a project's hook starts no process then.
SKIP_AFTER_TOOLS = "NORN_SKIP_TOOLS"
# In sh this ends the hook where Norn is missing. PowerShell takes it for an unset variable, and goes on.
_GUARD = "${{{}-$(command -v norn >/dev/null || echo exit)}}; "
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
    r"(?:\$\{NORN_SKIP\w*-[^}]*\}(?:; |\nif \(Get-Command [^)]*\) \{ )|& )?"
    r"""(?P<program>(?:"[^"]*[/\\]|'.*[/\\]|\S*[/\\]|.* -m )?norn(?:_tui|\.exe)?['"]?) hook(?: [\w =-]*)?"""
    r"(?: \})?",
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
                entries[event] = self.command_entry(tools, skipped_by=SKIP_AFTER_TOOLS if may_skip else "")
        return entries

    def command_entry(self, tools: str, *options: str, skipped_by: str = "") -> dict[str, Any]:
        hooks = self.client.hooks
        assert hooks
        named = ["--client", self.client.name] if hooks.is_named else []
        shell = hooks.windows_shell if sys.platform == "win32" else "sh"
        if self.client.name == "cursor":  # It builds the command into one of its own, so that must be plain.
            return self._entry(
                tools, {"command": _joined([*self.program, "hook", *options], shell).lstrip("& ")}
            )
        command = _joined([*self.program, "hook", *named, *options], shell)
        handler = {"type": "command", "command": command}
        if self.program == ["norn"]:
            handler["command"] = _GUARD.format(skipped_by or "NORN_SKIP") + command
            if self.client.name == "gemini":
                handler["command"] = _FOR_BOTH.format(command, command)
            elif hooks.windows_shell == "cmd":
                handler["commandWindows"] = f'cmd /c "where norn >nul 2>nul && {command} || exit 0"'
            elif hooks.is_flat:
                handler["powershell"] = _IF_FOUND.format(command)
        return self._entry(tools, handler)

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
    def program(self) -> str:
        """Return what it starts; empty if it calls the server."""
        found = _OUR_COMMAND.fullmatch(str(self.handler.get("command")))
        return shlex.split(found["program"].replace("\\", "/"))[0] if found else ""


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
    quoted = f'"{program}"' if shell == "cmd" else "& '{}'".format(program.replace("'", "''"))
    return " ".join([quoted, *arguments])
