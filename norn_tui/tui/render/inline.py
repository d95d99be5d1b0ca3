"""The small pieces of one line that every tab is drawn with."""

import re
from collections.abc import Iterable, Sequence

from textual.content import Content

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import one_line, plural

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
    return line(name, _STATES.get(name, "$text-warning"))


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
    return f"“{one_line(title, 40)}”"


def gauge(share: float, width: int, colour: str = "$text-primary") -> Content:
    """Draw a bar that is filled to this share. Any share above 0 shows."""
    filled = min(max(round(share * width), 1), width) if share > 0 else 0
    return Content.assemble(("━" * filled, colour), ("─" * (width - filled), "$border-blurred"))
