"""What differs from one coding client to the next. Files under the home are templates for `user_path`."""

import re
from typing import Any, Literal, NamedTuple

from norn_tui.core.clients.dialect import Dialect, Documents
from norn_tui.core.clients.places import user_path

HOOK_TOOL = "hook"  # The server's tool that answers hook events.
PLUGIN_ID = "norn@norn"


class Place(NamedTuple):
    in_project: str  # Empty if the client has no such thing per project.
    of_user: str


class Hooks(NamedTuple):
    """Hooks that are entries in a settings file."""

    file: Place
    events: dict[str, str]  # Each event, with the tools that it is wanted for.
    timeout: int = 10
    is_named: bool = True  # Whether its command names the client. A file that several read cannot.
    is_flat: bool = False  # Its handlers are not in groups, and the file has a version.
    is_plain: bool = False  # A handler has no "type", and the client adds PowerShell's call operator.
    windows_shell: Literal["sh", "powershell", "cmd"] = "powershell"
    windows_key: str = ""  # A handler's key for a second command, for Windows.
    is_shell_known: bool = True  # If not, or if others read the file too, one command must suit every shell.
    served_event: str = ""  # The event after tool calls for which it can call the running server.
    project_keys: tuple[str, ...] = ("hooks",)  # Where the events are in the project's file.
    read_from: Literal["project", "repository", "main worktree"] = "project"


class Permission(NamedTuple):
    """How to let a client call Norn's tools without asking."""

    kind: Literal["list item", "file", "hook"]
    value: Any  # The item, the file's template or the hook's matcher.
    file: str = ""
    keys: tuple[str, ...] = ("permissions", "allow")  # Of the list. `{top}` is the main worktree.
    for_plugin: str = ""  # A second item, for the plugin's server.


class Client(NamedTuple):
    name: str
    folder: str  # There if the client is installed. Its last part may be a glob.
    servers: Place
    program: str = ""  # If not its name.
    alias: str = ""  # How the name that it gives over MCP may begin, besides with its own.
    key: str = "mcpServers"
    nested_key: str = ""  # The servers are under this key within `key`, if the file has it.
    takes_jsonc: bool = False  # It prefers a file of the same name that ends in .jsonc.
    has_args: bool = True  # If not, the command is a list.
    extras: dict[str, Any] | None = None  # What its server entries need beside the command.
    wait: tuple[str, int] | None = None  # A top-level setting that has its first turn wait for the server.
    withholds: Literal["", "our key", "keys", "all"] = ""  # Variables that a server's entry must name.
    local_file: str = ""  # The project's settings that are the user's alone.
    skills: Place | None = Place(".agents/skills", "~/.agents/skills")
    hooks: Hooks | None = None
    script: Place | None = None  # Its hooks are a JavaScript file.
    permission: Permission | None = None
    project_permission: Permission | None = None  # If that differs.
    plugin: tuple[str, ...] = ()  # The file, and the keys in it, that show Norn's plugin to be on.
    pointer: tuple[str, ...] = ()  # If it skips AGENTS.md: the file for the pointer, then its own documents.
    chats: tuple[tuple[str, str], ...] = ()  # Folders and globs of its transcripts.
    shares_rights_with: str = ""  # A client that Norn cannot always tell from this one.
    dialect: Dialect = Dialect()
    next_step: str = "Restart it."

    def is_installed(self) -> bool:
        import shutil

        folder = user_path(self.folder)
        has_files = any(folder.parent.glob(folder.name)) or user_path(self.servers.of_user).exists()
        return has_files or bool(shutil.which(self.program or self.name))


def _events(without_tools: str, **matchers: str) -> dict[str, str]:
    return dict.fromkeys(without_tools.split(), "") | matchers


_ALLOW_IT = "When it asks about a tool of Norn's, you can allow that for good."
# Copilot and VS Code read the same files. VS Code ignores the matchers.
_GITHUB_HOOKS = Hooks(
    Place(".github/hooks/norn.json", "{copilot}/hooks/norn.json"),
    _events(
        "SessionStart SubagentStart UserPromptSubmit PreCompact Stop",
        PreToolUse="norn-.*|Bash|powershell",
        PostToolUse="Read|Edit|Write|Bash|apply_patch|powershell",
    ),
    is_named=False,
    is_flat=True,
    windows_key="powershell",
)
_TABLE = (
    Client(
        "claude-code",
        "{claude}",
        Place(".mcp.json", "{claude-state}/.claude.json"),
        program="claude",
        extras={"alwaysLoad": True},  # Or its first turn does not wait for the server.
        local_file=".claude/settings.local.json",
        skills=Place(".claude/skills", "{claude}/skills"),
        hooks=Hooks(
            Place(".claude/settings.json", "{claude}/settings.json"),
            _events(
                "SessionStart SubagentStart UserPromptSubmit Stop",
                PreToolUse="mcp__(plugin_norn_)?norn__.*|Bash|PowerShell",
                PostToolUse="Read|Edit|Write|NotebookEdit|Bash|PowerShell",
                PostToolUseFailure="Bash|PowerShell",
            ),
            is_named=False,
            windows_shell="sh",
            is_shell_known=False,
            # Copilot drops a whole file for a call to a server under an event that it knows.
            served_event="PostToolBatch",
        ),
        permission=Permission(
            "list item", "mcp__norn", "{claude}/settings.json", for_plugin="mcp__plugin_norn_norn"
        ),
        plugin=("{claude}/settings.json", "enabledPlugins", PLUGIN_ID),
        pointer=(".claude/rules/norn.md", "CLAUDE.md", ".claude/CLAUDE.md"),
        chats=(("{claude}/projects", "{slug}*/*.jsonl"),),
        dialect=Dialect(
            Documents(
                ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
                fallback="AGENTS.md",
                follows_includes=True,
                rule_files=".claude/rules/*.md",
                always="(?!---)",  # Front matter may limit it to some paths.
            ),
            project_variable="CLAUDE_PROJECT_DIR",
            attended_variable="CLAUDE_CODE_SESSION_ATTENDED",
            call_id_key="claudecode/toolUseId",
        ),
        next_step="Restart it. It asks you to trust the folder, and then to approve the server.",
    ),
    Client(
        "claude-desktop",
        "{claude-desktop}",
        Place("", "{claude-desktop}/claude_desktop_config.json"),
        alias="claude-ai",
        skills=None,
        next_step=f"Restart it. {_ALLOW_IT}",
    ),
    Client(
        "cursor",
        "~/.cursor",
        Place(".cursor/mcp.json", "~/.cursor/mcp.json"),
        extras={"env": {"NORN_PROJECT": "${workspaceFolder}"}},
        hooks=Hooks(
            Place(".cursor/hooks.json", "~/.cursor/hooks.json"),
            _events(
                "sessionStart beforeSubmitPrompt preCompact stop",
                preToolUse="Shell",
                postToolUse="Read|Write|Shell",
                postToolUseFailure="Shell",
            ),
            is_named=False,
            is_flat=True,
            is_plain=True,
            is_shell_known=False,
        ),
        dialect=Dialect(
            Documents(
                ("AGENTS.md",),
                rule_files=".cursor/rules/*.mdc",
                always=r"---\n(?:(?!---).*\n)*alwaysApply: true",
            ),
            context_key="additional_context",
            denial=("permission", "deny", "agent_message"),
            user_key="user_message",
            prompt_reply={"continue": True},
            may_ignore=("prompt", "failed tool"),
        ),
        next_step=f"Turn the server on in its MCP settings. {_ALLOW_IT}",
    ),
    Client(
        "windsurf",
        "~/.codeium/windsurf",
        Place("", "~/.codeium/windsurf/mcp_config.json"),
        dialect=Dialect(Documents(("AGENTS.md",))),
        next_step=f"Restart it. {_ALLOW_IT}",
    ),
    Client(
        "devin",
        "{devin}",
        Place(".devin/mcp_config.json", "{devin}/mcp_config.json"),
        hooks=Hooks(
            Place(".devin/hooks.v1.json", "{devin}/config.json"),
            _events(
                "SessionStart UserPromptSubmit PostCompaction Stop",
                PreToolUse="^exec$",
                PostToolUse="^(read|edit|write|apply_patch|exec)$",
            ),
            windows_shell="sh",
            is_shell_known=False,
            project_keys=(),
        ),
        permission=Permission("list item", "mcp__norn__*", "{devin}/config.json"),
        dialect=Dialect(
            Documents(("AGENTS.md",)),
            project_variable="DEVIN_PROJECT_DIR",
            denial=("decision", "block", "reason"),
            user_key="",
        ),
    ),
    Client(
        "vscode",
        "{apps}/Code",
        Place(".vscode/mcp.json", "{apps}/Code/User/mcp.json"),
        program="code",
        alias="visual-studio-code",
        key="servers",
        extras={"type": "stdio"},
        hooks=_GITHUB_HOOKS,
        dialect=Dialect(
            Documents(("AGENTS.md", ".github/copilot-instructions.md")),
            nests_question=True,
            may_ignore=("prompt",),
            attended_transcript="workspaceStorage",  # The editor's own chat.
        ),
        next_step=f"It asks you to trust the server when that first starts. {_ALLOW_IT}",
    ),
    Client(
        "copilot",
        "{copilot}",
        Place(".github/mcp.json", "{copilot}/mcp-config.json"),
        alias="github-copilot",
        withholds="our key",
        hooks=_GITHUB_HOOKS._replace(read_from="repository"),
        permission=Permission("hook", "norn.*"),
        project_permission=Permission(
            "list item",
            {"kind": "mcp", "serverName": "norn", "toolName": None},
            "{copilot}/permissions-config.json",
            ("locations", "{top}", "tool_approvals"),
        ),
        plugin=("{copilot}/settings.json", "enabledPlugins", PLUGIN_ID),
        chats=(("{copilot}/session-state", "*/events.jsonl"),),
        shares_rights_with="vscode",  # VS Code's agent can be this same program.
        dialect=Dialect(
            Documents(("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")),
            project_variable="COPILOT_PROJECT_DIR",
            context_key="additionalContext",
            nests_permission=False,
            denial=("permissionDecision", "deny", "permissionDecisionReason"),
            user_key="",
            may_ignore=("failed tool",),
            needs_instructions=True,
            sessions="{copilot}/session-state",
            model_at=("data.model", "data.newModel", "data.selectedModel"),
        ),
        next_step="Restart it. It asks you to trust the folder.",
    ),
    Client(
        "gemini",
        "{gemini}/tmp",  # Antigravity uses the folder above too.
        Place(".gemini/settings.json", "{gemini}/settings.json"),
        withholds="keys",
        hooks=Hooks(
            Place(".gemini/settings.json", "{gemini}/settings.json"),
            _events(
                "SessionStart BeforeAgent PreCompress AfterAgent",
                BeforeTool="^(mcp_norn_(remember|update|handoff)|run_shell_command)$",
                AfterTool="read_file|write_file|replace|run_shell_command",
            ),
            timeout=10_000,  # Milliseconds.
        ),
        permission=Permission("file", "gemini-policy.toml", "{gemini}/policies/norn.toml"),
        plugin=("{gemini}/extensions/norn",),
        pointer=("GEMINI.md", "GEMINI.md"),
        chats=(("{gemini}/tmp", "*/chats/*.jsonl"),),
        dialect=Dialect(
            Documents(("GEMINI.md",), follows_includes=True),
            project_variable="GEMINI_PROJECT_DIR",
            denial=("decision", "deny", "reason"),
            quote_mark="›",  # It would write > as &gt;.
            model_at=("model",),
        ),
        next_step="Restart it, in the project's top folder. It asks you to trust the folder.",
    ),
    Client(
        "antigravity",
        "~/.gemini/antigravity*",
        Place(".agents/mcp_config.json", "~/.gemini/config/mcp_config.json"),
        program="agy",
        skills=Place(".agents/skills", "~/.gemini/config/skills"),
    ),
    Client(
        "codex",
        "{codex}",
        Place(".codex/config.toml", "{codex}/config.toml"),
        key="mcp_servers",
        extras={"startup_timeout_sec": 30},  # After its own 10, the whole session goes without the server.
        wait=("mcp_optional_startup_grace_ms", 10_000),
        withholds="all",
        hooks=Hooks(
            Place(".codex/hooks.json", "{codex}/hooks.json"),
            _events(
                "SessionStart SubagentStart UserPromptSubmit Stop",
                PreToolUse="Bash",
                PostToolUse="apply_patch|Bash",
            ),
            windows_shell="cmd",
            windows_key="commandWindows",
            served_event="PostToolUse",
            read_from="main worktree",
        ),
        # Its one setting for this must stand beside the server's entry, which may be committed.
        permission=Permission("hook", "^mcp__norn__"),
        plugin=("{codex}/config.toml", "plugins", PLUGIN_ID, "enabled"),
        chats=(("{codex}", "sessions/*/*/*/rollout-*"), ("{codex}", "archived_sessions/rollout-*")),
        dialect=Dialect(
            Documents(("AGENTS.override.md",), fallback="AGENTS.md", most_bytes=32 * 1024),
            attended_transcript='"originator": ?"codex-tui"|"source": ?"cli"',
            exit_code_at="payload.item.exit_code",
        ),
        next_step="Restart it. It asks you to trust the project, and then its hooks, in /hooks.",
    ),
    Client(
        "opencode",
        "{config}/opencode",
        Place("opencode.json", "{config}/opencode/opencode.json"),
        key="mcp",
        nested_key="servers",
        takes_jsonc=True,
        has_args=False,
        extras={"type": "local"},
        script=Place(".opencode/plugins/norn.js", "{config}/opencode/plugins/norn.js"),
        chats=(("{data}/opencode", "opencode.db"),),
        dialect=Dialect(Documents(("AGENTS.md",)), fetches_prompts=True),
    ),
    Client(
        "zed",
        "{zed}",
        Place(".zed/settings.json", "{zed}/settings.json"),
        key="context_servers",
        next_step=f"Restart it. {_ALLOW_IT}",
    ),
)
CLIENTS = {client.name: client for client in _TABLE}


def dialect_of(name: str) -> Dialect:
    return CLIENTS[name].dialect if name in CLIENTS else Dialect()


def client_name(announced: str) -> str:
    """Return the one name for a client, whether a person types it, a hook passes it or MCP announces it."""
    words = "-".join(re.findall(r"[\w.]+", announced[:80].lower()))
    for client in _TABLE:
        if any(f"{words}-".startswith(f"{start}-") for start in (client.name, client.alias or client.name)):
            return client.name
    return words or "unknown"
