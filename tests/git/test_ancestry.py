"""No way of rearranging commits lets an old text, or a forgotten memory, win unseen."""

import pytest
from support import Repo

OLD, NEW = "Refunds are allowed for 30 days.", "Refunds are allowed for 180 days."


@pytest.fixture
def refunds(repo):
    memory_id = repo.remember(OLD)
    repo.share()
    return memory_id


def shown(repo):
    return sorted((memory.content, memory.flags) for memory in repo.norn.list())


def change(repo, memory_id, content=None, **fields):
    repo.norn.edit(memory_id, content, **fields)
    repo.share()


def git(repo, *commands):
    for command in commands:
        repo.git("-c", "core.editor=true", *command.split())


def test_a_tag_exported_on_another_branch_does_not_undo_a_correction(repo, refunds):
    git(repo, "switch -c feature")
    change(repo, refunds, NEW)
    repo.norn.edit(refunds, tags="billing")
    git(repo, "switch main")
    repo.norn.export(refunds)
    repo.commit()
    git(repo, "merge feature")
    assert shown(repo) == [(NEW, ())] and repo.norn.show(refunds).tags == ["billing"]


def test_a_cherry_picked_tag_undoes_neither_a_correction_nor_a_pin(repo, refunds):
    git(repo, "branch release")
    change(repo, refunds, NEW)
    change(repo, refunds, pinned=True)
    change(repo, refunds, tags="billing")
    git(repo, "switch release", "cherry-pick main")
    assert shown(repo) == [(OLD, ())]
    git(repo, "switch main", "merge release")
    assert shown(repo) == [(NEW, ())] and repo.norn.show(refunds).pinned


@pytest.mark.parametrize("second", [{"pinned": True}, {"content": "Refunds are always allowed."}])
def test_commits_picked_in_reverse_order_end_in_the_last_text(repo, refunds, second):
    git(repo, "branch reversed")
    change(repo, refunds, NEW)
    change(repo, refunds, **second)
    git(repo, "switch reversed", "cherry-pick main", "cherry-pick --keep-redundant-commits main~1")
    assert shown(repo) == [(second.get("content", NEW), ())]


@pytest.mark.parametrize("ends_forgotten", [False, True])
def test_no_run_of_edits_is_long_enough_to_bring_the_first_text_back(repo, ends_forgotten):
    git(repo, "switch -c feature")
    memory_id = repo.remember("Timeout is 0 s.")
    repo.share()
    git(repo, "switch main", "merge --squash feature", "commit -m Squashed")
    for number in range(1, 31):
        repo.norn.edit(memory_id, f"Timeout is {number} s.", tags=f"tag{number}")
        repo.norn.export()
    if ends_forgotten:
        repo.norn.forget(memory_id)
    repo.share()
    git(repo, "merge feature")
    assert shown(repo) == ([] if ends_forgotten else [("Timeout is 30 s.", ())])


def test_going_back_to_an_earlier_text_is_a_correction_too(repo, refunds):
    git(repo, "switch -c feature")
    change(repo, refunds, NEW)
    git(repo, "switch main", "merge --squash feature", "commit -m Squashed")
    change(repo, refunds, OLD)
    git(repo, "merge feature")
    assert shown(repo) == [(OLD, ())]


def test_a_forget_beats_a_change_of_tags(repo, refunds):
    git(repo, "switch -c feature")
    change(repo, refunds, tags="billing")
    git(repo, "switch main")
    repo.norn.forget(refunds)
    repo.share()
    git(repo, "merge feature")
    assert shown(repo) == []


def test_a_draft_leaves_no_trace_in_the_file(repo, refunds):
    for text in ("A draft.", "Another draft.", NEW):
        repo.norn.edit(refunds, text)
    repo.norn.export()
    assert len(repo.records()[0]["textHistory"].split()) == 2


def test_two_rival_replacements_are_a_conflict_until_it_is_settled(repo, refunds):
    git(repo, "switch -c feature")
    first = repo.remember("Ask support.", replaces=refunds)
    repo.share()
    repo.remember("Support decides.", replaces=first)
    repo.share()
    git(repo, "switch main")
    repo.remember("Nothing can be returned.", replaces=refunds)
    repo.share()
    git(repo, "merge feature")
    assert [flags for _, flags in shown(repo)] == [("conflict",)] * 2
    assert "both replace" in repo.cli("check", status=1).stdout
    repo.cli("settle", "--both", *(memory.id for memory in repo.norn.list()))
    repo.share()
    repo.cli("check")
    assert [flags for _, flags in shown(repo)] == [()] * 2


@pytest.mark.parametrize("loss", ["revert HEAD", "reset --hard HEAD~1", "checkout HEAD~1 -- .norn"])
@pytest.mark.parametrize(("answer", "left"), [("restore", []), ("drop", [OLD]), ("confirm", [OLD])])
def test_a_forgotten_memory_that_git_brings_back_is_flagged_and_asked_about(
    repo, refunds, loss, answer, left
):
    repo.norn.forget(refunds)
    repo.share()
    git(repo, loss)
    assert shown(repo) == [(OLD, ("conflict",))] and OLD in repo.cli("status").stdout
    repo.cli(answer, refunds)
    assert shown(repo) == [(text, ()) for text in left] and repo.norn.review("offered") == []


def test_a_branch_that_never_had_the_forget_raises_nothing(repo, refunds):
    git(repo, "switch -c feature")
    repo.norn.forget(refunds)
    repo.share()
    git(repo, "switch main")
    assert shown(repo) == [(OLD, ())] and repo.norn.review() == []


@pytest.mark.parametrize("content", [None, NEW])
def test_a_change_to_a_worktrees_exported_addition_holds_when_that_is_merged(repo, tmp_path, content):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Repo(tmp_path / "tree")
    memory_id = tree.remember(OLD)
    tree.norn.export()
    repo.norn.edit(memory_id, content) if content else repo.norn.forget(memory_id)
    assert repo.norn.review("offered") == []
    tree.commit()
    git(repo, "merge tree")
    assert repo.texts() == ([content] if content else [])


@pytest.mark.parametrize("teammates_change", [{"tags": "billing"}, {"content": "Refunds take a week."}])
def test_a_reverted_correction_stays_on_offer_whatever_a_teammate_does(
    repo, refunds, tmp_path, teammates_change
):
    change(repo, refunds, NEW)
    git(repo, "revert HEAD")
    clone = repo.clone(tmp_path / "clone")
    change(clone, refunds, **teammates_change)
    repo.git("pull", clone.root, "main")
    assert [item.memories[0].content for item in repo.norn.review("offered")] == [NEW]
    repo.norn.restore(refunds)
    assert set(repo.texts()) == {NEW, teammates_change.get("content", NEW)}


def test_a_repeat_of_what_only_another_persons_branch_holds_outlives_that_branch(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.remember("Retries use backoff.")
    clone.share()
    repo.git("fetch", clone.root, "main:theirs")
    git(repo, "switch theirs")
    assert repo.norn.remember("Retries use backoff.").outcome == "duplicate"
    git(repo, "switch main", "branch -D theirs")
    assert "Retries use backoff." in repo.cli("status").stdout


def test_a_conflict_from_a_popped_stash_survives_a_reset(repo, refunds, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    repo.norn.edit(refunds, "Mine.")
    repo.norn.export()
    change(clone, refunds, "Theirs.")
    git(repo, "stash", f"pull {clone.root} main", "stash pop")
    assert repo.texts() == ["Mine.", "Theirs."]
    git(repo, "reset --hard")
    assert repo.texts() == ["Mine.", "Theirs."]


def test_a_text_that_git_took_back_is_offered_although_later_commits_are_dated_earlier(
    repo, refunds, monkeypatch
):
    git(repo, "switch -c feature")
    change(repo, refunds, NEW)
    assert shown(repo) == [(NEW, ())]
    git(repo, "checkout HEAD~1 -- .norn")
    repo.commit()
    git(repo, "switch main")
    change(repo, refunds, tags="billing")
    git(repo, "merge --no-ff --no-commit -s ours feature")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    for _ in range(10):
        repo.commit()
    assert [item.memories[0].content for item in repo.norn.review("offered")] == [NEW]


def test_a_restored_forget_spares_a_text_that_only_stood_beside_its_own(repo, refunds, tmp_path):
    git(repo, f"worktree add {tmp_path / 'tree'}")
    change(repo, refunds, NEW)
    tree = Repo(tmp_path / "tree")
    change(tree, refunds, "Refunds are up to the shop.")
    git(tree, "merge main")
    tree.norn.forget(refunds)
    git(repo, f"worktree remove --force {tree.root}")
    repo.norn.restore(refunds)
    assert NEW in repo.texts()
