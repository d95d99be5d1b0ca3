"""What briefings and reminders share: which memories may be given unasked, and fitting them into a budget."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from norn_tui.core.agent_text.budget import excerpt, tokens
from norn_tui.core.agent_text.quoting import quote_briefly, request_to_check, title_line
from norn_tui.core.clients.table import dialect_of
from norn_tui.core.code.link import split_rows
from norn_tui.core.model.imported import is_as_imported
from norn_tui.core.model.memory import Filter, Memory
from norn_tui.core.text import plural
from norn_tui.features.briefing.handoffs import HANDOFFS
from norn_tui.features.memories.flags import flagged_rows, with_flags
from norn_tui.features.memories.links import narrowest_first
from norn_tui.features.memories.reach import Reach
from norn_tui.features.memories.reading import passing_rows
from norn_tui.session import Session

_MOST_FILES = 200
_MOST_NAMED = 3
_MOST_IN_FULL = 400
_FIRST_PICKS = 3
_CHARACTERS_PER_TOKEN_OF_BUDGET = 1.5  # So that no one memory takes much over a third.
_SHORTEST_CUT = 200


class Reader(NamedTuple):
    """What the agent has in its context already."""

    told: Container[str] = ()  # The `facts_told` of earlier deliveries.
    has_documents: bool = True  # The client's instruction files. A subagent may start without them.


NEW_READER = Reader()


class Item(NamedTuple):
    memory: Memory
    text: str
    is_title: bool = False  # The agent is to call `get` for the rest.

    @property
    def line(self) -> str:
        return title_line(self.memory) if self.is_title else quote_briefly(self.memory, self.text)

    def as_title(self) -> "Item":
        """Return the item as its title, unless that is all of it."""
        return (
            self if self.memory.title == self.memory.content else Item(self.memory, self.memory.title, True)
        )

    @property
    def fact(self) -> str:
        return _fact("title" if self.is_title else "text", self.memory)


Sections = dict[str, list[Item]]


class Delivery(NamedTuple):
    opening: list[str]
    sections: Sections
    omitted: int = 0  # Memories that belong here, but that there was no room for.
    closing: Sequence[str] = ()
    unconfirmed: Sequence[Memory] = ()  # Those that match, of which only the ids are given.
    situation: dict[str, Any] = {}  # noqa: RUF012 - for JSON: what a briefing's opening says in words

    @property
    def facts_told(self) -> list[str]:
        """Return what a `Reader` knows after this. A text implies its title."""
        items = [item for items in self.sections.values() for item in items]
        facts = {fact for item in items for fact in (item.fact, _fact("title", item.memory))}
        return sorted(facts | {_fact("id", memory) for memory in self.unconfirmed})

    def with_only(self, facts: Container[str]) -> "Delivery":
        kept = {key: [item for item in items if item.fact in facts] for key, items in self.sections.items()}
        return self._replace(sections={heading: items for heading, items in kept.items() if items})

    @property
    def text(self) -> str:
        return "\n".join([*self.opening, *lay_out(self.sections), *self.closing])

    def to_json(self) -> dict[str, Any]:
        memories = [
            item.memory.to_json() | {"content": item.text, "section": heading, "titleOnly": item.is_title}
            for heading, items in self.sections.items()
            for item in items
        ]
        return self.situation | {"memories": memories, "omitted": self.omitted, "text": self.text}


NOTHING = Delivery([], {})


def needless_rows(session: Session, reader: Reader) -> set[int]:
    """Return the rows that are never given unasked: expired, outdated, handoffs, or loaded by the client."""
    rows = flagged_rows(session, "expired") | flagged_rows(session, "outdated")
    rows.update(session.view.rows(HANDOFFS))
    client, view = session.actor.client, session.view
    if reader.has_documents and client and session.project and (documents := view.counts("source")):
        loaded = dialect_of(client).documents.loaded(session.project.root, documents)
        # A document does not have the corrections that were made to its memories.
        entries = view.entries(view.rows_with("source", loaded)) if loaded else ()
        rows.update(entry.row for entry in entries if is_as_imported(entry.record))
    return rows


def in_full(session: Session, where: Filter, withheld: set[int]) -> list[Item]:
    """Return the nearest and newest memories that pass a filter, each with its whole text."""
    rows = [row for row in passing_rows(session, where, "updated") if row not in withheld]
    memories = with_flags(
        session, sorted(session.view.entries(rows[:_MOST_IN_FULL]), key=Reach(session).distance)
    )
    return [Item(memory, memory.content) for memory in memories]


def on_files(session: Session, places: Sequence[str], withheld: set[int]) -> list[Item]:
    """Return the memories on these files or lines (`path:10-20`), the narrowest link first."""
    if not (places and session.project):
        return []
    root, places = session.project.root, places[:_MOST_FILES]
    files = tuple(dict.fromkeys(split_rows(place)[0] for place in places))
    rows = [row for row in passing_rows(session, Filter(files=files), "updated") if row not in withheld]
    entries = narrowest_first(session, session.view.entries(rows), places) if rows else []
    # Who has a document open needs no copy of it.
    in_hand = {root / file for file in files}
    entries = [entry for entry in entries if root / entry.record.get("source", "") not in in_hand]
    return [Item(memory, memory.content) for memory in with_flags(session, entries[:_MOST_IN_FULL])]


def unconfirmed_among(sections: Sections, reader: Reader) -> list[Memory]:
    """Return the memories that `select` leaves out until a person confirms them, if that is news."""
    found = {item.memory.id: item.memory for items in sections.values() for item in items}.values()
    return [each for each in found if "unconfirmed" in each.flags and _fact("id", each) not in reader.told]


def unconfirmed_notice(memories: list[Memory]) -> list[str]:
    """Return a line that says that these memories match, without a word of theirs."""
    if not memories:
        return []
    count = plural(len(memories), "matching memory")
    named = ", ".join(memory.short_id for memory in memories[:_MOST_NAMED])
    return [f"Left out as unconfirmed, waiting for the user's review in `norn`: {count} ({named})."]


def select(sections: Sections, budget: int, reader: Reader) -> tuple[Sections, list[Memory]]:
    """Return the items that are confirmed, new to the reader and fit; and the memories that did not fit.

    Each section's first few come before any section's rest, so that many pins cannot push out the task.
    """
    longest = max(int(budget * _CHARACTERS_PER_TOKEN_OF_BUDGET), _SHORTEST_CUT)
    queue = [
        (place, heading, item) for heading, items in sections.items() for place, item in enumerate(items)
    ]
    chosen: Sections = {heading: [] for heading in sections}
    seen, left_over = set(), []
    for _, heading, whole in sorted(queue, key=lambda queued: min(queued[0], _FIRST_PICKS)):
        if whole.memory.id in seen or "unconfirmed" in whole.memory.flags or whole.fact in reader.told:
            continue
        seen.add(whole.memory.id)
        item = whole._replace(text=excerpt(whole.text, None, longest))
        if (cost := tokens(f"{'' if chosen[heading] else heading}:\n{item.line}")) > budget:
            left_over.append(item.memory)
        else:
            chosen[heading].append(item)
            budget -= cost
    return {heading: items for heading, items in chosen.items() if items}, left_over


def lay_out(sections: Sections) -> list[str]:
    """Return the lines of the sections, and a request to check any memory whose code has changed."""
    lines = []
    for heading, items in sections.items():
        lines += [f"{heading}:", *(item.line for item in items)]
    texts = (item.memory for items in sections.values() for item in items if not item.is_title)
    return lines + request_to_check(texts)


def _fact(part: str, memory: Memory) -> str:
    """Name a part of a memory. After an edit it is another, so the memory is given again."""
    return f"{part} {memory.id} {memory.content}"
