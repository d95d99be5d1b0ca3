"""A text as sentences, and a sentence as words in which a value is one word, however it is spelled."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from norn_tui.language.stemming import stem
from norn_tui.search.contradictions import vocabulary

NUMBER, NEGATION, TOOL = "number", "negation", "tool"

_LONGEST_SENTENCE = 600
_CODE_BLOCK = re.compile(r"^[ \t]{0,12}(```|~~~).*?(?:^[ \t]{0,12}\1|\Z)", re.MULTILINE | re.DOTALL)
_END = re.compile(
    r"[.!?;\n。！？:,—](?:(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s|(?<=:)\n|(?<=[。！？—])"
    r"|(?<=,)(?= (?:so|since|because) )"
    r"|(?<=\n)(?=[ \t]{0,12}(?:[-*+|>#\n]|\d{1,3}[.)] )))"
)
_MARKER = re.compile(r"[\s>#]*([-*+] |\d+[.)] )?")
_WORD = re.compile(
    r"[0-9A-Za-z_À-ӿ]+(?:[-./:@,'][0-9A-Za-z_]+)*[+#]*"
    r"|[<>=]+|%|(?<!\w)-[\d.]*\d|[^\W0-9A-Za-z]+"
)
_NUMBER = re.compile(r"v?(-?\d+(?:[-./:,]\d+)*)(?:\.x)?([a-z]{0,4})\+?", re.ASCII)
_AUXILIARIES = {"ca": "can", "wo": "will"}


class Word(NamedTuple):
    text: str  # As written.
    plain: str  # The same for all its spellings and forms.
    family: str = ""  # Shared by the values that exclude each other.


class Sentence(NamedTuple):
    text: str  # Without a list marker.
    is_in_list: bool


def sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences of a text. Code blocks are examples, and are left out."""
    prose = _CODE_BLOCK.sub("\n", text) if "```" in text or "~~~" in text else text
    start, is_in_list = 0, False
    for end in (*(found.end() for found in _END.finditer(prose)), len(prose)):
        marker = _MARKER.match(prose, start, end)
        sentence = prose[marker.end() if marker else start : end].rstrip()
        if marker and (marker[1] or "\n\n" in prose[max(start - 2, 0) : marker.end()]):
            is_in_list = bool(marker[1])
        start = end
        if 2 < len(sentence) <= _LONGEST_SENTENCE:
            yield Sentence(sentence, is_in_list)


def read_words(sentence: str) -> list[Word]:
    """Return the words that carry a sentence's meaning."""
    words: list[Word] = []
    for text in _WORD.findall(sentence.replace("’", "'").replace("o longer ", "ot ")):
        for word in _look_up(text):
            if words and words[-1].family == NUMBER and (amount := _with_unit(words[-1], word.text)):
                words[-1] = amount
            elif word.plain == "on" and not (words and words[-1].text in ("is", "are", "to")):
                words.append(Word(text, "on"))
            else:
                words.append(word)
    return words


@lru_cache(maxsize=50_000)
def _look_up(text: str) -> tuple[Word, ...]:
    lower = "percent" if text == "%" else text.lower()
    if lower.endswith("n't") or lower == "cannot":
        return (*_look_up(_AUXILIARIES.get(lower[:-3], lower[:-3])), Word(text, "not", NEGATION))
    if lower in vocabulary.FILLERS or not lower:
        return ()
    if lower in vocabulary.NEGATIONS:
        return (Word(text, "not", NEGATION),)
    if lower in vocabulary.RIVAL_TOOLS:
        return (Word(text, lower, f"{TOOL} {vocabulary.RIVAL_TOOLS[lower]}"),)
    if lower in vocabulary.OPPOSITES:
        return (Word(text, lower, vocabulary.OPPOSITES[lower]),)
    if number := _NUMBER.fullmatch(vocabulary.NUMBERS.get(lower, lower)):
        digits, suffix = number.groups()
        plain = re.sub(r",(?=\d{3}(?!\d))", "", digits)
        if not suffix:
            return (Word(text, plain, NUMBER),)
        return Word(text[: -len(suffix)], plain, NUMBER), Word(suffix, suffix)
    return (Word(text, stem(lower) if lower.isalpha() else lower),)


def _with_unit(number: Word, unit: str) -> Word | None:
    if unit.lower() not in vocabulary.UNITS or not re.fullmatch(r"\d{1,15}(?:\.\d+)?", number.plain):
        return None
    measure, size = vocabulary.UNITS[unit.lower()]
    return Word(
        f"{number.text} {unit}", f"{float(number.plain) * size:.12g} {measure}", f"{NUMBER} {measure}"
    )
