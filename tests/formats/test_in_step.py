"""Documents stay the source of their memories, and a person chooses what comes in."""

import pytest

from norn_tui.core.model.imported import section_id
from norn_tui.core.model.record import checksum
from norn_tui.features.briefing import briefing, reminders
from norn_tui.features.importing import importing
from norn_tui.features.importing.importing import LeftOut, import_files, refresh_document
from norn_tui.features.importing.importing import preview as preview_import

REFUNDS, INVOICES, TAX = (
    "Refunds are allowed for 30 days.",
    "Invoices are numbered by year.",
    "Tax is added last.",
)
GUIDE = f"# Guide\n\n## Billing\n\n- {REFUNDS}\n- {INVOICES}\n"


@pytest.fixture
def imported(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.import_files(repo.root)
    repo.share()
    return repo


def outdated(repo):
    return sorted(memory.content for memory in repo.norn.list() if "outdated" in memory.flags)


def as_released(text, headings, source="AGENTS.md"):
    """A record as Norn 0.1 imports it."""
    content = f"{headings}: {text}"
    own = {"id": section_id(source, text), "content": content, "imported": checksum(content)}
    return own | {
        "kind": "convention",
        "source": source,
        "links": [{"path": source}],
        "createdAt": "2026-01-01",
    }


def test_a_teammates_change_flags_its_memories_until_the_next_import(imported, tmp_path):
    teammate = imported.clone(tmp_path / "teammate")
    assert outdated(teammate) == []
    imported.write("AGENTS.md", GUIDE.replace("30", "60"))
    imported.commit()
    teammate.git("pull", "-q")
    assert outdated(teammate) == [REFUNDS]
    assert "outdated" in teammate.json("recall", "refunds")["results"][0]["flags"]
    assert (
        "30 days" in teammate.norn.run(briefing.context).text,
        INVOICES in teammate.norn.run(briefing.context).text,
    ) == (
        False,
        True,
    )
    assert "30 days" not in teammate.norn.run(reminders.remind, "for how many days are refunds allowed").text
    assert "norn import" in teammate.cli("status").stdout
    [item] = teammate.norn.review("outdated")
    assert item.reason == "AGENTS.md: 1 outdated memory"
    teammate.norn.run(refresh_document, item.subject)
    assert (outdated(teammate), teammate.norn.review("outdated")) == ([], [])
    teammate.norn.undo()
    assert outdated(teammate) == [REFUNDS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            GUIDE.replace("are allowed", "are\n  allowed").replace("Billing", "Money").replace("\n", "\r\n"),
            [],
        ),
        (GUIDE.replace("Billing", "No longer true"), [INVOICES, REFUNDS]),
        (GUIDE.replace("30 days.", "30 days. But not for gifts."), [REFUNDS]),
        (f"---\npaths: '*.py'\n---\n{GUIDE}", [INVOICES, REFUNDS]),
        (None, [INVOICES, REFUNDS]),
    ],
    ids=["layout", "heading", "addition", "conditions", "deleted"],
)
def test_a_memory_is_outdated_when_its_meaning_has_changed(imported, text, expected):
    imported.write("AGENTS.md", text) if text else (imported.root / "AGENTS.md").unlink()
    assert outdated(imported) == expected
    imported.import_files(imported.root)
    assert outdated(imported) == []


def test_a_new_rule_is_offered_and_a_corrected_or_forgotten_one_is_not(imported):
    first, second = imported.norn.list()
    imported.norn.edit(first.id, "Something else entirely.")
    imported.norn.forget(second.id)
    assert imported.norn.review("outdated") == []
    imported.write("AGENTS.md", f"# Guide\n\n{TAX}")
    assert [item.reason for item in imported.norn.review("outdated")] == ["AGENTS.md: 1 new note"]


def test_a_document_that_a_checkout_only_lacks_outdates_nothing(repo):
    repo.write("web/AGENTS.md", GUIDE)
    repo.import_files(repo.root)
    repo.share()
    repo.git("sparse-checkout", "set", ".norn")
    assert not (repo.root / "web").exists()
    assert outdated(repo) == repo.import_files(repo.root).changes == []


def test_a_source_in_the_file_cannot_lead_an_import_to_other_files(repo, tmp_path):
    (tmp_path / "diary.md").write_text("Not for the team.")
    repo.write(".env", "MODE=private")
    repo.write_records([as_released(TAX, "A", source) for source in ("../diary.md", ".env")])
    assert repo.import_files(repo.root).counts["created"] == 0


def test_a_persons_title_and_cue_outlast_an_import(imported):
    own = next(memory.id for memory in imported.norn.list() if memory.content == REFUNDS)
    imported.norn.edit(own, title="Refund window", when="A customer wants money back")
    imported.write("AGENTS.md", GUIDE.replace("Billing", "Money"))
    imported.import_files(imported.root)
    found = {memory.title: memory.when for memory in imported.norn.list()}
    assert found == {"Refund window": "A customer wants money back", f"Money: {INVOICES}": ""}


def test_a_persons_title_goes_when_the_section_is_reworded(imported):
    own = next(memory.id for memory in imported.norn.list() if memory.content == REFUNDS)
    imported.norn.edit(own, title="Refund window", when="A customer wants money back")
    reworded = REFUNDS.replace("Refunds", "No refunds")
    imported.write("AGENTS.md", GUIDE.replace(REFUNDS, reworded))
    imported.import_files(imported.root)
    found = {memory.title: memory.when for memory in imported.norn.list()}
    assert found == {f"Billing: {reworded}": "A customer wants money back", f"Billing: {INVOICES}": ""}


def test_what_was_left_stays_out_until_it_is_ticked(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.write("CLAUDE.md", f"{TAX}\n\n# Also\n\n{INVOICES}")
    repo.write("memory-bank/progress.md", "The login page is half done.")
    repo.write("NOTES.md", "Some notes.")
    preview = {file.name: file for file in repo.norn.run(preview_import)}
    assert {
        name: (file.ticked, file.counts["created"], len(file.skipped)) for name, file in preview.items()
    } == {
        "AGENTS.md": (True, 2, 0),
        "CLAUDE.md": (True, 1, 1),
        "memory-bank/progress.md": (True, 1, 0),
        "NOTES.md": (False, 0, 1),
    }
    assert repo.texts() == []
    left = [memory.id for memory, _ in preview["AGENTS.md"].memories if memory.content == INVOICES]
    repo.norn.run(import_files, [], left_out=LeftOut(["memory-bank/progress.md"], left))
    assert repo.texts() == [REFUNDS, TAX]
    assert repo.norn.review("outdated") == repo.norn.run(importing.documents) == []

    repo.write("AGENTS.md", GUIDE.replace("30", "60"))
    report = repo.import_files(repo.root)
    assert (report.counts["created"], report.counts["updated"]) == (0, 1)
    assert sum("earlier import" in each.reason for each in report.skipped) == 2
    preview = {file.name: file for file in repo.norn.run(preview_import)}
    assert [ticked for _, ticked in preview["AGENTS.md"].memories] == [False]
    assert not preview["memory-bank/progress.md"].ticked
    assert repo.norn.run(import_files, [], left_out=LeftOut()).counts["created"] == 2


def test_what_the_first_release_imported_stands_until_an_import_rewrites_it(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.write_records(
        [as_released(REFUNDS, "Guide > Billing") | {"pinned": True}, as_released(INVOICES, "Guide")]
    )
    ids = {memory.id for memory in repo.norn.list()}
    assert outdated(repo) == []
    assert repo.import_files(repo.root).summary == "Import: 2 updated."
    assert {memory.content: memory.pinned for memory in repo.norn.list()} == {REFUNDS: True, INVOICES: False}
    assert {memory.id for memory in repo.norn.list()} == ids


def test_sections_that_are_joined_leave_no_copies(repo):
    first, second = "Features target the next branch.", "Everything else goes to trunk."
    repo.write("AGENTS.md", f"# Git\n\n- {first}\n- {second}")
    repo.write_records([as_released(text, "Git") for text in (first, second)])
    assert len(outdated(repo)) == 2
    repo.import_files(repo.root)
    assert repo.texts() == [f"- {first}\n- {second}"]


def test_old_imported_memories_are_not_flagged_unused(repo):
    repo.write("adr/0001.md", "# Queue\n\nDate: 2020-03-04\n\nJobs share one queue.")
    repo.import_files(repo.root)
    assert [memory.flags for memory in repo.norn.list()] == [("unshared",)]
