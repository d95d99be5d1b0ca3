"""A scrolling surface that draws only the lines in view."""

from rich.segment import Segment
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
        self._fitted_to = self.size
        self.width = max(self.scrollable_content_region.width, 8)
        self.fit()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Resize to a new widget if anything reads its size before the next layout.
        if self._fitted_to != self.size:
            self.width = max(self.scrollable_content_region.width, 8)
            self.call_later(self._fit_if_resized)
        return super().render_lines(crop)

    def _fit_if_resized(self) -> None:
        if self._fitted_to != self.size:
            self.on_resize()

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
