"""What waits for a person: one row for each memory, in groups."""

from typing import ClassVar

from textual.binding import BindingType

from norn_tui.core.text import plural
from norn_tui.features.review.rows import ReviewRow
from norn_tui.tui import keys
from norn_tui.tui.tabs.memory_actions import MemoryActions
from norn_tui.tui.tabs.tab import Panes, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.memory_page import MemoryPage
from norn_tui.tui.widgets.review_list import ReviewList, headings


class Review(Tab):
    BINDINGS: ClassVar[list[BindingType]] = [keys.CONFIRM, keys.CONFIRM_GROUP, keys.DROP]
    KEY_BAR = ("confirm", "confirm_group", "drop", "mark", "export", "undo", "make_private", "edit", "merge")

    list: ReviewList

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.home = self.list = ReviewList()
        self.page = MemoryPage(self.backend)
        self._actions = MemoryActions(watcher, self.list, Panes(self.list, self.page))
        self.parts = [self._actions]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.list.items)

    def on_item_list_moved(self) -> None:
        self.list.border_title = self.list.counted("To review")
        row = self.list.current
        self.page.describe(row and row.memory, row)

    async def action_confirm(self) -> None:
        await self._actions.confirm(self.list.chosen)

    async def action_confirm_group(self) -> None:
        if self.list.group[0].group.kind == "pressing":
            self.backend.say("Each of these needs a decision of its own: a confirms one, d drops it.")
        else:
            await self._actions.confirm(self.list.group)

    def action_drop(self) -> None:
        self._actions.drop(self.list.chosen)

    def show_status(self) -> None:
        """List the watcher's rows. The watcher loads them, since their count is always on screen."""
        if (found := self.watcher.review_rows) is None:
            return
        self.list.empty = self._what_is_next()
        if found is self.list.items:
            self.list.refresh()
            return
        wanted = self.watcher.wanted_conflict
        at = _place_of_conflict(wanted, found) if wanted else None
        if at is not None:
            self.watcher.wanted_conflict = ""
        self.set_class(not found, "-empty")
        self.list.show(found, at, headings(found))

    def _what_is_next(self) -> str:
        sharing = self.watcher.sharing
        if sharing and sharing.unshared:
            return f"Nothing needs you. Press x to export {plural(sharing.unshared, 'change')}."
        if sharing and sharing.uncommitted:
            return "Nothing needs you. Commit .norn/ to share what you have exported."
        return "Nothing needs you. New memories, conflicts and doubts show up here."


def _place_of_conflict(memory_id: str, rows: list[ReviewRow]) -> int | None:
    """Return the index of the first conflict that has this memory on either side."""
    for at, row in enumerate(rows):
        if row.rivals and memory_id in (row.key, *(rival.id for rival in row.rivals)):
            return at
    return None
