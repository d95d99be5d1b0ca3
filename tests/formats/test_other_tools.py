"""Importing what other memory tools and people wrote."""

import hashlib
import json

import pytest

from norn_tui import Norn
from norn_tui.core.errors import InputError
from norn_tui.core.store import journal
from norn_tui.features.admin.purge import purge
from norn_tui.features.importing import backups
from norn_tui.features.importing.importing import import_files
from norn_tui.features.review.restore import trashed

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
JULY = "2026-07-01T09:00:00.000Z"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="notes.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".jsonl"):
            content = "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return tmp_path / name

    return save


def held(repo):
    return {memory.content: memory for memory in repo.norn.list()}


def node_file(content="Use uv", updated=JULY):
    record = {"id": "node-0001", "content": content, "tags": ["py"], "project": None}
    return {"version": 1, "memories": [record | {"createdAt": JULY, "updatedAt": updated}]}


def mnemo(name, scope, **more):
    times = {"createdAt": 1782896400000, "updatedAt": 1782896400000, "lastAccessedAt": 1782896400000}
    return {"id": f"mnemo-{name}", "scope": scope, "content": f"Note {name}", "accessCount": 4} | times | more


def test_the_node_norns_file_keeps_ids_dates_and_tags(repo, saved):
    repo.import_files([saved(node_file())])
    [memory] = repo.norn.list()
    assert memory.scope == "private"
    assert memory.record == {
        "id": "node-0001",
        "content": "Use uv",
        "kind": "note",
        "tags": ["py"],
        "createdAt": JULY,
        "updatedAt": JULY,
    }


def test_mnemos_personal_scopes_stay_personal_unless_asked(repo, saved):
    file = saved([mnemo("a", "team", channel="gotcha"), mnemo("b", "project"), mnemo("c", "global")])
    repo.import_files([file])
    assert [held(repo)[f"Note {name}"].scope for name in "abc"] == ["team", "private", "global"]
    first = held(repo)["Note a"]
    assert (first.kind, first.tags, first.created_at) == ("discovery", ["gotcha"], JULY)
    assert "accessCount" not in first.record

    again = repo.import_files([file], scope="team")
    assert ["norn move" in skipped.reason for skipped in again.skipped] == [True, True]
    repo.norn.undo()
    assert repo.import_files([file], scope="team").scopes == {"team": 3}


def test_mnemos_other_projects_are_left_out(repo, saved):
    ours = hashlib.sha256(str(repo.root.resolve()).encode()).hexdigest()[:16]
    file = saved([mnemo("a", "project", projectHash=ours), mnemo("b", "project", projectHash="0" * 16)])
    [skipped] = repo.import_files([file]).skipped
    assert "another project" in skipped.reason
    assert repo.texts() == ["Note a"]


def test_a_projects_notes_do_not_become_global_outside_a_project(tmp_path, saved):
    report = Norn(tmp_path).run(import_files, [saved([mnemo("a", "project"), mnemo("b", "global")])])
    assert report.scopes == {"global": 1}
    assert "not in a project" in report.skipped[0].reason


def test_superseded_and_expired_records_are_kept_but_not_recalled(repo, saved):
    def record(digit, content, **metadata):
        about = {"tags": ["untagged"], "created_at": 1782896400.0, "memory_type": "decision"}
        return {"content": content, "content_hash": digit * 64, "metadata": metadata} | about

    searched = [{"query": "a private search"}]
    old, new = record("a", "The quota is 10", access_queries=searched), record("b", "The quota is 20")
    repo.import_files([saved({"export_metadata": {}, "memories": [old]})])
    old["metadata"]["superseded_by"] = "b" * 64
    expired = saved([mnemo("quota", "team", expiresAt=1782896400001)], "mnemo.json")
    repo.import_files([saved({"export_metadata": {}, "memories": [old, new]}), expired])

    assert [found["content"] for found in repo.json("recall", "quota")["results"]] == ["The quota is 20"]
    memories = held(repo)
    assert "expired" in memories["The quota is 10"].flags
    assert (memories["The quota is 20"].scope, memories["The quota is 20"].tags) == ("private", [])
    assert b"a private search" not in repo.norn.run(backups.dump)


def test_muninn_keeps_titles_kinds_and_links_inside_the_project(repo, saved):
    entities = [
        {"entity_type": "function", "identifier": "charge", "file_path": "src\\pay.py"},
        {"entity_type": "file", "identifier": "x", "file_path": "/home/someone/x.py"},
    ]
    line = {"id": "muninn-1", "project_id": "p", "category": "bugfix", "title": "Double charge"}
    line |= {"content": "Send a key.", "topic_key": "pay", "created_at": "2026-07-01 09:00:00"}
    repo.import_files([saved([line | {"entities": entities}], "memories.jsonl")])
    memory = held(repo)["Send a key."]
    assert memory.title == "Double charge"
    assert (memory.kind, memory.tags, memory.created_at) == ("bugfix", ["pay"], JULY)
    assert memory.links == ["src/pay.py::charge"]


def test_the_memory_servers_graph_becomes_statements(repo, saved):
    lines = [
        {"type": "entity", "name": "queue", "entityType": "service", "observations": ["Is FIFO", "Retries"]},
        {"type": "entity", "name": "disk", "entityType": "volume", "observations": []},
        {"type": "relation", "from": "queue", "to": "disk", "relationType": "writes_to"},
    ]
    assert repo.import_files([saved(lines, "memory.jsonl")]).scopes == {"private": 4}
    assert repo.texts() == ["disk: volume", "queue writes to disk", "queue: Is FIFO", "queue: Retries"]


def test_basic_memory_notes(repo, saved):
    front = "---\ntitle: Cache\ntype: note\npermalink: main/cache\ntags:\n- infra\n---\n"
    body = "# Cache\n\nIt is shared.\n\n- [decision] Entries last an hour #ttl\n- part_of [[Gateway]]\n"
    repo.import_files([saved(front + body, "notes/a/Cache.md").parent.parent])
    assert repo.texts() == ["Cache part of Gateway", "Cache: Entries last an hour", "Cache: It is shared."]
    memory = held(repo)["Cache: Entries last an hour"]
    assert (memory.kind, memory.tags, memory.scope) == ("decision", ["infra", "ttl"], "private")


def test_claude_codes_auto_memory_is_private_and_names_no_local_path(repo, saved, tmp_path):
    saved("# Memory\n\n- [Brevity](brief.md) — short answers\n", "memory/MEMORY.md")
    front = "---\ndescription: Short answers\nmetadata:\n  type: feedback\nmodified: 2026-07-01\n---\n"
    repo.import_files([saved(front + "Leave out summaries.\n", "memory/brief.md").parent])
    [memory] = repo.norn.list()
    assert memory.content == "Short answers: Leave out summaries."
    assert (memory.kind, memory.scope, memory.updated_at[:10]) == ("preference", "private", "2026-07-01")
    assert tmp_path.name not in str(memory.record)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.json", ["Pin versions", "Squash on merge"]),
        ("notes.jsonl", ["Pin versions", {"Text": "Squash on merge"}]),
        ("export", {"notes": [{"id": 1, "note": "Pin versions"}, {"id": 2, "note": "Squash on merge"}]}),
        ("notes.txt", "Pin versions\n\n\nSquash on merge\n"),
        ("notes.txt", "1. Pin versions\n2. Squash\n   on merge\n"),
    ],
)
def test_plain_lists(repo, saved, name, content):
    repo.import_files([saved(content, name)])
    assert repo.texts() == ["Pin versions", "Squash on merge"]


def test_row_numbers_of_two_files_do_not_collide(repo, saved):
    for text in ("Pin versions", "Squash on merge"):
        repo.import_files([saved([{"id": "1", "content": text}])])
    assert repo.texts() == ["Pin versions", "Squash on merge"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_record(repo, saved, encoding):
    clean = {"content": "Café", "kind": "decision", "tags": ["a", "b"], "createdAt": JULY}
    typed = {"Tags": "b, a", "Created_At": "2026-07-01 11:00+02:00", "Kind": "Decision", "Content": "Café"}
    file = saved([clean])
    expected = repo.import_files([file], dry_run=True).changes
    text = json.dumps([typed], indent=4, ensure_ascii=False).replace("\n", "\r\n\r\n")
    file.write_bytes(text.encode(encoding))
    assert repo.import_files([file], dry_run=True).changes == expected != []


def test_every_skipped_note_has_its_line_and_reason(repo, saved):
    notes = [
        {"content": "Pin versions"},
        {"content": "pin versions."},
        {"content": f"The token is {SECRET}"},
        {"content": "Dated", "createdAt": "01/02/2026"},
        {"content": "Misplaced", "pinned": SECRET},
        {"content": "x" * 100_001},
        7,
    ]
    file = saved("[\n" + ",\n".join(map(json.dumps, notes)) + "\n]")
    output = repo.cli("import", file, "--json").stdout
    report = json.loads(output)
    reasons = {each["line"]: each["reason"] for each in report["skipped"]}
    causes = {3: "the same", 4: "secret", 5: "ambiguous", 6: "pinned", 7: "limit", 8: "must be text"}
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[line] for line, cause in causes.items())
    assert (report["created"], report["embedded"], repo.texts()) == (1, 0, ["Pin versions"])
    assert SECRET not in output


def test_a_secret_that_is_insisted_on_stays_private(repo, saved):
    file = saved([f"The token is {SECRET}"])
    assert repo.import_files([file], allow_secret=True).scopes == {"private": 1}


def test_a_file_that_cannot_be_read_stops_the_whole_import(repo, saved):
    for name, content, cause in [
        ("a.json", '[\n"One",\n"Two",\n]', "line [34]"),
        ("a.json", '{"version": 2, "memories": []}', "newer"),
        ("a.json", '{"name": "a-package"}', "no memory"),
        ("a.py", "print(1)", "no format"),
        ("a.txt", "binary\0\0data", "not a text file"),
        ("a.txt", "x\n" * 500_001, "limit of 500,000"),
        ("a.json", "[" + "0," * 500_001 + "0]", "limit of 500,000"),
        ("a.md", "x" * 1_000_001, "limit of 1,000,000"),
    ]:
        with pytest.raises(InputError, match=cause):
            repo.import_files([saved(["Pin versions"]), saved(content, name)])
    assert repo.texts() == []


def test_a_dry_run_changes_nothing_and_one_undo_takes_an_import_back(repo, saved):
    file = saved([mnemo("a", "team"), mnemo("b", "project"), mnemo("c", "global")])
    assert "Dry run: 3 created" in repo.cli("import", file, "--dry-run").stdout
    assert repo.texts() == []
    repo.import_files([file])
    assert repo.import_files([file]).counts == {"created": 0, "updated": 0, "retired": 0, "unchanged": 3}
    repo.norn.undo()
    assert repo.texts() == []


def test_a_later_version_is_taken_but_never_over_a_correction(repo, saved):
    repo.import_files([saved(node_file())])
    repo.import_files([saved(node_file("Use uv 2", "2026-08-01"))])
    assert repo.texts() == ["Use uv 2"]
    repo.norn.edit("node-0001", "Use pip")
    [skipped] = repo.import_files([saved(node_file("Use uv 3", "2999-01-01"))]).skipped
    assert "another text" in skipped.reason
    assert repo.texts() == ["Use pip"]


def test_what_was_forgotten_here_or_by_a_teammate_stays_forgotten(repo, saved, tmp_path):
    file = saved([mnemo("a", "team"), mnemo("b", "project")])
    repo.import_files([file])
    repo.share()
    repo.norn.forget("mnemo-a", "mnemo-b")
    repo.share()
    assert repo.import_files([file, saved(["note b."], "again.json")]).changes == []
    teammate = repo.clone(tmp_path / "teammate")
    [skipped] = teammate.import_files([file]).skipped
    assert "forgotten" in skipped.reason
    assert teammate.texts() == ["Note b"]


def test_a_forget_outlasts_the_trash_and_a_purge(repo, saved, monkeypatch):
    file = saved([mnemo("a", "team"), mnemo("b", "global")])
    repo.import_files([file])
    repo.norn.run(purge, ["mnemo-b"])
    monkeypatch.setattr(journal, "TRASH_DAYS", -1)
    repo.norn.forget("mnemo-a")
    assert repo.norn.run(trashed) == []
    assert repo.import_files([file]).changes == []


def test_an_undone_import_can_be_repeated_until_a_teammate_forgets_it(repo, saved, tmp_path):
    file = saved([mnemo("a", "team")])
    for _ in range(2):
        assert repo.import_files([file]).counts["created"] == 1
        repo.share()
        repo.norn.undo()
        repo.share()
    teammate = repo.clone(tmp_path / "teammate")
    for act in (teammate.norn.restore, teammate.norn.forget):
        act("mnemo-a")
        teammate.share()
    repo.git("pull", teammate.root, "main")
    assert repo.import_files([file]).changes == []


def test_a_plain_note_keeps_its_description_and_no_link_that_leaves_the_project(repo, saved):
    links = ["src/pay.py", "/home/someone/x.py", "../x.py", "https://example.com/x"]
    repo.import_files([saved([{"title": "Pay", "description": "Once.", "links": links}], "notes.jsonl")])
    assert (held(repo)["Once."].title, held(repo)["Once."].links) == ("Pay", ["src/pay.py"])


def test_one_text_under_two_titles_is_two_notes(repo, saved):
    file = saved([{"title": f"{name} port", "content": "8080"} for name in ("Staging", "Test")])
    assert repo.import_files(file).counts["created"] == 2
