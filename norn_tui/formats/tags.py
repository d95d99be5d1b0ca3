"""Tags on lines of their own, such as `<never>` and `</never>`, which prompts use as headings."""

import re
import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple

_TAG_LINE = re.compile(r"\s*<(/?)([A-Za-z][\w-]*)((?: [^<>\n]{0,300})?)(?<!/)>\s*")
_FENCE = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_STRUCTURE = re.compile(r"\s*(?:#{1,6}|[-*+]) ")
_LONGEST_WHOLE = 1200
_DEEPEST = 20
_BREAK = "<!-- -->"  # Says nothing, but ends a list, which a blank line would not.
_NEVER_CUT = ("table", "pre", "ul", "ol", "dl", "script", "style", "svg", "picture")
_LAYOUT = (
    "details",
    "summary",
    "div",
    "p",
    "section",
    "center",
    "span",
    "a",
    "br",
    "hr",
    "img",
    "blockquote",
)


class Tagged(NamedTuple):
    line: int  # From 0.
    role: Literal["start", "end", "unclosed", "whole"]
    text: str = ""  # The tag's name in words or, for "whole", all from the tag to its end.


def take_tags(lines: list[str]) -> tuple[list[str], list[Tagged]]:
    """Return the lines without their tags, and the tags in order.

    A tag around a short passage, such as an example, is taken whole. One around rules is their heading.
    """
    prose = set(prose_lines(lines))
    tags = {
        at: found for at in sorted(prose) if "<" in lines[at] and (found := _TAG_LINE.fullmatch(lines[at]))
    }
    ends, left, taken = _ends(tags), list(lines), []
    for at, tag in tags.items():
        closes, name, attributes = tag.groups()
        if closes or left[at] == _BREAK or not left[at].startswith("<"):
            continue  # It is part of a list item, or was taken already.
        end, label = ends.get(at, at), "" if name.lower() in _LAYOUT else _in_words(name, attributes)
        has_rules = any(line in prose and _STRUCTURE.match(left[line]) for line in range(at, end))
        whole = "\n".join(left[at : end + 1])
        if end == at:
            taken += [Tagged(at, "unclosed", label)] if label else []
            left[at] = _BREAK
        elif name.lower() in _NEVER_CUT or not (has_rules or len(whole) > _LONGEST_WHOLE):
            taken.append(Tagged(at, "whole", whole))
            left[at : end + 1] = [_BREAK, *[""] * (end - at)]
        else:
            taken += [Tagged(at, "start", label), Tagged(end, "end")]
            left[at : end + 1] = [_BREAK, *textwrap.dedent("\n".join(left[at + 1 : end])).split("\n"), _BREAK]
    return left, sorted(taken)


def prose_lines(lines: list[str]) -> Iterator[int]:
    """Yield the numbers, from 0, of the lines that are not in a fenced block of code."""
    fence = ""
    for at, line in enumerate(lines):
        found = _FENCE.match(line)
        if not (fence or found):
            yield at
        elif found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not line[found.end() :].strip():
            fence = ""


def _ends(tags: dict[int, re.Match[str]]) -> dict[int, int]:
    """Return the line that closes each tag that is closed."""
    ends: dict[int, int] = {}
    names: list[str] = []
    starts: list[int] = []
    for at, tag in tags.items():
        closes, name = tag[1], tag[2].lower()
        if not closes:
            names, starts = [*names[-_DEEPEST:], name], [*starts[-_DEEPEST:], at]
        while closes and name in names:
            start = starts.pop()
            if names.pop() == name:
                ends[start] = at
                break
    return ends


def _in_words(name: str, attributes: str) -> str:
    words = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
    return " ".join([words, *re.findall(r"""=["']([^"']+)["']""", attributes)])
