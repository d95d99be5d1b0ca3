"""A clause as a list of words, each reduced to what it means: "two days" and "48h" come out alike."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from norn_tui.language.stemming import stem
from norn_tui.search.contradictions import vocabulary

QUANTITIES = ("number", "duration", "period", "size", "share", "clock", "date")

_WORD = (
    r"`[^`\s]{1,200}`|(?<!\w)-?\d+(?:[.,:/-]\d+)*+(?![0-9a-z]*[a-z]\d)|[<>]=?|[=%$€£¥≥≤:]"
    r"|(?:[#@~./]{1,2}|--)?[0-9A-Za-z_À-ӿ]+(?:[./:@-]+[0-9A-Za-z_]+)*[+#]{0,2}|[^\W0-9A-Za-z]+"
)
_PHRASE = rf"(?ai)\b(?=[a-z]+[ -])(?:{'|'.join(vocabulary.PHRASES)})\b"


class Word(NamedTuple):
    text: str
    stem: str
    role: str = ""  # Its job in the grammar, for a word with no subject matter.
    family: str = ""  # Shared by the values that exclude each other.
    traits: frozenset[str] = frozenset()


def read_words(clause: str) -> list[Word]:
    if "'" in clause or "’" in clause:
        clause = re.sub(
            r"['’](?:s|re|ve|ll|d|m)\b", "", re.sub(r"(?i)(?:\bca|\bwo)?n['’]t\b", " not", clause)
        )
    clause = re.sub(_PHRASE, lambda phrase: vocabulary.PHRASES[phrase[0].lower()], clause)
    words: list[Word] = []
    for position, text in enumerate(re.findall(_WORD, clause)):
        for word in _look_up(text, position == 0):
            if words and "unit" in word.traits and (quantity := _with_unit(words, word)):
                words.append(quantity)
            else:
                words.append(word)
    return words


@lru_cache(maxsize=20_000)
def _look_up(text: str, opens_clause: bool) -> tuple[Word, ...]:
    bare = text.strip("`").rstrip("/") or text
    lower = bare.lower()
    if re.fullmatch(r"[A-Za-z][a-z]*(?:-[a-z]+)+", text):
        return tuple(word for part in lower.split("-") for word in _look_up(part, False))
    if number := _number(lower):
        return (Word(bare, number[1], family=number[0]),)
    if lower in vocabulary.PERIODS:
        return (Word(lower, f"period {_units()[vocabulary.PERIODS[lower]][1]:g}", family="period"),)
    if lower in _roles() and bare == text:
        return (Word(bare, lower, _roles()[lower]),)
    is_code = bare != text or not (bare.isalpha() and (bare[1:].islower() or bare.isupper()))
    is_name = is_code or (bare[0].isupper() and not opens_clause)
    known = _lexicon().get(stem(lower)) or Word("", stem(lower))
    traits = known.traits | {"name"} if is_name else known.traits
    if _unit(lower) or lower in ("am", "pm"):
        traits |= {"unit"}
    return (known._replace(text=bare, traits=traits),)


def _number(text: str) -> tuple[str, str] | None:
    """Return the family and the plainest spelling of a number, version, time of day or date."""
    if text in _number_words():
        return "number", str(_number_words()[text])
    if not re.fullmatch(r"[v-]?[0-9]+(?:[.,:/-][0-9]+)*(?:\.x)?", text):
        return None
    if ":" in text:
        return "clock", text.zfill(5)
    if re.fullmatch(r"\d+[/-]\d+[/-]\d+", text):
        return "date", text
    plain = re.sub(r",(?=\d{3}(?!\d))|^v|\.x$", "", text)
    plain = re.sub(r"^(\d+)\.0+$", r"\1", plain)
    return "number", plain.rstrip("0") if plain.startswith("0.") else plain


def _with_unit(words: list[Word], unit: Word) -> Word | None:
    """Take the amount that `unit` completes off the end of `words`."""
    amount, name = words[-1], unit.text.lower()
    if name in ("am", "pm"):
        if not (time := re.fullmatch(r"(\d\d?)(:\d\d)?", amount.text)):
            return None
        hour = int(time[1]) % 12 + 12 * (name == "pm")
        return Word(f"{words.pop().text} {name}", f"{hour:02}{time[2] or ':00'}", family="clock")
    family, factor = _unit(name) or ("", 0)
    if amount.family == "number" and re.fullmatch(r"-?\d+(?:\.\d+)?", amount.stem):
        value = float(amount.stem) * factor
    elif family == "duration" and amount.text.lower() in ("a", "an", "every", "each"):
        value = factor
    else:
        return None
    words.pop()
    if family == "duration":
        if amount.text.lower() in ("every", "each"):
            family = "period"
        elif words and words[-1].stem in ("every", "once"):
            family = "period"
            words.pop()
        if value % (365 * vocabulary.DAY) == 0:
            value = value / 365 * 360
    plain = f"{value:.12g}" if family == "number" else f"{family} {value:g}"
    return Word(f"{amount.text} {unit.text}".replace(" %", "%"), plain, family=family)


def _unit(name: str) -> tuple[str, float] | None:
    return _units().get(name) or _units().get(name.removesuffix("s"))


@cache
def _units() -> dict[str, tuple[str, float]]:
    return {
        name: (family, factor)
        for family, units in vocabulary.UNITS.items()
        for names, factor in units.items()
        for name in names.split()
    }


@cache
def _number_words() -> dict[str, int]:
    small = {word: value for value, word in enumerate(vocabulary.NUMBER_WORDS.split())}
    return small | {word: 10 * value for value, word in enumerate(vocabulary.TENS.split(), 3)} | {"twice": 2}


@cache
def _roles() -> dict[str, str]:
    return {word: role for role, words in vocabulary.ROLES.items() for word in words.split()}


@cache
def _lexicon() -> dict[str, Word]:
    """Return the known words by their stem."""
    same: dict[str, str] = {}
    traits: dict[str, set[str]] = defaultdict(set)
    families: dict[str, str] = {}

    def learn(entries: str, *marks: str) -> list[str]:
        stems = []
        for entry in entries.split():
            spellings = [stem(spelling) for spelling in entry.split("/")]
            for spelling in spellings:
                same.setdefault(spelling, same.get(spellings[0], spellings[0]))
            stems.append(same[spellings[0]])
            traits[stems[-1]].update(marks)
        return stems

    learn(vocabulary.SYNONYMS)
    for lines, marks in ((vocabulary.OPPOSITES, ()), (vocabulary.TOOLS, ("name", "tool"))):
        for line in lines.strip().splitlines():
            families |= dict.fromkeys(learn(line, *marks), line)
    learn(vocabulary.LIGHT_VERBS, "verb", "light")
    learn(vocabulary.ONE_VALUE_VERBS, "verb", "one value")
    learn(vocabulary.MANY_VALUE_VERBS, "verb", "many values")
    learn(vocabulary.OTHER_VERBS, "verb")
    learn(vocabulary.DIRECTED_VERBS, "verb", "directed")
    learn(vocabulary.ONE_VALUE_NOUNS, "one answer")
    learn(vocabulary.BOUNDS, "bound")
    learn(vocabulary.LABELS, "label")
    learn(vocabulary.SETTINGS, "setting")
    return {
        key: Word("", root, "", families.get(root, ""), frozenset(traits[root])) for key, root in same.items()
    }
