"""The folders, files and symbols that memories are about."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.operations.browse import Listing
from norn_tui.tui.backend import Job
from norn_tui.tui.views.tending import Tending
from norn_tui.tui.widgets.code_tree import CodeTree
from norn_tui.tui.widgets.item_list import ItemList

if TYPE_CHECKING:
    from norn_tui.tui.main import Main


class Code(Tending):
    def __init__(self, main: "Main") -> None:
        super().__init__(main)
        self._tree = CodeTree()
        self._target = ""  # Whose memories are listed.
        self._list_rows = Job(self, self._load_rows)

    @property
    def home(self) -> Widget:
        return self._tree

    def compose(self) -> Iterable[Widget]:
        return self._tree, *super().compose()

    async def load(self) -> None:
        self._tree.fill(await self.backend.ask("detail", Norn.code_tree))
        self.set_class(not self._tree.items, "-empty")

    def back(self) -> None:
        leaves_list = self._tree.has_focus or (self.list.has_focus and not self.list.marks)
        super().back()
        if leaves_list:
            self.screen.set_focus(self._tree)

    def on_item_list_moved(self, event: ItemList.Moved) -> None:
        if event.control is self._tree:
            self._list_rows()

    def picked(self, source: Widget) -> None:
        self.screen.set_focus(self.list if source is self._tree else self.page)

    async def _load_rows(self) -> None:
        branch = self._tree.current
        target, rows = (branch.node.target, branch.node.ids) if branch else ("", [])
        stay, self._target = self.list.memory_id if target == self._target else None, target
        await self.list.load("list", lambda _: Listing(rows, "", {}), stay)
