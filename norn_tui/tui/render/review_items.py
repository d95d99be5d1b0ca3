"""An item of the review as a row, and as a page."""

from collections.abc import Iterator

from textual.content import Content

from norn_tui import clock
from norn_tui.model.memory import Memory
from norn_tui.operations.review import ReviewItem
from norn_tui.text import one_line, printable
from norn_tui.tui.render import diffs, memories
from norn_tui.tui.render.blocks import GAP, remark, section
from norn_tui.tui.render.inline import MUTED, ago, dotted, gist, line, state, writer
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block


def row(item: ReviewItem) -> Row:
    if item.turn:
        about = line(f"you asked {item.turn.client} to remember it", MUTED)
        return Row(line(item.turn.request), state("chat"), about, line(clock.age(item.turn.at), MUTED))
    if item.document:
        return Row(line(item.reason), state(item.topic), line("import the document again", MUTED))
    if not item.memories:
        return Row(line(item.reason), state(item.topic), line("a request for more rights", MUTED))
    first = item.memories[0]
    return Row(gist(first.content), state(item.topic), line(item.reason, MUTED), line(first.age, MUTED))


def title(item: ReviewItem) -> Content:
    return state(item.topic) + (f": {one_line(item.reason, 70)}" if item.memories else "")


def page(item: ReviewItem) -> Iterator[Block]:
    if item.document:
        yield remark(item.reason, "")
        yield from (block for memory in item.memories for block in (GAP, *memories.body(memory)))
    elif len(item.memories) == 2:
        yield from _side_by_side(*item.memories)
    elif item.difference:
        yield from diffs.change(item.difference)
        if item.difference.fields and "content" not in item.difference.fields:
            yield from (GAP, *memories.body(item.memories[0]))
        yield from (GAP, Block(_signature(item.memories[0])))
    elif item.memories:
        yield from memories.body(item.memories[0])
        yield from _risks(item.memories[0])
        yield from (GAP, Block(_signature(item.memories[0])))
    elif item.turn:
        yield remark(f"You asked {item.turn.client} to remember this, and no agent saved it:")
        yield from (GAP, Block(Content(printable(item.turn.request))))
    else:
        yield remark(item.reason, "")


def code(diff: str) -> Iterator[Block]:
    if diff:
        yield from section("The code")
        yield from diffs.code_change(diff)


def _risks(memory: Memory) -> Iterator[Block]:
    """Show each risky text as agents would get it: rendered Markdown hides comments and links' targets."""
    for risk in memory.risks:
        yield from section(f"{risk._replace(excerpt='')}".capitalize())
        yield Block(Content(printable(risk.text)))


def _side_by_side(newer: Memory, older: Memory) -> Iterator[Block]:
    left, right = diffs.marked(newer.content, older.content, (diffs.CONTESTED, diffs.CONTESTED))
    yield Block(_heading("Newer", newer), beside=_heading("Older", older))
    yield Block(left + "\n", beside=right + "\n")
    yield Block(_signature(newer), beside=_signature(older))


def _heading(side: str, memory: Memory) -> Content:
    return Content.assemble((side, "bold $text-primary"), (f"  {ago(memory.updated_at)}", MUTED))


def _signature(memory: Memory) -> Content:
    return dotted((memory.kind, memory.scope, writer(memory), *(f"#{tag}" for tag in memory.tags)))
