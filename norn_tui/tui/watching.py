"""The frame around the views, kept true to the store: it polls, and reloads what has changed."""

from collections.abc import Iterable

from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.api import Norn
from norn_tui.errors import NornError
from norn_tui.operations.browse import Overview
from norn_tui.operations.projects import KnownProject
from norn_tui.operations.review import ReviewItem
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.look.words import line
from norn_tui.tui.views.view import View
from norn_tui.tui.widgets.bars import KeyBar, StatusBar, TabBar
from norn_tui.tui.widgets.item_list import ItemList

POLL_SECONDS = 0.3


class Watching(Screen[None]):
    view: View

    def __init__(self, backend: Backend, tabs: list[str]) -> None:
        super().__init__()
        self.backend = backend
        self.pulse: Overview | None = None
        self.concerns: list[ReviewItem] | None = None
        self.trouble = ""  # Why the store cannot be read.
        self.tabs = TabBar(tabs)
        self.poll = backend.on_change = Job(self, self._take_pulse)
        self.recount = Job(self, self._load_concerns)
        self._banner, self._status = Static(id="banner"), StatusBar()
        self._notices: list[str] = []
        self._is_warm, self._changes = False, 0
        self._watch_index = Job(self, self._load_index_state, patient=True)

    def compose(self) -> Iterable[Widget]:
        return self.tabs, self._banner, Container(self.view, id="views"), self._status, KeyBar()

    def on_mount(self) -> None:
        self.poll()
        self.view.reload()
        self.set_interval(POLL_SECONDS, self.poll)
        self.set_interval(60, lambda: self.view.reload())  # Ages move on.
        # Code may have changed while the user was away, and no pulse tells of that.
        self.watch(self.app, "app_focus", lambda has_focus: self._reload() if has_focus else None, init=False)

    def switch(self, known: KnownProject) -> None:
        self._is_warm, self.concerns = False, None
        for listed in self.query(ItemList):
            listed.mark([])
        self.backend.switch(self.backend.norn.open_project(known))

    def action_explain_index(self) -> None:
        if index := self._status.index:
            self.backend.say(index.note or f"The index is {index.phase}.")

    def _reload(self) -> None:
        self.view.reload()
        self.recount()

    async def _take_pulse(self) -> None:
        changes = self.backend.changes
        try:
            pulse = await self.backend.ask("pulse", Norn.overview)
        except NornError as error:
            if str(error) != self.trouble:
                self.app.clear_notifications()
                self._show_banner(str(error))
            return
        before, self.pulse = self.pulse, pulse
        if not before and pulse.theme in self.app.available_themes:
            self.app.theme = pulse.theme
        # A change of our own, such as a denied request, may leave the pulse as it was.
        if self.trouble or changes != self._changes or not before or before[:-1] != pulse[:-1]:
            self._changes, self._status.pulse = changes, pulse
            self._status.refresh()
            self._show_banner("")
            if before:  # Else the first list is on its way, and the rest can wait for it.
                self._reload()
        elif before.last_event != pulse.last_event and self.view.SHOWS_EVENTS:
            self.view.reload()
        self._watch_index()

    async def _load_index_state(self) -> None:
        if not self._is_warm:
            self._is_warm = True
            self._reload()
            await self.backend.ask("model", Norn.warm)
        before, state = self._status.index, await self.backend.ask("model", Norn.index_state)
        if state != before:
            self._status.index = state
            self._status.refresh()
            if before and before.phase != state.phase == "ready":  # Search and review now have meaning.
                self._reload()

    async def _load_concerns(self) -> None:
        found = await self.backend.ask("review", lambda norn: (norn.review(), norn.notices()))
        self.concerns, self._notices = found
        self.tabs.waiting = len(self.concerns)
        self._status.unshared = sum(concern.topic == "unshared" for concern in self.concerns)
        self.tabs.refresh()
        self._status.refresh()
        self._show_banner(self.trouble)
        if self.tabs.active == "review":
            self.view.reload()

    def _show_banner(self, trouble: str) -> None:
        self.trouble, messages = trouble, [trouble] if trouble else self._notices[:2]
        text = Content("\n").join(line(f"▲ {message}", width=400) for message in messages)
        if text != self._banner.content:
            self._banner.set_class(bool(trouble), "-trouble")
            self._banner.display = bool(messages)
            self._banner.update(text)
