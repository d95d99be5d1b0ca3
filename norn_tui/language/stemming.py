"""The one stemmer: Snowball's for English, from PyStemmer."""

import re
import unicodedata

from Stemmer import Stemmer

_ENGLISH = Stemmer("english", maxCacheSize=0)  # Threads could not share its cache.


def stem(word: str) -> str:
    """Return what the forms of a lower-case word have in common: "retries" and "retry" give "retri".

    A word in Latin script loses its accents. One in another script stays as it is.
    """
    plain = word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return str(_ENGLISH.stemWord(plain)) if plain.isascii() else word
