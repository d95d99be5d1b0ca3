import pytest
from textual._compositor import Compositor
from tui.driving import SMALL, using

pytestmark = pytest.mark.anyio


async def test_live_follows_agents_and_filters_by_one(notes):
    async with using(notes.root) as user:
        await user.press("3")
        notes.norn.as_agent("codex").remember("Ledger rows never change.")
        notes.norn.as_agent("cursor").recall("seed database")
        await user.notice()
        assert "cursor" in user.line_with("“seed database”")
        assert "Seed the database with make seed." in user.main.tab.page.text
        assert "1×" in user.screen and "Never used: 3" in user.screen
        await user.press("a", "end", "enter")
        assert [event.agent for event in user.main.tab.list.items] == ["codex"]
        await user.press("r", "enter")
        assert user.current == "Ledger rows never change."


async def test_the_trash_restores_and_purges_only_after_asking(notes):
    notes.norn.forget(*(memory.id for memory in notes.norn.list()))
    async with using(notes.root, SMALL) as user:
        await user.press("5", "r", "A", "D", "enter")
        assert (len(notes.texts()), len(notes.norn.trash())) == (1, 2)
        await user.press("D", "y")
        assert "Git's history still holds 2" in user.said and "The trash is empty" in user.screen
    assert (len(notes.texts()), notes.norn.trash()) == (1, [])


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

    notes.remember("Ledger rows never change.")
    async with using(notes.root) as user:
        monkeypatch.setattr(Compositor, "reflow", after_an_early_look)
        await user.press("2")
        assert user.screen.count("Ledger rows never change.") == 2 and "Drop the change" in user.screen
