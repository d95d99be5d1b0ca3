"""Finding the project that a folder belongs to."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from norn_tui.core import files
from norn_tui.core.errors import GitError, StoreError
from norn_tui.core.git.layout import Repository, working_trees
from norn_tui.core.store import identity

FILE = Path(".norn", "memory.json")


@dataclass(frozen=True)
class Project:
    root: Path
    repository: Repository | None
    key: str
    checkout: str = identity.MAIN_CHECKOUT

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def top(self) -> Path:
        """The root of its repository or, outside git, its own."""
        return self.repository.root if self.repository else self.root

    @cached_property
    def folder(self) -> str:
        """Its place in the repository. Empty at the root."""
        return "/".join(self.root.relative_to(self.top).parts)

    def at(self, folder: str) -> "Project":
        """Return the project in another folder of the same working tree."""
        root = self.top / folder
        if root.resolve() != root:
            raise StoreError(f"{root} is behind a symbolic link, which Norn does not follow.")
        return Project(root, self.repository, identity.project_key(root, self.repository), self.checkout)

    @property
    def file(self) -> Path:
        return self.root / FILE

    @property
    def config_file(self) -> Path:
        return self.file.with_name("config.toml")

    @property
    def branch(self) -> str:
        return self.repository.branch() if self.repository else ""

    def staged_file(self) -> bytes | None:
        """Return memory.json as git's index has it, or None if git does not track it."""
        from norn_tui.core.git.tracked_file import TrackedFile

        return TrackedFile(self.repository, self.file).staged() if self.repository else None

    def checkout_advice(self) -> str:
        """Say how to get a tracked memory.json into the working tree."""
        repository = self.require_repository()
        folder = shlex.quote(self.file.parent.relative_to(repository.root).as_posix())
        if repository.is_sparse():
            return f"This is a sparse checkout: run `git sparse-checkout add {folder}` at its root."
        return f"Run `git restore {folder}` at the repository's root."

    def require_repository(self) -> Repository:
        if self.repository is None:
            raise GitError(f"{self.root} is not in a git repository.", "Run `git init` first.")
        return self.repository


def find(start: Path) -> Project | None:
    """Return the project in the nearest folder with a memory file, or else at the repository's root.

    The search never goes past that root.
    """
    root, repository = locate(start)
    if root is None:
        return None
    key = identity.project_key(root, repository)
    return Project(root, repository, key, identity.checkout_key(repository))


def root_of(key: str) -> Path | None:
    """Return a folder where the project with this key is now, in any worktree. None if it is gone."""
    if (about := identity.about(key)) is None:
        return None
    last, anchor = Path(about.root), Path(about.anchor)
    places = [last]
    for top in (last, *last.parents) if about.git else ():
        if identity.anchor_name(inside := last.relative_to(top)) == anchor.name:
            places += [tree / inside for tree in working_trees(anchor.parent.parent)]
    for place in filter(Path.is_dir, places):
        root, repository = locate(place)
        if root == place and identity.known_key(place, repository) == key:
            return place
    return None


def locate(start: Path) -> tuple[Path | None, Repository | None]:
    folders, repository = [], None
    for folder in (start, *start.parents):
        folders.append(folder)
        if repository := Repository.at(folder):
            break
    for folder in folders:
        if (folder / FILE).exists() or (folder / FILE).is_symlink():
            return folder, repository
    # The file is absent, as on an old branch, but this clone may have known it in a subfolder.
    known = (folder for folder in folders if identity.read_key(identity.anchor_of(folder, repository)))
    return next(known, repository.root if repository else None), repository


def in_worktree_of(start: Path, folder: Path) -> Path:
    """Return the place of `start` in the worktree that holds `folder`, if that is of the same repository."""
    if folder == start:
        return start
    ours, theirs = (locate(path.resolve())[1] for path in (start, folder))
    if not (ours and theirs) or ours.common_dir != theirs.common_dir or ours.root == theirs.root:
        return start
    place = theirs.root / start.resolve().relative_to(ours.root)
    return place if place.is_dir() else theirs.root


def read_memory_file(path: Path) -> bytes | None:
    """Return the bytes of a project's file, or None if it is absent."""
    for part in (path, path.parent):
        if part.is_symlink():
            raise StoreError(
                f"{part} is a symbolic link, which Norn does not follow.", "Replace it with a copy."
            )
    if path.exists() and not path.is_file():
        raise StoreError(f"{path} is not a regular file.", "Replace it with one.")
    try:
        return files.read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
