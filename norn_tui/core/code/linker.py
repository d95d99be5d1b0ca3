"""Making links: from what a person typed, and from what a text mentions."""

import posixpath
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from norn_tui.core.code.difference import keep_linked_text
from norn_tui.core.code.drift import Drift
from norn_tui.core.code.index import Definition
from norn_tui.core.code.languages import is_source
from norn_tui.core.code.link import Link, Mention, covers, is_glob, split_rows, symbol_name
from norn_tui.core.code.outline import last_name, outer_name
from norn_tui.core.code.sources import is_plain
from norn_tui.core.code.versions import FileVersion, read_version
from norn_tui.core.code.watching import NamesInText, in_file
from norn_tui.core.errors import InputError
from norn_tui.core.text import one_line

_MAX_AUTOMATIC = 8


class Linker:
    """Makes the links of one call. A memory's `text` decides which lines of a file they watch."""

    def __init__(self, drift: Drift, start: Path) -> None:
        self._drift = drift
        self._sources = drift.sources
        self._start = start
        self.index = drift.index()

    def checked(self, target: str, text: str) -> Link:
        """Return the link as it is stored, or raise an error that says why there can be none."""
        is_a_path = self._sources.kind(self._sources.locate(target, self._start) or "")
        rest, rows = (target, range(0)) if is_a_path else split_rows(target)
        typed = Link.parse(rest)
        path = self._sources.locate(typed.path, self._start)
        shown = one_line(typed.path, 200)
        if path is None or not is_plain(path):
            where = "the whole project" if path == "" else "outside the project"
            raise InputError(f"{shown or 'An empty path'} is {where}.", "Link to a path inside it.")
        kind = self._sources.kind(path)
        if kind is None and is_glob(path) and not typed.symbol:
            if any(covers(path, file) for file in self.index.paths):
                return Link(path)
            raise InputError(f"No file matches {shown}.", "Use * within a name and ** for any folders.")
        if kind is None:
            return self._by_name(typed)
        if rows and not typed.symbol and rows[0] not in range(len(self._version(path).lines)):
            raise InputError(f"{path} has no line {rows[0] + 1}.", "Give one that it has, or none.")
        symbol = self._full_name(path, typed.symbol) if typed.symbol else self._symbol_at(path, rows)
        if not (self.index.layout.has(path) or any(covers(path, file) for file in self._sources.listing())):
            return Link(path, symbol, ignored=True)
        return self._fingerprinted(Link(path, symbol), text, rows)

    def renewed(self, link: Link, text: str, *, is_reworded: bool) -> Link:
        """Return a link to its code as it is now.

        A file's watched lines stay watched while they last, unless a new text names others.
        """
        if not (link.symbol or link.fingerprint):
            return link
        return self._fingerprinted(link, text, keeps_lines=not is_reworded)

    def automatic(self, mentions: list[Mention], text: str) -> list[Link]:
        """Return links for the mentions that can mean only one thing."""
        files = {mention: self._file(mention.path) for mention in mentions if mention.path}
        names = [each.symbol for each in mentions if each.is_name and not files.get(each)]
        self.index.expect(names)
        links: dict[Link, None] = {}
        for mention in mentions:
            if link := self._mentioned(mention, files.get(mention, ""), set(files.values())):
                links[self._fingerprinted(link, text, mention.rows)] = None
            if len(links) == _MAX_AUTOMATIC:
                break
        return list(links)

    def _fingerprinted(
        self, link: Link, text: str, rows: range = range(0), *, keeps_lines: bool = False
    ) -> Link:
        """Return the link with the fingerprint and the marks that its code has now, if they can be taken."""
        if link.ignored or self._sources.read(link.path) is None:
            return link
        version = self._version(link.path)
        if not (fingerprint := version.fingerprint(link.symbol)):
            return link
        marks = _marks(link, version, text, rows, keeps_lines=keeps_lines)
        link = link._replace(fingerprint=fingerprint, watched=" ".join(sorted(set(marks))))
        if marks:
            keep_linked_text(self._drift, link, version)
        return link

    def _mentioned(self, mention: Mention, path: str, files: set[str]) -> Link | None:
        """Return a mention's link. `path` is the file that it names, and `files` all those in the text."""
        if path:
            names = self._matching(path, mention.symbol) if mention.symbol not in ("", mention.path) else []
            return Link(path, names[0] if len(names) == 1 else self._symbol_at(path, mention.rows))
        found = self.index.likely_named(mention.symbol) if mention.is_name else []
        if len(found) > 1:
            found = [each for each in found if each.path in files]
        is_meant = len(found) == 1 and _is_meant(found[0], mention)
        return Link(found[0].path, found[0].name) if is_meant else None

    def _file(self, written: str) -> str:
        """Return the file or folder that a text names, or "".

        Only what git would share counts: a teammate's clone has no ignored files. Norn's own are not code.
        """
        if Path(written).is_absolute():
            written = self._sources.relative(Path(written)) or ""
        path = written.rstrip("/")
        if ".norn" in path.split("/"):
            return ""
        if self._sources.kind(path):
            return path if self.index.layout.has(path) else ""
        if not (is_plain(path) and posixpath.splitext(path)[1]):
            return ""
        found = [file for file in self.index.layout.ending(path) if ".norn/" not in file]
        return found[0] if len(found) == 1 and self._sources.kind(found[0]) else ""

    def _by_name(self, typed: Link) -> Link:
        """Link to what is not a path, if it is a symbol that the project has only once."""
        name = symbol_name(typed.target)
        is_name = all(part.isidentifier() for part in name.split(".")) and not is_source(typed.path)
        self.index.expect([name] if is_name else [])
        found = self.index.likely_named(name) or self.index.named(name) if is_name else []
        if len(found) > 1:
            raise _ambiguous(name, (f"{each.path}::{each.name}" for each in found))
        if not found:
            missing = f"There is no file, folder or symbol {one_line(typed.path, 200)} in the project."
            raise InputError(missing, "Give a path from its root, or PATH::Symbol.")
        return self._fingerprinted(Link(found[0].path, self._full_name(found[0].path, found[0].name)), "")

    def _full_name(self, path: str, symbol: str) -> str:
        """Return the whole name of a file's symbol."""
        if not is_source(path):
            known = "Python, TypeScript, JavaScript, Go, Rust and Java files"
            raise InputError(f"Norn reads symbols only in {known}.", f"Link to {path} as a whole.")
        names = self._matching(path, symbol)
        if len(names) > 1:
            raise _ambiguous(symbol, (f"{path}::{name}" for name in names))
        if names:
            return names[0]
        near = get_close_matches(symbol[:200], self._version(path).symbols(), 1)
        advice = f"Did you mean {near[0]}?" if near else f"`norn symbol {path}` lists those that it has."
        raise InputError(f"{path} has no symbol {one_line(symbol, 200)}.", advice)

    def _matching(self, path: str, symbol: str) -> list[str]:
        names = self._version(path).symbols()
        return [symbol] if symbol in names else [name for name in names if name.endswith(f".{symbol}")]

    def _symbol_at(self, path: str, rows: range) -> str:
        return self._version(path).symbol_at(rows) if rows else ""

    def _version(self, path: str) -> FileVersion:
        return read_version(self._sources, path)


def _marks(link: Link, version: FileVersion, text: str, rows: range, *, keeps_lines: bool) -> list[str]:
    """Return the marks that a link is to watch: one for a symbol, or those of a file's named lines."""
    if link.symbol:
        return [next(version.marks(link.symbol))]
    names = NamesInText(text, link.path, posixpath.basename(link.path))
    parts = version.parts() if version.is_small() or link.watched else []
    named = [part.mark for part in in_file(names, parts, rows)]
    lasting = [part.mark for part in parts if part.mark in link.watched.split()]
    return named + lasting if keeps_lines else named or lasting


def _is_meant(definition: Definition, mention: Mention) -> bool:
    """Tell whether a mention means this definition.

    A bare `user_id` is more likely a column or a key than the one variable of that name.
    """
    if definition.kind != "variable" or last_name(definition.name).isupper():
        return True
    return "." in mention.symbol or (mention.is_code and not outer_name(definition.name))


def _ambiguous(name: str, targets: Iterable[str]) -> InputError:
    return InputError(f"{name} is ambiguous: {', '.join(list(targets)[:6])}.", "Give one of these.")
