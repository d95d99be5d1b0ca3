"""The keys that act on memories, wherever those are listed."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.model.memory import Memory
from norn_tui.model.record import split_list
from norn_tui.operations.history import Version
from norn_tui.text import plural
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Ask, Choose
from norn_tui.tui.dialogs.history import HistoryDialog
from norn_tui.tui.keys import key
from norn_tui.tui.messages import ShowMemory
from norn_tui.tui.render import memories
from norn_tui.tui.render.inline import MUTED, line, named
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.completing import CompletingInput, in_use
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.memory_page import MemoryPage

_NEED_A_MEMORY = {"edit", "forget", "pin", "tag", "move", "copy", "history", "related", "mark", "mark_all"}


class MemoryActions(Container):
    """Wraps a tab's widgets, so that these keys act on its list whichever of them has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("e", "edit", "Edit", "Edit the memory in a form"),
        key("E", "edit(True)", "Edit in $EDITOR", "Edit its text in your own editor", show=False),
        key("d", "forget", "Forget", "Move it to the trash, for 30 days"),
        key("space", "mark", "Mark", "Mark it, to forget, pin, tag, move or copy several at once"),
        key("A", "mark_all", "Mark all", "Mark all that are listed", show=False),
        key("p", "pin", "Pin", "Pin or unpin it; every briefing has the pinned ones"),
        key("t", "tag", "Tag", "Add and remove tags"),
        key("m", "move", "Move", "Move it to another scope: team, private or global"),
        key("c", "copy", "Copy", "Copy its text", show=False),
        key("C", "copy('id')", "Copy id", "Copy its id", show=False),
        key("h", "history", "History", "See its versions as diffs, and restore one", show=False),
        key("r", "related", "Related", "Go to a related memory", show=False),
    ]

    def __init__(
        self, backend: Backend, watcher: Watcher, memory_list: MemoryList, page: MemoryPage, *layout: Widget
    ) -> None:
        """Take the `layout`, which must hold the list and the page somewhere."""
        super().__init__(*layout)
        self._backend, self._watcher = backend, watcher
        self._list, self._page = memory_list, page
        self._has_items = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _NEED_A_MEMORY or bool(self._list.items)

    def on_item_list_moved(self) -> None:
        self._page.describe(self._list.memory, self._list.listing.words, self._list.hit)
        if bool(self._list.items) != self._has_items:
            self._has_items = not self._has_items
            self.refresh_bindings()

    def back(self) -> None:
        """Go to the list or, from there, clear its marks."""
        if self._list.has_focus:
            self._list.mark([])
        self.screen.set_focus(self._list)

    def action_mark(self) -> None:
        self._list.toggle_mark()

    def action_mark_all(self) -> None:
        self._list.mark(self._list.items)

    async def action_edit(self, external: bool = False) -> None:
        from norn_tui.tui.dialogs import editing  # Its widgets are slow to import.

        if (memory := self._list.memory) and (overview := self._watcher.overview):
            await editing.edit_memory(self, self._backend, overview.scopes, memory, external=external)

    def action_forget(self) -> None:
        self._change(lambda norn, chosen: norn.forget(*_ids(chosen)), lambda gone: f"Forgot {named(gone)}.")

    def action_pin(self) -> None:
        self._change(
            lambda norn, chosen: norn.pin(*_ids(chosen), pinned=not all(each.pinned for each in chosen)),
            lambda changed: f"{'Pinned' if changed[0].pinned else 'Unpinned'} {named(changed)}.",
        )

    async def action_tag(self) -> None:
        def retag(norn: Norn, chosen: list[Memory], text: str) -> list[Memory]:
            names = split_list(text)
            removed = [name.removeprefix("-") for name in names if name.startswith("-")]
            return norn.tag(_ids(chosen), [name for name in names if not name.startswith("-")], removed)

        field = CompletingInput(self._backend, in_use("tag"), placeholder="deploy, -draft", compact=True)
        change = self._deferred_change(retag, lambda changed: f"Tagged {named(changed)}.")
        explanation = "Commas between tags; a minus before one removes it."
        await Ask(f"Tag {self._subject}", explanation, field).open(self, change)

    async def action_move(self) -> None:
        scopes = self._watcher.overview.scopes if self._watcher.overview else ()
        choices = {scope: Row(line(memories.SCOPES[scope], MUTED), line(scope)) for scope in scopes}
        change = self._deferred_change(
            lambda norn, chosen, scope: norn.move(_ids(chosen), scope),
            lambda moved: f"Moved {named(moved)} to {moved[0].scope}.",
        )
        await Choose(f"Move {self._subject} to", choices).open(self, change)

    def action_copy(self, part: str = "content") -> None:
        pick = self._list.pick()

        async def copy() -> None:
            chosen = await self._backend.ask("list", pick)
            self.app.copy_to_clipboard("\n\n".join(each.record[part] for each in chosen))
            what = f"the id of {named(chosen)}" if part == "id" else named(chosen)
            self._backend.say(f"Copied {what}.")

        start(self, copy)

    async def action_history(self) -> None:
        def restore(version: Version) -> None:
            self._backend.change(
                lambda norn: norn.restore(version.difference.id, version=version.ref),
                f"Restored version {version.ref}.",
            )

        if memory := self._list.memory:
            await HistoryDialog(self._backend, memory).open(self, restore)

    async def action_related(self) -> None:
        if choices := {other.memory.id: memories.row(other.memory) for other in self._page.related}:
            await Choose("Go to a related memory", choices).open(
                self, lambda chosen: self.post_message(ShowMemory(chosen))
            )
        else:
            self._backend.say("No memory is related to this one.")

    @property
    def _subject(self) -> str:
        marked, memory = len(self._list.marks), self._list.memory
        return named([memory]) if memory and not marked else plural(marked, "memory")

    def _change(
        self, work: Callable[[Norn, list[Memory]], list[Memory]], done: Callable[[list[Memory]], str]
    ) -> None:
        self._deferred_change(lambda norn, chosen, _: work(norn, chosen), done)("")

    def _deferred_change(
        self, work: Callable[[Norn, list[Memory], str], list[Memory]], done: Callable[[list[Memory]], str]
    ) -> Callable[[str], None]:
        """Return a function that takes a dialog's answer and changes the memories that are chosen now."""
        pick = self._list.pick()
        return lambda answer: self._backend.change(lambda norn: work(norn, pick(norn), answer), done)


def _ids(chosen: list[Memory]) -> list[str]:
    return [memory.id for memory in chosen]
