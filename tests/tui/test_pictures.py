"""What the TUI shows and what is written about it. `UPDATE_SNAPSHOTS=1 pytest tests/tui` renews both."""

import os
import re
from pathlib import Path

import pytest
from support import Repo
from tui import scene
from tui.driving import LARGE, SMALL, using

from norn_tui.tui import keys
from norn_tui.tui.dialogs.help import tables

pytestmark = pytest.mark.anyio
ROOT = Path(__file__).parents[2]
AGENTS = """# Testing

Always run the linter before you commit.

# Money

Store amounts as whole cents, never as floats.

# Reviews

Keep a pull request under 400 lines.

# Releases

Tag a release only from main.
"""
ADR = "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nWe keep the ledger in Postgres.\n"
# Each picture's keys go on from the picture before. "~" marks text to type.
TOURS = {
    "memories": {
        "memories": "",
        "history": "h",
        "editor": "escape e",
        "discard": "~! escape",
        "related": "y j j j j j j j j r",
        "sort": "escape s",
        "move": "escape m",
        "tag": "escape space space t ~de",
        "help": "escape escape question_mark",
        "palette": "escape ctrl+p ~export",
        "browse": "escape b j j j j",
        "completion": "escape ~/kind:d",
        "search": "ctrl+u ~webhook_retr enter",
        "light": "escape home T",
    },
    "others": {
        "review-conflict": "2",
        "settle": "a",
        "merge": "escape M enter",
        "risky": "escape j a",
        "review": "escape j j j j j space k k",
        "export": "d A x",
        "review-code": "escape end k",
        "live": "3",
        "agents": "f",
        "insights": "escape b",
        "preview": "escape v tab ~src/ledger.py",
        "code": "escape 4",
        "trash": "5",
        "purge": "D",
        "toast": "escape U",
    },
}
sizes = pytest.mark.parametrize("size", [LARGE, SMALL], ids=str)


def is_as_recorded(path, text):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, "utf-8", newline="\n")
    return path.exists() and path.read_text("utf-8") == text


async def differing(user, tour, tmp_path, commit="5e1f0c47"):
    """The pictures that are not as recorded, saved where they can be looked at."""
    found = []
    for name, pressed in tour.items():
        for key in pressed.split():
            await (user.type(key[1:].replace("_", " ")) if key[0] == "~" else user.press(key))
        if name != "toast":  # A toast goes when its time is up.
            user.app.clear_notifications()
        file, picture = "{}-{}x{}.svg".format(name, *user.app.size), await user.picture()
        picture = picture.replace(
            commit, "5e1f0c47"
        )  # Its hash follows from every byte of the file's format.
        if not is_as_recorded(ROOT / "tests" / "tui" / "snapshots" / file, picture):
            (tmp_path / file).write_text(picture, "utf-8")
            found.append(str(tmp_path / file))
    return found


@sizes
@pytest.mark.parametrize("tour", TOURS)
async def test_tabs_and_dialogs(tour, size, tmp_path, monkeypatch):
    repo = scene.build(tmp_path, monkeypatch)
    async with using(repo.root, size, notifications=True) as user:
        commit = repo.git("rev-parse", "HEAD").stdout[:8]
        assert await differing(user, TOURS[tour], tmp_path, commit) == []


@sizes
async def test_a_new_project(size, tmp_path):
    (folder := tmp_path / "payments").mkdir()
    repo = Repo(folder)
    repo.git("init", "-q")
    repo.write("AGENTS.md", AGENTS)
    repo.write("docs/adr/0001-use-postgres.md", ADR)
    tour = {
        "welcome": "",
        "set-up": "i",
        "import": "escape I tab j space",
        "refusal": "escape n ctrl+s",
        "review-empty": "escape 2",
    }
    async with using(folder, size) as user:
        assert await differing(user, tour, tmp_path) == []


async def test_a_key_means_one_thing_in_every_view(notes):
    """Whatever a view or a dialog binds to a character is in the one table, and there only once."""
    table = [
        (key, each.action) for group in keys.GROUPS.values() for each in group for key in each.key.split(",")
    ]
    assert len(dict(table)) == len(table)
    notes.norn.forget(notes.norn.list()[0].id)
    bound = set()
    async with using(notes.root) as user:
        for key in ("2", "3", "4", "5", "D", "x", "I", "1", "h"):
            await user.press(key)
            for node in user.app.screen.walk_children(with_self=True):
                every = node._bindings.key_to_bindings.values()
                bound |= {(each.key, each.action) for found in every for each in found}
            await user.press("escape")
    characters = {(key, action) for key, action in bound if len(key) == 1 or key in ("asterisk", "slash")}
    assert len(characters) > 30 and characters - set(table) == {("j", "scroll_down"), ("k", "scroll_up")}


def test_the_manual_has_the_keys_as_they_are_bound():
    text = ""
    for title, rows in tables().items():
        text += f"\n### {title}\n\n| Type | For |\n|---|---|\n"
        text += "".join(f"| `{typed}` | {meaning} |\n" for typed, meaning in rows.items())
    manual = ROOT / "docs" / "tui.md"
    assert is_as_recorded(manual, re.sub(r"(?s)\n### .*", lambda _: text, manual.read_text("utf-8")))
