"""Merging, and the commands around commits."""

import os
import shutil
from pathlib import Path

import pytest
from support import Repo

from benchmarks.merging import CASES, conflict_rate
from norn_tui.core.git.setup import installed_program
from norn_tui.features.memories.edit import keep_one
from norn_tui.features.review.status import sharing


@pytest.fixture
def diverged(repo):
    """`main` and `feature` have each added a memory and edited the same one."""
    shared = repo.remember("Shared")
    repo.share()
    repo.git("branch", "feature")
    for branch in ("feature", "main"):
        repo.git("switch", "-q", branch)
        repo.remember(f"Added on {branch}")
        repo.norn.edit(shared, f"Edited on {branch}")
        repo.share(f"Work on {branch}")
    return repo


BOTH_SIDES = ["Added on feature", "Added on main", "Edited on feature", "Edited on main"]


def shorten_path(monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv(
        "PATH", os.pathsep.join(each for each in folders if not shutil.which("norn", path=each))
    )


def without_norn(repo, monkeypatch):
    """Act as if Norn had been uninstalled."""
    installed = installed_program()[0]
    for file in filter(Path.exists, (repo.root / ".git/config", repo.root / ".git/hooks/pre-commit")):
        file.write_bytes(file.read_bytes().replace(installed.encode(), b"/gone/norn"))
    shorten_path(monkeypatch)


def test_git_with_a_short_path_still_merges_and_exports(diverged, monkeypatch):
    diverged.norn.init(hooks=True)
    shorten_path(monkeypatch)
    diverged.git("merge", "--no-edit", "feature")
    diverged.remember("From a desktop client")
    diverged.git("commit", "--allow-empty", "-m", "Work")
    assert "From a desktop client" in committed(diverged)


@pytest.mark.parametrize("command", ["merge --no-edit", "rebase", "cherry-pick"])
def test_git_never_stops_and_check_fails_until_the_conflict_is_settled(diverged, command):
    diverged.git(*command.split(), "feature")
    assert diverged.texts() == BOTH_SIDES
    assert "conflict" in diverged.cli("check", status=1).stdout
    (item,) = diverged.norn.review("conflict")
    diverged.cli("settle", *(memory.id for memory in item.memories))
    diverged.norn.export()
    diverged.cli("check")
    assert len(diverged.texts()) == 3


def test_a_pair_kept_as_two_stays_settled_for_the_team(diverged, tmp_path):
    diverged.git("merge", "--no-edit", "feature")
    diverged.cli("settle", "--both", *(memory.id for memory in diverged.norn.review("conflict")[0].memories))
    diverged.share()
    clone = diverged.clone(tmp_path / "clone")
    assert clone.texts() == BOTH_SIDES
    assert clone.norn.review() == []


def test_revert_and_stash_pop_go_through_the_driver(repo):
    repo.remember("Reverted")
    repo.share()
    repo.remember("Later")
    repo.share()
    repo.remember("Stashed")
    repo.norn.export()
    repo.git("stash")
    repo.git("revert", "--no-edit", "HEAD~1")
    repo.git("stash", "pop")
    assert sorted(record["content"] for record in repo.records()) == ["Later", "Stashed"]


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_without_norn_git_leaves_markers_which_are_read_and_repaired(diverged, monkeypatch, style):
    without_norn(diverged, monkeypatch)
    diverged.git("config", "merge.conflictStyle", style)
    assert diverged.git("merge", "feature", check=False).returncode == 1
    assert "<<<<<<<" in diverged.file.read_text()
    assert diverged.texts() == BOTH_SIDES
    assert "markers" in diverged.cli("check", status=1).stdout
    diverged.cli("import")
    assert sorted(record["content"] for record in diverged.records()) == BOTH_SIDES


@pytest.mark.parametrize("case", CASES)
def test_plain_text_merges_rarely_conflict(case):
    assert conflict_rate(case, trials=50, seed=1) <= case.target + 0.04  # So few trials are this far off.


def test_an_unshared_edit_meets_a_pulled_one(repo, tmp_path):
    edited, forgotten = repo.remember("Shared"), repo.remember("Doubted")
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.edit(edited, "Mine")
    clone.norn.edit(forgotten, "Corrected")
    repo.norn.edit(edited, "Theirs")
    repo.norn.forget(forgotten)
    repo.share()
    clone.git("pull", "-q")
    memories = {memory.content: memory for memory in clone.norn.list()}
    assert memories.keys() == {"Mine", "Theirs", "Corrected"}
    assert all("conflict" in memory.flags for memory in memories.values())
    clone.norn.edit(memories["Theirs"].id, tags="seen")
    assert clone.texts() == ["Corrected", "Mine", "Theirs"]
    clone.norn.run(keep_one, memories["Mine"].id, [memories["Theirs"].id], None, {})
    clone.norn.confirm(forgotten)
    clone.share()
    clone.cli("check")
    assert clone.texts() == ["Corrected", "Mine"]


def test_what_a_teammate_forgot_stays_forgotten_until_someone_restores_it(repo, tmp_path):
    memory_id = repo.remember("Obsolete")
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.forget(memory_id)
    clone.share()
    repo.git("pull", "-q", clone.root, "main")
    assert repo.texts() == repo.norn.export() == repo.norn.review() == []
    assert "Obsolete" not in repo.file.read_text()
    assert repo.norn.restore(memory_id)[0].content == "Obsolete"


def test_autocrlf_does_not_change_the_file(repo, tmp_path):
    repo.remember("Use uv")
    repo.share()
    assert (
        repo.clone(tmp_path / "clone", "-c", "core.autocrlf=true").file.read_bytes() == repo.file.read_bytes()
    )


def test_status_and_exporting_only_some(repo):
    chosen, _ = repo.remember("Chosen"), repo.remember("Held back")
    assert repo.json("export", chosen[:6])["exported"] == 1
    status = repo.json("status")
    assert [change["after"]["content"] for change in status["unshared"]] == ["Held back"]
    assert [change["after"]["content"] for change in status["uncommitted"]] == ["Chosen"]
    assert "no unshared change" in repo.cli("export", chosen, status=1).stderr


def test_unshared_uncommitted_and_unpushed_are_told_apart(repo, tmp_path):
    assert repo.norn.run(sharing) == (0, 0, None)
    repo.git("config", "receive.denyCurrentBranch", "ignore")
    clone = repo.clone(tmp_path / "clone")
    clone.git("switch", "-qc", "feature")
    clone.remember("Mine")
    assert clone.norn.run(sharing) == (1, 0, 0)
    clone.norn.export()
    assert clone.norn.run(sharing) == (0, 1, 0)
    clone.commit()
    repo.remember("A teammate's")
    repo.share()
    clone.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
    assert clone.norn.run(sharing) == (0, 0, 1)
    assert [change["after"]["content"] for change in clone.json("status")["unpushed"]] == ["Mine"]
    assert "Committed, not pushed (1)" in clone.cli("status").stdout
    clone.git("push", "-q", "origin", "feature")
    assert clone.norn.run(sharing) == (0, 0, 0)


def test_diff_in_words_and_as_markdown(diverged):
    actions = sorted(change["action"] for change in diverged.json("diff", "main...feature"))
    assert actions == ["added", "edited"]
    assert "- Edited on main\n  + Edited on feature" in diverged.cli("diff", "main..feature").stdout
    diverged.remember("```\n<img src=x> @everyone")
    assert (
        "````diff\n+ ```\n+ <img src=x> @everyone\n````"
        in diverged.cli("diff", "--format", "markdown").stdout
    )
    assert "no revision" in diverged.cli("diff", "--", "--output=x", status=1).stderr


def test_log_joins_commits_with_local_versions_and_any_can_be_restored(repo, tmp_path):
    memory_id = repo.remember("First")
    repo.share("Add it")
    clone = repo.clone(tmp_path / "clone")
    clone.norn.edit(memory_id, "Second")
    clone.norn.edit(memory_id, "Third")
    versions = {version["after"]["content"]: version for version in clone.json("log", memory_id[:8])}
    assert (versions["First"]["who"], versions["First"]["summary"]) == ("Test User", "Add it")
    assert versions["First"]["commit"] == repo.git("rev-parse", "HEAD").stdout.strip()
    for text in ("Second", "First"):
        clone.cli("restore", memory_id, "--version", versions[text]["ref"])
        assert clone.texts() == [text]


def test_check_fails_on_broken_json_and_secrets(repo):
    repo.write_records([{"content": "fine", "tags": ["ghp_" + "a1B2c3D4e5F6" * 3]}])
    repo.norn.export()
    (problem,) = repo.json("check", status=1)["problems"]
    assert "secret" in problem and "a1B2c3D4e5F6" not in problem
    repo.file.write_text("{")
    assert "line 1" in repo.cli("check", ".norn/memory.json", status=1).stdout


def test_export_on_write(repo):
    repo.write(".norn/config.toml", "export_on_write = true")
    repo.remember("At once")
    assert [record["content"] for record in repo.records()] == ["At once"]


def committed(repo):
    return repo.git("show", "HEAD:.norn/memory.json").stdout


@pytest.mark.parametrize("situation", ["partial", "detached", "merging", "norn is gone", "broken file"])
def test_the_hook_does_nothing_and_blocks_nothing(repo, monkeypatch, situation):
    repo.git("switch", "-qc", "feature")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.norn.init(hooks=True)
    if situation == "detached":
        repo.git("switch", "-q", "--detach")
    elif situation == "merging":
        repo.git("merge", "--no-ff", "--no-commit", "feature")
    elif situation == "norn is gone":
        without_norn(repo, monkeypatch)
    repo.remember("Stays behind")
    if situation == "broken file":
        repo.file.write_text("{")
    repo.write("code.py", "")
    repo.git("add", "code.py")
    repo.git("commit", "-m", "Work", *["code.py"] * (situation == "partial"))
    assert "Stays behind" not in committed(repo) + repo.file.read_text()


def test_the_hook_serves_a_project_in_a_subfolder(repo):
    (repo.root / "my app").mkdir()
    inner = Repo(repo.root / "my app")
    inner.norn.init()
    inner.norn.init(hooks=True)
    inner.remember("Nested")
    repo.commit()
    assert "Nested" in repo.git("show", "HEAD:my app/.norn/memory.json").stdout


@pytest.mark.parametrize("last", ["Draft 3", None])
def test_a_rebase_of_several_edits_keeps_only_the_last_draft(repo, last):
    memory_id = repo.remember("Original")
    repo.share()
    repo.git("switch", "-qc", "feature")
    for text in ("Draft 1", "Draft 2", last):
        repo.norn.edit(memory_id, text) if text else repo.norn.forget(memory_id)
        repo.share()
    repo.git("switch", "-q", "main")
    repo.norn.edit(memory_id, "On main")
    repo.share()
    repo.git("rebase", "main", "feature")
    assert repo.texts() == [*filter(None, [last]), "On main"]


def test_restore_takes_the_newest_text(repo, tmp_path):
    memory_id = repo.remember("First")
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.forget(memory_id)
    for change in (lambda: repo.norn.edit(memory_id, "Second"), lambda: repo.norn.forget(memory_id)):
        change()
        repo.share()
    clone.git("pull", "-q")
    assert clone.norn.restore(memory_id)[0].content == "Second"


def test_diff_says_that_a_forgotten_memory_was_pinned(repo):
    memory_id = repo.remember("Never deploy on Fridays.", pinned=True)
    repo.share()
    repo.norn.forget(memory_id)
    for style in ("text", "markdown"):
        assert "was pinned" in repo.cli("diff", "--format", style).stdout
