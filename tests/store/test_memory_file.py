"""memory.json as Norn writes it, and as people and git leave it."""

import json
import os
import random
import re
import subprocess
import time

import pytest

from norn_tui import NornError
from norn_tui.core.model import order
from norn_tui.core.model.memory_file import MemoryFile, merge_documents, parse
from norn_tui.core.model.record import normalize
from norn_tui.features.browsing import browse

CLEAN = {
    "id": "7c9e6679",
    "content": "Größe zählt\nauf zwei Zeilen",
    "kind": "decision",
    "tags": ["a", "b"],
    "createdAt": "2027-01-02T09:00:00.000Z",
    "updatedAt": "2027-01-02T09:00:00.000Z",
}


def as_file(record, **options):
    return json.dumps({"version": 1, "memories": [record]}, ensure_ascii=False, **{"indent": 2} | options)


def test_the_file_is_two_space_utf8_json_in_a_fixed_order(repo):
    repo.remember("Größe zählt", tags="b,a", kind="decision")
    repo.norn.export()
    text = repo.file.read_bytes().decode()
    indented = json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"
    assert text == indented.replace('[\n        "a",\n        "b"\n      ]', '["a", "b"]')
    assert list(repo.records()[0]) == [*CLEAN, "author", "order"]


def test_reading_and_exporting_nothing_leave_the_tree_clean(repo):
    repo.remember("Use uv")
    repo.share()
    repo.norn.recall("uv")
    repo.cli("export", env=os.environ | {"TZ": "Asia/Tokyo", "LC_ALL": "C"})
    repo.cli("import")
    assert repo.git("status", "--porcelain").stdout == ""


@pytest.mark.parametrize(
    "saved",
    [
        as_file(CLEAN).encode("utf-8-sig"),
        as_file(CLEAN).encode("utf-16"),
        as_file(CLEAN).replace("\n", "\r\n\r\n").encode(),
        as_file(CLEAN, indent="\t", sort_keys=True).encode(),
        as_file(CLEAN | {"kind": "Decision", "tags": "b, a", "id": "7C9E6679"}).encode(),
        as_file(CLEAN | {"createdAt": "2027-01-02 10:00+01:00", "updatedAt": "20270102T090000Z"}).encode(),
        as_file(CLEAN | {"project": None, "content": CLEAN["content"].replace("\n", "\r\n")}).encode(),
        json.dumps({"memories": [{}, CLEAN, None]}).encode(),
    ],
)
def test_files_as_people_save_them_read_as_the_clean_one(repo, saved):
    repo.file.write_bytes(saved)
    assert [memory.record for memory in repo.norn.list()] == [CLEAN]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (as_file(CLEAN).replace('Z"\n', 'Z",\n'), "line 1[34]"),
        (as_file(CLEAN).replace('"kind"', '"content": "Joined",\n"kind"'), 'line 7.*"content" twice'),
        ('{"version": 2, "memories": []}', "version 2.*Upgrade"),
        ("[]", '"memories" list'),
        ("", "empty"),
        ('{"memories": [' + "{}," * 500_000 + "{}]}", "limit is 500,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_never_rewritten(repo, text, cause):
    repo.remember("Waiting")
    repo.file.write_text(text, "utf-8")
    for attempt in (repo.norn.list, repo.norn.export, repo.norn.index):
        with pytest.raises(NornError, match=cause):
            attempt()
    assert repo.file.read_text("utf-8") == text
    repo.git("checkout", ".")
    assert repo.texts() == ["Waiting"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"createdAt": "01/02/2027"}, "line 4.*01/02/2027.*ambiguous"),
        ({"content": " "}, "line 4.*empty"),
        ({"content": "x" * 100_001}, "limit is 100,000"),
        ({"tags": {"a": 1}}, '"tags" must be'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_named_and_set_aside_and_export_keeps_it(repo, fault, cause):
    repo.write_records([CLEAN | fault, {"content": "Sound"}])
    repo.remember("Waiting")
    assert repo.texts() == ["Sound", "Waiting"]
    assert re.search(cause, repo.cli("list").stderr) and re.search(cause, repo.cli("recall", "sound").stdout)
    assert re.search(cause, repo.cli("check", status=1).stdout)
    repo.norn.export()
    assert CLEAN | fault in repo.records() and len(repo.records()) == 3


def test_a_bad_record_survives_a_merge_until_one_side_mends_it():
    bad, other = CLEAN | {"createdAt": "soon"}, {"content": "Other"}

    def merged(*sides):
        documents = (parse(json.dumps({"memories": side}).encode(), "side") for side in sides)
        return json.loads(merge_documents(*documents).to_bytes())["memories"]

    assert bad in merged([bad], [bad, other], [bad]) and bad in merged([], [other], [bad])
    assert merged([bad], [CLEAN], [bad]) == [CLEAN]


def test_private_and_global_memories_go_on_beside_a_broken_file(repo):
    repo.file.write_text("{")
    repo.cli("remember", "--private", "Mine here")
    repo.cli("remember", "--global", "Mine everywhere")
    assert "Mine here" in repo.cli("recall", "mine", "--scope", "private").stdout


@pytest.mark.parametrize("midway", [None, b"", b'{"version": 1, "mem'])
def test_a_file_that_git_is_writing_is_read_again(repo, monkeypatch, midway):
    repo.remember("Shared")
    repo.share()
    whole, lock = repo.file.read_bytes(), repo.root / ".git" / "index.lock"
    lock.touch()
    repo.file.unlink() if midway is None else repo.file.write_bytes(midway)
    monkeypatch.setattr(time, "sleep", lambda _: (repo.file.write_bytes(whole), lock.unlink(missing_ok=True)))
    assert [(memory.content, memory.flags) for memory in repo.norn.list()] == [("Shared", ())]


def test_an_oversized_file_is_refused_unread(repo):
    os.truncate(repo.file, 513 * 2**20)
    assert "limit of 512 MB" in repo.cli("list", status=1).stderr


@pytest.mark.parametrize("linked", [".norn/memory.json", ".norn"])
def test_a_symlink_is_never_followed(repo, tmp_path, linked):
    repo.remember("Waiting")
    (repo.root / linked).rename(tmp_path / "outside")
    (repo.root / linked).symlink_to(tmp_path / "outside")
    before = repo.file.read_bytes()
    for command in ("export", "list", "init"):
        assert "symbolic link" in repo.cli(command, status=1).stderr
    assert repo.file.read_bytes() == before


def test_a_hand_typed_record_needs_only_content_and_has_one_id_everywhere(repo, tmp_path):
    repo.write_records([{"content": "Typed by hand"}])
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    clone.norn.export()
    assert clone.records()[0]["id"] == repo.norn.list()[0].id


def test_unknown_keys_and_kinds_survive_an_edit(repo):
    repo.file.write_text(
        json.dumps({"future": [1], "memories": [CLEAN | {"kind": "lore", "new": {"a": None}}]})
    )
    repo.norn.edit(CLEAN["id"], "Edited")
    repo.norn.export()
    assert json.loads(repo.file.read_bytes())["future"] == [1]
    assert (repo.records()[0]["kind"], repo.records()[0]["new"]) == ("lore", {"a": None})


def test_a_change_of_the_same_size_and_mtime_is_seen_and_a_touch_is_no_change(repo):
    repo.write_records([{"id": "abcd", "content": "Port 1111"}])
    status, revision = repo.file.stat(), repo.norn.run(browse.overview).revision
    repo.file.touch()
    assert repo.norn.run(browse.overview).revision == revision
    repo.write_records([{"id": "abcd", "content": "Port 2222"}])
    os.utime(repo.file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert repo.texts() == ["Port 2222"]


def test_a_repeated_id_is_read_with_both_sides_and_import_repairs_it(repo):
    repo.write_records([CLEAN, CLEAN, CLEAN | {"content": "Other"}])
    assert repo.texts() == [CLEAN["content"], "Other"]
    assert "repeated" in repo.cli("check", status=1).stdout
    assert "Repaired" in repo.cli("import").stdout
    assert len({record["id"] for record in repo.records()}) == len(repo.records()) == 2


@pytest.mark.parametrize("style", [[], ["--diff3"], ["--zdiff3"]])
def test_whatever_a_text_merge_leaves_is_read_without_losing_a_side(tmp_path, style):
    rng, conflicts = random.Random(1), 0

    def new(key, content, **more):
        return normalize({"id": key, "content": content, "createdAt": rng.randrange(10**9), **more})

    def side(records, name):
        records = dict(records)
        for key in rng.sample(sorted(records), min(len(records), 2)):
            edits = ({"content": f"{name} {key}\n=======\n"}, {"forgotten": True}, {"tags": [name]})
            records[key] = normalize(records[key] | rng.choice(edits) | {"updatedAt": rng.randrange(10**9)})
        for number in range(rng.randrange(3)):
            key = f"{name}{number}"
            records[key] = new(key, f"{name} new {number}", order=rng.choice("05z"))
        return records

    for _ in range(80):
        base = {f"id{n}": new(f"id{n}", f"base {n}") for n in range(rng.randrange(5))}
        sides = {"ours": side(base, "ours"), "base": base, "theirs": side(base, "theirs")}
        for name, records in sides.items():
            (tmp_path / name).write_bytes(MemoryFile(records).to_bytes())
        result = subprocess.run(["git", "merge-file", "-p", *style, *sides], capture_output=True)
        document = parse(result.stdout, "merged")
        conflicts += bool(document.damage)
        written = {record["content"] for records in sides.values() for record in records.values()}
        read = {record["content"] for record in document.records.values()}
        assert {text for text in written if text.startswith(("ours", "theirs"))} <= read
        added = {key: record for side in sides.values() for key, record in side.items() if key not in base}
        assert {key: document.records[key] for key in added} == added
    assert conflicts > 20


def test_any_mangling_gives_a_document_or_a_clear_error():
    rng = random.Random(2)
    lines = as_file(CLEAN | {"links": [{"path": "a"}], "pinned": True, "confidence": 1}).split("\n")
    junk = [
        "<<<<<<< a",
        "=======",
        "||||||| b",
        ">>>>>>> c",
        "{",
        "},",
        "]",
        '"tags": 5,',
        '"links": [[]],',
        '"id": {},',
    ]
    junk += [
        '"createdAt": 1e99,',
        '"version": "²",',
        '"was": [],',
        '"confidence": "nan",',
        '"expiresAt": "0001-01-01T00+05",',
    ]
    outcomes = set()
    for _ in range(3000):
        mangled = list(lines)
        for _ in range(rng.randrange(1, 5)):
            mangled.insert(rng.randrange(len(mangled)), rng.choice(junk + lines))
        try:
            outcomes.add(type(parse("\n".join(mangled).encode(), "file")))
        except NornError:
            outcomes.add(NornError)
    assert outcomes == {MemoryFile, NornError}


def test_sort_keys_stay_short_and_a_branch_keeps_its_records_together():
    random.seed(3)
    records, last = [{"id": "typed by hand"}], {}
    for batch in range(600):
        branch = random.choice(["main", f"feature-{batch}"])
        keys = order.new_keys(records, random.randint(1, 5), last.get(branch))
        start = last.get(branch, keys[0])
        assert keys == sorted(set(keys)) and start <= keys[0]
        assert not [record for record in records if start < order.sort_key(record)[0] <= keys[-1]]
        records += [{"id": key, "order": key} for key in keys]
        last[branch] = keys[-1]
    assert max(len(record.get("order", "")) for record in records) <= 24
