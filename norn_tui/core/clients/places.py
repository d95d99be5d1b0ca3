"""Where clients keep a user's own files, on each system."""

import os
import sys
from pathlib import Path


def user_path(template: str) -> Path:
    """Return the path of a template that starts with `~`, or with one of the folders named here."""
    home, variable = Path.home(), os.environ.get
    is_windows = sys.platform == "win32"
    config = variable("XDG_CONFIG_HOME") or home / ".config"
    own_apps = {"darwin": home / "Library/Application Support", "win32": variable("APPDATA")}
    apps = own_apps.get(sys.platform) or config
    folders = {
        "apps": apps,
        "config": config,
        "data": variable("XDG_DATA_HOME") or home / ".local/share",
        "claude": variable("CLAUDE_CONFIG_DIR") or home / ".claude",
        "claude-state": variable("CLAUDE_CONFIG_DIR") or home,
        "claude-desktop": _packaged_claude() or Path(apps, "Claude"),
        "codex": variable("CODEX_HOME") or home / ".codex",
        "copilot": variable("COPILOT_HOME") or home / ".copilot",
        "devin": Path(apps if is_windows else config, "devin"),
        "gemini": Path(variable("GEMINI_CLI_HOME") or home, ".gemini"),
        "zed": Path(apps, "Zed") if is_windows else Path(config, "zed"),
    }
    return Path(template.format_map(folders)).expanduser()


def _packaged_claude() -> Path | None:
    """Return the folder that Windows gives the MSIX build of Claude Desktop in place of %APPDATA%\\Claude."""
    if not (local := os.environ.get("LOCALAPPDATA")):
        return None
    return next(Path(local).glob("Packages/Claude_*/LocalCache/Roaming/Claude"), None)
