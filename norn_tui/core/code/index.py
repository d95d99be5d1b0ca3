"""Which files mention a name, and their outlines.

Listing a file's words is some thirty times cheaper than parsing it, so a file is parsed only once a question
touches it. Names are resolved when asked, and so a changed file leaves nothing else to bring up to date.
"""

import posixpath
import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.code.languages import is_source, language_of
from norn_tui.core.code.outline import Outline, last_name, outer_name
from norn_tui.core.code.sources import Layout, Sources
from norn_tui.core.db import Database

SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature TEXT, outline BLOB);
CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "ascii tokenchars '_$'", detail = none);
"""
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$" else 32 for byte in range(256))
_BATCH = 1000  # Files in one transaction.
_MANY_FILES = 50  # More than a write, or a completion, should parse for one name.
_DEFINING = r"(?:def|class|function|func|fn|type|struct|interface|enum|trait|record|const|let|var|static)"


class Definition(NamedTuple):
    path: str
    name: str
    kind: str

    def answers_to(self, name: str) -> bool:
        """Tell whether `name` means this symbol, with or without its class, module or package in front."""
        stem = posixpath.splitext(self.path)[0]
        modules = (stem, posixpath.dirname(stem))
        return any(f".{module.replace('/', '.')}.{self.name}".endswith(f".{name}") for module in modules)


class SymbolIndex:
    """The files' words and symbols, as of the first question. It serves one call."""

    def __init__(self, sources: Sources, database: Database) -> None:
        self.sources = sources
        self._database = database
        self._outlines: dict[str, Outline] = {}
        self._likely: dict[str, list[Definition]] = {}
        self._expected: set[bytes] = set()

    @cached_property
    def paths(self) -> list[str]:
        """Return the project's files, sorted. Git is asked only if a folder or an ignore file has changed."""
        watched, stamp, paths = self._database.get("listing", ([], [], []))
        if stamp != (began := self._stamp(watched)):
            paths, before = self.sources.listing(), watched
            folders = Layout(paths, self._text).folders - {".norn"}
            watched = sorted(folders | {path for path in paths if path.endswith(".gitignore")})
            stamp = began if watched == before else self._stamp(watched)
            self._database.set("listing", [watched, stamp, paths])
        return list(paths)

    @cached_property
    def layout(self) -> Layout:
        return Layout(set(self.paths), self.sources.read)

    def expect(self, names: Collection[str]) -> None:
        """Prepare for questions about only these names, which is much quicker than indexing all new files.

        Of the files that lack them, only one batch is indexed, so the index fills over many calls.
        """
        if not names or self._expected or len(self._stale) <= _BATCH:
            return
        self._expected = {_word(part) for name in names for part in name.split(".")}
        rest = list(self._stale)[_BATCH:]
        self._index([*list(self._stale)[:_BATCH], *self.sources.containing(rest, self._expected)])

    def mentioning(self, word: str) -> list[str]:
        return self._search(_word(word), is_prefix=False)

    def named(self, name: str) -> list[Definition]:
        """Return the symbols that `verify` or `AuthPort.verify` can mean."""
        return self._named(name, self._mentioning_all(name))

    def likely_named(self, name: str) -> list[Definition]:
        """Like `named`, but of many files, it parses only those whose text looks like a definition."""
        if name not in self._likely:
            paths = self._mentioning_all(name)
            if len(paths) > _MANY_FILES:
                own = re.escape(last_name(name))
                defines = re.compile(
                    rf"\b{_DEFINING}\b[^\n=(]*? {own}\b|\) {own}\(|^{own} *[:=]", re.MULTILINE
                )
                paths = [path for path in paths if defines.search(self._text(path))]
            self._likely[name] = self._named(name, paths) if len(paths) <= _MANY_FILES else []
        return self._likely[name]

    def starting_with(self, prefix: str) -> list[Definition]:
        """Return symbols whose last name starts like this, from the first files that have such a word."""
        found = self._definitions(self._search(_word(prefix), is_prefix=True)[:_MANY_FILES])
        return [each for each in found if last_name(each.name).startswith(prefix)]

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            if path in self._stale:
                self._index(list(self._stale))
            row = self._database.execute("SELECT id, outline FROM files WHERE path = ?", (path,)).fetchone()
            file_id, packed = row or (None, None)
            if file_id and not packed:
                packed = language_of(path).read(self._text(path)).outline.pack()
                # If another process has indexed a newer version meanwhile, that has a new id.
                with self._database.transaction():
                    self._database.execute("UPDATE files SET outline = ? WHERE id = ?", (packed, file_id))
            self._outlines[path] = Outline.unpack(packed) if packed else Outline()
        return self._outlines[path]

    def _named(self, name: str, paths: list[str]) -> list[Definition]:
        found = (each for each in self._definitions(paths) if last_name(each.name) == last_name(name))
        return [each for each in found if each.answers_to(name)]

    def _definitions(self, paths: list[str]) -> list[Definition]:
        symbols = ((path, symbol) for path in paths for symbol in self.outline(path).named.values())
        return sorted(Definition(path, symbol.name, symbol.kind) for path, symbol in symbols)

    def _mentioning_all(self, name: str) -> list[str]:
        """Return the files with a name's last part, and with the part before it in their text or path."""
        paths = self.mentioning(last_name(name))
        if not (owner := last_name(outer_name(name))):
            return paths
        with_owner = set(self.mentioning(owner))
        return [path for path in paths if path in with_owner or owner in path]

    def _search(self, word: bytes, *, is_prefix: bool) -> list[str]:
        if word not in self._expected:
            self._index(list(self._stale))
        # The full-text search ignores letter case, and `instr` does not.
        sql = "SELECT rowid FROM words WHERE words MATCH ? AND instr(text, ?)"
        text = word.decode()
        question = (f'"{text}"*', f" {text}") if is_prefix else (f'"{text}"', f" {text} ")
        found = self._database.column(f"SELECT path FROM files WHERE id IN ({sql}) ORDER BY path", question)
        return [path for path in found if path not in self._stale]

    @cached_property
    def _stale(self) -> dict[str, bool]:
        """Return the files that the index has wrong or lacks, each with whether the project has it."""
        known = dict(self._database.execute("SELECT path, signature FROM files"))
        listed = dict.fromkeys(filter(is_source, self.paths), True)
        return {
            path: is_listed
            for path, is_listed in (dict.fromkeys(known, False) | listed).items()
            if not (is_listed and path in known and known[path] == self._signature(path))
        }

    def _index(self, paths: list[str]) -> None:
        for start in range(0, len(paths), _BATCH):
            with self._database.transaction():
                for path in paths[start : start + _BATCH]:
                    self._index_file(path)

    def _index_file(self, path: str) -> None:
        execute = self._database.execute
        for old in self._database.column("DELETE FROM files WHERE path = ? RETURNING id", (path,)):
            execute("DELETE FROM words WHERE rowid = ?", (old,))
        if self._stale.pop(path):
            row = execute("INSERT INTO files VALUES (NULL, ?, ?, NULL)", (path, self._signature(path)))
            words = b" ".join(set(_words(self._text(path)))).decode()
            execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row.lastrowid, f" {words} "))

    def _text(self, path: str) -> str:
        """Return a file's text, but none for a symbolic link, which would define everything twice."""
        return self.sources.read(path, follow_links=False) or ""

    def _signature(self, path: str) -> str:
        return files.signature(f"{self.sources.root}/{path}")

    def _stamp(self, watched: list[str]) -> list[str]:
        return [self.sources.git_signature(), *map(self._signature, watched)]


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_ONLY_WORDS).split()


def _word(name: str) -> bytes:
    """Return the word by which the index finds a name."""
    return max(_words(name), key=len, default=b"_")
