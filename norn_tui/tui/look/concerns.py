"""An item of the review as a row, and as a page."""

from collections.abc import Iterator

from textual.content import Content

from norn_tui import clock
from norn_tui.model.memory import Memory
from norn_tui.operations.review import ReviewItem
from norn_tui.text import one_line, printable
from norn_tui.tui.look import diffs, memories
from norn_tui.tui.look.blocks import GAP, remark, section
from norn_tui.tui.look.words import MUTED, ago, dotted, gist, line, state, writer
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block


def row(concern: ReviewItem) -> Row:
    if concern.turn:
        about = line(f"you asked {concern.turn.client} to remember it", MUTED)
        return Row(line(concern.turn.request), state("chat"), about, line(clock.age(concern.turn.at), MUTED))
    if not concern.memories:
        return Row(line(concern.reason), state(concern.topic), line("a request for more rights", MUTED))
    first = concern.memories[0]
    return Row(gist(first.content), state(concern.topic), line(concern.reason, MUTED), line(first.age, MUTED))


def title(concern: ReviewItem) -> Content:
    return state(concern.topic) + (f": {one_line(concern.reason, 70)}" if concern.memories else "")


def page(concern: ReviewItem) -> Iterator[Block]:
    if len(concern.memories) == 2:
        yield from _side_by_side(*concern.memories)
    elif concern.difference:
        yield from diffs.change(concern.difference)
        if concern.difference.fields and "content" not in concern.difference.fields:
            yield from (GAP, *memories.body(concern.memories[0]))
        yield from (GAP, Block(_signature(concern.memories[0])))
    elif concern.memories:
        yield from memories.body(concern.memories[0])
        yield from (GAP, Block(_signature(concern.memories[0])))
    elif concern.turn:
        yield remark(f"You asked {concern.turn.client} to remember this, and no agent saved it:")
        yield from (GAP, Block(Content(printable(concern.turn.request))))
    else:
        yield remark(concern.reason, "")


def code(diff: str) -> Iterator[Block]:
    if diff:
        yield from section("The code")
        yield from diffs.code_change(diff)


def _side_by_side(newer: Memory, older: Memory) -> Iterator[Block]:
    left, right = diffs.marked(newer.content, older.content, (diffs.CONTESTED, diffs.CONTESTED))
    yield Block(_heading("Newer", newer), beside=_heading("Older", older))
    yield Block(left + "\n", beside=right + "\n")
    yield Block(_signature(newer), beside=_signature(older))


def _heading(side: str, memory: Memory) -> Content:
    return Content.assemble((side, "bold $text-primary"), (f"  {ago(memory.updated_at)}", MUTED))


def _signature(memory: Memory) -> Content:
    return dotted((memory.kind, memory.scope, writer(memory), *(f"#{tag}" for tag in memory.tags)))
