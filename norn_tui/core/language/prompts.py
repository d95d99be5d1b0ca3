"""Judging a prompt by its words alone: what of it a person typed, and whether that is about anything."""

import re

from norn_tui.core.language import terms
from norn_tui.core.language.passages import sentences
from norn_tui.core.language.terms import stem
from norn_tui.core.language.vocabulary import word_set
from norn_tui.core.text import searchable

# Clients wrap what they add in a tag with a joined name, which HTML's tags and most people's lack.
_CLIENTS_BLOCK = re.compile(r"\s*<([a-z]+[-_][a-z_-]+)(?:\s[^<>]*)?>(.*?)</\1>", re.DOTALL)
_HOLDS_TYPED_TEXT = ("command-args", "user_query")
_NOTIFICATION = re.compile(
    r"\s*(?:<[a-z_-]*notification[\s>]|\[(?:Request interrupted|SYSTEM\b)|\w+ hook feedback:"
    r"|This session is being continued from)"
)
_SLASH_COMMAND = re.compile(r"^/[\w:-]+(?!\S)")
_CHOOSING = word_set("""
    all and approve approved both choice choose do first fourth go last latter let n neither no none nope
    number ok okay one option options or pick please second sure take that the then third three two with y
    yeah yep yes
""")
_STEERING = _CHOOSING | word_set("""
    again ahead better carry continue cool done explain fine fix going good great hello hi instead just keep
    looks more next nice not now proceed retry revert right sorry sounds stop thank thanks think try undo wait
    works wrong
""")
_MENU_LABEL = re.compile(r"[a-z]|\d{1,2}(?:[a-z]|st|nd|rd|th)?")
_FEWEST_SHARED = 2
_END_SENTENCES = 3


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
    words = terms.telling(_words_beyond(request, _STEERING), searchable(request))
    return {word for word in words if word.isascii() or len(word) > 1}


def parts(request: str) -> list[str]:
    """Return a request, then its first and last sentences: most of a long one is beside the point."""
    whole = searchable(request)
    each = [whole[start:end] for start, end in sentences(whole)]
    telling = [sentence for sentence in dict.fromkeys(each) if len(subject(sentence)) > 1]
    ends = [*telling[:_END_SENTENCES], *telling[-_END_SENTENCES:]]
    return list(dict.fromkeys([whole, *ends])) if subject(whole) else []


def shares_subject(request: str, text: str) -> bool:
    """Tell whether a text has two of a request's telling words, or its only one."""
    wanted = set(map(stem, subject(request)))
    return len(wanted & terms.stems(text)) >= min(len(wanted), _FEWEST_SHARED)


def is_question(request: str) -> bool:
    return bool(
        re.search(r"(?i)[?？؟]|\b(?:what|which|anything|list|show|tell|remind|summari[sz]e)\b", request)
    )


def _words_beyond(text: str, known: frozenset[str]) -> set[str]:
    return {word for word in set(terms.words(searchable(text))) - known if not _MENU_LABEL.fullmatch(word)}
