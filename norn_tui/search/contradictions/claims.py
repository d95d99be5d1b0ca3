"""A clause as a claim: what it is about, what it says of that, and whether it affirms or denies it."""

from enum import IntEnum
from itertools import pairwise, takewhile
from typing import NamedTuple

from norn_tui.search.contradictions.words import QUANTITIES, Word, read_words

_VERB_ROLES = ("copula", "must", "need", "may", "not", "optional")
_PHRASE_ROLES = ("preposition", "condition", "order")
_COMMANDS = ("use", "prefer", "set", "run", "keep", "always", "do", "we", "i", "please")


class Slot(IntEnum):
    """What it takes for another word in this place to make a contradiction."""

    FIXED = 0  # The subject or a condition: another word here is about something else.
    LISTED = 1  # One of many, as after "supports".
    OPEN = 2  # Only a rival number, tool or opposite.
    NAME = 3  # Any other name.
    SINGLE = 4  # Any other word.


class Term(NamedTuple):
    word: Word
    slot: Slot
    lead: str  # The preposition or verb that opens its phrase.
    phrase: int


class Claim(NamedTuple):
    terms: dict[str, Term]  # By stem.
    stance: str  # "is", "must", "may", "not" or "optional".
    order: tuple[frozenset[str], frozenset[str]]  # What comes first or acts, and what follows or is acted on.


def read_claim(clause: str) -> Claim:
    words = read_words(clause)
    verb = _find_verb(words)
    terms = {term.word.stem: term for term in _predicate(words, verb)}
    terms |= {term.word.stem: term for term in _scope(words[:verb])}
    return Claim(terms, _stance(words), _order(words))


def has_matter(word: Word) -> bool:
    return not word.role and "light" not in word.traits


def _scope(words: list[Word]) -> list[Term]:
    """A subject or a condition. Only a threshold in it can be contradicted: "uploads over 10 MB"."""
    terms = []
    for before, word in pairwise([*words[:1], *words]):
        is_threshold = word.family in QUANTITIES and (
            "bound" in before.traits or before.stem in ("over", "under")
        )
        if has_matter(word) or word.stem == "without":
            is_open = is_threshold or word.stem == "without" or word.text in ("<", ">", "<=", ">=")
            terms.append(Term(word, Slot.OPEN if is_open else Slot.FIXED, "", 0))
    return terms


def _find_verb(words: list[Word]) -> int:
    """Where the subject ends. A command has none."""
    if not words or words[0].text.lower() in _COMMANDS:
        return 0
    agreeing = None
    for at, word in enumerate(words):
        if word.role in ("condition", "order"):
            break
        if word.role in _VERB_ROLES and word.stem != ":":
            return at
        if agreeing is None and at and "verb" in word.traits and _agree(words[at - 1], word):
            agreeing = at
    if agreeing is not None:
        return agreeing
    if "verb" in words[0].traits and not words[0].text.endswith("s"):
        return 0
    # A plural may stand far from its verb: "calls to an old route return 404".
    if words[0].text.endswith("s"):
        for at, word in enumerate(words[2:-1], 2):
            if "verb" in word.traits and not words[at - 1].role:
                return at
    for at, word in enumerate(words[1:], 1):
        if word.role == "preposition" or word.stem == ":" or word.family in QUANTITIES[1:]:
            return at
    numbers = [at for at, word in enumerate(words) if word.family == "number" and at >= len(words) - 2]
    return numbers[-1] if numbers else len(words) - 1


def _agree(before: Word, verb: Word) -> bool:
    """As in "the job runs" and "jobs run", but not "the runs" or "job run"."""
    if before.role:
        return before.role == "filler" and before.stem not in ("and", "or")
    return verb.text.endswith("s") or (before.text.endswith("s") and not verb.text.endswith(("ed", "ing")))


def _predicate(words: list[Word], start: int) -> list[Term]:
    terms: list[Term] = []
    texts = {word.text.lower() for word in words}
    # What happened once, or holds as well, leaves room for more of its kind.
    is_listing = not texts.isdisjoint(("also", "was", "were", "had", "too", "sometimes"))
    is_option = not texts.isdisjoint(("can", "may"))
    has_purpose = not texts.isdisjoint(("for", "as", "to"))
    verb: Word | None = None
    lead, slot, phrase = "", Slot.OPEN, 1
    for at in range(start, len(words)):
        word = words[at]
        before = words[at - 1] if at else word
        if word.role == "condition":
            return terms + _scope(words[at:])
        if word.role in _PHRASE_ROLES:
            lead, slot, phrase = word.stem, _slot_after_preposition(word, verb), phrase + 1
        elif word.role == "copula" and not terms:
            lead, slot = "is", _slot_after_copula(word, before)
        elif not word.role and not terms and lead in ("", "is") and _is_verb(word, lead):
            verb, lead, phrase = word, "", phrase + 1
            is_listing |= at == start and word.text.endswith("ed") and not word.family
            slot = _slot_of_object(word, is_command=start == 0, has_purpose=has_purpose)
            if has_matter(word):
                terms.append(Term(word, Slot.OPEN, "", 0))
        elif has_matter(word):
            own = _own_slot(word, before, slot, lead)
            if is_listing or (is_option and word.family not in QUANTITIES):
                own = min(own, Slot.LISTED)
            terms.append(Term(word, own, lead, phrase))
    return terms


def _is_verb(word: Word, lead: str) -> bool:
    is_known = "verb" in word.traits
    if lead == "is":  # As in "is signed", "is kept" and "is written".
        return word.text.endswith(("ed", "t", "n", "ing", "ble") if is_known else "ed")
    return is_known or not (word.family or "name" in word.traits)


def _slot_after_copula(copula: Word, subject: Word) -> Slot:
    if "one answer" in subject.traits:
        return Slot.SINGLE
    return Slot.OPEN if copula.stem in ("has", "have", ":") else Slot.NAME


def _slot_of_object(verb: Word, *, is_command: bool, has_purpose: bool) -> Slot:
    if verb.text.lower().startswith(("use", "prefer")):
        return Slot.NAME if has_purpose else Slot.OPEN
    if is_command:
        return Slot.FIXED
    return Slot.LISTED if "many values" in verb.traits else Slot.OPEN


def _slot_after_preposition(preposition: Word, verb: Word | None) -> Slot:
    if preposition.stem == "per":
        return Slot.SINGLE
    if preposition.stem in ("for", "of") or preposition.role == "order":
        return Slot.FIXED
    if verb and "many values" in verb.traits:
        return Slot.LISTED
    return Slot.SINGLE if verb and "one value" in verb.traits else Slot.NAME


def _own_slot(word: Word, before: Word, slot: Slot, lead: str) -> Slot:
    if before.stem == "=":
        return Slot.SINGLE
    if "setting" in word.traits or (word.family == "number" and "label" in before.traits):
        return Slot.FIXED
    # "For 30 days" and "supports 50 users" give an amount, where "for admins" and "supports Node 18" do not.
    says_which = word.family == "number" and (
        "name" in before.traits or (lead in ("for", "of") and not before.role)
    )
    is_amount = word.family in QUANTITIES and not says_which
    return max(slot, Slot.OPEN) if is_amount and lead != "than" else slot


def _stance(words: list[Word]) -> str:
    main = list(takewhile(lambda word: word.role != "condition", words))
    roles = [word.role for word in main]
    denies = roles.count("not") % 2 == 1
    if "optional" in roles:
        return "must" if denies else "optional"
    if denies:  # "Need not" is not "must not".
        return "optional" if "need" in roles else "not"
    return "must" if "must" in roles or "need" in roles else "may" if "may" in roles else "is"


def _order(words: list[Word]) -> tuple[frozenset[str], frozenset[str]]:
    pivots = [at for at, word in enumerate(words) if word.role == "order" or word.stem == "over"]
    pivots = pivots or [at for at, word in enumerate(words[1:-1], 1) if "directed" in word.traits]
    if not pivots:
        return frozenset(), frozenset()
    at = pivots[0]
    left, right = (frozenset(w.stem for w in side if has_matter(w)) for side in (words[:at], words[at + 1 :]))
    is_reversed = words[at].stem == "after" or any(word.stem == "by" for word in words[at + 1 : at + 2])
    return (right, left) if is_reversed else (left, right)
