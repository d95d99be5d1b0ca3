"""The pre-commit step beside other people's hooks. Git before 2.54 needs a hook file; later ones do not."""

import shutil
import subprocess

import pytest
from support import Repo

from norn_tui.core.git import runner
from norn_tui.core.git.hook import CommitHook

SHELL, PYTHON = "#!/bin/sh\ntouch ran\n", "#!/usr/bin/env python3\nopen('ran', 'w')\n"
OLD_LINES = (
    "# Norn: share the memories of . (undo with `norn init --no-hooks`)\n"
    "if [ -f ./.norn/memory.json ]; then norn -C . export --for-commit || true; fi\n"
)
OLD_CHAIN = 'next="$(dirname "$0")/pre-commit.before-norn"\nif [ -x "$next" ]; then exec "$next" "$@"; fi\n'
with_hook_files = pytest.mark.skipif(runner.version() >= (2, 54), reason="This git has hooks in config.")


def write_hook(file, script):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(script)
    file.chmod(0o755)
    return file


def exports(repo, text="Rides along"):
    repo.remember(text)
    repo.commit()
    return text in repo.git("show", "HEAD:.norn/memory.json").stdout


def state(repo):
    return CommitHook(repo.norn.project.repository, repo.root).state()


@pytest.mark.parametrize("hooks_path", [".git/hooks", "my hooks"])
def test_the_step_exports_and_leaves_no_trace(repo, hooks_path):
    repo.git("config", "core.hooksPath", hooks_path)
    config = (repo.root / ".git/config").read_text()
    repo.norn.init(hooks=True)
    assert repo.norn.init(hooks=True).done == []
    assert exports(repo) and state(repo) == ("installed", "")
    repo.norn.init(hooks=False)
    assert not (repo.root / hooks_path / "pre-commit").exists()
    assert (repo.root / ".git/config").read_text() == config


@pytest.mark.parametrize("script", [SHELL, PYTHON])
def test_a_users_hook_stays_as_it_is(repo, script):
    hook = write_hook(repo.root / ".git/hooks/pre-commit", script)
    files = sorted(hook.parent.iterdir())
    said = repo.norn.init(hooks=True).done[-1]
    assert ("does not run yet" in said) == bool(state(repo).fix) == (runner.version() < (2, 54))
    repo.norn.init(hooks=False)
    assert hook.read_text() == script and sorted(hook.parent.iterdir()) == files


@with_hook_files
def test_the_printed_line_acts_only_in_the_repository_that_asked(repo, tmp_path, home):
    repo.git("config", "--global", "core.hooksPath", home / "hooks")
    line = repo.norn.init(hooks=True).done[-1].splitlines()[-1]
    assert not (home / "hooks").exists()
    write_hook(home / "hooks/pre-commit", f"#!/bin/sh\n{line}\n")
    assert exports(repo) and not state(repo).fix
    assert not exports(Repo.create(tmp_path / "other"))


@with_hook_files
def test_doctor_says_when_a_manager_has_replaced_the_hook_and_gives_its_entry(repo):
    repo.norn.init(hooks=True)
    hook = repo.root / ".git/hooks/pre-commit"
    hook.rename(hook.with_suffix(".old"))
    write_hook(hook, "#!/bin/sh\nlefthook run pre-commit\n")
    assert "no longer runs" in state(repo).detail
    repo.write("lefthook.yml", state(repo).fix.partition("\n")[2])
    assert state(repo) == ("installed", "")
    repo.norn.init(hooks=False)
    assert not hook.with_suffix(".old").exists()


@pytest.mark.skipif(not shutil.which("pre-commit"), reason="Needs the pre-commit framework.")
def test_the_step_outlasts_the_pre_commit_frameworks_install(repo):
    repo.write(".pre-commit-config.yaml", "repos: []\n")
    subprocess.run(["pre-commit", "install"], cwd=repo.root, check=True)
    repo.norn.init(hooks=True)
    subprocess.run(["pre-commit", "install"], cwd=repo.root, check=True)
    assert exports(repo) and not state(repo).fix


@pytest.mark.parametrize("was_renamed", [False, True])
def test_what_an_older_norn_put_in_a_users_hook_is_taken_out(repo, was_renamed):
    hook = repo.root / ".git/hooks/pre-commit"
    write_hook(hook, "#!/bin/sh\n" + OLD_LINES + (OLD_CHAIN if was_renamed else "touch ran\n"))
    if was_renamed:
        write_hook(hook.with_suffix(".before-norn"), PYTHON)
    assert "older Norn" in state(repo).detail
    repo.norn.init()
    assert hook.read_text() == (PYTHON if was_renamed else SHELL)
    assert not hook.with_suffix(".before-norn").exists()


def test_the_step_names_an_export_that_was_taken_out_of_the_file(repo):
    repo.norn.init(hooks=True)
    repo.remember("Taken out again")
    repo.norn.export()
    repo.git("restore", ".norn")
    assert "taken out of memory.json" in repo.git("commit", "--allow-empty", "-m", "Later").stderr
    assert "Taken out again" not in repo.git("show", "HEAD:.norn/memory.json").stdout
