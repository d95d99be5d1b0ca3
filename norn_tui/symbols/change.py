"""The files that differ between a commit and the working tree."""

from collections.abc import Sequence
from pathlib import Path

from norn_tui.code import globs
from norn_tui.code.excerpts import FileVersion
from norn_tui.code.index import SymbolIndex
from norn_tui.code.languages import is_source
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources, is_plain
from norn_tui.errors import GitError, InputError
from norn_tui.git.runner import ask, in_pairs, resolve
from norn_tui.text import one_line


class CodeChange:
    def __init__(self, index: SymbolIndex, files: Sequence[str], start: Path, since: str | None) -> None:
        self._sources = sources = index.sources
        self._versions: dict[str, tuple[FileVersion, FileVersion]] = {}
        base = _base(sources, since)
        changed = (
            self._changed(base) if base else dict.fromkeys(index.paths if sources.has_git else (), False)
        )
        self.named = {path for file in files for path in self._named(file, start, [*index.paths, *changed])}
        self.paths = self.named if files else set(changed)
        # Each changed file as it was: None if it is new, and empty if it is not source code.
        self.before = {
            path: (is_source(path) and sources.read_at(base, path)) or "" if changed[path] else None
            for path in self.paths & changed.keys()
        }

    def touches(self, link: Link) -> bool:
        """Tell whether the change touches a link. A symbol is touched only if its own code differs."""
        if not link.symbol:
            return link.path in self.paths or any(globs.covers(link.path, path) for path in self.paths)
        if link.path not in self.before:
            return False
        if link.path not in self._versions:
            before, now = self.before[link.path] or "", self._sources.read(link.path) or ""
            self._versions[link.path] = (
                FileVersion(link.path, before),
                FileVersion(link.path, now),
            )
        old, new = (version.excerpt(link.symbol) for version in self._versions[link.path])
        return (old and old.fingerprint) != (new and new.fingerprint)

    def _changed(self, base: str) -> dict[str, bool]:
        """Return the changed files, each with whether the commit has it."""
        options = ("-z", "--name-status", "--no-renames", "--relative", "--ignore-submodules")
        fields = self._sources.git_fields("diff", *options, base, "--")
        changed = dict.fromkeys(self._sources.untracked(), False)
        changed |= {path: status != "A" for status, path in in_pairs(fields)}
        return {
            path: was for path, was in changed.items() if is_plain(path) and not path.startswith(".norn/")
        }

    def _named(self, typed: str, start: Path, known: list[str]) -> list[str]:
        wanted = self._sources.locate(typed, start)
        if wanted is None:
            raise InputError(f"{one_line(typed, 200)} is outside the project.")
        found = [path for path in known if not wanted or globs.covers(wanted, path)]
        if not found:
            raise InputError(f"{one_line(typed, 200)} names no file of the project, or only ignored ones.")
        return found


def _base(sources: Sources, since: str | None) -> str:
    """Return the commit to compare with; empty before the first commit."""
    if not since:
        return sources.head() or ""
    if not (sources.has_git and (commit := resolve(sources.root, since))):
        raise GitError(f"Git knows no revision {one_line(since, 100)!r}.", "Fetch it, or check its name.")
    if not (fork := ask(sources.root, "merge-base", commit, "HEAD")):
        raise GitError(
            f"{since} and HEAD have no commit in common here.", "Fetch more history: git fetch --unshallow."
        )
    return fork.decode().strip()
