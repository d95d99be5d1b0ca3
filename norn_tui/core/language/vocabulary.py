"""Word lists that several parts of Norn share. A language is added here, as one more line of each list."""

import re
from collections.abc import Iterable


def word_set(text: str) -> frozenset[str]:
    """Return the words of a text, in which "+" joins the words of a phrase."""
    return frozenset(word.replace("+", " ") for word in text.split())


def any_of(words: Iterable[str]) -> str:
    """Return a pattern for any of these words, whole. A script without spaces has no word boundaries."""
    choices = sorted(words, key=lambda word: (-len(word), word))
    spaced = "|".join(re.escape(word).replace("'", "['’]?") for word in choices if word[0] < "\u0e00")
    return "(?:" + "|".join([rf"\b(?:{spaced})\b", *(word for word in choices if word[0] >= "\u0e00")]) + ")"


# What starts an order not to do something.
PROHIBITIONS = word_set(
    """never don't do+not must+not mustn't should+not shouldn't avoid
    nie niemals
    jamais
    nunca
    нельзя
    禁止 不要"""
)
# What turns a statement into its opposite.
NEGATIONS = PROHIBITIONS | word_set(
    """not no cannot can't
    nicht
    não
    не"""
)
# Those from zero up, in order.
_COUNTING = ("zero one two three four five six seven eight nine ten eleven twelve",)
NUMBERS = {word: value for line in _COUNTING for value, word in enumerate(line.split())}
# The dot after one of these ends no sentence.
ABBREVIATIONS = word_set("e.g i.e vs cf approx incl esp")
