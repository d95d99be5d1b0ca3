"""The command line's contract: its JSON, its exit codes and what reaches the terminal."""

import json
import os

import pytest
from support import run

from norn_tui.features.browsing import browse


def test_a_memorys_life_in_json(repo):
    options = ("--kind", "Decision", "--tags", "b,a", "--project", "api", "--pin", "--confidence", "0.9")
    created = repo.json("remember", "Deploy from main", *options, "--expires", "2099-01-01")
    memory = created["memory"]
    assert (created["outcome"], created["related"]) == ("created", [])
    expected = {"kind": "decision", "tags": ["a", "b"], "project": "api", "pinned": True, "confidence": 0.9}
    assert (expected | {"scope": "team", "flags": ["unshared"]}).items() <= memory.items()
    short = memory["id"][:4]
    assert repo.json("list", "--tag", "a", "--kind", "decision") == [repo.json("show", short)] == [memory]
    assert repo.json("list", "--scope", "private") == []
    found = repo.json("recall", "deploy", "--project", "api", "--why")
    assert (found["mode"], found["omitted"], found["results"][0]["id"]) == ("keyword", 0, memory["id"])
    assert found["results"][0]["score"] > 0 and found["results"][0]["why"]
    (edited,) = repo.json(
        "edit", short, "--content", "Deploy from tags", "--tags", "", "--no-pin", "--expires", ""
    )
    assert (edited["content"], edited["tags"]) == ("Deploy from tags", [])
    assert not {"pinned", "expiresAt"} & edited.keys()
    for command in ("forget", "restore", "confirm"):
        assert [each["id"] for each in repo.json(command, short)] == [memory["id"]]
    assert repo.json("move", short, "private")[0]["scope"] == "private"
    assert repo.json("stats")["scopes"] == {"private": 1}


@pytest.mark.parametrize(
    "command",
    [
        "init",
        "status",
        "check",
        "diff",
        "log",
        "stats",
        "doctor",
        "export",
        "import",
        "trash",
        "projects",
        "engine status",
    ],
)
def test_json_and_the_folder_go_before_or_after_any_command(repo, command):
    repo.remember("Something")
    assert json.loads(run(*command.split(), "--json", "-C", repo.root).stdout) is not None
    assert run("-C", repo.root, *command.split()).stdout.strip()


def test_text_from_stdin_and_text_that_looks_like_an_option(repo):
    repo.cli("remember", "-", stdin="\ufeffLine one\r\nLine two\r\n")
    repo.cli("remember", "-1 means no limit")
    assert repo.texts() == ["-1 means no limit", "Line one\nLine two"]


def test_text_survives_a_locale_without_utf8(repo):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    repo.cli("remember", "Größe 大小", "--tags", "ü", env=environment)
    assert "Größe 大小" in repo.cli("list", "--tag", "ü", env=environment).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["remember", "  "], "empty"),
        (["remember", "x" * 100_001], "100,000"),
        (["remember", "a\udcff"], "Unicode"),
        (["remember", "x", "--expires", "01/02/2027"], "ambiguous"),
        (["remember", "x", "--confidence", "2"], "0 to 1"),
        (["remember", "x", "--replaces", "ffff"], "No memory"),
        (["remember", "x", "--link", "../outside"], "outside"),
        (["forget", ""], "too short"),
        (["forget", "abcd"], "ambiguous"),
        (["forget", "abcd1", "ffff"], "No memory"),
        (["edit", "abcd1"], "change nothing"),
        (["edit", "abcd1", "--content", ""], "empty"),
        (["restore", "abcd1"], "not forgotten"),
        (["recall", " "], "empty"),
        (["list", "--scope", "public"], "not a scope"),
        (["-C", "missing", "list"], "not a folder"),
        (["undo"], "nothing to undo"),
        (["tui"], "terminal"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_input_names_its_cause_and_changes_nothing(repo, arguments, cause):
    repo.write_records([{"id": "abcd1", "content": "One"}, {"id": "abcd2", "content": "Two"}])
    before = repo.norn.run(browse.overview).revision
    failed = repo.cli("--json", *arguments, status=1)
    assert cause in failed.stderr and failed.stdout == ""
    assert repo.norn.run(browse.overview).revision == before


@pytest.mark.parametrize(
    "arguments", ["nonsense", "remember", "remember x --private --global", "recall x --limit 0"]
)
def test_bad_usage_exits_with_2(repo, arguments):
    assert "Usage" in repo.cli(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    "command", ["list", "show abcd", "recall red", "status", "diff", "stats", "--json list", "forget abcd"]
)
def test_escape_sequences_never_reach_the_terminal(repo, command):
    nasty = "red \x1b]0;title\x07 \x9b31m \u202e \r"
    repo.write_records(
        [{"id": "abcd", "content": nasty + "x", "kind": nasty, "tags": [nasty], "author": nasty, nasty: 1}]
    )
    output = repo.cli(*command.split()).stdout
    assert "red" in output and not set(output) & set("\x1b\x07\x9b\u202e")


def test_shell_completion_offers_commands_and_ids(repo):
    memory_id = repo.remember("Use uv")
    assert "_NORN_COMPLETE" in run("completion", "zsh").stdout
    for words, expected in (("norn reme", "remember"), ("norn show " + memory_id[:2], memory_id[:8])):
        asking = {"_NORN_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert expected in repo.cli(env=os.environ | asking).stdout
