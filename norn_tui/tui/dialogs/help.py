"""Every key, and the search syntax."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from norn_tui.core.search.filters import STATES
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.keys import GROUPS, spelled
from norn_tui.tui.render.parts import section
from norn_tui.tui.widgets.page import Block, Page

FILTERS = {
    "kind:bugfix": "Of this kind; give several for any of them",
    "tag:deploy": "With this tag; give several for all of them",
    'by:"A Name"': "By this author or agent",
    "label:api": "With this label",
    "file:app.py": "Linked to this file",
    "is:pinned": f"In this state: {', '.join(STATES)}",
}
MARKS = {
    "↑": "Unshared: not in .norn/memory.json yet",
    "◆": "Pinned",
    "✓": "Marked",
    "+ ~ -": "In Review: added, edited, forgotten",
}


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,f1", "cancel", "Close"),
        Binding("pagedown", "page_down", "More", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__("Help")
        self._page = Page([*_blocks()][1:])
        self.add_class("-large")
        self.parts = [self._page]

    def action_page_down(self) -> None:
        self._page.scroll_page_down(animate=False)


def tables() -> dict[str, dict[str, str]]:
    """Return, under each heading, what can be typed and what it is for."""
    keys = {title: {spelled(each.key): each.tooltip for each in group} for title, group in GROUPS.items()}
    return keys | {"Search filters": FILTERS}


def _blocks() -> Iterator[Block]:
    for title, rows in (tables() | {"Signs": MARKS}).items():
        yield from section(title)
        for typed, meaning in rows.items():
            yield Block(Content(meaning), Content.styled(f"{typed:>11}  ", "bold $text-accent"))
