"""The manual's recipes for cloud agents, on a fresh clone with each service's variables and events."""

import json
import re
import subprocess
import threading
from pathlib import Path

import mcp
import pytest
import yaml
from support import Repo

from norn_tui.core.config import Config, load
from norn_tui.features.briefing.briefing import context
from norn_tui.features.briefing.handoffs import hand_off

PAGE = (Path(__file__).parents[2] / "docs" / "pull-requests.md").read_text("utf-8")
RULE, LESSON = "Reports never query the primary.", "The ledger export needs UTC dates."
# The tests' own Norn stands for the one that a recipe installs.
INSTALLERS = 'pipx() { [ "$*" = "install git+URL" ]; }; uv() { [ "$*" = "tool install git+URL" ]; }; '


def recipe(agent, language):
    return re.search(rf"(?s)\*\*{agent}.*?```{language}\n(.*?)```", PAGE)[1]


def shell(machine, script, stdin=""):
    command = ["bash", "-e", "-c", INSTALLERS + script]
    done = subprocess.run(command, cwd=machine.root, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def machine(repo, tmp_path, monkeypatch):
    """A shallow clone in which nobody has run `norn init`."""
    repo.remember(RULE, rule=True, triggers=["primary.query("])
    repo.connect("claude-code", "copilot", "codex", hooks=True)
    repo.share()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "machine")
    monkeypatch.setenv("NORN_HOME", str(tmp_path / "thrown-away"))
    return Repo(tmp_path / "machine")


def travelling(machine):
    """Return the memories that a commit of the working tree would add, with who wrote them."""
    assert LESSON in (machine.root / ".norn" / "MEMORY.md").read_text("utf-8")
    return {record["content"]: record.get("agent") for record in machine.records() if not record.get("rule")}


async def remember_over_mcp(machine, server, name, env):
    started = mcp.StdioServerParameters(
        command=server["command"], args=server["args"], cwd=machine.root, env=env | server.get("env", {})
    )
    async with mcp.Client(started, client_info=mcp.types.Implementation(name=name, version="1")) as client:
        return (await client.call_tool("remember", {"content": LESSON})).content[0].text


@pytest.mark.anyio
async def test_copilots_cloud_agent(machine, monkeypatch, tmp_path):
    steps = yaml.safe_load(recipe("Copilot", "yaml"))["jobs"]["copilot-setup-steps"]["steps"]
    shell(machine, steps[-1]["run"])
    monkeypatch.setenv("COPILOT_AGENT_PROMPT", "Add a report")
    hooks = json.loads((machine.root / ".github" / "hooks" / "norn.json").read_text())["hooks"]
    event = {"hook_event_name": "SessionStart", "session_id": "job", "timestamp": "now", "source": "new"}
    reply = shell(machine, hooks["SessionStart"][0]["command"], json.dumps(event))
    assert RULE in json.loads(reply)["additionalContext"]
    # A job that had no start event is briefed at its first, and triggers fire without the model.
    event |= {"hook_event_name": "PostToolUse", "session_id": "late", "tool_name": "Write"}
    for code, expected in (("total = 1", "Norn briefing"), ("primary.query(SQL)", "Rule for report.py:1")):
        machine.write("report.py", code)
        edit = event | {"tool_input": {"path": "report.py", "file_text": code}}
        told = json.loads(shell(machine, hooks["PostToolUse"][0]["command"], json.dumps(edit)))
        assert expected in told["additionalContext"] and RULE in told["additionalContext"]
    server = json.loads(recipe("Copilot", "json"))["mcpServers"]["norn"]
    await remember_over_mcp(machine, server, "copilot", {"NORN_HOME": str(tmp_path), "NORN_ENGINE": "off"})
    assert travelling(machine) == {LESSON: "copilot"}


@pytest.mark.anyio
async def test_claude_code_on_the_web(machine, tmp_path):
    shell(machine, recipe("Claude Code", "bash"))
    hooks = json.loads((machine.root / ".claude" / "settings.json").read_text())["hooks"]
    event = {"hook_event_name": "SessionStart", "session_id": "web", "cwd": str(machine.root)}
    assert RULE in shell(machine, hooks["SessionStart"][0]["hooks"][0]["command"], json.dumps(event))
    server = json.loads((machine.root / ".mcp.json").read_text())["mcpServers"]["norn"]
    env = {"NORN_HOME": str(tmp_path), "NORN_ENGINE": "off", "CLAUDE_CODE_REMOTE": "true"}
    assert "Commit .norn/" in await remember_over_mcp(machine, server, "claude-code", env)
    assert travelling(machine) == {LESSON: "claude-code"}


def test_codex(machine, monkeypatch):
    monkeypatch.setenv("CODEX_PROXY_CERT", "proxy.crt")
    shell(machine, recipe("Codex", "bash"))
    start, save, end = re.findall("`(.*?)`", recipe("Codex", "markdown"))
    assert RULE in shell(machine, start)
    shell(machine, save.replace("the lesson", LESSON))
    machine.norn.remember("The sandbox is slow.", scope="private")
    machine.write("report.py", "total = 1\n")
    assert "1 file" in shell(machine, end)
    assert travelling(machine) == {LESSON: "codex"}


def test_a_handoff_travels_too_and_a_setting_has_the_last_word(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_REMOTE", "true")
    Repo(repo.root).norn.run(hand_off, {"summary": "The report lacks its totals."}, None, None)
    assert "lacks its totals" in repo.file.read_text("utf-8")
    repo.write(".norn/config.toml", "export_on_write = false")
    assert load(repo.root / ".norn" / "config.toml") == Config()
    monkeypatch.setenv("CLAUDE_CODE_REMOTE", "false")
    assert load() == Config()


def test_an_agent_does_not_wait_for_a_download_that_hangs(own_engine, repo, serve, monkeypatch, tmp_path):
    over = threading.Event()
    monkeypatch.setenv("HF_ENDPOINT", serve(lambda *_: (over.wait(60) and 503, {}, b"")))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "60")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("NORN_MODELS", str(tmp_path / "models"))
    agent = repo.norn.as_agent("codex")
    agent.remember(RULE)
    recalled = agent.recall("query the primary", wait=600)
    assert (recalled.results[0].text, recalled.note) == (RULE, "The model is being downloaded.")
    assert RULE in agent.run(context, "query the primary", wait=600).text
    assert agent.engine_status()["phase"] == "downloading"
    over.set()
