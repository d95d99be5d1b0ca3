"""Memories as agents read them: quoted data with its source.

Only Norn's own words start a line. Every line of a memory's text follows a `>`, so no text can
pose as another entry or as Norn.
"""

from norn_tui.model.memory import Memory
from norn_tui.text import one_line, printable

_MAX_DETAIL = 200
# Tag characters spell text that a model reads and the reviewer of a pull request does not see.
_UNSEEN = dict.fromkeys(range(0xE0000, 0xE0080))
_BRACKETS = str.maketrans("()[]<>", "{}{}‹›") | _UNSEEN


def quote(memory: Memory, text: str | None = None, *marks: str) -> str:
    """Return one entry: `[id] (details) > text`. Pass `text` to show only a part of the content."""
    details = [
        memory.kind,
        memory.scope,
        memory.age if memory.age in ("now", "undated") else f"{memory.age} old",
        # An agent picks its own name, which may be a person's.
        f"agent {memory.agent}" if memory.agent else memory.author and f"by {memory.author}",
        memory.project and f"project {memory.project}",
        " ".join(f"#{tag}" for tag in memory.tags),
        "pinned" if memory.pinned else "",
        *dict.fromkeys((*memory.flags, "unconfirmed" if "unconfirmed" in memory.record else "")),
        *marks,
    ]
    about = ", ".join(detail(part) for part in details if part)
    return f"[{memory.short_id}] ({about}) {quoted_lines(memory.content if text is None else text)}"


def quoted_lines(text: str) -> str:
    return "> " + "\n  > ".join(printable(text).translate(_UNSEEN).splitlines())


def detail(text: str) -> str:
    """Make a user's word safe to stand inside one of Norn's lines."""
    return one_line(text, _MAX_DETAIL).translate(_BRACKETS)
