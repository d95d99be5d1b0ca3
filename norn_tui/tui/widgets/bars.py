"""The bars around the open tab: the tabs' names, the banner, the status and the keys."""

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.errors import NornError
from norn_tui.operations.browse import Overview
from norn_tui.search.results import IndexState
from norn_tui.tui.keys import spelled
from norn_tui.tui.render.inline import MUTED, gauge, hint, line
from norn_tui.tui.widgets.canvas import spread

_PLACES = {"help": 0, "search": 1, "new": 1, "cancel": 3, "app.quit": 3}  # Of the keys that always show.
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
    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.names, self.active, self.waiting = names, names[0], 0

    def render(self) -> Content:
        tabs = [Content.styled(" ◈ norn  ", "bold $text-accent")]
        for number, name in enumerate(self.names, 1):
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
    overview: Overview | None = None
    unshared = 0
    index: IndexState | None = None

    def render(self) -> Content:
        if self.overview is None:
            return Content()
        parts = [line(self.overview.project or "no project", "bold")]
        if self.overview.branch:
            parts.append(Content.assemble(("on ", MUTED), line(self.overview.branch, "$text-secondary", 28)))
        if "team" not in self.overview.scopes:
            parts.append(_clickable("· " + hint("i", "sets up a team memory"), "screen.set_up"))
        elif self.unshared:
            unshared = line(f"· ↑ {self.unshared:,} unshared", "$text-accent")
            parts.append(_clickable(unshared, "screen.tab('review')"))
        else:
            parts.append(line("· all shared", MUTED))
        return spread(Content(" ").join(parts), self._index(), self.size.width)

    def _index(self) -> Content:
        if self.index is None:
            return Content()
        phase, done, total = self.index.phase, self.index.done, self.index.total
        if phase in _PHASES:
            return _clickable(Content.styled(*_PHASES[phase]), "screen.explain_index")
        progress = Content.assemble(" ", gauge(done / total, 10), f" {done / total:4.0%}") if total else "…"
        return Content.assemble((phase, "$text-primary"), progress)


class KeyBar(Bar):
    """The keys that work now, as many as fit. Help and the way out never drop off."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown: dict[str, Content] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled and binding.action not in shown:
                shown[binding.action] = _clickable(
                    hint(spelled(binding.key), binding.description), f"app.simulate_key('{binding.key}')"
                )
        order = sorted(shown, key=lambda action: _PLACES.get(action, 2))
        spare = [action for action in order if action not in _PLACES]
        while spare and sum(shown[action].cell_length + 2 for action in order) - 2 > self.size.width:
            order.remove(spare.pop())
        return Content("  ").join(shown[action] for action in order)
