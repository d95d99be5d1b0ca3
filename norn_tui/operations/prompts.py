"""Judging a prompt by its words alone."""

from norn_tui.language import terms
from norn_tui.language.stemming import stem

_STEERING = frozenset(
    """again ahead all better carry continue cool done explain fine fix go going good great hello hi instead
    just keep let looks more next nice no not now ok okay one please proceed retry revert right sorry sounds
    stop sure thank thanks think try undo wait works wrong yeah yep yes""".split()  # noqa: SIM905
)
_FEWEST_SHARED = 2
_SMALLEST_SHARE = 0.2


def subject(prompt: str) -> set[str]:
    """Its telling words. "Go ahead" and "fix it" have none, though they match something in a large store."""
    return set(terms.words(prompt)) - terms.STOP_WORDS - _STEERING


def is_about(words: set[str], text: str) -> bool:
    """For when the model is not there. A keyword score is no guide: most of a prompt is in no memory."""
    shared = set(map(stem, words)) & set(map(stem, subject(text)))
    return len(shared) >= max(_FEWEST_SHARED, _SMALLEST_SHARE * len(words))
