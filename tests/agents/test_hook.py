"""`norn hook`, run as the clients run it."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import NORN, run

from norn_tui.features.access import set_limits
from norn_tui.features.memories import reading

PIN = "Money is counted in cents."
NOTE = "Webhook retries back off exponentially."
PROMPT = "change the webhook retries"


@pytest.fixture(autouse=True)
def notes(repo):
    """With the long one, the store does not fit a briefing, which then has titles."""
    texts = (NOTE, "Lunch is at noon.", "The office has plants. " * 500)
    repo.write_records([{"content": PIN, "pinned": True}, *({"content": text} for text in texts)])


def test_a_conversation_hears_each_memory_once_until_it_is_compacted(hook):
    assert PIN in hook("SessionStart", source="startup")
    reminder = hook("UserPromptSubmit", prompt=PROMPT)
    assert NOTE in reminder and "Lunch" not in reminder
    assert hook("UserPromptSubmit", prompt=PROMPT) == ""
    assert hook("UserPromptSubmit", prompt="money in cents") == ""
    assert PIN not in hook("SessionStart", source="resume")
    assert NOTE in hook("UserPromptSubmit", prompt=PROMPT, session="two")
    assert PIN in hook("SessionStart", source="compact")
    assert NOTE in hook("UserPromptSubmit", prompt=PROMPT)


def test_an_agent_that_got_no_start_event_is_briefed_once_at_its_first_event(hook):
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
    assert PIN in hook("PostToolUse", briefed=False, **read)
    assert hook("PostToolUse", **read) == hook("UserPromptSubmit", prompt="money in cents") == ""
    assert PIN in hook("UserPromptSubmit", prompt="paint the shed", session="two", briefed=False)
    assert hook("SessionStart", source="new", session="two") == ""
    assert hook("UserPromptSubmit", prompt="paint the shed", session="", briefed=False) == ""


def test_an_edited_memory_is_news_again(repo, hook):
    key = repo.remember("The queue depth alarm is at 500.")
    assert "500" in hook("UserPromptSubmit", prompt="queue depth alarm")
    repo.norn.edit(key, "The queue depth alarm is at 900.")
    assert "900" in hook("UserPromptSubmit", prompt="queue depth alarm")


def test_it_is_quiet_when_nothing_is_relevant_and_logs_no_prompt(repo, hook):
    assert hook("UserPromptSubmit", prompt="paint the bicycle shed") == ""
    key = repo.remember("Fix it in the generator, never in its output.")
    assert hook("UserPromptSubmit", prompt="OK, fix it") == hook("Stop") == ""
    hook("UserPromptSubmit", prompt=PROMPT)
    assert [(event.agent, event.cause) for event in repo.norn.run(reading.activity, 1)] == [
        ("claude-code", "prompt")
    ]
    repo.norn.forget(key)
    repo.write_records([])
    assert hook("SessionStart") == ""


def test_a_prompt_brings_at_most_a_few(repo, hook):
    repo.write_records([{"content": f"Webhook retries in {city} are slow."} for city in "ABCDEFGH"])
    assert hook("UserPromptSubmit", prompt="webhook retries slow").count("Webhook") == 3


def test_parallel_hooks_do_not_repeat_each_other(repo):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": PROMPT})
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda _: repo.cli("hook", stdin=event).stdout, range(4))
    assert "".join(replies).count(NOTE) == 1


def test_a_cd_to_a_place_without_memories_keeps_the_project(repo, hook, home, monkeypatch):
    def is_reminded(folder):
        return NOTE in hook("UserPromptSubmit", prompt=PROMPT, cwd=str(folder), session=None)

    for name in ("library", "repo/clone"):
        repo.git("init", "-q", folder := repo.root.parent / name)
        repo.git("-C", folder, "commit", "-qm", "Start", "--allow-empty")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "../library", "vendor/my library")
    (inside := repo.root / "vendor/my library/src").mkdir()
    assert is_reminded(inside) and not is_reminded(repo.root / "clone")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    assert all(map(is_reminded, (inside, repo.root / "clone", home)))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(inside.parent))  # The server works on the submodule too.
    assert not is_reminded(inside)


def test_a_file_brings_its_memories_the_first_time(repo, hook, tmp_path):
    repo.write("src/pay.py", "LIMIT = 1\n")
    repo.remember("The limit protects the ledger.", links=["src/pay.py"])
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.root / "src/pay.py")}}
    assert "ledger" in hook("PostToolUse", **read)
    assert hook("PostToolUse", **read) == ""
    assert "ledger" in hook("PostToolUse", agent_id="subagent", **read)
    assert hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(tmp_path / "other.py")}) == ""
    patch = {"command": "*** Begin Patch\n*** Update File: pay.py\n@@\n+x\n*** End Patch"}
    fields = {"cwd": str(repo.root / "src"), "tool_name": "apply_patch", "tool_input": patch}
    assert "ledger" in hook("PostToolUse", "--client=codex", **fields)


def test_unconfirmed_memories_are_never_brought(repo, hook):
    repo.write("seed.py", "")
    text = "Seed the database with `make seed --fresh`, after `git reset --hard`."
    key = repo.norn.as_client("codex").remember(text, links=["seed.py"], pinned=True).memory.id
    assert text not in hook("SessionStart")
    notice = hook("UserPromptSubmit", prompt="seed the database")
    assert key[:8] in notice and "make seed" not in notice
    assert hook("PostToolUse", tool_name="Read", tool_input={"file_path": "seed.py"}) == ""
    repo.norn.confirm(key)
    assert text in hook("UserPromptSubmit", prompt="seed the database")


def test_gemini_is_briefed_again_after_a_real_compression(hook):
    assert PIN in hook("SessionStart", "--client", "gemini")
    assert hook("PreCompress", trigger="auto") == hook("BeforeAgent", prompt="go on") == ""
    assert hook("PreCompress", trigger="manual") == ""
    assert PIN in hook("BeforeAgent", prompt="go on")
    assert hook("BeforeAgent", prompt="go on") == ""


def test_cursor_is_answered_in_its_dialect_and_under_its_rights(repo, home):
    def send(name, **fields):
        event = {"hook_event_name": name, "conversation_id": "c", "workspace_roots": [str(repo.root)]}
        return json.loads(run("hook", stdin="\ufeff" * 2 + json.dumps(event | fields), cwd=home).stdout)

    repo.remember("My own pin.", scope="private", pinned=True)
    repo.norn.run(set_limits, "cursor", {"scopes": "team"})
    briefing = send("sessionStart")["additional_context"]
    assert PIN in briefing and "My own" not in briefing
    reply = send("beforeSubmitPrompt", prompt=PROMPT)
    assert reply["continue"] and NOTE in reply["additional_context"]


def test_what_the_client_loads_itself_is_left_out(repo, hook):
    repo.write("AGENTS.md", "# Rules\n\nFeature flags expire after one quarter.\n")
    repo.import_files([repo.root / "AGENTS.md"])
    ask = {"prompt": "when do feature flags expire"}
    assert hook("UserPromptSubmit", "--client", "codex", **ask) == ""
    assert hook("UserPromptSubmit", **ask) == ""  # Without a CLAUDE.md, Claude Code loads it too.
    repo.write("CLAUDE.md", "Be brief.\n")
    assert "one quarter" in hook("UserPromptSubmit", **ask)
    repo.write("CLAUDE.md", "See @AGENTS.md.\n")
    assert hook("UserPromptSubmit", session="two", **ask) == ""


FLAGS = "# Rules\n\nFeature flags expire after one quarter.\n"


@pytest.mark.parametrize(
    ("client", "files", "is_loaded"),
    [
        ("codex", {"src/AGENTS.md": FLAGS}, False),
        ("codex", {"AGENTS.md": FLAGS + f"\n<!-- {'.' * 33_000} -->\n"}, False),
        ("codex", {"AGENTS.md": FLAGS, "AGENTS.override.md": "Be brief."}, False),
        ("codex", {"docs/flags.md": FLAGS, "AGENTS.md": "See @docs/flags.md"}, False),
        ("gemini", {"docs/flags.md": FLAGS, "GEMINI.md": "See @docs/flags.md"}, True),
        ("claude-code", {"docs/flags.md": FLAGS, "CLAUDE.md": "Type `cat @docs/flags.md`"}, False),
        ("claude-code", {".claude/rules/a.md": FLAGS}, True),
        ("claude-code", {".claude/rules/a.md": "---\npaths: [src/**]\n---\n" + FLAGS}, False),
        ("cursor", {".cursor/rules/a.mdc": "\ufeff---\r\nalwaysApply: true\r\n---\r\n" + FLAGS}, True),
        ("cursor", {".cursor/rules/a.mdc": "---\nalwaysApply: false\n---\n" + FLAGS}, False),
        ("cursor", {".cursor/rules/a.md": FLAGS}, False),
    ],
)
def test_a_rule_is_given_unless_the_client_is_sure_to_have_it(repo, reply_to, client, files, is_loaded):
    for name, text in files.items():
        repo.write(name, text)
    repo.import_files([repo.root / next(iter(files))])
    reply = reply_to("UserPromptSubmit", "--client", client, prompt="when do feature flags expire")
    assert ("Feature flags" not in str(reply)) == is_loaded


def test_a_loaded_documents_rule_still_reaches_a_subagent_and_comes_once_corrected(repo, hook):
    repo.write("CLAUDE.md", FLAGS)
    repo.import_files([repo.root / "CLAUDE.md"])
    ask = {"prompt": "when do feature flags expire"}
    assert "one quarter" in hook("UserPromptSubmit", agent_id="explorer", **ask)
    repo.norn.edit(repo.norn.recall("flags").results[0].memory.id, "Feature flags expire after a month.")
    assert "a month" in hook("UserPromptSubmit", **ask)


def test_an_edited_document_is_imported_again_only_on_request(repo, hook):
    repo.write("AGENTS.md", "# Rules\n\nFeature flags expire after one quarter.\n")
    repo.import_files([repo.root / "AGENTS.md"])
    repo.write("AGENTS.md", "# Rules\n\nFeature flags expire after two quarters.\n")
    touched = {"tool_input": {"file_path": str(repo.root / "AGENTS.md")}}
    assert hook("PostToolUse", tool_name="Edit", **touched) == ""
    hook("PostToolUse", "--refresh-documents", tool_name="Read", **touched)
    assert "one quarter" in "".join(repo.texts())
    hook("PostToolUse", "--refresh-documents", tool_name="Edit", **touched)
    assert "two quarters" in "".join(repo.texts()) and "one quarter" not in "".join(repo.texts())


def test_a_briefing_stays_under_the_clients_limit(repo, hook):
    repo.write(".norn/config.toml", "budget = 100000\n")
    repo.write_records([{"content": f"Rule {n} " + "word " * 200, "pinned": True} for n in range(50)])
    assert 5000 < len(hook("SessionStart")) < 10_000


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["hook"], b""),
        (["hook", "--nonsense", "extra", "--client"], b"\xff\x00{"),
        (["--json", "-C", "nowhere", "hook"], b'{"hook_event_name": "SessionStart"}'),
        (["--nonsense", "hook"], b"[" * 100_000),
        (["hook"], b'{"hook_event_name": "PostToolUse", "tool_input": {"file_path": 7}, "cwd": []}'),
        (["hook"], b'{"hook_event_name": "UserPromptSubmit", "prompt": "\\ud800 \\u0000 \\" OR *"}'),
    ],
    ids=range(6),
)
def test_it_exits_0_and_adds_nothing_whatever_it_is_given(repo, arguments, stdin):
    done = subprocess.run([*NORN, *arguments], input=stdin, cwd=repo.root, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"Traceback" not in done.stderr


def test_a_broken_store_is_named_on_stderr(repo):
    repo.file.write_text("{broken")
    done = repo.cli("hook", stdin='{"hook_event_name": "SessionStart"}')
    assert done.stdout == "" and "memory.json" in done.stderr


def test_a_prompt_loads_nothing_slow(repo):
    time.sleep(0.05)  # Until then, a file counts as still changing.
    repo.norn.list()  # The first call after git's index has changed asks git for new packages.
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": PROMPT})
    command = [sys.executable, "-X", "importtime", *NORN[1:], "hook"]
    done = subprocess.run(command, input=event, cwd=repo.root, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert NOTE in done.stdout and "sqlite3" in loaded
    assert not loaded & {"click", "mcp", "git", "filelock", "numpy", "textual", "lancedb", "fastembed"}


def test_of_a_workspaces_folders_the_one_with_memories_is_briefed(repo, home):
    repo.remember("Money is counted in cents.", pinned=True)
    event = {"hook_event_name": "sessionStart", "workspace_roots": [str(home), str(repo.root)]}
    assert "cents" in run("hook", stdin=json.dumps(event)).stdout


def test_a_patch_may_come_as_a_list_of_arguments(repo, hook):
    repo.write("pay.py", "")
    repo.remember("Money is counted in cents.", links=["pay.py"])
    patch = {"command": ["apply_patch", "*** Begin Patch\n*** Update File: pay.py\n*** End Patch"]}
    assert "cents" in hook("PostToolUse", tool_name="apply_patch", tool_input=patch)
