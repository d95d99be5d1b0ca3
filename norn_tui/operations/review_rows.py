"""Review as a person works through it: one row for each memory, with all its reasons, in groups."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from norn_tui import clock
from norn_tui.model.difference import Difference
from norn_tui.model.memory import Memory
from norn_tui.operations.review import ReviewItem, review
from norn_tui.operations.trust import memory_of
from norn_tui.session import Session
from norn_tui.store.steps import IN_BULK, Origin

_PRESSING = {"access", "conflict", "revived", "disputed", "unconfirmed"}
_PAIRS = ("conflict", "restatement")
_CHANGES = ("overruled", "unshared")
_DECISIONS = ("accept", "confirm", "settle", "drop", "move")


class Group(NamedTuple):
    """Rows that belong together."""

    kind: str  # "pressing", "accepted", "own", "conversation", one of `IN_BULK`, or else a topic.
    key: str = ""  # Tells groups of one kind apart.
    agent: str = ""
    at: str = ""  # Of its latest write.

    @property
    def is_approved(self) -> bool:
        """Whether a person has accepted its changes, or made them."""
        return self.kind != "pressing" and not self.agent


class Concern(NamedTuple):
    """One reason why a row waits."""

    topic: str
    reason: str
    other: Memory | None = None  # That it contradicts, repeats or has replaced.


class ReviewRow(NamedTuple):
    key: str  # A memory's id, where the row is about one.
    memory: Memory | None = None
    concerns: tuple[Concern, ...] = ()
    group: Group = Group("own")
    difference: Difference | None = None
    is_live: bool = False  # Whether the memory is there now.
    item: ReviewItem | None = None  # For a request, a chat or a document.

    @property
    def topics(self) -> list[str]:
        return [*dict.fromkeys(concern.topic for concern in self.concerns)]

    def others(self, *topics: str) -> list[Memory]:
        named = (each.other for each in self.concerns if each.topic in topics)
        return [*{other.id: other for other in named if other}.values()]

    @property
    def rivals(self) -> list[Memory]:
        return self.others("conflict")

    @property
    def ids(self) -> list[str]:
        """The memories that its change touches: its own, and those that it has replaced."""
        return [each.id for each in (self.memory, *self.others(*_CHANGES)) if each]

    @property
    def is_risky(self) -> bool:
        return bool(self.memory and self.memory.risks)

    def is_read(self, shown: Collection[Memory]) -> bool:
        """Tell whether it holds no risky text, or one that a person has been `shown` and has agreed to."""
        return not self.is_risky or self.memory in shown

    def can_be_accepted(self, shown: Collection[Memory]) -> bool:
        """Tell whether a plain yes will do. It confirms a risky text, but never settles a conflict."""
        return self.is_read(shown) and (self.is_risky or not self.rivals)


def review_rows(session: Session) -> list[ReviewRow]:
    """Return what waits for a person: the pressing rows, then the latest changes, then the other doubts."""
    rows = _grouped(session, _rows(session, review(session)))
    return [row for row in rows if row.group.kind != "accepted"]


def unshared_rows(session: Session) -> list[ReviewRow]:
    """Return the rows of all that an export would write, the accepted ones among them."""
    rows = _rows(session, review(session, _PRESSING | {*_CHANGES}))
    return _grouped(session, [row for row in rows if "unshared" in row.topics])


def unreviewed_ids(session: Session, items: list[ReviewItem]) -> list[str]:
    """Return, given all review items, the unshared changes that `x` in the TUI would leave unticked."""
    rows = _grouped(session, [row for row in _rows(session, items) if "unshared" in row.topics])
    return [key for row in rows if not row.group.is_approved for key in row.ids]


def rows_for(memories: list[Memory], waiting: list[ReviewRow]) -> list[ReviewRow]:
    """Return a row for each memory: its own among those that wait, or else one with just its conflicts."""
    own = {row.key: row for row in waiting if row.is_live}
    contested: dict[str, list[Concern]] = {}
    for row in waiting:
        for concern in (each for each in row.concerns if each.topic == "conflict"):
            assert concern.other
            contested.setdefault(concern.other.id, []).append(concern._replace(other=row.memory))
    return [
        own[memory.id]._replace(memory=memory)
        if memory.id in own
        else ReviewRow(memory.id, memory, (*contested.get(memory.id, ()),), is_live=True)
        for memory in memories
    ]


def _rows(session: Session, items: list[ReviewItem]) -> list[ReviewRow]:
    rows: dict[str, ReviewRow] = {}
    for item in items:
        key = _key(item)
        is_about_memory = bool(item.memories) and not item.document
        blank = ReviewRow(key, item.memories[0]) if is_about_memory else ReviewRow(key, item=item)
        row = rows.get(key, blank)
        concern = Concern(item.topic, item.reason, item.memories[1] if item.topic in _PAIRS else None)
        rows[key] = row._replace(
            concerns=(*row.concerns, concern), difference=row.difference or item.difference
        )
    for item in items:  # A pair has one row, the newer memory's, unless the older waits anyway.
        if item.topic in _PAIRS and (older := rows.get(item.memories[1].id)):
            concern = Concern(item.topic, item.reason, item.memories[0])
            rows[older.key] = older._replace(concerns=(concern, *older.concerns))
    for entry in session.view.by_ids(rows):
        row = rows[entry.id]
        assert row.memory
        rows[row.key] = row._replace(
            memory=memory_of(session, entry, row.memory.flags, row.memory.dispute), is_live=True
        )
    _join_replacements(rows)
    return [*rows.values()]


def _key(item: ReviewItem) -> str:
    if item.request:
        return f"access {item.request.id}"
    if item.turn:
        return f"chat {item.turn.id}"
    if item.document:
        return f"document {item.document}"
    return f"offered {item.memories[0].id}" if item.topic == "offered" else item.memories[0].id


def _join_replacements(rows: dict[str, ReviewRow]) -> None:
    """Make a replacement one row, though it changes two memories."""
    for key, row in [*rows.items()]:
        replaced = row.memory.record.get("replaces", ()) if row.memory and row.difference else ()
        for old in (rows[each] for each in replaced if row.is_live and each in rows):
            if not old.is_live:
                concerns = (each._replace(other=old.memory) for each in rows.pop(old.key).concerns)
                rows[key] = rows[key]._replace(concerns=(*rows[key].concerns, *concerns))


def _grouped(session: Session, rows: list[ReviewRow]) -> list[ReviewRow]:
    changed = [row.key for row in rows if row.difference]
    writes: dict[str, list[Origin]] = {}
    for journal in session.stores.journals:
        writes = journal.steps.writes(changed) | writes
    members: dict[Group, list[ReviewRow]] = {}
    latest: dict[Group, str] = {}
    for row in rows:
        group = _group(row, writes.get(row.key, []))
        members.setdefault(timeless := group._replace(at=""), []).append(row)
        latest[timeless] = max(group.at, latest.get(timeless, ""))
    in_order = sorted(members, key=lambda group: (group.kind == "pressing", latest[group]), reverse=True)
    dated = {group: group._replace(at=latest[group]) for group in in_order}
    return [row._replace(group=dated[group]) for group in dated for row in _as_written(group, members[group])]


def _group(row: ReviewRow, writes: list[Origin]) -> Group:
    topics = row.topics
    if not _PRESSING.isdisjoint(topics):
        return Group("pressing")
    doubts = [topic for topic in topics if topic != "unshared"]
    if (writes and _is_a_decision(writes[-1])) or set(_CHANGES).isdisjoint(topics):
        return Group(doubts[0] if doubts else "accepted")
    if (origin := _author(row, writes)) is None:
        return Group("own", at=writes[-1].at if writes else clock.UNDATED)
    if origin.action in IN_BULK:
        return Group(origin.action, origin.batch, origin.agent, origin.at)
    # An agent on the command line has no conversation, so its day stands in for one.
    return Group("conversation", origin.conversation or origin.at.partition("T")[0], origin.agent, origin.at)


def _is_a_decision(write: Origin) -> bool:
    """Tell whether a person has seen what this write left. A text that a drop brings back is unseen."""
    return not write.agent and write.action in _DECISIONS and not (write.action == "drop" and write.version)


def _author(row: ReviewRow, writes: list[Origin]) -> Origin | None:
    """Return the latest write by an agent or an import that the row's change holds. A touch-up keeps it."""
    before = row.difference.before if row.difference else None
    for write in reversed(writes):
        if before and write.version and write.version <= before["updatedAt"]:
            break
        if write.agent or write.action in IN_BULK:
            return write
        if write.action == "adopt" and row.memory and row.memory.agent:  # Its steps stayed behind.
            return write._replace(agent=row.memory.agent)
    return None


def _as_written(group: Group, rows: list[ReviewRow]) -> Iterable[ReviewRow]:
    if group.kind not in ("own", "conversation", *IN_BULK):
        return rows
    return sorted(rows, key=lambda row: row.memory.created_at if row.memory else "")
