"""What differs from one coding client to the next."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple


class Hooks(NamedTuple):
    project_file: str
    user_file: str
    events: dict[str, str]  # Each event, with the tools that it is wanted for.
    timeout: int = 10


class Client(NamedTuple):
    """One coding client. A user's file starts with `~`, or with a folder of `user_path`."""

    name: str
    announces: tuple[str, ...]  # How the names that it gives over MCP begin.
    program: str
    folder: str  # There if the client is installed.
    project_file: str
    user_file: str
    key: str = "mcpServers"
    extras: dict[str, Any] | None = None  # What its server entries need beside the command.
    skills: tuple[str, str] | None = (".agents/skills", "~/.agents/skills")
    hooks: Hooks | None = None
    instructions: tuple[str, ...] = ()  # The documents that it loads by itself.
    next_step: str = "Restart it."


# Codex hands a server only the variables that it is told to. The keyring is reached over D-Bus.
_SETTINGS = ("AGENT_ID", "ENGINE", "EXPORT_ON_WRITE", "HOME", "KEY", "MODEL", "MODELS", "PROJECT")
_VARIABLES = [
    *(f"NORN_{name}" for name in _SETTINGS),
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
]
_TABLE = (
    Client(
        "claude-code",
        ("claude-code",),
        "claude",
        "{claude}",
        ".mcp.json",
        "{claude-state}/.claude.json",
        skills=(".claude/skills", "{claude}/skills"),
        hooks=Hooks(
            ".claude/settings.json",
            "{claude}/settings.json",
            {
                "SessionStart": "",
                "UserPromptSubmit": "",
                "PostToolUse": "Read|Edit|Write|NotebookEdit|Bash",
                "PostToolUseFailure": "Bash",
            },
        ),
        instructions=("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/*"),
        next_step="Restart it, and approve the server when it asks.",
    ),
    Client(
        "claude-desktop",
        ("claude-ai", "claude-desktop"),
        "claude-desktop",
        "{apps}/Claude",
        "",
        "{apps}/Claude/claude_desktop_config.json",
        skills=None,
    ),
    Client(
        "cursor",
        ("cursor",),
        "cursor",
        "~/.cursor",
        ".cursor/mcp.json",
        "~/.cursor/mcp.json",
        extras={"env": {"NORN_PROJECT": "${workspaceFolder}"}},
        hooks=Hooks(
            ".cursor/hooks.json",
            "~/.cursor/hooks.json",
            {"sessionStart": "", "beforeSubmitPrompt": "", "postToolUse": "Read|Write", "preCompact": ""},
        ),
        instructions=("AGENTS.md", ".cursorrules", ".cursor/rules/*"),
        next_step="Turn the server on in its MCP settings.",
    ),
    Client(
        "windsurf",
        ("windsurf",),
        "windsurf",
        "~/.codeium/windsurf",
        "",
        "~/.codeium/windsurf/mcp_config.json",
        instructions=("AGENTS.md",),
    ),
    Client(
        "devin",
        ("devin",),
        "devin",
        "{devin}",
        ".devin/mcp_config.json",
        "{devin}/mcp_config.json",
        instructions=("AGENTS.md",),
    ),
    Client(
        "vscode",
        ("visual-studio-code", "vscode"),
        "code",
        "{apps}/Code",
        ".vscode/mcp.json",
        "{apps}/Code/User/mcp.json",
        key="servers",
        extras={"type": "stdio"},
        instructions=("AGENTS.md", ".github/copilot-instructions.md"),
        next_step="Trust the server when it asks.",
    ),
    Client(
        "gemini",
        ("gemini",),
        "gemini",
        "~/.gemini",
        ".gemini/settings.json",
        "~/.gemini/settings.json",
        hooks=Hooks(
            ".gemini/settings.json",
            "~/.gemini/settings.json",
            {
                "SessionStart": "",
                "BeforeAgent": "",
                "AfterTool": "read_file|write_file|replace",
                "PreCompress": "",
            },
            timeout=10_000,  # Milliseconds.
        ),
        instructions=("GEMINI.md",),
        next_step="Restart it in a folder that it trusts.",
    ),
    Client(
        "codex",
        ("codex",),
        "codex",
        "{codex}",
        ".codex/config.toml",
        "{codex}/config.toml",
        key="mcp_servers",
        extras={"env_vars": _VARIABLES},
        hooks=Hooks(
            ".codex/hooks.json",
            "{codex}/hooks.json",
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "apply_patch"},
        ),
        instructions=("AGENTS.md",),
        next_step="Restart it, trust the project, and trust any hooks in /hooks.",
    ),
    Client(
        "opencode",
        ("opencode",),
        "opencode",
        "{config}/opencode",
        "opencode.json",
        "{config}/opencode/opencode.json",
        key="mcp",
        extras={"type": "local"},
        instructions=("AGENTS.md",),
    ),
    Client(
        "zed",
        ("zed",),
        "zed",
        "{zed}",
        ".zed/settings.json",
        "{zed}/settings.json",
        key="context_servers",
        instructions=("AGENTS.md",),
    ),
)
CLIENTS = {client.name: client for client in _TABLE}


def client_name(announced: str) -> str:
    """Return the one name for a client, whether a person types it, a hook passes it or MCP announces it."""
    words = "-".join(re.findall(r"[\w.]+", announced[:80].lower()))
    for client in _TABLE:
        if any(f"{words}-".startswith(f"{start}-") for start in client.announces):
            return client.name
    return words or "unknown"


def user_path(template: str) -> Path:
    home, variable = Path.home(), os.environ.get
    config = variable("XDG_CONFIG_HOME") or home / ".config"
    own_apps = {"darwin": home / "Library/Application Support", "win32": variable("APPDATA")}
    apps = own_apps.get(sys.platform) or config
    folders = {
        "apps": apps,
        "config": config,
        "claude": variable("CLAUDE_CONFIG_DIR") or home / ".claude",
        "claude-state": variable("CLAUDE_CONFIG_DIR") or home,
        "codex": variable("CODEX_HOME") or home / ".codex",
        "devin": Path(apps if os.name == "nt" else config, "devin"),
        "zed": Path(apps, "Zed") if os.name == "nt" else Path(config, "zed"),
    }
    return Path(template.format_map(folders)).expanduser()
