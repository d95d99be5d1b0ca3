"""A git call that fails is never read as "no"."""

import os
import shutil
import sys

import pytest
from support import Repo

from norn_tui.core.errors import GitError
from norn_tui.core.git.ignoring import ignored
from norn_tui.features.review.status import status


@pytest.fixture
def replace_git(tmp_path, monkeypatch):
    """Put a git on the PATH that runs some shell code if a word is among its arguments."""
    if sys.platform == "win32":
        pytest.skip("Needs a shell script as git.")

    def replace(word, code="echo 'fatal: broken' >&2; exit 128"):
        script = tmp_path / "bin" / "git"
        script.parent.mkdir()
        real = shutil.which("git")
        script.write_text(f'#!/bin/sh\ncase " $* " in *" {word} "*) {code};; esac\nexec "{real}" "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return replace


def test_an_old_git_is_refused_by_name(repo, replace_git):
    replace_git("version", "echo git version 2.30.2; exit")
    with pytest.raises(GitError, match=r"needs git 2\.31 or newer, and this is 2\.30\.2"):
        repo.norn.init()


@pytest.mark.parametrize("command", ["cat-file", "rev-parse"])
def test_a_diff_fails_rather_than_show_no_change(repo, replace_git, command):
    repo.remember("Carts last a day.")
    repo.share()
    replace_git(command)
    assert "broken" in repo.cli("diff", "HEAD~1..HEAD", status=1).stderr


def test_another_branchs_memory_is_not_exported_when_git_cannot_tell(repo, replace_git):
    repo.git("switch", "-qc", "feature")
    repo.remember("Carts last a day.")
    repo.share()
    repo.git("switch", "-q", "main")
    replace_git("rev-list")
    with pytest.raises(GitError, match="broken"):
        repo.norn.export()
    assert repo.records() == []


def test_status_says_that_git_failed(repo, replace_git):
    replace_git("status")
    assert any("broken" in notice for notice in repo.norn.run(status).notices)


def test_moved_code_is_not_called_missing_when_git_fails(repo, replace_git):
    repo.write("a.py", "def send_invoice(): pass\n")
    repo.commit()
    memory_id = repo.remember("send_invoice() is not idempotent.")
    repo.git("mv", "a.py", "b.py")
    replace_git("-z")
    assert repo.norn.show(memory_id).flags == ("unshared",)
    assert "broken" in repo.norn.remember("Invoices are sent by b.py or `send_invoice`.").notices[0]


def test_what_git_ignores_is_found_whatever_else_is_asked(repo, tmp_path, replace_git):
    inner = Repo.create(repo.root / "inner")
    inner.write(".gitignore", "draft.md\n")
    repo.write("kept.local", "")
    repo.commit()
    repo.write(".gitignore", "*.local\nprivate/\n")
    repo.write("private/a.md", "")
    (repo.root / "linked").symlink_to("private")
    (repo.root / "out").symlink_to(tmp_path)
    (repo.root / "loop").symlink_to("loop")
    private = [
        "a.local",
        ":(x.local",
        "private/a.md",
        "inner/draft.md",
        "linked/a.md",
        "out/a",
        "loop",
        "../a",
    ]
    paths = [repo.root / name for name in (*private, "kept.local", "inner/a.md", "absent.md")]
    assert ignored(repo.norn.project.repository, paths) == {repo.root / name for name in private}
    replace_git("check-ignore")
    with pytest.raises(GitError, match="broken"):
        ignored(repo.norn.project.repository, paths)


def test_sha_256_ids_work_like_any_others(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repo = Repo.create(tmp_path / "repo")
    repo.git("switch", "-qc", "feature")
    repo.write("a.py", "def send_invoice(): return 1\n")
    memory_id = repo.remember("send_invoice() is not idempotent.")
    repo.share()
    assert "idempotent" in repo.cli("diff", "main...HEAD").stdout
    repo.write("a.py", "def send_bill(): return 1\n")
    repo.commit()
    assert not repo.norn.show(memory_id).flags
    repo.git("switch", "-q", "main")
    assert repo.texts() == []


def file_faults(repo):
    return [finding.detail for finding in repo.doctor() if finding.part == "memory.json"]


def test_doctor_notices_an_ignored_file(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.write(".gitignore", ".norn/\n")
    assert file_faults(repo) == []  # It is tracked already.
    repo.git("rm", "-rq", "--cached", ".norn")
    assert "git ignores it" in file_faults(repo)[0]


@pytest.mark.parametrize(("name", "kept"), [("lfs", "unspecified"), ("git-crypt", "git-crypt")])
@pytest.mark.parametrize("is_new", [True, False])
def test_the_files_stay_out_of_lfs_and_keep_any_other_filter(repo, name, kept, is_new):
    repo.write(".gitattributes", f"*.json filter={name}\n")
    if is_new:
        shutil.rmtree(repo.file.parent)
        repo.commit()
    else:
        repo.write(".norn/.gitattributes", "memory.json merge=norn text eol=lf\n")
        assert bool(file_faults(repo)) == (name == "lfs")
    repo.norn.init()
    assert repo.git("check-attr", "filter", repo.file).stdout.split()[-1] == kept
