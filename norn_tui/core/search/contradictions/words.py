"""A sentence as words, in which a value is one word however it is spelled."""

import re
from functools import lru_cache
from typing import NamedTuple

from norn_tui.core.language.terms import stem
from norn_tui.core.language.vocabulary import NEGATIONS, NUMBERS, word_set

NUMBER, NEGATION, TOOL = "number", "negation", "tool"

_WORD = re.compile(
    r"[0-9A-Za-z_À-ӿ]+(?:[-./:@,'][0-9A-Za-z_]+)*[+#]*"
    r"|[<>=]+|%|(?<!\w)-[\d.]*\d|[^\W0-9A-Za-z]+"
)
_NUMBER = re.compile(r"v?(-?\d+(?:[-./:,]\d+)*)(?:\.x)?([a-z]{0,4})\+?", re.ASCII)
_AUXILIARIES = {"ca": "can", "wo": "will"}
# A sentence says the same without these.
_FILLERS = word_set("a an the our we you do does please now currently always still must should")
_MEASURES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "week weeks": 604_800,
        "month months": 2_592_000,
        "year years": 31_104_000,
    },
    "size": {"kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40},
}
# Each unit's measure and size, so that "48 h" and "two days" are one value.
_UNITS = {
    name: (measure, size)
    for measure, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
}

MONTH = "january february march april june july august september october november december"
# The words of a line exclude each other.
_OPPOSITES = f"""
true false
enabled disabled
on off
enable disable
required optional
allowed forbidden
with without
before after
ascending descending
uppercase lowercase camelcase snake_case pascalcase kebab-case
tabs spaces
hourly daily weekly monthly quarterly yearly
monday tuesday wednesday thursday friday saturday sunday
mondays tuesdays wednesdays thursdays fridays saturdays sundays
{MONTH}
"""
# A project has one tool of a line for one job. It often has several languages, databases or clouds.
_RIVAL_TOOLS = """
npm pnpm yarn bun
pip poetry uv pipenv pdm
gradle maven
jest vitest mocha
pytest unittest
playwright cypress
webpack vite
"""
_OPPOSITE_OF = {word: line for line in _OPPOSITES.splitlines() for word in line.split()}
_RIVALS_OF = {word: line for line in _RIVAL_TOOLS.splitlines() for word in line.split()}


class Word(NamedTuple):
    text: str  # As written.
    plain: str  # The same for all its spellings and forms.
    family: str = ""  # Shared by the values that exclude each other.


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
    if lower in _FILLERS or not lower:
        return ()
    if lower in NEGATIONS:
        return (Word(text, "not", NEGATION),)
    if lower in _RIVALS_OF:
        return (Word(text, lower, f"{TOOL} {_RIVALS_OF[lower]}"),)
    if lower in _OPPOSITE_OF:
        return (Word(text, lower, _OPPOSITE_OF[lower]),)
    if number := _NUMBER.fullmatch(str(NUMBERS.get(lower, lower))):
        digits, suffix = number.groups()
        plain = re.sub(r",(?=\d{3}(?!\d))", "", digits)
        if not suffix:
            return (Word(text, plain, NUMBER),)
        return Word(text[: -len(suffix)], plain, NUMBER), Word(suffix, suffix)
    return (Word(text, stem(lower) if lower.isalpha() else lower),)


def _with_unit(number: Word, unit: str) -> Word | None:
    if unit.lower() not in _UNITS or not re.fullmatch(r"\d{1,15}(?:\.\d+)?", number.plain):
        return None
    measure, size = _UNITS[unit.lower()]
    return Word(
        f"{number.text} {unit}", f"{float(number.plain) * size:.12g} {measure}", f"{NUMBER} {measure}"
    )
