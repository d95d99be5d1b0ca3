"""`norn init` on a terminal, `norn uninstall`, and the help that a newcomer reads."""

import re
import sys
from pathlib import Path

import pytest
from support import Repo, run, run_at_a_terminal

needs_a_terminal = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals.")
RULES = "# Rules\n\n- Never deploy on a Friday.\n- Format all code with ruff.\n"


@pytest.fixture
def fresh(tmp_path):
    """A repository without Norn, on a machine with Claude Code."""
    (Path.home() / ".claude").mkdir(exist_ok=True)
    (tmp_path / "fresh").mkdir()
    repo = Repo(tmp_path / "fresh")
    repo.git("init", "-q")
    repo.write("AGENTS.md", RULES)
    repo.commit()
    return repo


@needs_a_terminal
def test_init_walks_through_connecting_importing_and_seeding(fresh):
    shown = run_at_a_terminal("init", cwd=fresh.root, typed="y\n" * 12)
    assert "Connect claude-code? It changes .mcp.json" in shown and "Import 2 memories?" in shown
    assert "Norn is ready, with 2 memories." in shown and "`norn seed`" in shown
    assert (fresh.root / ".mcp.json").exists()
    assert Repo(fresh.root).texts() == ["Format all code with ruff.", "Never deploy on a Friday."]


@needs_a_terminal
def test_a_step_that_is_declined_changes_nothing(fresh):
    run_at_a_terminal("init", cwd=fresh.root, typed="n\n" * 12)
    assert fresh.git("status", "--porcelain").stdout == "?? .norn/\n"
    assert Repo(fresh.root).texts() == []


def test_without_a_terminal_it_asks_nothing_and_names_the_steps(fresh):
    said = fresh.cli("init").stdout
    assert "norn connect" in said and "norn import AGENTS.md" in said and "norn seed" in said
    assert fresh.git("status", "--porcelain").stdout == "?? .norn/\n"


def test_one_command_makes_a_teammates_clone_ready(fresh, tmp_path):
    fresh.cli("init", "--yes")
    Repo(fresh.root).share()
    fresh.git("clone", "-q", fresh.root, tmp_path / "theirs")
    theirs = Repo(tmp_path / "theirs")
    assert "Norn is ready, with 2 memories." in theirs.cli("init", "--yes").stdout
    assert "merge-driver" in theirs.git("config", "merge.norn.driver").stdout
    assert theirs.git("status", "--porcelain").stdout == ""


def test_uninstall_leaves_only_the_memories(fresh):
    config = (fresh.root / ".git" / "config").read_text()
    fresh.cli("init", "--yes", "--hooks")
    fresh.cli("remember", "--private", "My sandbox is the third.")
    said = fresh.cli("uninstall").stdout
    assert fresh.git("status", "--porcelain", "--ignored").stdout == "?? .norn/\n"
    assert (fresh.root / ".git" / "config").read_text() == config
    assert not (fresh.root / ".git" / "hooks" / "pre-commit").exists()
    assert len(Repo(fresh.root).texts()) == 3
    assert all(str(path) in said for path in fresh.json("uninstall")["kept"].values())
    assert "Norn had nothing" in fresh.cli("uninstall").stdout


def test_uninstall_leaves_what_the_repositorys_other_projects_need(repo):
    def has_driver():
        return bool(repo.git("config", "--get-regexp", "norn", check=False).stdout)

    (repo.root / "my web").mkdir()
    web = Repo(repo.root / "my web")
    for project in (web, repo):
        project.norn.init(project.root, hooks=True)
        project.connect("gemini")
    assert "The merge driver stays, as Norn is also in ./my web." in repo.cli("uninstall").stdout
    assert has_driver() and "my web" in (repo.root / ".git/hooks/pre-commit").read_text()
    assert (Path.home() / ".gemini/policies/norn.toml").exists()
    repo.norn.init()
    web.norn.uninstall()
    assert has_driver()
    repo.norn.uninstall()
    assert not has_driver() and not (repo.root / ".git/hooks/pre-commit").exists()


def test_uninstall_names_what_is_connected_for_every_project(repo):
    repo.cli("connect", "claude-code", "--user")
    assert "Still connected for every project: claude-code" in repo.cli("uninstall").stdout
    repo.cli("uninstall", "--user")
    assert repo.json("uninstall")["stillConnected"] == []


def test_help_leads_with_daily_use_and_hides_the_plumbing():
    shown = run("--help").stdout
    daily = re.findall(r"^  (\w+) ", shown.partition("Every day:")[2].partition("\n\n")[0], re.M)
    assert " ".join(daily) == "remember recall list show edit forget status confirm drop export"
    assert not re.search(r"\b(merge-driver|hook|serve|engine)\b", shown)


@pytest.mark.parametrize(
    ("typed", "meant"), [("add", "remember"), ("search", "recall"), ("rm", "forget"), ("Remeber", "remember")]
)
def test_a_wrong_word_is_answered_with_the_right_one(typed, meant):
    assert f"Did you mean `norn {meant}`?" in run(typed, "x", status=2).stderr
