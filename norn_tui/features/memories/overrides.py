"""Overrides of followed memories, and noticing when their source has moved on.

An override's `overrides` key has a mark for each: the copy's name, the id, and a checksum of what it said.
"""

from collections.abc import Iterator

import orjson

from norn_tui.core.model.record import Record, checksum
from norn_tui.core.store.view import Entry
from norn_tui.session import Session

_WHAT_IT_SAYS = ("content", "title", "rule", "triggers")


def mark_of(followed: Entry) -> str:
    assert followed.home
    said = orjson.dumps([followed.record.get(key) for key in _WHAT_IT_SAYS]).decode()
    return f"{followed.home.follows} {followed.id} {checksum(said)}"


def changed_at_source(session: Session, record: Record) -> Iterator[tuple[str, Entry | None]]:
    """Yield each outdated mark of an override, with what the source has in that memory's place now."""
    names = {home.follows for home in session.stores.homes()}
    for mark in record.get("overrides", ()):
        name, _, rest = mark.partition(" ")
        ids = [old := rest.partition(" ")[0], *session.view.followed_successors([old])]
        now = [each for each in session.view.in_others(ids) if each.home and each.home.follows == name]
        if name in names and mark not in map(mark_of, now):
            yield mark, next(iter(now), None)


def renewed_marks(session: Session, record: Record) -> Record:
    """Return the keys with which an override stands against the source as it is now."""
    changed = dict(changed_at_source(session, record))
    now = [*filter(None, changed.values())]
    return {
        "overrides": [*({*record.get("overrides", ())} - changed.keys()), *map(mark_of, now)],
        "replaces": [*record.get("replaces", ()), *(each.id for each in now)],
    }
