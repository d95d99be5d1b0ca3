"""Instruction files, rules and ADRs as memories, and keeping those in step with their documents."""

import pytest

from norn_tui.features.importing import importing

GUIDE = """\
# CLAUDE.md

This file provides guidance to Claude Code when working in this repository.

@docs/more.md

[![Build](https://example.com/b.svg)](https://example.com) ![Logo](logo.png)

- [How we test everything](#testing)
  - [Fixtures](#fixtures)

<!-- a remark for maintainers -->

## Testing

- Run the unit tests before every push.
- Mock the network in all tests,
  even in slow ones.

### Fixtures

Build them like this:

```sh
# not a heading

make fixtures
```

Release
-------

1. Raise the version.
2. Push the tag.

## Stack

- Go
- Redis

## Never commit straight to main

## Other
"""
PUSH, NETWORK = "Run the unit tests before every push.", "Mock the network in all tests."


def write_rules(repo, *rules, heading="Testing", name="AGENTS.md"):
    repo.write(name, f"# {heading}\n\n" + "".join(f"- {rule}\n" for rule in rules))
    return repo.root / name


def load_rules(repo, *rules, **options):
    return repo.import_files([write_rules(repo, *rules, **options)])


def id_of(repo, text):
    return next(memory.id for memory in repo.norn.list() if text in memory.content)


def test_a_document_is_cut_along_its_structure(repo):
    repo.write("CLAUDE.md", GUIDE)
    repo.import_files([repo.root / "CLAUDE.md"])
    assert {memory.content: memory.record.get("title") for memory in repo.norn.list()} == {
        "Never commit straight to main": None,
        "1. Raise the version.\n2. Push the tag.": "Release",
        "- Go\n- Redis": "Stack",
        "Build them like this:\n\n```sh\n# not a heading\n\nmake fixtures\n```": "Testing > Fixtures",
        "Mock the network in all tests,\neven in slow ones.": "Testing",
        "Run the unit tests before every push.": "Testing",
    }
    about = {(each.kind, each.scope, each.record["source"], *each.links) for each in repo.norn.list()}
    assert about == {("convention", "team", "CLAUDE.md", "CLAUDE.md")}


def test_a_rule_keeps_the_sentence_and_the_files_that_limit_it(repo):
    repo.write("AGENTS.md", "Never do these:\n\n- Push straight to the main branch\n- Skip the review step\n")
    repo.write(
        ".cursor/rules/ts.mdc", "---\ndescription: TS\nglobs: *.ts\nalwaysApply: false\n---\nAvoid any."
    )
    repo.write(
        ".cursor/rules/db.mdc", "---\ndescription: Migrations\nalwaysApply: false\n---\nAdd a way back."
    )
    repo.write("api/CLAUDE.md", "Return JSON.")
    repo.import_files([repo.root])
    assert {memory.content: (memory.record.get("title"), memory.when) for memory in repo.norn.list()} == {
        "Avoid any.": ("For *.ts", "TS"),
        "Return JSON.": ("In api/", ""),
        "Add a way back.": (None, "Migrations"),
        "Never do these:\n\n- Push straight to the main branch\n- Skip the review step": (None, ""),
    }


@pytest.mark.parametrize("padding", ["", "Much was said. " * 150], ids=["short", "long"])
def test_a_superseded_adr_leaves_recall(repo, padding):
    def decide(status):
        text = f"# 1. Use Kafka\n\nDate: 2026-03-04\n\n## Status\n\n{status}\n\n## Context\n\n{padding}Load."
        repo.write("docs/adr/0001-kafka.md", f"{text}\n\n## Decision\n\nEvents go through Kafka.\n")
        repo.import_files([repo.root / "docs" / "adr"])
        return repo.json("recall", "Kafka events")["results"]

    repo.write("docs/adr/template.md", "# Title of the Kafka events decision\n\nFill this in.")
    found = decide("Accepted")
    assert {(each["kind"], each["createdAt"][:10]) for each in found} == {("decision", "2026-03-04")}
    assert decide("Superseded by [2](0002-nats.md)") == []
    assert all(text.startswith("1. Use Kafka (superseded)") for text in repo.texts())
    assert decide("Accepted")


def test_documents_are_offered_until_they_are_imported(repo, tmp_path):
    names = ["CLAUDE.md", "web/AGENTS.md", ".cursor/rules/a.mdc", "docs/adr/0001-a.md"]
    for name in [*names, "README.md", "node_modules/x/CLAUDE.md"]:
        repo.write(name, f"A rule from {name}.")
    found = repo.norn.run(importing.documents)
    offered = sorted(path.relative_to(repo.root).as_posix() for path in found)
    assert offered == [".cursor/rules", "CLAUDE.md", "docs/adr", "web/AGENTS.md"]
    repo.import_files(found)
    assert repo.norn.run(importing.documents) == []
    assert sorted(memory.record["source"] for memory in repo.norn.list()) == sorted(names)


def test_a_link_out_of_the_project_is_not_followed(repo, tmp_path):
    (tmp_path / "diary.md").write_text("Not for the team.")
    (repo.root / "adr").mkdir()
    for name in ("CLAUDE.md", "adr/0001.md"):
        (repo.root / name).symlink_to(tmp_path / "diary.md")
    assert repo.norn.run(importing.documents) == []
    assert repo.import_files([repo.root, repo.root / "adr"]).changes == []


def test_personal_documents_stay_private(repo, tmp_path):
    repo.write(".gitignore", "mine/\n")
    repo.write("CLAUDE.local.md", "My sandbox is the third.")
    repo.write("mine/é.md", "My own list.")
    (tmp_path / "CLAUDE.md").write_text("Call me by my first name.")
    paths = [repo.root / "CLAUDE.local.md", repo.root / "mine", tmp_path / "CLAUDE.md"]
    assert repo.import_files(paths).scopes == {"private": 3}


def test_a_changed_document_updates_and_retires_its_memories(repo):
    load_rules(repo, PUSH, NETWORK)
    repo.norn.pin(id_of(repo, PUSH))
    repo.share()
    before = repo.texts()
    report = load_rules(repo, "Run the unit tests before every commit.", "Keep each test under a second.")
    assert report.counts == {"created": 1, "updated": 1, "retired": 1, "unchanged": 0}
    assert {memory.content: memory.pinned for memory in repo.norn.list()} == {
        "Run the unit tests before every commit.": True,
        "Keep each test under a second.": False,
    }
    repo.norn.undo()
    assert repo.texts() == before


def test_text_that_returns_to_a_document_returns_for_everyone(repo, tmp_path):
    for rule in (PUSH, "Run the unit tests before every commit."):
        load_rules(repo, rule)
        repo.share()
    for clone in (repo.clone(tmp_path / "teammate"), repo):
        load_rules(clone, PUSH)
        assert clone.texts() == [PUSH]


def test_corrections_and_forgets_outlast_a_reworded_document(repo):
    lint = "Lint the sources before every release."
    load_rules(repo, PUSH, NETWORK, lint)
    repo.norn.edit(id_of(repo, PUSH), "Run all tests.")
    repo.norn.forget(id_of(repo, NETWORK))
    load_rules(repo, PUSH, NETWORK, lint, heading="Checks")
    assert repo.texts() == [lint, "Run all tests."]
    load_rules(repo, lint, heading="Checks")
    assert repo.texts() == [lint, "Run all tests."]


def test_two_teammates_who_import_one_document_share_its_memories(repo, tmp_path):
    write_rules(repo, PUSH, NETWORK)
    repo.commit()
    teammate = repo.clone(tmp_path / "teammate")
    for each in (repo, teammate):
        each.import_files([each.root / "AGENTS.md"])
        each.share()
    teammate.git("pull", "--no-rebase", "--no-edit")
    assert sorted(record["id"] for record in teammate.records()) == sorted(
        each.id for each in repo.norn.list()
    )


def test_a_renamed_document_is_neither_doubled_nor_lost(repo):
    load_rules(repo, PUSH, NETWORK)
    repo.norn.pin(id_of(repo, PUSH))
    (repo.root / "AGENTS.md").rename(repo.root / "CLAUDE.md")
    assert repo.import_files([repo.root]).counts["updated"] == 2
    assert repo.norn.show(id_of(repo, PUSH)).pinned
    assert [memory.record["source"] for memory in repo.norn.list()] == ["CLAUDE.md"] * 2


def test_a_refresh_follows_only_imported_documents_and_keeps_their_scope(repo):
    file = write_rules(repo, PUSH)
    assert repo.norn.run(importing.refresh_document, file) is None
    assert repo.texts() == []
    repo.import_files([file], scope="private")
    write_rules(repo, PUSH, NETWORK)
    assert repo.norn.run(importing.refresh_document, "AGENTS.md").scopes == {"private": 1}
    file.unlink()
    assert repo.norn.run(importing.refresh_document, file).counts["retired"] == 2


def test_another_projects_namesake_leaves_a_global_memory_alone(repo, tmp_path):
    other = repo.clone(tmp_path / "other")
    load_rules(repo, PUSH)
    repo.norn.move(id_of(repo, PUSH), "global")
    assert load_rules(other, NETWORK).scopes == {"team": 1}
    assert other.texts() == [NETWORK, PUSH]


def test_long_lists_are_cut_between_items_and_keep_their_introduction(repo):
    topics = [f"{number}. Topic {number}\n   - {'detail ' * 200}end" for number in (1, 2)]
    rules = [f"- {name} {'and more ' * 100}end" for name in ("Force-push", "Rebase")]
    repo.write("AGENTS.md", "\n".join([*topics, "", "Never:", *rules]))
    repo.import_files([repo.root])
    assert repo.texts() == topics + [f"Never:\n{rule}" for rule in rules]


def test_an_unreadable_document_retires_nothing(repo):
    file = write_rules(repo, PUSH)
    repo.import_files([file])
    file.write_text(f"---\ndate: 01/02/2026\n---\n{file.read_text()}")
    assert "ambiguous" in repo.norn.run(importing.refresh_document, file).skipped[0].reason
    assert repo.texts() == [PUSH]


@pytest.mark.parametrize("lead_in", ["Never do any of the following without asking.", "You must NOT"])
def test_a_prohibition_is_never_cut_from_what_it_forbids(repo, lead_in):
    text = f"{lead_in}\n\n- Push straight to the main branch\n- Delete rows in production"
    repo.write("AGENTS.md", text)
    repo.import_files([repo.root])
    assert repo.texts() == [text]


def test_a_rule_between_two_comments_is_kept(repo):
    repo.write("AGENTS.md", "<!-- begin --> Keep functions short. <!-- end -->")
    repo.import_files([repo.root])
    assert "Keep functions short." in repo.texts()[0]


def test_an_adr_has_the_last_status_that_it_was_given(repo):
    ended = [
        "~~Accepted~~ Superseded by [2](0002.md)",
        "Accepted\n\nSuperseded by ADR-7",
        "Accepted (2023-01-01), deprecated since 2024",
        "2024-05-01: Rejected",
    ]
    standing = [
        "Accepted\n\nSupersedes [1. Deprecated calls](0001.md)",
        "Accepted\n\nSuperseded by: none",
        "Accepted, partly superseded by ADR-7",
    ]
    for number, status in enumerate(ended + standing):
        repo.write(
            f"adr/{number}.md", f"# Choice {number}\n\n## Status\n\n{status}\n\n## Decision\n\nSo be it."
        )
    repo.import_files([repo.root])
    expired = {memory.record["source"] for memory in repo.norn.list() if memory.expires_at}
    assert expired == {f"adr/{number}.md" for number in range(len(ended))}


def test_a_note_deleted_from_a_folder_outside_the_project_is_retired(repo, tmp_path):
    for name in ("notes/a.md", "notes/b.md", "work/c.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"From {name}")
    repo.import_files([tmp_path / "notes/a.md", tmp_path / "notes/b.md", tmp_path / "work"])
    (tmp_path / "notes/a.md").unlink()
    repo.import_files([tmp_path / "notes"])
    assert repo.texts() == ["From notes/b.md", "From work/c.md"]


@pytest.mark.parametrize("where", ["here", "teammate", "private"])
def test_a_reworded_section_brings_back_nothing_that_was_forgotten_or_corrected(repo, tmp_path, where):
    load_rules(repo, PUSH, NETWORK, name=(name := "CLAUDE.local.md" if where == "private" else "AGENTS.md"))
    repo.share()
    repo.norn.edit(id_of(repo, PUSH), "CI does all the checking.")
    repo.norn.forget(id_of(repo, NETWORK))
    if where == "teammate":
        repo.share()
        repo = repo.clone(tmp_path / "teammate")
    for word in ("Always", "Please always"):
        report = load_rules(repo, f"{word} {PUSH}", f"{word} {NETWORK}", "Prices are whole cents.", name=name)
        assert repo.texts() == ["CI does all the checking.", "Prices are whole cents."]
        assert sum("rewords" in each.reason for each in report.skipped) == 2


def test_a_forgotten_rule_stays_out_when_it_is_reworded_after_a_rename(repo):
    load_rules(repo, PUSH, NETWORK, name="CLAUDE.md")
    repo.norn.forget(id_of(repo, PUSH))
    (repo.root / "CLAUDE.md").unlink()
    for word in ("Always", "Please always"):
        load_rules(repo, f"{word} {PUSH}", NETWORK)
        assert repo.texts() == [NETWORK]


def test_a_deleted_rule_that_a_teammate_puts_back_returns(repo, tmp_path):
    for rules in ((PUSH, NETWORK), (NETWORK,)):
        load_rules(repo, *rules)
        repo.share()
    teammate = repo.clone(tmp_path / "teammate")
    assert load_rules(teammate, PUSH, NETWORK).counts["created"] == 1
    teammate.share()
    repo.git("pull", teammate.root, "main")
    assert {memory.content: memory.flags for memory in repo.norn.list()} == {PUSH: (), NETWORK: ()}


def test_what_a_person_gave_a_memory_outlasts_its_rewording(repo):
    for name in ("src/a.py", "src/old.py", "src/new.py"):
        repo.write(name, "x = 1")
    load_rules(repo, f"{PUSH} See src/old.py.")
    given = {"when": "Pushing", "expires": "2099-02-01"}
    repo.norn.edit(id_of(repo, PUSH), links=["src/a.py", "src/old.py"], **given)
    load_rules(repo, f"{PUSH} See src/new.py.")
    [memory] = repo.norn.list()
    assert (memory.when, memory.expires_at[:4]) == ("Pushing", "2099")
    assert memory.links == ["AGENTS.md", "src/a.py", "src/new.py"]


def test_a_document_with_conflict_markers_changes_nothing(repo):
    file = write_rules(repo, PUSH)
    repo.import_files(file)
    file.write_text(conflict := f"<<<<<<< HEAD\n- {NETWORK}\n=======\n- Other.\n>>>>>>> x\n")
    assert "conflict markers at line 1" in repo.import_files(repo.root).skipped[0].reason
    assert (repo.texts(), repo.norn.review("outdated")) == ([PUSH], [])
    file.write_text(f"Resolve these:\n\n```\n{conflict}```")
    assert repo.import_files(file).counts["created"] == 1


def test_a_forgotten_rule_that_was_then_deleted_keeps_no_later_one_out(repo):
    load_rules(repo, PUSH, NETWORK)
    repo.norn.forget(id_of(repo, PUSH))
    load_rules(repo, NETWORK)
    assert load_rules(repo, NETWORK, "Run the type checker before every push.").counts["created"] == 1
