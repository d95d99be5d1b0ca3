"""The frame of every dialog, the small ones (choose, confirm and ask), and the list to tick."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Label, Static

from norn_tui.core.text import printable
from norn_tui.tui import keys
from norn_tui.tui.render.parts import MUTED, line
from norn_tui.tui.widgets.bars import KeyBar
from norn_tui.tui.widgets.completing import CompletingInput
from norn_tui.tui.widgets.item_list import ItemList, Row
from norn_tui.tui.widgets.page import Block, Page

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel")]

    parts: Sequence[Widget]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = line(self.heading)
            yield from self.parts
            yield KeyBar()

    async def open(self, over: Widget, then: Callable[[T], object] = lambda _: None) -> None:
        """Show the dialog. Unless it is cancelled, `then` gets its answer."""

        def answered(answer: T | None) -> None:
            if answer is not None:
                then(answer)

        if over.screen.is_active:
            over.app.clear_notifications()  # They would cover its last lines.
            await over.app.push_screen(self, answered)
            # Textual would do this too, but only after the keys that are on their way.
            self.set_focus(next(each for each in self.query(self.AUTO_FOCUS) if each.focusable))

    def answer(self, value: T | None) -> None:
        if self.is_active:
            self.dismiss(value)

    @property
    def is_unsaved(self) -> bool:
        return False

    async def leave(self, then: Callable[[], object]) -> None:
        """Call `then`, but ask first if that would throw typed text away."""
        if self.is_unsaved:
            question = Confirm("Discard your changes?", "They are not saved.", "Discard", is_final=True)
            await question.open(self, lambda _: then())
        else:
            then()

    async def action_cancel(self) -> None:
        await self.leave(lambda: self.answer(None))

    async def on_click(self, event: events.Click) -> None:
        if event.widget is self and not self.query_one("#frame").region.contains_point(event.screen_offset):
            await self.run_action("cancel")


class _Choices(ItemList[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "pick", "Choose", priority=True)]
    PICKS_ON_CLICK = True


class Choose(Dialog[T]):
    def __init__(
        self,
        heading: str,
        choices: Mapping[T, Row | str],
        current: T | None = None,
        page: Callable[[T], Iterable[Block]] | None = None,
    ) -> None:
        """Offer rows to choose from. `page` draws more about the one under the cursor, below the list."""
        super().__init__(heading)
        self._list = _Choices[T](lambda key: Row(line(row)) if isinstance(row := choices[key], str) else row)
        self._choices, self._current = list(choices), current
        self._describe, self._page = page, Page(classes="below")
        self.set_class(page is not None, "-large")
        self.parts = [self._list, self._page] if page else [self._list]

    def on_item_list_moved(self) -> None:
        if self._describe and (choice := self._list.current) is not None:
            self._page.show(self._describe(choice), choice)

    def on_mount(self) -> None:
        self._list.styles.height = min(len(self._choices), 7 if self._describe else 14)
        self._list.show(
            self._choices, self._choices.index(self._current) if self._current in self._choices else 0
        )

    def on_item_list_picked(self) -> None:
        self.answer(self._list.current)


class Confirm(Dialog[bool]):
    """Where the step is final, Enter is on the safe answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        keys.YES,
        Binding("left,right", "app.focus_next", show=False),
    ]
    AUTO_FOCUS = ".first"

    def __init__(self, heading: str, consequence: str, verb: str, *, is_final: bool = False) -> None:
        super().__init__(heading)
        self.set_class(is_final, "-final")
        yes, no = Button(verb, id="yes", compact=True), Button("Cancel", compact=True)
        (no if is_final else yes).add_class("first")
        self.parts = [Static(Content(printable(consequence))), Horizontal(yes, no, classes="buttons")]

    def action_agree(self) -> None:
        self.answer(True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(event.button.id == "yes" or None)


class Ask(Dialog[str]):
    """One line of text."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "Apply", priority=True)]

    def __init__(self, heading: str, explanation: str, field: CompletingInput) -> None:
        super().__init__(heading)
        self._field = field
        self.parts = [Static(Content(explanation), classes="muted"), field, Static(id="hint")]

    def on_completing_input_offered(self, event: CompletingInput.Offered) -> None:
        self.query_one("#hint", Static).update(event.choices.pad_left(1))

    def action_submit(self) -> None:
        """Answer with the field's text, once it has taken in the keys that are on their way."""
        self._field.call_later(lambda: self.answer(self._field.value))


class Checklist(ItemList[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "pick", show=False),  # Without its priority, so that the key bar has the dialog's.
        keys.shown(keys.MARK, "Tick"),
        keys.shown(keys.MARK_GROUP, "Tick group"),
    ]

    def mark_of(self, item: T) -> Content:
        is_ticked = self._identify(item) in self.marks
        return Content.styled("✓ ", "bold $text-success") if is_ticked else Content.styled("· ", MUTED)


def form(fields: Mapping[str, Widget]) -> Grid:
    """Lay out fields, each after its label."""
    return Grid(*(part for label, field in fields.items() for part in (Label(label), field)))


def go_on(label: str) -> Binding:
    return Binding("enter", "go_on", label, priority=True)
