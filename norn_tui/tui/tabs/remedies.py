"""The ways to answer each topic of the review, in the order in which they are offered."""

from collections.abc import Callable
from typing import NamedTuple

from norn_tui.api import Norn
from norn_tui.operations.review import ReviewItem


class Remedy(NamedTuple):
    """One way to answer a review item."""

    keys: str
    label: str
    explanation: str
    topics: tuple[str, ...]
    done: str = ""  # What to say afterwards; {} stands for the memory.
    apply: Callable[[Norn, ReviewItem], object] | None = None  # Without it, a form opens.


def _id(item: ReviewItem, side: int = 0) -> str:
    return item.memories[side].id


def _answer_access(norn: Norn, item: ReviewItem, *, grant: bool) -> object:
    assert item.request
    return norn.answer_access(item.request.id, grant=grant)


def _turn_id(item: ReviewItem) -> str:
    assert item.turn
    return item.turn.id


_PAIRS = ("conflict", "restatement")
CODE_TOPICS = ("code-changed", "code-missing")
_DOUBTS = ("revived", "disputed", "unconfirmed", *CODE_TOPICS, "stale")
REMEDIES = {
    "newer": Remedy(
        "left_square_bracket",
        "Newer",
        "Keep the newer text, on the left",
        _PAIRS,
        "Kept the newer text.",
        lambda norn, it: norn.keep_one(_id(it), _id(it, 1)),
    ),
    "older": Remedy(
        "right_square_bracket",
        "Older",
        "Keep the older text, on the right",
        _PAIRS,
        "Kept the older text.",
        lambda norn, it: norn.keep_one(_id(it, 1), _id(it)),
    ),
    "both": Remedy(
        "b",
        "Both",
        "Keep both; the pair stays settled for the team",
        _PAIRS,
        "Kept both.",
        lambda norn, it: norn.keep_both(_id(it), _id(it, 1)),
    ),
    "merge": Remedy("m", "Merge", "Merge the two into one text", _PAIRS),
    "import": Remedy(
        "a",
        "Import",
        "Import the document again",
        ("outdated",),
        "Imported the document.",
        lambda norn, it: norn.refresh_document(it.document),
    ),
    "share": Remedy(
        "a",
        "Keep",
        "Keep the change, and export it now",
        ("unshared",),
        "Exported {}.",
        lambda norn, it: norn.export(_id(it)),
    ),
    "confirm": Remedy(
        "a",
        "Confirm",
        "Confirm that the memory is right as it stands",
        _DOUBTS,
        "Confirmed {}.",
        lambda norn, it: norn.confirm(_id(it)),
    ),
    "agree": Remedy(
        "a",
        "Agree",
        "Let the agent's change stand",
        ("overruled",),
        "Agreed on {}.",
        lambda norn, it: norn.confirm(_id(it)),
    ),
    "revert": Remedy(
        "d",
        "Revert",
        "Bring the memory back as it was",
        ("overruled",),
        "Restored {}.",
        lambda norn, it: norn.restore(_id(it)),
    ),
    "take": Remedy(
        "a",
        "Take back",
        "Take back what git let go of",
        ("offered",),
        "Took back {}.",
        lambda norn, it: norn.restore(_id(it)),
    ),
    "grant": Remedy(
        "a",
        "Grant",
        "Grant the client these rights",
        ("access",),
        "Granted the request.",
        lambda norn, it: _answer_access(norn, it, grant=True),
    ),
    "save": Remedy(
        "a",
        "Save",
        "Save what you asked for in a chat, as a private memory",
        ("chat",),
        "Saved it as private.",
        lambda norn, it: norn.save_chat(_turn_id(it)),
    ),
    "edit": Remedy("e", "Edit", "Edit the memory", ("unshared", *_DOUBTS)),
    "hide": Remedy(
        "p",
        "Private",
        "Make it private, for you alone",
        ("unshared",),
        "Made {} private.",
        lambda norn, it: norn.move(_id(it), "private"),
    ),
    "drop": Remedy(
        "d",
        "Drop",
        "Drop the change",
        ("unshared", "offered"),
        "Dropped the change to {}.",
        lambda norn, it: norn.drop(_id(it)),
    ),
    "forget": Remedy(
        "d", "Forget", "Forget the memory", _DOUBTS, "Forgot {}.", lambda norn, it: norn.forget(_id(it))
    ),
    "deny": Remedy(
        "d",
        "Deny",
        "Deny the request",
        ("access",),
        "Denied the request.",
        lambda norn, it: _answer_access(norn, it, grant=False),
    ),
    "dismiss": Remedy(
        "d",
        "Dismiss",
        "Dismiss what you asked for in a chat",
        ("chat",),
        "Dismissed it.",
        lambda norn, it: norn.dismiss_chat(_turn_id(it)),
    ),
}
