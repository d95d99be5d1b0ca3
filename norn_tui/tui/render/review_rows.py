"""A row of Review, the headings of its groups, and its card."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from textual.content import Content

from norn_tui import clock
from norn_tui.model.memory import Memory
from norn_tui.operations.review import ReviewItem
from norn_tui.operations.review_rows import Concern, Group, ReviewRow
from norn_tui.text import printable
from norn_tui.tui import keys
from norn_tui.tui.render import diffs, memories
from norn_tui.tui.render.blocks import GAP, mention, offer, remark, section
from norn_tui.tui.render.inline import MUTED, ago, column, dotted, gist, kind, line, state, writer
from norn_tui.tui.widgets.item_list import Heading, Row
from norn_tui.tui.widgets.page import Block

_MOST_OUTDATED = 20
_GROUPS = {
    "pressing": "Risky or disputed",
    "accepted": "Accepted",
    "own": "By you",
    "conversation": "Conversation with {}",
    "seed": "Seeded by {}",
    "tidy": "Tidied by {}",
    "import": "Imported by {}",
    "offered": "Dropped by git",
    "outdated": "Documents that have changed",
    "code-changed": "Their code has changed",
    "code-missing": "Their code is gone",
    "restatement": "Said twice",
    "stale": "Not used for a long time",
    "chat": "Asked for in a chat",
}
_SIGNS = {
    "added": ("+ ", "$text-success"),
    "restored": ("+ ", "$text-success"),
    "edited": ("~ ", "$text-accent"),
    "forgotten": ("- ", "$text-error"),
}
_OTHERS = {
    "conflict": "Contradicts",
    "restatement": "Repeats",
    "overruled": "Replaces",
    "unshared": "Replaces",
}
# What accepting and dropping do, by the first of a row's topics that is listed.
_ACCEPTING = {
    "access": "Grant these rights",
    "chat": "Save it as a private memory",
    "outdated": "Import the document again",
    "offered": "Take it back",
    "unconfirmed": "Read it whole, and confirm it",
    "conflict": "Choose which is right",
    "restatement": "Keep both",
    "overruled": "Let the agent's change stand",
    "unshared": "Accept it, for the next export",
}
_DROPPING = {
    "access": "Deny the request",
    "chat": "Dismiss it",
    "outdated": "Forget what it no longer says",
    "offered": "Let it go",
    "overruled": "Bring back what the agent changed",
    "unshared": "Drop the change",
}


def list_row(row: ReviewRow) -> Row:
    reasons = Content(" ").join(state(topic) for topic in row.topics if topic != "unshared")
    if (memory := row.memory) is None:
        assert row.item
        turn = row.item.turn
        return Row(line("·", MUTED) + " " + line(turn.request if turn else row.item.reason), aside=reasons)
    sign = _SIGNS[row.difference.action] if row.difference else ("· ", MUTED)
    text = Content.assemble(sign, gist(memory.title))
    return Row(text, aside=reasons, columns=lambda: " " + column(kind(memory.kind), 12))


def headings(rows: Sequence[ReviewRow]) -> list[Heading]:
    found, above = [], 0
    for group, members in groupby(row.group for row in rows):
        count = sum(1 for _ in members)
        title = line(
            _group_title(group), "bold $text-error" if group.kind == "pressing" else "bold $text-primary"
        )
        found.append(Heading(above, title, dotted((group.at and ago(group.at), f"{count:,}"))))
        above += count
    return found


def title(row: ReviewRow) -> Content:
    if row.memory is None:
        return state(row.topics[0])
    return memories.title(row.memory) + (f" {row.difference.action}" if row.difference else "")


def card(row: ReviewRow, *, whole: bool = False) -> Iterator[Block]:
    """Draw why a row waits, its text or its change, and the other memories that its reasons name."""
    if row.item:
        yield from _without_memory(row.item)
    elif memory := row.memory:
        # The text itself says that it is unshared, or why it is risky.
        reasons = [each for each in row.concerns if each.topic not in ("unshared", "unconfirmed")]
        yield from (memories.concern(each.topic, _reason(each)) for each in reasons)
        if reasons and not memory.risks:
            yield GAP
        yield from _text(row, memory, whole=whole)
        others = {each.other.id: each for each in reversed(row.concerns) if each.other}
        for concern in reversed(others.values()):
            yield from _other(memory, concern)


def pair(own: Memory, rival: Memory) -> Iterator[Block]:
    """Draw two texts, with the words in which they differ marked."""
    texts = diffs.marked(own.content, rival.content, (diffs.CONTESTED, diffs.CONTESTED))
    for name, memory, text in zip(("This one", "The other"), (own, rival), texts, strict=True):
        yield Block(line(name, "bold $text-primary"), aside=dotted((writer(memory), ago(memory.updated_at))))
        yield from (Block(text), GAP)


def code(diff: str) -> Iterator[Block]:
    if diff:
        yield from section("The code")
        yield from diffs.code_change(diff)


def choices(row: ReviewRow) -> Iterator[Block]:
    def effect(effects: dict[str, str], otherwise: str) -> str:
        return next((effects[topic] for topic in effects if topic in row.topics), otherwise)

    yield from section("Decide")
    yield offer(keys.ACCEPT, effect(_ACCEPTING, "Confirm that it is right as it stands"))
    yield offer(keys.DROP, effect(_DROPPING, "Forget it"))


def _reason(concern: Concern) -> str:
    is_replacement = concern.topic == "overruled" and concern.other is not None
    return "an agent put this in place of the memory below" if is_replacement else concern.reason


def _group_title(group: Group) -> str:
    title = _GROUPS.get(group.kind, group.kind.capitalize())
    return title.format(group.agent or "you")


def _without_memory(item: ReviewItem) -> Iterator[Block]:
    if item.turn:
        yield remark(f"You asked {item.turn.client} to remember this, and no agent saved it:")
        yield from (GAP, Block(Content(printable(item.turn.request))))
        return
    yield remark(item.reason, "")
    if item.memories:
        yield from section("The document no longer says")
        yield from memories.excerpts(item.memories[:_MOST_OUTDATED])


def _text(row: ReviewRow, memory: Memory, *, whole: bool) -> Iterator[Block]:
    change = row.difference
    is_new_text = change is not None and (change.action == "forgotten" or "content" in change.fields)
    if memory.risks or not (is_new_text or row.rivals):
        yield from memories.body(memory, whole=whole)
    else:
        yield from memories.headline(memory)
        if not is_new_text:
            yield Block(diffs.marked(memory.content, row.rivals[0].content, (diffs.CONTESTED, ""))[0])
            yield from memories.cue(memory)
    if change and (is_new_text or change.fields):
        yield from diffs.change(change)
    if change and "content" in change.fields and "when" not in change.fields and not memory.risks:
        yield from memories.cue(memory)  # It may no longer fit the new text.


def _other(memory: Memory, concern: Concern) -> Iterator[Block]:
    other = concern.other
    assert other
    is_rival = concern.topic == "conflict"
    yield from section(_OTHERS[concern.topic], "$text-error" if is_rival else MUTED)
    about = " · ".join(filter(None, (writer(other), clock.age(other.updated_at))))
    marked = diffs.marked(memory.content, other.content, ("", diffs.CONTESTED if is_rival else ""))[1]
    if "title" in other.record or other.dispute:
        yield from mention(other, about)
        yield Block(marked, Content("  "))
    else:
        yield from (Block(marked), remark(about))
