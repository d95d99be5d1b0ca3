"""What the TUI shows and what is written about it. `UPDATE_SNAPSHOTS=1 pytest tests/tui` renews both."""

import os
import re
from pathlib import Path

import pytest
from support import Repo
from tui import scene
from tui.driving import LARGE, SMALL, using

from norn_tui.tui.dialogs.help import FILTERS
from norn_tui.tui.keys import spelled

pytestmark = pytest.mark.anyio
ROOT = Path(__file__).parents[2]
# Each picture's keys go on from the picture before. "~" marks text to type.
TOURS = {
    "memories": {
        "memories": "",
        "history": "h",
        "editor": "escape e",
        "discard": "~! escape",
        "related": "y j j r",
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
        "merge": "m",
        "review-code": "escape j j",
        "review-unshared": "j j j",
        "live": "3",
        "agents": "a",
        "insights": "escape s",
        "code": "escape 4",
        "trash": "5",
        "purge": "D",
        "toast": "escape r",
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
    for name, keys in tour.items():
        for key in keys.split():
            await (user.type(key[1:].replace("_", " ")) if key[0] == "~" else user.press(key))
        file, picture = "{}-{}x{}.svg".format(name, *user.app.size), await user.picture()
        picture = picture.replace(
            commit, "5e1f0c47"
        )  # Its hash follows from every byte of the file's format.
        if not is_as_recorded(ROOT / "snapshots" / file, picture):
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
    repo.write("AGENTS.md", "Always run the linter before you commit.")
    tour = {
        "welcome": "",
        "set-up": "i",
        "import": "escape I",
        "refusal": "escape n ctrl+s",
        "review-empty": "escape 2",
    }
    async with using(folder, size) as user:
        assert await differing(user, tour, tmp_path) == []


async def test_the_manual_has_the_keys_as_they_are_bound(repo):
    async with using(repo.root) as user:
        groups = user.main.key_groups()
    tables = {title: [(spelled(each.key), each.tooltip) for each in keys] for title, keys in groups.items()}
    text = ""
    for title, rows in (tables | {"Search filters": FILTERS.items()}).items():
        text += f"\n### {title}\n\n| Type | For |\n|---|---|\n"
        text += "".join(f"| `{typed}` | {meaning} |\n" for typed, meaning in rows)
    manual = ROOT / "docs" / "tui.md"
    assert is_as_recorded(manual, re.sub(r"(?s)\n### .*", lambda _: text, manual.read_text("utf-8")))
