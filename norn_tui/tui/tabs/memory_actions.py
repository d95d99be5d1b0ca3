"""The keys that act on memories, wherever those are listed."""

from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import split_list
from norn_tui.core.text import plural
from norn_tui.tui import keys
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Ask, Choose
from norn_tui.tui.render import memories
from norn_tui.tui.render.inline import MUTED, line, named
from norn_tui.tui.tabs.tab import ShowMemory
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.completing import CompletingInput, in_use
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.memory_list import MemoryList

if TYPE_CHECKING:
    from norn_tui.features.sharing.history import Version
    from norn_tui.tui.tabs.decisions import Decisions
    from norn_tui.tui.widgets.review_list import ReviewList

_ON_ANY_ROW = ("mark", "mark_group")


class MemoryActions(Container):
    """Wraps a tab's widgets, so that these keys act on its list whichever of them has the focus.

    Review answers its rows with the same keys that confirm and drop a memory here, and has them first.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        keys.CONFIRM,
        keys.DROP,
        keys.MARK,
        keys.MARK_GROUP,
        keys.PRIVATE,
        *keys.ON_A_MEMORY,
        keys.RELATED,
    ]

    def __init__(
        self, backend: Backend, watcher: Watcher, listed: "MemoryList | ReviewList", *layout: Widget
    ) -> None:
        """Take the `layout`, which must hold the list somewhere."""
        super().__init__(*layout)
        self._backend, self._watcher, self._list = backend, watcher, listed
        self._state = (False, False)

    @cached_property
    def decisions(self) -> "Decisions":
        from norn_tui.tui.tabs.decisions import Decisions  # The first list does not wait for its dialogs.

        return Decisions(self, self._backend, self._watcher, lambda: self._list.mark([]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._list.items) and (action in _ON_ANY_ROW or self._has_a_memory)

    def on_item_list_moved(self) -> None:
        if self._state != (state := (bool(self._list.items), self._has_a_memory)):
            self._state = state
            self.refresh_bindings()

    def back(self) -> None:
        """Go to the list or, from there, clear its marks."""
        if self._list.has_focus:
            self._list.mark([])
        self.screen.set_focus(self._list)

    def action_mark(self) -> None:
        self._list.toggle_mark()

    def action_mark_group(self) -> None:
        self._list.toggle_group()

    def action_confirm(self) -> None:
        self._decide(lambda chosen: self.decisions.confirm(self._watcher.rows_of(chosen)))

    def action_replace(self) -> None:
        self._decide(self.decisions.replace)

    def action_merge(self) -> None:
        self._decide(self.decisions.merge)

    def action_make_private(self) -> None:
        pick = self._list.pick()
        rows = [] if isinstance(self._list, MemoryList) else [row for row in self._list.chosen if row.is_live]
        self._watcher.answer(
            rows,
            lambda norn: norn.move(_ids(pick(norn)), "private"),
            lambda moved: f"Made {named(moved)} private.",
        )

    async def action_edit(self, external: bool = False) -> None:
        from norn_tui.tui.dialogs import editing  # Its widgets are slow to import.

        if (memory := self._list.memory) and (overview := self._watcher.overview):
            await editing.edit_memory(self, self._backend, overview.scopes, memory, external=external)

    def action_drop(self) -> None:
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
        from norn_tui.tui.dialogs.history import HistoryDialog

        def restore(version: "Version") -> None:
            self._backend.change(
                lambda norn: norn.restore(version.difference.id, version=version.ref),
                f"Restored version {version.ref}.",
            )

        if memory := self._list.memory:
            await HistoryDialog(self._backend, memory).open(self, restore)

    def action_related(self) -> None:
        async def offer(memory: Memory) -> None:
            rows = {other.id: memories.row(other) for other in await self.decisions.related(memory)}
            await Choose("Go to a related memory", rows).open(
                self, lambda chosen: self.post_message(ShowMemory(chosen))
            )

        if memory := self._list.memory:
            start(self, partial(offer, memory))

    @property
    def _has_a_memory(self) -> bool:
        return isinstance(self._list, MemoryList) or bool(self._list.marks or self._list.memory)

    @property
    def _subject(self) -> str:
        marked, memory = len(self._list.marks), self._list.memory
        return named([memory]) if memory and not marked else plural(marked, "memory")

    def _decide(self, decide: Callable[[list[Memory]], Awaitable[None]]) -> None:
        pick = self._list.pick()

        async def go() -> None:
            await decide(await self._backend.ask("list", pick))

        start(self, go)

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
