"""A pane of wrapped text, made of blocks."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from norn_tui.tui.widgets.canvas import Canvas, ruled, spread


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
