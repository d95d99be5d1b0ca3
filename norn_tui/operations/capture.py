"""Asking an agent, before it stops, whether its work has taught it anything worth keeping."""

from norn_tui.clients.work import Work
from norn_tui.session import Session

_WHAT_TO_KEEP = (
    "a decision and its reason, a correction from the user, a convention, the cause of a hard bug, or an"
    " approach that failed"
)
_HOW = "Save each as one fact with `remember`, with a title and a when. Skip what the code or git shows."
QUESTION = (
    f"Norn asks once: did this conversation settle anything that a later one should know, such as"
    f' {_WHAT_TO_KEEP}? {_HOW} "No" is a fine answer: then just stop.'
)
WRAP_UP = f"""Wrap up this conversation with Norn's tools.
1. Look back for what a later conversation should know: {_WHAT_TO_KEEP}. {_HOW} Saving nothing is fine.
2. For each memory that you relied on, call `feedback`: helped, or wrong with the reason.
3. Call `handoff` with what was decided and done, and with what is next and open, if anything.
4. Tell the user in a few lines what you saved."""
_SAVING = ("remember", "edit")


def question_before_stopping(session: Session, work: Work) -> str:
    """Return the question, if the work calls for it and no agent has saved anything since it began."""
    may_save = session.project and session.actor.rights.write
    if not (may_save and session.settings.ask_before_stopping and work.may_have_taught):
        return ""
    return "" if session.stores.activity.has_agent_event(_SAVING, since=work.started) else QUESTION
