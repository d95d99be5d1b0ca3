"""The blocks that pages share."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content

from norn_tui.model.memory import Memory
from norn_tui.tui.keys import spelled
from norn_tui.tui.render.inline import MUTED, gist, kind_colour, line
from norn_tui.tui.widgets.page import Block

GAP = Block()


def section(title: str) -> Iterator[Block]:
    yield GAP
    yield Block(line(title, f"bold {MUTED}") + " ", ruled=True)


def remark(text: str, style: str = MUTED) -> Block:
    return Block(line(text, style, 2000))


def fact(name: str, value: str | Content) -> Block:
    text = line(value, width=2000) if isinstance(value, str) else value
    return Block(text, line(name, MUTED, 10).truncate(11, pad=True))


def mention(memory: Memory, aside: str = "", style: str = MUTED) -> Block:
    """Draw a memory on one line; a click goes to it."""
    dot = Content.styled("● ", kind_colour(memory.kind))
    return Block(gist(memory.content), dot, aside=line(aside, style), action=f"screen.visit({memory.id!r})")


def offer(binding: Binding, explanation: str = "") -> Block:
    """Draw a key and what it does; a click presses it."""
    first = binding.key.split(",")[0]
    cap = Content.styled(f" {spelled(first)} ", "bold $text-accent on $accent 14%") + " "
    return Block(Content(explanation or binding.tooltip), cap, action=f"app.simulate_key({first!r})")
