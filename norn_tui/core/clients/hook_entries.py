"""Norn's hooks, as each client's settings spell them."""

import re
import shlex
import sys
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from norn_tui.core.clients.jsonc import Keys
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import HOOK_TOOL, Client, Hooks

# Set where the server answers after tool calls, so that a project's hook does not start Norn then.
SKIP_AFTER_TOOLS = "NORN_SKIP_TOOLS"
# Git brings its own sh to every system. To the client's shell this is one plain command, so it also holds
# where Cursor puts a pipe before it or a here-document after it. With no git folder, it stays where it is,
# and does not fail in a worktree whose repository is out of reach.
_THROUGH_GIT = 'git --git-dir=none -c "alias.norn=!if command -v norn >/dev/null{}; then exec {}; fi" norn'
_UNLESS_SKIPPED = f" && ! printenv {SKIP_AFTER_TOOLS} >/dev/null"
# Each of these runs a command only where Norn is installed.
_IF_FOUND = {
    "sh": "${{NORN_SKIP-$(command -v norn >/dev/null || echo exit)}}; {0}",
    "powershell": "if (Get-Command norn -ErrorAction Ignore) {{ {0} }}",
    "cmd": 'cmd /c "where norn >nul 2>nul && {0} || exit 0"',
}
# One command for both shells. In sh the first line never returns; to PowerShell it is a variable.
_FOR_BOTH = (
    "${{NORN_SKIP-$(command -v norn >/dev/null && echo exec {0} || echo exit)}}\n" + _IF_FOUND["powershell"]
)
_BEFORE_TOOLS = ("PreToolUse", "preToolUse", "BeforeTool")
_EXIT_0 = "; exit 0"
_AFTER_TOOLS = ("PostToolUse", "postToolUse", "AfterTool")
_SERVED_FIELDS = {
    "PostToolBatch": "hook_event_name session_id agent_id cwd tool_calls",
    "PostToolUse": "hook_event_name session_id transcript_path cwd "
    "tool_name tool_use_id tool_input tool_response",
}
_OPTIONS = r" hook(?: --client [\w-]+| --refresh-documents| --allow)*"
# Norn by its full path, quoted as `_joined` does it.
_BY_PATH = re.compile(
    r"""(?:& |cmd /c call )?((?:/|\w:)[\w./\\:@%+=,-]*|'(?:/|\w:)(?:[^']|''|'"'"')*'|"\w:[^"]*")"""
    rf"( -P -m norn_tui)?{_OPTIONS}"
)


class Found(NamedTuple):
    """One of Norn's hooks in a settings file."""

    keys: Keys
    group: Keys
    programs: list[str]  # What it starts; nothing if it calls the server.


class HookEntries(NamedTuple):
    """The hooks that one settings file should have."""

    client: Client
    program: list[str]  # Just `norn` for a project's file, whose other users may not have it.
    server: str = ""  # The name of a server that answers after tool calls, in place of a process.
    refresh_documents: bool = False

    @property
    def table(self) -> Hooks:
        assert self.client.hooks
        return self.client.hooks

    def by_event(self) -> dict[str, dict[str, Any]]:
        hooks, entries = self.table, {}
        for event, tools in hooks.events.items():
            if event in _AFTER_TOOLS and self.server:
                fields = {name: f"${{{name}}}" for name in _SERVED_FIELDS[hooks.served_event].split()}
                handler = {"type": "mcp_tool", "server": self.server, "tool": HOOK_TOOL, "input": fields}
                matcher = tools if event == hooks.served_event else ""
                entries[hooks.served_event] = self._entry(matcher, handler)
            elif event in _AFTER_TOOLS and self.refresh_documents:
                entries[event] = self.command_entry(tools, "--refresh-documents")
            else:
                may_skip = event in _AFTER_TOOLS and bool(self.client.local_file)
                entries[event] = self.command_entry(tools, may_skip=may_skip, may_deny=event in _BEFORE_TOOLS)
        return entries

    def command_entry(
        self, tools: str, *options: str, may_skip: bool = False, may_deny: bool = False
    ) -> dict[str, Any]:
        hooks = self.table
        named = ["--client", self.client.name] if hooks.is_named else []
        shell = hooks.windows_shell if sys.platform == "win32" else "sh"
        command = _joined([*self.program, "hook", *named, *options], shell)
        if self.program != ["norn"]:
            handler = {"command": command.removeprefix("& ") if hooks.is_plain else command}
        elif not hooks.is_shell_known:
            handler = {"command": _THROUGH_GIT.format(_UNLESS_SKIPPED if may_skip else "", command)}
        elif hooks.windows_key:
            on_windows = _IF_FOUND[hooks.windows_shell].format(command)
            handler = {"command": _IF_FOUND["sh"].format(command), hooks.windows_key: on_windows}
        else:
            handler = {"command": _FOR_BOTH.format(command)}
        # Nothing can follow a path where Cursor adds to it, or cmd runs it. Only an exit with 2 denies there.
        if may_deny and (self.program == ["norn"] or not (hooks.is_plain or shell == "cmd")):
            handler = {key: _never_failing(line) for key, line in handler.items()}
        return self._entry(tools, handler if hooks.is_plain else {"type": "command"} | handler)

    def find(self, settings: SettingsFile, event: str) -> list[Found]:
        """Return Norn's hooks for an event. A command that Norn would not write is the user's."""
        found, listed = [], self._keys(event)
        for index in range(len(settings.listed(*listed))):
            group = (*listed, index)
            inner = [(*group, "hooks", at) for at in range(len(settings.listed(*group, "hooks")))]
            for keys in inner or [group]:
                is_served = [settings.get(*keys, key) for key in ("server", "tool")] == ["norn", HOOK_TOOL]
                if (programs := self._programs(str(settings.get(*keys, "command")))) or is_served:
                    found.append(Found(keys, group, programs))
        return found

    def put(self, settings: SettingsFile, event: str, entry: dict[str, Any]) -> None:
        """Make this Norn's one hook for an event. A time-out that the user has tuned stays."""
        old, keys = self.find(settings, event), self._keys(event)
        handler = entry["hooks"][0] if "hooks" in entry else entry
        if old:
            handler["timeout"] = settings.get(*old[0].keys, "timeout") or handler["timeout"]
            is_same_kind = bool(old[0].programs) == ("command" in handler)
            is_same_matcher = settings.get(*old[0].group, "matcher") == entry.get("matcher")
            if len(old) == 1 and is_same_kind and is_same_matcher:
                settings.put(old[0].keys, handler)
                return
        self.remove(settings, event)
        if "hooks" not in entry and not settings.get("hooks"):
            settings.put_default("version", 1, is_first=True)
        settings.put([*keys, len(settings.listed(*keys))], entry)

    def remove(self, settings: SettingsFile, event: str) -> None:
        for hook in reversed(found := self.find(settings, event)):
            settings.remove(hook.group if len(settings.listed(*hook.group, "hooks")) == 1 else hook.keys)
        if found and found[0].keys == found[0].group and not settings.get("hooks"):
            settings.remove(["version"])

    def _programs(self, command: str) -> list[str]:
        """Return the programs that one of Norn's commands needs; nothing for any other command."""
        command = re.sub(f"eval '(.*?){_EXIT_0}'", r"exec \1", command).removesuffix(_EXIT_0)
        if bare := re.search(f"norn{_OPTIONS}", command):
            if command in (_THROUGH_GIT.format(skip, bare[0]) for skip in ("", _UNLESS_SKIPPED)):
                return ["norn", "git"]
            if command in (form.format(bare[0]) for form in ("{}", _IF_FOUND["sh"], _FOR_BOTH)):
                return ["norn"]
        if self.program != ["norn"] and (found := _BY_PATH.fullmatch(command)):
            program = shlex.split(found[1].replace("\\", "/"))[0]
            return [program] if found[2] or PurePosixPath(program).stem.lower() == "norn" else []
        return []

    def _keys(self, event: str) -> Keys:
        return (*self.table.project_keys, event) if self.program == ["norn"] else ("hooks", event)

    def _entry(self, tools: str, handler: dict[str, Any]) -> dict[str, Any]:
        matcher, handler = {"matcher": tools} if tools else {}, handler | {"timeout": self.table.timeout}
        return matcher | (handler if self.table.is_flat else {"hooks": [handler]})


def _never_failing(command: str) -> str:
    """Make a command succeed though Norn is broken or gone: a client may take a failure for a denial."""
    command = re.sub(f"exec (norn{_OPTIONS})", rf"eval '\1{_EXIT_0}'", command)
    return command if command.startswith(("git ", "cmd ")) else command + _EXIT_0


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
