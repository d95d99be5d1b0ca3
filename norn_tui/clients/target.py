"""Where Norn goes in one client's settings, and what it says there."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.clients import variables
from norn_tui.clients.jsonc import Keys
from norn_tui.clients.places import user_path
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.table import Client
from norn_tui.git.layout import Repository
from norn_tui.git.setup import installed_program
from norn_tui.store.project import locate

_OUR_SERVER = re.compile(
    r"(?:(?:(?:/|\w:)[^\n]*[/\\])?norn(?:\.exe)?|[^\n]*\n-P\n-m\nnorn_tui)\nserve(?P<place>\n-C\n[^\n]*)?",
    re.I,
)


class ClientTarget(NamedTuple):
    """A client, for one project or, with no `root`, for all."""

    client: Client
    root: Path | None
    key_variable: str = ""  # The one that holds the key of the user's embedding server.

    @property
    def is_shared(self) -> bool:
        """Tell whether its files are the project's, which get committed."""
        return bool(self.root and self.client.project_file)

    @property
    def top(self) -> Path:
        """Return the top of the project's working tree, which may hold several projects."""
        assert self.root
        repository = locate(self.root)[1]
        return repository.root if repository else self.root

    @property
    def main_top(self) -> Path:
        """Return the top of the clone's first working tree. Clients keep trust and permissions under it."""
        repository = Repository.at(self.top)
        return (
            repository.common_dir.parent if repository and repository.common_dir.name == ".git" else self.top
        )

    @property
    def server_file(self) -> Path:
        path = self._path(self.client.project_file, self.client.user_file)
        commented = path.with_suffix(".jsonc")
        return commented if self.client.name == "opencode" and commented.exists() else path

    @property
    def hooks_file(self) -> Path | None:
        hooks = self.client.hooks
        if hooks and self.root and self.client.name == "copilot":  # It looks for hooks nowhere else.
            return self.top / hooks.project_file
        return self._path(hooks.project_file, hooks.user_file) if hooks else None

    @property
    def local_file(self) -> Path | None:
        """Return the file in the project for settings that are the user's alone, if the client has one."""
        return (
            self.root / ".claude/settings.local.json"
            if self.root and self.client.name == "claude-code"
            else None
        )

    @property
    def opencode_plugin(self) -> Path:
        return self._path(".opencode", "{config}/opencode") / "plugins" / "norn.js"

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
        command = [*self.program(), "serve", *place]
        present = self.present_entry(settings)
        extras = {key: present.get(key, value) for key, value in (self.client.extras or {}).items()}
        extras |= variables.passing(self.client.name, present, self.key_variable)
        if self.client.name == "opencode":
            return extras | {"command": command}
        return {"command": command[0], "args": command[1:]} | extras

    def present_entry(self, settings: SettingsFile) -> dict[str, Any]:
        entry = settings.get(*self.server_keys(settings))
        return entry if isinstance(entry, dict) else {}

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

    def program(self) -> list[str]:
        return ["norn"] if self.is_shared else installed_program()

    def in_main_tree(self) -> "ClientTarget":
        """Return the same project's target in the clone's first working tree."""
        return self._replace(root=self.main_top / self.root.relative_to(self.top)) if self.root else self

    def committed_under(self, path: Path) -> Path | None:
        """Return the project's or the repository's folder that holds a file; None for one of the user's."""
        folders = (self.root, self.top) if self.root and self.is_shared else ()
        return next((each for each in folders if each != Path.home() and path.is_relative_to(each)), None)

    def _path(self, in_project: str, of_user: str) -> Path:
        return self.root / in_project if self.root and self.is_shared else user_path(of_user)
