"""The keys that act on memories, wherever those are listed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from norn_tui.api import Norn
from norn_tui.model.memory import Memory
from norn_tui.model.record import split_list
from norn_tui.operations.history import Version
from norn_tui.text import plural
from norn_tui.tui.backend import start
from norn_tui.tui.dialogs.dialog import Ask, Choose
from norn_tui.tui.dialogs.history import History
from norn_tui.tui.keys import key
from norn_tui.tui.look import memories
from norn_tui.tui.look.words import MUTED, line, named
from norn_tui.tui.views.view import View
from norn_tui.tui.widgets.completing import CompletingInput, in_use
from norn_tui.tui.widgets.item_list import ItemList, Row
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.memory_page import MemoryPage

if TYPE_CHECKING:
    from norn_tui.tui.main import Main

Memories = list[Memory]
_NEED_A_MEMORY = {"edit", "forget", "pin", "tag", "move", "copy", "history", "related", "mark", "mark_all"}


class Tending(View):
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

    list: MemoryList
    page: MemoryPage

    def __init__(self, main: "Main") -> None:
        super().__init__(main)
        self.list = MemoryList(self.backend)
        self.page = MemoryPage(self.backend)
        self._has_items = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _NEED_A_MEMORY or bool(self.list.items)

    def on_item_list_moved(self, event: ItemList.Moved) -> None:
        self.page.describe(self.list.memory, self.list.listing.words, self.list.hit)
        if bool(self.list.items) != self._has_items:
            self._has_items = not self._has_items
            self.refresh_bindings()

    def back(self) -> None:
        if self.list.has_focus:
            self.list.mark([])
        super().back()

    def action_mark(self) -> None:
        self.list.toggle_mark()

    def action_mark_all(self) -> None:
        self.list.mark(self.list.items)

    async def action_edit(self, external: bool = False) -> None:
        if memory := self.list.memory:
            await self.edit(memory, lambda _: None, external=external)

    def action_forget(self) -> None:
        self._change(lambda norn, chosen: norn.forget(*_ids(chosen)), lambda gone: f"Forgot {named(gone)}.")

    def action_pin(self) -> None:
        self._change(
            lambda norn, chosen: norn.pin(*_ids(chosen), pinned=not all(each.pinned for each in chosen)),
            lambda changed: f"{'Pinned' if changed[0].pinned else 'Unpinned'} {named(changed)}.",
        )

    async def action_tag(self) -> None:
        def retag(norn: Norn, chosen: Memories, text: str) -> Memories:
            names = split_list(text)
            removed = [name[1:] for name in names if name.startswith("-")]
            return norn.tag(_ids(chosen), [name for name in names if not name.startswith("-")], removed)

        field = CompletingInput(self.backend, in_use("tag"), placeholder="deploy, -draft", compact=True)
        change = self._later(retag, lambda changed: f"Tagged {named(changed)}.")
        explanation = "Commas between tags; a minus before one removes it."
        await Ask(f"Tag {self._subject}", explanation, field).open(self, change)

    async def action_move(self) -> None:
        scopes = self.main.pulse.scopes if self.main.pulse else ()
        choices = {scope: Row(line(memories.SCOPES[scope], MUTED), line(scope)) for scope in scopes}
        change = self._later(
            lambda norn, chosen, scope: norn.move(_ids(chosen), scope),
            lambda moved: f"Moved {named(moved)} to {moved[0].scope}.",
        )
        await Choose(f"Move {self._subject} to", choices).open(self, change)

    def action_copy(self, part: str = "content") -> None:
        pick = self.list.pick()

        async def copy() -> None:
            chosen = await self.backend.ask("list", pick)
            self.app.copy_to_clipboard("\n\n".join(each.record[part] for each in chosen))
            self.backend.say(f"Copied {'the id of ' * (part == 'id')}{named(chosen)}.")

        start(self, copy)

    async def action_history(self) -> None:
        def restore(version: Version) -> None:
            self.backend.change(
                lambda norn: norn.restore(version.difference.id, version=version.ref),
                f"Restored version {version.ref}.",
            )

        if memory := self.list.memory:
            await History(self.backend, memory).open(self, restore)

    async def action_related(self) -> None:
        if choices := {other.memory.id: memories.row(other.memory) for other in self.page.related}:
            await Choose("Go to a related memory", choices).open(self, self.main.action_visit)
        else:
            self.backend.say("No memory is related to this one.")

    @property
    def _subject(self) -> str:
        marked, memory = len(self.list.marks), self.list.memory
        return named([memory]) if memory and not marked else plural(marked, "memory")

    def _change(self, work: Callable[[Norn, Memories], Memories], done: Callable[[Memories], str]) -> None:
        self._later(lambda norn, chosen, _: work(norn, chosen), done)("")

    def _later(
        self, work: Callable[[Norn, Memories, str], Memories], done: Callable[[Memories], str]
    ) -> Callable[[str], None]:
        """A change to the memories that are chosen now, which waits for a dialog's answer."""
        pick = self.list.pick()
        return lambda answer: self.backend.change(lambda norn: work(norn, pick(norn), answer), done)


def _ids(chosen: Memories) -> list[str]:
    return [memory.id for memory in chosen]
