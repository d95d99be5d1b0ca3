"""The rule: the same sentence, but for one value or one negation.

Each sentence is turned into blanks: the sentence with one such part left out, and what stood there.
Two texts that fill one blank differently contradict each other.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from norn_tui.model.imported import changes_meaning
from norn_tui.search.contradictions import vocabulary
from norn_tui.search.contradictions.sentences import NEGATION, NUMBER, TOOL, Word, read_words, sentences

_MOST_VALUES = 6  # A sentence with more is a table.
_AFFIRMED, _DENIED = "+", "-"
_IS_CODE = re.compile(r"`[^`]*`\W*")
_AFFIRMS_BY_ITSELF = re.compile(r"(?i)[\W_]*always\b")
_PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")


class Blank(NamedTuple):
    key: int  # A hash of the rest of the sentence.
    filling: str
    shown: str  # The filling as it was written, or nothing for a negation.
    subject: int  # For a later sentence, a hash of the first, which may say what it is about.


def blanks(text: str) -> list[Blank]:
    """Return a text's blanks, less those that it fills in two ways itself: those depend on their context."""
    found: dict[int, Blank] = {}
    unsure: set[int] = set()
    subject = 0
    every = list(sentences(text))
    # A remark such as "Avoid all of these." may turn a list's items round.
    has_list = any(is_in_list for _, is_in_list in every)
    is_in_doubt = has_list and any(changes_meaning(each) for each, is_in_list in every if not is_in_list)
    introduced: bool | None = False  # Whether an introduction forbids what follows; None if it is unclear.
    for sentence, is_in_list in every:
        words = read_words(sentence)
        if sentence.rstrip("*_").endswith(":"):
            introduced = _denial(sentence, words)
            if introduced:  # "Never:" is a part of each item, and no subject.
                continue
        elif _is_claim(sentence, words):
            denial = None if is_in_list and is_in_doubt and not introduced else introduced
            if denial is None and _AFFIRMS_BY_ITSELF.match(sentence):
                denial = False
            for parts, filling, shown in _openings(sentence, words, denial):
                blank = Blank(_hash(parts), filling, shown, subject)
                if found.setdefault(blank.key, blank).filling != filling:
                    unsure.add(blank.key)
        subject = subject or _hash([word.plain for word in words])
    return [blank for blank in found.values() if blank.key not in unsure]


def clash(one: Blank, other: Blank) -> str | None:
    """Say why two fillings of one blank cannot both hold, such as "180 days vs 120 days" or "negation"."""
    short, long = sorted((one.filling, other.filling), key=len)
    if f"{long}.".startswith(f"{short}."):  # 16.3 is a version 16.
        return None
    if one.subject and other.subject and one.subject != other.subject:
        return None
    return f"{one.shown} vs {other.shown}" if one.shown else "negation"


def contradiction(one: str, other: str) -> str | None:
    """Say why two texts cannot both hold, if the rule can tell."""
    theirs = {blank.key: blank for blank in blanks(other)}
    reasons = (clash(blank, theirs[blank.key]) for blank in blanks(one) if blank.key in theirs)
    return next(filter(None, reasons), None)


def _denial(introduction: str, words: list[Word]) -> bool | None:
    if [word.family for word in words] == [NEGATION]:
        return True
    return None if changes_meaning(introduction) else False


def _is_claim(sentence: str, words: list[Word]) -> bool:
    """Tell whether a sentence states something by itself: no question, command, date or table row does."""
    if len(words) < 2 or sentence.endswith("?") or sentence.startswith("|") or _IS_CODE.fullmatch(sentence):
        return False
    if all(word.family in (NUMBER, vocabulary.MONTH) or word.text == "May" for word in words):
        return False
    return words[0].text.lower() not in vocabulary.POINTS_BACK


def _openings(sentence: str, words: list[Word], denial: bool | None) -> Iterator[tuple[list[str], str, str]]:
    """Yield the rest of the sentence, the filling and its spelling, for each part that could be changed."""
    negation = _main_negation(words)
    rest = words if negation is None else words[:negation] + words[negation + 1 :]
    plain = [word.plain for word in rest]
    stance = _DENIED if negation is not None or denial else _AFFIRMED
    if len(rest) > 1 and (negation is not None or denial is not None):
        yield plain, stance, ""
    if negation:  # In "Always use A, not B", a "never" would replace the first word, not remove the "not".
        yield [word.plain for word in words], _AFFIRMED, ""
    places = [at for at, word in enumerate(rest) if word.family and word.family != NEGATION]
    if len(places) > _MOST_VALUES:
        return
    values = [(at, rest[at].family) for at in places if _is_only_value(sentence, rest, at, stance)]
    if stance == _AFFIRMED and _ends_in_answer(sentence, rest):
        values.append((len(rest) - 1, "name"))
    for at, family in values:
        yield [stance, *plain[:at], f"<{family}>", *plain[at + 1 :]], plain[at], rest[at].text[:60]


def _main_negation(words: list[Word]) -> int | None:
    """Return the place of the negation that turns the whole claim round."""
    families = [word.family for word in words]
    if NEGATION not in families:
        return None
    at = families.index(NEGATION)
    return at if vocabulary.CONDITIONS.isdisjoint(word.text for word in words[:at]) else None


def _is_only_value(sentence: str, words: list[Word], at: int, stance: str) -> bool:
    """Tell whether a value rules out the others of its family, where it stands."""
    lower, family = [word.text.lower() for word in words], words[at].family
    before = lower[at - 1] if at else ""
    if family.startswith(NUMBER) and (before in vocabulary.LIMITS or lower[:at][-2:] == ["up", "to"]):
        return True
    if stance == _DENIED:  # Any number of things can be ruled out.
        return False
    if lower[at] in vocabulary.OPPOSED_IN_FACTS:
        return not vocabulary.COPULAS.isdisjoint(lower[:at])
    if (family == NUMBER or family.startswith(TOOL)) and not vocabulary.MANY_VALUES.isdisjoint(lower):
        return False
    if family.startswith(TOOL):  # "We use X" only lists what is in use.
        return len(words) > 2 or not sentence.startswith("We ")
    return family != NUMBER or not _names_a_thing(sentence, lower, at)


def _names_a_thing(sentence: str, words: list[str], at: int) -> bool:
    """Tell whether a number says which thing is meant, as in "step 2", "#41" and "Date: 2024-05-09"."""
    if (at and words[at - 1] in vocabulary.LABELS) or f"#{words[at]}" in sentence:
        return True
    is_subject = vocabulary.COPULAS.isdisjoint(words[:at]) and not vocabulary.COPULAS.isdisjoint(
        words[at:][:2]
    )
    return (is_subject and words[-1] not in vocabulary.ONE_ONLY) or (len(words) == 2 and ":" in sentence)


def _ends_in_answer(sentence: str, words: list[Word]) -> bool:
    """Tell whether a sentence has the form "The default branch is `main`"."""
    if len(words) < 3 or words[-2].text != "is" or words[-1].family:
        return False
    answer = words[-1].text
    is_name = not _PLAIN_WORD.fullmatch(answer) or f"`{answer}`" in sentence
    return is_name and sentence.startswith(("The ", "Our ")) and re.search(r" is an? ", sentence) is None


def _hash(parts: list[str]) -> int:
    digest = blake2b(" ".join(parts).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
