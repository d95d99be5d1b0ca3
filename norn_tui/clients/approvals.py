"""What a client still wants the user to approve before it runs Norn, read from where it keeps the answers."""

import json
import re
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.clients.contents import hook_events, hooks
from norn_tui.clients.hook_entries import Found, our_hooks
from norn_tui.clients.permissions import PERMISSION_EVENT
from norn_tui.clients.places import user_path
from norn_tui.clients.plugin import PLUGIN_ID, has_plugin
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.target import ClientTarget

_CODEX_DEFAULT_TIMEOUT = 600


class Approval(NamedTuple):
    effect: str  # What the client does until then.
    step: str
    is_refused: bool = False  # It will not ask again.


def missing_approvals(target: ClientTarget) -> Iterator[Approval]:
    if target.client.name == "codex":
        yield from _codex(target)
    elif target.root and (
        check := {"claude-code": _claude, "gemini": _gemini, "copilot": _copilot}.get(target.client.name)
    ):
        yield from check(target.root, target.main_top)


def lacks_main_trees_hooks(target: ClientTarget) -> bool:
    """Tell whether Codex would run no hooks here: in a worktree it reads those of the first working tree."""
    if target.client.name != "codex" or (main := target.in_main_tree()) == target:
        return False
    return not any(part.is_present() for part in hooks(main))


def _claude(root: Path, main_top: Path) -> Iterator[Approval]:
    state = SettingsFile(user_path("{claude-state}/.claude.json")).get("projects", main_top.as_posix())
    named = (
        user_path("{claude}/settings.json"),
        root / ".claude/settings.json",
        *(folder / ".claude/settings.local.json" for folder in (root, main_top)),
    )
    places: list[dict[str, Any]] = [state or {}, *(SettingsFile(path).get() for path in named)]

    def is_listed(key: str) -> bool:
        return any("norn" in (place.get(key) or ()) for place in places)

    if is_listed("disabledMcpjsonServers"):
        yield Approval("it has the server as rejected", "Run `claude mcp reset-project-choices`.", True)
    elif is_listed("disabledMcpServers"):
        yield Approval("it has the server turned off", "Turn it on in /mcp.", True)
    elif not (
        is_listed("enabledMcpjsonServers") or any(place.get("enableAllProjectMcpServers") for place in places)
    ):
        yield Approval("the server is pending approval", "Start `claude` here, and approve it.")
    if any(place.get("disableAllHooks") for place in places):
        yield Approval("it runs no hooks", "Take disableAllHooks out of its settings, if you want Norn's.")


def _gemini(root: Path, _main_top: Path) -> Iterator[Approval]:
    if SettingsFile(user_path("{gemini}/settings.json")).get("security", "folderTrust", "enabled") is False:
        return
    rules = SettingsFile(user_path("{gemini}/trustedFolders.json")).get()
    levels = {
        Path(path).parent if level == "TRUST_PARENT" else Path(path): level for path, level in rules.items()
    }
    level = next((levels[folder] for folder in (root, *root.parents) if folder in levels), "")
    if level in ("", "DO_NOT_TRUST"):
        step = "Run /permissions in it." if level else "Start `gemini` here, and trust the folder."
        yield Approval(
            "it loads neither the server nor hooks in a folder that it does not trust", step, bool(level)
        )


def _copilot(root: Path, main_top: Path) -> Iterator[Approval]:
    settings = (SettingsFile(user_path(f"{{copilot}}/{name}.json")) for name in ("config", "settings"))
    trusted = [folder for each in settings for folder in each.listed("trustedFolders")]
    if not any(place.is_relative_to(folder) for place in (root, main_top) for folder in trusted):
        effect = "it loads neither the server nor hooks in a folder that it does not trust"
        yield Approval(effect, "Start `copilot` here, and trust the folder.")


def _codex(target: ClientTarget) -> Iterator[Approval]:
    config = SettingsFile(user_path("{codex}/config.toml"))
    if target.root:
        levels = (
            config.get("projects", str(folder), "trust_level")
            for folder in (target.root, *target.root.parents, target.main_top)
        )
        if (level := next(filter(None, levels), "")) != "trusted":
            step = (
                f"Set its trust_level in {config.path}."
                if level
                else "Start `codex` here, and trust the project."
            )
            yield Approval("it ignores the settings of a project that it does not trust", step, bool(level))
    hooks_file = target.in_main_tree().hooks_file
    assert hooks_file
    asked = [(hooks_file, event) for event in hook_events(target)]
    asked.append((user_path("{codex}/hooks.json"), PERMISSION_EVENT))
    if skipped := [event for path, event in asked if not _codex_trusts(config, path, event)]:
        yield Approval(f"it skips the untrusted hooks for {', '.join(skipped)}", "Trust them in /hooks.")
    is_asked = any(key.startswith(f"{PLUGIN_ID}:") for key in config.get("hooks", "state") or ())
    if not target.root and has_plugin("codex") and not is_asked:
        yield Approval("it skips the plugin's untrusted hooks", "Trust them in /hooks.")


def _codex_trusts(config: SettingsFile, path: Path, event: str) -> bool:
    label = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
    for hook in our_hooks(SettingsFile(path), event):
        state = config.get("hooks", "state", "{}:{}:{}:{}".format(path, label, *hook.position)) or {}
        if state.get("trusted_hash") != _codex_hash(label, hook) or state.get("enabled") is False:
            return False
    return True


def _codex_hash(label: str, hook: Found) -> str:
    """Return the checksum under which Codex trusts a hook. Any change to the hook ends that trust."""
    handler = {"timeout": _CODEX_DEFAULT_TIMEOUT} | hook.handler
    if handler.get("type") == "command":
        on_windows = handler.pop("commandWindows", None)
        handler = (
            {"async": False}
            | handler
            | ({"command": on_windows} if on_windows and sys.platform == "win32" else {})
        )
    identity = {"event_name": label, "hooks": [handler]} | ({"matcher": hook.matcher} if hook.matcher else {})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode()).hexdigest()}"
