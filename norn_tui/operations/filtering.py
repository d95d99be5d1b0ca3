"""Which memories pass a caller's filter."""

from typing import TYPE_CHECKING

from norn_tui.model.memory import EVERYTHING, FLAGS, SCOPES, Filter, choose
from norn_tui.operations.flags import flagged_rows
from norn_tui.session import Session
from norn_tui.store.view import SORTS

if TYPE_CHECKING:
    from norn_tui.language.periods import Period

_LEAST_USED = "unused"  # The least used first; of those, the most often shown.


def passing_rows(session: Session, where: Filter = EVERYTHING, sort: str = "") -> list[int]:
    """Return the view's rows that pass the filter and the actor's rights."""
    filters, among = (where, session.actor.rights.filter), _among(session, where)
    if (order := _sort(sort)) != _LEAST_USED:
        return session.view.rows(*filters, among=among, sort=order)
    usage = session.stores.activity.usage()
    rank = {
        entry.row: (usage[entry.id].uses, -usage[entry.id].recalls) for entry in session.view.by_ids(usage)
    }
    return sorted(
        session.view.rows(*filters, among=among, sort="oldest"), key=lambda row: rank.get(row, (0, 0))
    )


def passing_ids(session: Session, where: Filter = EVERYTHING, sort: str = "") -> list[str]:
    if (order := _sort(sort)) != _LEAST_USED:
        return session.view.ids(where, session.actor.rights.filter, among=_among(session, where), sort=order)
    ids = session.view.ids_of(rows := passing_rows(session, where, order))
    return [ids[row] for row in rows if row in ids]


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
    subsets = [flagged_rows(session, choose("flag", flag, (*FLAGS, "pinned"))) for flag in where.flags]
    if where.files:
        from norn_tui.operations.links import rows_about

        subsets.append(rows_about(session, where.files))
    return set.intersection(*subsets) if subsets else None


def _sort(name: str) -> str:
    return name and choose("sort order", name, (*SORTS, _LEAST_USED))
