"""The text and the fingerprint of a file, or of a symbol in it."""

from functools import cached_property
from typing import NamedTuple

from norn_tui.code import fingerprint
from norn_tui.code.languages import is_source, language_of
from norn_tui.code.languages.reader import Reader
from norn_tui.code.outline import last_name

_MAX_PARSED_WHOLE = 200_000


class Excerpt(NamedTuple):
    fingerprint: str
    text: str


class FileVersion:
    """One version of one file."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._text = text

    @cached_property
    def _reader(self) -> Reader:
        return language_of(self._path).read(self._text)

    def symbols(self) -> list[str]:
        return list(self._reader.outline.named) if is_source(self._path) else []

    def excerpt(self, symbol: str) -> Excerpt | None:
        """Return a symbol's fingerprint and text; without a symbol, the whole file's."""
        if not symbol:
            return Excerpt(self._whole(), self._text)
        nodes = self._reader.nodes.get(symbol) if is_source(self._path) else None
        if not nodes:
            return None
        lines = self._text.split("\n")
        rows = sorted({row for node in nodes for row in range(node.start_point[0], node.end_point[0] + 1)})
        return Excerpt(
            fingerprint.of_nodes(nodes), "".join(f"{lines[row]}\n" for row in rows if row < len(lines))
        )

    def may_hide(self, symbol: str) -> bool:
        """Tell whether the name is there, but a syntax error or the language keeps it from being read."""
        return last_name(symbol) in self._text and (not is_source(self._path) or self._reader.root.has_error)

    def _whole(self) -> str:
        if is_source(self._path) and len(self._text) <= _MAX_PARSED_WHOLE:
            return fingerprint.of_nodes([language_of(self._path).parse(self._text)])
        return fingerprint.of_text(self._text)
