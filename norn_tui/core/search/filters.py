"""The search box's syntax: free words, and filters such as `kind:decision tag:ci by:"Ada L" is:pinned`."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from norn_tui.core.model.memory import FLAGS, MARKS, SCOPES, Filter, choose

KEYS = ("kind", "tag", "by", "is", "label", "file")
STATES = (*MARKS, *SCOPES, *FLAGS)

# A quoted value may lack its closing quote while it is being typed; "" inside it is one quote.
_TERM = rf'(?i)(?<!\S)(?a:({"|".join(KEYS)})):(?:"((?:[^"]|"")*+)"?|(\S*))'


class Query(NamedTuple):
    words: str
    where: Filter


def parse(text: str) -> Query:
    """Split a search into words and filters. A filter without a value is ignored, and a URL is a word."""
    values: dict[str, tuple[str, ...]] = dict.fromkeys(KEYS, ())
    for found in re.finditer(_TERM, text):
        key, value = _read(found)
        values[key] += (value,) if value else ()
    states = [choose("state", state, STATES) for state in values["is"]]
    where = Filter(
        scopes=tuple(state for state in states if state in SCOPES),
        kinds=values["kind"],
        tags=values["tag"],
        projects=values["label"],
        authors=values["by"],
        flags=tuple(state for state in states if state not in SCOPES),
        files=values["file"],
    )
    return Query(words(text), where)


def words(text: str) -> str:
    """Return the text without its filters. A space at the end stays: it says that the last word is whole."""
    return re.sub(_TERM, "", text).lstrip()


def unknown_key(words: str) -> str:
    """Return the key of the first word that has a filter's shape, unlike a URL, `a::b` or `host:80`."""
    found = re.search(r'(?<!\S)([^\W\d_]+):(?:[^\W\d]|["#]|\d+[a-z])', words)
    return found[1] if found else ""


def term(key: str, value: str) -> str:
    """Return the filter that `parse` reads back as this key and value."""
    escaped = value.replace('"', '""')
    return f'{key}:"{escaped}"' if re.search(r'[\s"]', value) else f"{key}:{value}"


def completions(text: str, values: Callable[[str], Iterable[str]]) -> dict[str, str]:
    """Complete a filter at the end of `text`: each value that starts alike, with the text that it makes."""
    last = next((found for found in re.finditer(_TERM, text) if found.end() == len(text)), None)
    if last is None:
        return {}
    key, typed = _read(last)
    alike = [value for value in values(key) if value.lower().startswith(typed.lower())]
    alike.sort(key=lambda value: value.lower() != typed.lower())
    return {value: f"{text[: last.start()]}{term(key, value)} " for value in alike}


def _read(found: re.Match[str]) -> tuple[str, str]:
    key, quoted, bare = found.groups()
    return key.lower(), bare or (quoted or "").replace('""', '"').strip()
