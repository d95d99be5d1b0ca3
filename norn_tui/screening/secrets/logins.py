"""Passwords that nothing calls a password: "log in as ann / ...", "the zip is protected with ..."."""

import re
from collections.abc import Iterator

from norn_tui.screening.secrets import shapes
from norn_tui.screening.secrets.reading import values_after
from norn_tui.screening.secrets.shapes import Span, word_set

_FRAGMENTS = word_set("log sign cred account user auth pass pw secret admin root lock crypt protect @ /")

_USER = r"[`\"']?[\w.@+\\-]{2,60}+[`\"']?"
_SEPARATOR = r"(?: / |(?<!sha256)[/:](?!/))"
_LOG_IN = r"log(?:s|ged)? ?(?:in|on)(?:to)?|sign(?:s|ed)? ?in"
# After these, a password of any usual shape counts.
_LIKELY = (
    rf"(?i)\b(?:{_LOG_IN}|cred(?:ential)?s?|account|user(?:name)?|basic auth|password)\b"
    rf"(?:[^\n]{{0,60}}?(?:[:,=-]| (?:is|are|as|to|with|use|using)))? \(?{_USER}{_SEPARATOR}",
    r"(?<![\w/.+-])[`\"']?(?:admin|root|[\w.+-]{1,40}+@[\w-]{1,60}+\.[\w.]{2,30}+)[`\"']?"
    r"(?: / |:(?![*x]:)|/(?![a-z\d]++\b))",
    rf"(?i)\b(?:{_LOG_IN}|unlock\w{{0,2}}|authenticates?|protected|(?:en|de)crypt\w{{0,2}})\b"
    r"[^\n]{0,60}? (?:with|using) (?:\S{1,60}+ and )?",
)
# After these, only a value that could be nothing else counts.
_POSSIBLE = (r"[\w`\"'] / ",)
_WORD = r"(?<![^\s`\"'(,:|=])(?!\*)[\w!@#$%^&*?+-]{8,40}+(?![^\s`\"'),.;|]|\.\w)"
_ABOUT_ACCESS = (
    r"(?i)(?<![a-z])(?:pass(?:word|phrase)?|pwd?|log ?in|cred(?:ential)?s?|user(?:name)?|secret|auth)\b"
)


def find(text: str) -> Iterator[Span]:
    """Yield the passwords that stand next to a user's name, or in a line about logging in."""
    lower = text.lower()
    if not any(fragment in lower for fragment in _FRAGMENTS) or not any(map(_may_be_password, text.split())):
        return
    for pattern in _LIKELY + _POSSIBLE:
        for _, start, end, _ in values_after(re.finditer(pattern, text)):
            value = text[start:end]
            if _is_certain(value) or (pattern in _LIKELY and _is_usual(value)):
                yield "password", start, end
    for match in re.finditer(_WORD, text):
        start, end = match.span()
        nearby = f"{text[max(0, start - 80) : start]} {text[end : end + 30]}"
        is_example = re.search(r"\b(?:like|such as|e\.g\.,?) \W?$", text[max(0, start - 12) : start])
        if re.search(_ABOUT_ACCESS, nearby) and not is_example and _is_unmistakable(match[0]):
            yield "password", start, end


def _may_be_password(word: str) -> bool:
    return len(word) >= 7 and not set(word).isdisjoint("0123456789!@#$%&")


def _is_unmistakable(word: str) -> bool:
    """Tell whether a word alone is surely a password, and no id, package (Vue@300) or ticket (Shop#552)."""
    if not shapes.is_strong(word):
        return False
    is_id = re.search(r"[A-Z]{2}|[2689][A-Za-z]|[@#]\d+$", word)
    is_spelled = re.match(r"[A-Z][a-z\d]{2}", word) and not is_id
    return bool(is_spelled or re.search(r"[!$%&*]", word))


def _is_certain(value: str) -> bool:
    is_generated = value.isalnum() and not (value.islower() or value.isupper()) and shapes.is_random(value)
    return is_generated or shapes.is_strong(value)


def _is_usual(value: str) -> bool:
    """Tell whether a value looks like a usual password, and not like a path or a product such as Safari17."""
    marked = re.search(r"\d[A-Za-z]|[!@#$%&*]|\d{4}|[a-z][A-Z].*\d|[A-Z].*-.*\d|^[a-z]{4,}\d{1,4}$", value)
    return len(value) >= 7 and "/" not in value and marked is not None and shapes.is_chosen(value)
