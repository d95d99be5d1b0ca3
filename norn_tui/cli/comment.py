"""Changes to the team's memory as Markdown, for a pull request's comment."""

from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff

from norn_tui.core import markdown
from norn_tui.core.model.difference import Difference, field_change
from norn_tui.core.store import readable
from norn_tui.core.text import plural

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536.
# What could mislead an agent comes first, and what is plainly new last.
_ORDER = ("edited", "forgotten", "removed", "restored", "added")


def comment(differences: list[Difference]) -> Iterator[str]:
    counts = Counter(each.action for each in differences)
    summary = ", ".join(f"{counts[action]:,} {action}" for action in reversed(_ORDER) if counts[action])
    yield f"### Team memory: {summary}"
    room, left_out = _MOST_CHARACTERS, 0
    for difference in sorted(differences, key=lambda each: (not each.risks, _ORDER.index(each.action))):
        if len(text := "\n".join(_change(difference))) <= room:
            room -= len(text) + 2
            yield f"\n{text}"
        else:
            left_out += 1
    if left_out:
        yield f"\n**Left out for length:** {plural(left_out, 'change')}. `norn diff` shows all."


def _change(difference: Difference) -> Iterator[str]:
    record, fields = difference.record, difference.fields
    title = markdown.inline(record.get("title", ""))
    yield f"#### {difference.action.capitalize()} {markdown.code(difference.id[:8])} {title}".rstrip()
    for risk in difference.risks:
        yield f"\n**Risky: {markdown.inline(str(risk))}**"
    if difference.takes_pin:
        yield "\n**It was pinned,** and so in every briefing."
    if "unconfirmed" in record and not difference.risks:
        yield "\n**Unconfirmed:** no person has confirmed it."
    yield ""
    old, _ = fields.pop("content", ("", ""))
    is_gone = difference.action in ("forgotten", "removed")
    if is_gone:
        yield from _texts(record["content"], "")
    else:
        yield from _texts(old, record["content"])
        yield from ["", *readable.about(record)]
    if fields:
        yield ""
    for key, values in fields.items():
        yield f"- **{markdown.inline(key)}:** {markdown.inline(' → '.join(field_change(key, *values)))}"


def _texts(old: str, new: str) -> list[str]:
    """Return prose as a quotation, with the old text struck out; and a text with a layout as a diff."""
    if markdown.has_layout(old) or markdown.has_layout(new):
        # The first three lines are the two file names and the header of the one hunk.
        _, _, _, *lines = unified_diff(_lines(old), _lines(new), n=len(old), lineterm="")
        return markdown.fenced([f"{line[0]} {line[1:]}" for line in lines], "diff")
    struck = [f"~~{markdown.inline(old)}~~"] if old else []
    gap = [""] if old and new else []
    return [f"> {line}".rstrip() for line in (*struck, *gap, *(markdown.block(new) if new else ()))]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []
