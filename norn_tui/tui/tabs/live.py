"""What agents do, as it happens."""

from collections import Counter
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Sparkline

from norn_tui.core.store.activity import Event
from norn_tui.features.browsing.activity import Happenings, happenings
from norn_tui.features.browsing.stats import stats
from norn_tui.tui import keys
from norn_tui.tui.backend import Job
from norn_tui.tui.dialogs.dialog import Choose
from norn_tui.tui.render import activity
from norn_tui.tui.render.parts import MUTED, line
from norn_tui.tui.tabs.memory_actions import offer_visit
from norn_tui.tui.tabs.tab import Panes, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.item_list import ItemList, Row
from norn_tui.tui.widgets.page import Page

_EVENTS = 500
_EVERYONE = "\0"  # No agent's name holds a control character.


class Live(Tab):
    BINDINGS: ClassVar[list[BindingType]] = [keys.AGENT, keys.shown(keys.RELATED), keys.shown(keys.SIDE)]

    KEY_BAR = ("preview", "agent", "browse", "related")

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.page = Page(id="detail")
        self.home = self.list = ItemList[Event](
            lambda event: activity.row(event, self._found), lambda event: event.number
        )
        self.list.empty = (
            "Nothing has happened yet. Run `norn connect`, and watch your agent remember and recall."
        )
        self._found = Happenings([], {}, {}, Counter(), [])
        self._agent = _EVERYONE
        self._last_event = 0
        self._sparkline, self._insights = Sparkline([]), Page(id="insights")
        self._insights.border_title = "Insights"
        self._load_insights = Job(self, self._find_insights)
        self.parts = [Container(self._sparkline, Panes(self.list, self.page), id="feed"), self._insights]

    def show_status(self) -> None:
        """Reload after any new event, though it changes no memory."""
        if (overview := self.watcher.overview) and overview.last_event != self._last_event:
            self._last_event = overview.last_event
            self.reload()

    async def load(self) -> None:
        agent = None if self._agent == _EVERYONE else self._agent
        self._found = await self.backend.ask("detail", happenings, _EVENTS, agent)
        period, self._sparkline.data = activity.rhythm(self._found.times)
        self._sparkline.border_title = f"Activity, last {period}"
        self.list.border_title = line("Everyone" if agent is None else agent or "You")
        self.list.show(self._found.events, None if self.list.cursor else 0)  # At the top, follow the newest.
        self._load_insights()

    def on_item_list_moved(self) -> None:
        event = self.list.current
        self.page.border_title = activity.title(event) if event else ""
        self.page.show(activity.page(event, self._found) if event else (), event)

    def back(self) -> None:
        self.remove_class("-insights")
        super().back()

    def action_browse(self) -> None:
        if self._insights.has_focus:
            self.back()
        else:
            self.add_class("-insights")
            self.screen.set_focus(self._insights)

    async def action_agent(self) -> None:
        def watch(agent: str) -> None:
            self._agent = agent
            self.list.move_to(0)
            self.reload()

        counts = {_EVERYONE: self._found.agents.total()} | dict(self._found.agents.most_common())
        names = {_EVERYONE: "Everyone", "": "You"}
        rows = {
            agent: Row(line(names.get(agent, agent)), aside=line(f"{count:,}", MUTED))
            for agent, count in counts.items()
        }
        await Choose("Show the activity of", rows, self._agent).open(self, watch)

    async def action_related(self) -> None:
        if found := self.list.current and self._found.named_by(self.list.current):
            await offer_visit(self, "Go to a memory", found)
        else:
            self.backend.say("This event names no memory.")

    async def _find_insights(self) -> None:
        self._insights.show(activity.insights(await self.backend.ask("slow", stats)))
