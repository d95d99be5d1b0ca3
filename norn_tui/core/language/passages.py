"""Cutting a long text into passages, so that each part of it can be found."""

from bisect import bisect_right

from norn_tui.core.language.sentences import Span
from norn_tui.core.language.sentences import spans as sentence_spans
from norn_tui.core.language.terms import highlights

_MAX_WHOLE = 300
_MAX_SENTENCE = 400
_MIN_PASSAGE = 80


def sentences(text: str) -> list[Span]:
    """Return where each sentence is. A run without an end in sight is cut at a space."""
    spans = []
    for start, end in sentence_spans(text, lines=True):
        while end - start > _MAX_SENTENCE:
            space = text.rfind(" ", start + _MAX_SENTENCE // 2, start + _MAX_SENTENCE)
            cut = space + 1 if space > 0 else start + _MAX_SENTENCE
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
    return spans


def passages(text: str) -> list[Span]:
    """Return where each passage is: all of a short text, else two sentences, or more if they are short."""
    if len(text) <= _MAX_WHOLE:
        return [(0, len(text))]
    spans: list[Span] = []
    held = 0
    for start, end in sentences(text):
        if spans and (held < 2 or spans[-1][1] - spans[-1][0] < _MIN_PASSAGE):
            spans[-1] = (spans[-1][0], end)
            held += 1
        else:
            spans.append((start, end))
            held = 1
    return spans or [(0, len(text))]


def best_passage(query: str, text: str, closest: int | None) -> Span | None:
    """Pick the passage to show: by the query's words that are rare in this text, and by meaning.

    `closest` is the number of the passage that is nearest in meaning, if that is known.
    """
    spans = passages(text)
    if len(spans) == 1:
        return None
    starts = [start for start, _ in spans]
    holders: dict[str, set[int]] = {}
    for start, end in highlights(query, text):
        holders.setdefault(text[start:end].lower(), set()).add(max(bisect_right(starts, start) - 1, 0))
    scores = [0.9 if place == closest else 0.0 for place in range(len(spans))]
    for places in holders.values():
        for place in places:
            scores[place] += 1 / len(places)
    return spans[scores.index(max(scores))]
