"""Clues from many commits: files that are fixed again and again, and files that change together."""

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from norn_tui.code.languages import is_source
from norn_tui.seeding import messages
from norn_tui.seeding.clue import Clue, key_of
from norn_tui.seeding.file_kinds import is_incidental, is_test
from norn_tui.seeding.history import Commit
from norn_tui.text import one_line

_RECENT = 1500  # Commits. Older habits may have ended.
_FOCUSED = 8  # Files in one commit.
_LEAST_FIXES = 3
_FIXES_QUOTED = 4
_LEAST_TOGETHER = 4
_LEAST_SHARE = 0.6


def habit_clues(commits: list[Commit]) -> Iterator[Clue]:
    by_hand = [
        commit
        for commit in commits
        if not (commit.is_merge or messages.is_routine(commit.author, commit.subject))
    ]
    changes = defaultdict(list)
    together = Counter[tuple[str, str]]()
    for commit in by_hand[:_RECENT]:
        files = sorted(path for path in commit.files if not (is_incidental(path) or is_test(path)))
        if len(files) <= _FOCUSED:
            together.update(combinations(files, 2))
            for path in files:
                changes[path].append(commit)
    yield from _fixed_often(changes)
    yield from _changed_together(together, {path: len(own) for path, own in changes.items()})


def _fixed_often(changes: dict[str, list[Commit]]) -> Iterator[Clue]:
    for path, commits in changes.items():
        fixes = [commit for commit in commits if messages.is_fix(commit.subject)]
        if len(fixes) >= _LEAST_FIXES:
            quoted = (f"{fix.sha[:8]} {one_line(fix.subject, 400)}" for fix in fixes[:_FIXES_QUOTED])
            source = f"{len(fixes)} fixes in {len(commits)} changes"
            score = len(fixes) ** 2 / len(commits)
            yield Clue("fixed-often", key_of("fixed", path), score, source, "\n".join(quoted), (path,))


def _changed_together(together: Counter[tuple[str, str]], counts: dict[str, int]) -> Iterator[Clue]:
    """Yield each file at most once, with its closest companion."""
    pairs = []
    for pair, count in together.items():
        rarer, other = sorted(pair, key=counts.__getitem__)
        if count >= max(_LEAST_TOGETHER, _LEAST_SHARE * counts[rarer]):
            # Source files in one folder are likely to import each other, which the code does show.
            is_evident = posixpath.dirname(rarer) == posixpath.dirname(other) and all(map(is_source, pair))
            score = count / math.sqrt(counts[rarer] * counts[other]) * math.log(count)
            pairs.append((score / 2 if is_evident else score, rarer, other, count))
    named = set[str]()
    for score, rarer, other, count in sorted(pairs, reverse=True):
        if rarer not in named:
            named |= {rarer, other}
            source = f"together in {count} of the first's {counts[rarer]} changes"
            key = key_of("together", *sorted((rarer, other)))
            yield Clue("changed-together", key, score, source, "", (rarer, other))
