"""The lines that the working tree has gained, whichever tool or command wrote them."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from norn_tui.core.code.sources import MAX_BYTES, Sources
from norn_tui.core.git.layout import Repository
from norn_tui.core.git.runner import ObjectReader
from norn_tui.core.model.triggers import Added

_MOST_FILES = 200
_MOST_LINES = 100
_END_OF_REFLOG = 20_000  # Bytes.


def lines_of(sources: Sources, path: str) -> dict[int, str]:
    return dict(enumerate((sources.read(path) or "").split("\n"), 1))


def typed_lines(sources: Sources, path: str, typed: str) -> dict[int, str]:
    """Return a file's lines that hold a line of what a tool was given.

    What the file spells otherwise, as in a notebook or after a formatter, has a number below 1.
    """
    parts = _parts(typed)
    found = {
        number: line
        for number, line in lines_of(sources, path).items()
        if line.strip() in parts or any(part in line for part in parts)
    }
    text, inexact = "\n".join(found.values()), parts - {line.strip() for line in found.values()}
    return found | {-number: part for number, part in enumerate(inexact) if part not in text}


def _parts(typed: str) -> set[str]:
    return {part.strip() for line in typed.split("\n") for part in (line, line.lstrip("+"))} - {""}


def version(sources: Sources, path: str) -> str:
    """Return a text that names a file as it is now, for a conversation to remember."""
    file = sources.root / path
    return f"{file} written at {sources.kind(path) and file.stat().st_mtime_ns}"


def places_of(file: Path, typed: str) -> list[str]:
    """Return where an edit's text now stands in a file, as `path:line`; the whole file if that is unclear."""
    found = _standing(file, typed)
    return [f"{file}:{number}" for number in found] if 0 < len(found) <= _MOST_LINES else [str(file)]


def written_by(file: Path, typed: str) -> list[str]:
    """Return the lines that an edit has just put in a file. Those that it quotes twice were there before."""
    once = [line for line, count in Counter(typed.split("\n")).items() if count == 1]
    added = [line for line in once if line.startswith("+")] or once
    return list(_standing(file, "\n".join(added)).values())


def _standing(file: Path, typed: str) -> dict[int, str]:
    """Return the lines of a file that hold an edit's text, by number."""
    wanted, lines = _parts(typed), []
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= MAX_BYTES:
            lines = [line.strip() for line in file.read_text("utf-8", "replace").split("\n")]
    counts = Counter(lines)
    found = {number: line for number, line in enumerate(lines, 1) if line in wanted and counts[line] == 1}
    # An edit may replace only a part of a line.
    return found or {n: line for n, line in enumerate(lines, 1) if any(part in line for part in wanted)}


def without_committed(sources: Sources, added: Added, commit: str = "HEAD") -> Added:
    """Leave out the lines that a commit has in the same file, also if they were moved or indented."""
    if not sources.has_git:
        return added
    objects, new = ObjectReader(sources.root), {path: dict[int, str]() for path in added}
    for path, lines in added.items():
        old = Counter(map(str.strip, (sources.read_at(commit, path, objects) or "").split("\n")))
        for number, line in lines.items():
            old[line.strip()] -= 1
            if old[line.strip()] < 0:
                new[path][number] = line
    return new


def written_since(sources: Sources, repository: Repository, since: float) -> tuple[list[str], str]:
    """Return the changed files that were written since a time, and the commit to compare them with.

    A command may commit what it wrote, so that is the one before its commits. What a pull brings is left out.
    """
    base = _before_commits(repository, since)
    # If it was committed in the second of its export, git would read all of that large file each time.
    paths = repository.uncommitted_files(sources.root, ":!.norn/memory.json")
    if base != "HEAD":
        paths += sources.git_fields("diff", "--name-only", "-z", "--relative", base, "HEAD", "--")
    written = []
    for path in dict.fromkeys(paths):
        with suppress(OSError):
            if (sources.root / path).stat().st_mtime >= since:
                written.append(path)
    return written[:_MOST_FILES], base


def _before_commits(repository: Repository, since: float) -> str:
    """Return where HEAD was before its latest moves, as far as those are commits made since a time."""
    base = "HEAD"
    with suppress(OSError, ValueError), (repository.git_dir / "logs/HEAD").open("rb") as log:
        log.seek(max(log.seek(0, os.SEEK_END) - _END_OF_REFLOG, 0))
        for move in reversed(log.read().decode(errors="replace").splitlines()):
            old, new, _ = move.split(" ", 2)
            # The log has only whole seconds, but a new commit is a file of its own.
            made = (repository.common_dir / "objects" / new[:2] / new[2:]).stat().st_mtime
            if made <= since or not re.search(r"\tcommit(?: \(amend\))?:", move):
                break
            base = old
    return base
