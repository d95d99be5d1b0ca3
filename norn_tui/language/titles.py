"""Whether a title can stand after its text was edited."""

import re
from difflib import SequenceMatcher

from norn_tui.language.stemming import stem
from norn_tui.language.terms import STOP_WORDS, words

_MOST_WORDS = 2000
_NEGATIONS = {"no", "not", "never", "t"}  # The last is what "n't" leaves.


def may_be_outdated(title: str, old: str, new: str) -> bool:
    """Tell whether an edit touches what a title says: a word of it, a negation, or a number if it has one.

    More sentences before or after the old text touch nothing.
    """
    if old.strip() in new and old.strip().endswith((".", "!", "?")):
        return False
    before, after = (words(text)[:_MOST_WORDS] for text in (old, new))
    edits = [each for each in SequenceMatcher(None, before, after).get_opcodes() if each[0] != "equal"]
    removed = {word for _, start, end, _, _ in edits for word in before[start:end]}
    added = {word for _, _, _, start, end in edits for word in after[start:end]}
    said = set(words(title)) - STOP_WORDS
    return (
        not set(map(stem, said)).isdisjoint(map(stem, removed))
        or not _NEGATIONS.isdisjoint(removed ^ added)
        or all(re.search(r"\d", " ".join(each)) for each in (said, removed))
    )
