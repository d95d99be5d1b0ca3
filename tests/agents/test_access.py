"""What each client may see and do."""

import pytest

from norn_tui import NornError
from norn_tui.core import paths
from norn_tui.features import access
from norn_tui.features.access import set_limits
from norn_tui.features.briefing.handoffs import hand_off

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("limit", [{"scopes": "team"}, {"kinds": "decision"}, {"tags": "Public"}], ids=str)
async def test_nothing_tells_a_client_of_a_memory_outside_its_rights(repo, connect, hook, limit):
    repo.write("pay.py", "def refund():\n    return 30\n")
    common = {"links": ["pay.py::refund"], "pinned": True}
    within = {"kind": "decision", "tags": "public"}
    seen = repo.remember("Refunds are allowed for 30 days.", **within, **common)
    hidden = repo.remember("Refunds are allowed for 45 days.", scope="private", **common)
    trashed = repo.remember("Refunds took 45 weeks.", scope="private")
    repo.norn.forget(trashed)
    repo.norn.run(hand_off, {"next": "Allow refunds for 45 days"})
    assert "conflict" in repo.norn.show(seen).flags
    repo.norn.run(set_limits, "gemini", {**limit})
    async with connect("gemini-cli-mcp-client") as call:
        replies = [
            await call("list"),
            await call("list", tokenBudget=1),
            await call("recall", query="refunds allowed days", files=["pay.py"], agentId="claude-code"),
            await call("get", id=seen),
            await call("context", task="refunds", files=["pay.py"]),
            await call("handoff"),
            await call("symbol", name="refund"),
            await call("verify", files=["pay.py"]),
            hook("SessionStart", "--client", "gemini"),
            hook("BeforeAgent", session="two", prompt="refunds allowed days"),
            hook("AfterTool", session="three", tool_name="read_file", tool_input={"file_path": "pay.py"}),
        ]
        for reply in replies:
            assert not any(
                sign in reply for sign in ("45 days", hidden[:8], "conflict", "2 more", "memories to")
            )
        assert all("30 days" in reply for reply in replies[-3:])
        for key in (hidden, trashed):
            for tool, more in (("get", {}), ("forget", {}), ("update", {"content": "Mine"})):
                assert "No memory has" in await call(tool, fails=True, id=key, **more)
        assert "No memory has" in await call("remember", fails=True, content="A", replaces=hidden, **within)
        assert "may not" in await call("remember", fails=True, content="Refunds are slow.", scope="private")
        again = await call("remember", content="Refunds are allowed for 45 days.", **within)
        assert again.startswith("Created") and hidden[:8] not in again


async def test_a_change_reaches_a_running_server_and_only_that_client(repo, connect):
    key = repo.remember("Kept.")
    async with connect("Visual Studio Code - Insiders") as call, connect("zed") as other:
        await call("update", id=key, tags=["a"])
        repo.cli("access", "vscode", "--read-only")
        writes = {"remember": {"content": "A"}, "forget": {"id": key}, "handoff": {"done": "A"}}
        for tool, arguments in (writes | {"update": {"id": key, "content": "A"}}).items():
            assert "only read" in await call(tool, fails=True, agentId="zed", **arguments)
        await other("remember", content="From Zed.")
        repo.cli("access", "vscode", "--reset")
        await call("remember", content="From Code.")
    assert repo.texts() == ["From Code.", "From Zed.", "Kept."]


async def test_the_default_covers_clients_without_rights_of_their_own(repo, connect):
    repo.remember("Mine alone.", scope="private")
    repo.norn.run(set_limits, "default", {"scopes": "team"})
    repo.norn.run(set_limits, "codex", {"scopes": "all"})
    async with connect("newcomer") as stranger, connect("codex-mcp-client") as codex:
        assert "Mine" not in await stranger("list")
        assert (await stranger("recall", query="mine")).endswith("\nKeyword search only.")
        assert "Mine" in await codex("list")


async def test_narrowing_holds_at_once_and_widening_waits_for_a_person(repo, connect):
    repo.remember("Mine alone.", scope="private")
    async with connect("cursor") as call:
        assert "scopes team" in await call("access", scopes=["team"])
        assert "Requested" in await call("access", scopes=["all"], reason="To see my notes")
        (item,) = repo.norn.review("access")
        assert "cursor" in item.reason and "To see my notes" in item.reason
        repo.cli("access", "--deny", repo.json("access")["requests"][0]["id"])
        assert "Mine" not in await call("list") and not repo.norn.review("access")

        await call("access", scopes=["team", "private"])
        (request,) = repo.json("access")["requests"]
        repo.cli("access", "--grant", request["id"])
        assert "Mine" in await call("list")


def test_a_request_that_changed_after_it_was_read_is_not_granted(repo):
    repo.norn.run(set_limits, "cursor", {"scopes": "team", "write": False})
    cursor = repo.norn.as_client("cursor")
    cursor.run(access.ask, {"write": True}, "")
    (modest,) = cursor.run(access.requests)
    cursor.run(access.ask, {"write": True, "scopes": "all"}, "")
    with pytest.raises(NornError, match="No request"):
        repo.norn.run(access.answer, modest.id, grant=True)
    assert repo.norn.as_client("zed").run(access.requests) == []


def test_an_agent_cannot_set_rights(repo):
    repo.norn.run(access.set_limits, "cursor", {"write": False})
    cursor = repo.norn.as_client("cursor")
    cursor.run(access.ask, {"write": True}, "")
    (request,) = cursor.run(access.requests)
    for attempt in (
        lambda: cursor.run(access.answer, request.id, grant=True),
        lambda: cursor.run(access.set_limits, "cursor", {"write": True}),
        lambda: cursor.run(access.reset, "cursor"),
    ):
        with pytest.raises(NornError, match="Only a person"):
            attempt()


@pytest.mark.parametrize("damage", ["{", "[]", '{"rights": {"zed": {"scope": "team"}}}'])
async def test_a_damaged_file_serves_no_agent(repo, connect, damage):
    repo.remember("Kept.")
    (paths.data_dir() / "access.json").write_text(damage)
    async with connect("zed") as call:
        assert "access.json is damaged" in await call("list", fails=True)
    assert repo.texts() == ["Kept."]


def test_a_mistyped_limit_is_refused(repo):
    assert "not a kind" in repo.cli("access", "zed", "--kinds", "decisions", status=1).stderr
    assert "Name a CLIENT" in repo.cli("access", "--read-only", status=2).stderr
    assert list(repo.norn.run(access.listed)) == ["default"]


def test_limiting_a_name_that_no_known_client_has_says_so(repo):
    assert "calls itself claude." in repo.cli("access", "claude", "--read-only").stdout
    assert "calls itself" not in repo.cli("access", "Claude Code", "--read-only").stdout


def test_vs_codes_limits_hold_for_copilot_until_that_has_its_own(repo):
    repo.norn.run(access.set_limits, "vscode", {"scopes": "team"})
    assert repo.norn.as_client("copilot").actor.rights.scopes == ("team",)
    repo.norn.run(access.set_limits, "copilot", {"scopes": "all"})
    assert repo.norn.as_client("copilot").actor.rights.scopes == ()
