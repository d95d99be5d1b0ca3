"""Browsing and searching."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content

from norn_tui.core.errors import InputError, NornError
from norn_tui.features.browsing import browse
from norn_tui.features.importing import importing
from norn_tui.features.sharing.projects import KnownProject, adopt, other_projects
from norn_tui.tui import keys
from norn_tui.tui.backend import Job
from norn_tui.tui.dialogs.dialog import Choose
from norn_tui.tui.render import welcome
from norn_tui.tui.render.parts import MUTED, hint, line, named
from norn_tui.tui.tabs.memory_actions import MemoryActions
from norn_tui.tui.tabs.tab import Panes, Tab
from norn_tui.tui.watcher import Watcher
from norn_tui.tui.widgets.completing import CompletingInput
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.memory_list import MemoryList
from norn_tui.tui.widgets.memory_page import MemoryPage
from norn_tui.tui.widgets.page import Page
from norn_tui.tui.widgets.side_bar import SideBar

_FIRST_LIST_SECONDS = 0.25
_SORTS = {
    "updated": "last changed first",
    "created": "last written first",
    "oldest": "oldest first",
    "unused": "least used first",
    "kind": "by kind",
    "text": "from A to Z",
}


class _Query(NamedTuple):
    text: str
    order: str


class SearchBox(CompletingInput):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.back", "Results"),
        Binding("down,escape", "screen.back", show=False),
    ]

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Tell whether the box takes a key as text. Textual does not know the slash for a character."""
        return key == "slash" or super().check_consume_key(key, character)


class Memories(Tab):
    BINDINGS: ClassVar[list[BindingType]] = [keys.SORT, keys.ROWS, keys.SIDE]
    KEY_BAR = ("search", "new", "edit", "drop", "mark", "export", "undo", "preview", "pin", "tag", "merge")

    list: MemoryList

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self.home = self.list = MemoryList(self.backend)
        self.page = MemoryPage(self.backend)
        placeholder = "Press / and ask, or filter: kind: tag: by: is:"
        self.search = SearchBox(self.backend, browse.complete_search, placeholder=placeholder)
        self.search.border_title = "Search"
        self._side_bar, self._welcome = SideBar(), Page(id="welcome")
        column = Container(self.search, self._welcome, Panes(self.list, self.page))
        self.parts = [MemoryActions(watcher, self.list, self._side_bar, column)]
        self._sort = "updated"
        self._shown = _Query("", self._sort)  # What the list reflects.
        self._wanted = ""  # The id of a memory to go to.
        self._choices, self._doubt = Content(), ""  # What the search box says under itself.
        self._list_rows = Job(self, self._by_keywords)
        self._add_meaning = Job(self, self._by_meaning, patient=True)
        self._count = Job(self, self._load_side_bar)

    async def on_mount(self) -> None:
        """Have the list in the first frame, if it is about ready: an empty frame takes as long to paint."""
        with suppress(NornError, TimeoutError):  # Then `reload` lists it, or says why it cannot.
            await asyncio.wait_for(self._by_keywords(), _FIRST_LIST_SECONDS)

    async def load(self) -> None:
        self._list_rows()
        self.call_after_refresh(self._count)  # The list comes first.

    def visit(self, memory_id: str) -> None:
        self._wanted, self.search.value = memory_id, ""
        self._list_rows()
        self.screen.set_focus(self.list)

    def back(self) -> None:
        if self.list.has_focus and not self.list.marks:
            self.search.value = ""
        self.remove_class("-browsing")
        super().back()

    def on_input_changed(self) -> None:
        self.search.set_class(bool(self.search.value), "-filled")
        self._side_bar.follow(self.search.value.strip())
        self._list_rows()

    def on_completing_input_offered(self, event: CompletingInput.Offered) -> None:
        self._choices = event.choices
        self._explain_search()

    def _explain_search(self) -> None:
        self.search.border_subtitle = self._choices or line(self._doubt, "bold $text-warning")

    def on_item_list_moved(self) -> None:
        self.page.describe(self.list.memory, listing=self.list.listing)

    def action_rows(self) -> None:
        self.list.toggle_height()

    def on_item_list_picked(self) -> None:
        """Follow a line of the side bar. `Panes` takes the list's own."""
        if (target := self._side_bar.current) is None:
            return
        self.back()
        if isinstance(target, str):
            self.search.value = f"{target} ".lstrip()
        else:
            self.call_next(self._open, target)

    def action_browse(self) -> None:
        if self._side_bar.has_focus:
            self.back()
        else:
            self.add_class("-browsing")
            self.screen.set_focus(self._side_bar)

    async def action_sort(self) -> None:
        def sort(order: str) -> None:
            self._sort = order
            self._list_rows()

        await Choose("Sort", _SORTS, self._sort).open(self, sort)

    async def _by_keywords(self) -> None:
        """List what the search box asks for, by keywords alone, which is quick."""
        text, order = self.search.value, self._sort
        asked = _Query(text, order)
        is_new = asked != self._shown
        wanted, self._wanted = self._wanted, ""
        # The same search is not listed again here, or its matches by meaning would vanish for a moment.
        if is_new or wanted or not self.list.listing.words:
            is_cleared = not text and order == self._shown.order
            stay = self.list.current if is_cleared or not is_new else None
            try:
                await self.list.load("list", partial(browse.browse, text=text, sort=order), wanted or stay)
            except InputError as error:
                self._doubt = str(error)
                self._explain_search()
                return
        self._shown, words = asked, self.list.listing.words
        self._doubt = self.list.listing.doubt
        self._explain_search()
        sorting = Content("best match first") if words else hint("s", _SORTS[order])
        subtitle = Content.assemble(hint("b", "browse"), " · ", sorting)
        self.list.border_subtitle = subtitle.stylize_before(MUTED)
        self.list.empty = "Nothing matches. Try other words, or press esc to clear the search."
        self.set_class(not text and not self.list.items, "-empty")
        if words:
            self._add_meaning()

    async def _by_meaning(self) -> None:
        """List the search's results again, now with the matches by meaning."""
        text = self._shown.text
        stay = self.list.current if self.list.cursor or self.list.has_focus else None
        if self.list.listing.words:
            question = partial(browse.browse, text=text, meaning=True)
            await self.list.load("detail", question, stay, is_due=lambda: text == self.search.value)

    async def _load_side_bar(self) -> None:
        facets = await self.backend.ask("detail", browse.facets)
        self._side_bar.fill(facets, await self.backend.ask("detail", other_projects))
        overview, is_new = self.watcher.overview, facets["is"].keys().isdisjoint(("team", "private"))
        documents = await self.backend.ask("detail", importing.documents) if is_new else []
        self.set_class(is_new, "-offering")
        if overview and is_new:
            self._welcome.show(welcome.page(overview, documents, is_brief=bool(facets["is"])))

    async def _open(self, known: KnownProject) -> None:
        def go(choice: str) -> None:
            if choice == "open":
                self.search.value = ""
                for listed in self.screen.query(ItemList):
                    listed.mark([])
                self.watcher.open_project(known)
            else:
                self.backend.change(
                    lambda norn: norn.run(adopt, known.key), lambda got: f"Adopted {named(got)}."
                )

        if known.exists:
            go("open")
        else:
            choices = {"open": "Look at what it left", "adopt": "Bring its memories into this project"}
            await Choose(f"The folder of {known.name} is gone", choices).open(self, go)
