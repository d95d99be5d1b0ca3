"""Characters that a model reads and a person does not see."""

import re
import unicodedata
from collections.abc import Iterator

_INVISIBLE = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2}|\r(?!\n)"
)
# The flags of England, Scotland and Wales are spelt in tag characters.
_REGIONAL_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"
_JOINERS = "\u200c\u200d"
_SEPARATORS = "\u200b\u2060\u180e"
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u1820-\u18af]"  # Thai, Lao, Tibetan, Burmese, Khmer and Mongolian.
_DIRECTION_MARKS = "\u200e\u200f"


def invisible_character(text: str) -> str | None:
    """Return the name, such as U+202E, of the first invisible character that the writing does not need."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return None
    text = re.sub(_REGIONAL_FLAG, "", text.removeprefix("\ufeff"))
    for match in re.finditer(_INVISIBLE, text):
        before, after = text[max(match.start() - 1, 0) : match.start()], text[match.end() : match.end() + 1]
        if not _shapes_writing(match[0], before, after):
            return f"U+{ord(match[0][0]):04X}"
    return None


def spelt_out(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts of a text, each with whether it stands for something that a terminal would not show."""
    for place, part in enumerate(re.split(f"((?:{_INVISIBLE}|[\r\u2028\u2029\ud800-\udfff])+)", text)):
        is_hidden = place % 2 == 1
        yield "".join(map(_name, part)) if is_hidden else part, is_hidden


def _name(character: str) -> str:
    """Return the letter that a tag character stands for, or else the character's number."""
    code = ord(character)
    return chr(code - 0xE0000) if 0xE0020 <= code < 0xE007F else f"<U+{code:04X}>"


def _shapes_writing(character: str, before: str, after: str) -> bool:
    """Tell whether an invisible character is part of the writing.

    Emoji and Arabic or Indic words need joiners, right-to-left text needs direction marks, and some
    scripts without spaces mark where a line may break.
    """
    if character in _SEPARATORS:
        return bool(re.search(_UNSPACED, before + after))
    if character in _JOINERS:  # In Persian, one also stands between a Latin word and its ending.
        return (
            before >= "\u0590" and before not in _JOINERS + _DIRECTION_MARKS
        ) or "\u0600" <= after < "\u0700"
    sides = {unicodedata.bidirectional(side) for side in before + after if side not in _DIRECTION_MARKS}
    return character in _DIRECTION_MARKS and bool(sides & {"R", "AL"})
