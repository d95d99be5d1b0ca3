"""What needs a person, and the keys that answer it."""

from collections.abc import Hashable, Iterable, Iterator
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from norn_tui.operations.review import ReviewItem
from norn_tui.tui import keys
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.keys import key
from norn_tui.tui.render import blocks, review_items
from norn_tui.tui.render.inline import named
from norn_tui.tui.tabs.remedies import CODE_TOPICS, REMEDIES
from norn_tui.tui.tabs.tab import Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Block, Page
from norn_tui.tui.widgets.panes import Panes

_BINDINGS = {
    name: key(remedy.keys, f"answer('{name}')", remedy.label, remedy.explanation)
    for name, remedy in REMEDIES.items()
}


class Review(Tab):
    BINDINGS: ClassVar[list[BindingType]] = [*_BINDINGS.values()]

    def __init__(self, backend: Backend, watcher: Watcher) -> None:
        super().__init__()
        self._backend, self._watcher = backend, watcher
        self.reload = Job(self, self._load)
        self.page = Page(id="detail")
        self.home = self.list = ItemList[ReviewItem](review_items.row, _identity)
        self.list.empty = "Looking…"
        self.wanted = ""  # The id of a memory whose conflict to go to, once it is listed.
        self._code_of: ReviewItem | None = None  # The item that `_code` belongs to.
        self._code: list[Block] = []
        self._load_code = Job(self, self._find_code_change)

    def back(self) -> None:
        self.screen.set_focus(self.list)

    def compose(self) -> Iterable[Widget]:
        yield Panes(self.list, self.page)

    async def _load(self) -> None:
        """List the watcher's items. It finds them, since their count is always on screen."""
        if (found := self._watcher.review_items) is None:
            return
        pairs = (at for at, each in enumerate(found) if each.topic == "conflict")
        at = next((at for at in pairs if any(each.id == self.wanted for each in found[at].memories)), None)
        self.wanted = self.wanted if at is None else ""
        self.list.empty = "Nothing needs you. Unshared changes, conflicts and stale memories show up here."
        self.list.border_title = f"Needs you {len(found):,}"
        self.set_class(not found, "-empty")
        self.list.show(found, at)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "answer" or self._applies(str(parameters[0]))

    def on_item_list_moved(self) -> None:
        self._draw()
        self._load_code()
        self.refresh_bindings()

    async def action_answer(self, name: str) -> None:
        item, remedy = self.list.current, REMEDIES[name]
        assert item
        if apply := remedy.apply:
            self._backend.change(lambda norn: apply(norn, item), remedy.done.format(named(item.memories)))
            return
        from norn_tui.tui.dialogs import editing  # Its widgets are slow to import.

        if name == "merge":
            await editing.merge_memories(self, self._backend, *item.memories)
        elif overview := self._watcher.overview:
            await editing.edit_memory(self, self._backend, overview.scopes, item.memories[0])

    def _applies(self, name: str) -> bool:
        item = self.list.current
        if item is None or item.topic not in REMEDIES[name].topics:
            return False
        return not (name in ("edit", "hide") and item.difference and item.difference.action == "forgotten")

    def _draw(self) -> None:
        item = self.list.current
        self.page.border_title = review_items.title(item) if item else ""
        self.page.show(self._parts(item) if item else (), item and item.memories)

    def _parts(self, item: ReviewItem) -> Iterator[Block]:
        yield from review_items.page(item)
        yield from self._code if self._code_of == item else ()
        yield from blocks.section("Decide")
        for name, binding in _BINDINGS.items():
            if self._applies(name):
                yield blocks.offer(binding)
        if item.topic == "unshared":
            yield blocks.offer(keys.EXPORT)

    async def _find_code_change(self) -> None:
        item = self.list.current
        if item and item.topic in CODE_TOPICS:
            diff = await self._backend.ask("git", lambda norn: norn.code_diff(item.memories[0].id))
            self._code_of, self._code = item, [*review_items.code(diff)]
            self._draw()


def _identity(item: ReviewItem) -> Hashable:
    return item.topic, *(memory.id for memory in item.memories), item.reason
