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
# The commonest words of German, Dutch, French, Spanish, Portuguese, Italian and Russian that are not English.
_FOREIGN_STOP_WORDS = word_set("""
    al als auch auf aus avec aux bei bitte ce ces cette che como da dans das dat de dei del della dem der des
    di dit du een ein eine einem einen einer el em en es est esta este et für het ich ik il im ist je kann la
    las le les lo los mit muss na não ne nicht niet noch nous oder para pas por que qué qui se sie sind sono
    su sur um uma un una und une von voor vous warum welche wenn werden wie wir wird zijn zu zum zur без все
    для до если из или как мы на не но нужно от по это что
""")
# In Japanese, a pair of characters with a hiragana in it is mostly grammar.
_GRAMMAR = re.compile(r"\w|\w?[\u3041-\u309f]\w?")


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
    words = _words_beyond(request, _STEERING) - terms.STOP_WORDS
    if is_foreign(searchable(request)):
        return {word for word in words - _FOREIGN_STOP_WORDS if not _GRAMMAR.fullmatch(word)}
    return words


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
    return bool(re.search(r"(?i)\?|\b(?:what|which|anything|list|show|tell|remind|summari[sz]e)\b", request))


def is_foreign(request: str) -> bool:
    """Tell whether a request seems to be in another language than English.

    Only whole words count: "non-blocking", `per_page` and example.com say nothing of the language.
    """
    pieces = (piece.strip('.,;:!?()"') for piece in request.split())
    words = terms.words(" ".join(piece for piece in pieces if piece.isalpha() or not piece.isascii()))
    foreign = sum(word in _FOREIGN_STOP_WORDS or not word.isascii() for word in words)
    return foreign > max(sum(word in terms.STOP_WORDS for word in words), 1)


def _words_beyond(text: str, known: frozenset[str]) -> set[str]:
    return {word for word in set(terms.words(searchable(text))) - known if not _MENU_LABEL.fullmatch(word)}
