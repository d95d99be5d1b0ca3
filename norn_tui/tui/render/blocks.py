"""The blocks that pages share."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content

from norn_tui.core.model.memory import Memory
from norn_tui.tui.keys import spelled
from norn_tui.tui.render.inline import MUTED, dispute, dot, gist, line
from norn_tui.tui.widgets.page import Block

GAP = Block()


def section(title: str, colour: str = MUTED) -> Iterator[Block]:
    yield GAP
    yield Block(line(title, f"bold {colour}"), ruled=True)


def remark(text: str, style: str = MUTED) -> Block:
    return Block(line(text, style, 2000))


def fact(name: str, value: str | Content) -> Block:
    text = line(value, width=2000) if isinstance(value, str) else value
    return Block(text, line(name, MUTED, 10).truncate(11, pad=True))


def mention(memory: Memory, aside: str = "", style: str = MUTED) -> Iterator[Block]:
    """Draw a memory as its title; a click goes to it."""
    visit = f"screen.visit({memory.id!r})"
    yield Block(gist(memory.title), dot(memory), aside=line(aside, style), action=visit)
    if memory.dispute:
        yield Block(dispute(memory), Content("  "))


def offer(binding: Binding, explanation: str = "") -> Block:
    """Draw a key and what it does; a click presses it."""
    first = binding.key.split(",")[0]
    cap = Content.styled(f" {spelled(first)} ", "bold $text-accent on $accent 14%") + " "
    return Block(Content(explanation or binding.tooltip), cap, action=f"app.simulate_key({first!r})")
