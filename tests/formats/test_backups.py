"""Exports: backups that restore everything, and Markdown in which text stays text."""

import json
import os

import pytest
from markdown_it import MarkdownIt
from support import Repo

from norn_tui.core.errors import InputError
from norn_tui.features.importing.backups import dump_to


@pytest.fixture
def filled(repo):
    record = {"id": "7", "content": "Typed by hand", "source": "wiki", "future": {"key": [1]}}
    repo.write_records([record])
    edited = repo.remember("Deploy from main", kind="decision", tags="ops", pinned=True, confidence=0.5)
    repo.share()
    repo.norn.edit(edited, "Deploy from the trunk", expires="30d", project="web")
    repo.remember("Мой стенд\nthe third", scope="private")
    repo.remember("I like tabs", scope="global")
    return repo


def everything(repo):
    return {memory.id: (memory.scope, memory.record) for memory in repo.norn.list()}


@pytest.mark.parametrize("name", ["backup.json", "backup.jsonl"])
def test_a_backup_restores_every_field_and_scope(filled, tmp_path, monkeypatch, name):
    expected = everything(filled)
    assert any({"was", "order"} <= record.keys() for _, record in expected.values())
    assert filled.json("export", "--out", tmp_path / name)["exported"] == 4
    monkeypatch.setenv("NORN_HOME", str(tmp_path / "another machine"))
    restored = Repo.create(tmp_path / "restored")
    assert restored.json("import", tmp_path / name)["created"] == 4
    assert everything(restored) == expected
    assert restored.import_files(tmp_path / name).unchanged == 4


def test_a_backup_brings_unshared_edits_and_moves_to_a_fresh_clone(filled, tmp_path, monkeypatch):
    filled.norn.move("7", "private")
    filled.norn.export("7")
    filled.commit()
    backup = filled.norn.run(dump_to, tmp_path / "backup.json").path
    expected = filled.texts()
    monkeypatch.setenv("NORN_HOME", str(tmp_path / "another machine"))
    clone = filled.clone(tmp_path / "clone")
    clone.import_files([backup])
    assert clone.texts() == expected
    assert clone.norn.show("7").scope == "private"


def test_the_json_export_has_what_the_node_norn_requires(filled):
    result = filled.cli("export", "--format", "json")
    assert "2 private or global memories" in result.stderr
    whole = json.loads(result.stdout)
    assert (whole["version"], len(whole["memories"])) == (1, 4)
    for record in whole["memories"]:
        assert all(isinstance(record[key], str) for key in ("id", "content", "createdAt", "updatedAt"))


def test_a_backup_is_kept_from_other_users_and_from_the_team(filled):
    filled.write("old.json", "readable by all")
    assert "Do not commit" in filled.cli("export", "--out", "old.json").stderr
    assert os.name == "nt" or (filled.root / "old.json").stat().st_mode & 0o777 == 0o600
    assert filled.cli("export", "--format", "markdown", "--scope", "team").stderr == ""
    assert not filled.norn.run(dump_to, filled.root / "team.json", scopes=["team"]).could_be_committed
    filled.write(".gitignore", "old.json\n")
    assert not filled.norn.run(dump_to, filled.root / "old.json").could_be_committed
    shared = filled.file.read_bytes()
    assert ".norn/" in filled.cli("export", "--out", ".norn/memory.json", status=1).stderr
    assert filled.file.read_bytes() == shared


def test_markdown_shows_text_as_it_is_and_is_not_imported(repo):
    lines = ["1. <b>not</b> a *list* [x](y) a_b _c_ \\", "- dash", "# hash &amp;"]
    block = "```\n# inside\n```\n<script>"
    for text in (*lines, block):
        repo.remember(text, scope="private")
    file = repo.norn.run(dump_to, repo.root / "memories.md").path
    tokens = MarkdownIt().parse(file.read_text("utf-8"))
    assert {*lines} <= {token.children[0].content for token in tokens if token.children}
    assert [token.content for token in tokens if token.type == "fence"] == [f"{block}\n"]
    with pytest.raises(InputError, match="for reading"):
        repo.import_files([file], scope="team")


def test_a_private_version_in_a_backup_never_updates_the_teams(repo, tmp_path):
    memory_id = repo.remember("Deploy from main")
    repo.share()
    repo.norn.edit(memory_id, "Deploy from my own fork")
    repo.norn.move(memory_id, "private")
    backup = repo.norn.run(dump_to, tmp_path / "backup.json").path
    clone = repo.clone(tmp_path / "clone")
    [skipped] = clone.import_files([backup]).skipped
    assert "as a team memory" in skipped.reason
    assert clone.texts() == ["Deploy from main"]


def test_restoring_a_backup_does_not_advise_sharing_its_private_memories(repo, tmp_path):
    repo.remember("My sandbox is the third", scope="private")
    repo.commit()
    backup = repo.norn.run(dump_to, tmp_path / "backup.json").path
    said = repo.clone(tmp_path / "clone").cli("import", str(backup)).stdout
    assert "1 private" in said
    assert "--scope team" not in said


def test_a_backup_never_overwrites_a_journal(repo, home):
    repo.remember("Only mine.", scope="private")
    for journal in (home / "norn").rglob("journal.db"):
        assert "data folder" in repo.cli("export", "--out", journal, status=1).stderr
    assert repo.texts() == ["Only mine."] and journal
