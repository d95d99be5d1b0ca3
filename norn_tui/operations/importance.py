"""Which memories are most likely to matter, before there is any question to go by."""

import math

from norn_tui import clock
from norn_tui.model.memory import Filter
from norn_tui.session import Session
from norn_tui.store.activity import Usage
from norn_tui.store.view import Entry

# Rules come first: an agent cannot know to ask for them, while an error leads it to a bug's note.
_BY_KIND = {
    "convention": 3,
    "preference": 3,
    "decision": 2,
    "architecture": 2,
    "procedure": 2,
    "reference": 0,
}
_OTHER_KINDS = 1
_ON_THE_BRANCH = 3
_IMPORTED = -1.5  # Its document is in the repository too.
_HALF_LIFE_DAYS = 60


def most_important(session: Session, rows: set[int], limit: int) -> list[Entry]:
    """Return up to `limit` of these rows, by kind, use, recency and the files that the branch has changed."""
    view, usage = session.view, session.stores.activity.usage()
    on_branch = _on_the_branch(session) & rows
    if len(rows) > 4 * limit:  # Read only those that could make it.
        used = sorted(usage, key=lambda key: -usage[key].uses)[:limit]
        candidates = {*sorted(on_branch)[-limit:], *(entry.row for entry in view.by_ids(used))}
        for kind in view.counts("kind"):
            candidates.update(
                [row for row in view.rows(Filter(kinds=(kind,)), sort="updated") if row in rows][:limit]
            )
        rows = rows & candidates

    def weight(entry: Entry) -> float:
        days = max(clock.seconds_since(entry.record["updatedAt"]), 0) / clock.DAY
        total = _BY_KIND.get(entry.record["kind"], _OTHER_KINDS) + math.pow(0.5, days / _HALF_LIFE_DAYS)
        total += math.log2(1 + usage.get(entry.id, Usage()).uses)
        total += _ON_THE_BRANCH if entry.row in on_branch else 0
        return total + (_IMPORTED if "imported" in entry.record else 0)

    return sorted(view.entries(rows), key=lambda entry: (-round(weight(entry), 2), entry.id))[:limit]


def _on_the_branch(session: Session) -> set[int]:
    project = session.project
    if not (project and project.repository and session.view.rows_with("path")):
        return set()
    from norn_tui.operations.links import rows_about

    return rows_about(
        session, [str(project.root / path) for path in project.repository.branch_files(project.root)]
    )
