"""An assignment is an agent's work on a seed or a tidy: many calls that one undo takes back as one batch."""

from typing import NamedTuple

from norn_tui import clock
from norn_tui.store.journal import Journal

_IDLE_SECONDS = 30 * 60


class Assignment(NamedTuple):
    action: str
    conversation: str | None  # None until an agent writes, if a command line began the assignment.
    active_at: str
    batch: str = ""  # Empty until then.
    agent: str = ""


def begin(journal: Journal, action: str, conversation: str) -> None:
    with journal.database.transaction():
        save(journal, Assignment(action, conversation or None, clock.now()))


def resume(journal: Journal, action: str, conversation: str) -> bool:
    """Hand an open assignment of this action to the conversation that goes on with it, if there is one."""
    with journal.database.transaction():
        assignment = _open(journal)
        if assignment is None or assignment.action != action:
            return False
        save(journal, assignment._replace(conversation=conversation or None, active_at=clock.now()))
    return True


def current(journal: Journal, conversation: str, agent: str) -> Assignment | None:
    """Return the assignment that an agent's next write belongs to, if there is one, with that write noted.

    An agent's shell has no conversation, so there its name tells.
    """
    if (assignment := _open(journal)) is None:
        return None
    is_same = (
        assignment.conversation == conversation
        if assignment.conversation and conversation
        else assignment.agent == agent
    )
    if assignment.conversation is not None and not is_same:
        return None
    return assignment._replace(
        conversation=conversation or assignment.conversation or "", agent=agent, active_at=clock.now()
    )


def save(journal: Journal, assignment: Assignment) -> None:
    journal.database.set("assignment", tuple(assignment))


def end(journal: Journal, batch: str) -> None:
    if (stored := journal.database.get("assignment")) and Assignment(*stored).batch == batch:
        journal.database.set("assignment", None)


def _open(journal: Journal) -> Assignment | None:
    assignment = Assignment(*stored) if (stored := journal.database.get("assignment")) else None
    return (
        assignment if assignment and abs(clock.seconds_since(assignment.active_at)) < _IDLE_SECONDS else None
    )
