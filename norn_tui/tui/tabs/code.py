"""The folders, files and symbols that memories are about."""

from collections.abc import Iterable

from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.operations.browse import Listing
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.tabs.memory_actions import MemoryActions
from norn_tui.tui.tabs.tab import Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.code_tree import CodeTree
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.memory_page import MemoryPage
from norn_tui.tui.widgets.panes import Panes


class Code(Tab):
    KEY_BAR = ("fold(True)", "fold(False)", "preview", "edit", "drop", "mark", "undo")

    def __init__(self, backend: Backend, watcher: Watcher) -> None:
        super().__init__()
        self._backend = backend
        self.home = self._tree = CodeTree()
        self.list, self.page = MemoryList(backend), MemoryPage(backend)
        panes = Panes(self.list, self.page)
        self._actions = MemoryActions(backend, watcher, self.list, self._tree, panes)
        self.reload = Job(self, self._load)
        self._target = ""  # Whose memories are listed.
        self._list_rows = Job(self, self._load_rows)

    def compose(self) -> Iterable[Widget]:
        yield self._actions

    async def _load(self) -> None:
        self._tree.fill(await self._backend.ask("detail", Norn.code_tree))
        self.set_class(not self._tree.items, "-empty")

    def back(self) -> None:
        leaves_list = self._tree.has_focus or (self.list.has_focus and not self.list.marks)
        self._actions.back()
        if leaves_list:
            self.screen.set_focus(self._tree)

    def on_item_list_moved(self, event: ItemList.Moved) -> None:
        if event.control is self._tree:
            self._list_rows()
        else:
            self.page.follow(self.list)

    @property
    def file(self) -> str:
        node = self._tree.current and self._tree.current.node
        return node.target.partition("::")[0] if node and node.kind in ("file", "symbol") else ""

    def on_item_list_picked(self) -> None:
        """Go from the tree to its memories. `Panes` takes the list's own."""
        self.screen.set_focus(self.list)

    async def _load_rows(self) -> None:
        branch = self._tree.current
        target, ids = (branch.node.target, branch.node.ids) if branch else ("", [])
        stay, self._target = self.list.memory_id if target == self._target else None, target
        await self.list.load("list", lambda _: Listing(ids, "", {}), stay)
