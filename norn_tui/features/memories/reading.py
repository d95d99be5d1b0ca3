"""Reading memories by id, by filter and by the page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from norn_tui.core.agent_text.budget import Budget
from norn_tui.core.errors import InputError, NotFoundError
from norn_tui.core.model.memory import EVERYTHING, FLAGS, MARKS, SCOPES, Filter, Memory, choose, cleaned
from norn_tui.core.store.activity import Event, Usage
from norn_tui.core.store.view import SORTS
from norn_tui.features.memories.flags import flagged_rows, with_flags
from norn_tui.features.memories.lookup import find_entry
from norn_tui.features.memories.trust import memory_of
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.core.language.periods import Period

_LEAST_USED = "unused"  # The least used first; of those, the most often shown.
_MOST_OPENED = 50


def passing_rows(session: Session, where: Filter = EVERYTHING, sort: str = "") -> list[int]:
    """Return the view's rows that pass the filter and the actor's rights."""
    filters, among = (where, session.actor.rights.filter), _among(session, where)
    if (order := sort and choose("sort order", sort, (*SORTS, _LEAST_USED))) != _LEAST_USED:
        return session.view.rows(*filters, among=among, sort=order)
    usage = session.stores.activity.usage()
    rank = {
        entry.row: (usage[entry.id].uses, -usage[entry.id].recalls) for entry in session.view.by_ids(usage)
    }
    oldest_first = session.view.rows(*filters, among=among, sort="oldest")
    return sorted(oldest_first, key=lambda row: rank.get(row, (0, 0)))


def searchable_rows(session: Session, where: Filter = EVERYTHING) -> list[int] | None:
    """Return the rows that a search may give, or None if it may give all."""
    return None if where == session.actor.rights.filter == EVERYTHING else passing_rows(session, where)


def rows_of_period(
    session: Session, period: "Period", allowed: list[int] | None, without: set[int]
) -> list[int]:
    """Return the rows of a period: the kinds that were asked for, then the rest; the newest first."""
    rows = set(every := session.view.rows_between(period.start, period.end)) - without
    if allowed is not None:
        rows.intersection_update(allowed)
    asked = set(session.view.rows(Filter(kinds=tuple(period.kinds)), among=rows))
    return sorted((row for row in every if row in rows), key=lambda row: row not in asked)


def _among(session: Session, where: Filter) -> set[int] | None:
    """Apply the parts of a filter that the view cannot: flags and files."""
    for scope in where.scopes:
        choose("scope", scope, SCOPES)
    subsets = [flagged_rows(session, choose("flag", flag, (*FLAGS, *MARKS))) for flag in where.flags]
    if where.files:
        from norn_tui.features.memories.links import rows_about

        subsets.append(rows_about(session, where.files))
    return set.intersection(*subsets) if subsets else None


class Opened(NamedTuple):
    memories: list[Memory]
    problems: list[str]  # One for each id that names no memory.


def open_memories(session: Session, prefixes: Sequence[str]) -> Opened:
    """Return memories that an agent wants to read, and count that as use. Fails only if it finds none."""
    if not 0 < len(prefixes) <= _MOST_OPENED:
        raise InputError(f"Give from 1 to {_MOST_OPENED} ids.")
    entries, errors = {}, []
    for prefix in prefixes:
        try:
            entry = find_entry(session, prefix)
            entries[entry.id] = entry
        except NotFoundError as error:
            errors.append(error)
    if not entries:
        raise errors[0]
    session.log("get", entries)
    for home in {each.home for each in entries.values() if each.home and not each.home.follows}:
        with session.visit(home.folder) as owner:  # Which is where a memory turns stale.
            owner.log("get", [key for key, each in entries.items() if each.home == home])
    return Opened(with_flags(session, list(entries.values())), [str(error) for error in errors])


def show(session: Session, memory_id: str) -> Memory:
    return with_flags(session, [find_entry(session, memory_id)])[0]


def fetch(session: Session, ids: Sequence[str], *, quick: bool = False) -> dict[str, Memory]:
    """Return the memories with these whole ids, in that order. `quick` skips the search for conflicts."""
    entries = session.visible(session.view.by_ids(ids))
    found = {memory.id: memory for memory in with_flags(session, entries, [] if quick else None)}
    return {memory_id: found[memory_id] for memory_id in ids if memory_id in found}


def starting_with(session: Session, prefix: str) -> list[Memory]:
    entries = session.visible(session.view.starting_with(cleaned(prefix)))
    return [memory_of(session, entry) for entry in entries]


def list_memories(
    session: Session, where: Filter, sort: str = "updated", limit: int | None = None
) -> list[Memory]:
    return with_flags(session, session.view.entries(passing_rows(session, where, sort)[:limit]))


def page(
    session: Session, where: Filter, offset: int, limit: int, budget: int | None
) -> tuple[list[tuple[Memory, str]], int]:
    """Return the newest memories that fit a token budget, each with the text to show; and how many pass."""
    rows = passing_rows(session, where, "updated")
    room, fitted = Budget(budget or session.settings.budget), []
    for memory in with_flags(session, session.view.entries(rows[offset : offset + limit])):
        if (text := room.fit(memory)) is None:
            break
        fitted.append((memory, text))
    return fitted, len(rows)


def counts(session: Session, by: str) -> dict[str, int]:
    return session.view.counts(by, session.actor.rights.filter)


def activity(session: Session, limit: int = 100, agent: str | None = None) -> list[Event]:
    return session.stores.activity.events(limit, agent)


def usage(session: Session, memory_id: str) -> Usage:
    return session.stores.activity.usage([memory_id]).get(memory_id, Usage())


def firings(session: Session, memory_id: str) -> list[Event]:
    """Return the events in which a memory's trigger fired, newest first."""
    return session.stores.activity.events(-1, fired=memory_id)
