"""A project's commits, with their files under today's names."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from norn_tui.code.sources import Sources
from norn_tui.errors import GitError
from norn_tui.git.runner import in_pairs

MAX_COMMITS = 10_000
_LONGEST_MESSAGE = 6000
_SWEEPING = 30  # Files. A commit that changes more says little about any one of them.
# Settings could otherwise add to the output, or recode it.
_LOG = ("log", "--stdin", "--no-walk=unsorted", "--no-notes", "--no-color", "--encoding=UTF-8")
_CHANGES = ("--relative", "--no-renames", "--diff-merges=first-parent")
_FORMAT = "--format=%x00%x00%H%n%P%n%at%n%an%n%B"
_START = re.compile(r"\0\0([0-9a-f]{40,64})\n")


class Commit(NamedTuple):
    sha: str
    time: int  # The author's, which a rebase keeps.
    author: str
    is_merge: bool
    subject: str
    body: str
    files: tuple[str, ...]  # Those that still exist. Empty for a sweeping commit.
    changed: int  # How many files it changed; 0 if this clone cannot tell.


def read_commits(sources: Sources, present: set[str]) -> list[Commit]:
    """Return those of the latest commits that touch the project, newest first."""
    shas = (
        sources.git("rev-list", f"--max-count={MAX_COMMITS}", "--ignore-missing", "HEAD", "--")
        .decode()
        .split()
    )
    if not shas:
        return []
    inside = ("--full-history", "--", ".") if sources.git("rev-parse", "--show-prefix").strip() else ()
    try:
        output = sources.git(*_LOG, _FORMAT, "-z", "--name-status", *_CHANGES, *inside, lines=shas)
    except GitError:  # A clone without trees has only the messages, and cannot tell one folder's.
        if not sources.is_partial():
            raise
        output = b"" if inside else sources.git(*_LOG, _FORMAT, lines=shas)
    commits, moved = [], dict[str, str]()
    for sha, entry in in_pairs(_START.split(output.decode(errors="replace"))[1:]):
        head, *fields = entry.split("\0")
        parents, time, author, subject, body = (*head[:_LONGEST_MESSAGE].split("\n", 4), "", "")[:5]
        changes = {path: status.strip() for status, path in in_pairs(filter(None, fields))}
        is_merge = " " in parents
        if not is_merge and "D" in changes.values():
            moved |= {old: moved.get(new, new) for old, new in _moves(changes).items() if old not in present}
        names = dict.fromkeys(moved.get(path, path) for path in changes)
        files = tuple(path for path in names if path in present) if len(names) <= _SWEEPING else ()
        when = int(time) if time.isdigit() else 0
        commits.append(Commit(sha, when, author, is_merge, subject.strip(), body, files, len(names)))
    return commits


def added_lines(sources: Sources, commits: list[Commit]) -> dict[str, list[str]]:
    """Return, by commit, the lines that it added. A partial clone, which lacks them, gives nothing."""
    if not commits:
        return {}
    patch = ("--format=%x00%x00%H", "--patch", "--unified=0", "--no-ext-diff", "--no-textconv")
    try:
        output = sources.git(*_LOG, *patch, *_CHANGES, lines=[commit.sha for commit in commits])
    except GitError:
        if not sources.is_partial():
            raise
        return {}
    return {
        sha: re.findall(r"^\+(?!\+\+ )[ \t]*(.*\S)", diff, re.MULTILINE)
        for sha, diff in in_pairs(_START.split(output.decode(errors="replace"))[1:])
    }


def _moves(changes: dict[str, str]) -> dict[str, str]:
    """Pair the files that a commit deleted with those of the same name that it added.

    Git's own search for renames reads the files, which is slow, and impossible in a partial clone.
    """
    namesakes = defaultdict(list)
    for path, status in changes.items():
        if status in ("A", "D"):
            namesakes[status, posixpath.basename(path)].append(path)
    return {
        paths[0]: added[0]
        for (status, name), paths in namesakes.items()
        if status == "D" and len(paths) == len(added := namesakes.get(("A", name), [])) == 1
    }
