"""The main screen: the bars, the open tab, and the keys that work everywhere."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from norn_tui.core import clock
from norn_tui.core.errors import InputError
from norn_tui.core.text import plural
from norn_tui.features.memories import reading
from norn_tui.features.review.undo import latest
from norn_tui.tui import keys, themes
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Choose, Confirm
from norn_tui.tui.dialogs.help import Help
from norn_tui.tui.render import diffs
from norn_tui.tui.render.parts import MUTED, ago, line
from norn_tui.tui.tabs.memories import Memories
from norn_tui.tui.tabs.tab import ShowConflict, ShowMemory, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.bars import Banner, KeyBar, StatusBar, TabBar
from norn_tui.tui.widgets.item_list import Row


class Main(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.EVERYWHERE]
    AUTO_FOCUS = "MemoryList"

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._opened_at = clock.now()
        self.backend = backend
        self.watcher = Watcher(self, backend, self._show_status, lambda: self.tab.reload())
        self.memories = Memories(self.watcher)
        self.tab: Tab = self.memories
        self._tabs: dict[str, Tab] = {"memories": self.tab}  # The others are made when they are first opened.
        self._tab_bar, self._banner, self._status_bar = TabBar(), Banner(), StatusBar(self.watcher)
        self._key_bar = KeyBar()
        self._key_bar.leading = self.tab.KEY_BAR

    def compose(self) -> Iterable[Widget]:
        return self._tab_bar, self._banner, Container(self.tab, id="tabs"), self._status_bar, self._key_bar

    def on_mount(self) -> None:
        self.call_after_refresh(self.watcher.start)  # The list comes first.
        self.call_after_refresh(self.tab.reload)
        self.set_interval(60, lambda: self.tab.reload())  # Ages move on.
        self.watch(self.app, "app_focus", self._reload_on_return, init=False)

    def _reload_on_return(self, has_focus: bool) -> None:
        """Reload when the terminal gets the focus back: code may have changed, and no poll tells of that."""
        if has_focus:
            self.watcher.reload()

    def _show_status(self) -> None:
        self._status_bar.refresh()
        self._banner.show(self.watcher.failure, self.watcher.notices)
        self._tab_bar.waiting = len(self.watcher.review_rows or [])
        self._tab_bar.refresh()
        self.tab.show_status()

    def on_show_memory(self, message: ShowMemory) -> None:
        self.action_visit(message.memory_id)

    async def on_show_conflict(self, message: ShowConflict) -> None:
        self.watcher.wanted_conflict = message.memory_id
        await self.action_tab("review")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        overview = self.watcher.overview
        return action != "set_up" or (overview is not None and "team" not in overview.scopes)

    async def action_tab(self, name: str) -> None:
        self.tab.display = False
        if name not in self._tabs:
            self._tabs[name] = self._new_tab(name)
            await self.query_one("#tabs").mount(self._tabs[name])
        self.tab, self._tab_bar.active = self._tabs[name], name
        self.tab.display, self._key_bar.leading = True, self.tab.KEY_BAR
        self.set_focus(self.tab.home)
        self._show_status()
        self.tab.reload()
        if name == "review":
            self.watcher.load_review()

    def _new_tab(self, name: str) -> Tab:
        from norn_tui.tui.tabs import code, live, review, trash  # The first list does not wait for them.

        tabs = {"review": review.Review, "code": code.Code, "live": live.Live, "trash": trash.Trash}
        return tabs[name](self.watcher)

    def action_visit(self, memory_id: str) -> None:
        async def go() -> None:
            if not await self.backend.ask("list", reading.fetch, [memory_id], quick=True):
                self.backend.say("That memory is in the trash, or on another branch.")
            else:
                await self.action_tab("memories")
                self.memories.visit(memory_id)

        start(self, go)

    async def action_search(self) -> None:
        if self.tab is not self.memories:
            await self.action_tab("memories")
        self.set_focus(self.memories.search)

    def action_back(self) -> None:
        self.tab.back()

    async def action_help(self) -> None:
        await Help().open(self)

    async def action_new(self) -> None:
        from norn_tui.tui.dialogs import editor  # Its widgets are slow to import.

        if overview := self.watcher.overview:
            await editor.new_memory(self, self.backend, overview.scopes)

    def action_undo(self) -> None:
        start(self, self._undo)

    async def _undo(self) -> None:
        """Undo the journal's latest change. Ask first if it is older than this screen, or an agent's."""
        if (last := await self.backend.ask("write", latest)) is None:
            raise InputError("There is nothing to undo.")
        name = f"the {last.action} of {plural(last.size, 'memory')} by {last.agent or 'you'}"

        async def undo() -> None:
            await self.backend.call("write", lambda norn: norn.undo(last.batch))
            self.backend.say(f"Undid {name}.")
            self.backend.on_change()

        if last.agent or last.at < self._opened_at:
            row = Row(line(f"Undo {name}"), aside=line(ago(last.at), MUTED))
            await Choose("Undo this?", {"undo": row}).open(self, lambda _: start(self, undo))
        else:
            await undo()

    async def action_export(self) -> None:
        from norn_tui.tui.dialogs import exporting

        await exporting.export(self, self.backend)

    async def action_preview(self) -> None:
        from norn_tui.tui.dialogs.preview import Preview

        await Preview(self.backend, self.tab.file).open(self)

    async def action_import(self) -> None:
        from norn_tui.tui.dialogs.importing import choose_and_import

        await choose_and_import(self, self.backend)

    async def action_set_up(self) -> None:
        assert self.watcher.overview
        folder = Path(self.watcher.overview.folder)
        question = Confirm(
            "Set up a team memory?", f"This creates .norn/ in {folder.name}/, for you to commit.", "Set up"
        )
        done = "Created .norn/. Commit it, then run `norn connect`."
        await question.open(self, lambda _: self.backend.change(lambda norn: norn.init(folder), done))

    async def action_on_another_branch(self) -> None:
        changes = dict(enumerate(self.watcher.on_another_branch))
        rows = {at: each.record["content"] for at, each in changes.items()}
        heading = "On another branch: switch to it to export these"
        await Choose(heading, rows, page=lambda at: diffs.change(changes[at])).open(self)

    def action_explain_index(self) -> None:
        if index := self.watcher.index:
            self.backend.say(index.note or f"The index is {index.phase}.")

    def action_flip_theme(self) -> None:
        self.app.theme = (themes.LIGHT if self.app.current_theme.dark else themes.DARK).name
