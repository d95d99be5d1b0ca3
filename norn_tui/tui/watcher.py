"""Polls the store, holds the state that the tabs and bars share, and tells the screen what has changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from textual.dom import DOMNode
from textual.message import Message

from norn_tui.api import Norn
from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import Memory
from norn_tui.features.admin import engine
from norn_tui.features.browsing import browse
from norn_tui.features.browsing.browse import Overview
from norn_tui.features.review import status
from norn_tui.features.sharing.projects import KnownProject, finder_for
from norn_tui.tui.backend import Backend, Done, Job, start

if TYPE_CHECKING:
    from norn_tui.core.search.results import IndexState
    from norn_tui.features.review.rows import ReviewRow
    from norn_tui.features.review.status import Sharing

T = TypeVar("T")
POLL_SECONDS = 0.3


class Watcher:
    class StoreChanged(Message):
        """What the open tab shows may be out of date."""

    class EventLogged(Message):
        """There is new activity, such as a recall, but the memories are as they were."""

    class ReviewLoaded(Message):
        """`review_rows`, `notices` or `sharing` is new."""

    class StatusChanged(Message):
        """`overview`, `index` or `failure` is new."""

    def __init__(self, screen: DOMNode, backend: Backend) -> None:
        self.overview: Overview | None = None
        self.index: IndexState | None = None
        self.review_rows: list[ReviewRow] | None = None
        self.sharing: Sharing | None = None
        self.wanted_conflict = ""  # The id of a memory for Review to go to, once its conflict is listed.
        self.on_answer: Callable[[], None] = lambda: None
        self.notices: list[str] = []
        self.failure: NornError | None = None  # Why the store cannot be read.
        self.poll = backend.on_change = Job(screen, self._load_overview)
        self.load_review = Job(screen, self._load_review)
        self._load_sharing = Job(screen, self._count_sharing)
        self._poll_index = Job(screen, self._load_index_state, patient=True)
        self._screen, self._backend = screen, backend
        self._is_warm = False
        self._changes_seen = 0
        self._answers_begun = self._answers_ended = 0

    def start(self) -> None:
        self.poll()
        self._screen.set_interval(POLL_SECONDS, self.poll)

    def open_project(self, project: KnownProject) -> None:
        self._is_warm, self.review_rows = False, None
        self._backend.switch(Norn(finder_for(project), self._backend.norn.actor))

    def reload(self) -> None:
        """Have the open tab and Review's rows read again."""
        self._screen.post_message(self.StoreChanged())
        self.load_review()
        self._load_sharing()

    def answer(
        self, rows: Sequence[ReviewRow], work: Callable[[Norn], T], done: str | Callable[[T], str | Done]
    ) -> None:
        """Start a change that answers rows of Review. They go at once, so the next key meets the next row."""

        async def write() -> None:
            try:
                await self._backend.write(work, done)
            finally:
                self._answers_ended += 1
                self.load_review()

        self._answers_begun += 1
        if self.review_rows:
            gone = {row.key for row in rows}
            self.review_rows = [row for row in self.review_rows if row.key not in gone]
            self.on_answer()
        start(self._screen, write)

    def rows_of(self, memories: list[Memory]) -> list[ReviewRow]:
        """Return each memory's row in Review, or a row without a reason where it has none."""
        from norn_tui.features.review.rows import rows_for

        return rows_for(memories, self.review_rows or [])

    def has_reported(self, error: NornError) -> bool:
        """Tell whether this error is the one that keeps the store from being read."""
        return self.failure is not None and error.args == self.failure.args

    async def _load_overview(self) -> None:
        changes = self._backend.changes
        try:
            overview = await self._backend.ask("list", lambda norn: norn.run(browse.overview))
        except NornError as error:
            if not self.has_reported(error):
                self._screen.app.clear_notifications()
                self.failure = error
                self._screen.post_message(self.StatusChanged())
            return
        before, self.overview = self.overview, overview
        if before is None:  # The first list is on its way, and the rest can wait for it.
            if overview.theme in self._screen.app.available_themes:
                self._screen.app.theme = overview.theme
            self._note_success(changes)
        # A change of our own, such as a denied request, may leave the overview as it was.
        elif self.failure or changes != self._changes_seen or _differ_beyond_events(before, overview):
            self._note_success(changes)
            self.reload()
        elif before.last_event != overview.last_event:
            self._screen.post_message(self.EventLogged())
        self._poll_index()

    def _note_success(self, changes: int) -> None:
        self._changes_seen, self.failure = changes, None
        self._screen.post_message(self.StatusChanged())

    async def _load_index_state(self) -> None:
        if not self._is_warm:
            self._is_warm = True
            self.reload()
            await self._backend.ask("detail", lambda norn: norn.run(engine.warm))
        before, self.index = (
            self.index,
            await self._backend.ask("detail", lambda norn: norn.run(engine.index_state)),
        )
        if self.index != before:
            self._screen.post_message(self.StatusChanged())
            has_become_ready = before and before.phase != "ready" and self.index.phase == "ready"
            if has_become_ready:  # Search and Review can now go by meaning.
                self.reload()

    async def _load_review(self) -> None:
        from norn_tui.features.review.review import review_rows

        ended = self._answers_ended
        found = await self._backend.ask(
            "slow", lambda norn: (norn.run(review_rows), norn.run(status.notices))
        )
        if ended == self._answers_begun:  # Otherwise it may hold rows that were answered meanwhile.
            self.review_rows, self.notices = found
            self._screen.post_message(self.ReviewLoaded())

    async def _count_sharing(self) -> None:
        self.sharing = await self._backend.ask("slow", lambda norn: norn.run(status.sharing))
        self._screen.post_message(self.ReviewLoaded())


def _differ_beyond_events(one: Overview, other: Overview) -> bool:
    return one._replace(last_event=other.last_event) != other
