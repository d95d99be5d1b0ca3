"""Where linked files and folders went."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from norn_tui.code.fingerprint_cache import FingerprintCache
from norn_tui.code.link import Link
from norn_tui.code.sources import Sources, is_plain

_MAX_RENAMES_IN_A_ROW = 10
_MAX_LOOKALIKES = 20
_RENAMES = ("-M", "--diff-filter=RD", "--name-status", "--relative", "-z")


class MoveFinder:
    def __init__(self, sources: Sources, fingerprints: FingerprintCache) -> None:
        self._sources = sources
        self._fingerprints = fingerprints

    def find(self, links: Collection[Link]) -> dict[Link, str]:
        """Return the new path, or an empty one, for each of these links whose paths are gone."""
        renamed = (
            self._followed({link.path for link in links if is_plain(link.path)})
            if self._sources.head()
            else {}
        )
        return {link: renamed.get(link.path) or self._lookalike(link) for link in links}

    def _followed(self, paths: set[str]) -> dict[str, str]:
        trail, arrived = {path: path for path in paths}, dict[str, str]()
        for _ in range(_MAX_RENAMES_IN_A_ROW):
            if not trail:
                break
            renames = self._committed(sorted(set(trail.values()))) | self._uncommitted
            trail = {start: new for start, path in trail.items() if (new := _renamed(path, renames))}
            arrived |= {start: path for start, path in trail.items() if self._sources.kind(path)}
            trail = {start: path for start, path in trail.items() if start not in arrived}
        return arrived

    @cached_property
    def _uncommitted(self) -> dict[str, str]:
        return dict(_pairs(self._sources.git_fields("diff-index", *_RENAMES, "HEAD", "--")))

    def _committed(self, paths: list[str]) -> dict[str, str]:
        """Return the renames in the commits that removed these paths.

        Git sees a rename only in a whole commit, so those are found first.
        """
        options = ("--stdin", "-z", "--format=%H", "--no-renames", "--diff-filter=D", "--no-patch")
        # By default git passes over a merged branch on which a path both came and went.
        commits = self._sources.git_fields("log", "--full-history", *options, lines=["HEAD", "--", *paths])
        if not commits:
            return {}
        only_these = ("--stdin", "--no-walk=unsorted", "--format=")
        return dict(_pairs(self._sources.git_fields("log", *only_these, *_RENAMES, lines=commits[::-1])))

    def _lookalike(self, link: Link) -> str:
        """Return the one file that has the link's fingerprint, or "".

        This finds a move that is not yet staged, or that a shallow clone cannot see.
        """
        if not link.fingerprint:
            return ""
        folder, name = posixpath.split(link.path)
        suffix = posixpath.splitext(name)[1]
        namesakes = [path for path in self._listing if posixpath.basename(path) == name]
        new = [path for path in self._untracked if path.endswith(suffix)]
        new.sort(key=lambda path: posixpath.dirname(path) != folder)
        same = [
            path
            for path in list(dict.fromkeys(namesakes + new))[:_MAX_LOOKALIKES]
            if self._sources.kind(path) == "file"
            and self._fingerprints.current(path, [link.symbol])[link.symbol] == link.fingerprint
        ]
        return same[0] if len(same) == 1 else ""

    @cached_property
    def _listing(self) -> list[str]:
        return self._sources.listing()

    @cached_property
    def _untracked(self) -> list[str]:
        return self._sources.untracked()


def _pairs(fields: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each old path of a `--name-status` listing with its new one; empty if it was deleted."""
    rest = iter(fields)
    for status in rest:
        old = next(rest, "")
        new = next(rest, "") if status.strip().startswith("R") else ""
        yield old, new


def _renamed(path: str, renames: dict[str, str]) -> str:
    """Return a path's new name, or "". A folder goes where most of its files went."""
    if path in renames:
        return renames[path]
    inside = [(old.removeprefix(path), new) for old, new in renames.items() if old.startswith(f"{path}/")]
    homes = Counter(new.removesuffix(tail) if new.endswith(tail) else "" for tail, new in inside)
    return max(homes, key=lambda home: (homes[home], home), default="")
