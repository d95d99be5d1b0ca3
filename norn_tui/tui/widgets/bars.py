"""The bars around the open tab: the tabs' names, the banner, the status and the keys."""

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.core.errors import NornError
from norn_tui.features.review.status import Sharing
from norn_tui.tui.keys import TABS, spelled
from norn_tui.tui.render.parts import MUTED, gauge, hint, line
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.page import spread

_WAYS_OUT = ("cancel", "skip", "app.quit")
_MOST_NOTICES = 2
_PHASES = {
    "ready": ("● index ready", "$text-success"),
    "off": ("○ keywords only", MUTED),
    "stopped": ("○ engine asleep", MUTED),
    "failed": ("▲ keywords only", "$text-warning"),
}


def _clickable(text: Content, action: str) -> Content:
    return text.stylize(Style.from_meta({"action": action}))


class Bar(Widget):
    """A line with parts to click. Textual's own links would paint over their colours."""

    ALLOW_SELECT = False

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)


class TabBar(Bar):
    active = TABS[0]
    waiting = 0  # Rows of Review.

    def render(self) -> Content:
        tabs = [Content.styled(" ◈ norn  ", "bold $text-accent")]
        for number, name in enumerate(TABS, 1):
            badge = f" ● {self.waiting:,}" if name == "review" and self.waiting else ""
            style = "bold $text-primary on $primary 18%" if name == self.active else ""
            title = Content.assemble((f" {number} ", MUTED), name.title())
            badge_text = Content.styled(badge, "bold $text-accent")
            tab = Content.assemble(title, badge_text, " ").stylize_before(style)
            tabs.append(_clickable(tab, f"screen.tab('{name}')"))
        return Content(" ").join(tabs)


class Banner(Static):
    """Why the store cannot be read or, if it can, the project's notices."""

    def show(self, failure: NornError | None, notices: list[str]) -> None:
        messages = [str(failure)] if failure else notices[:_MOST_NOTICES]
        text = Content("\n").join(line(f"▲ {message}", width=400) for message in messages)
        if text != self.content:
            self.set_class(failure is not None, "-failure")
            self.display = bool(messages)
            self.update(text)


class StatusBar(Bar):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self._watcher = watcher

    def render(self) -> Content:
        if (overview := self._watcher.overview) is None:
            return Content()
        place, counts, index = line(overview.project or "no project", "bold"), Content(), self._index()
        if overview.branch:
            place += Content.assemble((" on ", MUTED), line(overview.branch, "$text-secondary", 28))
        if "team" not in overview.scopes:
            counts = _clickable("· " + hint("i", "sets up a team memory"), "screen.set_up")
        elif self._watcher.sharing:
            counts = _sharing(self._watcher.sharing)
        if away := len(self._watcher.on_another_branch):
            counts += " " + _clickable(
                line(f"· {away:,} on another branch", MUTED), "screen.on_another_branch"
            )
        # A long name of a project or a branch gives way to the counts.
        room = max(self.size.width - counts.cell_length - index.cell_length - 2, 1)
        return spread(place.truncate(room, ellipsis=True) + " " + counts, index, self.size.width)

    def _index(self) -> Content:
        if (index := self._watcher.index) is None:
            return Content()
        if index.phase in _PHASES:
            return _clickable(Content.styled(*_PHASES[index.phase]), "screen.explain_index")
        share = index.done / max(index.total, 1)
        progress = Content.assemble(" ", gauge(share, 10), f" {share:4.0%}") if index.total else "…"
        return Content.assemble((index.phase, "$text-primary"), progress)


def _sharing(sharing: Sharing) -> Content:
    colours = {"unshared": "$text-accent", "uncommitted": "$text-warning", "unpushed": "$text-primary"}
    steps = [line(f"· {count:,} {name}", colours[name]) for name, count in sharing._asdict().items() if count]
    if not steps:
        return line("· nothing to export" if sharing.unpushed is None else "· all pushed", MUTED)
    return _clickable(Content(" ").join(steps), "screen.export" if sharing.unshared else "")


class KeyBar(Bar):
    """The keys that work now, as many as fit. Help and the way out never drop off."""

    leading: tuple[str, ...] = ()  # The actions that come first, and so are the last to drop off.

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown: dict[str, Content] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled and binding.action not in shown:
                shown[binding.action] = _clickable(
                    hint(spelled(binding.key), binding.description), f"app.simulate_key('{binding.key}')"
                )
        first = [action for action in ("help", "go_on", *self.leading) if action in shown]
        order = sorted(dict.fromkeys([*first, *shown]), key=lambda action: action in _WAYS_OUT)
        spare = [action for action in order if action not in ("help", *_WAYS_OUT)]
        while spare and sum(shown[action].cell_length + 2 for action in order) - 2 > self.size.width:
            order.remove(spare.pop())
        return Content("  ").join(shown[action] for action in order)
