"""A risky memory, character for character: rendered Markdown could hide what an agent would read."""

from collections.abc import Iterator

from textual.content import Content

from norn_tui.model.memory import Memory
from norn_tui.tui.render.blocks import GAP
from norn_tui.tui.render.inline import MUTED, line
from norn_tui.tui.widgets.page import Block

_EXPOSED = "bold $text-error on $error 20%"
_NAMES = {"title": "Title", "when": "Cue"}


def page(memory: Memory) -> Iterator[Block]:
    """Draw why it waits, then every text of it that an agent would be given."""
    for risk in memory.risks:
        yield Block(exposed(str(risk)), line("unconfirmed", "bold $text-warning") + " ", Content("  "))
    yield GAP
    texts = [(key, memory.record[key]) for key in ("title", "content", "when") if key in memory.record]
    for field, text in dict.fromkeys([*texts, *((risk.field, risk.text) for risk in memory.risks)]):
        name = line(_NAMES.get(field, field.title()), f"bold {MUTED}", 20) + " "
        yield Block(exposed(text), Content() if field == "content" else name)


def exposed(text: str) -> Content:
    """Return a text with its invisible characters spelt out."""
    from norn_tui.screening.invisible import spelt_out

    parts = (Content.styled(part, _EXPOSED if is_hidden else "") for part, is_hidden in spelt_out(text))
    return Content("").join(parts)
