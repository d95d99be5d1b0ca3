"""Polls the store, holds the state that the tabs and bars share, and tells the screen what has changed."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.dom import DOMNode

from norn_tui.api import Norn
from norn_tui.core.errors import NornError
from norn_tui.core.model.difference import Difference
from norn_tui.core.search.results import IndexState
from norn_tui.features.admin import engine
from norn_tui.features.browsing import browse
from norn_tui.features.browsing.browse import Overview
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.review import status
from norn_tui.features.review.review import review_rows
from norn_tui.features.review.rows import ReviewRow
from norn_tui.features.review.status import Sharing
from norn_tui.features.sharing.projects import KnownProject, finder_for
from norn_tui.tui.backend import Backend, Job, start

T = TypeVar("T")
POLL_SECONDS = 0.3


class Watcher:
    def __init__(
        self,
        screen: DOMNode,
        backend: Backend,
        show_status: Callable[[], None],
        reload_tab: Callable[[], None],
    ) -> None:
        """Call `show_status` when an attribute below is new, and `reload_tab` when the memories change."""
        self.overview: Overview | None = None
        self.index: IndexState | None = None
        self.review_rows: list[ReviewRow] | None = None
        self.sharing: Sharing | None = None
        self.on_another_branch: list[Difference] = []
        self.wanted_conflict = ""  # The id of a memory for Review to go to, once its conflict is listed.
        self.notices: list[str] = []
        self.failure: NornError | None = None  # Why the store cannot be read.
        self.poll = Job(screen, self._load_overview)
        self.load_review = Job(screen, self._load_review)
        self._poll_index = Job(screen, self._load_index_state, patient=True)
        self._screen, self.backend = screen, backend
        self._show_status, self._reload_tab = show_status, reload_tab
        self._is_warm = False
        self._has_written = False  # A change of our own, such as a denied request, may not show in a poll.
        self._answers_begun = self._answers_ended = 0
        backend.on_change = self._note_change

    def start(self) -> None:
        self.poll()
        self._screen.set_interval(POLL_SECONDS, self.poll)

    def open_project(self, project: KnownProject) -> None:
        self._is_warm, self.review_rows = False, None
        self.backend.norn = Norn(finder_for(project), self.backend.norn.actor)
        self._note_change()

    def reload(self) -> None:
        """Have the open tab and Review's rows read again."""
        self._reload_tab()
        self.load_review()

    def answer(
        self, rows: Sequence[ReviewRow], work: Callable[[Norn], T], done: str | Callable[[T], str]
    ) -> None:
        """Start a change that answers rows of Review. They go at once, so the next key meets the next row."""

        async def write() -> None:
            try:
                await self.backend.write(work, done)
            finally:
                self._answers_ended += 1
                self.load_review()

        self._answers_begun += 1
        if self.review_rows:
            gone = {row.key for row in rows}
            self.review_rows = [row for row in self.review_rows if row.key not in gone]
            self._show_status()
        start(self._screen, write)

    def has_reported(self, error: NornError) -> bool:
        """Tell whether this error is the one that keeps the store from being read."""
        return self.failure is not None and error.args == self.failure.args

    def _note_change(self) -> None:
        self._has_written = True
        self.poll()

    async def _load_overview(self) -> None:
        has_written, self._has_written = self._has_written, False
        try:
            overview = await self.backend.ask("list", browse.overview)
        except NornError as error:
            if not self.has_reported(error):
                self._screen.app.clear_notifications()
                self.failure = error
                self._show_status()
            return
        before, self.overview = self.overview, overview
        has_failed, self.failure = self.failure is not None, None
        if before is None:  # The first list is on its way, and the rest can wait for it.
            if overview.theme in self._screen.app.available_themes:
                self._screen.app.theme = overview.theme
        elif has_failed or has_written or before._replace(last_event=overview.last_event) != overview:
            self.reload()
        if has_failed or overview != before:
            self._show_status()
        self._poll_index()

    async def _load_index_state(self) -> None:
        if not self._is_warm:
            self._is_warm = True
            self.reload()
            await self.backend.ask("detail", engine.warm)
        before, self.index = self.index, await self.backend.ask("detail", engine.index_state)
        if self.index != before:
            self._show_status()
            if before and before.phase != "ready" and self.index.phase == "ready":
                self.reload()  # Search and Review can now go by meaning.

    async def _load_review(self) -> None:
        ended = self._answers_ended
        rows = await self.backend.ask("slow", review_rows)
        if ended == self._answers_begun:  # Otherwise it may hold rows that were answered meanwhile.
            self.review_rows = rows
            self._show_status()
        self.notices = await self.backend.ask("slow", status.notices)
        self.sharing = await self.backend.ask("slow", status.sharing)
        items = [item for row in rows for item in row.items]
        self.on_another_branch = await self.backend.ask("slow", everywhere, status.on_another_branch, items)
        self._show_status()
