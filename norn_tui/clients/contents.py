"""All that Norn puts among one client's files: the server, the skill, the hooks and a permission."""

import json
from hashlib import sha256
from pathlib import Path

from norn_tui import files, paths
from norn_tui.clients.hook_entries import SKIP_AFTER_TOOLS, HookEntries, our_hooks, put_hook, remove_hooks
from norn_tui.clients.parts import Edit, OwnFile, Part
from norn_tui.clients.permissions import permission
from norn_tui.clients.plugin import has_plugin
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.target import ClientTarget
from norn_tui.errors import NornError

# Without this, Codex starts its first turn after a second, with the servers that are up by then.
_CODEX_WAIT, _WAIT_MILLISECONDS = "mcp_optional_startup_grace_ms", 10_000
_RELEASED_SKILLS = ("7565ad286ce5e45afa18fda8ca9b24ebf830c40f9e05d452006b5880ef0cdd76",)


def all_parts(target: ClientTarget) -> list[Part]:
    return [server(target), *skill(target), *hooks(target), *permission(target), *plugins_wait(target)]


def server(target: ClientTarget) -> Edit:
    def add(settings: SettingsFile) -> None:
        if target.client.name == "codex":
            _add_wait(settings)
        settings.put(target.server_keys(settings), target.server_entry(settings))

    def remove(settings: SettingsFile) -> None:
        is_another_projects = (
            target.root and not target.is_shared and str(target.root) not in target.server_command(settings)
        )
        if not is_another_projects and settings.get(*target.server_keys(settings)) is not None:
            settings.remove(target.server_keys(settings))
            _remove_wait(settings)

    return Edit("server", target.server_file, add, remove, target.has_custom_server)


def plugins_wait(target: ClientTarget) -> list[Part]:
    """Return the setting that has Codex wait for the plugin's server, which a plugin cannot bring."""
    is_wanted = target.client.name == "codex" and not target.root and has_plugin("codex")
    return [Edit("wait", target.server_file, _add_wait, _remove_wait)] if is_wanted else []


def skill(target: ClientTarget) -> list[Part]:
    def is_released(text: str) -> bool:
        return sha256(text.encode()).hexdigest() in _RELEASED_SKILLS

    text = template("skill-template.md")
    return [OwnFile("skill", target.skill_file, text, is_released)] if target.skill_file else []


def hooks(target: ClientTarget, *, refresh_documents: bool = False) -> list[Part]:
    client = target.client
    if client.name == "opencode":
        command = [*target.program(), "hook", "--client", client.name]
        command += ["--refresh-documents"] if refresh_documents else []
        text = template("opencode-plugin.js").replace('["norn", "hook"]', json.dumps(command))
        first_line = text.partition("\n")[0]
        return [OwnFile("hooks", target.opencode_plugin, text, lambda old: old.startswith(first_line))]
    if not (client.hooks and target.hooks_file):
        return []
    commands = HookEntries(client, target.program(), refresh_documents=refresh_documents)
    # A call to the server fails aloud for a teammate who has none, so it goes only in the user's own files.
    may_serve = client.hooks.served_event and not refresh_documents and not _has_custom_server(target)
    own = commands._replace(server="norn") if may_serve else commands
    if not target.is_shared:
        return [_hooks_in(target.hooks_file, own)]
    # Started in a subfolder, Claude Code reads only the second file. A command that is in both runs once.
    local = [_hooks_in(target.local_file, own)] if target.local_file else []
    return [_hooks_in(target.hooks_file, commands), *local]


def refreshes_documents(target: ClientTarget) -> bool:
    """Tell whether the hooks that are there now were installed with `--refresh-documents`."""
    texts = (part.path.read_text("utf-8", "replace") for part in hooks(target) if part.is_present())
    return any("--refresh-documents" in text.replace("\0", "") for text in texts)


def hook_events(target: ClientTarget) -> list[str]:
    """Return every event under which Norn's hooks may be."""
    found = target.client.hooks
    return [*dict.fromkeys(filter(None, (*found.events, found.served_event)))] if found else []


def template(name: str) -> str:
    return files.read_text(paths.template_dir() / name)


def _add_wait(settings: SettingsFile) -> None:
    if settings.get(_CODEX_WAIT) is None:
        settings.put([_CODEX_WAIT], _WAIT_MILLISECONDS)


def _remove_wait(settings: SettingsFile) -> None:
    if settings.get(_CODEX_WAIT) == _WAIT_MILLISECONDS:
        settings.remove([_CODEX_WAIT])


def _hooks_in(path: Path, entries: HookEntries) -> Edit:
    events, skip = hook_events(ClientTarget(entries.client, None)), ["env", SKIP_AFTER_TOOLS]
    is_claudes = entries.client.name == "claude-code"

    def add(settings: SettingsFile) -> None:
        wanted = entries.by_event()
        for event in events:
            if event in wanted:
                put_hook(settings, event, wanted[event])
            else:
                remove_hooks(settings, event)
        if is_claudes and entries.server:
            settings.put(skip, "1")
        elif is_claudes:
            settings.remove(skip)

    def remove(settings: SettingsFile) -> None:
        if is_claudes and our_hooks(settings, "PostToolBatch"):
            settings.remove(skip)
        for event in events:
            remove_hooks(settings, event)

    return Edit("hooks", path, add, remove)


def _has_custom_server(target: ClientTarget) -> bool:
    try:
        return target.has_custom_server(SettingsFile(target.server_file))
    except (NornError, OSError):
        return True
