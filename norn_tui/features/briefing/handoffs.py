"""What an agent leaves as it stops: a handoff on where the branch stands, and what it has learned."""

from norn_tui.core import clock
from norn_tui.core.agent_text.prompts import QUESTION
from norn_tui.core.config import is_cloud_machine
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Fields, Filter, Memory, choose
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.flags import flagged_rows, with_flags
from norn_tui.features.memories.reading import passing_rows
from norn_tui.session import Session

HANDOFFS = Filter(kinds=("handoff",))
_MOST_CONSIDERED = 100
# What is left to do comes first, because a briefing may cut the end.
_LABELS = {"summary": "", "next": "Next: ", "open": "Open: ", "decided": "Decided: ", "done": "Done: "}


def hand_off(
    session: Session, parts: dict[str, str], scope: str | None = None, branch: str | None = None
) -> Memory:
    """Record a handoff, by default a private one. Earlier ones stay until they go stale."""
    from norn_tui.features.memories.edit import forget
    from norn_tui.features.memories.remember import remember

    content = "\n".join(
        label + text for name, label in _LABELS.items() if (text := parts.get(name, "").strip())
    )
    if not content:
        raise InputError("The handoff is empty.", "Say what was decided, done, is next or is open.")
    is_lost_if_private = is_cloud_machine() and session.default_scope() == "team"
    default = "team" if is_lost_if_private else "private"
    target = choose("scope for a handoff", scope or default, ("private", "team"))
    fields = Fields(kind="handoff", branch=branch or _branch(session))
    earlier = [each.id for each in _newest_first(session, branch)]
    result = remember(session, content, fields, scope=target)
    if result.outcome == "duplicate" and result.memory.id in earlier[1:]:
        # The work is back where an earlier handoff left it, and that must be the newest again.
        forget(session, [result.memory.id])
        result = remember(session, content, fields, scope=target)
    return result.memory


def question_before_stopping(session: Session, since: str) -> str:
    """Return the question whether anything is worth keeping, unless an agent has saved something `since`."""
    if not (session.project and session.actor.rights.write and session.settings.ask_before_stopping):
        return ""
    return "" if session.stores.activity.has_agent_event(("remember", "edit"), since=since) else QUESTION


def open_handoffs(session: Session, branch: str | None = None) -> list[Memory]:
    """Return a branch's newest handoff, then the unfinished ones that no later one has followed on from."""
    ours = _newest_first(session, branch)
    origins = session.journal.steps.origins(entry.id for entry in ours)
    conversations = {key: origin.conversation for key, origin in origins.items()}

    def follows(later: Memory, earlier: Memory) -> bool:
        own, others = conversations.get(later.id), conversations.get(earlier.id)
        ran_beside = bool(own and others and own != others and own < earlier.created_at)
        return (later.agent, later.author) == (earlier.agent, earlier.author) and not ran_beside

    handoffs = with_flags(session, ours[:_MOST_CONSIDERED], [])
    return handoffs[:1] + [
        handoff
        for place, handoff in enumerate(handoffs)
        if place
        and _is_unfinished(handoff)
        and not any(follows(later, handoff) for later in handoffs[:place])
    ]


def _newest_first(session: Session, branch: str | None) -> list[Entry]:
    wanted, now = branch or _branch(session), clock.now()
    entries = session.view.entries(set(passing_rows(session, HANDOFFS)) - flagged_rows(session, "expired"))
    ours = [entry for entry in entries if entry.record.get("branch", wanted) == wanted]
    # A date in the future would keep a handoff on top for ever.
    return sorted(
        ours, key=lambda each: ((at := each.record["createdAt"]) <= now, at, each.row), reverse=True
    )


def _is_unfinished(handoff: Memory) -> bool:
    labels = {name for name, label in _LABELS.items() if f"\n{label}" in f"\n{handoff.content}"}
    return "stale" not in handoff.flags and ("done" not in labels or not labels.isdisjoint(("next", "open")))


def _branch(session: Session) -> str:
    return (session.project and session.project.branch) or "HEAD"
