"""An agent is told of a rule in its briefing, after its edit, and before its command."""

import json
import os
import subprocess

import pytest

from norn_tui import Norn
from norn_tui.core import paths
from norn_tui.core.clients.hook_entries import HookEntries
from norn_tui.core.clients.table import CLIENTS
from norn_tui.features.memories.reading import activity

RULE = "Never rename a file in place: the share is not atomic."
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin"}}


@pytest.fixture
def rule(repo, hook):
    memory_id = repo.remember(RULE, title="No renames", rule=True, triggers=["os.rename("])
    repo.write("old.py", "os.rename(a, b)\nx = 1\n")
    repo.git("add", "old.py")
    repo.git("commit", "-qm", "Old")
    os.utime(repo.root / "old.py", (1, 1))
    assert RULE in hook("SessionStart", source="startup")
    return memory_id


@pytest.fixture
def after(repo, reply_to):
    """Report a tool's call, and give all of the reply as text. A shell command is really run."""

    def send(tool, **arguments):
        if tool == "Bash":
            subprocess.run(arguments["command"], shell=True, cwd=repo.root, check=True, capture_output=True)
        return json.dumps(reply_to("PostToolUse", tool_name=tool, tool_input=arguments))

    return send


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "old.py", "old_string": "replace", "new_string": "rename"}),
        ("Write", {"file_path": "old.py", "content": "os.rename(a, b)\nx = 1\nos.rename(c, d)\n"}),
        ("apply_patch", {"command": "*** Update File: old.py\n@@\n+os.rename(c, d)"}),
    ],
)
def test_an_edit_fires_once_though_the_briefing_had_the_rule(repo, rule, after, tool, arguments):
    repo.write("old.py", "os.rename(a, b)\nx = 1\nos.rename(c, d)\n")
    said = after(tool, **arguments)
    assert said.count(RULE) == 1 and "old.py:3" in said
    assert json.loads(said)["systemMessage"] == f"Norn told the agent of the rule [{rule[:8]}] No renames"
    assert after(tool, **arguments) == "null"
    (event,) = [event for event in repo.norn.run(activity) if event.action == "fired"]
    assert (event.ids, event.query, event.cause) == ([rule], "old.py:3", "edit")


@pytest.mark.parametrize(
    ("tool", "arguments", "saved", "place"),
    [
        ("Edit", {"new_string": "os.rename(c,d)"}, "os.rename(c, d)", "new.py:"),  # After a formatter.
        ("NotebookEdit", {"new_source": 'os.rename("c")'}, r'["os.rename(\"c\")"]', "new.py:"),
        ("MultiEdit", {"edits": [{"new_string": "os.rename(c)"}]}, "\nos.rename(c)", "new.py:2:"),
        ("create_file", {"content": "os.rename(c)"}, None, "new.py:"),  # An editor has yet to save it.
        ("mcp__other__insert", {"body": "os.rename(c)"}, "os.rename(c)", "new.py:1:"),
        ("Edit", {"old_string": "os.rename(c)", "new_string": "os.replace(c)"}, "os.replace(c)", None),
        ("Edit", {"old_string": "os.rename(c)", "new_string": "os.rename(c)\ny"}, "os.rename(c)\ny", None),
        ("replace", {"instruction": "No os.rename(c)", "new_string": "move(c)"}, "move(c)", None),
        ("apply_patch", {"command": "*** Update File: new.py\n os.rename(c)\n+y"}, "os.rename(c)\ny", None),
    ],
)
def test_an_edit_fires_by_the_text_that_it_adds(repo, rule, after, tool, arguments, saved, place):
    if saved:
        repo.write("new.py", saved)
    said = after(tool, file_path="new.py", **arguments)
    assert f"Rule for {place}\\n" in said if place else said == "null"


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("printf 'os.%s(c)\\n' rename > new.py", "new.py:1"),
        ("printf 'os.%s(c)\\n' rename >> old.py && git commit -qam Work", "old.py:3"),
        ("true 'os.rename(c)'", "the command"),
        ("cat > ../outside.py <<EOF\nos.rename(c)\nEOF", "the command"),
        ("echo 'os.rename(c)' > ../outside.py", "the command"),
    ],
)
def test_any_command_fires_by_what_the_tree_gained(rule, after, command, place):
    assert f"Rule for {place}" in after("Bash", command=command)


def test_what_the_agent_did_not_add_does_not_fire(repo, rule, after):
    repo.write("users.py", "os.rename(u, v)\n")
    os.utime(repo.root / "users.py", (1, 1))
    assert after("Bash", command="grep -c 'os.rename(' old.py; echo 'y = 2' >> old.py") == "null"
    assert after("Bash", command="cat > old.py <<EOF\nos.rename(a, b)\ny = 3\nEOF") == "null"
    os.utime(repo.root / "old.py", (2, 2))
    assert after("Bash", command="git commit -qam Work; git mv old.py moved.py; ls") == "null"
    repo.write("users.py", "os.rename(u, v)\ntotal = 3\n")
    assert after("Edit", file_path="users.py", new_string="total = 3") == "null"
    assert after("Bash", command="ls") == "null"


@pytest.mark.parametrize(
    ("client", "key", "value"),
    [
        ("claude-code", "permissionDecision", "deny"),
        ("gemini", "decision", "deny"),
        ("cursor", "permission", "deny"),
        ("devin", "decision", "block"),
    ],
)
def test_a_command_is_stopped_once(repo, reply_to, client, key, value):
    repo.remember("Never force a push.", rule=True, triggers=["$ git push --force"])
    assert reply_to("PreToolUse", "--client", client, session="", **PUSH) is None
    said = json.dumps(reply_to("PreToolUse", "--client", client, **PUSH))
    assert f'"{key}": "{value}"' in said and "Never force a push." in said
    reply_to("PreCompact", "--client", client)
    assert reply_to("PreToolUse", "--client", client, **PUSH) is None


@pytest.mark.parametrize("approval", ["confirm", "commit"])
def test_an_agents_rule_stops_nothing_until_a_person_has_taken_it(repo, reply_to, hook, approval):
    agent = repo.norn.as_agent("bot")
    memory_id = agent.remember("Never force a push.", rule=True, triggers=["$ git push --force"]).memory.id
    hook("SessionStart")
    assert reply_to("PreToolUse", **PUSH) is None
    assert "Never force" in json.dumps(reply_to("PostToolUse", **PUSH))
    repo.cli("confirm", memory_id) if approval == "confirm" else repo.share()
    assert reply_to("PreToolUse", **PUSH)
    agent.edit(memory_id, triggers=["$ ls"])
    assert reply_to("PreToolUse", session="two", tool_name="Bash", tool_input={"command": "ls"}) is None


def test_only_a_rule_and_only_its_command_trigger_stop(repo, reply_to):
    repo.remember("A trap.", triggers=["$ git push"])
    repo.remember("A rule.", rule=True, triggers=["--force"])
    repo.norn.as_agent("bot").remember("Mine.", scope="private", rule=True, triggers=["$ git push"])
    assert reply_to("PreToolUse", **PUSH) is None


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@pytest.mark.parametrize("client", [name for name, client in CLIENTS.items() if client.hooks])
def test_a_broken_or_missing_norn_denies_nothing(tmp_path, client):
    (tmp_path / "norn").write_text("#!/bin/sh\necho started; exit 2\n")
    (tmp_path / "norn").chmod(0o700)
    for program in ("norn", str(tmp_path / "gone/norn")):
        entries = HookEntries(CLIENTS[client], [program]).by_event()
        entry = entries.get("PreToolUse") or entries.get("preToolUse") or entries["BeforeTool"]
        env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run(
            entry.get("hooks", [entry])[0]["command"], shell=True, env=env, capture_output=True
        )
        harmless = 127 if client == "cursor" and program != "norn" else 0  # Cursor denies only on 2.
        assert (done.returncode, b"started" in done.stdout) == (harmless, program == "norn")


def test_a_norn_that_cannot_note_a_stop_makes_none(repo):
    repo.remember("Never force a push.", rule=True, triggers=["$ git push --force"])
    (paths.cache_dir() / "conversations").write_text("Not a folder")
    event = {"hook_event_name": "PreToolUse", "session_id": "one"} | PUSH
    done = repo.cli("hook", stdin=json.dumps(event))
    assert done.stdout == "" and "norn hook:" in done.stderr


def test_the_briefing_starts_with_pins_and_rules_the_folders_first(repo, hook):
    repo.write("web/app.py", "")
    repo.write("api/app.py", "")
    repo.remember("A plain convention.", kind="convention")
    repo.remember("The web's own.", rule=True, links=["web"])
    repo.remember("A pin.", pinned=True)
    for number in range(12):
        repo.remember(f"Rule {number}. " + f"word{number} " * 120, rule=True, links=["api"])
    text = hook("SessionStart", cwd=str(repo.root / "web"))
    order = ["A pin.", "The web's own.", "Rule 11. word11", "More rules, as titles", "Rule 0.", "A plain"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize(("count", "least_in_full"), [(15, 15), (50, 9)])
def test_rules_take_room_before_the_index_and_each_keeps_a_title(repo, hook, count, least_in_full):
    rules = [{"content": f"Rule {n}. {'Mind it. ' * 30}The end.", "rule": True} for n in range(count)]
    titled = [rule | {"title": f"Rule {n}."} for n, rule in enumerate(rules)]
    repo.write_records(titled + [{"content": f"Plain fact {n}."} for n in range(500)])
    text = hook("SessionStart")
    assert text.count("> Rule ") == count and text.count("The end.") >= least_in_full
    assert "Plain fact" in text and len(text) <= 6000


def test_a_file_with_many_notes_brings_a_few_and_its_rules(repo, hook):
    repo.write("big.py", "")
    notes = [{"content": f"Fact {n}. More.", "links": ["big.py"]} for n in range(20)]
    repo.write_records([*notes, {"content": "A rule.", "rule": True, "links": ["*.py"]}])
    text = hook("PostToolUse", tool_name="Read", tool_input={"file_path": "big.py"})
    assert text.count("Fact") == 6 and "A rule." in text and "14 more omitted" in text


@pytest.mark.parametrize("way", ["team", "private", "global", "pulled", "package", "new package"])
def test_a_rule_that_comes_after_a_quiet_check_stops_the_next_command(repo, reply_to, way):
    fields = {"rule": True, "triggers": ["$ git  PUSH --force"]}
    folder = repo.root / "web"
    folder.mkdir()
    if way == "package":
        Norn(folder).init(folder)
    repo.remember("A note.")
    repo.share()
    teammate = repo.clone(repo.root.with_name("teammate"))
    assert reply_to("PreToolUse", cwd=str(folder), **PUSH) is None
    if way == "pulled":
        teammate.remember("Never force a push.", **fields)
        teammate.share()
        repo.git("pull", "-q", teammate.root)
    elif way == "new package":
        Norn(folder).init(folder)
        Norn(folder).remember("Never force a push.", **fields)
    else:
        repo.remember("Never force a push.", scope="team" if way == "package" else way, **fields)
    assert "Never force a push." in json.dumps(reply_to("PreToolUse", cwd=str(folder), **PUSH))
    assert reply_to("PreToolUse", session="two", cwd=str(folder), **PUSH)


def test_the_check_before_a_harmless_command_loads_little(repo):
    repo.remember("Never force a push.", rule=True, triggers=["$ git push --force"])
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(repo.root), "tool_name": "Bash"}
    text = json.dumps(event | {"tool_input": {"command": "git push origin"}})
    profile = repo.cli("hook", stdin=text, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "norn_tui" in profile and "features.briefing" not in profile
    assert "Never force" in repo.cli("hook", stdin=json.dumps(event | PUSH)).stdout
