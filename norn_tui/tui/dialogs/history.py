"""A memory's versions, local and from git."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from norn_tui.core.model.memory import Memory
from norn_tui.features.sharing.history import Version
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.render import blocks, diffs, memories
from norn_tui.tui.render.inline import named
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Page


class _Versions(ItemList[Version]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "pick", "Restore this version", priority=True)]


class HistoryDialog(Dialog[Version]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Close")]
    FIRST = "ItemList"

    def __init__(self, backend: Backend, memory: Memory) -> None:
        super().__init__(f"History of {named([memory])}")
        self._backend, self._memory = backend, memory
        self._list = _Versions(memories.version_row, lambda version: version.ref)
        self._list.empty = "Reading the history…"
        self._page = Page(classes="below")
        self.add_class("-large")

    def parts(self) -> Iterable[Widget]:
        return self._list, self._page

    def on_mount(self) -> None:
        start(self, self._load)

    def on_item_list_moved(self) -> None:
        if version := self._list.current:
            difference = version.difference
            self._page.show(
                [*diffs.change(difference)] or [blocks.remark("Its text is the same.")], version.ref
            )

    def on_item_list_picked(self) -> None:
        self.answer(self._list.current)

    async def _load(self) -> None:
        versions = await self._backend.ask("slow", lambda norn: norn.log(self._memory.id))
        self._list.empty = "No version is on record yet."
        self._list.styles.height = min(max(len(versions), 2), 7)
        self._list.show(versions)
