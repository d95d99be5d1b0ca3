"""Clues from a project's commits: reasons, reverts, files that are fixed often or change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from posixpath import basename
from time import gmtime, strftime
from typing import NamedTuple

from norn_tui.core.code.sources import Sources
from norn_tui.core.errors import GitError
from norn_tui.core.git.runner import in_pairs
from norn_tui.core.text import one_line
from norn_tui.features.upkeep.seeding.clues import Clue, Topic, key_of, reasons_in

MAX_COMMITS = 10_000
_LONGEST_MESSAGE = 6000
_SWEEPING = 30  # Files. A commit that changes more says little about any one of them.
# Settings could otherwise add to the output, or recode it.
_LOG = ("log", "--stdin", "--no-walk=unsorted", "--no-notes", "--no-color", "--encoding=UTF-8")
_CHANGES = ("--relative", "--no-renames", "--diff-merges=first-parent")
_FORMAT = "--format=%x00%x00%H%n%P%n%at%n%an%n%B"
_START = re.compile(r"\0\0([0-9a-f]{40,64})\n")
_TEMPLATE_USES = 5  # A line that this many messages have is from a template or a tool.
_UNSAID = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)|^#? ?Conflicts:.*", re.DOTALL | re.MULTILINE)
_BOOKKEEPING = re.compile(
    r"(?:[\w-]+-(?:by|id|on|to|url|revision)|cc|refs?|pr|see|related):"
    r"|(?:(?:clos|fix|resolv|ref|see|relate|address|part of|pr)\w*+(?: to)?:?\s+"
    r"(?:[\w/-]*+#\d|https?:|gh-\d)\S*+[\s\d#,.]*+)++$"
    r"|(?:\[\w+\]:?\s*|[-*]\s*)?<?https?://\S+$"
    r"|[-*] \[[ x]\]|#+ |[-=_*]{3,}$|this reverts commit \w+\.?$|\(cherry picked from|.{0,4}generated with ",
    re.IGNORECASE,
)
_ROUTINE = re.compile(
    r"(?:\w+\()?deps\b|(?:\w+(?:\(.*\))?: )?(?:bump|(?:prepare )?release v?\d|v?\d+\.\d+)|.*\btypos?\b",
    re.IGNORECASE,
)
_FIX = re.compile(
    r"(?i)(?!.*\b(?:doc|lint|format|style|comment|spelling))"
    r".*\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash|panic)\b"
)
_REVERT = re.compile(r"""revert(?:s|ed)?\b(?:\(.*?\))?:?\s*(?:"(.*)")?""", re.IGNORECASE)
_REVERTED_SHA = re.compile(r"[Rr]everts commit ([0-9a-f]{7,64})")
_MERGED_SUBJECTS = re.compile(r"^\* .*:(?: \(\d+ commits\))?(?:\n  .*)+", re.MULTILINE)  # From `merge --log`.
_PULL_REQUEST = re.compile(r" ?\(#\d+\)$")
# Tests, prose, lock files and pictures change along with other files as a matter of course.
_INCIDENTAL = re.compile(
    r"(?i)(?:^|[/_.-])(?:tests?|testing|testdata|specs?|fixtures?|snapshots?)[/_.-]|(?-i:Tests?)\.\w+$"
    r"|\.(?:md|mdx|rst|adoc|lock|lockb|sum|snap|po|svg|png)$|-lock\.\w+$|(?:^|/)(?:\.norn/|\.?change(?:log|s))"
)
_ENOUGH_BYTES = 150  # A message this long explains something, in any language.
_RECENT = 1500  # Commits. Older habits may have ended.
_FOCUSED = 8  # Files in one commit.
_LEAST_FIXES, _LEAST_TOGETHER, _LEAST_SHARE = 3, 4, 0.6


class Commit(NamedTuple):
    sha: str
    time: int  # The author's, which a rebase keeps.
    is_routine: bool  # A bot's, a release, a version bump or a typo.
    is_merge: bool
    subject: str
    body: str
    files: tuple[str, ...]  # Those that still exist. Empty for a sweeping commit.


def read_commits(sources: Sources, present: set[str]) -> list[Commit]:
    """Return those of the latest commits that touch the project, newest first."""
    listed = sources.git("rev-list", f"--max-count={MAX_COMMITS}", "--ignore-missing", "HEAD", "--")
    if not (shas := listed.decode().split()):
        return []
    inside = ("--full-history", "--", ".") if sources.git("rev-parse", "--show-prefix").strip() else ()
    try:
        output = sources.git(*_LOG, _FORMAT, "-z", "--name-only", *_CHANGES, *inside, lines=shas)
    except GitError:  # A clone without trees has only the messages, and cannot tell one folder's.
        if not sources.is_partial():
            raise
        output = b"" if inside else sources.git(*_LOG, _FORMAT, lines=shas)
    # A file that is gone has probably moved, if just one has its name now. Git's own search for renames
    # reads the files, which is slow, and impossible in a partial clone.
    namesakes = Counter(map(basename, present))
    only_file_named = {basename(path): path for path in present if namesakes[basename(path)] == 1}
    commits = []
    for sha, entry in in_pairs(_START.split(output.decode(errors="replace"))[1:]):
        head, *fields = entry.split("\0")
        parents, time, author, subject, body = (*head[:_LONGEST_MESSAGE].split("\n", 4), "", "")[:5]
        changed = [path.lstrip("\n") for path in fields if path.strip()]
        now = (path if path in present else only_file_named.get(basename(path)) for path in changed)
        files = tuple(dict.fromkeys(filter(None, now))) if len(changed) <= _SWEEPING else ()
        when = int(time) if time.isdigit() else 0
        is_routine = author.lower().endswith(("[bot]", " bot", "-bot")) or bool(_ROUTINE.match(subject))
        commits.append(Commit(sha, when, is_routine, " " in parents, subject.strip(), body, files))
    return commits


def commit_clues(commits: list[Commit]) -> list[Clue]:
    """Return the reverts that stand, and the commits that explain themselves and were not reverted.

    Those on code that is still there come first, then those with more words of reason, then the newer.
    """
    counts = Counter(line for body in {each.body for each in commits} for line in {*body.split("\n")})
    template = {line.strip() for line, count in counts.items() if count >= _TEMPLATE_USES}
    clues = []
    for commit in _standing(commits):
        explained = _explanation(_MERGED_SUBJECTS.sub("", commit.body), template)
        has_reason = explained and reasons_in(f"{commit.subject} {explained}")
        if _REVERT.match(commit.subject):
            clues.append(_clue("revert", commit, explained))
        elif has_reason or len(explained.encode()) >= _ENOUGH_BYTES:
            clues.append(_clue("reason", commit, explained))
    return sorted(clues, key=lambda clue: (all(map(is_incidental, clue.files)), -reasons_in(clue.text)))


def habit_clues(commits: list[Commit]) -> Iterator[Clue]:
    """Yield the files that are fixed most often, and those that most often change together."""
    changes, together = Counter[str](), Counter[tuple[str, str]]()
    fixes = defaultdict[str, list[Commit]](list)
    for commit in [each for each in commits if not (each.is_merge or each.is_routine)][:_RECENT]:
        files = sorted(path for path in commit.files if not is_incidental(path))
        if len(files) <= _FOCUSED:
            changes.update(files)
            together.update(combinations(files, 2))
            for path in files if _FIX.match(commit.subject) else ():
                fixes[path].append(commit)
    for path, own in sorted(fixes.items(), key=lambda each: -len(each[1])):
        if len(own) >= _LEAST_FIXES:
            quoted = "\n".join(f"{fix.sha[:8]} {one_line(fix.subject, 400)}" for fix in own[:4])
            source = f"{len(own)} fixes in {changes[path]} changes"
            yield Clue("fixed-often", key_of("fixed", path), source, quoted, (path,))
    for pair, count in together.most_common():
        if count >= max(_LEAST_TOGETHER, _LEAST_SHARE * min(changes[path] for path in pair)):
            yield Clue("changed-together", key_of("together", *pair), f"together {count} times", "", pair)


def is_incidental(path: str) -> bool:
    return bool(_INCIDENTAL.search(path))


def _standing(commits: list[Commit]) -> Iterator[Commit]:
    """Yield the commits that are neither routine nor reverted. A revert comes before what it undid."""
    undone = set[str]()  # Their short ids and their subjects.
    for commit in commits:
        subject = _PULL_REQUEST.sub("", commit.subject)
        if commit.sha[:7] in undone or subject in undone:
            undone.discard(subject)
            continue
        if revert := _REVERT.match(subject):
            undone.update(sha[:7] for sha in _REVERTED_SHA.findall(commit.body))
            undone.add(_PULL_REQUEST.sub("", revert[1] or subject))
        # After the revert of a revert, the original commit is the clue.
        if not (commit.is_routine or (revert and _REVERT.match(revert[1] or ""))):
            yield commit


def _explanation(body: str, template: set[str]) -> str:
    """Return a body's own prose, a paragraph or an item to a line."""
    lines = (line.strip() for line in _UNSAID.sub("", body).split("\n"))
    kept = "\n".join("" if line in template or _BOOKKEEPING.match(line) else line for line in lines)
    # A squash lists its commits' subjects, each on a line of its own. They say what was done, not why.
    kept = re.sub(r"(?:\A\n*|\n\n)\* .*(?=\n\n|\n*\Z)", "", kept)
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\n+|\n(?=[-*] )", kept))
    return "\n".join(filter(None, dict.fromkeys(paragraphs)))


def _clue(topic: Topic, commit: Commit, explained: str) -> Clue:
    is_titled_below = commit.is_merge and commit.subject.startswith("Merge ")
    text = explained if is_titled_below else f"{commit.subject}\n{explained}".strip()
    files = [path for path in commit.files if not is_incidental(path)] or commit.files
    source = f"{commit.sha[:8]}, {strftime('%Y-%m', gmtime(commit.time))}"
    # A cherry-pick or a squash keeps the explanation, under another id, date and subject.
    key = key_of(topic, explained if len(explained) > 40 else f"{commit.time} {commit.subject}")
    return Clue(topic, key, source, text, tuple(files[:3]), commit.sha)
