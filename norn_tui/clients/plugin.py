"""Whether a client has Norn as a plugin, which brings the server, the skill and the hooks."""

from contextlib import suppress
from pathlib import Path

from norn_tui.clients.places import user_path
from norn_tui.clients.settings import SettingsFile
from norn_tui.errors import NornError

PLUGIN_ID = "norn@norn"
_SWITCHES = {
    "claude-code": ("{claude}/settings.json", ("enabledPlugins", PLUGIN_ID)),
    "codex": ("{codex}/config.toml", ("plugins", PLUGIN_ID, "enabled")),
    "copilot": ("{copilot}/settings.json", ("enabledPlugins", PLUGIN_ID)),
}
_CLAUDES_PROJECT_FILES = (".claude/settings.local.json", ".claude/settings.json")


def has_plugin(client: str, root: Path | None = None) -> bool:
    if client == "gemini":
        return user_path("{gemini}/extensions/norn").is_dir()
    if client not in _SWITCHES:
        return False
    template, keys = _SWITCHES[client]
    in_project = [root / name for name in _CLAUDES_PROJECT_FILES] if root and client == "claude-code" else []
    for path in (*in_project, user_path(template)):
        with suppress(NornError, OSError):
            if (is_on := SettingsFile(path).get(*keys)) is not None:
                return bool(is_on)
    return False
