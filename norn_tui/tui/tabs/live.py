"""What agents do, as it happens."""

from collections import Counter
from collections.abc import Iterable
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget
from textual.widgets import Sparkline

from norn_tui.core.model.memory import Memory
from norn_tui.core.store.activity import Event
from norn_tui.features.browsing.activity import happenings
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
    SHOWS_EVENTS = True

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.page = Page(id="detail")
        self.home = self.list = ItemList[Event](
            lambda event: activity.row(event, self._named, self._helpful), lambda event: event.number
        )
        self.list.empty = (
            "Nothing has happened yet. Run `norn connect`, and watch your agent remember and recall."
        )
        self._named: dict[str, Memory] = {}
        self._helpful: dict[int, set[str]] = {}
        self._agent = _EVERYONE
        self._agents: Counter[str] = Counter()
        self._sparkline, self._insights = Sparkline([]), Page(id="insights")
        self._insights.border_title = "Insights"
        self._load_insights = Job(self, self._find_insights)

    def compose(self) -> Iterable[Widget]:
        yield Container(self._sparkline, Panes(self.list, self.page), id="feed")
        yield self._insights

    async def load(self) -> None:
        agent = None if self._agent == _EVERYONE else self._agent

        found = await self.backend.ask("detail", happenings, _EVENTS, agent)
        events, self._named, self._helpful = found.events, found.memories, found.helpful
        self._agents = Counter(found.agents)
        period, self._sparkline.data = activity.rhythm(found.times)
        self._sparkline.border_title = f"Activity, last {period}"
        self.list.border_title = line("Everyone" if agent is None else agent or "You")
        self.list.show(events, None if self.list.cursor else 0)  # At the top, follow the newest.
        self._load_insights()

    def on_item_list_moved(self) -> None:
        event = self.list.current
        self.page.border_title = activity.title(event) if event else ""
        self.page.show(activity.page(event, self._named, self._helpful) if event else (), event)

    def back(self) -> None:
        self.remove_class("-insights")
        self.screen.set_focus(self.list)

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

        counts = {_EVERYONE: self._agents.total()} | dict(self._agents.most_common())
        names = {_EVERYONE: "Everyone", "": "You"}
        rows = {
            agent: Row(line(names.get(agent, agent)), aside=line(f"{count:,}", MUTED))
            for agent, count in counts.items()
        }
        await Choose("Show the activity of", rows, self._agent).open(self, watch)

    async def action_related(self) -> None:
        ids = self.list.current.ids if self.list.current else []
        if found := [self._named[each] for each in ids if each in self._named]:
            await offer_visit(self, "Go to a memory", found)
        else:
            self.backend.say("This event names no memory.")

    async def _find_insights(self) -> None:
        self._insights.show(activity.insights(await self.backend.ask("slow", stats)))
