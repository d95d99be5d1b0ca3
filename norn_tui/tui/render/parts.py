"""The pieces of a line, and the blocks of a page, that every tab is drawn with."""

import re
from collections.abc import Iterable, Iterator, Sequence

from textual.binding import Binding
from textual.content import Content

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import in_columns, one_line, plural
from norn_tui.tui.keys import spelled
from norn_tui.tui.widgets.page import Block
from norn_tui.wording import word_for

MUTED = "$text-muted"
_KINDS = {
    "decision": "$text-primary",
    "architecture": "$text-primary",
    "convention": "$text-secondary",
    "preference": "$text-secondary",
    "bugfix": "$text-error",
    "discovery": "$text-accent",
    "procedure": "$text-success",
    "reference": "$text-success",
    "handoff": "$text-warning",
}
_STATES = {
    "unshared": "$text-accent",
    "conflict": "$text-error",
    "revived": "$text-error",
    "outdated": "$text-warning",
    "code-missing": "$text-error",
    "restatement": "$text-secondary",
    "proposed": "$text-primary",
    "offered": "$text-primary",
    "disputed": "$text-error",
    "held": "$text-error",
    "stale": MUTED,
    "unused": MUTED,
    "chat": "$text-primary",
    "expired": MUTED,
}


def line(text: str, style: str = "", width: int = 200) -> Content:
    """Return any text as one line that is safe to show."""
    return Content.styled(one_line(text, width), style)


def gist(text: str, style: str = "", width: int = 200) -> Content:
    """Return the start of a memory, without the marks of its Markdown."""
    return line(re.sub(r"^#+ |`+|(?<!\S)\*\*(\S.*?)\*\*", _unmarked, text[: 4 * width]), style, width)


def _unmarked(found: re.Match[str]) -> str:
    return (found[1] or "").replace("`", "")


def hint(key: str, label: str) -> Content:
    return Content.assemble((key, "bold $text-accent"), f" {label}")


def dotted(parts: Iterable[str]) -> Content:
    return line(" · ".join(filter(None, parts)), MUTED)


def kind(name: str) -> Content:
    return line(name, kind_colour(name), 20)


def kind_colour(name: str) -> str:
    return _KINDS.get(name, MUTED)


def dot(memory: Memory) -> Content:
    return Content.styled("● ", kind_colour(memory.kind))


def dispute(memory: Memory) -> Content:
    return line(f"Disputed by {memory.dispute}", "$text-error", 400)


def column(text: Content, width: int) -> Content:
    return " " + text.truncate(width, ellipsis=True, pad=True)


def state(name: str) -> Content:
    """Draw a flag, or a topic of the review, in its colour."""
    return line(word_for(name), _STATES.get(name, "$text-warning"))


def ago(moment: str) -> str:
    age = clock.age(moment)
    return {"now": "just now", "undated": "undated"}.get(age, f"{age} ago")


def writer(memory: Memory) -> str:
    return memory.agent or memory.author


def named(memories: Sequence[Memory]) -> str:
    """Name memories for a message: one by its title, several by their number."""
    if len(memories) != 1:
        return plural(len(memories), "memory")
    title = gist(memories[0].title).plain.removesuffix(".")
    return f"“{in_columns(title, 40)}”"


def gauge(share: float, width: int, colour: str = "$text-primary") -> Content:
    """Draw a bar that is filled to this share. Any share above 0 shows."""
    filled = min(max(round(share * width), 1), width) if share > 0 else 0
    return Content.assemble(("━" * filled, colour), ("─" * (width - filled), "$border-blurred"))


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
