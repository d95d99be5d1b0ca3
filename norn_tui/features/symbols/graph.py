"""Who uses a symbol, and what it uses."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from norn_tui.core.code.index import SymbolIndex
from norn_tui.core.code.languages import is_source, language_of
from norn_tui.core.code.link import Link, symbol_name
from norn_tui.core.code.outline import COMPUTED, Symbol, Use, last_name, outer_name
from norn_tui.core.errors import NotFoundError
from norn_tui.core.text import one_line
from norn_tui.features.symbols.resolver import UNKNOWN, Resolver, Target

_STRENGTH = ("extends", "implements", "calls", "references", "imports")


class Edge(NamedTuple):
    """`other` is the far end. The line is that of the use, in the user's file."""

    kind: str
    other: Target
    line: int
    guess: bool = False


class Surroundings(NamedTuple):
    target: Target
    symbol: Symbol | None  # None for a file.
    members: list[Symbol]
    callers: list[Edge]
    callees: list[Edge]


class Graph:
    def __init__(self, index: SymbolIndex) -> None:
        self._index = index
        self.resolver = Resolver(index.outline, index.mentioning, index.layout)

    def find(self, typed: str, start: Path) -> list[Target]:
        """Return what a typed name can mean, the likeliest first."""
        link = Link.parse(typed)
        path = self._index.sources.locate(link.path, start) or ""
        is_file = path in self.resolver.layout.paths
        if is_file and not link.symbol:
            return [Target(path)]
        name = link.symbol if is_file else symbol_name(typed)
        found = [each for each in self._index.named(name) if not is_file or each.path == path]
        if not found:
            like = [*{each.name: None for each in self._index.starting_with(last_name(name)[:-1] or name)}]
            advice = f"Did you mean {', '.join(like[:5])}?" if like else "Give Name, Class.method or a path."
            raise NotFoundError(f"There is no symbol {one_line(typed, 200)} in the project.", advice)
        found.sort(key=lambda each: (each.kind == "variable", "test" in each.path, each.name != name))
        return [Target(each.path, each.name) for each in found]

    def surroundings(self, target: Target) -> Surroundings:
        if not is_source(target.path):
            return Surroundings(target, None, [], [], [])
        symbols = self._index.outline(target.path).named.values()
        members = [each for each in symbols if outer_name(each.name) == target.name]
        members.sort(key=lambda member: member.kind == "variable")
        symbol = self.resolver.symbol(target)
        return Surroundings(target, symbol, members, self.callers(target), self.callees(target))

    def callees(self, target: Target) -> list[Edge]:
        """Return what a symbol uses; for a file, what it imports."""
        path, outline = target.path, self._index.outline(target.path)
        if not target.name:
            ends = ((self.resolver.follow(path, each), each.line) for each in outline.bindings)
            files = ((Target(end.path), line) for end, line in ends if end and end != UNKNOWN)
            return _strongest(Edge("imports", file, line) for file, line in files if file != target)
        edges = (self._edge(path, use) for use in outline.uses if _is_inside(Target(path, use.owner), target))
        return _strongest(
            edge
            for edge in edges
            if edge and not _is_inside(edge.other, target) and not self._is_trivial(edge, target)
        )

    def callers(self, target: Target) -> list[Edge]:
        """Return what uses a symbol; for a file, those that import it."""
        words = [last_name(target.name)] if target.name else []
        if not target.name or self._is_default_export(target):
            words += module_words(target.path)
        paths = {target.path}.union(*map(self._index.mentioning, words))
        edges = _strongest(edge for path in sorted(paths) for edge in self._uses_of(target, path))
        users = {edge.other.path for edge in edges if edge.kind != "imports"}
        return [edge for edge in edges if edge.kind != "imports" or edge.other.path not in users]

    def _uses_of(self, target: Target, path: str) -> Iterator[Edge]:
        """Yield an edge for each import and each use of the target in one file."""
        outline, names = self._index.outline(path), {last_name(target.name)}
        for each in outline.bindings if path != target.path else ():
            if not target.name or last_name(each.name) in (*names, "default"):
                end = self.resolver.follow(path, each)
                if end == target or (end and not target.name and _is_module_of(end, target.path)):
                    names.add(each.alias)
                    yield Edge("imports", Target(path), each.line)
        if not target.name:  # A file is only ever imported.
            return
        overridden = self._overridden(target)
        for use in outline.uses:
            user = Target(path, use.owner)
            if names.isdisjoint(use.chain.split(".")[-2:]) or _is_inside(user, target):
                continue
            edge = self._edge(path, use)
            if edge and edge.other in (target, *overridden):
                yield Edge(use.kind, user, use.line, edge.guess or edge.other != target)
            elif "." in use.chain and self.resolver.resolve(path, use.owner, outer_name(use.chain)) == target:
                yield Edge("references", user, use.line)

    def _edge(self, path: str, use: Use) -> Edge | None:
        found = self.resolver.resolve(path, use.owner, use.chain)
        if found and found != UNKNOWN:
            return Edge(use.kind, found, use.line) if found.name else None
        first, dot, _ = use.chain.partition(".")
        is_foreign = first != COMPUTED and self.resolver.resolve(path, use.owner, first) in (None, UNKNOWN)
        if use.kind != "calls" or not dot or is_foreign:
            return None
        guess = self._guess(path, last_name(use.chain))
        return Edge(use.kind, guess, use.line, guess=True) if guess else None

    def _guess(self, path: str, name: str) -> Target | None:
        """Guess the method that a call on an unknown type means: the only one of that name.

        The name must have several words.
        """
        if not re.search(r"[a-z](_[a-z]|[A-Z])", name):
            return None
        methods = [each for each in self._index.named(name) if each.kind == "method"]
        if len(methods) == 1 and type(language_of(path)) is type(language_of(methods[0].path)):
            return Target(methods[0].path, methods[0].name)
        return None

    def _overridden(self, target: Target) -> list[Target | None]:
        """Return the bases' methods of the same name: a call to one of them may reach this method."""
        owner, _, name = target.name.rpartition(".")
        bases = self.resolver.bases(Target(target.path, owner)) if owner else []
        return [self.resolver.descend(base, name) for base in bases]

    def _is_trivial(self, edge: Edge, user: Target) -> bool:
        """Tell whether an edge only reads a field, or names the user's own class."""
        symbol = self.resolver.symbol(edge.other)
        is_field = symbol is not None and symbol.kind == "variable" and "." in symbol.name
        return edge.kind == "references" and (is_field or edge.other.name == outer_name(user.name))

    def _is_default_export(self, target: Target) -> bool:
        exports = self._index.outline(target.path).exports
        return any((each.name, each.alias) == (target.name, "default") for each in exports)


def module_words(path: str) -> list[str]:
    """Return the words of which an import of this file must have one."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    stands_for_folder = stem in language_of(path).index_files or path.endswith(".go")
    return [stem, posixpath.basename(folder)] if stands_for_folder else [stem]


def _is_module_of(end: Target, path: str) -> bool:
    return end.path == path or (path.endswith(".go") and end.path == posixpath.dirname(path))


def _is_inside(inner: Target, outer: Target) -> bool:
    return inner.path == outer.path and f"{inner.name}.".startswith(f"{outer.name}.")


def _strongest(edges: Iterable[Edge]) -> list[Edge]:
    """Keep one edge for each far end, the sure and the telling first."""
    kept: dict[Target, Edge] = {}
    for edge in sorted(edges, key=lambda edge: (edge.guess, _STRENGTH.index(edge.kind))):
        kept.setdefault(edge.other, edge)
    return list(kept.values())
