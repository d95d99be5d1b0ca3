"""What git knows about one file and the commits that hold it."""

import posixpath
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.errors import GitError
from norn_tui.core.git.layout import Repository
from norn_tui.core.git.runner import GitObject, ObjectReader, ask, resolve, run_for_lines


class NotFetchedError(GitError):
    """A partial clone lacks an object, which therefore was not made here."""


class Commit(NamedTuple):
    sha: str
    author: str
    at: str
    subject: str
    parents: list[str]


class TrackedFile:
    def __init__(self, repository: Repository, file: Path) -> None:
        self._repository = repository
        self.path = file.relative_to(repository.root).as_posix()
        self._objects = ObjectReader(repository.root)

    def resolve(self, revision: str) -> str | None:
        return resolve(self._repository.root, revision)

    def merge_base(self, one: str, other: str) -> str | None:
        """Return the newest commit that both contain, or None if there is none."""
        found = ask(self._repository.root, "merge-base", one, other)
        return found.decode().strip() if found else None

    def blob_at(self, commit: str) -> str | None:
        """Return the id of the file's content in a commit, or None where the commit has no such file."""
        folder, name = posixpath.split(self.path)
        if (tree := self._read(f"{commit}:{folder}")) is None:
            # Git says "missing" also of a tree that is damaged or was never fetched.
            if self._read(commit):
                with self._explaining_partial_clone():
                    self._lines("ls-tree", commit, "--", self.path)
            return None
        sha, entries = tree
        _, found, rest = entries.partition(f" {name}\0".encode())
        return rest[: len(sha) // 2].hex() if found else None

    def read_blob(self, blob: str) -> bytes:
        if (found := self._read(blob)) is None:
            with self._explaining_partial_clone():
                raise GitError(f"Git cannot read a version of {self.path}.", "Run `git fsck`.")
        return found.data

    def staged(self) -> bytes | None:
        """Return the file as git's index has it, or None if it is not tracked."""
        if not self._lines("ls-files", "--", self.path):
            return None
        return self.read_blob(f":{self.path}")

    def tips(self) -> list[str]:
        """Return every commit that a branch, tag or reflog names, newest first. A stash shares nothing."""
        named = self._lines("rev-list", "--no-walk", "--branches", "--remotes", "--tags", "--reflog")
        stashes = set(self._lines("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"))
        return [sha for sha in named if sha not in stashes]

    def branch_tips(self) -> list[str]:
        """Return the last commit of each branch, newest first."""
        options = ("--format=%(objectname)", "--sort=-committerdate")
        return list(dict.fromkeys(self._lines("for-each-ref", *options, "refs/heads", "refs/remotes")))

    def branch_tip(self, branch: str) -> str | None:
        """Return a branch's last commit; for a deleted one, where the reflog says that it was last left."""
        if tip := self.resolve(f"refs/heads/{branch}"):
            return tip
        if not self.resolve("HEAD"):
            return None
        moves = self._lines("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--")
        leaving = f" checkout: moving from {branch} to "
        return next((earlier.split()[0] for move, earlier in pairwise(moves) if leaving in move), None)

    def last_pushed(self) -> list[str] | None:
        """Return the newest commits of this branch that a remote has, or None if there is no remote."""
        if not self._lines("remote"):
            return None
        listed = self._lines("rev-list", "--boundary", "--ignore-missing", "HEAD", "--not", "--remotes", "--")
        return [line.removeprefix("-") for line in listed if line.startswith("-")] if listed else ["HEAD"]

    def reachable(self, commits: Collection[str], starts: Iterable[str]) -> set[str]:
        """Return those of `commits` that one of `starts` contains. A wrong clock can hide some."""
        existing = self._existing(commits)
        return existing - self._not_reached(existing, starts).keys()

    def contained_in(self, head: str, commits: Collection[str]) -> set[str]:
        """Return those of `commits` that `head` contains, whatever their dates."""
        existing = self._existing(commits)
        others = self._not_reached(existing, [head])
        # Git ends that walk by dates. If it ended too soon, it has listed one of the oldest wrongly too.
        oldest = {sha for sha, parents in others.items() if others.keys().isdisjoint(parents)}
        if oldest and not oldest.issubset(self._lines("merge-base", "--independent", head, *oldest)):
            return existing.intersection(self._lines("rev-list", head))
        return existing - others.keys()

    def _existing(self, commits: Collection[str]) -> set[str]:
        asked = [sha for sha in commits if sha]
        options = ("--no-walk", "--ignore-missing", "--stdin")
        return set(self._lines("rev-list", *options, lines=asked)) if asked else set()

    def _not_reached(self, commits: set[str], starts: Iterable[str]) -> dict[str, list[str]]:
        """Return the commits and their ancestors that no start contains, each with its parents."""
        revisions = [*commits, *(f"^{start}" for start in starts)]
        lines = self._lines("rev-list", "--parents", "--stdin", lines=revisions) if commits else []
        return {sha: parents for sha, *parents in map(str.split, lines)}

    def log(self, limit: int = -1) -> list[Commit]:
        """Return the commits of this branch that change the file, newest first."""
        options = (f"--max-count={limit}", "--topo-order", "--format=%H%x00%aN%x00%aI%x00%s%x00%P")
        with self._explaining_partial_clone():
            lines = self._lines("log", *options, "--ignore-missing", "HEAD", "--", self.path)
        return [
            Commit(sha, who, clock.parse(at), subject, parents.split())
            for sha, who, at, subject, parents in (line.split("\0") for line in lines)
        ]

    def ever_held(self, text: str) -> bool:
        """Tell whether any commit or stash has had this text in the file."""
        return bool(
            self._lines("log", "--all", "--reflog", "-m", "-1", "--format=%H", f"-S{text}", "--", self.path)
        )

    def leftovers_hold(self, texts: Collection[str]) -> bool:
        """Tell whether one of these texts is in an object that nothing refers to, as staging leaves them."""
        listed = self._lines("fsck", "--connectivity-only", "--unreachable", "--no-progress")
        blobs = (self._objects.read(line.split()[-1]) for line in listed if " blob " in line)
        return any(text.encode() in blob.data for blob in blobs if blob for text in texts)

    def worktrees_with(self, texts: Collection[str]) -> list[Path]:
        """Return the worktrees that have any of these texts in the file, on disk or staged."""
        listed = self._lines("worktree", "list", "--porcelain")
        roots = [Path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")]
        search = ("-lF", "-f", "-", "--", self.path)
        return [
            root
            for root in filter(Path.is_dir, roots if texts else ())
            if any(ask(root, "grep", where, *search, lines=texts) for where in ("--cached", "--untracked"))
        ]

    def is_in_upstream(self) -> bool:
        """Tell whether the next pull will bring the file, as far as the last fetch shows."""
        own = f"refs/heads/{self._repository.branch()}"
        upstream = "".join(self._lines("for-each-ref", "--count=1", "--format=%(upstream)", own))
        tip = self.resolve(upstream) if upstream else None
        return bool(tip and self.merge_base("HEAD", tip) != tip and self.blob_at(tip))

    def is_committed(self) -> bool:
        """Tell whether the file is as HEAD has it."""
        return not self._lines("status", "--porcelain", "--ignored", "--", self.path)

    def stage(self) -> None:
        self._lines("add", "--", self.path)

    def _read(self, name: str) -> GitObject | None:
        with self._explaining_partial_clone():
            return self._objects.read(name)

    @contextmanager
    def _explaining_partial_clone(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            if not self._repository.is_partial():
                raise
            raise NotFetchedError(
                f"This partial clone lacks a version of {self.path}, and Norn downloads nothing.",
                f"`git log --all -m --stat -- {shlex.quote(self.path)}` fetches them all.",
            ) from error

    def _lines(self, *arguments: str, lines: Iterable[str] = ()) -> list[str]:
        return run_for_lines(self._repository.root, *arguments, lines=lines)
