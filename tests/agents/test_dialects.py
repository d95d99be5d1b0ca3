"""Each client's hook events, answered in its own format and under its own rights."""

import json

import pytest

from norn_tui.features.access import set_limits

PIN, LINKED = "Money is counted in cents.", "Refunds lock the payment row."
FAULT, PRIVATE = "The error 'ledger database is locked' means a second worker.", "My desk is by the window."
ERROR = "Error: ledger database is locked"
DATED = {"timestamp": "2026-11-02T09:00:00Z"}
# What sets each client's events apart when it runs the hooks that were set up for Claude Code.
MARKS = {
    "claude-code": ({"transcript_path": "/h/.claude/projects/p/s.jsonl"}, ""),
    "vscode": (DATED | {"transcript_path": "/h/Code/User/workspaceStorage/1/s.jsonl"}, ""),
    "copilot": (DATED, "COPILOT_PROJECT_DIR"),
    "devin": ({}, "DEVIN_PROJECT_DIR"),
    "cursor": ({"conversation_id": "c"}, ""),
}


@pytest.fixture
def send(repo, reply_to):
    """Answer an event in this process, and give the reply as JSON."""
    repo.write("pay.py", "def refund():\n    pass\n")
    records = [{"content": PIN, "pinned": True}, {"content": LINKED, "links": ["pay.py"]}, {"content": FAULT}]
    repo.write_records([*records, {"content": "The office has plants. " * 500}])

    def answer(name, client="", *, may_allow=False, **fields):
        options = ["--client", client, *["--allow"] * may_allow]
        return json.dumps(reply_to(name, *options, **fields), ensure_ascii=False)

    return answer


def test_an_event_never_has_another_clients_rights(repo, send, monkeypatch):
    repo.remember(PRIVATE, scope="private", pinned=True)
    repo.norn.run(set_limits, "default", {"scopes": "team"})
    repo.norn.run(set_limits, "copilot", {"scopes": "team"})  # Or it would have VS Code's.
    for favoured in MARKS:
        repo.norn.run(set_limits, favoured, {"scopes": "team,private"})
        for client, (fields, variable) in MARKS.items():
            with monkeypatch.context() as patch:
                patch.setenv(variable or "UNUSED", str(repo.root))
                reply = send("UserPromptSubmit", session_id=favoured, prompt="desk window", **fields)
            assert (PRIVATE in reply) == (client == favoured), (client, favoured)
        repo.norn.run(set_limits, favoured, {"scopes": "team"})


def test_each_client_gets_a_files_memories_and_an_errors(send):
    command = {"command": "make test"}
    cases = {
        "vscode": ("read_file", "filePath", "run_in_terminal", f"{ERROR}\nCommand exited with code 1"),
        "devin": ("read", "file_path", "exec", {"success": False, "output": ERROR}),
        "gemini": ("read_file", "file_path", "run_shell_command", {"llmContent": f"{ERROR}\nExit Code: 1"}),
        "copilot": ("Read", "path", "Bash", f"{ERROR}\n<shellId: 0 completed with exit code 1>"),
    }
    for client, (reading, key, shell, result) in cases.items():
        assert LINKED in send("PostToolUse", client, tool_name=reading, tool_input={key: "pay.py"})
        assert send("PostToolUse", client, tool_name=shell, tool_input=command, tool_response=ERROR) == "null"
        assert FAULT in send("PostToolUse", client, tool_name=shell, tool_input=command, tool_response=result)


@pytest.mark.parametrize(
    ("name", "client", "fields"),
    [
        ("postToolUseFailure", "cursor", {"tool_name": "Shell", "error_message": ERROR}),
        (
            "postToolUse",
            "cursor",
            {"tool_name": "Shell", "tool_output": json.dumps({"exitCode": 1, "stdout": ERROR})},
        ),
        ("PostToolUseFailure", "claude-code", {"tool_name": "PowerShell", "error": ERROR}),
    ],
)
def test_other_reports_of_a_failed_command(send, name, client, fields):
    passed = json.dumps({"exitCode": 0, "stdout": ERROR})
    call = {"tool_input": {"command": "make test"}}
    assert send("postToolUse", client, tool_name="Shell", tool_output=passed, **call) == "null"
    assert FAULT in send(name, client, **call, **fields)


def test_a_patch_is_read_under_any_name_of_an_editing_tool(send):
    patch = "*** Begin Patch\n*** Update File: pay.py\n*** End Patch"
    assert LINKED in send("PostToolUse", "copilot", tool_name="Edit", tool_input=patch)


def test_text_that_a_client_may_ignore_does_not_count_as_told(send):
    read = {"tool_name": "Read", "tool_input": {"file_path": "pay.py"}}
    assert LINKED in send("beforeSubmitPrompt", "cursor", prompt="refunds lock the payment row")
    assert send("PreToolUse", "cursor", **read) == "null"
    assert LINKED in send("postToolUse", "cursor", **read)
    send("preCompact", "cursor")
    send("beforeSubmitPrompt", "cursor", prompt="go on")
    assert PIN in send("postToolUse", "cursor", **read)
    assert send("postToolUse", "cursor", **read) == "null"


@pytest.mark.parametrize(
    ("client", "variable", "began", "source", "is_asked"),
    [
        ("claude-code", "1", "", "resume", True),
        ("claude-code", "0", "", "startup", False),
        ("claude-code", "", "", "startup", False),
        ("codex", "", "codex-tui", "startup", True),
        ("codex", "", "codex-tui", "resume", False),
        ("codex", "1", "codex_exec", "startup", False),
        *(
            (client, "1", "", "startup", False)
            for client in ("gemini", "copilot", "cursor", "devin", "opencode")
        ),
    ],
)
def test_the_question_comes_only_where_a_person_is_known_to_be(
    send, home, monkeypatch, client, variable, began, source, is_asked
):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", variable)
    (transcript := home / "rollout-1.jsonl").write_text(json.dumps({"payload": {"originator": began}}))
    send("SessionStart", client, source=source)
    for number in range(4):
        send("PostToolUse", client, tool_name="edit", tool_input={"filePath": f"{number}.py"})
    assert ("Norn asks" in send("Stop", client, transcript_path=str(transcript))) == is_asked


def test_each_reply_has_its_clients_shape(send):
    briefing = json.loads(send("SessionStart", "copilot"))["additionalContext"]
    assert PIN in briefing and "call `recall`" in briefing
    assert f"› {PIN}" in send("SessionStart", "gemini")
    for client in ("vscode", "devin"):
        for number in range(4):
            send("PostToolUse", client, tool_name="edit", tool_input={"filePath": f"{number}.py"})
    assert (
        json.loads(send("Stop", "vscode", **MARKS["vscode"][0]))["hookSpecificOutput"]["decision"] == "block"
    )
    assert json.loads(send("Stop", "devin", attended=True))["decision"] == "block"


def test_a_subagent_is_briefed_and_a_hook_that_runs_twice_briefs_once(send):
    assert PIN in send("SessionStart", source="new")
    assert FAULT in send("UserPromptSubmit", prompt=ERROR)  # Copilot runs this beside them.
    assert send("SessionStart", source="new") == send("UserPromptSubmit", prompt=ERROR) == "null"
    assert PIN in send("SubagentStart", agent_id="helper")


def test_only_norns_own_tools_are_allowed_and_only_on_request(send):
    assert "allow" in send("PermissionRequest", "codex", may_allow=True, tool_name="mcp__norn__update")
    assert send("PermissionRequest", "codex", tool_name="mcp__norn__update") == "null"
    for other in ("Bash", "mcp__norn_admin__wipe", "mcp__norn__x__wipe", "norn-admin-wipe"):
        assert send("PermissionRequest", "codex", may_allow=True, tool_name=other) == "null"
