"""The changes that a plain export would share, although a person has passed over them in Review."""

from norn_tui.operations.review_rows import ReviewRow, unshared_rows
from norn_tui.session import Session


def unaccepted_to_share(session: Session) -> list[ReviewRow]:
    """Return the unshared rows that nobody has accepted, if a person has accepted others.

    Someone who has accepted nothing does not use Review, and means to share it all. Risky rows are left
    out, since `export.waiting_to_share` has a person asked about each of those.
    """
    rows = unshared_rows(session)
    if not any(row.group.kind == "accepted" for row in rows):
        return []
    return [row for row in rows if not (row.group.is_approved or row.is_risky)]
