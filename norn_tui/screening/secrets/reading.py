"""Where a value begins and ends in a text."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from norn_tui.screening.secrets.shapes import LONGEST

_FIELD = r"(?:(?!\d{3})[\w.])*+(?:![rs])?"  # Of a format string, where names seldom hold a long number.
_VALUE = (
    rf"""(?:[brf]?\\?(?P<quote>["'`])|[“‘])"""
    rf"""(?P<quoted>(?(quote)(?:(?!\\?(?P=quote)).)|[^\n”’]){{1,{LONGEST}}}+)"""
    rf"""|(?<==)\{{(?P<braced>(?!{_FIELD}\}})[^\s{{}}]{{1,{LONGEST}}}+)\}}"""  # ODBC
    # A comma, a semicolon or an ampersand ends a value only if another setting or a space follows.
    rf"""|(?P<bare>(?:[^\s"'`,;&<\\]|[,;&<](?![\s"'/&]|$|[A-Za-z_][\w .-]{{0,30}}=)"""
    rf"""|\\(?![nr"\s])){{1,{LONGEST}}}+)"""
)


def read_value(text: str, position: int) -> tuple[int, int, bool]:
    """Return where the value at this position starts and ends, and whether it is in quotes."""
    if not (match := re.compile(_VALUE).match(text, position)):
        return position, position, False
    if not match["bare"]:
        return *match.span("quoted" if match["quoted"] else "braced"), True
    value = match["bare"]
    if len(value) < LONGEST and not value.endswith(("...", "***")):
        value = value.rstrip(".:?)]}|").removesuffix("**")
    return position, position + len(value), False


def values_after(matches: Iterable[re.Match[str]]) -> Iterator[tuple[re.Match[str], int, int, bool]]:
    """Yield each match with what `read_value` finds after it.

    Values nest, as in `--set=password=...`. Three levels are read, so `pw=pw=pw=...` stays cheap.
    """
    ends = deque([0, 0, 0], maxlen=3)
    for match in matches:
        if match.end() >= min(ends):
            start, end, quoted = read_value(match.string, match.end())
            ends.append(end)
            yield match, start, end, quoted
