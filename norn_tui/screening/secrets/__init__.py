"""Finding credentials in text. To add a vendor or a form, start at `forms`.

Most commands call this once in a fresh process, where compiling a pattern costs far more than running it.
So patterns are kept as strings, behind a test for a substring. Every repeat in them is bounded or
possessive, which keeps the time linear in the length of the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from norn_tui.screening.secrets import names
from norn_tui.screening.secrets.shapes import LONGEST, Span


class Secret(NamedTuple):
    kind: str
    masked: str


def find_secret(value: object) -> Secret | None:
    """Return the first credential in a string, or in any string or key of nested lists and dicts."""
    for text in _strings(value):
        for kind, start, end in _spans(text):
            return Secret(kind, _mask(kind, text[start:end]))
    return None


def redact(text: str, *, keep_lines: bool = False) -> str:
    """Return the text with every credential masked. With `keep_lines`, no later line changes its number."""
    parts, done = [], 0
    for kind, start, end in sorted(_spans(text), key=lambda span: span[1]):
        if start >= done:
            parts += [text[done:start], _mask(kind, text[start:end])]
        # A form reads only the start of a very long value.
        if end > done and end - start >= LONGEST and (rest := re.compile(r"[^\s\"'`]+").match(text, end)):
            end = rest.end()
        if keep_lines:
            parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join(parts) + text[done:]


def _strings(value: object) -> Iterator[str]:
    """Yield the strings and keys, at any depth, that are long enough to hold a secret."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            if len(item) >= 10:
                yield item
        elif isinstance(item, dict):
            for key, inner in item.items():
                # The key is what shows {"password": ...} to be a secret.
                named = isinstance(inner, str) and names.may_name_a_secret(str(key))
                waiting += (key, f"{key}: {inner}" if named else inner)
        elif isinstance(item, list | tuple):
            waiting += item


def _spans(text: str) -> Iterator[Span]:
    # Short plain words, as in most queries, are not worth loading the forms for.
    words = (word.rstrip(".,?") for word in text.split())
    if names.may_name_a_secret(text) or not all(word.isalpha() and len(word) < 20 for word in words):
        from norn_tui.screening.secrets import forms

        yield from forms.find(text)


def _mask(kind: str, secret: str) -> str:
    """Hide a secret. A long token keeps its first characters, which name the provider and help to find it."""
    is_long_token = len(secret) >= 20 and "password" not in kind
    return f"{secret[:4]}****" if is_long_token else "****"
