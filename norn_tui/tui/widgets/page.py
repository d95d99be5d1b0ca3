"""Scrolling panes that draw only the lines in view: the bare canvas, and a page of wrapped text."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.reactive import Reactive
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style


class Canvas(ScrollView, can_focus=True):
    # Textual would lay out the whole screen when this changes. With a fixed scroll bar there is no need.
    virtual_size = Reactive(Size(0, 0))

    width = 8
    _fitted_to = Size(0, 0)

    def set_length(self, lines: int) -> None:
        self.virtual_size = Size(0, lines)
        self.vertical_scrollbar.window_virtual_size = lines
        self.scroll_y = min(self.scroll_y, self.max_scroll_y)

    def jump(self, y: float) -> None:
        self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        if self._fitted_to != self.size:
            self._fitted_to, self.width = self.size, max(self.scrollable_content_region.width, 8)
            self.fit()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Resize to a new widget if anything reads its size before the next layout.
        if self._fitted_to != self.size:
            self.width = max(self.scrollable_content_region.width, 8)
            self.call_later(self.on_resize)
        return super().render_lines(crop)

    def fit(self) -> None:
        """Lay the content out for the present size."""
        raise NotImplementedError

    def paint(self, line: Content, style: str = "") -> Strip:
        """Draw one line, cut or padded to the full width."""
        base = self.visual_style + Style.parse(style) if style else self.visual_style
        if line.cell_length > self.width:
            line = line.truncate(self.width, ellipsis=True)
        segments = [Segment(text, look.rich_style) for text, look in line.render(base, end="")]
        if blank := self.width - line.cell_length:
            segments.append(Segment(" " * blank, base.rich_style))
        return Strip(segments, self.width)


def spread(left: Content, right: Content, width: int) -> Content:
    """Return a line with `left`, and `right` at the far end. The left gives way first."""
    if not right:
        return left
    room = max(width - right.cell_length - 1, width // 3)
    return Content.assemble(left.truncate(room, ellipsis=True, pad=True), " ", right)


def ruled(left: Content, right: Content, width: int) -> Content:
    """Return a line with a rule from `left` to `right`, or to its end."""
    right = " " + right if right else right
    left = left.truncate(max(width - right.cell_length - 2, 8), ellipsis=True) + " " if left else left
    rule = "─" * (width - left.cell_length - right.cell_length)
    return Content.assemble(left, (rule, "$border-blurred"), right)


class Block(NamedTuple):
    """A paragraph. The default is a blank line."""

    text: Content = Content()
    lead: Content = Content()  # Stands before the first line.
    margin: Content | None = None  # Stands before the other lines; by default, blanks as wide as the lead.
    aside: Content | None = None  # Keeps the block to one line, with this at its far end.
    ruled: bool = False  # A rule fills the rest of the line.
    style: str = ""  # A style for the whole width.
    action: str = ""  # What a click does.


class _Line(NamedTuple):
    text: Content
    block: Block


class Page(Canvas):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    ]

    def __init__(
        self, blocks: Iterable[Block] = (), *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._blocks = list(blocks)
        self._lines: list[_Line] = []
        self._subject: object = None

    @property
    def text(self) -> str:
        return "\n".join(line.plain for line, _ in self._lines)

    def show(self, blocks: Iterable[Block], subject: object = None) -> None:
        """Replace the blocks. The page scrolls back to the top only when its subject changes."""
        self._blocks = list(blocks)
        if subject != self._subject:
            self._subject = subject
            self.jump(0)
        self.fit()

    def fit(self) -> None:
        if self.size.width:
            self._lines = [
                _Line(line, block) for block in self._blocks for line in _wrapped(block, self.width - 1)
            ]
            self.set_length(len(self._lines))
            self.refresh()

    def action_page_down(self) -> None:
        self.jump(self.scroll_y + self.size.height)

    def action_page_up(self) -> None:
        self.jump(self.scroll_y - self.size.height)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (action := self._at(offset.y).block.action):
            await self.run_action(action)

    def render_line(self, y: int) -> Strip:
        line, block = self._at(y)
        return self.paint(line, block.style)

    def _at(self, y: int) -> _Line:
        index = y + self.scroll_offset.y
        return self._lines[index] if index < len(self._lines) else _Line(Content(), Block())


def _wrapped(block: Block, width: int) -> Iterator[Content]:
    if block.ruled:
        yield ruled(block.text, Content(), width)
    elif block.aside is not None:
        yield spread(block.lead + block.text, block.aside, width)
    else:
        indent = block.lead.cell_length
        margin = Content(" " * indent) if block.margin is None else block.margin
        for number, line in enumerate(block.text.wrap(max(width - indent, 4))):
            yield (margin if number else block.lead) + line
