"""A run is an agent's work on a seed or a tidy: many calls that form one batch, which one undo takes back."""

from typing import NamedTuple

from norn_tui import clock
from norn_tui.store.journal import Journal

_IDLE_SECONDS = 30 * 60


class Run(NamedTuple):
    action: str
    conversation: str | None  # None until an agent writes, if a command line began the run.
    active_at: str
    batch: str = ""  # Empty until then.
    agent: str = ""


def begin(journal: Journal, action: str, conversation: str) -> None:
    with journal.database.transaction():
        save(journal, Run(action, conversation or None, clock.now()))


def resume(journal: Journal, action: str, conversation: str) -> bool:
    """Hand an open run of this action to the conversation that goes on with it, if there is one."""
    with journal.database.transaction():
        run = _open(journal)
        if run is None or run.action != action:
            return False
        save(journal, run._replace(conversation=conversation or None, active_at=clock.now()))
    return True


def current(journal: Journal, conversation: str, agent: str) -> Run | None:
    """Return the run that an agent's next write belongs to, if there is one, with that write noted.

    An agent's shell has no conversation, so there its name tells.
    """
    if (run := _open(journal)) is None:
        return None
    is_same = run.conversation == conversation if run.conversation and conversation else run.agent == agent
    if run.conversation is not None and not is_same:
        return None
    return run._replace(
        conversation=conversation or run.conversation or "", agent=agent, active_at=clock.now()
    )


def save(journal: Journal, run: Run) -> None:
    journal.database.set("run", tuple(run))


def end(journal: Journal, batch: str) -> None:
    if (stored := journal.database.get("run")) and Run(*stored).batch == batch:
        journal.database.set("run", None)


def _open(journal: Journal) -> Run | None:
    run = Run(*stored) if (stored := journal.database.get("run")) else None
    return run if run and abs(clock.seconds_since(run.active_at)) < _IDLE_SECONDS else None
