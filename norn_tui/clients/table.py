"""What differs from one coding client to the next."""

import re
from typing import Any, Literal, NamedTuple

from norn_tui.clients.places import user_path

HOOK_TOOL = "hook"  # The server's tool that answers hook events.


class Hooks(NamedTuple):
    project_file: str
    user_file: str
    events: dict[str, str]  # Each event, with the tools that it is wanted for.
    timeout: int = 10
    is_named: bool = True  # Whether its command names the client. A file that several read cannot.
    is_flat: bool = False  # Its handlers are not in groups, and the file has a version.
    windows_shell: Literal["sh", "powershell", "cmd"] = "powershell"
    is_shell_known: bool = True  # If not, or if others read the file too, one command must suit every shell.
    served_event: str = ""  # The event after tool calls for which it can call the running server.


class Client(NamedTuple):
    """One coding client. A user's file is a template for `places.user_path`."""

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

    def is_installed(self) -> bool:
        import shutil

        return bool(shutil.which(self.program)) or user_path(self.folder).is_dir()


# Copilot and VS Code read the same files. VS Code ignores the matchers.
_GITHUB_HOOKS = Hooks(
    ".github/hooks/norn.json",
    "{copilot}/hooks/norn.json",
    {
        "SessionStart": "",
        "SubagentStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "norn-.*",
        "PostToolUse": "Read|Edit|Write|Bash|apply_patch|powershell",
        "PreCompact": "",
        "Stop": "",
    },
    is_named=False,
    is_flat=True,
)
_TABLE = (
    Client(
        "claude-code",
        ("claude-code",),
        "claude",
        "{claude}",
        ".mcp.json",
        "{claude-state}/.claude.json",
        extras={"alwaysLoad": True},  # Or its first turn does not wait for the server.
        skills=(".claude/skills", "{claude}/skills"),
        hooks=Hooks(
            ".claude/settings.json",
            "{claude}/settings.json",
            {
                "SessionStart": "",
                "SubagentStart": "",
                "UserPromptSubmit": "",
                "PreToolUse": "mcp__(plugin_norn_)?norn__.*",
                "PostToolUse": "Read|Edit|Write|NotebookEdit|Bash",
                "PostToolUseFailure": "Bash",
                "Stop": "",
            },
            is_named=False,
            windows_shell="sh",
            is_shell_known=False,
            # Copilot drops a whole file for a call to a server under an event that it knows.
            served_event="PostToolBatch",
        ),
        instructions=("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/*"),
        next_step="Restart it. It asks you to trust the folder, and then to approve the server.",
    ),
    Client(
        "claude-desktop",
        ("claude-ai", "claude-desktop"),
        "claude-desktop",
        "{claude-desktop}",
        "",
        "{claude-desktop}/claude_desktop_config.json",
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
            {
                "sessionStart": "",
                "beforeSubmitPrompt": "",
                "postToolUse": "Read|Write|Shell",
                "preCompact": "",
                "stop": "",
            },
            is_named=False,
            is_flat=True,
            is_shell_known=False,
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
        hooks=Hooks(
            ".devin/hooks.v1.json",
            "{devin}/config.json",
            {
                "SessionStart": "",
                "UserPromptSubmit": "",
                "PostToolUse": "^(read|edit|write|apply_patch|exec)$",
                "PostCompaction": "",
                "Stop": "",
            },
            windows_shell="sh",
            is_shell_known=False,
        ),
        instructions=("AGENTS.md", ".devin/rules/*"),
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
        hooks=_GITHUB_HOOKS,
        instructions=("AGENTS.md", ".github/copilot-instructions.md"),
        next_step="It asks you to trust the server when that first starts.",
    ),
    Client(
        "copilot",
        ("copilot", "github-copilot"),
        "copilot",
        "{copilot}",
        ".github/mcp.json",
        "{copilot}/mcp-config.json",
        hooks=_GITHUB_HOOKS,
        instructions=("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"),
        next_step="Restart it. It asks you to trust the folder.",
    ),
    Client(
        "gemini",
        ("gemini",),
        "gemini",
        "{gemini}",
        ".gemini/settings.json",
        "{gemini}/settings.json",
        hooks=Hooks(
            ".gemini/settings.json",
            "{gemini}/settings.json",
            {
                "SessionStart": "",
                "BeforeAgent": "",
                "BeforeTool": "^mcp_norn_(remember|update|handoff)$",
                "AfterTool": "read_file|write_file|replace|run_shell_command",
                "PreCompress": "",
                "AfterAgent": "",
            },
            timeout=10_000,  # Milliseconds.
        ),
        instructions=("GEMINI.md",),
        next_step="Restart it, in the project's top folder. It asks you to trust the folder.",
    ),
    Client(
        "codex",
        ("codex",),
        "codex",
        "{codex}",
        ".codex/config.toml",
        "{codex}/config.toml",
        key="mcp_servers",
        extras={"startup_timeout_sec": 30},  # After its own 10, the whole session goes without the server.
        hooks=Hooks(
            ".codex/hooks.json",
            "{codex}/hooks.json",
            {
                "SessionStart": "",
                "SubagentStart": "",
                "UserPromptSubmit": "",
                "PostToolUse": "apply_patch|Bash",
                "Stop": "",
            },
            windows_shell="cmd",
            served_event="PostToolUse",
        ),
        instructions=("AGENTS.md",),
        next_step="Restart it. It asks you to trust the project, and then its hooks, in /hooks.",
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
