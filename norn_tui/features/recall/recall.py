"""Answering a question from memory."""

from dataclasses import replace
from typing import Any, NamedTuple

from norn_tui.core.agent_text.budget import Budget
from norn_tui.core.errors import InputError
from norn_tui.core.language import periods
from norn_tui.core.model.memory import EVERYTHING, Filter
from norn_tui.core.model.record import MAX_MEMORIES
from norn_tui.core.screening.secrets import redact
from norn_tui.core.search.ranking import by_time_alone, on_time
from norn_tui.core.search.results import OnProgress, RowFilter
from norn_tui.core.text import one_line, searchable
from norn_tui.features.memories.flags import flagged_rows
from norn_tui.features.memories.reach import Reach
from norn_tui.features.memories.reading import passing_rows, rows_of_period, searchable_rows
from norn_tui.features.recall.matches import Match, as_matches
from norn_tui.session import Session

_SPARE_HITS = 5
_LOGGED_QUERY = 300


class Recalled(NamedTuple):
    mode: str
    results: list[Match]
    omitted: int  # Matches within the limit that the budget had no room for.
    note: str = ""
    is_filtered: bool = False

    @property
    def is_relevant(self) -> bool:
        return any(not match.weak for match in self.results)

    @property
    def verdict(self) -> str:
        """What to say above the results, if none is a strong match."""
        if self.is_relevant or (self.omitted and not self.results):
            return ""
        if self.results:
            return "No strong match. The nearest, which may still help:"
        if self.is_filtered:
            return "Nothing relevant passes the filters. Without them, there may be."
        return "Nothing relevant is remembered."

    @property
    def remark(self) -> str:
        has_pairs = any(match.newer_than for match in self.results)
        pairs = "Of two alike memories, the newer may correct the older." if has_pairs else ""
        return f"{pairs} {search_remark(self.mode, self.note)}".strip()

    def to_json(self, *, why: bool = False) -> dict[str, Any]:
        results = [match.to_json(why=why) for match in self.results]
        found = {"mode": self.mode, "results": results, "omitted": self.omitted}
        return found | {"note": self.note} if self.note else found


def recall(
    session: Session,
    query: str,
    where: Filter,
    *,
    limit: int,
    budget: int | None,
    deep: bool,
    wait: float,
    progress: OnProgress | None,
) -> Recalled:
    """Return the best matches that fit the budget. The filter's `files` favour, and do not exclude."""
    if not query.strip():
        raise InputError("The query is empty.", "Ask a question, or list the memories.")
    if limit < 1 or (budget is not None and budget < 1):
        raise InputError("The limit and the budget must be at least 1.")
    reach, allowed = Reach(session, query, where.files), searchable_rows(session, replace(where, files=()))
    unfit = [*flagged_rows(session, "expired"), *reach.outside]
    near = [*(reach.near if allowed is None else reach.near.intersection(allowed))]
    on_files = passing_rows(session, where) if where.files else []
    period = periods.asked_about(query)
    timely = rows_of_period(session, period, allowed, {*unfit}) if period else []
    # Rows that may rise later are searched as groups of their own, so that the others cannot hide them.
    also = [RowFilter(rows, unfit) for rows in (on_files, timely, near) if rows]
    if imported := session.view.rows_with("source"):
        also.append(RowFilter(allowed, unfit + imported))
    search, most = session.checkout.search, min(limit, MAX_MEMORIES) + _SPARE_HITS
    ranking = search.rank(
        query,
        limit=most,
        only=allowed,
        without=unfit,
        also=also,
        wait=wait,
        awaits_download=not session.actor.agent,  # Behind a firewall, it may never come.
        deep=deep,
        progress=progress,
    )
    hits = ranking.hits
    if period and not period.topic:
        hits = by_time_alone(timely[:limit], hits)
    elif period and timely:
        on_topic = search.rank(period.topic, limit=most, only=timely, wait=0, deep=deep).hits
        hits = hits + [on_time(hit) for hit in on_topic if not hit.weak]
    matches = as_matches(session, hits, limit, {*on_files}, ranking.alike, reach)

    room = Budget(budget or session.settings.budget)
    fitted = [match._replace(text=text) for match in matches if (text := room.fit(match.memory, match.span))]
    # A weak match is no sign that a memory is wanted, so it is not counted.
    used = [match.memory.id for match in fitted if not match.weak]
    session.log("recall", used, one_line(redact(searchable(query)), _LOGGED_QUERY))
    # The ranking's note may count memories that the actor has no right to know of.
    notes = [ranking.note, *session.warnings()] if session.actor.rights.filter == EVERYTHING else []
    is_filtered = replace(where, files=()) != EVERYTHING
    return Recalled(ranking.mode, fitted, len(matches) - len(fitted), " ".join(notes).strip(), is_filtered)


def search_remark(mode: str, note: str) -> str:
    """Return what a reader should know about how a search was made; empty if nothing."""
    if mode != "keyword":
        return note
    return f"Keyword search only: {note}" if note else "Keyword search only."
