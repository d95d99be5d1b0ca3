"""Fitting memories into a number of tokens."""

import math

from norn_tui.core.model.memory import Memory

_ENTRY_TOKENS = 14  # The id, kind, scope and age that go with each text.
_LONG, _EXCERPT = 1200, 700  # A text of more characters than the first is cut to the second.
_BYTES_PER_TOKEN = 4


def tokens(text: str) -> int:
    """Estimate a text's tokens.

    It counts bytes, since some scripts take a token for each character. Each further line costs a quote mark.
    """
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN) + text.count("\n")


def tokens_for(characters: int) -> int:
    """Return the budget that keeps a text within this many characters."""
    return characters // _BYTES_PER_TOKEN


class Budget:
    """The tokens that are left for an answer. Each memory that fits takes its share."""

    def __init__(self, total: int) -> None:
        self.left = total
        self._is_untouched = True

    def fit(self, memory: Memory, span: tuple[int, int] | None = None) -> str | None:
        """Return the text, or its part around `span` if it is long, or None if there is no room.

        The first text is cut to the room there is: part of the best answer beats none.
        """
        content, title = memory.content, memory.record.get("title", "")
        details = ", ".join((memory.agent or memory.author, memory.project, *memory.tags, *memory.flags))
        room = self.left - _ENTRY_TOKENS - tokens(details) - tokens(title)
        text = content if len(content) <= _LONG else excerpt(content, span, _EXCERPT)
        while self._is_untouched and tokens(text) > room and len(text) > 40:
            text = excerpt(content, span, int(len(text) * 0.8))
        if tokens(text) > room:
            return None
        self.left = room - tokens(text)
        self._is_untouched = False
        return text


def excerpt(content: str, span: tuple[int, int] | None, length: int) -> str:
    """Return at most `length` characters around `span`, cut between words, with an ellipsis at each cut."""
    start, end = span or (0, 0)
    start = max(0, min(start - max(length - (end - start), 0) // 2, len(content) - length))
    end = start + length
    if start and (space := content.find(" ", start - 1, start + 20)) >= 0:
        start = space + 1
    if end < len(content) and (space := content.rfind(" ", max(end - 20, start + 1), end + 1)) >= 0:
        end = space
    before = "…" if start > 0 else ""
    after = "…" if end < len(content) else ""
    return before + content[start:end] + after
