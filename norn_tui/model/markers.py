"""Taking apart a file with conflict markers, in any of the styles of git and of jj."""

import re
from typing import NamedTuple

MARKER = re.compile(r"^(<{7,}|\|{7,}|={7,}|>{7,})(?: .*)?$", re.MULTILINE)
_JJ_CONFLICT = re.compile(r"^<{7,}.*\n((?:%{7}|\+{7}).*\n(?:(?!<{7}|>{7}).*\n)*+)>{7,}.*", re.MULTILINE)
_JJ_SECTION = re.compile(r"^([%+-])\1{6,}(?: .*)?\n(?:\\{7}.*\n)?", re.MULTILINE)
_COMMA_BEFORE_CLOSE = re.compile(r",(?=[ \t]*\n\s*[\]}])")
_NO_COMMA_BEFORE_NEXT = re.compile(r'(?<=[\]}"\del])(?=[ \t]*\n\s*["{])')


class Sides(NamedTuple):
    base: str | None
    ours: str
    theirs: str


def split(text: str) -> Sides:
    """Return each side as a whole file, its lines numbered as in `text`.

    Nested conflicts stay in their side.
    """
    lines = _JJ_CONFLICT.sub(_in_gits_style, text).split("\n")
    sides = {name: [""] * len(lines) for name in "<|="}
    current, depth, conflicts, bases = "", 0, 0, 0
    for number, line in enumerate(lines):
        marker = line[0] if MARKER.match(line) else ""
        depth += marker == "<"
        if marker and depth == 1:
            current = "" if marker == ">" else marker
            conflicts += marker == "<"
            bases += marker == "|"
        else:
            for name in current or sides:
                sides[name][number] = line
        if marker == ">":
            depth = max(depth - 1, 0)
    ours, base, theirs = (_mend_commas("\n".join(sides[name])) for name in "<|=")
    return Sides(base if bases == conflicts else None, ours, theirs)


def _in_gits_style(conflict: re.Match[str]) -> str:
    """Rewrite one of jj's conflicts. Each section is a side, a base, or the difference between the two."""
    sides, bases = [], []
    _, *sections = _JJ_SECTION.split(conflict[1])
    for kind, body in zip(sections[::2], sections[1::2], strict=True):
        if kind == "%":
            bases.append(re.sub(r"(?m)^\+.*\n|^[- ]", "", body))
            sides.append(re.sub(r"(?m)^-.*\n|^[+ ]", "", body))
        else:
            (sides if kind == "+" else bases).append(body)
    text = sides.pop() if sides else ""
    for side in reversed(sides):
        text = f"<<<<<<<\n{side}|||||||\n{bases.pop() if bases else ''}=======\n{text}>>>>>>>\n"
    return text.removesuffix("\n")


def _mend_commas(text: str) -> str:
    """Add or remove commas at line ends, where lines merged from the other side left them wrong."""
    return _NO_COMMA_BEFORE_NEXT.sub(",", _COMMA_BEFORE_CLOSE.sub("", text))
