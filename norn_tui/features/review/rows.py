"""What Review is made of: items, each one reason to look; rows, each all the items on one thing; groups."""

import posixpath
from collections.abc import Collection
from typing import Any, NamedTuple

from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Memory


class ReviewItem(NamedTuple):
    topic: str
    memories: tuple[Memory, ...]  # Of a pair, the newer comes first.
    reason: str
    difference: Difference | None = None
    subject: str = ""  # Where it is not about a memory as it stands here: the id of a request, or a path.
    text: str = ""  # What a person asked for in a chat.
    folder: str = ""  # Of the project that answers for it.

    @property
    def key(self) -> str:
        return (
            f"{self.topic} {posixpath.join(self.folder, self.subject)}"
            if self.subject
            else self.memories[0].id
        )

    def to_json(self) -> dict[str, Any]:
        memories = [each.to_json() for each in self.memories]
        return {"topic": self.topic, "reason": self.reason, "memories": memories}


class Group(NamedTuple):
    """Rows that belong together."""

    kind: str  # "pressing", "confirmed", "conversation", one of `IN_BULK`, or else a topic.
    key: str = ""  # Tells groups of one kind apart.
    agent: str = ""
    at: str = ""  # Of its latest write.


class ReviewRow(NamedTuple):
    key: str  # A memory's id, where the row is about one.
    items: tuple[ReviewItem, ...] = ()
    memory: Memory | None = None
    is_live: bool = False  # Whether the memory is there now.
    group: Group = Group("confirmed")

    @property
    def topics(self) -> list[str]:
        return [*dict.fromkeys(item.topic for item in self.items)]

    @property
    def subject(self) -> str:
        """The request, offer or document that it is about; empty if it is about a memory here."""
        return self.items[0].subject if self.items else ""

    @property
    def difference(self) -> Difference | None:
        return next((item.difference for item in self.items if item.difference), None)

    @property
    def is_risky(self) -> bool:
        return bool(self.memory and self.memory.risks)

    @property
    def rivals(self) -> list[Memory]:
        return self.others("conflict")

    @property
    def ids(self) -> list[str]:
        """The memories that its change touches: its own, and those that it has replaced."""
        return [each.id for each in (self.memory, *self.others("overruled", "unshared")) if each]

    def other(self, item: ReviewItem) -> Memory | None:
        """Return the memory that one of its items says it contradicts, repeats or has replaced."""
        own = self.memory
        return next((each for each in item.memories if own and each.id != own.id), None)

    def others(self, *topics: str) -> list[Memory]:
        named = (self.other(item) for item in self.items if item.topic in topics)
        return [*{other.id: other for other in named if other}.values()]

    def is_read(self, shown: Collection[Memory]) -> bool:
        """Tell whether it holds no risky text, or one that a person has been `shown` and has agreed to."""
        return not self.is_risky or self.memory in shown

    def can_be_confirmed(self, shown: Collection[Memory]) -> bool:
        """Tell whether a plain yes will do. It confirms a risky text, but never settles a conflict."""
        return self.is_read(shown) and (self.is_risky or not self.rivals)


def rows_for(memories: list[Memory], waiting: list[ReviewRow]) -> list[ReviewRow]:
    """Return a row for each memory: its own among those that wait, or else one with just its conflicts."""
    own = {row.key: row for row in waiting if row.is_live}
    conflicts = [item for row in waiting for item in row.items if item.topic == "conflict"]

    def row_for(memory: Memory) -> ReviewRow:
        items = (item for item in conflicts if memory.id in (each.id for each in item.memories))
        return own.get(memory.id) or ReviewRow(memory.id, (*items,), is_live=True)

    return [row_for(memory)._replace(memory=memory) for memory in memories]
