"""A list with a cursor, marks and headings, as fast with 50,000 items as with five."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from norn_tui.tui import keys
from norn_tui.tui.widgets.page import Canvas, ruled, spread

T = TypeVar("T")
_LABEL = 11
_ROOM_FOR_COLUMNS = 88


class Row(NamedTuple):
    """How an item looks."""

    text: Content
    label: Content = Content()  # A column before the text.
    aside: Content = Content()  # At the far end. The text gives way to it.
    # These two are drawn only where there is room for them.
    columns: Callable[[], Content] = Content  # After the aside, in a wide list.
    below: Callable[[], Content] = Content  # The second line, where rows have two.


class Heading(NamedTuple):
    """A line above an item. Without a text, it is blank."""

    above: int
    text: Content = Content()
    aside: Content = Content()


class ItemList(Canvas, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.MOVING]
    PICKS_ON_CLICK: ClassVar[bool] = False
    HIDES_IDLE_CURSOR: ClassVar[bool] = False  # While the list lacks the focus.

    @dataclass
    class Moved(Message):
        """Another item may be under the cursor."""

        listed: "ItemList[Any]"

    class Picked(Moved):
        pass

    def __init__(
        self,
        draw: Callable[[T], Row],
        identify: Callable[[T], Hashable] = lambda item: item,
        *,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.marks: set[Hashable] = set()
        self.empty = ""  # What to say when there are no items.
        self._draw, self._identify = draw, identify
        self._lines = 1  # For each item.
        self._headings: Sequence[Heading] = ()

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def marked(self) -> list[T]:
        return [item for item in self.items if self._identify(item) in self.marks] if self.marks else []

    @property
    def chosen(self) -> list[T]:
        """Return the marked items, or else the one under the cursor."""
        return self.marked or list(self.items[self.cursor : self.cursor + 1])

    @property
    def group(self) -> Sequence[T]:
        """Return the items under the same heading as the cursor."""
        starts = [0, *(heading.above for heading in self._headings), len(self.items)]
        following = min(bisect_right(starts, self.cursor), len(starts) - 1)
        return self.items[starts[following - 1] : starts[following]]

    @property
    def top(self) -> int:
        return self.scroll_offset.y // self._lines

    def show(self, items: Sequence[T], cursor: int | None = None, headings: Sequence[Heading] = ()) -> None:
        """Take new items. By default the cursor stays on its item, and that item in its place on screen."""
        kept = None if self.current is None else self._identify(self.current)
        if cursor is None:
            cursor = self._place_among(items)
        on_screen = self._y_of(self.cursor) - self.scroll_offset.y
        self.items, self._headings = items, headings
        y = self._y_of(cursor) - on_screen if self.scroll_y else 0  # A list at its top stays there.
        if self.marks:
            self.marks &= set(map(self._identify, items))
        self._measure()
        self.jump(y)
        self.move_to(cursor)
        is_scrolled_away = not 0 <= on_screen < self.size.height
        if is_scrolled_away and self.current is not None and self._identify(self.current) == kept:
            self.jump(y)

    def move_to(self, index: int) -> None:
        self.cursor = max(min(index, len(self.items) - 1), 0)
        if height := self.size.height:
            with_heading = self._y_of(self.cursor - 1) + self._lines
            lowest = self._y_of(self.cursor) + self._lines - height
            self.jump(max(min(self.scroll_offset.y, with_heading), lowest))
        self.refresh()
        self.post_message(self.Moved(self))

    def counted(self, name: str) -> str:
        """Return a title with the number of items, and of marks if there are any."""
        marked = f", {len(self.marks):,} marked" if self.marks else ""
        return f"{name} {len(self.items):,}{marked}"

    def action_mark(self) -> None:
        if self.current is not None:
            self.marks ^= {self._identify(self.current)}
            self.action_step(1)

    def action_mark_group(self) -> None:
        group = set(map(self._identify, self.group))
        self.marks = self.marks - group if group <= self.marks else self.marks | group
        self.move_to(self.cursor)

    def mark(self, items: Iterable[T]) -> None:
        self.marks = set(map(self._identify, items))
        self.move_to(self.cursor)

    def toggle_height(self) -> None:
        self._lines = 2 if self._lines == 1 else 1
        self.fit()

    def action_step(self, by: int) -> None:
        self.move_to(self.cursor + by)

    def action_page(self, direction: int) -> None:
        by = direction * max(self.size.height // self._lines, 1)
        self.jump(self.scroll_y + by * self._lines)
        self.action_step(by)

    def action_go(self, index: int) -> None:
        self.move_to(index % max(len(self.items), 1))

    def action_pick(self) -> None:
        if self.items:
            self.post_message(self.Picked(self))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        heading, index, _ = self._at(offset.y)
        if heading is None and index < len(self.items):
            self.move_to(index)
            if event.ctrl:
                self.action_mark()
            elif event.chain > 1 or self.PICKS_ON_CLICK:
                self.action_pick()

    def fit(self) -> None:
        self._measure()
        self.move_to(self.cursor)

    def render_line(self, y: int) -> Strip:
        if not self.items:
            lines = [Content(), *Content(self.empty).wrap(self.width - 4)]
            return self.paint(Content.assemble("  ", *lines[y : y + 1]), "$text-muted")
        heading, index, line = self._at(y)
        if heading and heading.text:
            return self.paint(" " + ruled(heading.text, heading.aside, self.width - 2))
        if heading or index >= len(self.items):
            return self.paint(Content())
        item = self.items[index]
        is_current = index == self.cursor and (self.has_focus or not self.HIDES_IDLE_CURSOR)
        bar = ("▌", "$text-primary" if self.has_focus else "$text-muted") if is_current else " "
        row, mark = self._draw(item), self.mark_of(item)
        width = self.width - 2 - len(mark)
        text = Content(" " * len(mark)) + row.below() if line else mark + _line(row, width)
        style = ("on $primary 18%" if self.has_focus else "on $foreground 6%") if is_current else ""
        return self.paint(Content.assemble(bar, text.truncate(self.width - 2, ellipsis=True)), style)

    def mark_of(self, item: T) -> Content:
        if not self.marks:
            return Content()
        return Content.styled("✓ " if self._identify(item) in self.marks else "  ", "bold $text-accent")

    def _place_among(self, items: Sequence[T]) -> int:
        """Return where the cursor's item is among new items or, if it has gone, the next one that is left."""
        places = {self._identify(item): at for at, item in enumerate(items)}
        onwards = map(self._identify, self.items[self.cursor :])
        return next((places[key] for key in onwards if key in places), self.cursor)

    def _y_of(self, index: int) -> int:
        return index * self._lines + bisect_right(self._headings, index, key=lambda heading: heading.above)

    def _at(self, y: int) -> tuple[Heading | None, int, int]:
        """Return what is on a line of the screen: a heading, or an item's index and which of its lines."""
        y += self.scroll_offset.y

        def y_of_heading(number: int) -> int:
            return self._headings[number].above * self._lines + number

        passed = bisect_right(range(len(self._headings)), y, key=y_of_heading)
        heading = self._headings[passed - 1] if passed and y_of_heading(passed - 1) == y else None
        return heading, *divmod(y - passed, self._lines)

    def _measure(self) -> None:
        self.set_length(len(self.items) * self._lines + len(self._headings))


def _line(row: Row, width: int) -> Content:
    label = row.label and row.label.truncate(_LABEL - 1, ellipsis=True).truncate(_LABEL, pad=True)
    aside = row.aside + row.columns() if width >= _ROOM_FOR_COLUMNS else row.aside
    return spread(label + row.text, aside, width)
