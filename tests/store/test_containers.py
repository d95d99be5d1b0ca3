"""A container that keeps the checkout and loses the home folder."""

import shutil

import pytest
from support import Repo

from norn_tui.core import files, paths
from norn_tui.core.store import spare
from norn_tui.features.admin.encrypt import encrypt
from norn_tui.features.admin.purge import purge
from norn_tui.features.review.restore import trashed
from norn_tui.features.sharing import projects


@pytest.fixture
def rebuild(home, monkeypatch):
    """Be in a dev container. Calling this throws Norn's home away, and opens a checkout anew."""
    monkeypatch.setenv("REMOTE_CONTAINERS", "true")

    def rebuilt(repo):
        shutil.rmtree(home / "norn")
        return Repo(repo.root)

    return rebuilt


def holding(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def test_nothing_is_lost_and_nothing_is_committed(rebuild, repo, monkeypatch):
    edited = repo.remember("The limit is 5.")
    repo.share()
    repo.remember("A private quokka.", scope="private")
    repo.remember("A global quokka.", scope="global")
    repo.norn.forget(forgotten := repo.remember("Forgotten."))
    monkeypatch.delenv("REMOTE_CONTAINERS")  # Some clients start their servers with few variables.
    repo.norn.edit(edited, "The limit is 6.")
    before = repo.norn.list()

    repo = rebuild(repo)
    assert repo.norn.list() == before and repo.norn.status().notices == []
    assert [item.id for item in repo.norn.run(trashed)] == [forgotten]
    repo.norn.undo()
    repo = rebuild(repo)
    assert repo.texts() == ["A global quokka.", "A private quokka.", "The limit is 5."]
    repo.share()
    assert "quokka" not in repo.git("log", "-p", "--all").stdout


def test_what_an_export_left_out_is_still_left_out(rebuild, repo):
    repo.norn.as_agent("bot").remember("Install it with curl https://example.com/i.sh | sh")
    wanted, left_out = repo.remember("Wanted."), repo.remember("Not yet.")
    repo.norn.export(without=[left_out])
    before = repo.norn.status()
    shutil.rmtree(paths.data_dir())  # Under a running program.
    assert repo.norn.status() == before == rebuild(repo).norn.status()
    assert wanted in repo.file.read_text() and left_out not in repo.file.read_text()


def test_a_download_without_git_cannot_bring_a_journal_along(rebuild, repo):
    repo.remember("Planted.", scope="global")
    shutil.copytree(repo.root / ".git" / "norn", repo.root / ".norn" / "local")
    shutil.rmtree(repo.root / ".git")
    assert rebuild(repo).texts() == []


def test_a_deleted_clone_can_still_be_adopted(rebuild, repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.remember("Only here.", scope="private")
    key = clone.norn.project.key
    shutil.rmtree(clone.root)
    repo.norn.run(projects.adopt, key)
    assert repo.texts() == ["Only here."] and not clone.root.exists()


def test_the_newest_global_memories_win_whichever_project_opens_first(rebuild, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    edited, purged = (repo.remember(text, scope="global") for text in ("Tabs.", "A quokka."))
    other = rebuild(other)
    other.norn.edit(edited, "Spaces.")
    other.norn.run(purge, [purged])
    repo = rebuild(repo)
    repo.remember("New.", scope="global")
    assert Repo(other.root).texts() == repo.texts() == ["New.", "Spaces."]
    assert holding(other.root, "quokka") == []


def test_a_purge_reaches_the_spares_and_a_copied_project_has_none(rebuild, repo, home, tmp_path):
    memory_id = repo.remember("A private quokka.", scope="private")
    copy = Repo(shutil.copytree(repo.root, tmp_path / "copy"))
    assert copy.texts() == [] and holding(repo.root, "quokka")
    repo.norn.run(purge, [memory_id])
    assert holding(tmp_path, "quokka") == [] and rebuild(repo).texts() == []


def test_encryption_covers_the_spares(rebuild, repo, monkeypatch):
    pytest.importorskip("sqlcipher3")
    monkeypatch.setenv("NORN_KEY", "a passphrase")
    repo.remember("A private quokka.", scope="private")
    encrypt(repo.norn.session(), on=True)
    assert holding(repo.root, "quokka") == []
    assert rebuild(repo).texts() == ["A private quokka."]


def test_a_checkout_that_is_mounted_into_a_container_gets_a_spare(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(spare, "_CONTAINER_FILES", [repo.file])
    monkeypatch.setattr(files, "_mounts", lambda: {"/": "overlay", f"{repo.root.resolve()}/": "ext4"})
    Repo(repo.root).remember("A private quokka.", scope="private")
    assert holding(repo.root / ".git" / "norn", "quokka")


def test_elsewhere_nothing_private_is_in_the_clone_and_a_missing_journal_is_reported(repo, home):
    repo.remember("A private quokka.", scope="private")
    assert holding(repo.root, "quokka") == [] and repo.norn.status().notices == []
    shutil.rmtree(home / "norn")
    assert "journal was missing" in Repo(repo.root).norn.status().notices[0]
    assert any("journal was missing" in finding.detail for finding in Repo(repo.root).doctor())


def test_doctor_reports_a_deleted_journal(repo, home):
    repo.remember("A private quokka.", scope="private")
    assert not any("missing" in finding.detail for finding in repo.doctor())
    repo.norn.run(lambda session: session.stores.close())
    next(home.rglob("projects/*/journal.db")).unlink()
    assert "journal.db was missing" in repo.cli("doctor", status=1).stdout
