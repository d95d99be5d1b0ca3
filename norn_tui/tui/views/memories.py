"""Browsing and searching."""

from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.errors import InputError
from norn_tui.operations.browse import Listing
from norn_tui.operations.projects import KnownProject
from norn_tui.tui.backend import Job
from norn_tui.tui.dialogs.dialog import Choose
from norn_tui.tui.keys import key
from norn_tui.tui.look import welcome
from norn_tui.tui.look.words import MUTED, hint, line, named
from norn_tui.tui.views.tending import Tending
from norn_tui.tui.widgets.completing import CompletingInput
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Page
from norn_tui.tui.widgets.side_bar import SideBar

if TYPE_CHECKING:
    from norn_tui.tui.main import Main

_SORTS = {
    "updated": "last changed first",
    "created": "last written first",
    "oldest": "oldest first",
    "kind": "by kind",
    "text": "from A to Z",
}


class SearchBox(CompletingInput):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.back", "Results"),
        Binding("down,escape", "screen.back", show=False),
    ]

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Textual does not know the slash for a character."""
        return key == "slash" or super().check_consume_key(key, character)


class Memories(Tending):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("s", "sort", "Sort", "Choose the order of the list", show=False),
        key(
            "b", "browse", "Browse", "Go to the side bar: scopes, kinds, tags and other projects", show=False
        ),
    ]

    def __init__(self, main: "Main") -> None:
        super().__init__(main)
        placeholder = "Press / and ask, or filter: kind: tag: by: is:"
        self.search = SearchBox(self.backend, Norn.complete_search, placeholder=placeholder)
        self.search.border_title = "Search"
        self._side_bar, self._welcome = SideBar(), Page(id="welcome")
        self._sort = "updated"
        self._shown = ("", self._sort)  # The search and the order that the list reflects.
        self._wanted = ""  # The id of a memory to go to.
        self._is_counted = False
        # The first list is read while Textual builds the screen.
        self._first: Future[Listing] | None = self.backend.submit("list", partial(Norn.browse, text=""))
        self._list_rows = Job(self, self._by_keywords)
        self._add_meaning = Job(self, self._by_meaning, patient=True)
        self._count = Job(self, self._load_side_bar)

    def compose(self) -> Iterable[Widget]:
        yield self._side_bar
        yield Container(self.search, self._welcome, *super().compose())

    async def load(self) -> None:
        self._is_counted = False
        self._list_rows()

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
        self._side_bar.follow(self.search.value.strip())
        self._list_rows()

    def on_completing_input_offered(self, event: CompletingInput.Offered) -> None:
        self.search.border_subtitle = event.choices

    def picked(self, source: Widget) -> None:
        target = self._side_bar.current and self._side_bar.current.target
        if source is self.list:
            super().picked(source)
        elif target is not None:
            self.back()
            if isinstance(target, KnownProject):
                self.call_next(self._open, target)
            else:
                self.search.value = f"{target} ".lstrip()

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

        await Choose("Sort", {name: Row(Content(words)) for name, words in _SORTS.items()}, self._sort).open(
            self, sort
        )

    async def _by_keywords(self) -> None:
        asked = text, order = self.search.value, self._sort
        is_new, wanted, self._wanted = asked != self._shown, self._wanted, ""
        first, self._first = None if is_new else self._first, None

        def question(norn: Norn) -> Listing:
            return first.result() if first else norn.browse(text, sort=order)

        if is_new or wanted or not self.list.listing.words:  # Else meaning is in, and must not flicker out.
            is_cleared = not text and order == self._shown[1]
            stay = self.list.memory_id if is_cleared or not is_new else None
            try:
                await self.list.load("list", question, wanted or stay)
            except InputError as error:
                self.list.border_subtitle = line(error.cause, "$text-error")
                return
        self._shown = asked
        self._after_listing()

    def _after_listing(self) -> None:
        (text, order), words = self._shown, self.list.listing.words
        sorting = Content("best match first") if words else hint("s", _SORTS[order])
        self.list.border_subtitle = Content.assemble(hint("b", "browse"), " · ", sorting).stylize_before(
            MUTED
        )
        self.list.empty = "Nothing matches. Try other words, or press esc to clear the search."
        self.set_class(not text and not self.list.items, "-empty")
        if words:
            self._add_meaning()
        if not self._is_counted:  # The list comes first.
            self._is_counted = True
            self.call_after_refresh(self._count)

    async def _by_meaning(self) -> None:
        text, stay = self._shown[0], self.list.memory_id if self.list.cursor or self.list.has_focus else None
        question = partial(Norn.browse, text=text, meaning=True)
        if self.list.listing.words:
            await self.list.load("model", question, stay, is_due=lambda: text == self.search.value)

    async def _load_side_bar(self) -> None:
        facets, projects = await self.backend.ask(
            "detail", lambda norn: (norn.facets(), norn.other_projects())
        )
        self._side_bar.fill(facets, projects)
        pulse, is_new = self.main.pulse, facets["is"].keys().isdisjoint(("team", "private"))
        documents = await self.backend.ask("detail", Norn.documents) if is_new else []
        self.set_class(bool(documents), "-offering")
        if pulse and is_new:
            page = welcome.offers if facets["is"] else welcome.page  # Global memories leave less room.
            self._welcome.show(page(pulse, documents, self.main.BINDINGS))

    async def _open(self, known: KnownProject) -> None:
        def go(choice: str) -> None:
            if choice == "open":
                self.search.value = ""
                self.main.switch(known)
            else:
                self.backend.change(lambda norn: norn.adopt(known.key), lambda got: f"Took in {named(got)}.")

        if known.exists:
            go("open")
        else:
            choices = {"open": "Look at what it left", "adopt": "Bring its memories into this project"}
            rows = {name: Row(Content(words)) for name, words in choices.items()}
            await Choose(f"The folder of {known.name} is gone", rows).open(self, go)
