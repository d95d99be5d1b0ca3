"""The text, the fingerprint and the parts of a file, or of a symbol in it."""

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from tree_sitter import Node

from norn_tui.core.code import fingerprint
from norn_tui.core.code.languages import is_source, language_of
from norn_tui.core.code.languages.reader import Reader
from norn_tui.core.code.link import Link
from norn_tui.core.code.marks import Part, of_code, of_lines, parts_of, symbol_marks
from norn_tui.core.code.outline import last_name, outer_name
from norn_tui.core.code.sources import Sources

_MAX_PARSED_WHOLE = 200_000
_SMALL_LINES, _SMALL_SOURCE_LINES, _SMALL_SIZE = 1000, 300, 60_000


class FileVersion:
    """One version of one file. Rows are counted from 0."""

    def __init__(self, path: str, text: str, only: Collection[str] = ()) -> None:
        """With `only`, read just enough to find those symbols, which is several times quicker."""
        self._only = {last_name(symbol) for symbol in only if symbol}
        self.path = path
        self.text = text

    @cached_property
    def _reader(self) -> Reader:
        return language_of(self.path).read(self.text, self._only)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def symbols(self) -> list[str]:
        return list(self._reader.outline.named) if is_source(self.path) else []

    def has(self, symbol: str) -> bool:
        return bool(self._nodes(symbol))

    def kind(self, symbol: str) -> str:
        return self._reader.outline.named[symbol].kind

    def rows(self, symbol: str) -> list[int]:
        spans = (range(node.start_point[0], node.end_point[0] + 1) for node in self._nodes(symbol))
        return sorted({row for span in spans for row in span if row < len(self.lines)})

    def text_of(self, symbol: str) -> str:
        return "".join(f"{self.lines[row]}\n" for row in self.rows(symbol))

    def fingerprint(self, symbol: str, named: str = "") -> str:
        """Return a symbol's fingerprint, as if it were `named` so; empty if it is absent. "" is the file."""
        if not symbol:
            is_parsed = is_source(self.path) and len(self.text) <= _MAX_PARSED_WHOLE
            return fingerprint.of_nodes([self._reader.root]) if is_parsed else fingerprint.of_text(self.text)
        renamed = {last_name(symbol).encode(): last_name(named).encode()} if named else None
        return fingerprint.of_nodes(nodes, renamed) if (nodes := self._nodes(symbol)) else ""

    def parts(self) -> list[Part]:
        tree = of_code(self._reader, [self._reader.root]) if is_source(self.path) else of_lines(self.text)
        return [*parts_of(tree)]

    def marks(self, symbol: str) -> Iterator[str]:
        """Yield every mark of the file, or of a symbol: first that of the whole symbol."""
        if not symbol:
            return (part.mark for part in self.parts())
        return symbol_marks(of_code(self._reader, self._nodes(symbol)), last_name(symbol))

    def matches(self, link: Link) -> bool:
        """Tell whether this has the code that a link watches: the same fingerprint, or else all its marks."""
        if link.fingerprint and self.fingerprint(link.symbol) == link.fingerprint:
            return True
        return bool(link.watched) and {*link.watched.split()} <= {*self.marks(link.symbol)}

    def is_small(self) -> bool:
        most = _SMALL_SOURCE_LINES if is_source(self.path) else _SMALL_LINES
        return len(self.text) <= _SMALL_SIZE and len(self.lines) <= most

    def symbol_at(self, rows: range) -> str:
        """Return the innermost symbol that has these rows, or else the only outermost one that they touch."""
        spans = {name: set(self.rows(name)) for name in self.symbols()}
        code = {row for span in spans.values() for row in span if row in rows}
        holding = [name for name, span in spans.items() if code and code <= span]
        # `self.size = 0` defines a member of the class, but the line is the method's.
        functions = [spans[name] for name in holding if self.kind(name) in ("function", "method")]
        own = [
            name for name in holding if self.kind(name) != "variable" or not (functions and outer_name(name))
        ]
        return min(own, key=lambda name: (len(spans[name]), -name.count(".")), default="")

    def may_hide(self, symbol: str) -> bool:
        """Tell whether the name is there, but a syntax error or the language keeps it from being read."""
        return last_name(symbol) in self.text and (not is_source(self.path) or self._reader.root.has_error)

    def _nodes(self, symbol: str) -> list[Node]:
        return self._reader.nodes.get(symbol, []) if is_source(self.path) else []


def read_version(sources: Sources, path: str) -> FileVersion:
    """Return a file as it is now; an empty one if it cannot be read."""
    return _parsed_once(path, sources.read(path) or "")


_parsed_once = lru_cache(4)(FileVersion)  # Making one link raises several questions about its file.
