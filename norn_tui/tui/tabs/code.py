"""The folders, files and symbols that memories are about."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from norn_tui.features.browsing.browse import Listing
from norn_tui.features.symbols.code_browsing import CodeNode, code_tree
from norn_tui.tui import keys
from norn_tui.tui.backend import Job
from norn_tui.tui.render.parts import MUTED, line
from norn_tui.tui.tabs.memory_actions import MemoryActions
from norn_tui.tui.tabs.tab import Panes, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.item_list import ItemList, Row
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.memory_page import MemoryPage

_STYLES = {"folder": "bold $text-primary", "symbol": "$text-secondary", "glob": "italic"}


class CodeTree(ItemList[CodeNode]):
    BINDINGS: ClassVar[list[BindingType]] = [keys.FOLD, keys.UNFOLD]

    def __init__(self) -> None:
        super().__init__(self._row, lambda node: node.target)
        self.border_title = "Code"
        self.empty = (
            "No memory is linked to code yet. Name a file or a symbol in one, or fill in its Code field."
        )
        self._root = CodeNode("", "", "folder")
        self._folded: set[str] = set()

    def fill(self, root: CodeNode) -> None:
        self._root = root
        self.show([*self._unfolded(root)] if root.ids else [])

    def action_fold(self, folded: bool) -> None:
        if node := self.current:
            (self._folded.add if folded else self._folded.discard)(node.target)
            self.fill(self._root)

    def _unfolded(self, node: CodeNode) -> Iterator[CodeNode]:
        yield node
        for child in () if node.target in self._folded else node.children:
            yield from self._unfolded(child)

    def _row(self, node: CodeNode) -> Row:
        handle = "· " if not node.children else "▶ " if node.target in self._folded else "▼ "
        name = " " * node.depth + Content.styled(handle, MUTED) + line(node.name, _STYLES.get(node.kind, ""))
        return Row(name, aside=line(f"{node.count:,}", MUTED))


class Code(Tab):
    KEY_BAR = ("fold(True)", "fold(False)", "preview", "edit", "drop", "mark", "undo")

    list: MemoryList

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.home = self._tree = CodeTree()
        self.list, self.page = MemoryList(self.backend), MemoryPage(self.backend)
        self.parts = [MemoryActions(watcher, self.list, self._tree, Panes(self.list, self.page))]
        self._target = ""  # Whose memories are listed.
        self._list_rows = Job(self, self._load_rows)

    async def load(self) -> None:
        self._tree.fill(await self.backend.ask("detail", code_tree))
        self.set_class(not self._tree.items, "-empty")

    def back(self) -> None:
        leaves_list = self._tree.has_focus or (self.list.has_focus and not self.list.marks)
        super().back()
        if leaves_list:
            self.screen.set_focus(self._tree)

    def on_item_list_moved(self, event: ItemList.Moved) -> None:
        if event.listed is self._tree:
            self._list_rows()
        else:
            self.page.describe(self.list.memory)

    @property
    def file(self) -> str:
        node = self._tree.current
        return node.target.partition("::")[0] if node and node.kind in ("file", "symbol") else ""

    def on_item_list_picked(self) -> None:
        """Go from the tree to its memories. `Panes` takes the list's own."""
        self.screen.set_focus(self.list)

    async def _load_rows(self) -> None:
        node = self._tree.current
        target, ids = (node.target, node.ids) if node else ("", [])
        stay, self._target = self.list.current if target == self._target else None, target
        await self.list.load("list", lambda _: Listing(ids, "", {}), stay)
