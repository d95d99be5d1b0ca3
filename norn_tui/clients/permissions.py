"""Letting a client call Norn's tools without asking, in files of the user's that are never committed."""

from pathlib import Path

from norn_tui.clients.hook_entries import HookEntries, put_hook, remove_hooks
from norn_tui.clients.parts import Edit, OwnFile, Part
from norn_tui.clients.places import user_path
from norn_tui.clients.plugin import has_plugin
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.target import ClientTarget
from norn_tui.git.setup import installed_program

PERMISSION = "allow"
PERMISSION_EVENT = "PermissionRequest"
_CLAUDES_RULES = ("mcp__norn", "mcp__plugin_norn_norn")
_DEVINS_RULES = ("mcp__norn__*",)
_COPILOTS_RULE = {"kind": "mcp", "serverName": "norn", "toolName": None}
_GEMINIS_POLICY = """\
# Written by `norn connect`; `norn disconnect` removes it.
[[rule]]
mcpName = "norn"
toolName = "*"
decision = "allow"
priority = 100
"""


def permission(target: ClientTarget) -> list[Part]:
    """Return the permission, for the clients whose settings are known to take one."""
    match target.client.name:
        case "claude-code":
            path = target.local_file or user_path("{claude}/settings.json")
            rules = _CLAUDES_RULES if has_plugin("claude-code", target.root) else _CLAUDES_RULES[:1]
            return [_list_items(path, ("permissions", "allow"), rules, _CLAUDES_RULES)]
        case "devin":
            path = user_path("{devin}/config.json")
            return [_list_items(path, ("permissions", "allow"), _DEVINS_RULES, _DEVINS_RULES)]
        case "gemini":
            path = user_path("{gemini}/policies/norn.toml")
            return [OwnFile(PERMISSION, path, _GEMINIS_POLICY, lambda _: False)]
        case "copilot" if target.root:
            keys = ("locations", str(target.main_top), "tool_approvals")
            path = user_path("{copilot}/permissions-config.json")
            return [_list_items(path, keys, (_COPILOTS_RULE,), (_COPILOTS_RULE,))]
        case "copilot":
            return [_answering_hook(target, "norn.*")]
        case "codex":
            # Its one setting for this must stand beside the server's entry, which may be committed.
            return [_answering_hook(target, "^mcp__norn__")]
    return []


def _list_items(
    path: Path, keys: tuple[str, ...], wanted: tuple[object, ...], ours: tuple[object, ...]
) -> Edit:
    def add(settings: SettingsFile) -> None:
        for item in wanted:
            if item not in (listed := settings.listed(*keys)):
                settings.put([*keys, len(listed)], item)

    def remove(settings: SettingsFile) -> None:
        for index, item in reversed([*enumerate(settings.listed(*keys))]):
            if item in ours:
                settings.remove([*keys, index])

    return Edit(PERMISSION, path, add, remove, keys=keys)


def _answering_hook(target: ClientTarget, tools: str) -> Edit:
    """Return a hook that answers the client's question, for Norn's tools only."""
    assert target.client.hooks
    entries = HookEntries(target.client, installed_program())
    return Edit(
        PERMISSION,
        user_path(target.client.hooks.user_file),
        lambda settings: put_hook(settings, PERMISSION_EVENT, entries.command_entry(tools, "--allow")),
        lambda settings: remove_hooks(settings, PERMISSION_EVENT),
    )
