"""The rows of Review, and the card of the one under the cursor."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from norn_tui.api import Norn
from norn_tui.errors import InputError, NotFoundError
from norn_tui.model.memory import Memory
from norn_tui.operations.review_rows import ReviewRow
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.render import memories, review_rows
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Block, Page

if TYPE_CHECKING:
    from norn_tui.operations.related import Related

_RELATED = 3


class ReviewList(ItemList[ReviewRow]):
    def __init__(self) -> None:
        super().__init__(review_rows.list_row, lambda row: row.key)
        self.empty = "Looking…"

    @property
    def memory(self) -> Memory | None:
        """The memory under the cursor, unless its row is about a request or a text that is gone."""
        return self.current.memory if self.current and self.current.is_live else None

    def pick(self) -> Callable[[Norn], list[Memory]]:
        """Return a function that gives the memories chosen now, wherever the cursor goes afterwards."""
        chosen = [row.memory for row in self.chosen if row.memory and row.is_live]

        def give(_: Norn) -> list[Memory]:
            if not chosen:
                raise InputError("No marked row is a memory that is still there.")
            return chosen

        return give


class ReviewCard(Page):
    def __init__(self, backend: Backend) -> None:
        super().__init__(id="detail")
        self._backend = backend
        self._row: ReviewRow | None = None
        self._current: Memory | None = None  # With all its flags, and where its code is now.
        self._related: list[Related] = []
        self._code = ""
        self._jobs = Job(self, self._load_related), Job(self, self._load_code)

    def describe(self, row: ReviewRow | None) -> None:
        if not (row and self._is_about(row)):
            self._current, self._related, self._code = None, [], ""
        self._row = row
        self.call_after_refresh(self._draw)  # The list comes first.
        for job in self._jobs:
            job()

    def on_focus(self) -> None:
        self.call_after_refresh(self._draw)

    def _is_about(self, row: ReviewRow) -> bool:
        return self._row is not None and self._row.key == row.key

    def _draw(self) -> None:
        row = self._row
        self.border_title = review_rows.title(row) if row else ""
        self.show(self._parts(row) if row else (), row and row.key)

    def _parts(self, row: ReviewRow) -> Iterator[Block]:
        yield from review_rows.card(row, whole=self.has_focus)
        yield from review_rows.code(self._code)
        named = {memory.id for item in row.items for memory in item.memories}
        yield from memories.related([other for other in self._related if other.memory.id not in named])
        yield from review_rows.choices(row)
        if row.memory:
            yield from memories.provenance(self._current or row.memory)

    async def _load_related(self) -> None:
        if (row := self._row) and row.is_live:
            with suppress(NotFoundError):  # It has just been forgotten.
                found, related = await self._backend.ask(
                    "detail",
                    lambda norn: (norn.fetch([row.key], quick=True), norn.related(row.key, _RELATED)),
                )
                if self._is_about(row):
                    self._current, self._related = found.get(row.key), related
                    self._draw()

    async def _load_code(self) -> None:
        if (row := self._row) and {"code-changed", "code-missing"}.intersection(row.topics):
            with suppress(NotFoundError):
                diff = await self._backend.ask("slow", lambda norn: norn.code_diff(row.key))
                if self._is_about(row):
                    self._code = diff
                    self._draw()
