"""Reading memories by id, by filter and by the page."""

from collections.abc import Sequence
from typing import NamedTuple

from norn_tui.agent_text.budget import Budget
from norn_tui.errors import InputError, NotFoundError
from norn_tui.model.ids import cleaned
from norn_tui.model.memory import Filter, Memory
from norn_tui.operations.filtering import passing_rows
from norn_tui.operations.flags import with_flags
from norn_tui.operations.lookup import find_entry
from norn_tui.operations.trust import memory_of
from norn_tui.session import Session
from norn_tui.store.activity import Event, Usage

_MOST_OPENED = 50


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
    return Opened(with_flags(session, list(entries.values())), [str(error) for error in errors])


def show(session: Session, memory_id: str) -> Memory:
    return with_flags(session, [find_entry(session, memory_id)])[0]


def fetch(session: Session, ids: Sequence[str], *, quick: bool) -> dict[str, Memory]:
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
    rows, room, fitted = (
        passing_rows(session, where, "updated"),
        Budget(budget or session.settings.budget),
        [],
    )
    for memory in with_flags(session, session.view.entries(rows[offset : offset + limit])):
        if (text := room.fit(memory, titled=True)) is None:
            break
        fitted.append((memory, text))
    return fitted, len(rows)


def counts(session: Session, by: str) -> dict[str, int]:
    return session.view.counts(by, session.actor.rights.filter)


def activity(session: Session, limit: int, agent: str | None) -> list[Event]:
    return session.stores.activity.events(limit, agent)


def usage(session: Session, memory_id: str) -> Usage:
    return session.stores.activity.usage([memory_id]).get(memory_id, Usage())
