"""Judging a prompt by its words alone: what of it a person typed, and whether that is about anything."""

import re

from norn_tui.language import terms
from norn_tui.language.stemming import stem
from norn_tui.text import searchable

# Clients wrap what they add in a tag with a joined name, which HTML's tags and most people's lack.
_CLIENTS_BLOCK = re.compile(r"\s*<([a-z]+[-_][a-z_-]+)(?:\s[^<>]*)?>(.*?)</\1>", re.DOTALL)
_HOLDS_TYPED_TEXT = ("command-args", "user_query")
_NOTIFICATION = re.compile(
    r"\s*(?:<[a-z_-]*notification[\s>]|\[(?:Request interrupted|SYSTEM\b)|\w+ hook feedback:"
    r"|This session is being continued from)"
)
_SLASH_COMMAND = re.compile(r"^/[\w:-]+(?!\S)")
_CHOOSING = frozenset(
    """all and approve approved both choice choose do first fourth go last latter let n neither no none nope
    number ok okay one option options or pick please second sure take that the then third three two with y
    yeah yep yes""".split()  # noqa: SIM905
)
_STEERING = _CHOOSING | frozenset(
    """again ahead better carry continue cool done explain fine fix going good great hello hi instead just
    keep looks more next nice not now proceed retry revert right sorry sounds stop thank thanks think try
    undo wait works wrong""".split()  # noqa: SIM905
)
_MENU_LABEL = re.compile(r"[a-z]|\d{1,2}(?:[a-z]|st|nd|rd|th)?")
_FEWEST_SHARED = 2
_SMALLEST_SHARE = 0.2


def request_in(prompt: str) -> str:
    """Return what a person typed, less what the client added. Empty for a notification or a menu answer."""
    typed, start = [], 0
    while not _NOTIFICATION.match(prompt, start):
        if not (block := _CLIENTS_BLOCK.match(prompt, start)):
            typed.append(prompt[start:])
            break
        if block[1] in _HOLDS_TYPED_TEXT:
            typed.append(block[2])
        start = block.end()
    request = _SLASH_COMMAND.sub("", " ".join(typed).strip()).strip()
    return request if _words_beyond(request, _CHOOSING) else ""


def subject(request: str) -> set[str]:
    """Return its telling words. "Go ahead" and "fix it" have none, though they match something somewhere."""
    return _words_beyond(request, _STEERING) - terms.STOP_WORDS


def is_about(words: set[str], text: str) -> bool:
    """For when the model is not there. A keyword score is no guide: most of a prompt is in no memory."""
    shared = set(map(stem, words)) & set(map(stem, subject(text)))
    return len(shared) >= max(_FEWEST_SHARED, _SMALLEST_SHARE * len(words))


def _words_beyond(text: str, known: frozenset[str]) -> set[str]:
    return {word for word in set(terms.words(searchable(text))) - known if not _MENU_LABEL.fullmatch(word)}
