"""A list, and beside or under it a page about the item under its cursor."""

from typing import Any

from textual.containers import Container

from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Page


class Panes(Container):
    def __init__(self, items: ItemList[Any], page: Page) -> None:
        super().__init__(items, page)
        self._page = page

    def on_item_list_picked(self, event: ItemList.Picked) -> None:
        event.stop()
        self.screen.set_focus(self._page)
