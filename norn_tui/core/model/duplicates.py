"""When two texts are the same statement. Anything that could change the meaning keeps them apart."""

import re
import unicodedata
import zlib

_WRAPPED = re.compile(r'"([^"]+)"|“([^“”]+)”')
_APOSTROPHE = re.compile(r"(?<=[^\W\d_])’(?=[^\W\d_])")
_INNER_SPACES = re.compile(r"(?<=\S) {2,}(?=\S)")
_FIRST_WORD = re.compile(r"(?:^|(?<=[.!?] ))[^\W\d_]+(?=[ ,;']|$)")
_SENTENCE = re.compile(r"[A-Z][a-z]* [^\n]*[.]")
_WRAPPED_LINE = re.compile(r"(?<=[\w,.])\n(?=[^\W\d_])")
# Not after a space, a slash or a dot, where it is a path, as in `git add .` and `./...`.
_FULL_STOP = re.compile(r"(?<=[^\s/.])[.。]$")
# Not after a name in code, as in `user.save!`.
_EXCLAMATION = re.compile(r"((?:^| )[^\W_]+)[!！]$")


def same_statement(one: str, other: str) -> bool:
    """Tell whether only a sentence's capital, final stop, spacing or surrounding quotes differ.

    Quotes inside the text, line breaks and indentation count, as they do in code.
    """
    first, second = _plain(one), _plain(other)
    if _SENTENCE.fullmatch(first) or _SENTENCE.fullmatch(second):  # Prose, which may be wrapped or exclaimed.
        first, second = (_EXCLAMATION.sub(r"\1.", _WRAPPED_LINE.sub(" ", text)) for text in (first, second))
    return _without_sentence_marks(first) == _without_sentence_marks(second)


def statement_key(text: str) -> int:
    """Return a quick hash that is equal for the same statement, to find candidates by."""
    letters = re.sub(r"\W+", "", text if text.isascii() else unicodedata.normalize("NFC", text))
    return zlib.crc32(letters.lower().encode(errors="replace"))


def _plain(text: str) -> str:
    text = _APOSTROPHE.sub("'", unicodedata.normalize("NFC", text).strip())
    if (wrapped := _WRAPPED.fullmatch(text)) and " " in text:
        text = wrapped[1] or wrapped[2]
    # Between quotes, even the number of spaces may matter.
    return text if re.search(r"""["`]|(?<!\w)'""", text) else _INNER_SPACES.sub(" ", text)


def _without_sentence_marks(text: str) -> str:
    return _FIRST_WORD.sub(
        lambda word: word[0].lower() if word[0].istitle() else word[0], _FULL_STOP.sub("", text)
    )
