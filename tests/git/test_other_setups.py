"""Repositories that are not in git's plainest form: under jj, with reftable, or owned by another user."""

import pytest
from support import Repo

# The start of a conflict in each of jj's styles, up to its last side.
JJ_STYLES = {
    "diff": '%%%%%%% diff from: mwqk "base"\n\\\\\\\\\\\\\\        to: trsu "one"\n-{base}\n+{one}',
    "older diff": "%%%%%%% Changes from base to side #1\n-{base}\n+{one}",
    "snapshot": '+++++++ trsu "one"\n{one}\n------- mwqk "base"\n{base}',
}


@pytest.mark.parametrize("style", JJ_STYLES)
def test_jjs_markers_are_read_and_repaired(repo, style):
    repo.remember("Shared")
    repo.share()
    base, one, two = (f'      "content": "{text}",' for text in ("Shared", "By one", "By two"))
    start = JJ_STYLES[style].format(base=base, one=one)
    conflict = f'<<<<<<< conflict 1 of 1\n{start}\n+++++++ kwuv "two"\n{two}\n>>>>>>> conflict 1 of 1 ends'
    repo.file.write_text(repo.file.read_text().replace(base, conflict))
    assert repo.texts() == ["By one", "By two"]
    repo.cli("import")
    assert sorted(record["content"] for record in repo.records()) == ["By one", "By two"]


def test_with_reftable_the_hook_exports_nothing_during_a_cherry_pick(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    repo = Repo.create(tmp_path / "new")
    if not (repo.root / ".git" / "reftable").is_dir():
        pytest.skip("needs git 2.45")
    repo.norn.init(hooks=True)
    repo.git("branch", "feature")
    for branch in ("feature", "main"):
        repo.git("switch", "-q", branch)
        repo.write("code.py", branch)
        repo.commit()
    assert repo.git("cherry-pick", "feature", check=False).returncode == 1
    repo.remember("Stays behind")
    repo.commit()
    assert repo.records() == []


def test_a_repository_that_git_refuses_is_not_taken_for_an_empty_one(repo, monkeypatch):
    repo.remember("Shared")
    repo.share()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in repo.cli("log", status=1).stderr


def test_a_diff_that_a_shallow_clone_cannot_make_names_the_cure(repo, tmp_path):
    repo.git("branch", "feature")
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth=1", "--no-single-branch")
    repo.git("switch", "-q", "feature")
    repo.commit("Other work")
    clone.git("fetch", "-q", "--depth=1")
    assert "git fetch --unshallow" in clone.cli("diff", "HEAD...origin/feature", status=1).stderr
