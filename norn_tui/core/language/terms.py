"""The words by which a text is found, and the words that a query asks for."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from Stemmer import Stemmer

from norn_tui.core.language.vocabulary import FOREIGN_STOP_WORDS

_ENGLISH = Stemmer("english", maxCacheSize=0)  # Threads could not share its cache.


def stem(word: str) -> str:
    """Return what the forms of a lower-case word have in common: "retries" and "retry" give "retri".

    A word in Latin script loses its accents. One in another script stays as it is.
    """
    plain = word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return str(_ENGLISH.stemWord(plain)) if plain.isascii() else word


_MAX_TERMS = 48
# Added to a store's size when judging how rare a word is: one note of one does not make a word common.
_UNSEEN_TEXTS = 30
_WORD = re.compile(r"[^\W_]+")
# From Thai to Korean. Slow to compile, and seldom needed.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
_WITH_MARKS = "[\u0590-\u17ff]+"  # From Hebrew to Khmer.
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# What marks a name in code: a joint or hump inside it, a digit beside a letter, a flag's dashes, C++ or C#.
_CODE = re.compile(r"\w[_./:@=\\-]+\w|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]|\d{3}|^--?\w|\w[+#]")
_IN_NAME = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_")
_AFTER_NAME = _IN_NAME | {"+", "#"}  # As in C++ and C#.
# In Japanese, a pair of characters with a hiragana in it is mostly grammar.
_GRAMMAR = r"\w?[\u3041-\u309f]\w?"
STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from had has
    have he her hers him his how i if in into is it its ll m me my of on or our ours re s she should so some
    t than that the their them then there these they this those to us ve was we were what when where which
    who whom whose why will with would you your""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    word: str
    prefix: bool = False

    @property
    def pattern(self) -> str:
        """The FTS5 query for this term, in an index of `stemmed` words."""
        return f'"{stem(self.word)}"*' if self.prefix else f'"{stem(self.word)}"'


def words(text: str) -> list[str]:
    """Split a text into lower-case words, and names at their humps. The whole names follow at the end."""
    found: list[str] = []
    whole: list[str] = []
    for word in _WORD.findall(text if text.isascii() else _spaced(text)):
        if word.islower() or word.istitle() or len(parts := _HUMP.split(word)) == 1:
            found.append(word.lower())
        else:
            found += map(str.lower, parts)
            whole.append(word.lower())
    return found + whole


def stems(text: str) -> set[str]:
    return set(map(stem, words(text)))


def stemmed(found: Iterable[str]) -> str:
    """Return words as a keyword index holds them."""
    return " ".join(map(stem, found))


def query_terms(query: str, *, typing: bool = False) -> list[Term]:
    """Return the words that a query asks for. While someone is `typing`, the last may be unfinished."""
    every = list(dict.fromkeys(words(query)))
    is_mid_word = typing and query[-1:].isalnum()
    unfinished = words(query.split()[-1].lower())[-1:] if is_mid_word else []
    wanted = list(dict.fromkeys(telling(every, query) + unfinished)) or every
    return [_term(word, word in unfinished) for word in wanted[:_MAX_TERMS]]


def telling(found: Iterable[str], text: str) -> list[str]:
    """Return those of a text's words that are more than the grammar of its language."""
    rest = [word for word in found if word not in STOP_WORDS]
    if not is_foreign(text):
        return rest
    return [word for word in rest if word not in FOREIGN_STOP_WORDS and not re.fullmatch(_GRAMMAR, word)]


def is_foreign(text: str) -> bool:
    """Tell whether a text seems to be in another language than English.

    Only whole words count: "non-blocking", `per_page` and example.com say nothing of the language.
    """
    pieces = (piece.strip('.,;:!?()"') for piece in text.split())
    found = words(" ".join(piece for piece in pieces if piece.isalpha() or not piece.isascii()))
    foreign = sum(word in FOREIGN_STOP_WORDS or not word.isascii() for word in found)
    return foreign > max(sum(word in STOP_WORDS for word in found), 1)


def identifiers(query: str) -> list[str]:
    """Return the paths, symbols and error codes in a query, as typed."""
    pieces = (piece.strip("\"'`“”‘’()[]{}<>,;!?").rstrip(".:") for piece in query.split())
    return list(dict.fromkeys(piece for piece in pieces if _CODE.search(piece)))[:8]


def phrase_pattern(text: str) -> str:
    """Return the FTS5 query for the words of a phrase or an identifier, one after the other."""
    return f'"{stemmed(words(_HUMP.sub(" ", text)))}"'


def rarity(holding: int, total: int) -> float:
    """Return the inverse document frequency of a word that `holding` of `total` texts have."""
    return math.log((total + _UNSEEN_TEXTS) / (min(holding, total) + 0.5))


def exactness(text: str, identifier: str) -> float:
    """Return 1 if the identifier is in the text as itself, 0.5 if as a part of a longer name, else 0."""
    text, identifier = text.lower(), identifier.lower()
    start = text.find(identifier)
    if start < 0:
        return 0
    while start >= 0:  # A pattern would have to be compiled for each identifier, which takes far longer.
        end = start + len(identifier)
        if text[start - 1 : start] not in _IN_NAME and text[end : end + 1] not in _AFTER_NAME:
            return 1
        start = text.find(identifier, start + 1)
    return 0.5


def highlights(query: str, text: str) -> list[tuple[int, int]]:
    """Return where the query's words are in `text`, as sorted ranges that do not overlap."""
    folded = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    wanted = _typed_words(query)
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for word in wanted for span in _occurrences(word, text, folded)):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


@lru_cache(8)  # Each row of a list asks for the same.
def _typed_words(query: str) -> frozenset[str]:
    return frozenset(term.word for term in query_terms(query, typing=True))


def latin_share(text: str) -> float:
    """Return how much of a text's letters are in Latin script, from 0 to 1."""
    letters = [] if text.isascii() else [letter < "\u0370" for letter in text if letter.isalpha()]
    return sum(letters) / len(letters) if letters else 1


def overlap(first: str, second: str) -> float:
    """Return the share of their words that two texts have in common, from 0 to 1."""
    ours, theirs = (set(words(text)) - STOP_WORDS for text in (first, second))
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def one_edit_away(word: str, others: Iterable[str]) -> list[str]:
    """Return those of `others` that are `word` with a letter added, dropped or changed, or two swapped."""
    # One edit leaves one half of a word alone, and nearly all its letters. Most words have no such
    # neighbour, and their queries are spared the import, which takes 30 ms.
    middle, letters = len(word) // 2, set(word)
    start, end = word[:middle], word[middle + 1 :]
    close = [other for other in others if other.startswith(start) or other.endswith(end)]
    if not (close := [other for other in close if len(letters.symmetric_difference(other)) <= 2]):
        return []
    from rapidfuzz.distance import OSA

    return [other for other in close if OSA.distance(word, other) == 1]


def _term(word: str, unfinished: bool) -> Term:
    # The index stems English only. Elsewhere, endings vary: ask for what comes before them.
    if not word.isascii() and len(word) > 4:
        return Term(word[: max(4, len(word) - 2)], prefix=True)
    return Term(word, unfinished or (len(word) == 1 and bool(re.match(_UNSPACED, word))))


def _occurrences(word: str, text: str, folded: str) -> Iterator[tuple[int, int]]:
    """Yield each word of the text, or hump of a name, that starts with `word` or is a form of it."""
    wanted = stem(word)
    # A stem's last letter may be in none of its words: "retry" gives "retri", and "using" gives "use".
    root = word[: max(len(wanted) - 1, 1)]
    start = folded.find(root)
    while start >= 0:
        end = start + len(root)
        if not (root.isascii() and start and text[start - 1].isalnum()) or _HUMP.match(text, start):
            if folded.startswith(word, start):
                end = start + len(word)
            while folded[end : end + 1].islower() and not _HUMP.match(text, end):
                end += 1
            if folded.startswith(word, start) or stem(folded[start:end]) == wanted:
                yield start, end
        start = folded.find(root, start + 1)


def _spaced(text: str) -> str:
    """Turn each run of a script that has no spaces into overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "

    def letters(run: re.Match[str]) -> str:  # A vowel or tone mark would cut its word in two.
        return "".join(each for each in run[0] if not unicodedata.category(each).startswith("M"))

    plain = re.sub(_WITH_MARKS, letters, unicodedata.normalize("NFKC", text).replace("ё", "е"))
    return re.sub(_UNSPACED, pairs, plain)
