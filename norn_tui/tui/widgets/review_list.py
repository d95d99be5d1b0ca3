"""Drawing Review: its rows, the headings of their groups, and the card of the row under the cursor."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from textual.content import Content

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import printable
from norn_tui.features.review.rows import Group, ReviewItem, ReviewRow
from norn_tui.features.review.topics import TOPICS, topic_to_confirm, topic_to_drop
from norn_tui.tui import keys
from norn_tui.tui.render import diffs, memories
from norn_tui.tui.render.parts import (
    GAP,
    MUTED,
    ago,
    column,
    dotted,
    gist,
    kind,
    line,
    mention,
    offer,
    remark,
    section,
    state,
    writer,
)
from norn_tui.tui.widgets.item_list import Heading, ItemList, Row
from norn_tui.tui.widgets.page import Block

_MOST_OUTDATED = 20
_GROUPS = {
    "pressing": "Risky, disputed or held",
    "confirmed": "Confirmed, or by you",
    "conversation": "Conversation with {}",
    "seed": "Seeded by {}",
    "tidy": "Tidied by {}",
    "import": "Imported by {}",
}
_SIGNS = {
    "added": ("+ ", "$text-success"),
    "restored": ("+ ", "$text-success"),
    "edited": ("~ ", "$text-accent"),
    "forgotten": ("- ", "$text-error"),
}
_OTHERS = {"conflict": "Contradicts", "restatement": "Duplicates", "source-changed": "The source now says"}


def list_row(row: ReviewRow) -> Row:
    reasons = Content(" ").join(state(topic) for topic in row.topics if topic != "unshared")
    if (memory := row.memory) is None:
        return Row(line("·", MUTED) + " " + line(row.items[0].text or row.items[0].reason), aside=reasons)
    sign = _SIGNS[row.difference.action] if row.difference else ("· ", MUTED)
    text = Content.assemble(sign, gist(memory.title))
    aside = Content(" ").join(filter(None, (memories.origin(memory), reasons)))
    return Row(text, aside=aside, columns=lambda: " " + column(kind(memory.kind), 12))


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
    if (memory := row.memory) is None:
        yield from _without_memory(row.items[0])
        return
    # The text itself says that it is unshared, or why it is risky.
    reasons = [item for item in row.items if item.topic not in ("unshared", "unconfirmed")]
    for item in reasons:
        is_replacement = item.topic == "overruled" and row.other(item)
        reason = "an agent put this in place of the memory below" if is_replacement else item.reason
        yield memories.concern(item.topic, reason)
    if reasons and not memory.risks:
        yield GAP
    yield from _text(row, memory, whole=whole)
    for other in row.others(*row.topics):
        yield from _other(memory, other, next(name for name in row.topics if other in row.others(name)))


def pair(own: Memory, rival: Memory) -> Iterator[Block]:
    """Draw two texts, with the words in which they differ marked."""
    texts = diffs.marked(own.content, rival.content, (diffs.CONTESTED, diffs.CONTESTED))
    for name, memory, text in zip(("This one", "The other"), (own, rival), texts, strict=True):
        yield Block(line(name, "bold $text-primary"), aside=dotted((writer(memory), ago(memory.updated_at))))
        yield from (Block(text), GAP)


def choices(row: ReviewRow) -> Iterator[Block]:
    yield from section("Decide")
    yield offer(keys.CONFIRM, topic_to_confirm(row).confirm.effect)
    yield offer(keys.DROP, topic_to_drop(row).drop.effect)


def _group_title(group: Group) -> str:
    return (_GROUPS.get(group.kind) or TOPICS[group.kind].heading).format(group.agent or "you")


def _without_memory(item: ReviewItem) -> Iterator[Block]:
    if item.text:
        yield remark("You asked an agent to remember this, and none saved it:")
        yield from (GAP, Block(Content(printable(item.text))))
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


def _other(memory: Memory, other: Memory, topic: str) -> Iterator[Block]:
    is_rival = topic == "conflict"
    yield from section(_OTHERS.get(topic, "Replaces"), "$text-error" if is_rival else MUTED)
    about = " · ".join(filter(None, (writer(other), clock.age(other.updated_at))))
    marked = diffs.marked(memory.content, other.content, ("", diffs.CONTESTED if is_rival else ""))[1]
    if "title" in other.record or other.dispute:
        yield from mention(other, about)
        yield Block(marked, Content("  "))
    else:
        yield from (Block(marked), remark(about))


class ReviewList(ItemList[ReviewRow]):
    def __init__(self) -> None:
        super().__init__(list_row, lambda row: row.key)
        self.empty = "Looking…"

    @property
    def memory(self) -> Memory | None:
        """The memory under the cursor, unless its row is about a request or a text that is gone."""
        return self.current.memory if self.current and self.current.is_live else None

    @property
    def chosen_ids(self) -> list[str]:
        return [row.key for row in self.chosen if row.is_live]
