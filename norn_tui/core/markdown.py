"""Users' text on its way into Markdown, where no tag, heading, link or @-mention in it may be live."""

import re

from norn_tui.core.text import one_line, printable

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`)"
# A forge makes these live even when they are escaped.
_FORGE_LINK = r"(?:\bhttps?://|\bwww\.|(?<!\w)@(?=\w)|(?<!\w)#(?=\d))[^\s`]*[\w/]"
# Agents search the raw file, so a sign is escaped only where it could act. Emphasis needs a closing `_`.
_MARKUP = (
    r"[`*~]|\\(?![^\W_])|\\(?=https?://|www\.)|_(?!_?[^\W_])|\](?=\()|<(?!=? )|&(?=#?\w+;)"
    r"|\$(?=[^$]*\$)|(?<!\S)#(?=#*$)"
)
_SIGN = r"\\`*\]<&~$#_@"
# The look-ahead passes quickly over the characters with which no piece starts.
_PIECE = re.compile(rf"(?=[{_SIGN}hw])(?:(?P<span>{_CODE_SPAN})|(?P<link>{_FORGE_LINK})|{_MARKUP})")
_BLOCK_START = re.compile(r"^(\d*)((?<!\d)[-+=#>\[]|(?<=\d)[.)](?!\S))")


def inline(text: str) -> str:
    """Return text for use inside a line. Its own `code spans` are kept, since nothing in them is live."""
    return _PIECE.sub(_harmless, printable(" ".join(text.split())))


def code(text: str) -> str:
    """Return text as a code span."""
    line = one_line(text, len(text) + 1)
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"{ticks}{line}{ticks}"


def has_layout(text: str) -> bool:
    """Tell whether a text is more than plain paragraphs, so that only a code fence keeps its look."""
    return "```" in text or any("\n" in each or each[:1].isspace() for each in text.split("\n\n"))


def block(text: str) -> list[str]:
    """Return the lines of a whole text."""
    if has_layout(text):
        return fenced(text.split("\n"), "text")
    return "\n\n".join(map(_paragraph, text.split("\n\n"))).split("\n")


def plain(written: str) -> str:
    """Return the text that `block` or `inline` was given, as far as its Markdown shows it."""
    if whole := re.fullmatch(r"(?s)(`{3,})text\n(.*)\n\1", written):
        return whole[2]
    if "\\" not in written:  # The search below is most of the time that a large page takes to read.
        return written
    return re.sub(rf"{_CODE_SPAN}|\\(?P<sign>[^\w\s]|_)", lambda found: found["sign"] or found[0], written)


def fenced(lines: list[str], language: str) -> list[str]:
    fence = "`" * max(3, _longest_ticks("\n".join(lines)) + 1)
    return [fence + language, *map(printable, lines), fence]


def _paragraph(text: str) -> str:
    line = inline(text)
    start = _BLOCK_START.match(line)
    return f"{start[1]}\\{line[start.start(2) :]}" if start else line


def _harmless(piece: re.Match[str]) -> str:
    if piece["span"]:
        return piece["span"]
    if piece["link"]:
        # Without a space, it would run together with a code span beside it.
        before = " " if piece.string.endswith("`", 0, piece.start()) else ""
        after = " " if piece.string.startswith("`", piece.end()) else ""
        return f"{before}`{piece['link']}`{after}"
    return f"\\{piece[0]}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
