"""Clues from single commits: those that give a reason, and reverts."""

import re
from collections.abc import Iterator
from functools import cache
from time import gmtime, strftime

from norn_tui import clock
from norn_tui.code.sources import Sources
from norn_tui.language.terms import words
from norn_tui.seeding import messages, reasons
from norn_tui.seeding.clue import Clue, Topic, key_of, spread
from norn_tui.seeding.file_kinds import is_incidental, is_test
from norn_tui.seeding.history import Commit, added_lines

_LEAST_REASONING = 0.5
_HALF_LIFE = 4 * 365 * clock.DAY
_BARE = 0.5  # A subject alone, such as "Do not leak the pool", mostly says what was done and not why.
_MOST_FILES_NAMED = 3
_CHECKED = 200  # The best commits are compared with today's code.
_FEW, _WEAK = 15, 0.3  # Weak reasons are offered only where there are few others.
_TELLING_LINE = 12  # Characters. A shorter line, such as `return None`, is in any version of a file.
_REVERT = re.compile(r"""revert(?:s|ed)?\b(?:\(.*?\))?:?\s*(?:"(.*)")?""", re.IGNORECASE)
_REVERTED_SHA = re.compile(r"[Rr]everts commit ([0-9a-f]{7,64})")
_MERGED_SUBJECTS = re.compile(r"^\* .*:(?: \(\d+ commits\))?(?:\n  .*)+", re.MULTILINE)  # From `merge --log`.
_PULL_REQUEST = re.compile(r" ?\(#\d+\)$")


def commit_clues(commits: list[Commit]) -> Iterator[Clue]:
    """Yield the reverts that stand, and the commits that explain themselves and were not reverted.

    A bare subject that another clue has too is left out: a merge repeats the commit that it brings in.
    """
    clues = list(_explaining(commits))
    subjects = {_subject(clue) for clue in clues if "\n" in clue.text}
    for clue in clues:
        if "\n" in clue.text or _subject(clue) not in subjects:
            subjects.add(_subject(clue))
            yield clue


def _subject(clue: Clue) -> str:
    return " ".join(words(_PULL_REQUEST.sub("", clue.text.partition("\n")[0])))


def _explaining(commits: list[Commit]) -> Iterator[Clue]:
    """Yield a clue for each revert and reason. The newest is first, so a revert precedes what it undid."""
    template = messages.template_lines(commit.body for commit in commits)
    newest = max((commit.time for commit in commits), default=0)
    undone_shas, undone_subjects = set[str](), set[str]()
    for commit in commits:
        subject = _PULL_REQUEST.sub("", commit.subject)
        if commit.sha[:7] in undone_shas or subject in undone_subjects:
            undone_subjects.discard(subject)
            continue
        revert = _REVERT.match(subject)
        if revert:
            shas = [sha[:7] for sha in _REVERTED_SHA.findall(commit.body)]
            undone_shas.update(shas)
            undone_subjects.add(_PULL_REQUEST.sub("", revert[1] or subject))
            if _REVERT.match(revert[1] or ""):  # What it brings back speaks for itself.
                continue
        if messages.is_routine(commit.author, subject):
            continue
        body = _MERGED_SUBJECTS.sub("", commit.body) if commit.is_merge else commit.body
        explained = messages.explanation(body, template)
        reasoning = reasons.reasoning(subject, explained)
        if reasoning >= _LEAST_REASONING or (revert and _relevance(commit) >= 0.5):
            score = max(reasoning, 0.1) * _relevance(commit) * 0.5 ** ((newest - commit.time) / _HALF_LIFE)
            if not explained:
                score *= _BARE
            yield _clue("revert" if revert else "reason", commit, explained, score)


def by_what_is_left(clues: list[Clue], commits: list[Commit], sources: Sources) -> list[Clue]:
    """Return the best reasons, each scored by how much of its commit's code is still there."""
    best = sorted(clues, key=lambda clue: -clue.score)[:_CHECKED]
    by_sha = {commit.sha: commit for commit in commits}
    added = added_lines(sources, [by_sha[clue.commit] for clue in best if by_sha[clue.commit].files])

    @cache
    def lines_of(path: str) -> set[str]:
        return {line.strip() for line in (sources.read(path) or "").split("\n")}

    def share_left(sha: str) -> float:
        lines = {line for line in added.get(sha, ()) if len(line) >= _TELLING_LINE}
        left = {line for path in by_sha[sha].files for line in lines & lines_of(path)}
        return (len(left) + 0.5) / (len(lines) + 1)

    rescored = [clue._replace(score=clue.score * min(2 * share_left(clue.commit), 1)) for clue in best]
    rescored.sort(key=lambda clue: -clue.score)
    worthwhile = [clue for place, clue in enumerate(rescored) if place < _FEW or clue.score >= _WEAK]
    return spread(worthwhile, lambda clue: clue.files[:1] or clue.key)


def _clue(topic: Topic, commit: Commit, explained: str, score: float) -> Clue:
    is_titled_below = commit.is_merge and commit.subject.startswith("Merge ")
    text = explained if is_titled_below else f"{commit.subject}\n{explained}".strip()
    files = sorted(commit.files, key=lambda path: (is_incidental(path), is_test(path)))
    named = [path for path in files if not (is_incidental(path) or is_test(path))] or files
    source = f"{commit.sha[:8]}, {strftime('%Y-%m', gmtime(commit.time))}"
    # A cherry-pick or a squash keeps the explanation, under another id, date and subject.
    key = key_of(topic, explained if len(explained) > 40 else f"{commit.time} {commit.subject}")
    return Clue(topic, key, score, source, text, tuple(named[:_MOST_FILES_NAMED]), commit.sha)


def _relevance(commit: Commit) -> float:
    """Rate how likely a commit is to bear on today's code, from the files that it changed."""
    if not commit.changed:
        return 0.5
    if not commit.files:
        return 0.2
    if all(map(is_incidental, commit.files)) or messages.is_housekeeping(commit.subject):
        return 0.4
    return 0.7 if all(is_incidental(path) or is_test(path) for path in commit.files) else 1
