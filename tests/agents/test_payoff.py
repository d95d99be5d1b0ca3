"""What `norn stats` counts for the last 30 days."""

import os

import pytest

from norn_tui.core import clock
from norn_tui.core.store import activity
from norn_tui.features.admin.purge import purge
from norn_tui.features.browsing.stats import stats


@pytest.mark.anyio
async def test_it_counts_firings_feedback_and_every_character_sent(repo, hook, reply_to, connect):
    rule = repo.remember("Reports never query the primary.", rule=True, triggers=["primary.query("])
    note = repo.remember("Lunch is at noon.")
    repo.write("report.py", code := "primary.query(SQL)\n")
    edit = {"tool_name": "Write", "tool_input": {"file_path": "report.py", "content": code}}
    told = [hook("SessionStart")]
    for name in ("one", "two"):
        told.append(reply_to("PostToolUse", session=name, **edit)["hookSpecificOutput"]["additionalContext"])
    async with connect() as agent:
        replies = [
            await agent("feedback", id=rule, verdict="helped"),
            await agent("feedback", id=note, verdict="wrong", note="It is at one."),
        ]
    printed = repo.cli("list", env=os.environ | {"CLAUDECODE": "1"}).stdout

    counted = repo.json("stats")["last30Days"]
    for name, times, key in (("fired", 2, rule), ("helped", 1, rule), ("wrong", 1, note)):
        assert (counted[name]["times"], [each["id"] for each in counted[name]["top"]]) == (times, [key])
    by_route = counted["charactersBy"]
    assert (by_route["hooks"], by_route["tool replies"]) == (len("".join(told)), len("".join(replies)))
    assert by_route["commands"] == len(printed) - 1 and by_route["tool lists"] > 1000
    text = repo.cli("stats").stdout  # A person's commands count for nothing.
    assert "Rules fired: 2 times, 1 memory" in text and f"{sum(by_route.values()):,} characters" in text


def test_the_counts_outlast_the_events_but_not_30_days_or_a_purge(repo, monkeypatch):
    monkeypatch.setattr(activity, "MAX_EVENTS", 2)
    kept, purged = repo.remember("Lunch is at noon."), repo.remember("The office has plants.")
    for key in (kept, kept, kept, purged):
        repo.norn.feedback(key, "helped")
    repo.norn.run(purge, [purged])
    now = clock.now
    for days, times in ((0, 3), (29, 3), (30, 0)):
        monkeypatch.setattr(clock, "now", lambda ahead=0, days=days: now(ahead + days * clock.DAY))
        assert repo.norn.run(stats).payoff.helped.times == times
