"""The bars around the open tab: the tabs' names, the banner, the status and the keys."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.core.errors import NornError
from norn_tui.features.browsing.browse import Overview
from norn_tui.tui.keys import spelled
from norn_tui.tui.render.inline import MUTED, gauge, hint, line
from norn_tui.tui.widgets.page import spread

if TYPE_CHECKING:
    from norn_tui.core.search.results import IndexState
    from norn_tui.features.review.status import Sharing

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
    sharing: Sharing | None = None
    index: IndexState | None = None

    def render(self) -> Content:
        if self.overview is None:
            return Content()
        parts = [line(self.overview.project or "no project", "bold")]
        if self.overview.branch:
            parts.append(Content.assemble(("on ", MUTED), line(self.overview.branch, "$text-secondary", 28)))
        if "team" not in self.overview.scopes:
            parts.append(_clickable("· " + hint("i", "sets up a team memory"), "screen.set_up"))
        elif self.sharing:
            parts.append(_sharing(self.sharing))
        return self._fitted(Content(" ").join(parts[:-1]), parts[-1])

    def _fitted(self, place: Content, state: Content) -> Content:
        """Lay the line out. A long name of a project or a branch gives way to the counts."""
        index = self._index()
        room = self.size.width - state.cell_length - index.cell_length - 2
        left = Content(" ").join(filter(None, (place.truncate(max(room, 1), ellipsis=True), state)))
        return spread(left, index, self.size.width)

    def _index(self) -> Content:
        if self.index is None:
            return Content()
        phase, done, total = self.index.phase, self.index.done, self.index.total
        if phase in _PHASES:
            return _clickable(Content.styled(*_PHASES[phase]), "screen.explain_index")
        progress = Content.assemble(" ", gauge(done / total, 10), f" {done / total:4.0%}") if total else "…"
        return Content.assemble((phase, "$text-primary"), progress)


def _sharing(sharing: Sharing) -> Content:
    colours = {"unshared": "$text-accent", "uncommitted": "$text-warning", "unpushed": "$text-primary"}
    steps = [line(f"· {count:,} {name}", colours[name]) for name, count in sharing._asdict().items() if count]
    if not steps:
        return line("· nothing to share" if sharing.unpushed is None else "· all pushed", MUTED)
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
