"""Files that change along with others as a matter of course."""

import re
from functools import lru_cache

_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|testing|testdata|specs?|fixtures?|snapshots?)[/_.-]|Tests?\.\w+$")
_INCIDENTAL = re.compile(
    r"\.(?:md|mdx|rst|adoc|lock|lockb|sum|snap|po|svg|png)$|-lock\.\w+$|(?:^|/)\.norn/"
    r"|(?:^|/)(?:change(?:log|s|set)|\.changeset|news|history|authors|contributors|licen[cs]e)(?:/|\.txt$|$)",
    re.IGNORECASE,
)


@lru_cache(20_000)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@lru_cache(20_000)
def is_incidental(path: str) -> bool:
    """Tell whether a file is prose, a lock file, a picture or a list of changes."""
    return bool(_INCIDENTAL.search(path))
