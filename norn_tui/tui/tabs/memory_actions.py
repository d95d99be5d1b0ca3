"""The keys that act on memories, wherever those are listed, and the questions that they ask."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import split_list
from norn_tui.core.text import plural
from norn_tui.features.memories import reading
from norn_tui.features.memories.edit import keep_both, keep_one
from norn_tui.features.memories.related import related
from norn_tui.features.review.review import Answered, confirm_rows, drop_rows
from norn_tui.features.review.rows import ReviewRow, rows_for
from norn_tui.features.sharing.export import hold
from norn_tui.tui import keys
from norn_tui.tui.backend import start
from norn_tui.tui.dialogs.dialog import Ask, Choose
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render import diffs, memories
from norn_tui.tui.render.parts import MUTED, line, named, remark
from norn_tui.tui.tabs.tab import ShowMemory
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.completing import CompletingInput, in_use
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.page import Block
from norn_tui.tui.widgets.review_list import ReviewList, pair


class MemoryActions(Container):
    """Wraps a tab's widgets, so that these keys act on its list whichever of them has the focus.

    The Review tab binds the keys for confirm and drop itself, to answer its rows, and so overrides these.
    """

    BINDINGS: ClassVar[list[BindingType]] = [*keys.ON_THE_CHOSEN, *keys.ON_A_MEMORY, keys.RELATED]

    def __init__(self, watcher: Watcher, listed: MemoryList | ReviewList, *layout: Widget) -> None:
        """Take the `layout`, which must hold the list somewhere."""
        super().__init__(*layout)
        self._backend, self._watcher, self._list = watcher.backend, watcher, listed
        self._state = (False, False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._list.items) and (action.startswith("mark") or self._has_a_memory)

    def on_item_list_moved(self) -> None:
        if self._state != (state := (bool(self._list.items), self._has_a_memory)):
            self._state = state
            self.refresh_bindings()

    async def confirm(self, rows: Sequence[ReviewRow]) -> None:
        """Confirm rows. A risky text is put before the person first, and a lone conflict is a question."""
        if risky := [row.memory for row in rows if row.memory and row.is_risky]:
            await Reading(risky, "Confirm it").open(self, partial(self._confirm, rows))
        elif len(rows) == 1 and rows[0].memory and rows[0].rivals:
            await self._settle(rows[0], rows[0].memory, rows[0].rivals[0])
        else:
            self._confirm(rows, [])

    def drop(self, rows: Sequence[ReviewRow]) -> None:
        self._watcher.answer(rows, lambda norn: norn.run(drop_rows, rows), partial(_said, "Dropped"))

    def action_mark(self) -> None:
        self._list.action_mark()

    def action_mark_group(self) -> None:
        self._list.action_mark_group()

    def action_confirm(self) -> None:
        self._with_chosen(lambda chosen: self.confirm(rows_for(chosen, self._watcher.review_rows or [])))

    def action_replace(self) -> None:
        self._with_chosen(self._replace)

    def action_merge(self) -> None:
        self._with_chosen(self._merge)

    def action_make_private(self) -> None:
        ids = self._list.chosen_ids
        rows = [] if isinstance(self._list, MemoryList) else [row for row in self._list.chosen if row.is_live]
        self._watcher.answer(
            rows, lambda norn: norn.move(ids, "private"), lambda moved: f"Made {named(moved)} private."
        )

    async def action_edit(self, external: bool = False) -> None:
        from norn_tui.tui.dialogs import editor  # Its widgets are slow to import.

        if (memory := self._list.memory) and (overview := self._watcher.overview):
            await editor.edit_memory(self, self._backend, overview.scopes, memory, external=external)

    def action_drop(self) -> None:
        ids = self._list.chosen_ids
        self._backend.change(lambda norn: norn.forget(*ids), lambda gone: f"Forgot {named(gone)}.")

    def action_pin(self) -> None:
        ids = self._list.chosen_ids

        def pin(norn: Norn) -> list[Memory]:
            chosen = norn.run(reading.fetch, ids, quick=True).values()
            return norn.pin(*ids, pinned=not all(each.pinned for each in chosen))

        self._backend.change(pin, lambda got: f"{'Pinned' if got[0].pinned else 'Unpinned'} {named(got)}.")

    async def action_tag(self) -> None:
        ids = self._list.chosen_ids

        def tag(text: str) -> None:
            added = [name for name in split_list(text) if not name.startswith("-")]
            removed = [name[1:] for name in split_list(text) if name.startswith("-")]
            self._backend.change(
                lambda norn: norn.tag(ids, added, removed), lambda got: f"Tagged {named(got)}."
            )

        field = CompletingInput(self._backend, in_use("tag"), placeholder="deploy, -draft", compact=True)
        explanation = "Commas between tags; a minus before one removes it."
        await Ask(f"Tag {self._subject}", explanation, field).open(self, tag)

    async def action_move(self) -> None:
        ids, scopes = self._list.chosen_ids, self._watcher.overview.scopes if self._watcher.overview else ()

        def move(scope: str) -> None:
            self._backend.change(
                lambda norn: norn.move(ids, scope), lambda got: f"Moved {named(got)} to {scope}."
            )

        choices = {scope: Row(line(memories.SCOPES[scope], MUTED), line(scope)) for scope in scopes}
        await Choose(f"Move {self._subject} to", choices).open(self, move)

    def action_copy(self, part: str = "content") -> None:
        async def copy(chosen: list[Memory]) -> None:
            self.app.copy_to_clipboard("\n\n".join(each.record[part] for each in chosen))
            self._backend.say(f"Copied {'the id of ' if part == 'id' else ''}{named(chosen)}.")

        self._with_chosen(copy)

    def action_history(self) -> None:
        if memory := self._list.memory:
            start(self, partial(self._history, memory))

    def action_related(self) -> None:
        async def offer(memory: Memory) -> None:
            await offer_visit(self, "Go to a related memory", await self._related(memory))

        if memory := self._list.memory:
            start(self, partial(offer, memory))

    @property
    def _has_a_memory(self) -> bool:
        return isinstance(self._list, MemoryList) or bool(self._list.chosen_ids)

    @property
    def _subject(self) -> str:
        marked, memory = len(self._list.marks), self._list.memory
        return named([memory]) if memory and not marked else plural(marked, "memory")

    def _with_chosen(self, then: Callable[[list[Memory]], Awaitable[None]]) -> None:
        """Go on with the memories that are chosen now, wherever the cursor goes afterwards."""
        ids = self._list.chosen_ids

        async def fetch() -> None:
            if len(found := await self._backend.ask("list", reading.fetch, ids, quick=True)) < len(ids):
                raise NotFoundError("A chosen memory has just changed, so nothing was done.")
            await then([*found.values()])

        start(self, fetch)

    def _confirm(self, rows: Sequence[ReviewRow], shown: list[Memory]) -> None:
        ready = [row for row in rows if row.can_be_confirmed(shown)]
        if unread := [row.key for row in rows if not row.is_read(shown)]:
            self._backend.change(lambda norn: norn.run(hold, unread), "Held: no export takes it.")
        if ready or not unread:
            self._watcher.answer(
                ready, lambda norn: norn.run(confirm_rows, rows, shown), partial(_said, "Confirmed")
            )

    async def _settle(self, row: ReviewRow, own: Memory, rival: Memory) -> None:
        def settle(answer: str) -> None:
            kept, other = (own, rival) if answer == "this" else (rival, own)
            if answer == "both":
                self._watcher.answer([row], lambda norn: norn.run(keep_both, own.id, rival.id), "Kept both.")
            else:
                done = f"Kept {named([kept])}."
                self._watcher.answer(
                    [row], lambda norn: norn.run(keep_one, kept.id, [other.id], None, {}), done
                )

        choices = {
            "this": "This one is right, and replaces the other",
            "other": "The other is right, and replaces this one",
            "both": "Both are right: never ask again",
        }
        await Choose("They cannot both be true", choices, page=lambda _: pair(own, rival)).open(self, settle)

    async def _replace(self, chosen: list[Memory]) -> None:
        """Let one of several memories replace the others, or a single one replace one that is related."""

        def keep(kept: Memory, among: list[Memory]) -> None:
            others = [each for each in among if each.id != kept.id]
            ids, done = [each.id for each in others], f"{named([kept])} has replaced {named(others)}."
            self._list.mark([])
            self._backend.change(lambda norn: norn.run(keep_one, kept.id, ids, None, {}), done)

        if len(chosen) > 1:
            await choose_memory(self, "Which one replaces the others?", chosen, partial(keep, among=chosen))
        else:
            question, others = f"What does {named(chosen)} replace?", await self._related(chosen[0])
            await choose_memory(self, question, others, lambda old: keep(chosen[0], [old]))

    async def _merge(self, chosen: list[Memory]) -> None:
        from norn_tui.tui.dialogs import editor

        if len(chosen) > 1:
            await editor.merge_memories(self, self._backend, chosen, lambda: self._list.mark([]))
        else:
            question, others = f"Merge {named(chosen)} with", await self._related(chosen[0])
            await choose_memory(self, question, others, lambda it: self.call_next(self._merge, [*chosen, it]))

    async def _history(self, memory: Memory) -> None:
        versions = await self._backend.call("slow", lambda norn: norn.log(memory.id))
        if not versions:
            raise InputError("No version is on record yet.")

        def page(at: int) -> list[Block]:
            return [*diffs.change(versions[at].difference)] or [remark("Its text is the same.")]

        def restore(at: int) -> None:
            key, ref = versions[at].difference.id, versions[at].ref
            self._backend.change(lambda norn: norn.restore(key, version=ref), f"Restored version {ref}.")

        rows = dict(enumerate(map(memories.version_row, versions)))
        await Choose(f"Restore a version of {named([memory])}", rows, page=page).open(self, restore)

    async def _related(self, memory: Memory) -> list[Memory]:
        if not (found := await self._backend.ask("detail", related, memory.id)):
            raise InputError("No memory is related to this one.", "To act on several, mark them with space.")
        return [other.memory for other in found]


async def choose_memory(
    over: Widget, question: str, among: list[Memory], then: Callable[[Memory], object]
) -> None:
    """Offer memories to choose from, with the text of the one under the cursor."""
    rows = dict(enumerate(map(memories.row, among)))
    dialog = Choose(question, rows, page=lambda at: memories.page(among[at]))
    await dialog.open(over, lambda at: then(among[at]))


async def offer_visit(over: Widget, heading: str, among: list[Memory]) -> None:
    await choose_memory(over, heading, among, lambda chosen: over.post_message(ShowMemory(chosen.id)))


def _said(verb: str, answered: Answered) -> str:
    done, left = answered
    advice = f"{plural(len(left), 'row')} left: risky, in conflict or just changed." if left else ""
    if not done:
        raise InputError(f"Nothing was {verb.lower()}.", advice)
    about = [row.memory for row in done if row.memory]
    rows = "it" if len(done) == 1 else plural(len(done), "row")
    return f"{verb} {named(about) if len(about) == len(done) else rows}. {advice}".rstrip()
