"""What a name in a file stands for."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from norn_tui.core.code.languages import is_source, language_of
from norn_tui.core.code.outline import COMPUTED, STAR, TYPES, Import, Outline, Symbol, joined, outer_name
from norn_tui.core.code.sources import Layout

_MAX_DEPTH = 40


class Target(NamedTuple):
    """A symbol or, without a name, a file or a package's folder."""

    path: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path or "."


# Something that may well exist, but not where Norn can see it. In contrast, None is surely absent.
UNKNOWN = Target("..")


class Resolver:
    def __init__(
        self, outline: Callable[[str], Outline], mentioning: Callable[[str], list[str]], layout: Layout
    ) -> None:
        """Take functions that give a file's outline, and the files that have a word."""
        self.outline = outline
        self.layout = layout
        self.mentioning = cache(mentioning)
        self._found: dict[tuple[str, ...], Target | None] = {}
        self._tried: set[tuple[str, ...]] = set()
        self._depth = 0

    def symbol(self, target: Target) -> Symbol | None:
        return self.outline(target.path).named.get(target.name) if target.name else None

    def resolve(self, path: str, owner: str, chain: str) -> Target | None:
        first, _, rest = chain.partition(".")
        return self.descend(UNKNOWN if first == COMPUTED else self._in_scope(path, owner, first), rest)

    def follow(self, path: str, imported: Import) -> Target | None:
        """Return what an import binds; for a star, the module."""
        chain = imported.name.removesuffix(STAR).rstrip(".")
        if not imported.module:
            first, _, rest = chain.partition(".")
            return self.descend(self._in_file(path, first) or UNKNOWN, rest)
        return self.descend(self._once(self._module, path, imported.module), chain)

    def descend(self, target: Target | None, chain: str) -> Target | None:
        for name in chain.split(".") if chain else ():
            if target is None or target == UNKNOWN:
                break
            target = self._once(self._member, *target, name)
        return target

    def bases(self, target: Target) -> list[Target]:
        chains = self.outline(target.path).bases.get(target.name, ())
        return [self.resolve(target.path, outer_name(target.name), chain) or UNKNOWN for chain in chains]

    def _once(self, find: Callable[..., Target | None], *question: str) -> Target | None:
        """Cache a lookup, and guard against circular imports.

        A lookup that is already under way gives None. That may be wrong, so an inner None is not cached.
        """
        key = (find.__name__, *question)
        if key in self._found or key in self._tried:
            return self._found.get(key)
        if self._depth > _MAX_DEPTH:
            return UNKNOWN
        self._tried.add(key)
        self._depth += 1
        found = find(*question)
        self._depth -= 1
        if found or not self._depth:
            self._found[key] = found
        if not self._depth:
            self._tried.clear()
        return found

    def _module(self, path: str, module: str) -> Target | None:
        found = language_of(path).locate(module, path, self.layout)
        return Target(found) if found is not None else None if module.startswith(".") else UNKNOWN

    def _in_scope(self, path: str, owner: str, name: str) -> Target | None:
        named, in_function = self.outline(path).named, False
        inherited: Target | None = None  # A library's base class may have the method.
        while owner:
            kind = named[owner].kind if owner in named else "class"
            if kind in TYPES and language_of(path).sees_members:
                if (found := self.descend(Target(path, owner), name)) not in (None, UNKNOWN):
                    return found
                inherited = inherited or (found if name[:1].islower() else None)
            elif (inner := named.get(joined(owner, name))) and (
                inner.kind == "function" or kind not in TYPES or not in_function
            ):
                return Target(path, inner.name)
            in_function |= kind in ("function", "method")
            owner = outer_name(owner)
        return self._in_file(path, name) or inherited

    def _in_file(self, path: str, name: str) -> Target | None:
        return self._once(self._top_level, path, name)

    def _top_level(self, path: str, name: str) -> Target | None:
        return self._defined_in([path], name) or _best(self._brought_in(path, name))

    def _brought_in(self, path: str, name: str) -> Iterator[Target | None]:
        outline = self.outline(path)
        yield from self._imported(path, outline.imports, name)
        for folder in language_of(path).packages(path, self.layout):
            yield self._in_package(folder, name, posixpath.splitext(path)[1])
        if name in ("crate", "super"):
            yield self._submodule(path, name, path)
        if outline.faults:
            yield UNKNOWN

    def _imported(self, path: str, imports: list[Import], name: str) -> Iterator[Target | None]:
        if named := [each for each in imports if each.alias == name]:
            yield from (self.follow(path, each) for each in named)
        else:
            yield from (self.descend(self.follow(path, each), name) for each in imports if each.alias == STAR)

    def _member(self, path: str, owner: str, name: str) -> Target | None:
        if owner:
            return self._in_symbol(Target(path, owner), name)
        if path not in self.layout.paths:
            return self._in_package(path, name, (".go", ".java")) or self._submodule(path, name, ".py")
        return _best(self._offered(path, name)) if is_source(path) else UNKNOWN

    def _offered(self, path: str, name: str) -> Iterator[Target | None]:
        outline = self.outline(path)
        is_open = outline.faults or language_of(path).is_open(path, outline)
        yield from self._imported(path, outline.exports, name)
        if is_open or not outline.exports:
            yield self._in_file(path, name)
        yield self._submodule(path, name, path)
        if is_open or (outline == Outline() and self.layout.read(path) is None):
            yield UNKNOWN

    def _submodule(self, path: str, name: str, like: str) -> Target | None:
        found = language_of(like).submodule(path, name, self.layout)
        return None if found is None else Target(found)

    def _in_package(self, folder: str, name: str, suffix: str | tuple[str, ...]) -> Target | None:
        files = (path for path in self.mentioning(name) if posixpath.dirname(path) == folder)
        return self._defined_in((path for path in files if path.endswith(suffix)), name)

    def _defined_in(self, paths: Iterable[str], name: str) -> Target | None:
        return next((Target(path, name) for path in paths if name in self.outline(path).named), None)

    def _in_symbol(self, target: Target, name: str) -> Target | None:
        """Find a symbol's member.

        A variable has the members of what it holds, and a function those of what it returns.
        """
        if own := self._defined_in([target.path], joined(target.name, name)):
            return own
        symbol = self.symbol(target)
        if symbol and symbol.kind in TYPES:
            if name == "super":
                return next(iter(self.bases(target)), UNKNOWN)
            return _best(self._acquired(target, name, symbol.kind))
        held = symbol and symbol.type and self.resolve(target.path, outer_name(target.name), symbol.type)
        return self.descend(held, name) if held and held != target else UNKNOWN

    def _acquired(self, target: Target, name: str, kind: str) -> Iterator[Target | None]:
        """Yield the members that a type gets from other files and from its bases."""
        path, owner = target
        if (reach := language_of(path).method_folder(path)) is not None:
            both = sorted(set(self.mentioning(name)).intersection(self.mentioning(owner)))
            near = (other for other in both if language_of(other).method_folder(other) == reach)
            yield self._defined_in(near, joined(owner, name))
        yield from (self.descend(base, name) for base in self.bases(target))
        if kind == "type" or self._defined_in([path], joined(owner, "__getattr__")):
            yield UNKNOWN


def _best(candidates: Iterable[Target | None]) -> Target | None:
    """Return the first candidate that is known, without looking at the rest."""
    best = None
    for candidate in candidates:
        if candidate not in (None, UNKNOWN):
            return candidate
        best = best or candidate
    return best
