"""What agents have been given, what helped them, and what they would be given."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from norn_tui.core.model.memory import Memory
from norn_tui.core.store.activity import UNASKED, Event
from norn_tui.features.briefing.briefing import context
from norn_tui.features.briefing.reminders import remind
from norn_tui.features.memories.lookup import in_trash
from norn_tui.features.memories.trust import memory_of
from norn_tui.session import Session


class Happenings(NamedTuple):
    events: list[Event]  # Newest first.
    memories: dict[str, Memory]  # Those that the events name, from the trash too.
    helpful: dict[int, set[str]]  # By event, the memories that it brought and the agent then said had helped.
    agents: Counter[str]  # Everyone's number of events. A person is "".
    times: list[str]  # Of all the chosen agent's events, not only the latest.

    def named_by(self, event: Event) -> list[Memory]:
        return [self.memories[each] for each in event.ids if each in self.memories]


def happenings(session: Session, limit: int, agent: str | None) -> Happenings:
    """Return the latest events of one agent, or of everyone."""
    activity = session.stores.activity
    events, moments = activity.events(limit, agent), activity.moments()
    ids = {memory_id for event in events for memory_id in event.ids}
    known = [Memory(item.record, item.scope) for item in in_trash(session) if item.id in ids]
    known += [memory_of(session, entry) for entry in session.visible(session.view.by_ids(ids))]
    return Happenings(
        events,
        {memory.id: memory for memory in known},
        _helpful(events),
        Counter(who for who, _ in moments),
        [at for who, at in moments if agent in (None, who)],
    )


def preview(session: Session, prompt: str, files: Sequence[str]) -> str:
    """Return what a hook would give for a prompt or files or, without either, at a conversation's start."""
    session.is_logged = False
    if prompt or files:
        return remind(session, prompt, files).text
    briefing = context(session, wait=0)
    return briefing.text if briefing.situation["total"] else ""


def _helpful(events: list[Event]) -> dict[int, set[str]]:
    """Credit each "helped" to the last event that brought that agent the memory."""
    brought_by: dict[tuple[str, str], int] = {}
    helpful: dict[int, set[str]] = {}
    for event in reversed(events):
        for memory_id in event.ids:
            if event.action in ("recall", *UNASKED):
                brought_by[event.agent, memory_id] = event.number
            elif event.action == "helped" and (number := brought_by.get((event.agent, memory_id))):
                helpful.setdefault(number, set()).add(memory_id)
    return helpful
