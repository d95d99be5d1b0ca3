"""What the tabs share: their base, their two panes, and the messages that they send the main screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.containers import Container
from textual.message import Message
from textual.widget import Widget

from norn_tui.tui.backend import Job
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Page


@dataclass
class ShowMemory(Message):
    memory_id: str


@dataclass
class ShowConflict(Message):
    memory_id: str  # Either of the pair.


class Tab(Container):
    KEY_BAR: ClassVar[tuple[str, ...]] = ()  # The actions whose keys matter most here.

    parts: Sequence[Widget]
    list: ItemList[Any]
    home: Widget  # Takes the keys when the tab opens.

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self.watcher, self.backend = watcher, watcher.backend
        self.reload = Job(self, self.load)

    def compose(self) -> Sequence[Widget]:
        return self.parts

    async def load(self) -> None:
        """Ask Norn for what the tab shows. By default, the watcher has it already."""
        self.show_status()

    def show_status(self) -> None:
        """Take in the watcher's new state."""

    @property
    def file(self) -> str:
        """The file under the cursor, if there is one."""
        return ""

    def back(self) -> None:
        """Back out one step, for the escape key: go to the list or, from there, clear its marks."""
        if self.list.has_focus:
            self.list.mark([])
        self.screen.set_focus(self.list)


class Panes(Container):
    """A list, and beside or under it a page about the item under its cursor."""

    def __init__(self, items: ItemList[Any], page: Page) -> None:
        super().__init__(items, page)
        self._page = page

    def on_item_list_picked(self, event: ItemList.Picked) -> None:
        event.stop()
        self.screen.set_focus(self._page)
