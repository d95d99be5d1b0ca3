"""One client in one project, or for the user: where its files are, and what its server entry says."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core.clients.jsonc import Keys
from norn_tui.core.clients.places import user_path
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import Client, Place
from norn_tui.core.config import CLOUD_MARKS
from norn_tui.core.errors import NornError
from norn_tui.core.git.layout import Repository
from norn_tui.core.git.setup import installed_program
from norn_tui.core.store.project import locate

# The words of a server's command in a user's file, one a line. Earlier releases also named a project.
_OUR_SERVER = re.compile(
    r"(?:(?:(?:/|\w:).*[/\\])?norn(?:\.exe)?|.*\n-P\n-m\nnorn_tui)\nserve(?P<project>\n-C\n.*)?", re.I
)
_SETTINGS = ("AGENT_ID", "ENGINE", "EXPORT_ON_WRITE", "HOME", "KEY", "MODEL", "MODELS", "PROJECT")
_PROXIES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_VARIABLES = (
    *(f"NORN_{name}" for name in _SETTINGS),
    "DBUS_SESSION_BUS_ADDRESS",  # For the keyring.
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("HF_ENDPOINT", "HF_HUB_OFFLINE", "SSL_CERT_FILE", *_PROXIES, *map(str.lower, _PROXIES)),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"),  # For past chats.
    *(mark for mark in CLOUD_MARKS if mark.startswith("CODEX")),
)


class ClientTarget(NamedTuple):
    """A client, for one project, whose files get committed, or with no `root` for all of the user's."""

    client: Client
    root: Path | None
    key_variable: str = ""  # The one that holds the key of the user's embedding server.

    @property
    def top(self) -> Path:
        """Return the top of the project's working tree, which may hold several projects."""
        assert self.root
        repository = locate(self.root)[1]
        return repository.root if repository else self.root

    @property
    def main_top(self) -> Path:
        """Return the top of the clone's main worktree. Clients keep trust and permissions under it."""
        found = Repository.at(self.top)
        return found.common_dir.parent if found and found.common_dir.name == ".git" else self.top

    @property
    def server_file(self) -> Path:
        path = self.path(self.client.servers)
        commented = path.with_suffix(".jsonc")
        return commented if self.client.takes_jsonc and commented.exists() else path

    @property
    def hooks_file(self) -> Path | None:
        hooks = self.client.hooks
        if hooks and self.root and hooks.read_from == "repository":
            return self.top / hooks.file.in_project
        return self.path(hooks.file) if hooks else None

    @property
    def local_file(self) -> Path | None:
        return self.root / self.client.local_file if self.root and self.client.local_file else None

    def path(self, place: Place) -> Path:
        return self.root / place.in_project if self.root else user_path(place.of_user)

    def program(self) -> list[str]:
        return ["norn"] if self.root else installed_program()

    def in_main_tree(self) -> "ClientTarget":
        """Return the same project's target in the clone's main worktree."""
        return self._replace(root=self.main_top / self.root.relative_to(self.top)) if self.root else self

    def is_connected(self) -> bool:
        with suppress(NornError, OSError):
            return bool(self.server_command(SettingsFile(self.server_file)))
        return False

    def has_plugin(self, project: Path | None = None) -> bool:
        """Tell whether the client has Norn's plugin, which brings the server, the skill and the hooks."""
        if not self.client.plugin:
            return False
        (file, *keys), here = self.client.plugin, self._replace(root=project or self.root)
        of_project = [here.local_file, here.hooks_file] if here.local_file else []
        for path in filter(None, (*of_project, user_path(file))):
            with suppress(NornError, OSError):
                if (is_on := SettingsFile(path).get(*keys) if keys else path.exists()) is not None:
                    return bool(is_on)
        return False

    def server_keys(self, settings: SettingsFile) -> Keys:
        key, nested = self.client.key, self.client.nested_key
        return (key, nested, "norn") if nested and settings.get(key, nested) is not None else (key, "norn")

    def present_entry(self, settings: SettingsFile) -> dict[str, Any]:
        entry = settings.get(*self.server_keys(settings))
        return entry if isinstance(entry, dict) else {}

    def server_entry(self, present: dict[str, Any]) -> dict[str, Any]:
        """Return what Norn's entry among the servers needs, given what it has now."""
        program, *arguments = command = [*self.program(), "serve"]
        entry = {"command": program, "args": arguments} if self.client.has_args else {"command": command}
        extras = {key: present.get(key, value) for key, value in (self.client.extras or {}).items()}
        if (lacking := self.withheld(present)) and self.client.withholds == "all":
            extras["env_vars"] = _listed(present.get("env_vars")) + lacking
        elif lacking:
            extras["env"] = {name: f"${{{name}}}" for name in lacking}
        return entry | extras

    def withheld(self, entry: dict[str, Any]) -> list[str]:
        """Return the variables that Norn may need but the client keeps from a server with this entry."""
        key = [self.key_variable] if re.fullmatch(r"\w+", self.key_variable) else []
        names = {"all": [*_VARIABLES, *key], "keys": ["NORN_KEY", *key], "our key": key, "": []}
        passed = _listed(entry.get("env_vars")) + _listed(entry.get("env"))
        return [name for name in dict.fromkeys(names[self.client.withholds]) if name not in passed]

    def server_command(self, settings: SettingsFile) -> list[str]:
        """Return what the settings start now; empty if Norn is not in them."""
        parts = (settings.get(*self.server_keys(settings), key) or [] for key in ("command", "args"))
        return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]

    def has_custom_server(self, settings: SettingsFile) -> bool:
        """Tell whether the entry under Norn's name is the user's, and not one that Norn writes."""
        if not self.present_entry(settings):
            return False
        if self.root:
            return self.server_command(settings) != ["norn", "serve"]
        ours = _OUR_SERVER.fullmatch("\n".join(self.server_command(settings)))
        return not ours or bool(ours["project"] and self.client.servers.in_project)


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | dict) else []
