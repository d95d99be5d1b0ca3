"""Where a linked symbol went: to another file, to another class, or under another name."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from norn_tui.code.excerpts import FileVersion, version_of
from norn_tui.code.fingerprint_cache import FingerprintCache
from norn_tui.code.index import SymbolIndex
from norn_tui.code.languages import is_source
from norn_tui.code.link import Link
from norn_tui.code.outline import joined, last_name, outer_name
from norn_tui.code.sources import Sources, as_text, is_plain
from norn_tui.errors import GitError
from norn_tui.git.runner import ObjectReader, in_pairs

_MAX_MOVES_IN_A_ROW = 5
_MAX_COMMITS = 15
_MAX_FILES, _MAX_FILES_PARSED, _FEW_FILES = 300, 12, 4
_ALIKE, _ALIKE_RENAMED = 0.5, 0.7  # How much of its code a symbol keeps, with its name and without.
_TELLING_TOKENS = 20  # Shorter code is alike by chance.
_TOKEN = re.compile(r"\w+|[^\w\s]")
_WORKING_TREE = ""
_SEARCH = ("log", "-z", "--format=%H", "--no-patch", "--no-textconv", f"--max-count={_MAX_COMMITS}")


class Followed(NamedTuple):
    link: Link | None
    is_final: bool  # A commit removed it, so no edit in progress can change the answer.


class _Change(NamedTuple):
    """Two revisions, of which the second may be the working tree."""

    before: str
    after: str


class SymbolFinder:
    """Looks among the symbols that appeared in the change that removed one, as git does for files."""

    def __init__(self, sources: Sources, fingerprints: FingerprintCache, index: Callable[[], SymbolIndex]):
        self._sources = sources
        self._fingerprints = fingerprints
        self._make_index = index
        self._objects = None
        with suppress(GitError):  # Git is not installed.
            self._objects = ObjectReader(sources.root) if sources.has_git else None
        self._version = lru_cache(_MAX_FILES + _MAX_COMMITS)(self._read)
        self._files_of = cache(self._list_files)

    @cached_property
    def _index(self) -> SymbolIndex:
        return self._make_index()

    def follow(self, link: Link, file_now: str) -> Followed:
        """Find a symbol that its file no longer has. `file_now` is where that file is, if anywhere."""
        paths, symbol, change = [*dict.fromkeys(filter(None, (file_now, link.path)))], link.symbol, None
        for _ in range(_MAX_MOVES_IN_A_ROW):
            removals = ((path, found) for path in paths if (found := self._removal(path, symbol)))
            path, change = next(removals, ("", None))
            if not (change and (successor := self._successor(change, path, symbol))):
                break
            path, symbol = successor
            if self._version(_WORKING_TREE, path).has(symbol):
                return Followed(self._arrived(link, path, symbol), is_final=True)
            paths = [path]
        moved = self._identical_elsewhere(link)
        if not (moved or change):
            moved = self._renamed_in_place(link, paths[0])
        return Followed(moved, bool(change and change.after) and self._index.has_time)

    def _removal(self, path: str, symbol: str) -> _Change | None:
        """Return the last change that took the symbol out of this file."""
        if self._version("HEAD", path).has(symbol):
            return _Change("HEAD", _WORKING_TREE)
        if not self._sources.head():
            return None
        names = "|".join(re.findall(r"\w+", symbol))
        for sha in self._sources.git_fields(*_SEARCH, f"-G{names}", "HEAD", "--", path):
            if self._version(f"{sha}^", path).has(symbol) and not self._version(sha, path).has(symbol):
                return _Change(f"{sha}^", sha)
        return None

    def _successor(self, change: _Change, path: str, symbol: str) -> tuple[str, str] | None:
        """Return the new symbol that is most like the removed one, if no other is as like it."""
        before, after = self._version(change.before, path), self._version(change.after, path)
        owner, name = outer_name(symbol), last_name(symbol)
        if before.has(owner) and not after.has(owner) and (home := self._successor(change, path, owner)):
            file, new_owner = home
            if self._version(change.after, file).has(joined(new_owner, name)):
                return file, joined(new_owner, name)
        rated = [
            (_likeness(before, symbol, version, new), version, new)
            for version, new in self._new_symbols(change, path, name)
        ]
        rated.sort(key=lambda each: -each[0])
        if not rated or not rated[0][0] or (len(rated) > 1 and rated[1][0] == rated[0][0]):
            return None
        likeness, version, new = rated[0]
        rivals = (other for other in before.symbols() if other != symbol and not after.has(other))
        if any(_likeness(before, other, version, new) >= likeness for other in rivals):
            return None
        return version.path, new

    def _new_symbols(self, change: _Change, path: str, name: str) -> Iterator[tuple[FileVersion, str]]:
        """Yield the symbols a change added, in the likeliest files: this one, then those with the name."""
        is_new = self._files_of(change)
        defines = re.compile(rf"(?<![\w.]){re.escape(name)}\s*[(:=<{{]|\w {re.escape(name)} [a-z]")
        others = [self._version(change.after, file) for file in is_new if file != path]
        named = [version for version in others if defines.search(version.text)]
        rest = [version for version in others if is_new[version.path] or len(others) <= _FEW_FILES]
        likeliest = list(dict.fromkeys([self._version(change.after, path), *named, *rest]))
        for version in likeliest[:_MAX_FILES_PARSED]:
            old = self._version(change.before, version.path)
            yield from ((version, symbol) for symbol in version.symbols() if not old.has(symbol))

    def _list_files(self, change: _Change) -> dict[str, bool]:
        """Return the source files that a change wrote, each with whether it is new."""
        listing = ("diff", "-z", "--name-status", "--no-renames", "--relative", *filter(None, change), "--")
        statuses = {file: status for status, file in in_pairs(self._sources.git_fields(*listing))}
        if change.after == _WORKING_TREE:
            statuses |= dict.fromkeys(self._sources.untracked(), "A")
        written = [file for file, status in statuses.items() if status != "D" and is_source(file)]
        return {file: statuses[file] == "A" for file in written[:_MAX_FILES]}

    def _identical_elsewhere(self, link: Link) -> Link | None:
        """Return the one symbol with the same name and code, for a move that history does not show."""
        same = [
            each.path
            for each in (self._index.named(link.symbol) if link.fingerprint else ())
            if self._fingerprints.current(each.path, [link.symbol])[link.symbol] == link.fingerprint
        ]
        return link._replace(path=same[0]) if len(same) == 1 else None

    def _renamed_in_place(self, link: Link, path: str) -> Link | None:
        """Return the file's one symbol that differs only in its name, for code that no commit here had."""
        now, committed = self._version(_WORKING_TREE, path), self._version("HEAD", path)
        same = [
            symbol
            for symbol in now.symbols()
            if not committed.has(symbol) or len(_TOKEN.findall(now.text_of(symbol))) >= _TELLING_TOKENS
            if now.fingerprint_as(symbol, link.symbol) == link.fingerprint
        ]
        return self._arrived(link, path, same[0]) if len(same) == 1 else None

    def _arrived(self, link: Link, path: str, symbol: str) -> Link:
        """Return the link at its new place. Code that differs only in its name counts as unchanged."""
        now = self._version(_WORKING_TREE, path)
        is_same = now.fingerprint_as(symbol, link.symbol) == link.fingerprint
        fingerprint = now.fingerprint_as(symbol, symbol) if is_same else link.fingerprint
        return link._replace(path=path, symbol=symbol, fingerprint=fingerprint)

    def _read(self, revision: str, path: str) -> FileVersion:
        """Return a file at a revision or in the working tree; an empty one if it is not there."""
        if revision == _WORKING_TREE:
            return version_of(path, self._sources.read(path) or "")
        found = self._objects.read(f"{revision}:./{path}") if self._objects and is_plain(path) else None
        return version_of(path, (found and as_text(found.data)) or "")


def _likeness(before: FileVersion, old: str, after: FileVersion, new: str) -> float:
    """Rate a new symbol as an old one's successor; 0 if it cannot be. The same name and place break ties."""
    from rapidfuzz.distance import Indel

    is_namesake, is_near = last_name(old) == last_name(new), before.path == after.path
    if _category(before, old) != _category(after, new):
        return 0
    one, other = (
        ["" if token == last_name(name) else token for token in _TOKEN.findall(version.text_of(name))]
        for version, name in ((before, old), (after, new))
    )
    if is_namesake:  # Many classes have a `close`.
        least = _ALIKE if old == new else _ALIKE_RENAMED
    elif len(one) >= _TELLING_TOKENS:
        least = _ALIKE_RENAMED
    elif is_near and outer_name(old) == outer_name(new):
        least = 1
    else:
        return 0
    share = Indel.normalized_similarity(one, other, score_cutoff=least)
    if not share:
        return 0
    return share + 0.3 * is_namesake + 0.02 * (outer_name(old) == outer_name(new)) + 0.01 * is_near


def _category(version: FileVersion, symbol: str) -> tuple[str, bool]:
    """Return what a move leaves alone: a symbol's kind, and whether it is local to a function."""
    owner = outer_name(symbol)
    is_local = version.has(owner) and version.kind(owner) in ("function", "method")
    return version.kind(symbol).replace("method", "function"), is_local
