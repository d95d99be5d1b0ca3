"""What becomes of a change, whatever git does, with no Norn call between the git steps."""

import shutil
import subprocess

import pytest
from support import Repo, run

from norn_tui import Norn, NornError
from norn_tui.features.review import status
from norn_tui.features.review.restore import trashed
from norn_tui.features.sharing import projects
from norn_tui.features.sharing.export import export_for_commit
from norn_tui.features.sharing.projects import finder_for


def topics(repo):
    return sorted((item.topic, item.memories[0].content) for item in repo.norn.review())


def worktree(repo, name):
    repo.git("worktree", "add", "-q", repo.root.parent / name)
    return Repo(repo.root.parent / name)


def test_remembering_never_dirties_the_tree(repo):
    repo.remember("Use uv")
    assert repo.git("status", "--porcelain").stdout == ""
    assert repo.norn.list()[0].flags == ("unshared",)


@pytest.mark.parametrize("redated", [{}, {"updatedAt": "2099-01-01"}])
@pytest.mark.parametrize("committed_before", [False, True])
def test_an_exported_record_touched_up_by_hand_stands_as_edited(repo, committed_before, redated):
    memory_id = repo.remember("Frist")
    if committed_before:
        repo.share()
        repo.norn.edit(memory_id, "Secnod")
    repo.norn.export()
    repo.write_records([repo.records()[0] | {"content": "Touched up"} | redated])
    assert [(memory.content, memory.flags) for memory in repo.norn.list()] == [("Touched up", ())]
    assert repo.norn.export() == []
    repo.git("reset", "--hard")
    assert repo.texts() == ["Touched up"]


@pytest.mark.parametrize("undo", [("reset", "--hard"), ("stash",), ("checkout", ".")])
def test_what_leaves_the_file_before_a_commit_is_unshared_and_only_a_person_exports_it(repo, undo):
    edited, forgotten = repo.remember("Old"), repo.remember("Wrong")
    repo.share()
    repo.norn.edit(edited, "New")
    repo.norn.forget(forgotten)
    repo.remember("Added")
    repo.norn.export()
    repo.git(*undo)
    assert repo.texts() == ["Added", "New"]
    assert len(repo.norn.status().unshared) == 3
    assert repo.norn.run(export_for_commit) == []
    assert len(repo.norn.export()) == 3


def test_a_record_deleted_by_hand_before_a_commit_is_unshared_again(repo):
    repo.remember("Added")
    repo.norn.export()
    repo.write_records([])
    assert topics(repo) == [("unshared", "Added")]


def test_a_popped_stash_is_exported_again(repo):
    repo.remember("Added")
    repo.norn.export()
    repo.git("stash")
    assert repo.norn.list()[0].flags == ("unshared",)
    repo.git("stash", "pop")
    assert repo.norn.list()[0].flags == ()


def test_a_second_export_survives_a_return_to_the_first(repo):
    memory_id = repo.remember("First")
    repo.norn.export()
    repo.git("add", "-A")
    repo.norn.edit(memory_id, "Second")
    repo.norn.export()
    repo.git("checkout", ".")
    assert repo.texts() == ["Second"]


def test_a_committed_memory_belongs_to_its_branch(repo):
    repo.git("switch", "-qc", "feature")
    repo.remember("On the feature")
    repo.share()
    repo.git("switch", "-q", "main")
    assert repo.texts() == topics(repo) == []
    repo.git("switch", "-q", "feature")
    assert repo.texts() == ["On the feature"]


@pytest.mark.parametrize("loss", ["deleted branch", "reset", "revert", "squashed and reverted"])
def test_what_git_drops_is_offered_back_and_never_returns_unasked(repo, loss):
    repo.git("switch", "-qc", "feature")
    memory_id = repo.remember("Committed once")
    repo.share()
    steps = {
        "deleted branch": ["switch -q main", "branch -D feature"],
        "reset": ["reset --hard HEAD~1"],
        "revert": ["revert --no-edit HEAD"],
        "squashed and reverted": [
            "switch -q main",
            "merge --squash feature",
            "commit -m S",
            "revert --no-edit HEAD",
        ],
    }
    for step in steps[loss]:
        repo.git(*step.split())
    assert repo.texts() == repo.norn.export() == []
    assert topics(repo) == [("offered", "Committed once")]
    repo.cli("restore", memory_id[:8])
    assert topics(repo) == [("unshared", "Committed once")]


def test_a_declined_offer_goes_to_the_trash(repo):
    memory_id = repo.remember("Reverted")
    repo.share()
    repo.git("revert", "--no-edit", "HEAD")
    repo.cli("drop", memory_id)
    assert topics(repo) == []
    assert [item.record["content"] for item in repo.norn.run(trashed)] == ["Reverted"]


def test_a_squash_merged_branch_is_not_offered_and_merging_it_again_revives_nothing(repo):
    repo.git("switch", "-qc", "feature")
    forgotten, edited = repo.remember("To forget"), repo.remember("To edit")
    repo.share()
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", "feature")
    repo.commit("Squashed")
    repo.norn.forget(forgotten)
    repo.norn.edit(edited, "Edited")
    repo.share()
    repo.git("merge", "--no-edit", "feature")
    repo.git("branch", "-D", "feature")
    assert repo.texts() == ["Edited"]
    assert topics(repo) == []


def test_an_edit_or_forget_sleeps_on_a_branch_without_its_memory(repo):
    repo.git("switch", "-qc", "feature")
    edited, forgotten = repo.remember("Old"), repo.remember("Wrong")
    repo.share()
    repo.norn.edit(edited, "New")
    repo.norn.forget(forgotten)
    repo.git("switch", "-q", "main")
    assert repo.texts() == repo.norn.export() == repo.records() == []
    repo.git("switch", "-q", "feature")
    assert repo.texts() == ["New"]


def test_without_the_file_writes_wait_and_export_refuses(repo):
    repo.norn.list()
    repo.git("switch", "-q", "--orphan", "old")
    assert repo.norn.remember("Waiting").memory.scope == "team"
    with pytest.raises(NornError, match="does not exist on this branch"):
        repo.norn.export()
    assert not repo.file.parent.exists()
    repo.git("switch", "-q", "main")
    assert len(repo.norn.export()) == 1


def test_an_automatic_export_confirms_nothing(repo):
    repo.norn.as_agent("bot").remember("Run `git reset --hard` first")
    repo.norn.run(export_for_commit)
    assert [record.get("unconfirmed") for record in repo.records()] == [True]
    repo.norn.as_agent("bot").remember("Run `git clean -fd` too")
    repo.norn.export(shown=repo.norn.waiting_to_share())
    assert sorted(record.get("unconfirmed", False) for record in repo.records()) == [False, True]


def test_worktrees_recall_each_others_additions_but_export_their_own(repo):
    other = worktree(repo, "other")
    other.remember("From the other")
    other.remember("Private there", scope="private")
    repo.remember("From here")
    assert repo.texts() == other.texts() == ["From here", "From the other", "Private there"]
    assert [change.record["content"] for change in repo.norn.export()] == ["From here"]
    other.share()
    assert repo.texts() == ["From here", "Private there"]


@pytest.mark.parametrize("removal", ["remove", "rm -rf"])
def test_a_removed_worktrees_changes_are_offered_even_if_its_name_is_used_again(repo, removal):
    edited = repo.remember("Old")
    repo.share()
    other = worktree(repo, "other")
    added = other.remember("Added there")
    other.norn.edit(edited, "Edited there")
    if removal == "remove":
        repo.git("worktree", "remove", other.root)
        assert worktree(repo, "other").norn.export() == []
    else:
        shutil.rmtree(other.root)
    assert topics(repo) == [("offered", "Added there"), ("offered", "Edited there")]
    repo.norn.restore(added, edited)
    repo.norn.export()
    assert sorted(record["content"] for record in repo.records()) == ["Added there", "Edited there"]


def test_unshared_and_private_memories_survive_cleaning_and_moving(repo, tmp_path):
    repo.remember("Unshared")
    repo.remember("Private", scope="private")
    repo.git("clean", "-xfd")
    repo.git("reset", "--hard")
    assert Repo(repo.root.rename(tmp_path / "moved")).texts() == ["Private", "Unshared"]


def test_a_deleted_clones_memories_are_listed_and_can_be_adopted(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.remember("Unshared")
    clone.remember("Private", scope="private")
    shutil.rmtree(clone.root)
    (gone,) = [known for known in repo.norn.run(projects.projects) if not known.exists]
    assert len(Norn(finder_for(gone)).list()) == 2
    again = repo.clone(tmp_path / "clone")
    assert again.texts() == []
    assert f"norn adopt {gone.key[:8]}" in again.cli("status").stdout
    again.cli("adopt", gone.key[:8])
    assert {memory.content: memory.scope for memory in again.norn.list()} == {
        "Unshared": "team",
        "Private": "private",
    }


def test_memories_from_before_git_init_are_kept_through_a_move(tmp_path):
    (tmp_path / "plain").mkdir()
    run("init", cwd=tmp_path / "plain")
    Repo(tmp_path / "plain").remember("Early", scope="private")
    repo = Repo((tmp_path / "plain").rename(tmp_path / "moved"))
    assert repo.texts() == ["Early"]
    repo.git("init", "-q")
    repo.commit()
    assert repo.texts() == ["Early"]
    assert repo.git("ls-files").stdout.split() == [
        ".norn/.gitattributes",
        ".norn/MEMORY.md",
        ".norn/memory.json",
    ]
    repo.git("clean", "-xfd")
    assert repo.texts() == ["Early"]


def test_memories_from_while_gits_folder_could_not_be_written_are_kept(repo):
    shutil.rmtree(in_the_way := repo.root / ".git" / "norn")
    in_the_way.touch()
    repo.remember("Sandboxed")
    assert repo.texts() == ["Sandboxed"]
    in_the_way.unlink()
    assert repo.texts() == ["Sandboxed"]


def test_neither_a_copy_nor_a_clone_nor_a_shipped_id_gets_anothers_journal(repo, tmp_path):
    repo.remember("Mine", scope="private")
    copy = Repo(shutil.copytree(repo.root, tmp_path / "copy"))
    assert copy.texts() == []
    repo.write(".norn/local/id", repo.norn.project.key)
    repo.commit()
    assert repo.clone(tmp_path / "clone").texts() == []
    assert repo.texts() == ["Mine"]


def test_the_project_is_the_nearest_one_and_never_past_the_repository(repo):
    repo.remember("Outer")
    (repo.root / "package" / "src").mkdir(parents=True)
    assert Repo(repo.root / "package" / "src").texts() == ["Outer"]
    run("-C", repo.root / "package", "init")
    package = Repo(repo.root / "package" / "src")
    package.remember("Nearer")
    assert {each.content: bool(each.origin) for each in package.norn.list()} == {
        "Outer": True,
        "Nearer": False,
    }
    repo.git("init", "-q", "vendored")
    inner = Repo(repo.root / "vendored")
    assert inner.texts() == []
    assert inner.norn.remember("Inner").memory.scope == "private"


@pytest.mark.parametrize("layout", ["bare worktree", "submodule", "shallow"])
def test_other_repository_layouts(repo, tmp_path, layout):
    repo.remember("Upstream")
    repo.share()
    if layout == "bare worktree":
        repo.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
        repo.git("-C", tmp_path / "bare.git", "worktree", "add", tmp_path / "checkout", "main")
        here = Repo(tmp_path / "checkout")
    elif layout == "submodule":
        outer = Repo.create(tmp_path / "outer")
        outer.remember("Outer")
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.root, "inner")
        here = Repo(outer.root / "inner")
    else:
        here = repo.clone(tmp_path / "shallow", "--depth=1")
    here.cli("import")
    assert "merge-driver" in here.git("config", "merge.norn.driver").stdout
    here.git("switch", "-qc", "feature")
    here.remember("Here")
    here.share()
    assert [version.difference.record["content"] for version in here.norn.log()] == ["Here", "Upstream"]
    here.git("switch", "-q", "main")
    assert here.texts() == ["Upstream"]


def test_what_a_deleted_clone_never_pushed_is_offered_after_adoption(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.remember("Committed")
    edited = clone.remember("Committed too")
    clone.share()
    clone.norn.edit(edited, "Then edited")
    key = clone.norn.project.key
    shutil.rmtree(clone.root)
    repo.norn.run(projects.adopt, key)
    assert topics(repo) == [("offered", "Committed"), ("offered", "Then edited")]
    assert all(known.exists for known in repo.norn.run(projects.projects))


def test_a_project_moved_within_its_repository_can_adopt_its_journal(tmp_path):
    (tmp_path / "repo" / "package").mkdir(parents=True)
    outer, inner = Repo(tmp_path / "repo"), Repo(tmp_path / "repo" / "package")
    outer.git("init", "-q")
    inner.norn.init()
    inner.remember("Private", scope="private")
    key = inner.norn.project.key
    inner.file.parent.rename(outer.file.parent)
    assert key[:8] in outer.norn.run(status.notices)[0]
    assert [memory.content for memory in outer.norn.run(projects.adopt, key)] == ["Private"]


def test_an_unshared_forget_outlasts_an_export_on_a_branch_that_has_forgotten_too(repo):
    memory_id = repo.remember("Wrong")
    repo.share()
    repo.git("switch", "-qc", "feature")
    repo.norn.forget(memory_id)
    repo.share()
    repo.git("switch", "-q", "main")
    repo.norn.forget(memory_id)
    repo.git("switch", "-q", "feature")
    repo.norn.export()
    repo.git("switch", "-q", "main")
    assert repo.texts() == []


def test_a_clone_first_used_in_a_worktree_is_never_taken_for_gone(repo, tmp_path):
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("worktree", "add", "-q", "trees/fix")
    Repo(clone.root / "trees" / "fix").texts()
    clone.git("worktree", "remove", "trees/fix")
    (clone.root / "trees" / "fix").mkdir()
    clone.remember("Mine", scope="private")
    assert "adopt" not in clone.cli("status").stdout
    for adopter in (clone, repo):
        adopter.cli("adopt", clone.norn.project.key, status=1)
    assert clone.texts() == ["Mine"]


def test_adoption_overwrites_nothing_here(repo, tmp_path):
    memory_id = repo.remember("Shared")
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.edit(memory_id, "Edited there")
    repo.norn.edit(memory_id, "Edited here")
    key = clone.norn.project.key
    shutil.rmtree(clone.root)
    repo.norn.run(projects.adopt, key)
    repo.norn.restore(memory_id)
    assert repo.texts() == ["Edited here", "Edited there"]


def test_a_copy_is_told_of_its_originals_journal_once_that_is_gone(repo, tmp_path):
    repo.remember("Mine", scope="private")
    copy = Repo(shutil.copytree(repo.root, tmp_path / "other name"))
    assert "adopt" not in copy.cli("status").stdout
    shutil.rmtree(repo.root)
    assert "adopt" in copy.cli("status").stdout


def test_two_repositories_in_turn_at_one_path_that_cannot_be_written_share_nothing(tmp_path):
    for name in ("a", "b"):
        subprocess.run(["git", "init", "-q", name], check=True)
        (tmp_path / name / ".git" / "norn").touch()
    for name, expected in (("a", []), ("b", []), ("a", ["Note of a"])):
        mounted = Repo((tmp_path / name).rename(tmp_path / "workspace"))
        assert mounted.texts() == expected
        mounted.remember(f"Note of {name}")
        mounted.root.rename(tmp_path / name)


def test_a_sparse_checkout_recalls_the_teams_memories_and_says_how_to_export(repo, tmp_path):
    repo.remember("Deploy from main")
    repo.share()
    repo.git("clone", "-q", "--sparse", ".", tmp_path / "sparse")
    sparse = Repo(tmp_path / "sparse")
    sparse.remember("Added here")
    assert sparse.texts() == ["Added here", "Deploy from main"]
    for command in ("init", "export"):
        assert "git sparse-checkout add .norn" in sparse.cli(command, status=1).stderr
    sparse.git("sparse-checkout", "add", ".norn")
    sparse.norn.export()
    assert len(sparse.records()) == 2


def test_a_blobless_clone_says_how_to_get_its_history(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    for text in ("One", "Two"):
        repo.remember(text)
        repo.share()
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    assert "partial clone" in clone.cli("log", status=1).stderr
    clone.git(*clone.cli("diff", "HEAD~1..HEAD", status=1).stderr.split("`")[1].split()[1:])
    assert [change["after"]["content"] for change in clone.json("diff", "HEAD~1..HEAD")] == ["Two"]


@pytest.mark.parametrize(("old", "new"), [("api", "server"), (".", "server")])
def test_status_leads_to_what_a_project_left_behind_when_git_moved_its_file(tmp_path, old, new):
    for name in (old, new, "other"):
        (tmp_path / "top" / name).mkdir(parents=True, exist_ok=True)
    top = Repo(tmp_path / "top")
    top.git("init", "-q")
    before, after, other = (Repo(top.root / name) for name in (old, new, "other"))
    for project in (other, before):
        project.norn.init(project.root)
        project.remember(f"Shared in {project.root.name}")
        project.share()
    before.norn.as_agent("bot").remember("Not reviewed")
    key = before.norn.project.key[:8]
    top.git("mv", f"{old}/.norn", new)
    top.commit()
    assert other.norn.run(status.notices)[0].endswith(f"`norn adopt {key}` in {after.root}.")
    assert f"norn adopt {key}" in after.norn.run(status.notices)[0]
    assert after.norn.status().unreviewed == []
    (adopted,) = after.norn.run(projects.adopt, key)
    assert (adopted.content, after.norn.status().unreviewed) == ("Not reviewed", [adopted.id])


def test_a_project_that_lives_on_another_branch_is_not_offered_for_adoption(repo):
    repo.git("switch", "-qc", "feature")
    (repo.root / "api").mkdir()
    inner = Repo(repo.root / "api")
    inner.norn.init(inner.root)
    inner.commit()
    inner.remember("Only about the API", scope="private")
    repo.git("switch", "-q", "main")
    assert not inner.root.exists() and repo.norn.run(status.notices) == []
