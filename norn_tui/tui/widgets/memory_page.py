"""All about a memory or a row of Review: its text at once, the rest as it arrives."""

from collections.abc import Iterator
from contextlib import suppress

from norn_tui.core.errors import GitError, NotFoundError
from norn_tui.core.model.memory import Memory
from norn_tui.features.browsing.browse import Listing
from norn_tui.features.memories import reading
from norn_tui.features.memories.related import related
from norn_tui.features.review.rows import ReviewRow
from norn_tui.features.sharing.history import recent_versions
from norn_tui.features.symbols.code_browsing import code_diff
from norn_tui.session import Session
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.render import diffs, memories
from norn_tui.tui.widgets import review_list
from norn_tui.tui.widgets.page import Block, Page

_VERSIONS = 5
_RELATED = 3
_UNRANKED = Listing([], "", {})
_Sections = dict[str, list[Block]]


class MemoryPage(Page):
    def __init__(self, backend: Backend) -> None:
        super().__init__(id="detail")
        self._backend = backend
        self._memory: Memory | None = None
        self._row: ReviewRow | None = None
        self._listing = _UNRANKED
        self._loaded: _Sections = {}
        self._is_due = False
        self._load = Job(self, self._load_sections, patient=True)

    def describe(
        self, memory: Memory | None, row: ReviewRow | None = None, listing: Listing = _UNRANKED
    ) -> None:
        """Show a memory as the search in `listing` found it, or else the `row` that it has in Review."""
        before = self._key
        self._memory, self._row, self._listing = memory, row, listing
        if self._key != before:
            self._loaded = {}
        self._redraw()
        self._load()

    def on_focus(self) -> None:
        self._redraw()

    @property
    def _key(self) -> str | None:
        if self._row:
            return self._row.key
        return self._memory.id if self._memory else None

    def _redraw(self) -> None:
        """Draw once, after the list, however often it is asked for until then."""
        self._is_due = True
        self.call_after_refresh(self._draw)

    def _draw(self) -> None:
        if self._is_due:
            memory, self._is_due = self._memory, False
            title = memories.title(memory) if memory else ""
            self.border_title = review_list.title(self._row) if self._row else title
            self.show(self._parts(), self._key)

    def _parts(self) -> Iterator[Block]:
        memory, row, loaded = self._memory, self._row, self._loaded
        about = loaded.get("about") or (memories.provenance(memory) if memory else ())
        if row:
            yield from review_list.card(row, whole=self.has_focus)
            yield from (*loaded.get("code", ()), *loaded.get("related", ()))
            yield from (*review_list.choices(row), *about)
        elif memory:
            yield from memories.page(memory, self._listing.words, whole=self.has_focus)
            if hit := self._listing.hits.get(memory.id):
                yield from memories.score(hit)
            yield from (*about, *loaded.get("related", ()), *loaded.get("history", ()))

    async def _load_sections(self) -> None:
        key, row = self._key, self._row
        if key is None or (row and not row.is_live):
            return
        # It may just have been forgotten; and `h` says what is wrong with git.
        with suppress(NotFoundError, GitError):
            self._add(key, await self._backend.ask("detail", _from_the_store, key, row))
            if key == self._key:
                self._add(key, await self._backend.ask("slow", _from_git, key, row))

    def _add(self, key: str, sections: _Sections) -> None:
        if key == self._key:
            self._loaded |= sections
            self._redraw()


def _from_the_store(session: Session, key: str, row: ReviewRow | None) -> _Sections:
    on_the_card = {memory.id for item in row.items for memory in item.memories} if row else set()
    others = [other for other in related(session, key, _RELATED) if other.memory.id not in on_the_card]
    now = reading.fetch(session, [key], quick=True).get(key)
    usage = None if row else reading.usage(session, key)
    about = memories.provenance(now, usage, reading.firings(session, key)) if now else ()
    return {"related": [*memories.related(others)], "about": [*about]}


def _from_git(session: Session, key: str, row: ReviewRow | None) -> _Sections:
    if row is None:
        return {"history": [*memories.history(*recent_versions(session, key, _VERSIONS))]}
    has_drifted = {"code-changed", "code-missing"}.intersection(row.topics)
    return {"code": [*diffs.code_change(code_diff(session, key))] if has_drifted else []}
