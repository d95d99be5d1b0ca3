"""Users' text on its way in from files and out to terminals."""

import json
import re
import unicodedata
from bisect import bisect_left
from itertools import accumulate

from norn_tui.core.errors import InputError

MAX_QUERY = 8000

# C0 and C1 controls, bidirectional overrides and lone surrogates: all but newline and tab.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes, name: str) -> str:
    """Return text from UTF-8 or UTF-16, with or without a BOM, with LF line ends."""
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 or UTF-16 text (line {line}).", "Save it as UTF-8.") from None


def printable(text: str) -> str:
    """Replace whatever could steer a terminal."""
    return _UNPRINTABLE.sub("\ufffd", text)


def encodable(text: str) -> str:
    """Replace lone surrogates, which neither SQLite nor JSON can carry."""
    return text.encode(errors="replace").decode()


def searchable(text: str) -> str:
    """Return a text as a query: within the limit, and encodable."""
    return encodable(text[:MAX_QUERY])


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return printable(line if len(line) <= width and len(text) <= width * 4 else f"{line[: width - 1]}…")


def in_columns(text: str, width: int) -> str:
    """Return a text as one line of at most `width` columns. No letter is cut off from its marks."""
    if text.isascii():
        return one_line(text, width)
    line = one_line(text, 4 * width)
    ends = [0, *accumulate(map(_columns, line))]
    return line if ends[-1] <= width else f"{line[: bisect_left(ends, width) - 1]}…"


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def plural(count: int, noun: str) -> str:
    many = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else many}"


def line_end(text: str) -> str:
    """Return the line end for new lines of a text: that of its first line."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
