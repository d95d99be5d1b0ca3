"""Personal text never reaches the team by an import, and an id never changes its scope."""

import json

import pytest
from support import Repo

from norn_tui.core.errors import GitError
from norn_tui.features.importing.importing import refresh_document

RULE, MINE = "Run the tests before every push.", "Carol must not hear that I am leaving."


def scopes(repo):
    return {memory.content: memory.scope for memory in repo.norn.list()}


def only(repo):
    [memory] = repo.norn.list()
    return memory.id


def exported(repo):
    repo.norn.export()
    return repo.file.read_text()


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "CLAUDE.md"])
def test_a_personal_document_adds_nothing_to_the_teams_memories_of_it(repo, name):
    repo.write(name, f"- {RULE}\n")
    repo.import_files(repo.root, scope="team")
    repo.write(".gitignore", "CLAUDE.md\n")
    for text in (f"# Carol\n\n- {RULE}\n- {MINE}\n", f"- {RULE} Ask Carol.\n"):
        repo.write(name, text)
        assert repo.norn.run(refresh_document, name).scopes.keys() <= {"private"}
        assert "Carol" not in exported(repo)
    assert scopes(repo) == {RULE: "team", f"{RULE} Ask Carol.": "private"}
    (repo.root / name).unlink()  # As in a teammate's clone.
    repo.import_files(repo.root)
    assert scopes(repo) == {RULE: "team"}


@pytest.mark.parametrize("route", ["import", "ignored import", "link"])
def test_what_only_a_personal_file_leads_to_is_private_however_it_is_imported(repo, route):
    repo.write("docs/mine.md", f"- {RULE}\n")
    if route == "link":
        (repo.root / "CLAUDE.local.md").symlink_to("docs/mine.md")
    elif route == "import":
        repo.write("CLAUDE.local.md", "@docs/mine.md")
    else:
        for name, text in {".gitignore": "own.md", "CLAUDE.md": "@own.md", "own.md": "@docs/mine.md"}.items():
            repo.write(name, text)
    repo.import_files(repo.root)
    assert scopes(repo) == {RULE: "private"}
    repo.norn.move(only(repo), "team")
    repo.write("docs/mine.md", f"- {RULE}\n- {MINE}\n")
    assert repo.norn.run(refresh_document, "docs/mine.md").scopes == {"private": 1}


def test_an_ignored_link_to_the_teams_document_leaves_that_the_teams(repo):
    repo.write("AGENTS.md", "@docs/rules.md")
    repo.write("docs/rules.md", f"- {RULE[:-1]}\n- {MINE[:-1]}")
    repo.write(".gitignore", "CLAUDE.md")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert repo.import_files(repo.root).scopes == {"team": 2}
    assert repo.norn.review("outdated") == []


@pytest.mark.parametrize(("old", "new"), [("CLAUDE.local.md", "notes.md"), ("CLAUDE.md", "CLAUDE.local.md")])
def test_a_document_that_is_or_was_personal_is_private_after_a_rename(repo, old, new):
    repo.write(old, f"- {RULE}\n")
    repo.import_files(repo.root)
    (repo.root / old).unlink()
    repo.write(new, f"- {RULE}\n- {MINE}\n")
    repo.import_files(repo.root / new)
    assert sorted((each.content, each.scope) for each in repo.norn.list()) == [
        (MINE, "private"),
        (RULE, "private"),
    ]


def test_a_personal_file_is_private_in_any_format(repo):
    repo.write(".gitignore", "ignored/")
    for name in ("../a.txt", "../a.json", "ignored/a.json", "a.local.txt", ".git/a.txt"):
        repo.write(name, json.dumps([MINE]) if name.endswith("json") else MINE)
        assert repo.import_files(repo.root / name, dry_run=True).scopes == {"private": 1}, name


def test_a_personal_file_does_not_update_a_team_memory(repo):
    note = {"id": "a-1", "content": RULE, "createdAt": "2026-01-01"}
    repo.write("../a.json", json.dumps([note]))
    repo.import_files(repo.root / "../a.json", scope="team")
    repo.write("../a.json", json.dumps([note | {"content": MINE, "updatedAt": "2026-02-01"}]))
    assert repo.import_files(repo.root / "../a.json").changes == []


def test_nothing_is_imported_if_git_cannot_say_what_it_ignores(repo):
    repo.write(".gitignore", "CLAUDE.md")
    repo.write("CLAUDE.md", MINE)
    repo.write(".git/index", "damaged")
    with pytest.raises(GitError):
        repo.import_files(repo.root)


def test_one_line_has_another_id_in_each_scope(repo, tmp_path):
    repo.write("AGENTS.md", RULE)
    repo.commit()
    teammate, other = repo.clone(tmp_path / "teammate"), Repo.create(tmp_path / "other")
    other.write("AGENTS.md", RULE)
    for each, scope in ((repo, "private"), (other, "global"), (teammate, None)):
        assert each.import_files(each.root, scope=scope).scopes == {scope or "team": 1}
        assert each.import_files(each.root).summary == "Import: 1 unchanged."
    teammate.share()
    repo.git("pull", teammate.root, "main")
    assert sorted(memory.scope for memory in repo.norn.list()) == ["global", "private", "team"]


def test_a_rule_that_was_moved_to_global_is_not_imported_again(repo):
    repo.write("AGENTS.md", RULE)
    repo.import_files(repo.root)
    repo.norn.move(only(repo), "global")
    assert repo.import_files(repo.root).summary == "Import: 1 unchanged."


def test_a_secret_that_only_its_heading_names_is_masked(repo):
    repo.write("AGENTS.md", "# Staging\n\n## Database password\n\nZq8" + "hT4kWm2Rb7xNc is rotated yearly.\n")
    assert "masked" in repo.import_files(repo.root).skipped[0].reason
    assert repo.texts() == ["**** is rotated yearly."]
    assert repo.norn.review("outdated") == []
