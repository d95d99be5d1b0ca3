"""The repository is a plugin marketplace and a Gemini extension, made of what `norn connect` writes."""

import json
import os
from pathlib import Path

import pytest

from norn_tui import __version__
from norn_tui.core.clients import parts
from norn_tui.core.clients.checkup import check
from norn_tui.core.clients.hook_entries import HookEntries
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.clients.target import ClientTarget

ROOT = Path(__file__).parent.parent.parent
ABOUT = {
    "name": "norn",
    "version": __version__,
    "description": "Memory for AI coding agents that a team can see, trust and keep in git. "
    "Needs `norn` on the PATH.",
}


def servers(client):
    return {"norn": ClientTarget(CLIENTS[client], ROOT).server_entry({})}


def hooks(client, server=""):
    entries = HookEntries(CLIENTS[client], ["norn"], server).by_event()
    version = {"version": 1} if CLIENTS[client].hooks.is_flat else {}
    return version | {"hooks": {event: [entry] for event, entry in entries.items()}}


def manifest(client):
    return ABOUT | {
        "mcpServers": f"./{client}/mcp.json",
        "hooks": f"./{client}/hooks.json",
        "skills": "./skills/",
    }


def generated():
    skill = parts.template("skill-template.md")
    listed = {"name": "norn", "source": "./plugin", "description": ABOUT["description"]}
    return {
        ".claude-plugin/marketplace.json": {"name": "norn", "owner": {"name": "Norn"}, "plugins": [listed]},
        "plugin/.claude-plugin/plugin.json": manifest("claude-code"),
        "plugin/.codex-plugin/plugin.json": manifest("codex"),
        "plugin/.github/plugin/plugin.json": manifest("copilot"),
        **{
            f"plugin/{name}/mcp.json": {"mcpServers": servers(name)}
            for name in ("claude-code", "codex", "copilot")
        },
        "plugin/claude-code/hooks.json": hooks("claude-code", "plugin:norn:norn"),
        "plugin/codex/hooks.json": hooks("codex", "norn"),
        "plugin/copilot/hooks.json": hooks("copilot"),
        "plugin/skills/norn/SKILL.md": skill,
        "plugin/gemini/gemini-extension.json": ABOUT | {"mcpServers": servers("gemini")},
        "plugin/gemini/hooks/hooks.json": hooks("gemini"),
        "plugin/gemini/skills/norn/SKILL.md": skill,
    }


@pytest.mark.skipif(os.name == "nt", reason="the files are for all systems, and are made on the others")
def test_the_plugins_files_are_current():
    """UPDATE_SNAPSHOTS=1 rewrites them."""
    for name, content in generated().items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            (ROOT / name).write_text(text, "utf-8")
        assert (ROOT / name).read_text("utf-8") == text, name


def test_no_client_that_opens_this_repository_loads_any_of_it():
    """The plugin's files lie where only an installation looks, never where a project's settings do."""
    ours = (part for client in CLIENTS.values() for part in parts.all_of(ClientTarget(client, ROOT)))
    assert not {part.path for part in ours} & {ROOT / name for name in generated()}


@pytest.mark.parametrize(
    ("client", "file", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"enabledPlugins": {"norn@norn": true}}'),
        ("codex", ".codex/config.toml", '[plugins."norn@norn"]\nenabled = true\n'),
        ("copilot", ".copilot/settings.json", '{"enabledPlugins": {"norn@norn": true}}'),
        ("gemini", ".gemini/extensions/norn/gemini-extension.json", "{}"),
    ],
)
def test_with_the_plugin_connecting_only_allows_the_tools(repo, home, client, file, text):
    def found():
        targets = (ClientTarget(CLIENTS[client], root) for root in (None, repo.root))
        return " ".join(each.detail for target in targets for each in check(target, lambda *_: "", repo.root))

    (home / file).parent.mkdir(parents=True)
    (home / file).write_text(text)
    assert [step.part for step in repo.connect(client, user=True, hooks=True)[0].steps] == (
        ["wait", "allow"] if client == "codex" else ["allow"]
    )
    assert "the plugin is installed" in found() and "may ask" not in found()
    assert ("the plugin's untrusted hooks" in found()) == (client == "codex")
    repo.connect(client)
    assert "both as a plugin and in its settings" in found()
    assert "plugin stays" in repo.disconnect(client)[0].notes[0]
