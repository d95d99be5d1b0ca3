"""Where the work on a branch stands, so that another agent can carry on."""

from norn_tui.errors import InputError
from norn_tui.model.memory import Fields, Filter, Memory, choose
from norn_tui.operations.filtering import passing_rows
from norn_tui.operations.flags import flagged_rows, with_flags
from norn_tui.session import Session

HANDOFFS = Filter(kinds=("handoff",))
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
    """Return the newest handoff of a branch. One that names no branch counts for all."""
    wanted = branch or _branch(session)
    handoffs = session.view.entries(set(passing_rows(session, HANDOFFS)) - flagged_rows(session, "expired"))
    ours = (entry for entry in handoffs if entry.record.get("branch", wanted) == wanted)
    newest = max(ours, key=lambda entry: (entry.record["createdAt"], entry.row), default=None)
    return with_flags(session, [newest], [])[0] if newest else None


def _branch(session: Session) -> str:
    return (session.project and session.project.branch) or "HEAD"
