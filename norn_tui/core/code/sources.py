"""A project's files. Paths may come from a cloned memory.json, so none is followed out of the project."""

import codecs
import json
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from norn_tui.core import files
from norn_tui.core.code.link import fixed_folder, with_folders
from norn_tui.core.errors import GitError
from norn_tui.core.git import runner
from norn_tui.core.store.project import Project

MAX_BYTES = 1_000_000
_NEVER_OWN = {"node_modules", "__pycache__", "site-packages", "target", "venv"}
_MAX_WALKED = 50_000


class Sources:
    def __init__(self, project: Project) -> None:
        self.root = project.root
        self.has_git = project.repository is not None
        self._repository = project.repository

    def kind(self, path: str, *, follow_links: bool = True) -> str | None:
        """Return "file" or "folder"; None for what is absent, special, or linked to elsewhere."""
        if not is_plain(path):
            return None
        try:
            walked = f"{self.root}/"
            for name in path.split("/"):
                mode = os.lstat(walked + name).st_mode
                if stat.S_ISLNK(mode):
                    real = self.relative(self.root / path) if follow_links else None
                    return self.kind(real, follow_links=False) if real else None
                walked += f"{name}/"
        except (OSError, ValueError):
            return None
        return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else None

    def signature(self, path: str) -> str:
        try:
            return files.signature(f"{self.root}/{path}", follow_links=True)
        except OSError:
            return "unreadable"

    def read(self, path: str, *, follow_links: bool = True) -> str | None:
        """Return a file's text; None for what is not a readable text file of a sane size."""
        if self.kind(path, follow_links=follow_links) != "file":
            return None
        try:
            with open(f"{self.root}/{path}", "rb", 0) as file:  # noqa: PTH123 - pathlib doubles the time
                return as_text(file.read()) if os.fstat(file.fileno()).st_size <= MAX_BYTES else None
        except OSError:
            return None

    def containing(self, paths: Sequence[str], words: Collection[bytes]) -> list[str]:
        """Return those of the listed files that may have one of these words. Git searches them fastest."""
        if not self.has_git:
            return list(paths)
        search = ("grep", "-lzF", "--no-recurse-submodules", "--no-full-name", "-f", "-")
        utf_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # Git cannot read such a file.
        found = runner.ask(self.root, *search, lines=map(os.fsdecode, (*words, *utf_16))) or b""
        named = [*found.decode(errors="replace").split("\0"), *self.untracked()]
        return sorted(set(paths).intersection(named))

    def listing(self) -> list[str]:
        """Return every file that git tracks or would track; without git, all but hidden or installed ones."""
        if not self.has_git:
            return list(islice(self._walk(), _MAX_WALKED))
        return self._listed("--cached", "--others")

    def untracked(self) -> list[str]:
        return self._listed("--others")

    def edited(self) -> list[str]:
        """Return the files that differ from git's index or are not in it; without git, all."""
        paths = self._listed("--modified", "--others") if self.has_git else self.listing()
        return [path for path in paths if "/.norn/" not in f"/{path}"]

    def head(self) -> str | None:
        """Return the last commit; None before the first one, or outside a repository."""
        return runner.resolve(self.root, "HEAD") if self.has_git else None

    @contextmanager
    def as_far_as_fetched(self) -> Iterator[None]:
        """End the block early, without an error, where a partial clone lacks the history that it reads."""
        try:
            yield
        except GitError:
            if not self.is_partial():
                raise

    def is_partial(self) -> bool:
        return self._repository is not None and self._repository.is_partial()

    def git(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        """Run git in the project's root and return its output, which is empty outside a repository."""
        return runner.run(self.root, *arguments, lines=lines) if self.has_git else b""

    def git_fields(self, *arguments: str) -> list[str]:
        return runner.run_for_fields(self.root, *arguments) if self.has_git else []

    def git_signature(self) -> str:
        """Return a value that changes with every commit, switch and staged change."""
        if self._repository is None:
            return ""
        return " ".join(files.signature(self._repository.git_dir / name) for name in ("index", "logs/HEAD"))

    def read_at(self, revision: str, path: str, objects: runner.ObjectReader) -> str | None:
        found = objects.read(f"{revision}:./{path}")
        return as_text(found.data) if found else None

    def relative(self, path: Path) -> str | None:
        """Return an absolute path as the project knows it: empty for its root, None for one outside."""
        target = Path(os.path.realpath(path))
        return "/".join(target.relative_to(self.root).parts) if target.is_relative_to(self.root) else None

    def locate(self, typed: str, start: Path) -> str | None:
        """Return a typed path as the project knows it.

        It is seen from the working directory if it names something there, else from the root.
        """
        if not typed.isprintable():
            return None
        path = os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 (pathlib raises for "~name")
        anchor = fixed_folder(path)
        is_near = anchor and os.path.lexists(start / anchor)
        return self.relative((start if is_near else self.root) / path)

    def _listed(self, *which: str) -> list[str]:
        listed = self.git_fields("ls-files", "-z", "--exclude-standard", *which)
        return sorted({path for path in listed if is_plain(path) and "node_modules/" not in path})

    def _walk(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NEVER_OWN)
            inside = Path(folder).relative_to(self.root)
            yield from filter(is_plain, ((inside / name).as_posix() for name in sorted(names)))


class Layout:
    """The files of a project, and the folders that hold them."""

    def __init__(self, paths: Collection[str], read: Callable[[str], str | None]) -> None:
        self.paths = paths
        self.read = read

    @cached_property
    def folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self.paths}
        return parents.union([""], *map(with_folders, parents))

    def has(self, path: str) -> bool:
        return path in self.paths or path in self.folders

    def first(self, *candidates: str) -> str | None:
        return next((path for path in candidates if path in self.paths), None)

    def ending(self, tail: str) -> list[str]:
        """Return the files and folders whose paths end like this."""
        return [path for path in self._by_name[posixpath.basename(tail)] if f"/{path}".endswith(f"/{tail}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted((*self.paths, *self.folders)):
            found[path.rpartition("/")[2]].append(path)
        return found


def is_plain(path: str) -> bool:
    """Tell whether a path is relative and goes straight down, on every system, and not into `.git`."""
    return (
        path.isprintable()
        and "\\" not in path
        and path[1:2] != ":"
        and {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))
    )


def as_text(data: bytes) -> str | None:
    """Decode a file; None if it is huge or binary.

    A stray byte in a comment is no reason to lose a file's symbols.
    """
    text = data.decode(json.detect_encoding(data), errors="replace")
    return None if len(data) > MAX_BYTES or "\0" in text else text.replace("\r\n", "\n")
