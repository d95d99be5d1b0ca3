"""The one sentence splitter."""

import re
from collections.abc import Iterator

from norn_tui.core.language.vocabulary import ABBREVIATIONS

Span = tuple[int, int]

_STOPS = ".!?؟।۔။។"  # These end a sentence only before a space.
_UNSPACED_STOPS = "。｡！？"
_END = re.compile(rf"""(?<=\S)[{_STOPS}]["'”’)*_]{{0,3}}(?=\s)|[{_UNSPACED_STOPS}]+[」』）]?|\n""")
# After a line break: an empty line, a list item, a heading, a quotation or a table's row.
_NEW_BLOCK = re.compile(r"[ \t\r]{0,12}(?:[\n|>#]|[-*+•] |\d{1,3}[.)] )")
_LIST_NUMBER = re.compile(r"(?:^|[:.;] )[ \t>#*_-]{0,12}\d{1,3}\Z", re.MULTILINE)
_LAST_WORD = re.compile(r"[\w.]*\Z")
_LOOK_BACK = 20


def spans(text: str, *, lines: bool = False) -> Iterator[Span]:
    """Yield where each sentence is, without the spaces around it.

    A sentence may be wrapped over several lines, unless `lines` makes every line break an end.
    """
    start = 0
    for end in _ends(text, lines):
        piece = text[start:end]
        if stripped := piece.strip():
            first = end - len(piece.lstrip())
            yield first, first + len(stripped)
        start = end


def split(text: str, *, lines: bool = False) -> list[str]:
    """Return a text's sentences. A list item keeps its bullet or number."""
    return [text[start:end] for start, end in spans(text, lines=lines)]


def first(text: str) -> str:
    """Return a text's first sentence. One that ends in a colon runs on into what it introduces."""
    is_introduction = False
    for _, end in spans(text):
        is_introduction |= text[:end].rstrip("*_").endswith((":", "："))
        if not is_introduction or text[end - 1] in _STOPS + _UNSPACED_STOPS:
            return text[:end].strip()
    return text.strip()


def _ends(text: str, lines: bool) -> Iterator[int]:
    for found in _END.finditer(text):
        if found[0] == "\n":
            if lines or _NEW_BLOCK.match(text, found.end()):
                yield found.end()
        elif found[0][0] != "." or _is_full_stop(text, found.start()):
            yield found.end()
    yield len(text)


def _is_full_stop(text: str, at: int) -> bool:
    """Tell whether a dot ends a sentence, and not a list number, an abbreviation or an ellipsis."""
    start = max(at - _LOOK_BACK, 0)
    if text[at - 1].isdecimal():
        return not _LIST_NUMBER.search(text, start, at)
    word = _LAST_WORD.findall(text, start, at)[0].lower()
    if word == "etc" or word.endswith("."):
        return not text[at + 2 : at + 3].islower()
    return word not in ABBREVIATIONS
