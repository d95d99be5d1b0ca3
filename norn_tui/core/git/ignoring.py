"""What git ignores, and having it ignore a user's own file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from norn_tui.core import files
from norn_tui.core.git.layout import Repository
from norn_tui.core.git.runner import ask, run

_TITLE = "# Added by `norn connect`"


def ignored(repository: Repository, paths: Iterable[Path]) -> set[Path]:
    """Return those of these absolute paths whose content git keeps out of commits. They need not exist.

    That includes what lies outside the repository, or behind a symbolic link to an ignored place.
    """
    root, found = repository.root, set()
    entries = {path: _entry(root, path) for path in paths}
    matched = _matched(root, {entry for entry in entries.values() if entry})
    for path, entry in entries.items():
        if entry is None or entry in matched:
            found.add(path)
        elif entry.is_symlink():
            real = Path(os.path.realpath(path))
            if real.is_relative_to(entry) or ignored(repository, [real]):
                found.add(path)
        elif entry != path and (inner := Repository.at(entry)):
            found |= ignored(inner, [path])
    return found


def is_tracked(repository: Repository, path: Path) -> bool:
    return bool(run(repository.root, "ls-files", "--", str(path)))


def exclude_while_present(repository: Repository, path: Path) -> None:
    """Have this clone ignore a file; or, once the file is gone, take that line back."""
    excludes = repository.common_dir / "info" / "exclude"
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", path.relative_to(repository.root).as_posix())
    lines = os.fsencode(f"\n{_TITLE}\n/{pattern}\n")
    old = excludes.read_bytes() if excludes.is_file() else b""
    if path.exists() != (lines in old):
        files.rewrite(excludes, old + lines if path.exists() else old.replace(lines, b""))


def _entry(root: Path, path: Path) -> Path | None:
    """Return a path, or the symbolic link or inner repository that leads to it: git sees no further."""
    path, entry = Path(os.path.normpath(path)), root
    if not path.is_relative_to(root):
        return None
    for name in path.relative_to(root).parts:
        entry /= name
        if name == ".git":
            return None
        if entry.is_symlink() or Repository.at(entry):
            break
    return entry


def _matched(root: Path, paths: set[Path]) -> set[Path]:
    """Return the untracked paths that an ignore rule matches."""
    # With "./" in front, git cannot take the start of a name for pathspec magic.
    question = ["".join(f"./{path.relative_to(root).as_posix()}\0" for path in paths)]
    command = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
    if not (paths and (answer := ask(root, *command, lines=question))):
        return set()
    tracked = set(run(root, "ls-files", "-z").split(b"\0"))
    names = (name.removeprefix(b"./") for name in answer.split(b"\0"))
    return paths & {root / os.fsdecode(name) for name in names if name and name not in tracked}
