"""A repository's state, read from its folders where possible: starting git is too slow for every call."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import GitError
from norn_tui.core.git.runner import in_pairs, resolve, run, run_for_lines

_TRUSTED = "norn-trusted"
_STATUS_SECONDS = 3
_BRANCH_COMMITS, _BRANCH_FILES = 20, 200

_IN_PROGRESS = (
    "MERGE_HEAD",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
)
_IN_REFTABLE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # In that format, these are no files.


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """Return the repository whose working tree starts here.

        In worktrees and submodules `.git` is a file.
        """
        git_dir = folder / ".git"
        if git_dir.is_file():
            git_dir = _follow(git_dir)
        if not (git_dir / "HEAD").is_file():
            return None
        shared = git_dir / "commondir"
        return cls(folder, git_dir, _follow(shared) if shared.is_file() else git_dir)

    def branch(self) -> str:
        """Return the current branch; empty on a detached HEAD."""
        head = (self.git_dir / "HEAD").read_bytes().decode(errors="replace").strip()
        name = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""
        if name == ".invalid":  # The reftable format keeps HEAD elsewhere.
            return "".join(run_for_lines(self.root, "branch", "--show-current"))
        return name

    def is_mid_operation(self) -> bool:
        if any((self.git_dir / name).exists() for name in _IN_PROGRESS):
            return True
        return (self.common_dir / "reftable").is_dir() and any(
            resolve(self.root, name) for name in _IN_REFTABLE
        )

    def is_changing_files(self) -> bool:
        """Tell whether git may be writing to the working tree at this moment."""
        return (self.git_dir / "index.lock").exists()

    def is_sparse(self) -> bool:
        return (self.git_dir / "info" / "sparse-checkout").exists()

    def is_partial(self) -> bool:
        return any(self.common_dir.glob("objects/pack/*.promisor"))

    def birthmark(self) -> str:
        """Return a value that tells this repository from another at the same path, without writing to it."""
        made_once = self.common_dir / "description"
        return f"{self.common_dir.stat().st_ino} {made_once.stat().st_mtime_ns if made_once.exists() else 0}"

    def refs_signature(self) -> str:
        """Return a value that changes when HEAD or any branch does."""
        places = [self.git_dir / "HEAD", self.git_dir / "logs" / "HEAD", self.common_dir / "packed-refs"]
        for name in ("refs", "reftable"):
            places += [Path(folder) for folder, _, _ in os.walk(self.common_dir / name)]
        return " ".join(map(files.signature, places))

    def linked_git_dirs(self) -> list[Path]:
        """Return the git folders of the linked worktrees that still exist."""
        pointers = self.common_dir.glob("worktrees/*/gitdir")
        return [pointer.parent for pointer in pointers if _follow(pointer).exists()]

    def trusted_ref(self) -> str | None:
        """Return the ref of `norn confirm --merged`: empty after a no, and None if nobody has answered."""
        file = self.common_dir / _TRUSTED
        return os.fsdecode(file.read_bytes()) if file.is_file() else None

    def trust(self, ref: str) -> None:
        files.replace(self.common_dir / _TRUSTED, os.fsencode(ref))

    def main_remote(self) -> str:
        """Return `origin`, or else the only remote; empty if there is neither."""
        remotes = run(self.root, "remote").decode(errors="replace").split()
        return "origin" if "origin" in remotes else remotes[0] if len(remotes) == 1 else ""

    def has_one_branch(self) -> bool:
        """Tell whether there is nothing to pull or to merge: no remote, and no second branch."""
        branches = run(self.root, "for-each-ref", "--count=2", "refs/heads")
        return branches.count(b"\n") < 2 and not run(self.root, "remote")

    def commit_signature(self) -> str:
        """Return a value that changes when any worktree commits."""
        folders = [self.common_dir, *self.common_dir.glob("worktrees/*")]
        return " ".join(
            files.signature(folder / name) for folder in folders for name in ("logs/HEAD", "index")
        )

    def uncommitted_files(self, folder: Path, *pathspecs: str) -> list[str]:
        """Return the changed and new files under a folder, as seen from it. Gives up on a slow git."""
        status = ("--no-literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "-uall", ".")
        with suppress(GitError):
            output = run(folder, *status, *pathspecs, timeout=_STATUS_SECONDS).decode(errors="replace")
            inside = "".join(f"{part}/" for part in folder.relative_to(self.root).parts)
            return [line[len("XY ") :].removeprefix(inside) for line in output.split("\0")[:-1]]
        return []

    def branch_files(self, folder: Path) -> list[str]:
        """Return the files under a folder that the last commits of this branch alone have changed."""
        name = self.branch()
        others = ("--not", f"--exclude={name}", "--branches", f"--exclude=*/{name}", "--remotes")
        options = ("-z", "--name-only", "--no-renames", "--format=", "--relative", f"-{_BRANCH_COMMITS}")
        with suppress(GitError):
            output = run(folder, "log", *options, "HEAD", *others, "--", timeout=_STATUS_SECONDS)
            return [*dict.fromkeys(filter(None, output.decode(errors="replace").split("\0")))][:_BRANCH_FILES]
        return []


def working_trees(common_dir: Path) -> list[Path]:
    """Return the folders that may be working trees of the repository with this git folder."""
    return [
        common_dir.parent,
        *(_follow(pointer).parent for pointer in common_dir.glob("worktrees/*/gitdir")),
    ]


def _follow(pointer: Path) -> Path:
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return (pointer.parent / target).resolve()


class UserName(NamedTuple):
    text: str = ""
    sources: Sequence[str] = ()  # The files that git read its settings from.
    signature: str = ""


def user_name(repository: Repository, known: UserName) -> UserName:
    """Return the user's name in git: `known`, if nothing that it came from has changed.

    Every write needs it, and loading GitPython takes longer than the write.
    """
    if known.signature == _signature(repository, known.sources):
        return known
    try:
        fields = os.fsdecode(run(repository.root, "config", "--list", "--show-origin", "-z")).split("\0")
    except GitError:
        return known  # A write goes on, and the next one asks again.
    settings = in_pairs(fields)
    entries = (entry.partition("\n") for _, entry in settings)
    names = [value for key, _, value in entries if key == "user.name"]
    sources = sorted({_spelled(origin.removeprefix("file:")) for origin, _ in settings})
    return UserName(_spelled(names[-1]) if names else "", sources, _signature(repository, sources))


def _signature(repository: Repository, sources: Sequence[str]) -> str:
    home = Path.home()
    xdg = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    places = [f"{home}/.gitconfig", f"{xdg}/git/config", *(str(repository.root / each) for each in sources)]
    variables = sorted((name, os.environ[name]) for name in os.environ if name.startswith("GIT_CONFIG"))
    signatures = [files.signature(place, follow_links=True) for place in places]
    return f"{signatures} {zlib.crc32(ascii(variables).encode())}"  # The variables may hold a credential.


def _spelled(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
