"""Memories as agents read them: quoted data with its source.

Only Norn's own words start a line. Every line of a memory's text follows a `>`, so no text can
pose as another entry or as Norn.
"""

from collections.abc import Iterable

from norn_tui.core.model.imported import headings_of, reach_of
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import one_line, printable

_MAX_DETAIL = 400
# Tag characters spell text that a model reads and the reviewer of a pull request does not see.
_UNSEEN = dict.fromkeys(range(0xE0000, 0xE0080))
_BRACKETS = str.maketrans("()[]<>", "{}{}‹›") | _UNSEEN


def quote(memory: Memory, text: str | None = None, *remarks: str) -> str:
    """Return one entry: `[id] (details) > title and text`. Pass `text` to show only a part of the content."""
    marks = (" ".join(f"#{tag}" for tag in memory.tags), *memory.marks)
    details = (memory.kind, memory.scope, *_origin(memory), *marks, *_flags(memory), *remarks)
    return _entry(memory, details, _titled(memory, memory.content if text is None else text))


def quote_briefly(memory: Memory, text: str) -> str:
    """Return an entry for a memory that nobody asked for, with only the details that bear on trusting it."""
    scope, (age, author, *place) = "" if memory.scope == "team" else memory.scope, _origin(memory)
    is_teams_rule = memory.rule and not scope and "unshared" not in memory.flags
    details = (age,) if is_teams_rule else (memory.kind, scope, age, author)
    return _entry(memory, (*details, *place, *_warnings(memory)), _titled(memory, text))


def title_line(memory: Memory, *remarks: str) -> str:
    """Return an entry with the title in place of the text."""
    return _entry(memory, (_label(memory), *_warnings(memory), *remarks), memory.title)


def cues(memory: Memory, keys: Iterable[str]) -> list[str]:
    """Return a line for each of the stored title, cue and triggers that `keys` names."""
    texts = memory.record | ({"triggers": str(memory.triggers)} if memory.triggers else {})
    return [f"{key.title()} {quoted_lines(texts[key])}" for key in sorted(keys) if key in texts]


def code_line(memory: Memory) -> list[str]:
    return [f"Code: {'; '.join(map(detail, memory.places))}"] if memory.links else []


def writer(memory: Memory) -> str:
    """Say who wrote a memory. An agent picks its own name, which may be a person's, so it is marked."""
    if memory.agent:
        return f"agent {memory.agent}"
    return f"by {memory.author}" if memory.author else ""


def request_to_check(memories: Iterable[Memory]) -> list[str]:
    """Return a line that asks the agent to check what has drifted, if any of these memories has."""
    line = "Check what is marked code-changed or code-missing, and call `feedback` with still-true or wrong."
    return [line] if any(memory.code_flags for memory in memories) else []


def quoted_lines(text: str) -> str:
    """Return a text with `>` before each line, and without characters that a person would not see."""
    return "> " + "\n  > ".join(printable(text).translate(_UNSEEN).splitlines())


def detail(text: str) -> str:
    """Make a user's word safe to stand inside one of Norn's lines."""
    return one_line(text, _MAX_DETAIL).translate(_BRACKETS)


def _titled(memory: Memory, text: str) -> str:
    """Put the stored title above a text that does not begin with it. `_place` names imported headings."""
    title = memory.record.get("title", "")
    return text if text.startswith(title) or _place(memory) else f"{title}\n{text}"


def _entry(memory: Memory, details: tuple[str, ...], text: str) -> str:
    about = ", ".join(detail(part) for part in details if part)
    return " ".join(filter(None, (f"[{memory.short_id}]", about and f"({about})", quoted_lines(text))))


def _origin(memory: Memory) -> tuple[str, ...]:
    age = memory.age if memory.age in ("now", "undated") else f"{memory.age} old"
    return age, writer(memory), _label(memory), _place(memory)


def _label(memory: Memory) -> str:
    labels = memory.origin and f"from {memory.origin}", memory.project and f"project {memory.project}"
    return ", ".join(filter(None, labels))


def _place(memory: Memory) -> str:
    """Say where an imported text stood: its headings may be all that says what it is about."""
    headings = headings_of(memory.record) if "imported" in memory.record else ""
    if memory.content.startswith(headings):
        return ""
    return headings[0].lower() + headings[1:] if reach_of(memory.record) else f"under {headings}"


def _flags(memory: Memory) -> list[str]:
    in_words = {
        "disputed": f"disputed by {memory.dispute}",
        "outdated": f"outdated: {memory.record.get('source')} no longer says this",
    }
    return [in_words.get(flag, flag) for flag in memory.flags if flag != "unused"]


def _warnings(memory: Memory) -> list[str]:
    return [flag for flag in _flags(memory) if flag != "unshared"]
