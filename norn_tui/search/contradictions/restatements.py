"""Whether two texts with similar embeddings state the same fact, so that one can stand for both."""

import re

from norn_tui.language.terms import STOP_WORDS
from norn_tui.search.contradictions.rule import contradiction
from norn_tui.search.contradictions.sentences import Word, read_words

_REWORDED_COSINE = 0.9
_DIRECTIONS = ("from", "to", "into")
_OPENING_CLAUSE = re.compile(r"\A((?:Before|After|If|When|Unless|In|On|For) [^,.\n]+), ([^.\n]+)")


def is_restatement(one: str, other: str, cosine: float) -> bool:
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
