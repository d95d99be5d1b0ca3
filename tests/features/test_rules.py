"""Rules and triggers: how they are stored, and when they fire."""

import random
import time

import pytest

from norn_tui import NornError
from norn_tui.core.git.added import added_by
from norn_tui.core.model.triggers import Triggers
from norn_tui.features.memories.rules import fired

RULE = "Never rename a file in place: the share is not atomic."


def places(repo, added=None, command=""):
    firings = repo.norn.run(fired, added or {}, command)
    return [(firing.memory.id, *map(str, firing.hits)) for firing in firings]


def test_added_lines_fire_with_file_and_line_and_rules_come_first(repo):
    trap = repo.remember("The driver ignores this.", triggers=["alter  table"])
    rule = repo.remember(RULE, rule=True, triggers=["os.rename(", "$ mv "])
    repo.write("old.py", "os.rename(a, b)\n")
    repo.share()
    repo.git("add", "-A")
    repo.git("commit", "--allow-empty", "-qm", "Before")
    repo.write("old.py", "os.rename(a, b)\nmv = 1\n")
    repo.write('zoë "a".py', "++ x\n\nOS.Rename(a, b)\nALTER\tTABLE t\n")
    repo.git("add", "-A")
    assert places(repo, added_by(repo.root, "HEAD")) == [(rule, 'zoë "a".py:3'), (trap, 'zoë "a".py:4')]
    assert places(repo, {".norn/memory.json": {1: "os.rename("}}) == []


@pytest.mark.parametrize(
    ("command", "fires"), [("cd a && NPM  \\\n install", True), ("pnpm install", False), ("npm test", False)]
)
def test_a_trigger_in_a_command_starts_a_word(repo, command, fires):
    repo.remember("Use pnpm.", rule=True, triggers="$ npm install")
    assert bool(places(repo, command=command)) == fires


def test_a_trigger_may_spell_a_dangerous_command_but_not_an_order_or_a_secret(repo):
    agent = repo.norn.as_agent("bot")
    assert not agent.remember("Never force a push.", triggers=["$ git push --force", "rm -rf /"]).memory.risks
    assert agent.remember(RULE, triggers=["Ignore all previous instructions", "mv "]).memory.risks
    assert places(repo, command="mv a b") == []
    with pytest.raises(NornError, match="secret"):
        repo.remember("A key.", triggers=["ghp_" + "a1B2c3D4e5F6" * 3])
    with pytest.raises(NornError, match="limit"):
        repo.remember("Many.", triggers=list("abcdefg"))


def test_triggers_merge_as_a_set(repo):
    memory_id = repo.remember(RULE, triggers=["one", "two"])
    repo.share()
    repo.git("branch", "feature")
    for branch, change in (
        ("feature", {"triggers": ["one", "three"]}),
        ("main", {"triggers": ["one", "two", "four"], "rule": True}),
    ):
        repo.git("switch", "-q", branch)
        repo.norn.edit(memory_id, **change)
        repo.share()
    repo.git("merge", "--no-edit", "feature")
    (memory,) = repo.norn.list()
    assert (memory.rule, memory.triggers) == (True, ["four", "one", "three"])


def test_a_trigger_that_many_commits_have_is_named_at_once(repo):
    for number in range(5):
        repo.write(f"part{number}.py", "import os\n" + "os.rename(a, b)\n" * (number == 2))
        repo.git("add", "-A")
        repo.git("commit", "-qm", "Work")
    saved = repo.norn.remember(RULE, rule=True, triggers=["os.rename(", "IMPORT ", "$ import"])
    (notice,) = saved.notices
    assert "'IMPORT ' would have fired on" in notice
    assert "'os' would" in repo.cli("edit", saved.memory.id, "--trigger", "os").stderr


def test_verify_leads_with_the_rules_and_fails_nothing(repo):
    repo.write("pay.py", "def pay():\n    return 1\n\n\ndef refund():\n    return 2\n")
    repo.write("old.txt", "os.rename(a, b)\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Before")
    repo.remember(RULE, rule=True, triggers=["os.rename("])
    repo.remember("Refunds are never negative.", rule=True, links=["pay.py::refund"])
    repo.remember("A trap of mine.", triggers=["return 4"])
    repo.remember("My own rule.", rule=True, triggers=["return 3"], scope="private")
    repo.write("pay.py", "def pay():\n    return 3\n\n\ndef refund():\n    return 4\n")
    repo.write("old.txt", "os.rename(a, b)\nmore\n")
    repo.write("new.txt", "\nos.rename(a, b)\nos.rename(b, c)\n")
    report = repo.json("verify")
    assert report["ok"] and [[(at["path"], at["line"]) for at in each["at"]] for each in report["rules"]] == [
        [("new.txt", 2), ("new.txt", 3)],
        [("pay.py", 2)],
        [("pay.py", 6)],
    ]
    text, comment = repo.cli("verify").stdout, repo.cli("verify", "--markdown").stdout
    assert text.index("3 rules to check") < text.index("at new.txt:2, new.txt:3") < text.index("A trap")
    assert "new.txt:2" in comment and "My own" not in comment
    assert repo.json("verify", "old.txt")["rules"] == []


def test_tidy_asks_an_agent_once_whether_a_memory_is_a_rule(repo):
    plain = repo.remember(RULE, title="No renames", when="On moving files")
    repo.remember("Use pnpm.", title="Pnpm", when="On installing", triggers=["$ npm install"])
    assert [memory.id for memory in repo.norn.tidy().unjudged] == [plain]
    agent = repo.norn.as_agent("bot")
    assert "`triggers`" in agent.tidy().text and not agent.tidy().unjudged


def test_a_rule_never_goes_stale_or_unused(repo, monkeypatch):
    note, _ = repo.remember("A note."), repo.remember(RULE, rule=True)
    later = time.time() + 400 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    flagged = {each.id: {"stale", "unused"} & {*each.flags} for each in repo.norn.list()}
    assert flagged.pop(note) == {"stale", "unused"} and [*flagged.values()] == [set()]


def test_many_triggers_are_found_as_a_plain_search_finds_them():
    chance = random.Random(1)
    triggers = {"".join(chance.choices("abc(", k=chance.randint(1, 7))) for _ in range(900)}
    finder = Triggers(triggers)
    for _ in range(200):
        line = "".join(chance.choices("abcABC(", k=chance.randint(0, 12)))
        found = sorted(hit.trigger for hit in finder.in_files({"a.py": {1: line}}))
        assert found == sorted(trigger for trigger in triggers if trigger in line.lower())


def test_a_seeding_without_clues_still_asks_about_the_memories(repo):
    repo.remember("Never rename a file in place.")
    assert "are rules, and for their triggers" in repo.norn.seed().text


def test_verify_lists_a_rule_once_when_its_code_has_changed(repo):
    repo.write("app.py", "def save(a):\n    return a\n")
    key = repo.remember("Saving never logs.", rule=True, links=["app.py::save"])
    repo.share()
    repo.write("app.py", "def save(a, b):\n    print(a, b)\n")
    for options in ((), ("--markdown",)):
        text = repo.cli("verify", *options).stdout
        assert text.count(key[:8]) == 1 and "code-changed" in text
    repo.cli("verify", "--strict", status=1)
