"""Editing JSON with comments in place: all but the edited member stays as it was typed."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from norn_tui.core.text import line_end

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[]}}])")
_GAP = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'\s*\{\s*\n([ \t]+)"')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def load(text: str) -> Any:
    return json.loads(_strict(text).rstrip() or "{}")


def has_value(text: str) -> bool:
    return bool(_strict(text).strip())


def inside(text: str, keys: Keys) -> slice:
    """Return what lies between the brackets of the object or list at `keys`."""
    _, opening, closing = _container(text, keys)
    return slice(opening + 1, closing)


def put(text: str, keys: Keys, value: object) -> str:
    """Set a member of an object or list that exists. The index past a list's end appends."""
    members, opening, closing = _container(text, keys[:-1])
    unit = found[1] if (found := _FIRST_INDENT.match(_strict(text))) else "  "
    margin = line_end(text) + unit * len(keys)
    laid_out = _written(value, margin, unit)
    if old := next((member for member in members if member.key == keys[-1]), None):
        return text[: old.value] + _comments(text[old.value : old.end], margin) + laid_out + text[old.end :]
    body = text[opening + 1 : closing]
    if isinstance(keys[-1], int) and isinstance(value, str) and "\n" not in body:
        added = f" {laid_out}" if members else laid_out
    else:
        added = margin + (f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else "") + laid_out
        if not body.strip():
            return text[: opening + 1] + added + margin.removesuffix(unit) + text[closing:]
    last = len(text[:closing].rstrip())  # Past any comment on the last member.
    if not members:
        return text[:last] + added + text[last:]
    end = members[-1].end
    if "," in _blank(_COMMENT, text[end:closing]):
        return f"{text[:last]}{added},{text[last:]}"
    return f"{text[:end]},{text[end:last]}{added}{text[last:]}"


def remove(text: str, keys: Keys) -> str:
    """Remove a member, with its comma and the space before it. Comments within it stay."""
    members, _, closing = _container(text, keys[:-1])
    member = next(member for member in members if member.key == keys[-1])
    bare = _blank(_COMMENT, text)
    after = closing - len(bare[member.end : closing].lstrip())
    comma = after if bare[after] == "," else len(bare[: member.start].rstrip()) - 1
    start = len(text[: member.start].rstrip())
    comments = _comments(text[member.start : member.end], line_end(text))
    # Whatever follows on this line must not be pulled up into a `//` comment.
    follows_comment = _blank(_COMMENT, f"{text[:start]}x").endswith(" ")
    if comments or (follows_comment and text[member.end :].partition("\n")[0].strip(", \t\r")):
        start = member.start
    cuts = [(start, member.end, comments)]
    if bare[comma] == ",":
        cuts.append((comma, comma + 1, ""))
    for first, last, kept in sorted(cuts, reverse=True):
        text = text[:first] + kept + text[last:]
    return text


def _written(value: object, margin: str, unit: str) -> str:
    """Return a value laid out as prettier would: a list of strings on one line, else a member a line."""
    inner = margin + unit
    if isinstance(value, dict) and value:
        members = (f"{inner}{json.dumps(key)}: {_written(item, inner, unit)}" for key, item in value.items())
        return f"{{{','.join(members)}{margin}}}"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return f"[{','.join(inner + _written(item, inner, unit) for item in value)}{margin}]"
    return json.dumps(value, ensure_ascii=False)


def _comments(text: str, margin: str) -> str:
    return "".join(comment.rstrip("\r") + margin for comment in _COMMENT.findall(text) if comment)


def _container(text: str, keys: Keys) -> tuple[list[_Member], int, int]:
    """Return the members of the object or list at `keys`, and where its brackets are."""
    strict = _strict(text)
    opening = _skip(strict, 0)
    for key in keys:
        opening = next(member.value for member in _members(strict, opening) if member.key == key)
    members = _members(strict, opening)
    return members, opening, _skip(strict, members[-1].end if members else opening + 1)


def _members(strict: str, opening: int) -> list[_Member]:
    """Return the members of one object or list.

    A key that is given twice appears once, where it counts: last.
    """
    members: dict[str | int, _Member] = {}
    end = opening + 1
    while strict[start := _skip(strict, end)] not in "]}":
        key, end = _DECODER.raw_decode(strict, start) if strict[opening] == "{" else (len(members), start)
        value = _skip(strict, end)
        _, end = _DECODER.raw_decode(strict, value)
        members.pop(key, None)
        members[key] = _Member(key, start, value, end)
    return list(members.values())


def _skip(strict: str, position: int) -> int:
    gap = _GAP.match(strict, position)
    return gap.end() if gap else position


def _strict(text: str) -> str:
    """Return the text as plain JSON, with every value where it was."""
    return _blank(_LAST_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)
