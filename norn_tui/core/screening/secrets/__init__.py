"""Finding and masking credentials in text.

Three signals find them, and `harmless` then lets placeholders, samples and public values pass:

    tokens   the value alone shows what it is: a vendor's prefix, a private key
    places   the syntax says what the value is: `NAME=value`, `user:value@host`, `mysql -pvalue`
    nearby   a value that is no word stands near the name of a secret, in any syntax or sentence

Patterns are kept as strings, so that a short command compiles only those that it uses. Every repeat in
them is bounded or possessive, which keeps the time linear in the length of the text.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from norn_tui.core.screening.secrets import nearby, places, tokens, values
from norn_tui.core.screening.secrets.harmless import is_harmless
from norn_tui.core.screening.secrets.names import role_of
from norn_tui.core.screening.secrets.values import LONGEST, Span

_SHORTEST = 4


class Secret(NamedTuple):
    kind: str
    masked: str


def find_secret(value: object, heading: str = "") -> Secret | None:
    """Return the first credential in a string, or in any string or key of nested lists and dicts.

    `heading` is read as if it stood above each string.
    """
    for text in _strings(value):
        for kind, start, end in _spans(text, heading):
            return Secret(kind, _mask(kind, text[start:end]))
    return None


def redact(text: str, heading: str = "", *, keep_lines: bool = False) -> str:
    """Return the text with every credential masked. With `keep_lines`, no later line changes its number."""
    parts, done = [], 0
    for kind, start, end in sorted(_spans(text, heading), key=lambda span: span[1]):
        if start >= done:
            parts += [text[done:start], _mask(kind, text[start:end])]
        # Only the start of a very long value was read.
        if end > done and end - start >= LONGEST and (rest := re.compile(r"[^\s\"'`]+").match(text, end)):
            end = rest.end()
        if keep_lines:
            parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join(parts) + text[done:]


def _strings(value: object) -> Iterator[str]:
    """Yield the strings and keys at any depth."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str) and len(item) >= _SHORTEST:
            yield item
        elif isinstance(item, dict):
            for key, inner in item.items():
                # The key is what shows {"password": ...} to be a secret.
                is_named = isinstance(inner, str) and role_of(str(key))
                waiting += (key, f"{key}: {inner}" if is_named else inner)
        elif isinstance(item, list | tuple):
            waiting += item


def _spans(text: str, heading: str) -> Iterator[Span]:
    """Yield the secrets of a text. They may overlap; the first to be found names the kind best."""
    candidates = [*values.candidates(text)]
    for kind, start, end in chain(
        tokens.find(text) if candidates else (),
        places.find(text, has_candidates=bool(candidates)),
        nearby.find(text, heading, candidates),
    ):
        if not is_harmless(text, start, end, heading):
            yield kind, start, end


def _mask(kind: str, secret: str) -> str:
    """Hide a secret. A long token keeps its first characters, which name the provider and help to find it."""
    is_long_token = len(secret) >= 20 and "password" not in kind
    return f"{secret[:4]}****" if is_long_token else "****"
