"""A list in which each row is ticked or left."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content

from norn_tui.tui import keys
from norn_tui.tui.render.inline import MUTED
from norn_tui.tui.widgets.item_list import ItemList

T = TypeVar("T")


class Checklist(ItemList[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "pick", show=False),  # Without its priority, so that the key bar has the dialog's.
        keys.shown(keys.MARK, "Tick"),
        keys.shown(keys.MARK_GROUP, "Tick group"),
    ]

    def mark_of(self, item: T) -> Content:
        return tick(self._identify(item) in self.marks)

    def action_mark(self) -> None:
        self.toggle_mark()

    def action_mark_group(self) -> None:
        self.toggle_group()


def tick(is_ticked: bool) -> Content:
    return Content.styled("✓ ", "bold $text-success") if is_ticked else Content.styled("· ", MUTED)


def go_on(label: str) -> Binding:
    return Binding("enter", "go_on", label, priority=True)
