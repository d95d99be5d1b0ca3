"""Where linked code went.

Files, folders and symbols are followed alike: find the change that removed the code, and look at what the
same change added. Where history shows nothing, look for the one place that has the link's fingerprint.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from norn_tui.core.code.index import SymbolIndex
from norn_tui.core.code.languages import is_source
from norn_tui.core.code.link import Link, fixed_folder, with_folders
from norn_tui.core.code.outline import last_name, outer_name
from norn_tui.core.code.versions import FileVersion
from norn_tui.core.git.runner import ObjectReader, in_pairs

# The search is limited by counts and never by time, so that every machine gives the same answer.
_MOST_COMMITS, _MOST_VERSIONS, _MOST_MOVES, _MOST_FILES = 10_000, 50, 10, 20
_PAGE, _COMMITS_BEFORE = 2000, 1000
_ALIKE, _ALIKE_RENAMED = 0.5, 0.7  # How much of its code a symbol keeps, with its name and without.
_TELLING_TOKENS = 20  # Shorter code is alike by chance.
_TOKEN = re.compile(r"\w+|[^\w\s]")
_LISTING = ("-z", "--name-status", "--relative")


class _Change(NamedTuple):
    """Two revisions. An empty `after` is the working tree."""

    before: str
    after: str = ""


class MoveFinder:
    def __init__(self, index: SymbolIndex, lost: set[Link]) -> None:
        self._names = {link.symbol for link in lost if link.symbol}
        self._sources = index.sources
        self._index = index
        self._has_commits = index.sources.head() is not None
        self._pages = self._read_pages() if self._has_commits else iter(())
        self._history: dict[_Change, dict[str, str]] = {}  # Each with git's status letter for its files.
        self._by_path: dict[str, list[_Change]] = defaultdict(list)
        self._objects = ObjectReader(index.sources.root)
        self._words = cache(lambda path: {*re.findall(r"[\w$]+", index.sources.read(path) or "")})
        self._version = lru_cache(100)(self._read)
        self._renames = cache(self._list_renames)

    def find(self, link: Link) -> tuple[Link | None, bool]:
        """Return a lost link at its new place, or None; and whether that holds whatever is edited next."""
        anchor, place, change = fixed_folder(link.path), None, None
        with self._sources.as_far_as_fetched():
            place, change = self._follow(Link(anchor, link.symbol))
        if place := place or self._identical(link, change):
            # A pattern keeps what follows its folder.
            return self._arrived(link, place.path + link.path[len(anchor) :], place.symbol), True
        return None, not link.fingerprint or bool(change and change.after)

    def _follow(self, place: Link) -> tuple[Link | None, _Change | None]:
        """Return where history leads, and the last change on the way."""
        change = None
        for _ in range(_MOST_MOVES):
            change = self._removal(place)
            if not (change and (successor := self._successor(change, place))):
                break
            place = successor
            if self._has("", place) if place.symbol else self._sources.kind(place.path):
                return place, change
        return None, change

    def _removal(self, place: Link) -> _Change | None:
        """Return the last change that took this code from its place."""
        for change in self._changes_of(place.path):
            if not place.symbol:
                if self._history[change].get(place.path, "D") == "D":
                    return change
            elif self._has(change.before, place) and not self._has(change.after, place):
                return change
        return None

    def _has(self, revision: str, place: Link) -> bool:
        """Tell whether a revision has a symbol, without parsing a file that lacks its name."""
        version = self._version(revision, place.path)
        return last_name(place.symbol.removesuffix(".new")) in version.text and version.has(place.symbol)

    def _successor(self, change: _Change, place: Link) -> Link | None:
        has_left = self._history[change].get(place.path, "D") == "D"
        path = _renamed(place.path, self._renames(change)) if has_left else ""
        if path and (not place.symbol or self._has(change.after, Link(path, place.symbol))):
            return Link(path, place.symbol)
        return self._most_alike(change, place) if place.symbol else None

    def _most_alike(self, change: _Change, place: Link) -> Link | None:
        """Return the added symbol that is most like the removed one, unless another is as like it."""
        before = self._version(change.before, place.path)
        rated = sorted(
            (_likeness(before, place.symbol, version, new), Link(version.path, new))
            for version in self._likely_files(change, place)
            for new in version.symbols()
            if not self._version(change.before, version.path).has(new)
            and (new == place.symbol or not before.has(new))  # Else it is another symbol's move.
        )
        scores = [0, 0, *(score for score, _ in rated)]
        return rated[-1][1] if scores[-1] > scores[-2] else None

    def _likely_files(self, change: _Change, place: Link) -> list[FileVersion]:
        """Return the source files that a change wrote: this one, those with the name, then the new ones."""
        statuses, name = self._history[change], last_name(place.symbol)
        paths = [path for path, status in statuses.items() if status != "D" and is_source(path)]
        paths.sort(key=lambda path: (path != place.path, statuses[path] != "A"))
        versions = [self._version(change.after, path) for path in paths[: 10 * _MOST_FILES]]
        versions.sort(key=lambda each: each.path != place.path and name not in each.text)
        return versions[:_MOST_FILES]

    def _identical(self, link: Link, removal: _Change | None) -> Link | None:
        """Return the one place that has the link's fingerprint."""
        if not link.fingerprint:
            return None
        same = [
            Link(path, link.symbol)
            for path in self._candidates(link, removal)
            if self._version("", path).fingerprint(link.symbol) == link.fingerprint
        ]
        if link.symbol and not (same or removal):  # It may have a new name in its old file.
            now, committed = self._version("", link.path), self._version("HEAD", link.path)
            same = [
                Link(link.path, symbol)
                for symbol in now.symbols()
                if not committed.has(symbol) or len(_tokens(now, symbol)) >= _TELLING_TOKENS
                if now.fingerprint(symbol, named=link.symbol) == link.fingerprint
            ]
        return same[0] if len(same) == 1 else None

    def _candidates(self, link: Link, removal: _Change | None) -> list[str]:
        """Return the files that may have a symbol; for a file, its namesakes and the untracked ones."""
        if link.symbol and removal:  # It was copied shortly before its removal, or pasted since.
            if (end := [*self._history].index(removal) + _COMMITS_BEFORE) > len(self._history):
                with self._sources.as_far_as_fetched():
                    self._read_more()
            changes = [*self._history.values()][:end]
            word = last_name(link.symbol.removesuffix(".new")).lstrip("#")
            written = filter(is_source, {path for statuses in changes for path in statuses})
            return sorted(path for path in written if word in self._words(path))[: 10 * _MOST_FILES]
        if link.symbol:
            self._index.expect(self._names)
            return [each.path for each in self._index.likely_named(link.symbol)]
        folder, name = posixpath.split(link.path)
        new = [path for path in self._untracked if path.endswith(posixpath.splitext(name)[1])]
        new.sort(key=lambda path: posixpath.dirname(path) != folder)
        return [*dict.fromkeys(self._index.layout.ending(name) + new)][:_MOST_FILES]

    def _arrived(self, link: Link, path: str, symbol: str) -> Link:
        """Return the link at its new place. Code that differs only in its name counts as unchanged."""
        now = self._version("", path)
        if symbol and now.fingerprint(symbol, named=link.symbol) == link.fingerprint:
            link = link._replace(fingerprint=now.fingerprint(symbol))
        return link._replace(path=path, symbol=symbol)

    def _changes_of(self, path: str) -> Iterator[_Change]:
        """Yield the changes to a file, or those that deleted from a folder, newest first."""
        found = self._by_path[path]
        for place in range(_MOST_VERSIONS):
            while place == len(found):
                if not self._read_more():
                    return
            yield found[place]

    def _read_more(self) -> bool:
        """Add the next older changes to the history. Return False at its end."""
        page = next(self._pages, {})
        for change, statuses in page.items():
            deleted = {each for path in statuses if statuses[path] == "D" for each in with_folders(path)}
            for path in deleted.union(path for path in statuses if statuses[path] != "A"):
                self._by_path[path].append(change)
        self._history |= page
        return bool(page)

    def _read_pages(self) -> Iterator[dict[_Change, dict[str, str]]]:
        """Yield the uncommitted work, then the commits in pages: most removals are recent."""
        fields = self._sources.git_fields("diff-index", *_LISTING, "HEAD", "--")
        uncommitted = {path: status for status, path in in_pairs(fields)}
        yield {_Change("HEAD"): uncommitted | dict.fromkeys(self._untracked, "A")}
        options = (f"-{_PAGE}", "--min-parents=1", "--no-merges", "--no-renames", "--format=%x00/%H")
        for skipped in range(0, _MOST_COMMITS, _PAGE):
            log = self._sources.git("log", *_LISTING, *options, f"--skip={skipped}", "HEAD", "--")
            entries = log.decode(errors="replace").split("\0/")[1:]  # No path starts with a slash.
            yield {
                _Change(f"{sha}^", sha): {path: status.strip() for status, path in in_pairs(fields)}
                for sha, *fields in (entry.split("\0") for entry in entries)
            }

    @cached_property
    def _untracked(self) -> list[str]:
        return self._sources.untracked()

    def _list_renames(self, change: _Change) -> dict[str, str]:
        """Return the new path of each file that a change took away; empty for one that it deleted."""
        command = ("diff-tree", "-r") if change.after else ("diff-index",)
        options = ("-M", "--diff-filter=RD", *filter(None, change), "--")
        fields = iter(self._sources.git_fields(*command, *_LISTING, *options))
        return {next(fields): next(fields) if status.startswith("R") else "" for status in fields}

    def _read(self, revision: str, path: str) -> FileVersion:
        """Return a file at a revision or in the working tree; an empty one if it is not there."""
        if not revision:
            return FileVersion(path, self._sources.read(path) or "")
        text = self._sources.read_at(revision, path, self._objects) if self._has_commits else None
        return FileVersion(path, text or "")


def _renamed(path: str, renames: dict[str, str]) -> str:
    """Return a path's new name, or "". A folder goes where most of its files went."""
    if path in renames:
        return renames[path]
    inside = [(old.removeprefix(path), new) for old, new in renames.items() if old.startswith(f"{path}/")]
    homes = Counter(new.removesuffix(tail) if new.endswith(tail) else "" for tail, new in inside)
    return max(homes, key=lambda home: (homes[home], home), default="")


def _likeness(before: FileVersion, old: str, after: FileVersion, new: str) -> float:
    """Rate a new symbol as an old one's successor; 0 if it cannot be. The same name and place break ties."""
    if {before.kind(old), after.kind(new)} - {"function", "method"} and before.kind(old) != after.kind(new):
        return 0
    tokens = _tokens(before, old)
    is_namesake, is_sibling = last_name(old) == last_name(new), outer_name(old) == outer_name(new)
    is_near = before.path == after.path
    if old == new:
        least = _ALIKE
    elif is_namesake or len(tokens) >= _TELLING_TOKENS:
        least = _ALIKE_RENAMED
    elif is_near and is_sibling:
        least = 1
    else:
        return 0
    share = Indel.normalized_similarity(tokens, _tokens(after, new), score_cutoff=least)
    return share and share + 0.3 * is_namesake + 0.02 * is_sibling + 0.01 * is_near


def _tokens(version: FileVersion, symbol: str) -> list[str]:
    """Return a symbol's tokens, with its own name blanked."""
    return ["" if token == last_name(symbol) else token for token in _TOKEN.findall(version.text_of(symbol))]
