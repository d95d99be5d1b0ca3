"""What was forgotten in the last 30 days."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import BindingType

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.store.journal import Trashed
from norn_tui.core.text import plural
from norn_tui.features.admin.purge import Purged, purge
from norn_tui.features.review.restore import trashed
from norn_tui.tui import keys
from norn_tui.tui.dialogs.dialog import Confirm
from norn_tui.tui.render import memories
from norn_tui.tui.render.parts import MUTED, ago, fact, line, named
from norn_tui.tui.tabs.tab import Panes, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.item_list import ItemList, Row
from norn_tui.tui.widgets.page import Block, Page
from norn_tui.wording import after_purge


class _Trashed(ItemList[Trashed]):
    BINDINGS: ClassVar[list[BindingType]] = [keys.MARK, keys.shown(keys.MARK_GROUP)]


class Trash(Tab):
    BINDINGS: ClassVar[list[BindingType]] = [keys.RESTORE, keys.PURGE]
    KEY_BAR = ("restore", "purge")

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.page = Page(id="detail")
        self.home = self.list = _Trashed(_row, lambda item: item.record["id"])
        self.list.empty = "The trash is empty. What you or an agent forgets waits here for 30 days."
        self.parts = [Panes(self.list, self.page)]

    async def load(self) -> None:
        self.list.show(await self.backend.ask("detail", trashed))
        self.set_class(not self.list.items, "-empty")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.list.items)

    def on_item_list_moved(self) -> None:
        item = self.list.current
        self.list.border_title = self.list.counted("Trash")
        self.page.border_title = memories.title(_memory(item)) if item else ""
        self.page.show(_page(item) if item else (), item)
        self.refresh_bindings()

    def action_restore(self) -> None:
        chosen = [*map(_memory, self.list.chosen)]
        self.backend.change(
            lambda norn: norn.restore(*(each.id for each in chosen)), f"Restored {named(chosen)}."
        )

    async def action_purge(self) -> None:
        chosen = [*map(_memory, self.list.chosen)]
        consequence = (
            "This erases the text, its versions and its activity from this machine. It cannot be undone."
        )
        ids = [each.id for each in chosen]
        question = Confirm(f"Purge {named(chosen)}?", consequence, "Purge", is_final=True)
        await question.open(self, lambda _: self.backend.change(lambda norn: norn.run(purge, ids), _purged))


def _memory(item: Trashed) -> Memory:
    return Memory(item.record, item.scope)


def _row(item: Trashed) -> Row:
    return memories.row(_memory(item))._replace(aside=line(f"{item.reason} {clock.age(item.at)}", MUTED))


def _page(item: Trashed) -> Iterator[Block]:
    yield from memories.body(_memory(item))
    yield from memories.provenance(_memory(item))
    yield fact(item.reason.title(), ago(item.at))


def _purged(purged: list[Purged]) -> str:
    return "\n".join((f"Purged {plural(len(purged), 'memory')}.", *after_purge(purged)))
