"""Every key, and the search syntax."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from norn_tui.search.filters import STATES
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.keys import spelled
from norn_tui.tui.render.blocks import section
from norn_tui.tui.widgets.page import Block, Page

FILTERS = {
    "kind:bugfix": "Of this kind; give several for any of them",
    "tag:deploy": "With this tag; give several for all of them",
    'by:"A Name"': "By this author or agent",
    "label:api": "With this label",
    "file:app.py": "Linked to this file",
    "is:pinned": f"In this state: {', '.join(STATES)}",
}
MARKS = {"↑": "Unshared: not in .norn/memory.json yet", "◆": "Pinned", "✓": "Marked"}


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark,f1", "cancel", "Close"),
        Binding("space", "page_down", "More"),
    ]
    FIRST = "Page"

    def __init__(self, groups: dict[str, list[Binding]]) -> None:
        super().__init__("Help")
        tables = [
            (title, [(spelled(each.key), each.tooltip) for each in keys]) for title, keys in groups.items()
        ]
        tables.insert(3, ("Search filters", [*FILTERS.items()]))
        tables.insert(4, ("Signs", [*MARKS.items()]))
        self._page = Page([*_tables(tables)][1:])

    def parts(self) -> Iterable[Widget]:
        yield self._page

    def action_page_down(self) -> None:
        self._page.scroll_page_down(animate=False)


def _tables(tables: Iterable[tuple[str, Iterable[tuple[str, str]]]]) -> Iterator[Block]:
    for title, rows in tables:
        yield from section(title)
        for typed, meaning in rows:
            yield Block(Content(meaning), Content.styled(f"{typed:>11}  ", "bold $text-accent"))
