"""What happens beyond a plain session: subagents, compaction, stopping, worktrees and half-done set-ups."""

import json
import re
from pathlib import Path

import pytest
from drivers import DRIVERS, connect, converse
from machine import NORN, PROMPT, SOURCE
from stand_in import Call

WITH_A_TRUST_STEP = ("claude-code", "codex", "gemini", "copilot")


def clients(*names):
    return pytest.mark.parametrize("client", names or list(DRIVERS), indirect=True)


@clients()
def test_the_first_turn_waits_for_a_slow_server(client):
    connect(client)
    (program := client.machine.bin / "norn").unlink()
    program.write_text(f'#!/bin/sh\n[ "$1" = serve ] && sleep 2\nexec {NORN} "$@"\n')
    program.chmod(0o700)
    assert re.search("mcp__norn|norn[-_.]recall", converse(client, "Hello")[0])


@clients("claude-code", "codex", "copilot", "opencode", "opencode2")
def test_a_subagent_gets_the_briefing(client):
    connect(client)
    requests = converse(client, "Hello parentword", client.subagent("Count the files"))
    own = [request for request in requests if "parentword" not in request]
    assert own and own[0].count("PINNED") == 1


@clients("claude-code")
def test_the_briefing_comes_again_after_a_compaction_by_hand(client):
    connect(client)
    converse(client, "Hello earlierword")
    converse(client, "/compact", "<summary>A greeting.</summary>", options=["--continue"])
    (request,) = converse(client, "Go on", options=["--continue"])
    assert "A greeting." in request and request.count("PINNED") == 1


@clients("codex")
def test_the_briefing_comes_again_after_an_automatic_compaction(client):
    connect(client)
    options = ["-c", "model_auto_compact_token_limit=500"]
    requests = converse(client, "Hello", client.shell("echo earlierword"), options=options)
    assert "earlierword" not in requests[-1] and requests[-1].count("PINNED") >= 1


@pytest.mark.parametrize(
    ("client", "typed", "options"),
    [
        ("claude-code", "/mcp__norn__wrap-up", []),
        ("gemini", "/wrap-up", []),
        ("opencode", "now", ["--command", "norn:wrap-up"]),
    ],
    indirect=["client"],
)
def test_a_prompt_is_a_slash_command(client, typed, options):
    """Without hooks: headless, Gemini puts the briefing before the slash, and then sees no command."""
    client.machine.norn("connect", client.name)
    client.trust()
    assert "Wrap up this conversation" in converse(client, typed, options=options)[0]


@clients("claude-code")
def test_a_memory_can_be_read_as_a_resource(client):
    connect(client)
    address = f"norn://memory/{client.machine.memory('FAILED')['id'][:8]}"
    finding = Call("ToolSearch", {"query": "select:ReadMcpResourceTool"})
    reading = Call("ReadMcpResourceTool", {"server": "norn", "uri": address})
    assert "FAILED" in converse(client, "Hello", finding, reading)[-1]


def test_the_inspector_lists_tools_prompts_and_resources(machine):
    def inspect(method):
        program = Path(machine.run("sh", "-c", "realpath $(which mcp-inspector-cli)").strip())
        server = ("norn", "serve", "-e", f"NORN_PROJECT={machine.project}")
        return machine.run(program, "--cli", *server, "--method", method, folder=program.parent)

    assert "inputSchema" in inspect("tools/list") and "wrap-up" in inspect("prompts/list")
    assert "norn://memory/" in inspect("resources/list")


@clients("claude-code")
@pytest.mark.parametrize("way", ["tool", "option"])
def test_an_agent_in_a_worktree_reads_and_writes_there(client, way):
    machine = client.machine
    connect(client)
    machine.commit()
    entering = [Call("ToolSearch", {"query": "select:EnterWorktree"}), Call("EnterWorktree", {"name": "f"})]
    requests = converse(
        client,
        PROMPT,
        entering if way == "tool" else [],
        client.shell("echo 'RATE = 2' > src/tax.py"),
        client.norn("remember", content="Tax is rounded per line (INTREE).", links=["src/tax.py"]),
        options=["-w", "f"] if way == "option" else [],
    )
    memory = machine.memory("INTREE", folder=machine.project / ".claude/worktrees/f")
    assert "PROMPTED" in requests[0] and "src/tax.py" in json.dumps(memory["links"])
    assert f"memory of {machine.project}/.claude/worktrees/f" in requests[-1]


@clients("claude-code", "codex", "copilot", "opencode", "opencode2")
def test_started_in_a_subfolder(client):
    connect(client)
    first = converse(client, PROMPT, folder=client.machine.project / "src")[0]
    assert (first.count("PINNED"), first.count("PROMPTED")) == (1, 1)


@clients("claude-code", "gemini", "copilot", "opencode", "opencode2")
def test_a_project_in_a_folder_of_the_repository(client):
    machine = client.machine
    (web := machine.project / "web").mkdir()
    machine.norn("init", folder=web)
    machine.norn("remember", "The site is blue (INNER).", "--pin", folder=web)
    machine.norn("connect", client.name, "--hooks", folder=web)
    client.trust()
    saving = client.norn("remember", content="Invoices are numbered per year (BYTOOL).")
    first = converse(client, PROMPT, saving, folder=web)[0]
    assert "INNER" in first and "PINNED" in first and machine.memory("BYTOOL", folder=web)
    assert not re.search("(?m)^note", machine.norn("doctor", folder=web))


@clients("claude-code", "codex", "copilot")
def test_a_worktree_needs_no_step_of_its_own(client):
    machine = client.machine
    connect(client)
    machine.commit()
    machine.run("git", "worktree", "add", tree := machine.project.with_name("tree"))
    tagging = client.norn("update", id=machine.memory("PROMPTED")["id"], tags=["billing"])
    assert "PINNED" in converse(client, PROMPT, tagging, folder=tree)[0]
    assert machine.memory("PROMPTED", folder=tree)["tags"] == ["billing"]
    assert not re.search("(?m)^note", machine.norn("doctor", folder=tree))


@clients()
def test_connected_twice_each_memory_comes_once(client):
    client.machine.norn("connect", client.name, "--hooks", "--user")
    connect(client)
    first = converse(client, PROMPT)[0]
    assert (first.count("PINNED"), first.count("PROMPTED")) == (1, 1)
    assert "connected both" in client.machine.norn("doctor")


@clients(*WITH_A_TRUST_STEP)
def test_the_doctor_names_the_trust_step_until_it_is_taken(client):
    client.machine.norn("connect", client.name, "--hooks")
    assert re.search(f"(?m)^note  {client.name}: .*(pending approval|trust)", client.machine.norn("doctor"))
    client.trust()
    assert not re.search("(?m)^note", client.machine.norn("doctor"))


@clients(*WITH_A_TRUST_STEP)
def test_with_no_allow_the_client_still_wants_to_ask(client):
    client.machine.norn("connect", client.name, "--hooks", "--no-allow")
    client.trust()
    key = client.machine.memory("PROMPTED")["id"]
    converse(client, "Hello", client.norn("update", id=key, tags=["billing"]))
    assert client.machine.memory("PROMPTED")["tags"] == []


@clients()
def test_a_teammate_without_norn_gets_no_error_from_the_hooks(client):
    machine = client.machine
    machine.norn("connect", client.name, "--hooks", "--no-allow")
    machine.commit()
    machine.run("git", "clean", "-fdx")
    (machine.bin / "norn").unlink()
    client.trust()
    is_claude = client.name == "claude-code"
    options = ["--output-format", "stream-json", "--verbose", "--include-hook-events"] if is_claude else []
    requests = converse(client, PROMPT, client.read(machine.project / "src/refunds.py"), options=options)
    assert "return -payment" in requests[-1] and "PINNED" not in requests[-1]
    assert not re.search(r'(?i)hook.*(fail|"error")|norn: (command )?not found', client.output)


@clients()
def test_the_plugins_files_do_nothing_in_a_clone_of_this_repository(client):
    machine = client.machine
    for name in (".claude-plugin", "plugin"):
        machine.run("cp", "-r", SOURCE / name, ".")
    client.trust()
    first = converse(client, PROMPT)[0]
    assert not re.search("PINNED|PROMPTED|mcp__norn|norn[-_.]recall|norn/SKILL|long-term memory", first)


@clients("copilot")
def test_a_client_that_runs_claude_codes_hooks_has_its_own_rights(client):
    machine = client.machine
    machine.norn("remember", "My desk is by the window (PRIVATE).", "--private", "--pin")
    machine.norn("access", "copilot", "--scopes", "team")
    machine.norn("connect", "claude-code", "--hooks")
    client.trust()
    first = converse(client, PROMPT)[0]
    assert "PINNED" in first and "PRIVATE" not in first and "norn-recall" in first
