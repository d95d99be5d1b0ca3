"""Who may purge, how far a purge reaches, and finishing one that was cut short."""

import itertools

import pytest
from support import Repo

from norn_tui import Norn, NornError
from norn_tui.core.db import Database
from norn_tui.features.admin.purge import purge
from norn_tui.features.memories import reading

RULE = "- Run the quokka tests before each commit.\n"


def holding(folder, word="quokka"):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def imported(repo, **options):
    repo.write("AGENTS.md", RULE)
    repo.import_files(repo.root / "AGENTS.md", **options)
    return repo.norn.list()[0].id


def test_an_agent_cannot_purge(repo, monkeypatch):
    memory_id = repo.remember("Never deploy on Fridays.", scope="private")
    monkeypatch.setenv("CLAUDECODE", "1")
    for agent in (repo.norn.as_agent("bot"), repo.norn.as_client("codex"), Norn(repo.root)):
        with pytest.raises(NornError, match="Only a person"):
            agent.run(purge, [memory_id])
    assert repo.texts() == ["Never deploy on Fridays."]


@pytest.mark.parametrize("is_shared", [False, True])
def test_another_project_keeps_the_same_text_under_the_same_id(repo, tmp_path, is_shared):
    other = Repo.create(tmp_path / "other")
    memory_id = imported(repo)
    assert imported(other) == memory_id
    for each in (repo, other) if is_shared else ():
        each.share()
    other.norn.pin(memory_id)
    other.norn.recall("quokka")
    events = other.norn.run(reading.activity)
    repo.norn.run(purge, [memory_id])
    assert other.norn.run(reading.activity) == events
    assert other.norn.show(memory_id).pinned and repo.texts() == []


def test_a_project_that_git_cannot_read_is_named(repo, tmp_path):
    Repo.create(tmp_path / "other").write(".git/config", "[broken")
    assert "other is a clone" in repo.cli("forget", "--purge", repo.remember("Oops.")).stderr


def test_a_clone_loses_its_own_import_of_the_text(repo, home, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    imported(clone)
    (purged,) = repo.norn.run(purge, [imported(repo)])
    assert clone.texts() == [] and holding(home) == [] and not purged.memory.notices


def test_a_clone_that_keeps_the_memory_is_named(repo, tmp_path):
    memory_id = repo.remember("The quokka owes us money.")
    repo.share()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.edit(memory_id, "The quokka owes us more.")
    assert f"The clone {clone.root} has it" in repo.cli("forget", "--purge", memory_id).stderr


@pytest.mark.parametrize("scope", ["team", "private"])
def test_a_damaged_journal_loses_the_text_and_keeps_the_rest(repo, home, scope):
    memory_id = repo.remember("The quokka owes us money.", scope=scope, title="A quokka")
    repo.norn.edit(memory_id, " ".join(f'The "quokka" owes {n} €.' for n in range(40)))
    repo.remember("The wombat is paid.", scope="private")
    repo.norn.export()
    repo.norn.run(lambda session: session.stores.close())
    (journal,) = home.rglob("projects/*/journal.db")
    journal.write_bytes(bytes(100) + journal.read_bytes()[100:])
    with pytest.raises(NornError, match="was damaged"):
        repo.norn.list()
    repo.norn.run(purge, [memory_id[:8]])
    assert holding(home) == [] and "journal.db" in holding(home, "The wombat is paid.")


@pytest.mark.parametrize("scope", ["team", "private"])
def test_a_purge_that_was_cut_short_finishes_when_repeated(repo, home, monkeypatch, scope):
    scrub, left = Database.scrub, 0

    def dying(database):
        nonlocal left
        if (left := left - 1) == -1:
            raise KeyboardInterrupt
        scrub(database)

    monkeypatch.setattr(Database, "scrub", dying)
    for steps in itertools.count():
        memory_id = repo.remember(f"The quokka leaves in week {steps}.", scope=scope)
        repo.norn.export()
        repo.norn.recall("when does the quokka leave")
        left = steps
        try:
            repo.norn.run(purge, [memory_id[:8]])
            break
        except KeyboardInterrupt:
            repo.norn.run(purge, [memory_id[:8]])
        assert holding(home) + holding(repo.root) == []
    assert steps > 2


def test_the_commit_hook_still_shares_the_other_changes(repo):
    repo.norn.init(hooks=True)
    memory_id = repo.remember("Oops.")
    repo.share()
    repo.remember("A wanted note.")
    repo.norn.run(purge, [memory_id])
    repo.commit()
    assert "A wanted note." in repo.git("show", "HEAD:.norn/memory.json").stdout
