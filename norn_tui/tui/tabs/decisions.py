"""Confirming, dropping, replacing and merging: the questions that they need, and what is said afterwards."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import plural
from norn_tui.features.memories.edit import keep_both, keep_one
from norn_tui.features.memories.related import related
from norn_tui.features.review.review import Answered, confirm_rows, drop_rows
from norn_tui.features.review.rows import ReviewRow
from norn_tui.features.sharing.export import hold
from norn_tui.tui.backend import Backend, Done
from norn_tui.tui.dialogs.dialog import Choose
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render import memories
from norn_tui.tui.render.inline import MUTED, dot, gist, line, named
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets import review_list
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block


class Decisions:
    """Asks what a decision needs, in dialogs `over` a widget, and then has Norn carry it out."""

    def __init__(self, over: Widget, backend: Backend, watcher: Watcher, unmark: Callable[[], None]) -> None:
        self._over, self._backend, self._watcher, self._unmark = over, backend, watcher, unmark

    async def confirm(self, rows: Sequence[ReviewRow]) -> None:
        """Confirm rows. A risky text is put before the person first, and a lone conflict is a question."""
        if risky := [row.memory for row in rows if row.memory and row.is_risky]:
            await Reading(risky, "Confirm it").open(self._over, partial(self._confirm, rows))
        elif len(rows) == 1 and rows[0].rivals:
            await self._settle(rows[0])
        else:
            self._confirm(rows, [])

    def drop(self, rows: Sequence[ReviewRow]) -> None:
        self._watcher.answer(rows, lambda norn: norn.run(drop_rows, rows), partial(_said, "Dropped"))

    async def replace(self, chosen: list[Memory]) -> None:
        """Let one of several memories replace the others, or a single one replace one that is related."""

        def keep(kept: Memory, others: list[Memory]) -> None:
            self._unmark()
            self._backend.change(
                lambda norn: norn.run(
                    keep_one, kept.id, [each.id for each in others if each.id != kept.id], None, {}
                ),
                f"{named([kept])} has replaced {named([each for each in others if each.id != kept.id])}.",
            )

        if len(chosen) > 1:
            await self._choose("Which one replaces the others?", chosen, lambda kept: keep(kept, chosen))
        else:
            question = f"What does {named(chosen)} replace?"
            await self._choose(question, await self.related(chosen[0]), lambda old: keep(chosen[0], [old]))

    async def merge(self, chosen: list[Memory]) -> None:
        from norn_tui.tui.dialogs import editing  # Its widgets are slow to import.

        def merge_with(other: Memory) -> None:
            self._over.call_next(self.merge, [*chosen, other])

        if len(chosen) > 1:
            await editing.merge_memories(self._over, self._backend, chosen, self._unmark)
        else:
            await self._choose(f"Merge {named(chosen)} with", await self.related(chosen[0]), merge_with)

    async def related(self, memory: Memory) -> list[Memory]:
        found = await self._backend.ask("detail", lambda norn: norn.run(related, memory.id))
        if not found:
            raise InputError("No memory is related to this one.", "To act on several, mark them with space.")
        return [other.memory for other in found]

    def _confirm(self, rows: Sequence[ReviewRow], shown: list[Memory]) -> None:
        ready = [row for row in rows if row.can_be_confirmed(shown)]
        if declined := [row.key for row in rows if not row.is_read(shown)]:
            self._backend.change(lambda norn: norn.run(hold, declined), "What you declined is not exported.")
            if not ready:
                return
        self._watcher.answer(
            ready, lambda norn: norn.run(confirm_rows, rows, shown), partial(_said, "Confirmed")
        )

    async def _settle(self, row: ReviewRow) -> None:
        own, rival = row.memory, row.rivals[0]
        assert own
        answers: dict[str, tuple[Callable[[Norn], object], str]] = {
            "this": (lambda norn: norn.run(keep_one, own.id, [rival.id], None, {}), f"Kept {named([own])}."),
            "other": (
                lambda norn: norn.run(keep_one, rival.id, [own.id], None, {}),
                f"Kept {named([rival])}.",
            ),
            "both": (lambda norn: norn.run(keep_both, own.id, rival.id), "Kept both."),
        }
        choices = {
            "this": Row(line("This one is right, and replaces the other")),
            "other": Row(line("The other is right, and replaces this one")),
            "both": Row(line("Both are right: never ask again")),
        }
        pair = [*review_list.pair(own, rival)]
        await Choose("They cannot both be true", choices, page=lambda _: pair).open(
            self._over, lambda answer: self._watcher.answer([row], *answers[answer])
        )

    async def _choose(self, question: str, among: list[Memory], then: Callable[[Memory], None]) -> None:
        by_id = {memory.id: memory for memory in among}
        choices = {each.id: Row(dot(each) + gist(each.title), aside=line(each.age, MUTED)) for each in among}

        def page(memory_id: str) -> Iterator[Block]:
            yield from memories.body(by_id[memory_id], whole=False)
            yield from memories.warnings(by_id[memory_id])

        await Choose(question, choices, page=page).open(self._over, lambda chosen: then(by_id[chosen]))


def _said(verb: str, answered: Answered) -> Done:
    done, left = answered
    advice = f"{plural(len(left), 'row')} left: risky, in conflict or just changed." if left else ""
    if not done:
        raise InputError(f"Nothing was {verb.lower()}.", advice)
    about = [row.memory for row in done if row.memory]
    if len(about) == len(done):
        subject = named(about)
    else:
        subject = "it" if len(done) == 1 else plural(len(done), "row")
    return Done(f"{verb} {subject}.", advice)
