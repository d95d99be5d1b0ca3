"""The merge driver, by example and by property."""

import json
import random

import pytest
from support import run

from norn_tui.core.model.lineage import moved_to, next_version
from norn_tui.core.model.memory_file import MemoryFile, merge_documents, parse
from norn_tui.core.model.record import is_live, normalize, stub

BASE = {"id": "aaaa", "content": "Base", "tags": ["kept", "dropped"], "createdAt": "2027-01-01"}


def drive(tmp_path, base, ours, theirs):
    """Merge in both directions through the command, and return the one result."""
    results = []
    for sides in ((base, ours, theirs), (base, theirs, ours)):
        paths = [tmp_path / name for name in ("base", "ours", "theirs")]
        for path, records in zip(paths, sides, strict=True):
            path.write_text("" if records is None else json.dumps({"version": 1, "memories": records}))
        run("merge-driver", *paths)
        results.append(paths[1].read_bytes())
    assert results[0] == results[1]
    return json.loads(results[0])["memories"]


def test_fields_merge_one_by_one_and_tags_as_sets(tmp_path):
    ours = BASE | {"content": "Edited", "tags": ["kept", "ours"], "custom": {"x": 1}}
    theirs = BASE | {"kind": "decision", "tags": ["kept", "dropped", "theirs"]}
    (merged,) = drive(tmp_path, [BASE], [ours], [theirs])
    assert (merged["content"], merged["kind"]) == ("Edited", "decision")
    assert merged["tags"] == ["kept", "ours", "theirs"]
    assert merged["custom"] == {"x": 1}


def test_two_edits_of_one_text_are_both_kept_and_name_each_other(tmp_path):
    one, other = drive(tmp_path, [BASE], [BASE | {"content": "Ours"}], [BASE | {"content": "Theirs"}])
    assert {one["content"], other["content"]} == {"Ours", "Theirs"}
    assert (one["conflicts"], other["conflicts"]) == ([other["id"]], [one["id"]])


def test_a_text_that_a_conflict_has_moved_is_not_taken_for_replaced_when_it_comes_again(tmp_path):
    base = normalize(BASE)
    older, newer = (
        next_version(normalize(base | {"content": text, "updatedAt": date}), base, [base])
        for text, date in (("Ours", "2090-02-01"), ("Theirs", "2090-03-01"))
    )
    pair = drive(tmp_path, [base], [older], [newer])
    first, second = sorted(pair, key=lambda each: each["id"] != "aaaa")
    (merged,) = drive(tmp_path, [base], [older], [first])
    assert moved_to(merged, older) == second["id"]


@pytest.mark.parametrize("other_side", [[], [{"id": "aaaa", "forgotten": True, "updatedAt": "2027-03-01"}]])
def test_an_edit_against_a_forget_or_a_deletion_is_kept_and_flagged(tmp_path, other_side):
    (merged,) = drive(tmp_path, [BASE], [BASE | {"content": "Edited", "updatedAt": "2027-02-01"}], other_side)
    assert (merged["content"], merged["revived"]) == ("Edited", True)


def test_a_stub_beats_an_unedited_copy_without_a_base(tmp_path):
    (merged,) = drive(tmp_path, None, [BASE], [{"id": "aaaa", "forgotten": True, "updatedAt": "2027-03-01"}])
    assert (merged["content"], merged["forgotten"]) == ("", True)


def test_a_side_that_cannot_be_read_fails_and_leaves_ours_alone(tmp_path):
    for name, text in (
        ("base", ""),
        ("ours", '{"memories": []}'),
        ("theirs", '{"version": 2, "memories": []}'),
    ):
        (tmp_path / name).write_text(text)
    assert "version 2" in run("merge-driver", "base", "ours", "theirs", status=1).stderr
    assert (tmp_path / "ours").read_text() == '{"memories": []}'


def mutate(rng, records, side):
    records = dict(records)
    for step in range(rng.randrange(6)):
        text = f"{side} {step} {rng.random()}"
        live = [record for record in records.values() if is_live(record)]
        if not live or rng.random() < 0.25:
            records[f"{side}-{step}"] = normalize({"id": f"{side}-{step}", "content": text})
            continue
        old = rng.choice(live)
        changes = (
            {"content": text},
            {"tags": rng.sample("abcd", 2)},
            {"pinned": "pinned" not in old},
            {"x": text},
        )
        new = stub(old) if rng.random() < 0.2 else normalize(old | rng.choice(changes))
        by_hand = rng.random() < 0.2
        records[old["id"]] = new if by_hand else next_version(new, old, [old])
    return records


def merged(*sides):
    return merge_documents(*map(MemoryFile, sides))


def texts(records):
    return {record["content"] for record in records.values()} - {""}


@pytest.mark.parametrize("seed", range(5))
def test_merge_properties(seed):
    rng = random.Random(seed)
    for _ in range(200):
        base = mutate(rng, mutate(rng, {}, "first"), "base")
        ours, theirs = mutate(rng, base, "ours"), mutate(rng, base, "theirs")
        result = merged(base, ours, theirs)
        records = result.records
        assert result.to_bytes() == merged(base, theirs, ours).to_bytes()
        assert parse(result.to_bytes(), "result").to_bytes() == result.to_bytes()
        assert (texts(ours) | texts(theirs)) - texts(base) <= texts(records) <= texts(ours) | texts(theirs)
        assert merged(base, ours, base).records == ours
        for key, record in ours.items():
            if not is_live(record) and theirs.get(key) == base.get(key):
                assert not is_live(records[key])
        # Merging a side again, as after a squash merge, changes no text.
        assert texts(merged(base, records, theirs).records) == texts(records)


def test_an_edit_of_the_text_drops_the_title_unless_it_gives_one(repo):
    memory_id = repo.remember("Retry 5 times.", title="Five tries", when="Charging")
    assert repo.norn.edit(memory_id, "Retry\n5 times.").title == "Five tries"
    assert repo.norn.edit(memory_id, "Retry 4 times.", title="Four tries").title == "Four tries"
    edited = repo.norn.edit(memory_id, "Retry 3 times.")
    assert (edited.title, edited.when) == ("Retry 3 times.", "Charging")
