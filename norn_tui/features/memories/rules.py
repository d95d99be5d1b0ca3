"""Which memories a change or a shell command brings up, by their triggers. It needs no model."""

from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.record import is_expired
from norn_tui.core.model.triggers import Added, Hit, Triggers
from norn_tui.features.memories.flags import with_flags
from norn_tui.session import Session


class Firing(NamedTuple):
    memory: Memory
    hits: list[Hit]


def fired(session: Session, added: Added, command: str = "") -> list[Firing]:
    """Return the memories that have a trigger in the added lines or in the command, rules first.

    Paths start at the project's root. What has expired, or waits as unconfirmed, does not fire.
    """
    view, now = session.view, clock.now()
    triggers = Triggers(view.counts("trigger"))
    hits = [*triggers.in_files(added), *triggers.in_command(command)]
    found = session.visible(view.entries(view.rows_with("trigger", {hit.trigger for hit in hits})))
    entries = [entry for entry in found if not (entry.risks or is_expired(entry.record, now))]
    firings = []
    for memory in sorted(with_flags(session, entries, []), key=lambda memory: not memory.rule):
        own = {trigger.lower() for trigger in memory.triggers}
        firings.append(Firing(memory, [hit for hit in hits if hit.trigger.lower() in own]))
    return firings
