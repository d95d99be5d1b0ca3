"""Other writers, broken caches and a damaged journal."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from filelock import FileLock
from support import Repo

from norn_tui import Norn, NornError

WRITER = """
import sys
from norn_tui import Norn
norn = Norn()
for number in range(25):
    norn.remember(f"writer {sys.argv[1]} wrote {number}")
    norn.remember("everyone says this", tags=[sys.argv[1]])
    if number % 10 == 0:
        norn.export()
"""


def test_processes_that_start_together_lose_no_write(repo, home):
    shutil.rmtree(home / "norn")
    shutil.rmtree(repo.root / ".git" / "norn")
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], cwd=repo.root) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    norn = Norn(repo.root)
    norn.export()
    assert len(repo.records()) == len(norn.list()) == 101
    assert [record["tags"] for record in repo.records() if record["tags"]] == [list("abcd")]


def test_overlapping_calls_on_one_instance_lose_no_write(repo):
    shared = repo.remember("Shared")

    def work(number):
        repo.remember(f"note{number}")
        repo.norn.tag([shared], add=f"tag{number}")
        return repo.norn.recall(f"note{number}").results[0].memory.content

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [f"note{number}" for number in range(40)]
    assert len(repo.norn.show(shared).tags) == 40


def test_a_change_of_settings_during_overlapping_writes_blocks_none(repo, home):
    def work(number):
        (home / "norn" / "config.toml").write_text(f"budget = {1000 + number}")
        return repo.remember(f"note{number}")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(work, range(40)))) == len(repo.texts()) == 40


def test_a_running_instance_sees_other_processes_and_a_new_project(tmp_path, repo):
    (folder := tmp_path / "plain").mkdir()
    running = Norn(folder)
    assert running.project is None
    repo.cli("-C", folder, "init")
    repo.cli("-C", folder, "remember", "From the command line")
    assert [(each.content, each.scope) for each in running.list()] == [("From the command line", "team")]


def test_a_running_instance_sees_a_new_setting_and_another_repository_at_its_path(repo):
    def settled_texts():
        time.sleep(0.05)  # A file that has just changed is never taken as known.
        return [repo.texts() for _ in range(3)][-1]

    repo.remember("Only for the first repository", scope="private")
    assert settled_texts() == ["Only for the first repository"]
    repo.write(".norn/config.toml", "budget = 'many'")
    assert "budget" in repo.norn.run(lambda session: session.warnings())[0]
    settled_texts()
    shutil.rmtree(repo.root / ".git")
    repo.git("init", "-q")
    assert repo.texts() == []


@pytest.mark.parametrize("harm", ["deleted", "emptied", "cut short", "overwritten"])
def test_a_broken_cache_or_log_comes_back_by_itself(repo, home, harm):
    repo.write_records([{"content": f"filler{number} " * 9} for number in range(200)])
    repo.cli("remember", "Use uv")
    repo.cli("recall", "uv")
    broken = [*(home / "norn" / "cache").rglob("*.db"), *(home / "norn" / "data").rglob("activity.db")]
    assert {path.name for path in broken} >= {"view.db", "keywords.db", "activity.db"}
    for path in broken:
        size = path.stat().st_size
        if harm == "deleted":
            path.unlink()
        else:
            path.write_bytes(
                {"emptied": b"", "cut short": path.read_bytes()[: size // 2]}.get(harm, b"x" * size)
            )
    assert repo.json("recall", "uv")["results"][0]["content"] == "Use uv"
    assert repo.json("remember", "Use ruff")["outcome"] == "created"
    assert len(repo.json("list")) == 202


def test_a_running_instance_outlives_its_cache_folder(repo, home):
    repo.remember("Use uv")
    shutil.rmtree(home / "norn" / "cache")
    repo.cli("remember", "Use ruff")
    assert len(repo.norn.recall("uv ruff").results) == 2


def test_a_damaged_journal_is_set_aside_whole(tmp_path, home, repo):
    repo.cli("-C", tmp_path, "remember", "Global")
    shutil.copytree(home / "norn", elsewhere := tmp_path / "elsewhere")
    journal = elsewhere / "data" / "global" / "journal.db"
    journal.with_name("journal.db-wal").unlink(missing_ok=True)
    journal.write_bytes(damaged := b"not a database" * 500)
    environment = os.environ | {"NORN_HOME": str(elsewhere)}
    assert "damaged" in repo.cli("list", status=1, env=environment).stderr
    repo.cli("remember", "Going on", "--global", env=environment)
    assert [path.read_bytes() for path in journal.parent.glob("damaged-*/journal.db")] == [damaged]
    assert "damaged journal" in repo.cli("doctor", status=1, env=environment).stdout


def test_a_full_disk_during_export_changes_nothing_and_loses_nothing(repo, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    repo.remember("Waiting")
    with monkeypatch.context() as patch, pytest.raises(NornError, match="No space left"):
        patch.setattr(os, "fsync", full)
        repo.norn.export()
    assert repo.git("status", "--porcelain").stdout == ""
    assert len(repo.norn.export()) == 1


def test_a_cloned_config_cannot_name_a_url_a_model_or_a_path(repo):
    repo.write(
        ".norn/config.toml", 'provider = "ollama"\nurl = "http://localhost:1"\nmodel = "../x"\nBudget = 50\n'
    )
    repo.remember("word " * 200)
    assert len(repo.norn.recall("word").results[0].text) < 200
    status = repo.cli("status").stdout
    assert "cannot set model, provider, url" in status and "english or multilingual" in status


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(repo, encoding):
    (repo.root / ".norn" / "config.toml").write_bytes("\r\nexport_on_write = true\r\n".encode(encoding))
    repo.remember("At once")
    assert len(repo.records()) == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("budget = ", "line 1"), ("budget = 'a'", "whole number"), ("modle = 1", "modle")]
)
@pytest.mark.parametrize("whose", ["user", "project"])
def test_a_bad_config_is_named_and_the_rest_goes_on(repo, home, text, cause, whose):
    folder = home / "norn" if whose == "user" else repo.file.parent
    (folder / "config.toml").write_text(text + "\n")
    repo.cli("remember", "Going on")
    assert cause in repo.cli("status").stdout
    assert (whose, cause) == ("project", "modle") or cause in repo.cli("list").stderr


@pytest.mark.parametrize("page", range(1, 16))
def test_no_action_runs_twice_whichever_page_of_the_cache_is_damaged(repo, home, page):
    for text in ("First", "Second", "Third"):
        repo.remember(text)
    (view,) = (home / "norn" / "cache").rglob("view.db")
    with closing(sqlite3.connect(view)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with view.open("r+b") as file:
        file.seek(page * 4096)
        file.write(bytes(4096))
    Norn(repo.root).undo()
    assert Repo(repo.root).texts() == ["First", "Second"]


def test_a_stopped_exporter_does_not_hold_up_a_commit(repo, home):
    repo.norn.init(hooks=True)
    repo.remember("Waiting")
    with FileLock(home / "norn" / "data" / "projects" / repo.norn.project.key / "export.lock"):
        assert "Another process" in repo.git("commit", "--allow-empty", "-m", "Work").stderr
    assert len(repo.norn.export()) == 1


def test_a_stopped_writer_holds_up_neither_a_recall_nor_a_commit(repo, home):
    repo.norn.init(hooks=True)
    repo.remember("Use uv")
    repo.norn.recall("uv")
    repo.write_records([{"content": "Pulled just now"}])
    with ExitStack() as locks:
        for path in (home / "norn").rglob("*.db"):
            locks.enter_context(closing(sqlite3.connect(path))).execute("BEGIN IMMEDIATE")
        answer = repo.cli("recall", "uv", timeout=30).stdout
        repo.commit()
    assert "Use uv" in answer and "latest changes may be missing" in answer


def test_doctor_reports_a_folder_that_it_cannot_use(repo, tmp_path):
    (tmp_path / "a file").touch()
    done = repo.cli("doctor", status=1, env=os.environ | {"NORN_HOME": str(tmp_path / "a file")})
    assert "FAULT" in done.stdout


def test_the_caches_of_checkouts_that_are_gone_are_removed(repo, home, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    for other in (Repo(tmp_path / "tree"), repo.clone(tmp_path / "clone")):
        other.texts()
        shutil.rmtree(other.root)
    repo.cli("import")
    assert len(list((home / "norn" / "cache").rglob("view.db"))) == 1
