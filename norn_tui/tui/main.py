"""The main screen: its views, and the keys that work everywhere."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from norn_tui.api import Norn
from norn_tui.errors import InputError
from norn_tui.model.difference import Difference
from norn_tui.text import plural
from norn_tui.tui import themes
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Confirm
from norn_tui.tui.keys import explained, key
from norn_tui.tui.look import welcome
from norn_tui.tui.views.code import Code
from norn_tui.tui.views.live import Live
from norn_tui.tui.views.memories import Memories
from norn_tui.tui.views.review import Review
from norn_tui.tui.views.tending import Tending
from norn_tui.tui.views.trash import Trash
from norn_tui.tui.views.view import View
from norn_tui.tui.watching import Watching
from norn_tui.tui.widgets.code_tree import CodeTree
from norn_tui.tui.widgets.item_list import ItemList

VIEWS: dict[str, type[View]] = {
    "memories": Memories,
    "review": Review,
    "live": Live,
    "code": Code,
    "trash": Trash,
}


class Main(Watching):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark,f1", "help", "Help", "See every key"),
        key("slash", "search", "Search", "Search by words and by meaning"),
        key("n", "new", "New", "Write a new memory"),
        key("u", "undo", "Undo", "Undo your last change; again for the one before"),
        key("x", "export", "Export", "Export all unshared changes to .norn/memory.json"),
        key("I", "import", "Import", "Import the project's instruction files and ADRs", show=False),
        key("i", "set_up", "Set up", "Set up a team memory in this folder", show=False),
        *(
            key(str(number), f"view('{name}')", name.title(), f"Go to {name.title()}", show=False)
            for number, name in enumerate(VIEWS, 1)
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
        super().__init__(backend, [*VIEWS])
        self.view = self.memories = Memories(self)
        self._views: dict[str, View] = {"memories": self.memories}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "set_up" or (self.pulse is not None and "team" not in self.pulse.scopes)

    def key_groups(self) -> dict[str, list[Binding]]:
        """The keys by where they work. Those of the open view come first."""
        from norn_tui.tui.dialogs.editor import Editor

        groups = {
            "On a memory": Tending.BINDINGS,
            "Memories": Memories.BINDINGS,
            "Everywhere": self.BINDINGS,
            "Lists": ItemList.BINDINGS,
            "Review": Review.BINDINGS,
            "Live": Live.BINDINGS,
            "Code": CodeTree.BINDINGS,
            "Trash": Trash.BINDINGS,
            "Editor": Editor.BINDINGS,
        }
        here = self.tabs.active.title()
        order = sorted(
            groups, key=lambda title: title not in (here, isinstance(self.view, Tending) and "On a memory")
        )
        return {title: explained(groups[title]) for title in order}

    def review(self, memory_id: str) -> None:
        async def go() -> None:
            await self.action_view("review")
            self.query_one(Review).wanted = memory_id

        self.call_next(go)

    async def action_view(self, name: str) -> None:
        self.view.display = False
        if name not in self._views:
            self._views[name] = VIEWS[name](self)
            await self.query_one("#views").mount(self._views[name])
        self.view, self.tabs.active = self._views[name], name
        self.view.display = True
        self.set_focus(self.view.home)
        self.tabs.refresh()
        self.view.reload()
        if name == "review":
            self.recount()

    def action_visit(self, memory_id: str) -> None:
        async def go() -> None:
            if not await self.backend.ask("list", lambda norn: norn.fetch([memory_id], quick=True)):
                self.backend.say("That memory is forgotten. The trash may have it.")
            else:
                await self.action_view("memories")
                self.memories.visit(memory_id)

        start(self, go)

    async def action_search(self) -> None:
        if self.view is not self.memories:
            await self.action_view("memories")
        self.set_focus(self.memories.search)

    def action_back(self) -> None:
        self.view.back()

    async def action_help(self) -> None:
        from norn_tui.tui.dialogs.help import Help

        await Help(self.key_groups()).open(self)

    async def action_new(self) -> None:
        await self.view.edit(None, lambda memory: self.action_visit(memory.id))

    def action_undo(self) -> None:
        start(self, self.backend.undo)

    def action_export(self) -> None:
        def done(written: list[Difference]) -> str:
            if not written:
                raise InputError("There is nothing to export: all is shared.")
            return f"Exported {plural(len(written), 'change')}. Now commit .norn/memory.json."

        self.backend.change(Norn.export, done)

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
        assert self.pulse
        folder = Path(self.pulse.folder)
        question = Confirm(
            "Set up a team memory?", f"This creates .norn/ in {folder.name}/, for you to commit.", "Set up"
        )
        done = "Created .norn/. Commit it, then run `norn connect`."
        await question.open(self, lambda _: self.backend.change(lambda norn: norn.init(folder), done))

    def action_flip_theme(self) -> None:
        self.app.theme = (themes.LIGHT if self.app.current_theme.dark else themes.DARK).name
