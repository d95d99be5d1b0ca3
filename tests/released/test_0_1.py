"""What Norn 0.1 (commit 15e1445) stored. Its own commands wrote every file in the folder 0.1."""

import json
from pathlib import Path

import pytest

from norn_tui.core.model.lineage import next_version
from norn_tui.core.model.merge import merge_record
from norn_tui.core.model.record import stub

HERE = Path(__file__).parent / "0.1"
# One memory: first, corrected, tagged, forgotten, restored. "picked" is the tag cherry-picked onto the first.
VERSIONS = json.loads((HERE / "versions.json").read_text())


def test_the_store_opens_whole(released):
    assert {
        (memory.scope, memory.content) for memory in released.norn.list() if "Guide" not in memory.content
    } == {
        ("team", "Money is stored as integer minor units."),
        ("team", "The timeout is 10 s."),
        ("team", "An unshared decision."),
        ("private", "A private note."),
        ("global", "A global preference."),
    }
    assert len(released.norn.list()) == 7
    assert len(released.norn.status().unshared) == 5
    assert released.norn.review("offered") == []


def test_its_file_is_written_back_with_the_same_keys_in_the_same_order(released):
    released.cli("drop", *(change["id"] for change in released.json("status")["unshared"]))
    released.norn.export()
    assert released.file.read_bytes().translate(None, b" \n") == (
        HERE / "memory.json"
    ).read_bytes().translate(None, b" \n")


def test_its_history_can_be_undone_and_importing_again_adds_no_copy(released):
    released.cli("import", "AGENTS.md")
    assert len(released.norn.list()) == 7
    for _ in range(6):
        released.norn.undo()
    assert "Logs are JSON." in released.texts()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (None, "first", "tagged", ["180"]),
        ("first", "corrected", "tagged", ["180"]),
        ("first", "picked", "tagged", ["180"]),
        (None, "picked", "tagged", ["180", "30"]),
        ("first", "rival", "tagged", ["180", "60"]),
        (None, "first", "forgotten", []),
        ("first", "corrected", "forgotten", []),
        ("first", "rival", "forgotten", ["60"]),
        ("first", "forgotten", "restored", ["180"]),
    ],
)
def test_its_versions_merge(base, ours, theirs, expected):
    for sides in ((ours, theirs), (theirs, ours)):
        merged = merge_record(*(VERSIONS.get(name) for name in (base, *sides)))
        assert sorted(record["content"].split()[1] for record in merged if record["content"]) == expected


@pytest.mark.parametrize("earlier", ["first", "corrected", "tagged"])
def test_a_new_edit_or_forget_beats_its_earlier_versions(earlier):
    tagged = VERSIONS["tagged"]
    for record in (tagged | {"content": "Refunds: never."}, stub(tagged)):
        new = next_version(record, tagged, [tagged])
        assert [each["content"] for each in merge_record(None, VERSIONS[earlier], new)] == [new["content"]]
