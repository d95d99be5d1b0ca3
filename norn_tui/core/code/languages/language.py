"""What a language must tell: how to read a file, and where an import leads."""

import posixpath
from collections.abc import Collection, Iterator
from importlib import import_module

import tree_sitter

from norn_tui.core.code.languages.reader import Reader
from norn_tui.core.code.outline import Outline
from norn_tui.core.code.sources import Layout


class Language:
    reader: type[Reader]
    index_files: tuple[str, ...] = ()  # The stems of files that stand for their folder.
    builtins: Collection[str] = ()  # Names that still mean something once a project's own is removed.
    given_members: Collection[str] = ()  # Those that a type can have without defining them.
    sees_members = False  # Whether a method can name its class's members without a receiver.

    def __init__(self, grammar: str, function: str = "language") -> None:
        self._grammar = tree_sitter.Language(getattr(import_module(grammar), function)())

    def read(self, text: str, only: Collection[str] = ()) -> Reader:
        source = f"{text}\n".encode(errors="replace")  # Some grammars want the last line ended.
        return self.reader(tree_sitter.Parser(self._grammar).parse(source).root_node, source, only)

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
