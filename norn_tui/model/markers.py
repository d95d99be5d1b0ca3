"""Taking apart a file that git left with conflict markers, in the merge, diff3 or zdiff3 style."""

import re
from typing import NamedTuple

MARKER = re.compile(r"^(<{7,}|\|{7,}|={7,}|>{7,})(?: .*)?$", re.MULTILINE)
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
    lines = text.split("\n")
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


def _mend_commas(text: str) -> str:
    """Add or remove commas at line ends, where lines merged from the other side left them wrong."""
    return _NO_COMMA_BEFORE_NEXT.sub(",", _COMMA_BEFORE_CLOSE.sub("", text))
