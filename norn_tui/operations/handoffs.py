"""Where the work on a branch stands, so that another agent can carry on."""

from norn_tui import clock
from norn_tui.errors import InputError
from norn_tui.model.memory import Fields, Filter, Memory, choose
from norn_tui.operations.filtering import passing_rows
from norn_tui.operations.flags import flagged_rows, with_flags
from norn_tui.session import Session

HANDOFFS = Filter(kinds=("handoff",))
_MOST_CONSIDERED = 100
# What is left to do comes first, because a briefing may cut the end.
_LABELS = {"summary": "", "next": "Next: ", "open": "Open: ", "decided": "Decided: ", "done": "Done: "}


def hand_off(session: Session, parts: dict[str, str], scope: str | None, branch: str | None) -> Memory:
    """Record a handoff, private unless `scope` is "team". Earlier ones stay until they go stale."""
    from norn_tui.operations.edit import forget
    from norn_tui.operations.remember import remember

    content = "\n".join(label + text for name, label in _LABELS.items() if (text := parts[name].strip()))
    if not content:
        raise InputError("The handoff is empty.", "Say what was decided, done, is next or is open.")
    target = choose("scope for a handoff", scope or "private", ("private", "team"))
    fields = Fields(kind="handoff", branch=branch or _branch(session))
    result = remember(session, content, fields, scope=target)
    last = last_handoff(session, branch)
    if (
        result.outcome == "duplicate"
        and result.memory.kind == "handoff"
        and last
        and last.id != result.memory.id
    ):
        # The work is back where an earlier handoff left it, and that must be the last word again.
        forget(session, [result.memory.id])
        result = remember(session, content, fields, scope=target)
    return result.memory


def last_handoff(session: Session, branch: str | None = None) -> Memory | None:
    return next(iter(open_handoffs(session, branch)), None)


def open_handoffs(session: Session, branch: str | None = None) -> list[Memory]:
    """Return a branch's newest handoff, then the unfinished ones that no later one has followed on from."""
    wanted, now = branch or _branch(session), clock.now()
    entries = session.view.entries(set(passing_rows(session, HANDOFFS)) - flagged_rows(session, "expired"))
    ours = [entry for entry in entries if entry.record.get("branch", wanted) == wanted]
    # A date in the future would keep a handoff on top for ever.
    ours.sort(
        key=lambda each: (each.record["createdAt"] <= now, each.record["createdAt"], each.row), reverse=True
    )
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


def _is_unfinished(handoff: Memory) -> bool:
    labels = {name for name, label in _LABELS.items() if f"\n{label}" in f"\n{handoff.content}"}
    return "stale" not in handoff.flags and ("done" not in labels or not labels.isdisjoint(("next", "open")))


def _branch(session: Session) -> str:
    return (session.project and session.project.branch) or "HEAD"
