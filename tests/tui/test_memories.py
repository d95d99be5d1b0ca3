import asyncio
import shutil
import time
from types import SimpleNamespace

import pytest
from support import Repo
from tui.driving import SMALL, using

from norn_tui import Norn
from norn_tui.core import clock
from norn_tui.tui import watcher

pytestmark = pytest.mark.anyio
DEPLOY = "Deploy to production from main."
REFUNDS = "Refunds wait until the balance covers them."
SEED = "Seed the database with make seed."


async def test_search_finds_half_a_word_and_escape_clears_it(notes):
    async with using(notes.root) as user:
        await user.type("/refu")
        assert user.listed == [REFUNDS]
        assert "Match" in user.screen and "keywords" in user.screen
        await user.press("enter", "escape")
        assert (user.listed, user.current) == ([SEED, REFUNDS, DEPLOY], REFUNDS)


async def test_keys_in_the_search_box_are_only_text(notes):
    async with using(notes.root) as user:
        await user.type("/d q/x?1[u")
        await user.press("home", "delete")
        assert user.main.memories.search.value == " q/x?1[u"
    assert len(notes.texts()) == 3


async def test_filters_complete_and_a_bad_one_is_named(notes):
    async with using(notes.root) as user:
        await user.type("/tag:dep")
        assert user.listed == [SEED, DEPLOY]
        await user.press("tab")
        await user.type("kind:decision")
        assert (user.main.memories.search.value, user.listed) == ("tag:deploy kind:decision", [DEPLOY])
        await user.type(" is:happy")
        assert "'happy' is not a state" in user.screen


async def test_meaning_joins_the_keywords(engine, notes):
    notes.norn.index()
    async with using(notes.root) as user:
        await user.type("/how are releases rolled out")
        assert user.current == DEPLOY and "meaning" in user.main.tab.page.text
        await user.press("ctrl+u")
        await user.type("datab")
        assert user.current == SEED
        assert "index ready" in user.screen


async def test_the_mouse_filters_and_moves(notes):
    async with using(notes.root) as user:
        await user.press("b")
        await user.click("● procedure")
        assert user.listed == [SEED]
        await user.press("b")
        await user.click("All")
        await user.click("Refunds wait")
        await user.click("d Drop")
        await user.click("Trash")
        assert "Trash 1" in user.screen
    assert notes.texts() == [DEPLOY, SEED]


async def test_sorting(notes):
    async with using(notes.root) as user:
        await user.press("s", "end", "enter")
        assert user.listed == [DEPLOY, REFUNDS, SEED]


async def test_marked_memories_change_together_and_undo_goes_deep(notes):
    before = [memory.to_json() | {"updatedAt": 0} for memory in notes.norn.list(sort="text")]
    async with using(notes.root, SMALL) as user:
        await user.press("space", "j", "space", "t")
        await user.type("ops, -deploy")
        await user.press("enter", "asterisk", "p", "m", "j", "enter")
        stored = notes.norn.list(sort="text")
        assert [memory.tags for memory in stored] == [["ops"], ["money"], ["db", "ops"]]
        assert {(memory.scope, memory.pinned) for memory in stored} == {("private", True)}
        await user.press("d")
        assert notes.texts() == []
        await user.press("u", "u", "u", "u", "u")
        assert "Undo the remember of 1 memory by you" in user.screen  # It is older than this screen.
    after = notes.norn.list(sort="text")
    assert [(each.tags, each.scope, each.pinned) for each in after] == [
        (each["tags"], "team", False) for each in before
    ]


async def test_an_export_can_be_undone_until_it_is_committed(notes):
    committed = notes.file.read_bytes()
    async with using(notes.root) as user:
        await user.press("p", "x", "enter")
        assert "1 uncommitted" in user.screen
        await user.press("u")
        assert notes.file.read_bytes() == committed and "1 unshared" in user.screen
        await user.press("x", "enter")
        notes.commit()
        await user.press("u")
        assert "Undid the edit" in user.said and "1 unshared" in user.screen
    assert sum("pinned" in record for record in notes.records()) == 1


async def test_undo_reaches_neither_a_purge_nor_what_came_before(notes):
    async with using(notes.root) as user:
        await user.press("d", "5", "D", "y", "u")
        assert "nothing to undo" in user.said


async def test_marked_memories_are_merged_and_replaced(notes):
    async with using(notes.root) as user:
        await user.press("space", "space", "M", "ctrl+s")
        assert notes.texts() == [DEPLOY, f"{SEED}\n\n{REFUNDS}"]
        assert "marked" not in user.screen
        await user.press("asterisk", "R", "end", "enter")
    assert [(each.content, each.tags) for each in notes.norn.list()] == [(DEPLOY, ["db", "deploy", "money"])]


async def test_marked_memories_are_confirmed(notes):
    for memory in notes.norn.list():
        notes.norn.as_agent("codex").feedback(memory.id, "wrong", "Not any more.")
    last = notes.norn.list()[-1]
    async with using(notes.root) as user:
        await user.press("space", "space", "a")
    assert {item.memories[0].id for item in notes.norn.review()} == {last.id}


async def test_the_list_has_a_line_for_each_memory_led_by_its_title(repo):
    repo.write_records([{"content": f"A long text, number {n}.", "title": f"Title {n}"} for n in range(40)])
    async with using(repo.root) as user:
        assert user.screen.count("● Title") >= 24


async def test_copy(notes):
    async with using(notes.root) as user:
        await user.press("c")
        assert user.app.clipboard == SEED
        await user.press("C")
        assert notes.norn.show(user.app.clipboard).content == SEED


async def test_history_restores_a_committed_version(notes, monkeypatch):
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: time.time() + 60))
    notes.norn.edit(notes.norn.list()[0].id, "Seed the database by hand.")
    async with using(notes.root) as user:
        await user.press("h")
        assert "- Seed the database with make seed." in user.screen and "Share memories" in user.screen
        await user.press("j", "enter")
    assert SEED in notes.texts()


async def test_going_to_a_related_memory_and_settling_its_conflict(notes):
    notes.remember("The API allows 100 requests per minute.")
    notes.remember("The API allows 250 requests per minute.")
    async with using(notes.root) as user:
        await user.press("r", "enter")
        assert "100" in user.current
        await user.press("a", "enter")
    assert [text for text in notes.texts() if "API" in text] == ["The API allows 100 requests per minute."]


async def test_an_outside_write_appears_by_itself_and_the_cursor_stays(notes, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.3)
    async with using(notes.root) as user:
        await user.press("j")
        notes.cli("remember", "Written by another process.")
        async with asyncio.timeout(30):
            while "Written by another process." not in user.screen:
                await user.pilot.pause(0.05)
        assert user.current == REFUNDS


async def test_a_branch_switch_shows(notes):
    async with using(notes.root) as user:
        notes.git("switch", "-qc", "earlier", "HEAD~")
        await user.notice()
        assert "on earlier" in user.screen and "Nothing is remembered" in user.screen


async def test_a_long_list_holds_only_what_is_near(repo):
    dated = [{"content": f"Fact number {n}", "createdAt": 2e9 - n} for n in range(2000)]
    repo.write_records(dated)
    async with using(repo.root) as user:
        await user.press("end", "pageup")
        cursor, y = user.current, user.screen.splitlines().index(user.line_with("▌● Fact"))
        assert cursor == "Fact number 1971"
        repo.write_records([{"content": "The newest", "createdAt": 3e9}, *dated])
        await user.notice()
        assert f"▌● {cursor}" in user.screen.splitlines()[y]
        assert len(user.main.tab.list._known) < 200
        user.main.tab.list.scroll_to(y=300, animate=False)  # As the wheel does.
        await user.wait()
        repo.write_records(dated)
        await user.notice()
        assert "Fact number 300" in user.screen and user.current == cursor


async def test_a_long_memory_shows_whole_on_enter(repo):
    repo.remember("A line of a long story.\n" * 300 + "The very end.")
    async with using(repo.root) as user:
        assert "enter shows 2,213 more characters" in user.main.tab.page.text
        await user.press("enter", "end")
        assert "The very end." in user.main.tab.page.text


async def test_the_screen_answers_while_a_write_waits_for_the_lock(notes):
    async with using(notes.root) as user:
        with notes.norn.session().stores.writing():
            await user.pilot.press("d", "j", "j")
            assert user.current == DEPLOY
        await user.wait()
    assert notes.texts() == [DEPLOY, REFUNDS]


async def test_a_broken_file_gives_a_message_until_it_is_mended(notes):
    good = notes.file.read_bytes()
    notes.file.write_text('{"memories": [\n{,]}')
    async with using(notes.root) as user:
        assert "line 2" in user.screen
        await user.press("j", "d", "e", "n", "2", "3", "4", "5", "1", "x", "escape", "u")
        notes.file.write_bytes(good)
        await user.notice()
        assert "line 2" not in user.screen and len(user.listed) == 3


async def test_text_is_never_markup_or_an_escape_sequence(repo):
    text = "[red]a[/] [@click=app.quit]b[/] List<int> __init__.py *.py *.md C:\\_x &amp; \x1b[2J [/nope]"
    odd = {"content": text, "tags": ["[/t]"], "kind": "[/k]", "author": "[/a]\x1b", "project": "[/p]"}
    repo.write_records([odd])
    async with using(repo.root, notifications=True) as user:
        assert "".join(text.replace("\x1b", "<U+001B>").split()) in "".join(user.main.tab.page.text.split())
        for keys in (
            ["e"],
            ["y"],
            ["escape", "h"],
            ["escape", "m"],
            ["escape", "p", "2"],
            ["3"],
            ["1", "d", "5", "D"],
        ):
            await user.press(*keys)
            assert "[red]a[/]" in user.screen and "\x1b" not in user.screen


async def test_outside_a_project_it_offers_to_set_one_up_and_import(tmp_path):
    (folder := tmp_path / "fresh").mkdir()
    (folder / "AGENTS.md").write_text("# Rules\n\nAlways run the linter before you commit anything.\n")
    async with using(folder) as user:
        await user.click("Set up a team memory in fresh/")
        await user.press("enter")
        assert "norn seed" in user.screen
        await user.click("Import AGENTS.md")
        await user.press("enter")
        assert "run the linter" in user.current
    assert [memory.scope for memory in Norn(folder).list()] == ["team"]


async def test_a_person_chooses_what_to_import(repo):
    rules = ["Always run the linter before you commit.", "Never edit the generated client by hand."]
    repo.write("AGENTS.md", "# Linting\n\n{}\n\n# The client\n\n{}\n".format(*rules))
    repo.write("CLAUDE.md", "# Style\n\nPrefer small pull requests over large ones.\n")
    async with using(repo.root, SMALL) as user:
        await user.press("I")
        assert "2 new" in user.line_with("AGENTS.md") and "3 new memories from 2 files" in user.screen
        await user.press("tab", "space", "tab", "j", "space")
        assert "1 new memory from 1 file" in user.screen
        await user.press("enter", "I")
        assert "0 new memories from 1 file" in user.screen
    assert [rules[1] in text for text in repo.texts()] == [True]


async def test_other_projects_open_and_a_lost_one_is_adopted(notes, tmp_path):
    Repo.create(tmp_path / "other").remember("The other project's fact.")
    Repo.create(tmp_path / "lost").remember("Left behind.", scope="private")
    shutil.rmtree(tmp_path / "lost", ignore_errors=True)
    async with using(notes.root) as user:
        await user.press("b")
        await user.click("lost")
        await user.click("Bring its memories")
        assert "Left behind." in notes.texts()
        await user.press("asterisk", "b")
        await user.click("other")
        assert "marked" not in user.screen
        assert user.listed == ["The other project's fact."]


async def test_the_palette_runs_commands_and_the_theme_is_kept(notes):
    async with using(notes.root) as user:
        await user.press("ctrl+p")
        await user.type("Drop")
        await user.press("enter", "T")
    assert SEED not in notes.texts()
    async with using(notes.root) as user:
        assert user.app.theme == "norn-light"


async def test_without_colour_the_cursor_and_marks_still_show(notes, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with using(notes.root, SMALL) as user:
        await user.press("space")
        assert "✓" in user.line_with(SEED) and "▌" in user.line_with(REFUNDS)


async def test_a_rule_stands_out_can_be_filtered_and_shows_when_it_fired(notes):
    rule = notes.remember("Never rename in place.", rule=True, triggers=["os.rename("])
    notes.norn.as_agent("codex").run(lambda session: session.log("fired", [rule], "src/move.py:2", "edit"))
    async with using(notes.root) as user:
        await user.type("/is:rule ")
        assert user.main.tab.list.items == [rule]
        assert all(text in user.main.tab.page.text for text in ("os.rename(", "Fired", "src/move.py:2"))
