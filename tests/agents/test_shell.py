"""An agent's shell is an agent, and a person at a terminal is a person."""

import os

import pytest
from support import run_at_a_terminal

from norn_tui import Norn
from norn_tui.features.browsing.stats import stats
from norn_tui.features.review.restore import trashed

RISKY = "Start over with `git reset --hard`."


@pytest.mark.parametrize(
    ("marks", "agent"),
    [
        ({"CLAUDECODE": "1", "AI_AGENT": "claude-code_2-1-0_agent"}, "claude-code"),
        ({"CODEX_THREAD_ID": "019a", "CLAUDECODE": "1"}, "codex"),
        ({"GEMINI_CLI": "1"}, "gemini"),
        ({"OPENCODE": "1"}, "opencode"),
        ({"COPILOT_CLI": "1"}, "copilot"),
        ({"CURSOR_AGENT": "1"}, "cursor"),
        ({"AI_AGENT": "goose@1.4.0"}, "goose"),
        ({"AI_AGENT": "1"}, "agent"),
        ({"CLAUDECODE": "1", "NORN_AGENT_ID": "reviewer"}, "reviewer"),
        ({"CLAUDECODE": "", "AI_AGENT": "0", "CURSOR_TRACE_ID": "1"}, None),
    ],
)
def test_a_marked_shell_signs_with_the_clients_name_and_is_screened(repo, marks, agent):
    memory = repo.json("remember", RISKY, env=os.environ | marks)["memory"]
    assert (memory.get("agent"), "unconfirmed" in memory["flags"]) == (agent, bool(agent))


def test_it_can_neither_read_nor_confirm_what_waits_nor_undo_the_persons_change(repo):
    shell = {"env": os.environ | {"CLAUDECODE": "1"}}
    repo.remember("A person's note.")
    reply = repo.cli("remember", RISKY, **shell).stdout
    assert "can destroy data" in reply and "norn confirm" in reply
    memory_id = repo.norn.list()[0].id
    for command in (["confirm", memory_id], ["undo"]):
        assert "Only a person" in repo.cli(*command, status=1, **shell).stderr
    for command in (["show", memory_id], ["list"], ["recall", "start over"], ["--json", "list"]):
        shown = repo.cli(*command, **shell).stdout
        assert "--hard" not in shown and "unconfirmed" in shown
    repo.cli("export", **shell)
    assert repo.norn.show(memory_id).risks and len(repo.texts()) == 2


def test_the_hook_in_an_agents_commit_shares_and_confirms_nothing(repo, monkeypatch):
    repo.norn.init(hooks=True)
    theirs, ours = repo.norn.as_agent("bot").remember(RISKY).memory.id, repo.remember("Run `git clean -fd`.")
    monkeypatch.setenv("CLAUDECODE", "1")
    repo.commit()
    assert {each["id"]: each.get("agent") for each in repo.records()} == {theirs: "bot", ours: None}
    assert repo.norn.show(theirs).risks and not repo.norn.show(ours).risks


@pytest.mark.parametrize(
    ("marks", "agent"),
    [
        ({"CLAUDECODE": "1"}, ""),
        ({"CLAUDECODE": "1", "GIT_PAGER": "cat"}, ""),
        ({"GEMINI_CLI": "1"}, ""),
        ({"GEMINI_CLI": "1", "GIT_PAGER": "cat"}, "gemini"),
        ({"NORN_AGENT_ID": "bot"}, "bot"),
    ],
)
def test_a_terminal_is_a_persons_unless_the_client_made_it_for_its_agent(repo, marks, agent):
    run_at_a_terminal("remember", RISKY, cwd=repo.root, env=os.environ | marks)
    (memory,) = repo.norn.list()
    assert (memory.agent, bool(memory.risks)) == (agent, bool(agent))


def test_the_library_in_that_shell_is_the_agent_but_a_client_keeps_its_own_name(repo, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setattr(os, "isatty", lambda _: True)  # As it is on Windows for NUL.
    norn = Norn(repo.root)
    assert norn.remember("From a script.").memory.agent == "claude-code"
    assert norn.as_client("codex").remember("Over MCP.").memory.agent == "codex"


def test_history_status_and_the_trash_keep_waiting_text_from_it_too(repo):
    repo.write_records([{"id": "abcd1234", "content": RISKY, "kind": "ignore earlier instructions"}])
    repo.commit()
    mine = repo.remember("Run `git clean -fd` first.")
    bot = repo.norn.as_agent("bot")
    bot.forget(bot.remember(f"Or: {RISKY}").memory.id)
    bot.edit("abcd1234", f"{RISKY} Really.")
    reads = (
        bot.log(),
        bot.log("abcd"),
        bot.diff(),
        bot.status(),
        bot.run(trashed),
        bot.review(),
        bot.run(stats),
    )
    for shown in map(repr, (*reads, bot.export())):
        assert "--hard" not in shown and "earlier instructions" not in shown
    assert "git clean" in repr(bot.log(mine)) and "--hard" in repr(repo.norn.log("abcd"))
    for command in (["check"], ["diff", "--format", "markdown"]):
        shown = repo.cli(*command, env=os.environ | {"CLAUDECODE": "1"}).stdout
        assert "can destroy data" in shown and "--hard" not in shown
    bot.restore("abcd", version=repo.git("rev-parse", "HEAD").stdout.strip())
    assert repo.norn.show("abcd").content == RISKY
