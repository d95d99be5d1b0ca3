"""Counts of the memories, and of their use."""

from typing import Any, NamedTuple

from norn_tui.core.model.memory import Memory
from norn_tui.core.text import plural
from norn_tui.features.memories.flags import with_flags
from norn_tui.features.memories.reading import passing_rows
from norn_tui.session import Session

_TOP = 10
DAYS = 30


class Tally(NamedTuple):
    """How often one thing happened to memories."""

    times: int
    memories: int  # With those that have since gone.
    top: list[tuple[Memory, int]]

    def __str__(self) -> str:
        return f"{plural(self.times, 'time')}, {plural(self.memories, 'memory')}" if self.times else "none"

    def to_json(self) -> dict[str, Any]:
        top = [memory.to_json() | {"times": times} for memory, times in self.top]
        return {"times": self.times, "memories": self.memories, "top": top}


class Payoff(NamedTuple):
    """What was counted on this machine in the last `DAYS` days."""

    fired: Tally
    helped: Tally
    wrong: Tally
    sent: dict[str, int]  # Characters, by route.

    @property
    def tallies(self) -> dict[str, Tally]:
        return {"Rules fired": self.fired, "Helped": self.helped, "Wrong": self.wrong}

    @property
    def sent_in_words(self) -> str:
        return f"Sent to agents: {plural(sum(self.sent.values()), 'character')}"

    def to_json(self) -> dict[str, Any]:
        tallies = {name: getattr(self, name).to_json() for name in ("fired", "helped", "wrong")}
        return tallies | {"characters": sum(self.sent.values()), "charactersBy": self.sent}


class Stats(NamedTuple):
    total: int
    scopes: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    authors: dict[str, int]
    most_shown: list[tuple[Memory, int]]
    never_used: list[Memory]  # The oldest few.
    never_used_count: int
    payoff: Payoff

    def to_json(self) -> dict[str, Any]:
        totals = {name: getattr(self, name) for name in ("total", "scopes", "kinds", "tags", "authors")}
        most_shown = [memory.to_json() | {"recalls": recalls} for memory, recalls in self.most_shown]
        use = {"mostUsed": most_shown, "neverUsed": self.never_used_count}
        return totals | use | {"last30Days": self.payoff.to_json()}


def stats(session: Session) -> Stats:
    recalls = {key: usage.recalls for key, usage in session.stores.activity.usage().items() if usage.recalls}
    used = sorted(session.visible(session.view.by_ids(recalls)), key=lambda entry: -recalls[entry.id])
    used_rows = {entry.row for entry in used}
    unused = [row for row in passing_rows(session, sort="oldest") if row not in used_rows]
    fired, helped, wrong = (_tally(session, action) for action in ("fired", "helped", "wrong"))
    # A tag or a name of a waiting memory may be what is risky about it.
    shown = {*passing_rows(session)} - {*session.view.waiting_rows()} if session.actor.agent else None
    rights = session.actor.rights.filter
    return Stats(
        len(used) + len(unused),
        scopes=session.view.counts("scope", rights),
        kinds=session.view.counts("kind", rights, among=shown),
        tags=session.view.counts("tag", rights, among=shown),
        authors=session.view.counts("by", rights, among=shown),
        most_shown=[(memory, recalls[memory.id]) for memory in with_flags(session, used[:_TOP], [])],
        never_used=with_flags(session, session.view.entries(unused[:_TOP]), []),
        never_used_count=len(unused),
        payoff=Payoff(fired, helped, wrong, session.stores.activity.sums("sent", DAYS)),
    )


def sent(session: Session, route: str, text: str) -> str:
    """Count a text that an agent is about to get, and return it."""
    session.stores.activity.count_sent(route, len(text))
    return text


def _tally(session: Session, action: str) -> Tally:
    times = session.stores.activity.sums(action, DAYS)
    live = sorted(session.visible(session.view.by_ids(times)), key=lambda entry: -times[entry.id])
    top = [(memory, times[memory.id]) for memory in with_flags(session, live[:_TOP], [])]
    return Tally(sum(times.values()), len(times), top)
