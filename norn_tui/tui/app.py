"""The application: it wires the screen to Norn, the themes and the palette."""

import gc
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, ClassVar

from textual.actions import parse
from textual.app import App, SystemCommand
from textual.await_complete import AwaitComplete
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.core.text import printable
from norn_tui.features.browsing import browse
from norn_tui.tui import themes
from norn_tui.tui.backend import Backend, Failed, start
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.keys import explained, spelled
from norn_tui.tui.main import Main
from norn_tui.tui.tabs.memory_actions import MemoryActions

# From 100 columns on, the panes stand side by side; from 160, the side bar is always there.
_WIDTHS = [(0, "-narrow"), (100, "-medium"), (160, "-wide")]
_HEIGHTS = [(0, "-short"), (30, "-tall")]


class NornApp(App[None]):
    TITLE = "Norn"
    CSS_PATH: ClassVar = ["main.tcss", "tabs.tcss", "dialogs.tcss"]

    def __init__(self, norn: Norn) -> None:
        super().__init__()
        self.HORIZONTAL_BREAKPOINTS = _WIDTHS
        self.VERTICAL_BREAKPOINTS = _HEIGHTS
        self.backend = Backend(self, norn)
        self._kept_theme = ""
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.DARK.name

    def run(self, **options: Any) -> None:
        # What is imported never becomes garbage. And a thread that needs the interpreter after every
        # row from SQLite must not wait the usual 5 ms for it.
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()
        sys.setswitchinterval(0.0005)
        super().run(**options)

    def get_default_screen(self) -> Main:
        self.main = Main(self.backend)
        return self.main

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._keep_theme)

    def on_unmount(self) -> None:
        self.backend.close()

    def pop_screen(self) -> AwaitComplete:
        """Close the top screen, but never the last: Textual's palette closes twice on a quick Enter."""
        return super().pop_screen() if len(self.screen_stack) > 1 else AwaitComplete()

    def on_failed(self, event: Failed) -> None:
        if not self.main.watcher.has_reported(event.error):  # The banner says that already.
            self.clear_notifications()
            self.notify(printable(str(event.error)), severity="error", markup=False, timeout=8)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if screen is self.main:
            nodes = (self.main, *self.main.tab.query(MemoryActions), self.main.tab)
            yield from {command.title: command for node in nodes for command in _commands(node)}.values()
        yield SystemCommand("Theme", "Choose among all the themes", self.action_change_theme)

    async def action_quit(self) -> None:
        """Quit, once the changes that are under way are done. An open editor asks first."""

        async def leave() -> None:
            await self.backend.finish()
            self.exit()

        unsaved = (screen for screen in self.screen_stack if isinstance(screen, Dialog) and screen.is_unsaved)
        if dialog := next(unsaved, None):
            await dialog.leave(partial(start, self, leave))
        else:
            start(self, leave)

    def _keep_theme(self, theme: Theme) -> None:
        overview = self.main.watcher.overview
        if overview and theme.name != (self._kept_theme or overview.theme or themes.DARK.name):
            self._kept_theme = theme.name
            start(self, lambda: self.backend.ask("write", browse.save_theme, theme.name))


def _commands(node: Widget) -> Iterator[SystemCommand]:
    """Yield the palette's commands for what the node's keys can do now."""
    for binding in explained(node.BINDINGS):
        _, name, parameters = parse(binding.action)
        if node.check_action(name, parameters) and name not in ("command_palette", "back"):
            explanation = f"{binding.tooltip}  ·  {spelled(binding.key)}"
            yield SystemCommand(binding.description, explanation, partial(node.run_action, binding.action))
