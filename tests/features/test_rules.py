"""Rules and triggers: how they are stored, and when they fire."""

import pytest

from norn_tui import NornError
from norn_tui.core.git.added import added_by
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
