"""Remembering, editing, forgetting and taking it back, through the library."""

import os
import shutil
import time

import pytest
from support import Repo

from norn_tui import Filter, Norn, NornError
from norn_tui.features.admin.purge import purge
from norn_tui.features.memories import reading
from norn_tui.features.memories.edit import keep_both
from norn_tui.features.memories.reading import open_memories
from norn_tui.features.review import review
from norn_tui.features.review.restore import trashed

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def later(monkeypatch, days):
    moment = time.time() + days * 86_400
    monkeypatch.setattr(time, "time", lambda: moment)


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_the_three_scopes_and_who_sees_them(repo, tmp_path):
    for scope in ("team", "private", "global"):
        repo.remember(f"A {scope} fact", scope=scope)
    assert len(repo.norn.recall("fact").results) == 3
    repo.norn.export()
    assert [record["content"] for record in repo.records()] == ["A team fact"]
    assert Repo.create(tmp_path / "other").texts() == ["A global fact"]
    outside = Norn(tmp_path)
    assert outside.remember("No project here").memory.scope == "global"
    with pytest.raises(NornError, match="not in a project"):
        outside.remember("Nowhere to go", scope="private")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_journals_are_for_their_owner_only(repo, home):
    repo.remember("Mine", scope="private")
    databases = list((home / "norn").rglob("*.db*"))
    assert databases and not [path for path in databases if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    "repeat",
    [
        "run make  test\nbefore a PR",
        "Run make test before a PR!",
        '"Run make test before a PR."',
        "“Run make test before a PR”",
    ],
)
def test_the_same_statement_only_adds_its_tags(repo, repeat):
    first = repo.remember("Run make test before a PR.", tags="ci")
    result = repo.norn.remember(repeat, tags=["pr"])
    assert (result.outcome, result.memory.id, result.memory.tags) == ("duplicate", first, ["ci", "pr"])


@pytest.mark.parametrize(
    "pair",
    [
        ("We use C++", "We use C#"),
        ("The default is -1", "The default is 1"),
        ("Block when x < 5", "Block when x > 5"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Retry on 500", "Do not retry on 500"),
        ("Pass -R to it", "Pass -r to it"),
        ("Run git add .", "Run git add"),
        ("Quote with ' here", 'Quote with " here'),
        ("PATH is read first", "path is read first"),
        ("用 Redis", "不用 Redis"),
        ("Write python-version: 3.10", 'Write python-version: "3.10"'),
        ("Pass '$TAG' to ssh", 'Pass "$TAG" to ssh'),
        ("Log with echo `date`", "Log with echo date"),
        ('Split on " "', 'Split on "  "'),
        ("for row in rows:\n    save(row)\n    commit()", "for row in rows:\n    save(row)\ncommit()"),
        ("  a:\n  b: 1", "a:\n  b: 1"),
        ("make clean\nmake test", "make clean make test"),
        ("Always call user.save.", "Always call user.save!"),
        ("Run go test ./...", "Run go test ./"),
    ],
)
def test_anything_that_could_change_the_meaning_is_kept(repo, pair):
    assert [repo.norn.remember(text).outcome for text in pair] == ["created", "created"]


def test_duplicates_are_sought_within_a_scope_and_label(repo):
    options = ({}, {"scope": "private"}, {"project": "api"}, {"project": "api"})
    assert [repo.norn.remember("Same", **each).outcome for each in options] == ["created"] * 3 + ["duplicate"]


def test_a_correction_is_flagged_ranks_first_and_can_replace_the_old_fact(repo):
    old = repo.remember("The refund window is 180 days.")
    new = repo.norn.remember("The refund window is 120 days.")
    assert [(near.memory.id, near.relation) for near in new.related] == [(old, "conflict")]
    found = [match.memory for match in repo.norn.recall("refund window 180 days").results]
    assert [(memory.id, "conflict" in memory.flags) for memory in found] == [
        (new.memory.id, True),
        (old, True),
    ]
    repo.remember("The refund window is 120 days.", replaces=old[:8])
    assert repo.texts() == ["The refund window is 120 days."]
    repo.norn.restore(old)
    assert len(repo.texts()) == 2


def test_a_conflict_that_arrives_by_pull_is_in_review(repo):
    repo.write_records([{"content": "CI runs on Node 18."}, {"content": "CI runs on Node 20."}])
    assert [item.topic for item in repo.norn.review()] == ["conflict"]


def test_a_private_memory_hides_the_team_one_it_replaces_only_here(repo):
    team = repo.remember("Use vim")
    repo.share()
    repo.remember("Use helix", scope="private", replaces=team)
    assert repo.texts() == ["Use helix"]
    assert repo.norn.export() == []
    repo.norn.restore(team)
    assert repo.texts() == ["Use helix", "Use vim"]


def test_no_private_id_reaches_the_file(repo):
    replaced, rival, moved = (repo.remember(f"Private {name}", scope="private") for name in "abc")
    team = repo.remember("Team", scope="team", replaces=replaced)
    repo.norn.run(keep_both, team, rival)
    repo.norn.run(keep_both, moved, rival)
    repo.norn.move(moved, "team")
    repo.norn.export()
    assert len(repo.records()) == 2
    assert replaced not in repo.file.read_text() and rival not in repo.file.read_text()


@pytest.mark.parametrize("fields", [{"content": f"Use {SECRET}"}, {"tags": [SECRET]}, {"project": SECRET}])
def test_a_secret_is_refused_in_every_field_on_every_path(repo, home, fields):
    memory_id = repo.remember("Harmless")
    for write in (
        lambda **more: repo.norn.remember(**{"content": "x"} | more),
        lambda **more: repo.norn.edit(memory_id, **more),
    ):
        with pytest.raises(NornError, match="GitHub") as refusal:
            write(**fields)
        assert SECRET not in str(refusal.value)
    repo.norn.recall(f"what is {SECRET}")
    assert files_with(home, SECRET) == []


def test_only_a_person_can_keep_a_secret_and_then_it_stays_private(repo):
    with pytest.raises(NornError, match="secret"):
        repo.norn.as_agent("bot").remember(SECRET, allow_secret=True)
    memory = repo.norn.remember(SECRET, allow_secret=True).memory
    assert memory.scope == "private"
    with pytest.raises(NornError, match="secret"):
        repo.norn.move(memory.id, "team")


def test_moving_a_shared_memory_out_of_the_team_forgets_it_there(repo):
    memory_id = repo.remember("Just my taste")
    repo.share()
    for scope in ("private", "global"):
        assert repo.norn.move(memory_id, scope)[0].scope == scope
    repo.norn.export()
    assert "Just my taste" not in repo.file.read_text()
    assert repo.norn.run(trashed) == []
    repo.norn.move(memory_id, "team")
    repo.norn.export()
    assert [record["content"] for record in repo.records()] == ["Just my taste"]


def test_an_edit_of_what_someone_else_changed_keeps_both_texts(repo):
    seen = repo.norn.remember("Original").memory
    Norn(repo.root).edit(seen.id, "Theirs", tags="new")
    assert "conflict" in repo.norn.edit(seen.id, "Mine", based_on=seen).flags
    assert repo.texts() == ["Mine", "Theirs"]


def test_an_edit_of_what_someone_else_forgot_is_not_lost(repo):
    seen = repo.norn.remember("Original").memory
    repo.norn.forget(seen.id)
    assert "conflict" in repo.norn.edit(seen.id, "Mine", based_on=seen).flags


def test_undo_goes_back_through_every_kind_of_change(repo):
    memory_id = repo.remember("One")
    repo.share()
    changes = [
        lambda: repo.norn.edit(memory_id, "Two"),
        lambda: repo.norn.run(review.drop, [memory_id]),
        lambda: repo.norn.tag([memory_id], add="x"),
        lambda: repo.norn.move(memory_id, "global"),
        lambda: repo.norn.forget(memory_id),
        lambda: repo.norn.restore(memory_id),
        lambda: repo.remember("Three", replaces=memory_id),
    ]
    states = []
    for change in changes:
        states.append([(each.content, each.scope, each.tags) for each in repo.norn.list()])
        change()
    for state in reversed(states):
        repo.norn.undo()
        assert [(each.content, each.scope, each.tags) for each in repo.norn.list()] == state
    assert repo.norn.export() == []


def test_undo_never_overwrites_an_agents_later_change(repo):
    memory_id = repo.remember("Mine")
    repo.norn.as_agent("bot").edit(memory_id, "Corrected")
    with pytest.raises(NornError, match="changed since"):
        repo.norn.undo()
    assert repo.texts() == ["Corrected"]


def test_the_trash_keeps_a_memory_for_30_days(repo, monkeypatch):
    memory_id = repo.remember("Gone")
    repo.norn.forget(memory_id)
    later(monkeypatch, 29)
    assert len(repo.norn.run(trashed)) == 1
    later(monkeypatch, 2)
    assert repo.norn.run(trashed) == []


def test_an_expired_memory_leaves_recall_but_stays_visible(repo, monkeypatch):
    repo.remember("Deploy freeze", expires="2d")
    assert repo.norn.recall("freeze").results
    later(monkeypatch, 3)
    assert repo.norn.recall("freeze").results == []
    assert "expired" in repo.norn.list()[0].flags
    assert "expired" not in repo.norn.remember("Deploy freeze").memory.flags


def test_staleness_depends_on_kind_and_use_and_spares_a_fresh_clone(repo, monkeypatch):
    def stale():
        return sorted(memory.content for memory in repo.norn.list(Filter(flags=("stale",))))

    old = {"createdAt": "2020-01-01"}
    kinds = [{"content": kind, "kind": kind} | old for kind in ("handoff", "note", "preference", "discovery")]
    repo.write_records([*kinds, {"content": "pinned", "pinned": True} | old])
    assert stale() == ["handoff"]
    later(monkeypatch, 200)
    repo.norn.run(open_memories, [repo.norn.recall("discovery").results[0].memory.id])
    repo.norn.recall("note")
    assert stale() == ["handoff", "note"]
    repo.norn.confirm(*(item.memories[0].id for item in repo.norn.review("stale")))
    assert stale() == repo.norn.export() == []


@pytest.mark.parametrize("scope", ["team", "private", "global"])
def test_purge_erases_from_every_local_file(repo, home, tmp_path, scope):
    repo.git("worktree", "add", "-q", tmp_path / "worktree")
    readers = [repo, Repo(tmp_path / "worktree")] + [Repo.create(tmp_path / "other")] * (scope == "global")
    memory_id = repo.remember("The zebra quokka is 5", scope=scope)
    repo.remember("Unrelated")
    repo.norn.edit(memory_id, "The zebra quokka is 6")
    repo.norn.export()
    for reader in readers:
        reader.norn.recall("quokka")
    assert files_with(home, "quokka")
    assert not repo.norn.run(purge, [memory_id])[0].in_git_history
    assert files_with(home, "quokka") + files_with(repo.root, "quokka") == []
    assert repo.texts() == ["Unrelated"]


def test_purge_says_when_git_history_still_holds_it_and_takes_nothing_else_along(repo):
    memory_id = repo.remember("Committed")
    repo.share()
    repo.remember("Unshared")
    repo.norn.forget(memory_id)
    assert "history still holds" in repo.cli("forget", "--purge", memory_id[:8]).stderr
    assert [record["content"] for record in repo.records()] == [""]


def test_every_action_is_logged_with_its_agent_and_model(repo, monkeypatch):
    monkeypatch.setenv("NORN_AGENT_ID", "bot")
    monkeypatch.setenv("NORN_MODEL", "big")
    norn = Norn(repo.root)
    memory = norn.remember("Logged").memory
    norn.recall("logged")
    norn.edit(memory.id, "Logged again")
    norn.forget(memory.id)
    assert (memory.agent, memory.model, memory.author) == ("bot", "big", "Test User")
    assert [
        (event.action, event.agent, event.model, event.ids) for event in reversed(norn.run(reading.activity))
    ] == [(action, "bot", "big", [memory.id]) for action in ("remember", "recall", "edit", "forget")]


def test_the_log_is_capped_by_count_and_age(repo, monkeypatch):
    monkeypatch.setattr("norn_tui.core.store.activity.MAX_EVENTS", 3)
    for number in range(5):
        repo.norn.recall(f"query {number}")
    assert len(repo.norn.run(reading.activity)) == 3
    later(monkeypatch, 91)
    repo.norn.recall("much later")
    assert [event.query for event in repo.norn.run(reading.activity)] == ["much later"]


def test_recall_keeps_to_its_budget_and_returns_the_matching_part_of_a_long_memory(repo):
    filler = "The team met and talked over routine matters. " * 300
    repo.remember(f"{filler}The kumquat cluster needs a manual restart.")
    for number in range(8):
        repo.remember(f"Cluster {'abcdefgh'[number] * 3} notes: " + "words " * 40)
    found = repo.norn.recall("kumquat cluster", budget=300)
    assert "kumquat cluster needs a manual restart" in found.results[0].text
    assert sum(len(match.text) for match in found.results) <= 300 * 4
    assert len(found.results) + found.omitted == 9 > len(found.results)


def test_a_team_memory_that_nobody_has_yet_is_not_exported_after_a_private_one_replaces_it(repo):
    repo.remember("Discreet", scope="private", replaces=repo.remember("Indiscreet"))
    assert repo.norn.export() == []


def test_hiding_ends_with_a_correction_or_when_the_replacement_is_forgotten(repo):
    team = repo.remember("Use vim")
    repo.share()
    repo.norn.forget(repo.remember("Use helix", scope="private", replaces=team))
    assert repo.texts() == ["Use vim"]
    repo.remember("Use emacs", scope="private", replaces=team)
    repo.write_records([repo.records()[0] | {"content": "Use neovim"}])
    assert repo.texts() == ["Use emacs", "Use neovim"]


def test_a_memory_moved_out_of_the_team_never_masks_the_teams_correction(repo):
    memory_id = repo.remember("Thirty")
    repo.share()
    repo.norn.move(memory_id, "private")
    repo.write_records([repo.records()[0] | {"content": "Sixty"}])
    assert {each.content: each.scope for each in repo.norn.list()} == {"Thirty": "private", "Sixty": "team"}
    (mine,) = repo.norn.list(Filter(scopes=("private",)))
    repo.norn.move(mine.id, "team")
    repo.norn.confirm(memory_id)
    repo.norn.export()
    assert sorted(record["content"] for record in repo.records()) == repo.texts() == ["Sixty", "Thirty"]


def test_a_secret_in_an_edit_never_takes_a_shared_memory_from_the_team(repo):
    memory_id = repo.remember("Shared")
    repo.share()
    with pytest.raises(NornError, match="secret"):
        repo.norn.edit(memory_id, SECRET, allow_secret=True)


def test_a_replacement_is_exported_or_dropped_whole(repo):
    old = repo.remember("Old")
    repo.share()
    repo.norn.run(review.drop, [repo.remember("Dropped", replaces=old)])
    assert repo.texts() == ["Old"]
    repo.norn.export(repo.remember("New", replaces=old))
    assert sorted(record["content"] for record in repo.records()) == ["", "New"]


def test_undo_says_when_it_can_do_nothing_and_then_goes_further_back(repo):
    repo.remember("Earlier", scope="private")
    repo.git("switch", "-qc", "feature")
    repo.remember("On the feature")
    repo.share()
    repo.git("switch", "-q", "main")
    with pytest.raises(NornError, match="no effect here"):
        repo.norn.undo()
    assert "Earlier" in repo.cli("undo").stdout


def test_purge_says_what_is_still_staged_and_cannot_be_undone(repo):
    repo.remember("Earlier")
    memory_id = repo.remember("Staged")
    repo.norn.export()
    repo.git("add", "-A")
    assert "still staged" in repo.cli("forget", "--purge", memory_id).stderr
    assert "nothing to undo" in repo.cli("undo", status=1).stderr


def test_purging_a_conflicts_second_text_leaves_none_under_the_first_id(repo, home):
    memory_id = repo.remember("Original")
    repo.share()
    repo.norn.edit(memory_id, "The quokka")
    repo.write_records([repo.records()[0] | {"content": "Theirs", "updatedAt": "2099-01-01"}])
    repo.norn.run(purge, [next(memory.id for memory in repo.norn.list() if memory.id != memory_id)])
    assert repo.texts() == ["Theirs"] and files_with(home, "quokka") == []


def test_a_repeat_without_an_expiry_ends_the_old_one(repo):
    repo.remember("Queues are FIFO.", expires="1h")
    assert repo.norn.remember("Queues are FIFO.").memory.expires_at == ""
    assert repo.norn.remember("Queues are FIFO.", expires="1h").memory.expires_at == ""


def test_a_replacement_keeps_what_the_caller_does_not_give(repo):
    repo.write("deploy.yml", "on: push")
    old = repo.remember(
        "Freeze on Thursday.", pinned=True, kind="decision", tags="release", links=["deploy.yml"]
    )
    new = repo.norn.remember("Freeze on Wednesday.", replaces=old).memory
    assert (new.pinned, new.kind, new.tags, new.links) == (True, "decision", ["release"], ["deploy.yml"])
    last = repo.norn.remember("No freeze.", replaces=new.id, pinned=False, kind="note", tags="ops").memory
    assert (last.pinned, last.kind, last.tags, last.links) == (False, "note", ["ops"], ["deploy.yml"])


@pytest.mark.parametrize("scope", ["private", "global"])
def test_a_correction_of_a_personal_memory_stays_personal(repo, scope):
    old = repo.remember("Clinic on Friday.", scope=scope, tags="health")
    new = repo.norn.remember("Clinic on Monday.", replaces=old).memory
    assert new.scope == scope
    assert repo.norn.remember("Away on Monday.", scope="team", replaces=new.id).memory.tags == []


def test_an_edit_is_signed_by_whoever_made_it(repo, monkeypatch):
    memory_id = repo.norn.as_agent("bot", "big").remember("The limit is 5.").memory.id
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Second User")
    assert Norn(repo.root).edit(memory_id, tags="limits").agent == "bot"
    edited = Norn(repo.root).edit(memory_id, "The limit is 6.")
    assert (edited.author, edited.agent, edited.model) == ("Second User", "", "")


def test_undo_takes_the_last_change_after_the_clock_went_back(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: int((time.time() + 3600) * 1e9))
        repo.remember("Important", scope="global")
    repo.remember("Typo")
    repo.norn.undo()
    assert repo.texts() == ["Important"]


def test_purge_reaches_other_clones_deleted_ones_and_logged_queries(repo, home, tmp_path):
    memory_id = repo.remember("Snarfleblat is the target.")
    repo.share()
    kept, deleted = (repo.clone(tmp_path / name) for name in ("kept", "deleted"))
    for clone in (kept, deleted):
        clone.norn.edit(memory_id, tags="seen")
        clone.norn.recall("price of snarfleblat", Filter(kinds=("decision",)))
    shutil.rmtree(deleted.root)
    repo.norn.run(purge, [memory_id])
    assert files_with(home, "narfleblat") == []


def test_purge_says_when_git_keeps_a_copy_that_was_once_staged(repo):
    memory_id = repo.remember("Zorblax owes us money.")
    repo.norn.export()
    repo.git("add", ".norn")
    repo.git("reset", "--hard")
    assert "git gc" in repo.cli("forget", "--purge", memory_id).stderr
