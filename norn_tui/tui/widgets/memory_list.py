"""A list of memories that holds only their ids, and fetches those that come into view."""

from collections.abc import Callable

from textual.content import Content

from norn_tui.core.model.memory import Memory
from norn_tui.features.browsing.browse import Listing
from norn_tui.features.memories import reading
from norn_tui.session import Session
from norn_tui.tui.backend import Backend, Job, Lane
from norn_tui.tui.render import memories
from norn_tui.tui.widgets.item_list import ItemList, Row

_NEAR = 40  # Rows that are kept ready before and after those in view.


class MemoryList(ItemList[str]):
    def __init__(self, backend: Backend) -> None:
        super().__init__(self._row)
        self.listing = Listing([], "", {})
        self._backend = backend
        self._known: dict[str, Memory] = {}
        self._fetch = Job(self, self._fetch_missing)
        self._flag = Job(self, self._find_conflicts, patient=True)

    @property
    def memory(self) -> Memory | None:
        return self._known.get(self.current or "")

    @property
    def chosen_ids(self) -> list[str]:
        return self.chosen

    async def load(
        self,
        lane: Lane,
        question: Callable[[Session], Listing],
        on: str | None,
        is_due: Callable[[], bool] = lambda: True,
    ) -> None:
        """Show a listing, with the cursor on the memory with the id `on`, or else at the top."""
        cursor, current, height = self.cursor, self.current, self.size.height

        def listed(session: Session) -> tuple[Listing, int, dict[str, Memory]]:
            listing = question(session)
            at = _index(listing.ids, on, cursor) if on else 0
            near = listing.ids[max(at - height - 1, 0) : at + max(height, _NEAR)]
            return listing, at, reading.fetch(session, near, quick=True)

        listing, at, known = await self._backend.ask(lane, listed)
        if not is_due():
            return
        if (self.cursor, self.current) != (cursor, current) and on:  # The user has moved on meanwhile.
            at = _index(listing.ids, self.current, self.cursor)
        # Until the search for conflicts has run again, an unchanged memory keeps its flags.
        kept = {
            key: old for key, old in self._known.items() if key in known and known[key].record == old.record
        }
        self.listing, self._known = listing, known | kept
        self.show(listing.ids, at)

    def move_to(self, index: int) -> None:
        super().move_to(index)
        self.border_title = self.counted("Memories")
        self._fetch()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fetch()

    def _row(self, memory_id: str) -> Row:
        if memory := self._known.get(memory_id):
            return memories.row(memory, self.listing.words, self.listing.hits.get(memory_id))
        return Row(Content())

    def _in_view(self, margin: int = 0) -> list[str]:
        ids = self.items[max(self.top - margin, 0) : self.top + self.size.height + margin]
        return [*ids, *self.items[self.cursor : self.cursor + 1]]

    async def _fetch_missing(self) -> None:
        near, listing = self._in_view(_NEAR), self.listing
        if any(each not in self._known for each in self._in_view(_NEAR // 2)):
            missing = [each for each in near if each not in self._known]
            found = await self._backend.ask("list", reading.fetch, missing, quick=True)
            if listing is self.listing:
                self._known = {each: self._known[each] for each in near if each in self._known}
                self._take(found)
        self._flag()

    async def _find_conflicts(self) -> None:
        listing = self.listing
        found = await self._backend.ask("slow", reading.fetch, self._in_view())
        if listing is self.listing:
            self._take(found)

    def _take(self, found: dict[str, Memory]) -> None:
        changed = {each: memory for each, memory in found.items() if memory != self._known.get(each)}
        self._known |= changed
        if not changed.keys().isdisjoint(self._in_view()):
            self.refresh()
        if self.current in changed:
            self.post_message(self.Moved(self))


def _index(ids: list[str], wanted: str | None, otherwise: int) -> int:
    if wanted is not None and wanted in ids:
        return ids.index(wanted)
    return max(min(otherwise, len(ids) - 1), 0)
