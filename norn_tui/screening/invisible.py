"""Characters that a model reads and a person does not see."""

import re
import unicodedata

_INVISIBLE = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2}|\r(?!\n)"
)
# The flags of England, Scotland and Wales are spelt in tag characters.
_REGIONAL_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"
_JOINERS = "\u200c\u200d"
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


def _shapes_writing(character: str, before: str, after: str) -> bool:
    """Tell whether an invisible character is part of the writing.

    Emoji and Arabic or Indic words need joiners, and right-to-left text needs direction marks.
    """
    if character in _JOINERS:
        return before >= "\u0590" and before not in _JOINERS + _DIRECTION_MARKS
    sides = {unicodedata.bidirectional(side) for side in before + after if side not in _DIRECTION_MARKS}
    return character in _DIRECTION_MARKS and bool(sides & {"R", "AL"})
