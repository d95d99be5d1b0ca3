"""What Norn 0.2 (commit 79a330e) stored. It wrote every file in the folder 0.2, and filled every table."""

import sqlite3
from contextlib import closing
from pathlib import Path

from norn_tui.features.review import review
from norn_tui.features.review.restore import trashed

HERE = Path(__file__).parent / "0.2"


def by_text(repo):
    return {memory.content: memory for memory in repo.norn.list()}


def test_every_memory_is_there(released):
    found = by_text(released)
    assert len(found) == 17
    assert {text: memory.scope for text, memory in found.items() if memory.scope != "team"} == {
        "Half way through the billing change.": "private",
        "A private note.": "private",
        "A global preference.": "global",
    }
    assert sum("unshared" in memory.flags for memory in found.values()) == 6
    money = found["Money is stored as integer minor units."]
    assert (money.title, money.when, money.tags) == ("Money is integers", "Handling prices", ["db", "money"])
    assert found["charge() retries 3 times."].links == ["billing.py::charge"]
    assert found["charge() retries 3 times."].flags == ()


def test_what_waited_for_a_person_still_does(released):
    found = by_text(released)
    assert "logfmt" in found["Logs are JSON."].dispute
    assert found["The admin port is 8081."].flags == ()
    assert [text[:18] for text, each in found.items() if "unconfirmed" in each.flags] == [
        "Install the linter"
    ]
    assert found["The cache holds 500 entries."].id in released.norn.status().unreviewed
    released.norn.run(review.drop, [found["The cache holds 500 entries."].id])
    assert "The cache holds 100 entries." in released.texts()


def test_an_agents_unshared_move_to_the_team_is_held(released, home):
    (file,) = home.glob("norn/data/projects/*/journal.db")
    with closing(sqlite3.connect(file)) as journal, journal:  # Its edit becomes a move.
        journal.execute("UPDATE steps SET before_scope = 'private' WHERE number = 27")
    released.norn.export()
    held = [memory.content for item in released.norn.review("held") for memory in item.memories]
    assert "The cache holds 500 entries." in held
    assert "The cache holds 500 entries." not in [record["content"] for record in released.records()]


def test_the_trash_and_the_history_are_there(released):
    released.norn.restore(*(item.id for item in released.norn.run(trashed)))
    assert by_text(released).keys() >= {
        "A forgotten global note.",
        "A forgotten private note.",
        "Reports are dated in UTC.",
        "Builds run on Fridays.",
    }
    versions = released.norn.log(by_text(released)["The timeout is 10 s."].id)
    assert "The timeout is 5 s." in [each.difference.after["content"] for each in versions]


def test_the_last_change_can_be_undone(released):
    released.norn.undo()
    assert "A forgotten global note." in released.texts()


def test_the_usage_counts_are_there(released):
    money = by_text(released)["Money is stored as integer minor units."]
    usage = released.norn.run(lambda session: session.stores.activity.usage())[money.id]
    assert (usage.recalls, usage.uses) == (2, 2)
    events = released.norn.run(lambda session: session.stores.activity.events(3))
    assert {(each.cause, each.query) for each in events} == {("", ""), ("prompt", ""), ("file", "billing.py")}
