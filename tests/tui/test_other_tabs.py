import re

import pytest
from textual._compositor import Compositor
from tui.driving import SMALL, using

from norn_tui.features.briefing import reminders
from norn_tui.features.memories import lookup, reading

pytestmark = pytest.mark.anyio


async def test_live_follows_agents_and_filters_by_one(notes):
    async with using(notes.root) as user:
        await user.press("3")
        notes.norn.as_agent("codex").remember("Ledger rows never change.")
        notes.norn.as_agent("cursor").recall("seed database")
        await user.notice()
        assert "cursor" in user.line_with("“seed database”")
        assert "Seed the database with make seed." in user.main.tab.page.text
        assert "Insights" in user.line_with("Activity, last")  # Its styles hold as the first tab opened.
        assert "1×" in user.screen and "Never recalled: 3" in user.screen
        await user.press("f", "end", "k", "enter")
        assert [event.agent for event in user.main.tab.list.items] == ["codex"]
        await user.press("r", "enter")
        assert user.current == "Ledger rows never change."


async def test_live_says_what_brought_a_memory_and_that_it_helped_and_a_preview_is_no_use(repo):
    repo.write("src/api.py", "pass\n")
    memory_id = repo.remember("Handlers never raise.", links=["src/api.py"])
    agent = repo.norn.as_client("cursor")
    async with using(repo.root) as user:
        await user.press("3", "v")
        assert "Norn briefing" in user.screen
        await user.press("tab")
        await user.type("src/api.py")
        previewed = user.app.screen.query_one("Page").text
        assert [event.action for event in repo.norn.run(reading.activity)] == ["remember"]
        assert previewed.split() == agent.run(reminders.remind, files=["src/api.py"]).text.split()
        agent.feedback(memory_id, "helped")
        await user.press("escape")
        await user.notice()
        assert re.search("src/api.py → Handlers never raise.*✓ helped cursor", user.line_with("reminder"))


async def test_the_trash_restores_and_purges_only_after_asking(notes):
    notes.norn.forget(*(memory.id for memory in notes.norn.list()))
    async with using(notes.root, SMALL) as user:
        await user.press("5", "U", "asterisk", "D", "enter")
        assert (len(notes.texts()), len(notes.norn.run(lookup.in_trash))) == (1, 2)
        await user.press("D", "y")
        assert "Git history still holds" in user.said and "The trash is empty" in user.screen
    assert (len(notes.texts()), notes.norn.run(lookup.in_trash)) == (1, [])


async def test_the_code_tree_counts_folds_and_lists(repo):
    repo.write("src/api.py", "def verify():\n    pass\n")
    repo.write("src/jobs.py", "pass\n")
    repo.remember("It takes no arguments.", links=["src/api.py::verify"])
    repo.remember("They are idempotent.", links=["src/jobs.py"])
    async with using(repo.root) as user:
        await user.press("4", "j")
        assert " 2 " in user.line_with("▼ src") and len(user.listed) == 2
        await user.press("left")
        assert "jobs.py" not in user.screen.replace("src/jobs.py", "")
        await user.press("right", "end", "enter", "d")
    assert repo.texts() == ["It takes no arguments."]


async def test_a_new_tab_fits_although_textual_sends_it_no_resize(notes, monkeypatch):
    reflow = Compositor.reflow

    def after_an_early_look(compositor, *arguments):
        """As when a quick job reads a widget's size between its mounting and the layout."""
        compositor._full_map_invalidated = True
        assert compositor.full_map
        return reflow(compositor, *arguments)

    notes.norn.as_agent("codex").remember("Ledger rows never change.")
    async with using(notes.root) as user:
        monkeypatch.setattr(Compositor, "reflow", after_an_early_look)
        await user.press("2")
        assert user.screen.count("Ledger rows never change.") == 2 and "Take the change back" in user.screen


async def test_the_status_line_leads_to_what_is_on_another_branch(notes):
    notes.git("switch", "-qc", "feature")
    notes.remember("Invoices are numbered by year.")
    notes.git("commit", "-qm", "Work", "--allow-empty")
    notes.git("switch", "-q", "-")
    async with using(notes.root) as user:
        await user.click("1 on another branch")
        assert "On another branch" in user.screen and "+ Invoices are numbered by year." in user.screen
