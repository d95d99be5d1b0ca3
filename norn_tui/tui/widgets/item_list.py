"""A list with a cursor and marks, as fast with 50,000 items as with five."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from norn_tui.tui.widgets.canvas import Canvas, spread

T = TypeVar("T")
WIDE = 100  # From this many columns on, panes stand side by side and rows take two lines and a gap.
_LABEL = 13


class Row(NamedTuple):
    """How an item looks. On one line there is no room for `about`."""

    text: Content
    label: Content = Content()
    about: Content = Content()
    aside: Content = Content()


def _move(keys: str, action: str, explanation: str) -> Binding:
    return Binding(keys, action, show=False, tooltip=explanation, priority=True)


class ItemList(Canvas, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        _move("down,j", "step(1)", "Go down"),
        _move("up,k", "step(-1)", "Go up"),
        _move("pagedown", "page(1)", "Go a page down"),
        _move("pageup", "page(-1)", "Go a page up"),
        _move("home,g", "go(0)", "Go to the top"),
        _move("end,G", "go(-1)", "Go to the end"),
        _move("enter", "pick", "Open what is under the cursor"),
    ]

    class Moved(Message):
        """Another item may be under the cursor."""

        @property
        def control(self) -> "ItemList[object]":
            return self._sender  # type: ignore[return-value]

    class Picked(Moved):
        pass

    def __init__(
        self,
        draw: Callable[[T], Row],
        identify: Callable[[T], Hashable] = lambda item: item,
        *,
        roomy: bool = True,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.marks: set[Hashable] = set()
        self.empty = ""  # What to say when there are no items.
        self._draw, self._identify, self._roomy = draw, identify, roomy

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def chosen(self) -> list[T]:
        """Return the marked items, or else the one under the cursor."""
        if self.marks:
            return [item for item in self.items if self._identify(item) in self.marks]
        return list(self.items[self.cursor : self.cursor + 1])

    @property
    def top(self) -> int:
        return self.scroll_offset.y // self._lines

    @property
    def _lines(self) -> int:
        return 3 if self._roomy and self.app.size.width >= WIDE else 1

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        """Take new items. By default the cursor stays on its item, and that item in its place on screen."""
        kept = None if self.current is None else self._identify(self.current)
        if cursor is None:
            cursor = next((at for at, item in enumerate(items) if self._identify(item) == kept), self.cursor)
        y = self.scroll_y and self.scroll_y + (cursor - self.cursor) * self._lines
        is_scrolled_away = not 0 <= self.cursor * self._lines - self.scroll_offset.y < self.size.height
        self.items = items
        if self.marks:
            self.marks &= set(map(self._identify, items))
        self._measure()
        self.jump(y)
        self.move_to(cursor)
        if is_scrolled_away and self.current is not None and self._identify(self.current) == kept:
            self.jump(y)

    def move_to(self, index: int) -> None:
        self.cursor = max(min(index, len(self.items) - 1), 0)
        if height := self.size.height:
            y = self.cursor * self._lines
            top = min(max(self.scroll_offset.y, y + min(self._lines, 2) - height), y)
            self.jump(top)
        self.refresh()
        self._tell(self.Moved())

    def counted(self, name: str) -> str:
        """Return a title with the number of items, and of marks if there are any."""
        marked = f", {len(self.marks):,} marked" if self.marks else ""
        return f"{name} {len(self.items):,}{marked}"

    def toggle_mark(self) -> None:
        if self.current is not None:
            self.marks ^= {self._identify(self.current)}
            self.action_step(1)

    def mark(self, items: Sequence[T]) -> None:
        self.marks = set(map(self._identify, items))
        self.move_to(self.cursor)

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
            self._tell(self.Picked())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := (offset.y + self.scroll_offset.y) // self._lines) < len(
            self.items
        ):
            self.move_to(index)
            if event.ctrl:
                self.toggle_mark()
            elif event.chain > 1 or not self._roomy:
                self.action_pick()

    def fit(self) -> None:
        self._measure()
        self.move_to(self.cursor)

    def render_line(self, y: int) -> Strip:
        if not self.items:
            lines = [Content(), *Content(self.empty).wrap(self.width - 4)]
            return self.paint(Content.assemble("  ", *lines[y : y + 1]), "$text-muted")
        index, line = divmod(y + self.scroll_offset.y, self._lines)
        if index >= len(self.items) or line == 2:
            return self.paint(Content())
        item, is_current = self.items[index], index == self.cursor and self.shows_cursor
        bar = ("▌", "$text-primary" if self.has_focus else "$text-muted") if is_current else " "
        mark = "  " if self.marks else ""
        if line == 0 and self._identify(item) in self.marks:
            mark = "✓ "
        text = self._line(self._draw(item), line, self.width - 2 - len(mark))
        style = ("on $primary 18%" if self.has_focus else "on $foreground 6%") if is_current else ""
        return self.paint(Content.assemble(bar, (mark, "bold $text-accent"), text), style)

    @property
    def shows_cursor(self) -> bool:
        return True

    def _line(self, row: Row, line: int, width: int) -> Content:
        if self._lines == 1:
            label = row.label.truncate(_LABEL - 1, ellipsis=True).truncate(_LABEL, pad=True)
            return spread(
                label + row.text if row.label and width > 4 * _LABEL else row.text, row.aside, width
            )
        if line == 0:
            return row.text.truncate(width, ellipsis=True)
        return spread(Content.assemble(row.label, "  ", row.about), row.aside, width)

    def _measure(self) -> None:
        self.set_length(len(self.items) * self._lines)

    def _tell(self, message: Message) -> None:
        self.post_message(message.set_sender(self))
