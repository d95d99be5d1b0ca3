"""The rule: the same sentence, but for one value or one negation.

Each sentence is turned into blanks: the sentence with one such part left out, and what stood there.
Two texts that fill one blank differently contradict each other.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from norn_tui.core.language import sentences
from norn_tui.core.language.terms import STOP_WORDS
from norn_tui.core.language.vocabulary import word_set
from norn_tui.core.model.imported import changes_meaning
from norn_tui.core.search.contradictions.words import MONTH, NEGATION, NUMBER, TOOL, Word, read_words

_LONGEST_SENTENCE = 600
_MOST_VALUES = 6  # A sentence with more is a table.
_AFFIRMED, _DENIED = "+", "-"
_IS_CODE = re.compile(r"`[^`]*`\W*")
_AFFIRMS_BY_ITSELF = re.compile(r"(?i)[\W_]*always\b")
_PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_CODE_BLOCK = re.compile(r"^[ \t]{0,12}(```|~~~).*?(?:^[ \t]{0,12}\1|\Z)", re.MULTILINE | re.DOTALL)
_CLAUSE_END = re.compile(r"(?<=;)\s|(?<=:)\n|(?<=—)|(?<=,) (?=(?:so|since|because) )")
_MARKER = re.compile(r"[\s>#]*([-*+] |\d+[.)] )?")
_REWORDED_COSINE = 0.9
_DIRECTIONS = ("from", "to", "into")
_OPENING_CLAUSE = re.compile(r"\A((?:Before|After|If|When|Unless|In|On|For) [^,.\n]+), ([^.\n]+)")

# A negation after one of these belongs to a condition or an exception, not to the claim.
_CONDITIONS = word_set("if when whenever unless where while that which who but")
# What supports one thing can support another as well.
_MANY_VALUES = word_set(
    """can may could might support supports supported accept accepts include includes contain contains
    compatible tested fixed added released see e.g example also"""
)
# Any number of things can be ruled out, but only from one limit on.
_LIMITS = word_set("than over under above below exceed")
# A sentence that starts with one of these is about something that it does not name.
_POINTS_BACK = word_set("it its they their this that these those he she otherwise because so since")
_PER = word_set("per each every before after when while until")
_COPULAS = word_set("is are")
# "Port 80 is open" says nothing about port 81, but "Node 18 is required" does about Node 20.
_ONE_ONLY = word_set("required default minimum maximum limit")
# An order can hold both ways ("Lint before merging", "Lint after merging"); a statement of fact cannot.
_OPPOSED_IN_FACTS = word_set("before after with without")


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
    every = list(_clauses(text))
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


def is_duplicate(one: str, other: str, cosine: float) -> bool:
    """Tell whether two texts have the same values, names and negations, in the same or wholly other words."""
    ours, theirs = _telling_words(one), _telling_words(other)
    our_stems, their_stems = [word.plain for word in ours], [word.plain for word in theirs]
    if _fixed(ours, their_stems) != _fixed(theirs, our_stems) or contradiction(one, other):
        return False
    if sorted(our_stems) == sorted(their_stems):  # Another order says something else, except in the passive.
        return our_stems == their_stems or (" by " in one) != (" by " in other)
    # Embeddings barely notice one swapped word, so only a thorough rewording is left to them.
    fewest = min(len({*our_stems} - {*their_stems}), len({*their_stems} - {*our_stems}))
    return fewest >= 2 and cosine >= _REWORDED_COSINE


def _telling_words(text: str) -> list[Word]:
    words = read_words(_OPENING_CLAUSE.sub(r"\2 \1", text))
    return [w for w in words if w.family or w.plain in _DIRECTIONS or w.text.lower() not in STOP_WORDS]


def _fixed(words: list[Word], others: list[str]) -> list[str]:
    """Return the values and negations, and the names that the other text lacks."""
    return sorted(
        word.plain
        for at, word in enumerate(words)
        if word.family or (word.plain not in others and _is_name(word.text, opens_text=at == 0))
    )


def _is_name(text: str, *, opens_text: bool) -> bool:
    return not (text.isalpha() and (text.islower() or (opens_text and text.istitle())))


def _clauses(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each clause, and whether it is in a list. Code blocks are examples, and are left out."""
    prose = _CODE_BLOCK.sub("\n", text) if "```" in text or "~~~" in text else text
    for paragraph in prose.split("\n\n"):
        is_in_list = False
        for sentence in sentences.split(paragraph):
            if marker := _MARKER.match(sentence):
                is_in_list, sentence = is_in_list or bool(marker[1]), sentence[marker.end() :]
            for clause in map(str.strip, _CLAUSE_END.split(sentence)):
                if 2 < len(clause) <= _LONGEST_SENTENCE:
                    yield clause, is_in_list


def _denial(introduction: str, words: list[Word]) -> bool | None:
    if [word.family for word in words] == [NEGATION]:
        return True
    return None if changes_meaning(introduction) else False


def _is_claim(sentence: str, words: list[Word]) -> bool:
    """Tell whether a sentence states something by itself: no question, command, date or table row does."""
    if len(words) < 2 or sentence.endswith("?") or sentence.startswith("|") or _IS_CODE.fullmatch(sentence):
        return False
    if all(word.family in (NUMBER, MONTH) or word.text == "May" for word in words):
        return False
    return words[0].text.lower() not in _POINTS_BACK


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
    return at if _CONDITIONS.isdisjoint(word.text for word in words[:at]) else None


def _is_only_value(sentence: str, words: list[Word], at: int, stance: str) -> bool:
    """Tell whether a value rules out the others of its family, where it stands."""
    lower, family = [word.text.lower() for word in words], words[at].family
    before = lower[at - 1] if at else ""
    if family.startswith(NUMBER) and (before in _LIMITS or lower[:at][-2:] == ["up", "to"]):
        return True
    if stance == _DENIED:  # Any number of things can be ruled out.
        return False
    if lower[at] in _OPPOSED_IN_FACTS:
        return not _COPULAS.isdisjoint(lower[:at])
    if (family == NUMBER or family.startswith(TOOL)) and not _MANY_VALUES.isdisjoint(lower):
        return False
    if family.startswith(TOOL):  # "We use X" only lists what is in use.
        return len(words) > 2 or not sentence.startswith("We ")
    return family != NUMBER or not _names_a_thing(sentence, words, at)


def _names_a_thing(sentence: str, words: list[Word], at: int) -> bool:
    """Tell whether a number says which thing is meant, as in "step 2", "#41" and "Date: 2024-05-09"."""
    lower = [word.text.lower() for word in words]
    if f"#{lower[at]}" in sentence or (len(words) == 2 and ":" in sentence):
        return True
    if lower[-1] in _ONE_ONLY or _counts(lower[at + 1 :]):
        return False
    if _COPULAS.isdisjoint(lower[:at]) and not _COPULAS.isdisjoint(lower[at:][:2]):
        return True
    # After a plain noun, it is a label if it is small or opens the sentence. "Node 18" is a version.
    noun = lower[0] if at == 1 else words[at - 1].text if at else ""
    follows_noun = _PLAIN_WORD.fullmatch(noun) and noun not in STOP_WORDS and not noun.endswith(("s", "ed"))
    is_label = lower[at].isdecimal() and (len(lower[at]) < 3 or (at == 1 and len(words) > 2))
    return bool(follows_noun and is_label and f"{words[at - 1].text} {lower[at]}" in sentence)


def _counts(following: list[str]) -> bool:
    """Tell whether the words after a number are what it counts: "3 old builds", not "3 runs jobs"."""
    for at, word in enumerate(following[:2]):
        if word in STOP_WORDS:
            break
        if word.endswith("s"):
            return at == 1 or all(each in STOP_WORDS or each in _PER for each in following[at + 1 :][:1])
    return False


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
