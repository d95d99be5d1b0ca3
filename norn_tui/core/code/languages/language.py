"""What a language must tell: how to read a file, and where an import leads."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from importlib import import_module

import tree_sitter

from norn_tui.core.code.languages.reader import Reader
from norn_tui.core.code.outline import Outline


class Layout:
    """The files of a project, as import statements see them."""

    def __init__(self, paths: Collection[str], read: Callable[[str], str | None]) -> None:
        self.paths = paths
        self.read = read

    @cached_property
    def folders(self) -> set[str]:
        parents = {posixpath.dirname(path) for path in self.paths}
        return parents.union(*map(folders_above, parents))

    def first(self, *candidates: str) -> str | None:
        return next((path for path in candidates if path in self.paths), None)

    def ending(self, tail: str) -> list[str]:
        """Return the files and folders whose paths end like this."""
        return [path for path in self._by_name[posixpath.basename(tail)] if f"/{path}".endswith(f"/{tail}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted((*self.paths, *self.folders)):
            found[posixpath.basename(path)].append(path)
        return found


class Language:
    reader: type[Reader]
    index_files: tuple[str, ...] = ()  # The stems of files that stand for their folder.
    builtins: Collection[str] = ()  # Names that still mean something once a project's own is removed.
    given_members: Collection[str] = ()  # Those that a type can have without defining them.
    sees_members = False  # Whether a method can name its class's members without a receiver.

    def __init__(self, grammar: str, function: str = "language") -> None:
        self._grammar = tree_sitter.Language(getattr(import_module(grammar), function)())

    def parse(self, text: str) -> tree_sitter.Node:
        return tree_sitter.Parser(self._grammar).parse(_source(text)).root_node

    def read(self, text: str, only: Collection[str] = ()) -> Reader:
        return self.reader(self.parse(text), _source(text), only)

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        """Return the file or folder that an import names, if it is in the project."""
        raise NotImplementedError

    def submodule(self, path: str, name: str, layout: Layout) -> str | None:
        """Return the module that `name` means in this file or folder without being declared there."""
        return None

    def packages(self, path: str, layout: Layout) -> list[str]:
        """Return the folders whose names a file can use without importing them."""
        return []

    def is_open(self, path: str, outline: Outline) -> bool:
        """Tell whether the file may offer names that its outline does not show."""
        return False

    def method_folder(self, path: str) -> str | None:
        """Return a key that is the same for files that can add methods to each other's types."""
        return None


def folders_above(path: str) -> Iterator[str]:
    """Yield a path's folders, nearest first. The project's root is the empty text."""
    while path:
        path = posixpath.dirname(path)
        yield path


def within(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def _source(text: str) -> bytes:
    """Encode text for the parser. Some grammars want the last line ended."""
    return f"{text}\n".encode(errors="replace")
