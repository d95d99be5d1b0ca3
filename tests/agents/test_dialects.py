"""Each client's hook events, answered in its own format and under its own rights."""

import json
import subprocess
import sys

import pytest
from support import NORN

from norn_tui import Norn
from norn_tui.agents.answering import Answerer
from norn_tui.agents.events import HookEvent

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
def send(repo):
    """Answer an event in this process, and give the reply as JSON."""
    repo.write("pay.py", "def refund():\n    pass\n")
    records = [{"content": PIN, "pinned": True}, {"content": LINKED, "links": ["pay.py"]}, {"content": FAULT}]
    repo.write_records([*records, {"content": "The office has plants. " * 500}])

    def answer(name, client="", *, may_allow=False, **fields):
        fields = {"hook_event_name": name, "session_id": "s", "cwd": str(repo.root)} | fields
        answerer = Answerer(HookEvent(fields, client), repo.root, lambda: Norn(repo.root))
        return json.dumps(answerer.answer(may_allow=may_allow), ensure_ascii=False)

    return answer


def test_an_event_never_has_another_clients_rights(repo, send, monkeypatch):
    repo.remember(PRIVATE, scope="private", pinned=True)
    repo.norn.set_access("default", scopes="team")
    for favoured in MARKS:
        repo.norn.set_access(favoured, scopes="team,private")
        for client, (fields, variable) in MARKS.items():
            with monkeypatch.context() as patch:
                patch.setenv(variable or "UNUSED", str(repo.root))
                reply = send("UserPromptSubmit", session_id=favoured, prompt="desk window", **fields)
            assert (PRIVATE in reply) == (client == favoured), (client, favoured)
        repo.norn.set_access(favoured, scopes="team")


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


def test_each_reply_has_its_clients_shape(send):
    briefing = json.loads(send("SessionStart", "copilot"))["additionalContext"]
    assert PIN in briefing and "call `recall`" in briefing
    assert f"› {PIN}" in send("SessionStart", "gemini")
    for client in ("vscode", "devin"):
        for number in range(4):
            send("PostToolUse", client, tool_name="edit", tool_input={"filePath": f"{number}.py"})
    assert json.loads(send("Stop", "vscode"))["hookSpecificOutput"]["decision"] == "block"
    assert json.loads(send("Stop", "devin"))["decision"] == "block"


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


def test_an_unlinked_file_is_passed_over_without_the_store_until_that_changes(repo, send):
    def read(name):
        event = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": name}}
        command = [sys.executable, "-X", "importtime", *NORN[1:], "hook"]
        done = subprocess.run(command, input=json.dumps(event), cwd=repo.root, capture_output=True, text=True)
        return done.stdout, "sqlite3" in done.stderr

    repo.write("old.py", "def settle(batch):\n    return sum(batch) + len(batch) * 3\n")
    repo.write("other.py", "")
    repo.remember("Settling is idempotent.", links=["old.py::settle"])
    repo.commit()
    (repo.root / "old.py").rename(repo.root / "moved.py")
    repo.write("old.py", "")
    assert read("other.py") == ("", True)
    assert read("other.py") == ("", False)
    assert LINKED in read("pay.py")[0] and "idempotent" in read("moved.py")[0]
    repo.remember("Keep it empty.", links=["other.py"])
    assert "Keep it empty." in read("other.py")[0]
