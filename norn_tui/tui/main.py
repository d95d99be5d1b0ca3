"""The main screen: the bars, the open tab, and the keys that work everywhere."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.errors import InputError
from norn_tui.text import plural
from norn_tui.tui import keys, themes
from norn_tui.tui.backend import Backend, Done, start
from norn_tui.tui.dialogs.dialog import Confirm
from norn_tui.tui.keys import explained, key
from norn_tui.tui.messages import OpenProject, ShowConflict, ShowMemory
from norn_tui.tui.render import welcome
from norn_tui.tui.tabs.code import Code
from norn_tui.tui.tabs.live import Live
from norn_tui.tui.tabs.memories import Memories
from norn_tui.tui.tabs.memory_actions import MemoryActions
from norn_tui.tui.tabs.review import Review
from norn_tui.tui.tabs.tab import Tab
from norn_tui.tui.tabs.trash import Trash
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.bars import Banner, KeyBar, StatusBar, TabBar
from norn_tui.tui.widgets.code_tree import CodeTree
from norn_tui.tui.widgets.item_list import ItemList

TABS: dict[str, Callable[[Backend, Watcher], Tab]] = {
    "memories": Memories,
    "review": Review,
    "live": lambda backend, _: Live(backend),
    "code": Code,
    "trash": lambda backend, _: Trash(backend),
}


class Main(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark,f1", "help", "Help", "See every key"),
        key("slash", "search", "Search", "Search by words and by meaning"),
        keys.NEW,
        key("u", "undo", "Undo", "Undo your last change; again for the one before"),
        keys.EXPORT,
        keys.IMPORT,
        keys.SET_UP,
        *(
            key(str(number), f"tab('{name}')", name.title(), f"Go to {name.title()}", show=False)
            for number, name in enumerate(TABS, 1)
        ),
        key("T", "flip_theme", "Light or dark", "Switch between the light and the dark theme", show=False),
        key("ctrl+p", "app.command_palette", "Commands", "Find any command by name"),
        Binding(
            "escape", "back", "Back", show=False, tooltip="Back out: to the list, then marks, then the search"
        ),
        key("q", "app.quit", "Quit", "Leave Norn"),
    ]
    AUTO_FOCUS = "MemoryList"

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.watcher = Watcher(self, backend)
        self.memories = Memories(backend, self.watcher)
        self.tab: Tab = self.memories
        self._tabs: dict[str, Tab] = {"memories": self.tab}  # The others are made when they are first opened.
        self._tab_bar, self._banner, self._status_bar = TabBar([*TABS]), Banner(), StatusBar()

    def compose(self) -> Iterable[Widget]:
        return self._tab_bar, self._banner, Container(self.tab, id="tabs"), self._status_bar, KeyBar()

    def on_mount(self) -> None:
        self.watcher.start()
        self.tab.reload()
        self.set_interval(60, lambda: self.tab.reload())  # Ages move on.
        self.watch(self.app, "app_focus", self._reload_on_return, init=False)

    def _reload_on_return(self, has_focus: bool) -> None:
        """Reload when the terminal gets the focus back: code may have changed, and no poll tells of that."""
        if has_focus:
            self.watcher.reload()

    def on_watcher_store_changed(self) -> None:
        self.tab.reload()

    def on_watcher_event_logged(self) -> None:
        if self.tab.SHOWS_EVENTS:
            self.tab.reload()

    def on_watcher_status_changed(self) -> None:
        self._status_bar.overview, self._status_bar.index = self.watcher.overview, self.watcher.index
        self._status_bar.refresh()
        self._banner.show(self.watcher.failure, self.watcher.notices)

    def on_watcher_review_loaded(self) -> None:
        items = self.watcher.review_items or []
        self._tab_bar.waiting = len(items)
        self._tab_bar.refresh()
        self._status_bar.unshared = sum(item.topic == "unshared" for item in items)
        self.on_watcher_status_changed()
        if isinstance(self.tab, Review):
            self.tab.reload()

    def on_show_memory(self, message: ShowMemory) -> None:
        self.action_visit(message.memory_id)

    async def on_show_conflict(self, message: ShowConflict) -> None:
        await self.action_tab("review")
        self.query_one(Review).wanted = message.memory_id

    def on_open_project(self, message: OpenProject) -> None:
        for listed in self.query(ItemList):
            listed.mark([])
        self.watcher.open_project(message.project)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        overview = self.watcher.overview
        return action != "set_up" or (overview is not None and "team" not in overview.scopes)

    def key_groups(self) -> dict[str, list[Binding]]:
        """Return the keys, grouped by where they work. Those of the open tab come first."""
        from norn_tui.tui.dialogs.editor import Editor

        groups = {
            "On a memory": MemoryActions.BINDINGS,
            "Memories": Memories.BINDINGS,
            "Everywhere": self.BINDINGS,
            "Lists": ItemList.BINDINGS,
            "Review": Review.BINDINGS,
            "Live": Live.BINDINGS,
            "Code": CodeTree.BINDINGS,
            "Trash": Trash.BINDINGS,
            "Editor": Editor.BINDINGS,
        }
        here = {self._tab_bar.active.title()}
        if self.tab.query(MemoryActions):
            here.add("On a memory")
        return {
            title: explained(groups[title]) for title in sorted(groups, key=lambda title: title not in here)
        }

    async def action_tab(self, name: str) -> None:
        self.tab.display = False
        if name not in self._tabs:
            self._tabs[name] = TABS[name](self.backend, self.watcher)
            await self.query_one("#tabs").mount(self._tabs[name])
        self.tab, self._tab_bar.active = self._tabs[name], name
        self.tab.display = True
        self.set_focus(self.tab.home)
        self._tab_bar.refresh()
        self.tab.reload()
        if name == "review":
            self.watcher.load_review()

    def action_visit(self, memory_id: str) -> None:
        async def go() -> None:
            if not await self.backend.ask("list", lambda norn: norn.fetch([memory_id], quick=True)):
                self.backend.say("That memory is forgotten. The trash may have it.")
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
        from norn_tui.tui.dialogs.help import Help

        await Help(self.key_groups()).open(self)

    async def action_new(self) -> None:
        from norn_tui.tui.dialogs import editing  # Its widgets are slow to import.

        if overview := self.watcher.overview:
            await editing.new_memory(self, self.backend, overview.scopes)

    def action_undo(self) -> None:
        start(self, self.backend.undo)

    def action_export(self) -> None:
        def export(norn: Norn) -> tuple[int, int]:
            waiting = len(norn.waiting_to_share())
            return len(norn.export()), waiting

        def done(counts: tuple[int, int]) -> Done:
            written, waiting = counts
            if not written:
                raise InputError("There is nothing to export: all is shared.")
            unconfirmed = f" Still unconfirmed, in Review: {waiting:,}." if waiting else ""
            return Done(
                f"Exported {plural(written, 'change')}.{unconfirmed}", "Now commit .norn/memory.json."
            )

        self.backend.change(export, done)

    def action_import(self) -> None:
        async def offer() -> None:
            if not (found := await self.backend.ask("detail", Norn.documents)):
                raise InputError("No document is left to import.", "`norn import PATH` takes any other file.")
            question = Confirm(
                "Import these documents?", f"{welcome.listing(found)}\n\nOne undo takes it back.", "Import"
            )
            change = partial(
                self.backend.change, lambda norn: norn.import_files(found), lambda result: result.summary
            )
            await question.open(self, lambda _: change())

        start(self, offer)

    async def action_set_up(self) -> None:
        assert self.watcher.overview
        folder = Path(self.watcher.overview.folder)
        question = Confirm(
            "Set up a team memory?", f"This creates .norn/ in {folder.name}/, for you to commit.", "Set up"
        )
        done = Done("Created .norn/.", "Commit it, then run `norn connect`.")
        await question.open(self, lambda _: self.backend.change(lambda norn: norn.init(folder), done))

    def action_explain_index(self) -> None:
        if index := self.watcher.index:
            self.backend.say(index.note or f"The index is {index.phase}.")

    def action_flip_theme(self) -> None:
        self.app.theme = (themes.LIGHT if self.app.current_theme.dark else themes.DARK).name
