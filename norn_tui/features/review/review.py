"""Review for both fronts. The TUI calls `confirm_rows` and `drop_rows`; the command line finds the same
rows by id, in `confirm` and `drop`. Both end in `_answer`, which hands each row to its topic.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.model.change import Change
from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Memory, cleaned, matching, resolve
from norn_tui.core.model.record import Record, is_live, substance
from norn_tui.core.store.steps import IN_BULK
from norn_tui.features.memories.flags import read_back
from norn_tui.features.memories.lookup import find_entry
from norn_tui.features.memories.owners import by_owner, everywhere, owner_of
from norn_tui.features.memories.trust import as_shown, change_as_shown, memory_of
from norn_tui.features.review.changes import Writes, unanswered
from norn_tui.features.review.rows import Group, ReviewItem, ReviewRow, rows_for
from norn_tui.features.review.topics import (
    OF_EACH_PROJECT,
    PRESSING,
    TOPICS,
    Answer,
    topic_to_confirm,
    topic_to_drop,
    unchanged,
)
from norn_tui.features.sharing.export import export_here
from norn_tui.session import Session


class Answered(NamedTuple):
    done: list[ReviewRow]
    left: list[ReviewRow]  # They need a decision of their own, or have changed since they were seen.


def review(session: Session, topics: Collection[str] = ()) -> list[ReviewItem]:
    """Return what waits for a person, the most pressing first; or just the named topics."""
    wanted = [name for name in TOPICS if name in topics or not topics]
    return sorted(everywhere(session, _items, wanted), key=lambda item: wanted.index(item.topic))


def _items(session: Session, topics: list[str]) -> list[ReviewItem]:
    names = [name for name in topics if name in OF_EACH_PROJECT or not session.origin]
    found = (item for name in names for item in TOPICS[name].find(session))
    covers = session.actor.rights.covers
    items = [item for item in found if all(covers(memory.record, memory.scope) for memory in item.memories)]
    entries = session.view.by_ids(each.id for item in items for each in item.memories if each.origin)
    folders = {entry.id: entry.home.folder for entry in entries if entry.home}
    return [
        _item_as_shown(session, item._replace(folder=folders.get(item.key, session.folder))) for item in items
    ]


def review_rows(session: Session) -> list[ReviewRow]:
    """Return what needs review: the pressing rows, then the latest changes, then the other doubts."""
    return [row for row in rows_of(session, review(session)) if row.group.kind != "confirmed"]


def unshared_rows(session: Session) -> list[ReviewRow]:
    """Return the rows of all unshared changes, the confirmed ones among them."""
    rows = rows_of(session, review(session, {*PRESSING, "overruled", "unshared"}))
    return [row for row in rows if "unshared" in row.topics]


def rows_of(session: Session, items: list[ReviewItem]) -> list[ReviewRow]:
    """Fold items into one row for each memory, request or document, and put the rows into groups."""
    owners = by_owner(session, items, lambda _, item: item.folder)
    return _grouped([row for folder, own in owners.items() for row in session.run_at(folder, _rows, own)])


def _rows(session: Session, items: list[ReviewItem]) -> list[ReviewRow]:
    rows: dict[str, ReviewRow] = {}
    for item in items:
        memory = item.memories[0] if item.memories and item.topic != "outdated" else None
        row = rows.get(item.key) or ReviewRow(item.key, (), memory)
        rows[row.key] = row._replace(items=(*row.items, item))
    for item in items:  # A pair has one row, the newer memory's, unless the older waits anyway.
        if len(item.memories) == 2 and not item.subject and (older := rows.get(item.memories[1].id)):
            rows[older.key] = older._replace(items=(item, *older.items))
    for entry in session.view.by_ids(rows):
        row = rows[entry.id]
        assert row.memory
        memory = memory_of(session, entry, row.memory.flags, row.memory.dispute)
        rows[row.key] = row._replace(memory=memory, is_live=True)
    for row in [row for row in rows.values() if row.is_live and row.difference]:
        assert row.memory
        for old in row.memory.record.get("replaces", ()):  # A replacement is one row.
            if old in rows and not rows[old].is_live:
                rows[row.key] = row = row._replace(items=(*row.items, *rows.pop(old).items))
    writes = unanswered(session, [row.key for row in rows.values() if row.difference])
    return [row._replace(group=_group(row, writes.get(row.key))) for row in rows.values()]


def confirm_rows(session: Session, rows: Sequence[ReviewRow], shown: Sequence[Memory] = ()) -> Answered:
    """Say yes to rows. A risky text must be among the `shown`, and a request for rights must come alone."""

    def is_ready(row: ReviewRow) -> bool:
        return row.can_be_confirmed(shown) and (len(rows) == 1 or row.topics != ["access"])

    return _answer(session, rows, lambda row: topic_to_confirm(row).confirm if is_ready(row) else None)


def drop_rows(session: Session, rows: Sequence[ReviewRow]) -> Answered:
    """Say no to rows: take a change back, turn an offer or a request down, or else forget the memory."""
    return _answer(session, rows, lambda row: topic_to_drop(row).drop)


def confirm(session: Session, prefixes: Sequence[str]) -> list[Memory]:
    """Confirm the rows that these ids name, and any other live memory as it stands."""
    session.require_person()
    rows = _named(session, prefixes, is_drop=False)
    done = _answer(session, rows, lambda row: topic_to_confirm(row).confirm).done
    memories = [row.memory for row in done if row.memory]
    now = {memory.id: memory for memory in read_back(session, (memory.id for memory in memories))}
    return [now.get(memory.id, memory) for memory in memories]


def drop(session: Session, prefixes: Sequence[str]) -> list[str]:
    """Drop the rows that these ids name. Returns the ids concerned."""
    session.require_person()
    done = drop_rows(session, _named(session, prefixes, is_drop=True)).done
    return sorted({key for row in done for key in row.ids or [row.subject]})


def export_rows(
    session: Session, rows: Sequence[ReviewRow], held: Sequence[ReviewRow] = (), shown: Sequence[Memory] = ()
) -> list[Difference]:
    """Export rows that are still as a person saw them, and hold others. A risky text must be in `shown`."""
    session.require_person()
    ticked, unticked = by_owner(session, rows, _owner), by_owner(session, held, _owner)
    parts = ((at, ticked.get(at, []), unticked.get(at, [])) for at in ticked | unticked)
    return [
        change for at, *own in parts for change in session.run_at(at, _export_rows, own[0], own[1], shown)
    ]


def _export_rows(
    session: Session, rows: list[ReviewRow], held: list[ReviewRow], shown: Sequence[Memory]
) -> list[Difference]:
    current = {row.key for row, _ in unchanged(session, [*rows, *held])}
    ready = [row for row in rows if row.key in current and row.is_read(shown)]
    kept_back = {row.key for row in (*held, *rows)} - {row.key for row in ready}
    seen = {
        item.difference.id: _as_seen(item.difference.after)
        for row in ready
        for item in row.items
        if item.topic == "unshared" and item.difference
    }

    def is_as_seen(change: Change, theirs: Record | None) -> bool:
        return all(each["id"] in seen and _as_seen(each) == seen[each["id"]] for each in change.over(theirs))

    waiting = {item.key for item in _items(session, ["unshared"])}
    named = [row.key for row in ready if row.key in waiting]
    own = [memory for memory in shown if memory.id in current]
    return export_here(session, named, shown=own, without=[*waiting & kept_back & current], takes=is_as_seen)


def _as_seen(record: Record | None) -> Record | None:
    return substance(record) if is_live(record) else None


def _answer(
    session: Session, rows: Sequence[ReviewRow], choose: Callable[[ReviewRow], Answer | None]
) -> Answered:
    """Give each row its answer, if it has one. Since it is one call, all of them are one batch."""
    session.require_person()
    alike = defaultdict(list)
    for row in rows:
        if answer := choose(row):
            alike[_owner(session, row), answer.give].append(row)
    done = {row.key: row for (at, give), own in alike.items() for row in session.run_at(at, give, own)}
    return Answered([*done.values()], [row for row in rows if row.key not in done])


def _owner(session: Session, row: ReviewRow) -> str:
    return row.items[0].folder if row.items else owner_of(session, row.key)


def _named(session: Session, prefixes: Sequence[str], *, is_drop: bool) -> list[ReviewRow]:
    """Return the rows that ids, or documents' paths, name. A memory without one can still be confirmed."""
    if not prefixes:
        raise InputError("No id was given.")
    rows = rows_of(session, review(session))
    offers = {row.key.partition(" ")[2]: row for row in rows if row.topics == ["outdated"]}
    offers |= {row.subject: row for row in reversed(rows) if row.subject}  # This project's come first.
    own = {key: row for row in rows if not row.subject for key in row.ids}
    if not is_drop:  # To confirm a live memory is to keep it as it stands, whatever is offered for it.
        for entry in session.view.by_ids(offers):
            del offers[entry.id]
    known = own | offers

    def row_named(prefix: str) -> ReviewRow:
        key = prefix
        if prefix not in known and matching(prefix, known):
            live = (each.id for each in session.view.starting_with(cleaned(prefix)))
            key = resolve(prefix, {*known, *live})
        if key in known:
            return known[key]
        (row,) = rows_for([memory_of(session, find_entry(session, prefix))], rows)
        if is_drop and not row.items:
            raise NotFoundError(
                f"The memory {prefix} has no unshared change in this checkout, and needs no review.",
                f"`norn forget {prefix}` forgets it.",
            )
        return row

    return [*{row.key: row for row in map(row_named, prefixes)}.values()]


def _item_as_shown(session: Session, item: ReviewItem) -> ReviewItem:
    return item._replace(
        memories=tuple(as_shown(session, memory) for memory in item.memories),
        difference=item.difference and change_as_shown(session, item.difference),
    )


def _grouped(rows: list[ReviewRow]) -> list[ReviewRow]:
    members: dict[Group, list[ReviewRow]] = {}
    latest: dict[Group, str] = {}
    for row in rows:
        members.setdefault(timeless := row.group._replace(at=""), []).append(row)
        latest[timeless] = max(row.group.at, latest.get(timeless, ""))
    grouped = []
    for group in sorted(members, key=lambda each: (each.kind == "pressing", latest[each]), reverse=True):
        if latest[group]:  # In the order of writing.
            members[group].sort(key=lambda row: row.memory.created_at if row.memory else "")
        grouped += [row._replace(group=group._replace(at=latest[group])) for row in members[group]]
    return grouped


def _group(row: ReviewRow, writes: Writes | None) -> Group:
    if PRESSING.keys() & row.topics:
        return Group("pressing")
    if writes is None:
        return Group(next((topic for topic in row.topics if topic != "unshared"), "confirmed"))
    step = writes.steps[-1]
    if step.action in IN_BULK:
        return Group(step.action, step.batch, step.agent, step.at)
    agent = step.agent or (step.after or {}).get("agent", "")  # An adopted memory's own steps stayed behind.
    # An agent on the command line has no conversation, so its day stands in for one.
    return Group("conversation", step.conversation or step.at.partition("T")[0], agent, step.at)
