"""Where Norn goes in one client's settings, and what it says there."""

import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.clients.jsonc import Keys
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.table import Client, user_path

# A hook that only starts Norn. One that the user has built into a longer command is theirs.
_OUR_HOOK = re.compile(
    r"""(?:"[^"]*[/\\]|'[^']*[/\\]|\S*[/\\]|.* -m )?norn(?:_tui|\.exe)?['"]? hook(?: [\w =-]*)?""", re.I
)
_OUR_SERVER = re.compile(
    r"(?:(?:(?:/|\w:)[^\n]*[/\\])?norn(?:\.exe)?|[^\n]*\n-P\n-m\nnorn_tui)\nserve(?P<place>\n-C\n[^\n]*)?",
    re.I,
)


class ClientTarget(NamedTuple):
    """A client, for one project or, with no `root`, for all."""

    client: Client
    root: Path | None

    @property
    def is_shared(self) -> bool:
        """Tell whether its files are the project's, which get committed."""
        return bool(self.root and self.client.project_file)

    @property
    def server_file(self) -> Path:
        path = self._path(self.client.project_file, self.client.user_file)
        commented = path.with_suffix(".jsonc")
        return commented if self.client.name == "opencode" and commented.exists() else path

    @property
    def hooks_file(self) -> Path | None:
        hooks = self.client.hooks
        return self._path(hooks.project_file, hooks.user_file) if hooks else None

    @property
    def skill_file(self) -> Path | None:
        return self._path(*self.client.skills) / "norn" / "SKILL.md" if self.client.skills else None

    def server_keys(self, settings: SettingsFile) -> Keys:
        is_nested = self.client.name == "opencode" and settings.get("mcp", "servers") is not None
        return ("mcp", "servers", "norn") if is_nested else (self.client.key, "norn")

    def server_entry(self, settings: SettingsFile) -> dict[str, Any]:
        """Return Norn's entry among the servers.

        A client with no project file does not say where it works, so the entry does.
        """
        place = ["-C", str(self.root)] if self.root and not self.is_shared else []
        command = [*self._program(), "serve", *place]
        extras = dict(self.client.extras or {})
        if "env_vars" in extras:
            own = settings.listed(*self.server_keys(settings), "env_vars")
            extras["env_vars"] = own + [name for name in extras["env_vars"] if name not in own]
        if self.client.name == "opencode":
            return extras | {"command": command}
        return {"command": command[0], "args": command[1:]} | extras

    def server_command(self, settings: SettingsFile) -> list[str]:
        """Return what the settings start now; empty if Norn is not in them."""
        keys = self.server_keys(settings)
        parts = (settings.get(*keys, key) or [] for key in ("command", "args"))
        return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]

    def has_custom_server(self, settings: SettingsFile) -> bool:
        """Tell whether the entry under Norn's name is the user's, and not one that Norn writes."""
        if not settings.get(*self.server_keys(settings)):
            return False
        ours = _OUR_SERVER.fullmatch("\n".join(self.server_command(settings)))
        return not ours or bool(ours["place"] and self.client.project_file)

    def hook_command(self, tools: str, *, refresh_documents: bool) -> str:
        # Cursor runs Claude Code's hooks as well as its own, but the same command only once.
        named = [] if self.client.name in ("claude-code", "cursor") else ["--client", self.client.name]
        refresh = ["--refresh-documents"] if refresh_documents and tools else []
        return shlex.join([*self._program(), "hook", *named, *refresh])

    def hook_entry(self, tools: str, command: str) -> dict[str, Any]:
        assert self.client.hooks
        handler = {"command": command, "timeout": self.client.hooks.timeout}
        entry = handler if self.client.name == "cursor" else {"hooks": [{"type": "command"} | handler]}
        return ({"matcher": tools} if tools else {}) | entry

    def _program(self) -> list[str]:
        """Return the command that starts Norn.

        Desktop programs have a short PATH, so a user's own file says where Norn is.
        """
        if self.is_shared:
            return ["norn"]
        script = shutil.which("norn", path=Path(sys.executable).parent) or shutil.which("norn")
        program = Path(script or sys.executable).absolute().as_posix()
        return [program] if script else [program, "-P", "-m", "norn_tui"]

    def _path(self, in_project: str, of_user: str) -> Path:
        return self.root / in_project if self.root and self.is_shared else user_path(of_user)


def our_hooks(settings: SettingsFile, event: str) -> dict[Keys, str]:
    """Return where each of Norn's hooks for an event is, and its command. Cursor's are not in groups."""
    found: dict[Keys, str] = {}
    for index in range(len(settings.listed("hooks", event))):
        group = ("hooks", event, index)
        inner: list[Keys] = [(*group, "hooks", at) for at in range(len(settings.listed(*group, "hooks")))]
        for keys in inner or [group]:
            if _OUR_HOOK.fullmatch(command := str(settings.get(*keys, "command"))):
                found[group if len(inner) == 1 else keys] = command
    return found
