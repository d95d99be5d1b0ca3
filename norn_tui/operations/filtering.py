"""Which memories pass a caller's filter."""

from norn_tui.model.memory import EVERYTHING, FLAGS, SCOPES, Filter, choose
from norn_tui.operations.flags import flagged_rows
from norn_tui.session import Session
from norn_tui.store.view import SORTS


def passing_rows(session: Session, where: Filter = EVERYTHING, sort: str = "") -> list[int]:
    """Return the view's rows that pass the filter and the actor's rights."""
    return session.view.rows(
        where, session.actor.rights.filter, among=_among(session, where), sort=_sort(sort)
    )


def passing_ids(session: Session, where: Filter = EVERYTHING, sort: str = "") -> list[str]:
    return session.view.ids(
        where, session.actor.rights.filter, among=_among(session, where), sort=_sort(sort)
    )


def searchable_rows(session: Session, where: Filter = EVERYTHING) -> list[int] | None:
    """Return the rows that a search may give, or None if it may give all."""
    return None if where == session.actor.rights.filter == EVERYTHING else passing_rows(session, where)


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
    return name and choose("sort order", name, tuple(SORTS))
