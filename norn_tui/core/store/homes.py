"""Where the memories that a project reads come from: its repository's projects, and what those follow."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.git import runner
from norn_tui.core.git.layout import Repository
from norn_tui.core.model import followed
from norn_tui.core.model.record import Record

FOLLOWED = ".norn/followed"
PATHSPECS = (":(glob)**/.norn/memory.json", f":(glob)**/{FOLLOWED}/*{followed.SUFFIX}")
_FILE = re.compile(r"(?:(.+)/)?\.norn/(?:memory\.json|followed/([\w.-]+)\.jsonl)")


class Home(NamedTuple):
    """One file of memories: a project's memory.json, or its copy of a repository that it follows."""

    folder: str  # The project's, from the repository's root. Empty for the root itself.
    follows: str = ""  # The name of the copy.

    @property
    def file(self) -> str:
        inside = f"{FOLLOWED}/{self.follows}{followed.SUFFIX}" if self.follows else ".norn/memory.json"
        return f"{self.folder}/{inside}" if self.folder else inside

    @property
    def name(self) -> str:
        return self.follows or self.folder or "the root"

    def distance(self, folder: str) -> tuple[bool, bool, int]:
        """Return a key that sorts the nearest first, as seen from a folder: the projects above it lead."""
        return not is_within(folder, self.folder), bool(self.follows), abs(len(folder) - len(self.folder))


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def homes_among(paths: Iterable[str]) -> set[Home]:
    found = (_FILE.fullmatch(path) for path in paths if path.isprintable() and ".." not in path.split("/"))
    return {Home(each[1] or "", each[2] or "") for each in found if each and not each[0].startswith("/")}


def listed(repository: Repository, *, untracked: bool = True) -> set[Home]:
    """Ask git for a repository's files of memories. Finding untracked ones walks the whole working tree."""
    which = ("--cached", "--others", "--exclude-standard") if untracked else ("--cached",)
    listing = ("--no-literal-pathspecs", "ls-files", "-z", *which, "--", *PATHSPECS)
    return homes_among(runner.run_for_fields(repository.root, *listing))


def changed(repository: Repository, *commits: str) -> set[Home]:
    """Ask git for the homes whose file or MEMORY.md differs between two commits, or one and the disk."""
    options = ("--no-literal-pathspecs", "diff", "-z", "--name-only", "--no-renames", "--no-relative")
    paths = runner.run_for_fields(repository.root, *options, *commits, "--", ":(glob)**/.norn/**")
    return homes_among(re.sub(r"/MEMORY\.md$", "/memory.json", path) for path in paths)


def uncommitted(repository: Repository) -> set[Home]:
    """Ask git for the files of memories that no commit has as they are, new ones included."""
    options = ("--no-literal-pathspecs", "status", "-z", "--untracked-files=all", "--no-renames")
    return homes_among(
        line[3:] for line in runner.run_for_fields(repository.root, *options, "--", *PATHSPECS)
    )


def at_and_above(top: Path, folder: str) -> set[Home]:
    """Return the files of memories in a folder and in those above it, whether git has them or not."""
    parts, paths = folder.split("/") if folder else [], []
    for place in ("/".join([*parts[:depth], ""]) for depth in range(len(parts) + 1)):
        paths.append(f"{place}.norn/memory.json")
        with suppress(OSError):
            names = os.listdir(f"{top}/{place}{FOLLOWED}")  # noqa: PTH208 - every call does this
            paths += [f"{place}{FOLLOWED}/{name}" for name in names]
    return homes_among(paths)


def as_seen_from(folder: str, home: Home, record: Record) -> Record:
    """Return another project's record with its links as the project in `folder` would write them."""
    links = record.get("links")
    return record | {"links": [_link_from(folder, home, link) for link in links]} if links else record


def _link_from(folder: str, home: Home, link: Record) -> Record:
    path = link["path"]
    is_pattern = "*" in path or "?" in path
    if home.follows and not (is_pattern and ("/" not in path or path.startswith("**/"))):
        return {"path": f"{home.follows}:{path}", "ignored": True}  # The code is in the other repository.
    parts = posixpath.normpath(posixpath.join(home.folder, "**" * (is_pattern and "/" not in path), path))
    theirs, ours = parts.split("/"), folder.split("/") if folder else []
    while theirs and ours and theirs[0] != "**" and fnmatchcase(ours[0], theirs[0].replace("[", "[[]")):
        theirs, ours = theirs[1:], ours[1:]
    if not theirs or theirs[0] == "**":
        return link | {"path": "/".join(theirs) or "**"}
    # Only the flags look at code outside the project, by its path from the repository's root.
    outside = {"ignored": True, "fromRoot": parts} if ours and "ignored" not in link else {}
    return link | {"path": "/".join([*[".."] * len(ours), *theirs])} | outside
