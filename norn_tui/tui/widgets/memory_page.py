"""All about one memory: its text at once, the rest as it arrives."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from norn_tui.core.errors import GitError, NotFoundError
from norn_tui.core.model.memory import Memory
from norn_tui.core.store.activity import Usage
from norn_tui.features.browsing.browse import Relevance
from norn_tui.features.memories import reading
from norn_tui.features.memories.related import related
from norn_tui.features.sharing.history import recent_versions
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.render import memories
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.page import Block, Page

if TYPE_CHECKING:
    from norn_tui.features.memories.related import Related
    from norn_tui.features.sharing.history import Version

_VERSIONS = 5


class MemoryPage(Page):
    def __init__(self, backend: Backend) -> None:
        super().__init__(id="detail")
        self._related: list[Related] = []
        self._backend = backend
        self._memory: Memory | None = None
        self._words = ""
        self._hit: Relevance | None = None
        self._usage: Usage | None = None
        self._versions: list[Version] = []
        self._has_more_versions = False
        self._is_due = False
        self._jobs = Job(self, self._load_related, patient=True), Job(self, self._load_history, patient=True)

    def follow(self, listed: MemoryList) -> None:
        """Describe the memory under a list's cursor."""
        memory = listed.memory
        if not (memory and self._is_about(memory)):
            self._related, self._usage = [], None
            self._versions, self._has_more_versions = [], False
        self._memory, self._words, self._hit = memory, listed.listing.words, listed.hit
        self._redraw()
        for job in self._jobs:
            job()

    def on_focus(self) -> None:
        self._redraw()

    def _redraw(self) -> None:
        """Draw once, after the list, however often it is asked for until then."""
        self._is_due = True
        self.call_after_refresh(self._draw)

    def _is_about(self, memory: Memory) -> bool:
        return self._memory is not None and self._memory.id == memory.id

    def _draw(self) -> None:
        if not self._is_due:
            return
        memory, self._is_due = self._memory, False
        self.border_title = memories.title(memory) if memory else ""
        self.show(self._parts(memory) if memory else (), memory and memory.id)

    def _parts(self, memory: Memory) -> Iterator[Block]:
        yield from memories.body(memory, self._words, whole=self.has_focus)
        yield from memories.warnings(memory)
        if self._hit:
            yield from memories.score(self._hit)
        yield from memories.provenance(memory, self._usage)
        yield from memories.related(self._related)
        yield from memories.history(self._versions, self._has_more_versions)

    async def _load_related(self) -> None:
        if memory := self._memory:
            with suppress(NotFoundError):  # It has just been forgotten.
                found = await self._backend.ask(
                    "detail",
                    lambda norn: (norn.run(reading.usage, memory.id), norn.run(related, memory.id, 3)),
                )
                if self._is_about(memory) and found != (self._usage, self._related):
                    self._usage, self._related = found
                    self._redraw()

    async def _load_history(self) -> None:
        if memory := self._memory:
            with suppress(NotFoundError, GitError):  # The history dialog says what is wrong with git.
                history = await self._backend.ask(
                    "slow", lambda norn: norn.run(recent_versions, memory.id, _VERSIONS)
                )
                if self._is_about(memory) and history != (self._versions, self._has_more_versions):
                    self._versions, self._has_more_versions = history
                    self._redraw()
