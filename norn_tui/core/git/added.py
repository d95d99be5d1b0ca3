"""The lines that a change adds."""

import codecs
import re

from norn_tui.core.git.runner import Folder, run

# Whatever the user's settings say. A moved file adds nothing.
PATCH = ("-U0", "-M", "--relative", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv")
_LOG_SECONDS = 3
_HUNK = re.compile(r"^@@ -\S+ \+(\d+).*((?:\n[-+\\ ].*)*)", re.MULTILINE)


def added_by(root: Folder, *revisions: str) -> dict[str, dict[int, str]]:
    """Return the lines that `git diff` shows as added for these revisions, by path from `root` and number."""
    return added_in(run(root, "diff", *PATCH, "--end-of-options", *revisions, "--").decode(errors="replace"))


def added_by_commits(root: Folder, count: int) -> list[dict[str, dict[int, str]]]:
    """Return what each of the last commits added, apart from merges, first commits and very large files."""
    options = (f"-{count}", "--min-parents=1", "--max-parents=1", "--format=%x00", "-p", *PATCH)
    log = run(root, "-c", "core.bigFileThreshold=200k", "log", *options, "--", ".", timeout=_LOG_SECONDS)
    return [added_in(patch) for patch in log.decode(errors="replace").split("\0")[1:]]


def added_in(patch: str) -> dict[str, dict[int, str]]:
    """Return the added lines of a patch that git made with the options of `PATCH`."""
    added: dict[str, dict[int, str]] = {}
    for section in patch.split("\ndiff --git "):
        if name := re.search(r"^\+\+\+ (.*?)\t?$", section, re.MULTILINE):
            lines = added.setdefault(_unquoted(name[1]), {})
            for start, body in _HUNK.findall(section):
                kept = (line for line in body.split("\n") if line.startswith(("+", " ")))
                lines |= {at: line[1:] for at, line in enumerate(kept, int(start)) if line[0] == "+"}
    return {path: lines for path, lines in added.items() if lines}


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
