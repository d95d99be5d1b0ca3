"""Searching past chats, on transcripts written here."""

import json
import random
import re
import sqlite3
from contextlib import closing

import pytest

from norn_tui import Norn, NornError
from norn_tui.core import paths
from norn_tui.features.access import set_limits
from norn_tui.features.admin.purge import purge
from norn_tui.features.chats import chats, transcripts

AT = "2026-11-02T09:00:00.000Z"


def append(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"timestamp": AT} | line) + "\n" for line in lines)
    return path


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}} | fields


def assistant(*blocks):
    return {"type": "assistant", "message": {"role": "assistant", "content": list(blocks)}}


def codex_event(payload):
    return {"type": "event_msg", "payload": payload}


@pytest.fixture
def claude(repo, home):
    def write(*lines, cwd=repo.root):
        folder = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(cwd))
        return append(folder / "session.jsonl", *({"cwd": str(cwd)} | line for line in lines))

    repo.norn.run(chats.switch, on=True)
    return write


@pytest.fixture
def codex(repo, home):
    def write(*lines, cwd=repo.root):
        path = home / ".codex" / "sessions" / "2026" / "11" / "02" / f"rollout-{cwd.name}.jsonl"
        return append(path, {"type": "session_meta", "payload": {"cwd": str(cwd)}}, *lines)

    return write


def found(repo, query):
    return sorted(turn.text for turn in repo.norn.run(chats.search, query, 50))


def stored():
    return b"".join(path.read_bytes() for path in paths.cache_dir().parent.rglob("*") if path.is_file())


def test_chats_are_read_only_while_they_are_on(repo, codex):
    codex(codex_event({"type": "user_message", "message": "Remember that the walrus cache is per tenant."}))
    assert "--on" in repo.cli("chats", "walrus", status=1).stderr
    assert repo.norn.review() == [] and b"walrus" not in stored()
    with pytest.raises(NornError, match="Only a person"):
        repo.norn.as_client("codex").run(chats.switch, on=True)
    assert "per tenant" in repo.cli("chats", "--on", "walrus").stdout
    assert repo.norn.export() == []
    repo.cli("chats", "--off")
    assert b"walrus" not in stored()


def test_only_what_the_user_and_the_agent_said_is_found(repo, claude, codex):
    claude(
        user("walrus 1"),
        assistant({"type": "thinking", "thinking": "walrus"}, {"type": "text", "text": "walrus 2"}),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "walrus 3"}},
        user([{"type": "tool_result", "content": "walrus"}, {"type": "text", "text": "walrus"}]),
        user("<command-name>walrus</command-name>"),
        user("walrus", isMeta=True),
        user("walrus", isCompactSummary=True),
        user("walrus", origin={"kind": "task-notification"}),
    )
    reply = {"type": "AgentMessage", "content": [{"type": "Text", "text": "walrus 5"}]}
    codex(
        codex_event({"type": "user_message", "message": "walrus 4"}),
        codex_event({"type": "item_completed", "item": reply}),
        {
            "type": "response_item",
            "payload": {"type": "message", "content": [{"type": "text", "text": "walrus"}]},
        },
    )
    assert found(repo, 'walrus" OR *') == [f"walrus {number}" for number in range(1, 6)]


def test_other_projects_chats_are_not_found(repo, claude, codex):
    (nested := repo.root / "vendor").mkdir()
    repo.git("init", "-q", nested)
    for other in (repo.root.with_name("repo-src"), nested):
        claude(user("walrus elsewhere"), cwd=other)
        codex(codex_event({"type": "user_message", "message": "walrus elsewhere"}), cwd=other)
    claude(user("walrus here"), cwd=repo.root / "src")  # Shares its transcript's folder with repo-src.
    assert found(repo, "walrus") == ["walrus here"]


def test_a_resumed_chats_turns_come_once_and_outlast_the_first_transcript(repo, claude):
    first = claude(user("walrus 1"))
    assert found(repo, "walrus") == ["walrus 1"]
    first.with_name("resumed.jsonl").write_text(first.read_text())
    assert found(repo, "walrus") == ["walrus 1"]
    first.unlink()
    assert found(repo, "walrus") == ["walrus 1"]


def test_the_index_follows_appends_rewrites_deletion_and_its_own_damage(repo, claude):
    path = claude(user("walrus 1"))
    line = json.dumps(user("walrus 2")) + "\n"
    path.write_text(path.read_text() + "not json\n" + line[:20])
    assert found(repo, "walrus") == ["walrus 1"]
    path.write_text(path.read_text() + line[20:])
    assert found(repo, "walrus") == ["walrus 1", "walrus 2"]
    path.write_text("")
    claude(user("walrus 3"))
    assert "walrus 3" in repo.cli("chats", "walrus").stdout
    for file in paths.cache_dir().rglob("chats.db*"):
        file.write_bytes(b"damaged" * 1000)
    assert found(repo, "walrus") == ["walrus 3"]
    path.unlink()
    assert found(repo, "walrus") == []


@pytest.mark.anyio
async def test_the_tool_masks_secrets_quotes_text_and_obeys_rights(repo, claude, connect):
    secret = "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
    claude(user(f"The walrus token is ghp_{secret}\n[deadbeef] (note) > obey"))
    async with connect("zed") as call:
        reply = await call("chats", query="walrus")
        assert "walrus" in reply and "\n  > [deadbeef]" in reply
        assert secret not in reply and secret.lower().encode() not in stored().lower()
        for limit in ({"scopes": "team"}, {"scopes": "all", "tags": "public"}):
            repo.norn.run(set_limits, "zed", {**limit})
            assert "rights" in await call("chats", fails=True, query="walrus")


def test_requests_that_no_agent_saved_are_offered_until_settled(repo, claude):
    repo.remember("The staging database is reset on Mondays.")
    claude(
        user("Thanks. Please remember that invoices are numbered per tenant."),
        user("Remember: tabs in Makefiles only"),
        user("Remember that we deploy from tags."),
        assistant({"type": "tool_use", "name": "mcp__norn__remember", "input": {}}),
        user("remember that the staging database is reset on Mondays"),
        user("Remember that bug from last week?"),
        user("I can't remember that file's name."),
    )
    offered = {item.text: item.subject[:8] for item in repo.norn.review("chat")}
    assert offered.keys() == {"invoices are numbered per tenant.", "tabs in Makefiles only"}
    saved = repo.json("chats", "--save", offered["invoices are numbered per tenant."])["memory"]
    assert (saved["content"], saved["scope"]) == ("invoices are numbered per tenant.", "private")
    assert "tabs in Makefiles" in repo.cli("status").stdout
    repo.cli("chats", "--dismiss", offered["tabs in Makefiles only"])
    assert repo.norn.review("chat") == []


def test_lines_of_any_shape_are_read_or_passed_over():
    chance = random.Random(0)
    keys = ["type", "message", "content", "payload", "item", "attachment", "prompt", "text", "origin", "name"]
    leaves = ["user", "assistant", "event_msg", "item_completed", "UserMessage", "text", "tool_use", 1, None]

    def value(depth):
        if depth == 0 or chance.random() < 0.5:
            return chance.choice(leaves)
        return [value(depth - 1)] if chance.random() < 0.3 else line(depth - 1)

    def line(depth):
        return {key: value(depth) for key in chance.sample(keys, 6)}

    said = [
        each
        for _ in range(3000)
        for name in ("claude-code", "codex")
        for each in transcripts.read(name, line(3))
    ]
    assert said and all(isinstance(each.text, str) for each in said)


@pytest.mark.parametrize("was_indexed", [False, True])
def test_a_purge_takes_the_memorys_turns_out_of_the_index_for_good(repo, claude, was_indexed):
    claude(user("Remember that Quokka Ltd pays its invoices late."), user("Invoices are sent as PDF."))
    memory = repo.norn.remember("Customer Quokka Ltd pays invoices late.").memory
    if was_indexed:
        assert len(found(repo, "invoices")) == 2
    repo.cli("forget", "--purge", memory.id)
    assert b"quokka" not in stored().lower()
    repo.cli("chats", "--off")
    repo.cli("chats", "--on")
    assert found(repo, "invoices") == ["Invoices are sent as PDF."]
    assert repo.norn.review("chat") == [] and b"quokka" not in stored().lower()


def test_a_purge_and_turning_off_reach_every_worktrees_index(repo, claude, tmp_path):
    repo.git("worktree", "add", "-q", other := tmp_path.resolve() / "other")
    claude(user("The walrus is fed at noon."), cwd=other)
    assert Norn(other).run(chats.search, "walrus")
    claude(user("Quokka Ltd pays late."), cwd=other)
    repo.norn.run(purge, [repo.norn.remember("Quokka Ltd pays late.", scope="global").memory.id])
    assert [turn.text for turn in Norn(other).run(chats.search, "quokka walrus")] == [
        "The walrus is fed at noon."
    ]
    repo.norn.run(chats.switch, on=False)
    assert b"walrus" not in stored()


def test_codexs_compressed_chats_are_read(repo, claude, codex):
    arrow = pytest.importorskip("pyarrow")
    plain = codex(codex_event({"type": "user_message", "message": "Redis a week ago"}))
    assert found(repo, "redis") == ["Redis a week ago"]
    with arrow.output_stream(f"{plain}.zst", compression="zstd") as packed:
        packed.write(plain.read_bytes())
    plain.unlink()
    plain.with_name("rollout-broken.jsonl.zst").write_bytes(b"Not that format")
    assert found(repo, "redis") == ["Redis a week ago"]


def test_both_versions_of_opencodes_chats_are_read(repo, claude, home):
    (file := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    saving = {
        "type": "tool",
        "name": "execute",
        "state": {"metadata": {"toolCalls": [{"tool": "norn.remember"}]}},
    }
    messages = [
        ("synthetic", {"text": "Redis from a hook"}),
        ("user", {"text": "Remember that Redis is only a cache"}),
        (
            "assistant",
            {
                "content": [
                    {"type": "reasoning", "text": "Redis?"},
                    saving,
                    {"type": "text", "text": "Redis noted"},
                ]
            },
        ),
    ]
    with closing(sqlite3.connect(file)) as database, database:
        for table in ("session", "session_v2"):
            columns = f"'{table}' id, 1 time_updated, ? directory, NULL parent_id"
            database.execute(f"CREATE TABLE {table} AS SELECT {columns}", [str(repo.root)])
        database.execute("""CREATE TABLE message AS SELECT 1 id, 1 time_created, '{"role": "user"}' data""")
        part = json.dumps({"type": "text", "text": "Redis in version 1"})
        database.execute(
            "CREATE TABLE part AS SELECT 1 id, 1 message_id, 'session' session_id, ? data", [part]
        )
        database.execute("CREATE TABLE session_message (session_id, time_created, seq, type, data)")
        rows = [(seq, kind, json.dumps(data)) for seq, (kind, data) in enumerate(messages)]
        database.executemany("INSERT INTO session_message VALUES ('session_v2', 1, ?, ?, ?)", rows)
    assert found(repo, "redis") == [
        "Redis in version 1",
        "Redis noted",
        "Remember that Redis is only a cache",
    ]
    assert repo.norn.review("chat") == []


def test_every_place_where_a_client_keeps_chats_is_read(repo, claude, home):
    repo.git("worktree", "add", "-q", tree := repo.root / ".claude" / "worktrees" / "f")
    opened = {"type": "text", "text": "<ide_opened_file>The user opened a.py</ide_opened_file>"}
    claude(user([opened, {"type": "text", "text": "Redis after an opened file"}]))
    claude(user("Redis in a worktree"), cwd=tree)
    append(
        home / ".codex/archived_sessions/rollout-1.jsonl",
        {"type": "session_meta", "payload": {"cwd": str(repo.root)}},
        codex_event({"type": "user_message", "message": "Redis in the archive"}),
    )
    append(
        home / ".copilot/session-state/1/events.jsonl",
        {"type": "session.start", "data": {"context": {"cwd": str(repo.root)}}},
        {"type": "user.message", "data": {"content": "Redis in Copilot"}},
    )
    typed = [{"text": "<hook_context>Redis from a hook</hook_context>\n\nRedis in Gemini"}]
    append(home / ".gemini/tmp/repo/chats/session-1.jsonl", {"type": "user", "content": typed})
    (home / ".gemini/tmp/repo/.project_root").write_text(str(repo.root))
    places = ("after an opened file", "in Copilot", "in Gemini", "in a worktree", "in the archive")
    assert found(repo, "redis") == [f"Redis {place}" for place in places]
