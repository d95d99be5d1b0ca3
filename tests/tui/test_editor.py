import sys

import pytest
from tui.driving import SMALL, using

pytestmark = pytest.mark.anyio
SEED = "Seed the database with make seed."


async def test_a_new_memory_with_every_field(notes):
    notes.write("src/ledger.py", "def post_entry():\n    pass\n")
    async with using(notes.root, SMALL) as user:
        await user.type("nEntries never change.")
        await user.press("tab")
        await user.type("Append only")
        await user.press("tab")
        await user.type("Correcting an entry")
        await user.press("tab", "enter", "home", "enter", "tab", "enter", "down", "enter", "tab")
        await user.type("mon")
        await user.press("tab", "tab")
        await user.type("api")
        await user.press("tab")
        await user.type("2099-01-31")
        await user.press("tab", "enter", "down", "enter", "tab")
        await user.type("src/ledger.py::po")
        await user.press("tab", "tab", "enter", "down", "enter", "tab")
        await user.type('UPDATE , "f(a, b"')
        await user.press("ctrl+s")
        assert user.current == "Entries never change."
    new = notes.norn.list()[0]
    assert (new.title, new.when) == ("Append only", "Correcting an entry")
    assert (new.rule, new.triggers) == (True, ["UPDATE ", "f(a, b"])
    assert (new.kind, new.scope, new.tags, new.project) == ("decision", "private", ["money"], "api")
    assert (new.expires_at[:10], new.pinned, new.links) == ("2099-01-31", True, ["src/ledger.py::post_entry"])


async def test_an_edit_changes_only_what_was_touched(notes):
    async with using(notes.root) as user:
        await user.type("e Twice.")
        notes.norn.tag([notes.norn.list()[0].id], add="meanwhile")
        await user.press("ctrl+s")
        assert user.current == f"{SEED} Twice."
    assert notes.norn.list()[0].tags == ["db", "deploy", "meanwhile"]


async def test_another_edit_meanwhile_keeps_both_texts_and_shows_them(notes):
    async with using(notes.root) as user:
        await user.type("e Mine.")
        notes.norn.edit(notes.norn.list()[0].id, f"{SEED} Theirs.")
        await user.press("ctrl+s")
        assert "Mine" in user.main.tab.page.text and "Theirs" in user.main.tab.page.text
    assert {f"{SEED} Mine.", f"{SEED} Theirs."} < set(notes.texts())


async def test_an_edit_of_what_was_forgotten_meanwhile_is_kept(notes):
    async with using(notes.root) as user:
        await user.type("e Mine.")
        notes.norn.forget(notes.norn.list()[0].id)
        await user.notice()
        await user.press("ctrl+s")
    assert f"{SEED} Mine." in notes.texts()


@pytest.mark.parametrize("leave", ["escape", "ctrl+q"])
async def test_typed_text_is_not_dropped_unasked(notes, leave):
    async with using(notes.root) as user:
        await user.type("nNot finished")
        await user.press(leave)
        assert "Discard your changes?" in user.screen
        await user.press(leave, "enter" if leave == "ctrl+q" else "end", "ctrl+s")
    assert "Not finished" in notes.texts()


async def test_discarding_stores_nothing(notes):
    async with using(notes.root) as user:
        await user.type("nNever mind")
        await user.press("escape", "y")
        assert user.app.screen is user.main
    assert len(notes.texts()) == 3


async def test_a_refusal_keeps_the_form_open(notes):
    async with using(notes.root, SMALL) as user:
        await user.press("n", "ctrl+s")
        assert "The memory is empty" in user.screen
        await user.type("Use " + "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8")
        await user.press("ctrl+s")
        assert "GitHub" in user.screen and "Use ghp" in user.screen
    assert len(notes.texts()) == 3


async def test_the_users_own_editor(notes, tmp_path, monkeypatch):
    (script := tmp_path / "editor.py").write_text(
        "import sys; open(sys.argv[1], 'w').write('From my editor.')"
    )
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')
    async with using(notes.root) as user:
        await user.press("E")
        assert user.current == "From my editor."
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await user.press("E")
        assert "Set $EDITOR" in user.app.screen.query_one("#hint").content.plain


async def test_a_title_that_was_seen_and_left_stays_with_the_new_text(repo):
    repo.remember(SEED, title="Seeding")
    async with using(repo.root) as user:
        await user.type("e Twice.")
        await user.press("ctrl+s")
    assert [(each.title, each.content) for each in repo.norn.list()] == [("Seeding", f"{SEED} Twice.")]
