"""Which files mention a name, and their outlines.

Listing a file's words is some thirty times cheaper than parsing it, so all files are listed and a
file is parsed only once a question touches it. Names are resolved when asked, and so a changed
file leaves nothing else to bring up to date.
"""

import math
import posixpath
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from norn_tui import files
from norn_tui.code.languages import is_source, language_of
from norn_tui.code.outline import Outline, last_name
from norn_tui.code.sources import Sources
from norn_tui.db import Database

SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, signature TEXT);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE definitions (
    name TEXT, id INTEGER, symbol TEXT, kind TEXT, PRIMARY KEY (name, id, symbol)
) WITHOUT ROWID;
CREATE INDEX by_file ON definitions (id);
CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "ascii tokenchars '_$'", detail = none);
"""
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$" else 32 for byte in range(256))
_BATCH = 100
_QUICK_TO_CHECK = 1000  # Files. A hurried caller trusts the index of a larger project for a while.
_TRUST_SECONDS = 30
_MENTIONING = "files WHERE id IN (SELECT rowid FROM words WHERE words MATCH ? AND instr(text, ?))"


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
    """The files' words and symbols, as of its making.

    With `seconds`, it stops reading files after that much CPU time.
    """

    def __init__(self, sources: Sources, database: Database, seconds: float = math.inf) -> None:
        self.sources = sources
        self._database = database
        self._deadline = time.thread_time() + seconds
        self._outlines: dict[str, Outline] = {}
        self._is_trusted = (
            seconds < math.inf and 0 < time.time() - database.get("checked", 0) < _TRUST_SECONDS
        )
        self.paths = self._listing(is_hurried=seconds < math.inf)
        self._is_scanned = self._is_trusted

    @property
    def has_time(self) -> bool:
        return time.thread_time() < self._deadline

    def mentioning(self, word: str) -> list[str]:
        self._scan()
        return self._database.column(f"SELECT path FROM {_MENTIONING} ORDER BY path", _query(word))

    def definitions(self, name: str) -> list[Definition]:
        """Return all symbols whose last name this is; none if there was no time to be sure of that."""
        if not (self._scan() and self._parse_mentioning(*_query(name))):
            return []
        return self._definitions("name = ?", name)

    def named(self, name: str) -> list[Definition]:
        return [each for each in self.definitions(last_name(name)) if each.answers_to(name)]

    def starting_with(self, prefix: str) -> list[Definition]:
        """Return the symbols that start with `prefix`: as many as there was time to find."""
        self._scan()
        match, padded = _query(prefix)
        self._parse_mentioning(f"{match}*", padded.rstrip())
        return self._definitions("name >= ?1 AND name < ?1 || x'ff'", prefix)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._scan()
            sql = "SELECT id, packed FROM files LEFT JOIN outlines USING (id) WHERE path = ?"
            file_id, packed = self._database.execute(sql, (path,)).fetchone() or (None, None)
            if packed:
                self._outlines[path] = Outline.unpack(packed)
            else:
                self._outlines[path] = self._parse(file_id, path) if file_id else Outline()
        return self._outlines[path]

    def _definitions(self, condition: str, value: str) -> list[Definition]:
        sql = f"SELECT path, symbol, kind FROM definitions JOIN files USING (id) WHERE {condition}"
        return sorted(map(Definition._make, self._database.execute(sql, (value,))))

    def _listing(self, *, is_hurried: bool) -> list[str]:
        """Return the project's paths.

        Git is asked again only if a folder, an ignore file or git's own state has changed.
        """
        paths: list[str] = self._database.get("paths", [])
        if is_hurried and (self._is_trusted or self._database.get("stamp") == self._stamp(paths)):
            return paths
        began = self._stamp(paths)
        fresh = self.sources.listing()
        with self._database.transaction():
            self._database.set("paths", fresh)
            self._database.set("stamp", began if fresh == paths else self._stamp(fresh))
        return fresh

    def _stamp(self, paths: list[str]) -> list[str]:
        watched = {"", *(path for path in paths if path.endswith(".gitignore"))}
        for path in paths:
            while (path := posixpath.dirname(path)) not in watched:
                watched.add(path)
        signatures = (files.signature(self.sources.root / path) for path in sorted(watched - {".norn"}))
        return [self.sources.git_signature(), *signatures]

    def _scan(self) -> bool:
        """Take in the words of new and changed files. False if time ran out."""
        if self._is_scanned:
            return True
        known = dict(self._database.execute("SELECT path, signature FROM files"))
        root = self.sources.root
        current = {path: files.signature(root / path) for path in self.paths if is_source(path)}
        stale = [path for path in known | current if known.get(path) != current.get(path)]
        for start in range(0, len(stale), _BATCH):
            if not self.has_time:
                return False
            with self._database.transaction():
                for path in stale[start : start + _BATCH]:
                    self._take_in(path, current.get(path))
        if len(self.paths) > _QUICK_TO_CHECK:
            self._database.set("checked", time.time())
        self._is_scanned = True
        return True

    def _take_in(self, path: str, signature: str | None) -> None:
        execute = self._database.execute
        if old := self._database.value("SELECT id FROM files WHERE path = ?", (path,)):
            for table in ("files", "outlines", "definitions"):
                execute(f"DELETE FROM {table} WHERE id = ?", (old,))
            execute("DELETE FROM words WHERE rowid = ?", (old,))
        if signature:
            file_id = execute("INSERT INTO files VALUES (NULL, ?, ?)", (path, signature)).lastrowid
            words = b" ".join(set(_words(self._text(path)))).decode()
            execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (file_id, f" {words} "))

    def _text(self, path: str) -> str:
        """Return a file's text, but none for a symbolic link, which would define everything twice."""
        return "" if (self.sources.root / path).is_symlink() else self.sources.read(path) or ""

    def _parse_mentioning(self, match: str, padded: str) -> bool:
        sql = f"SELECT id, path FROM {_MENTIONING} AND id NOT IN (SELECT id FROM outlines)"
        for file_id, path in self._database.execute(sql, (match, padded)).fetchall():
            if not self.has_time:
                return False
            self._outlines[path] = self._parse(file_id, path)
        return True

    def _parse(self, file_id: int, path: str) -> Outline:
        outline = language_of(path).read(self._text(path)).outline
        with self._database.transaction():
            # Another process may have taken in a newer version meanwhile, which has a new id.
            if self._database.value("SELECT 1 FROM files WHERE id = ?", (file_id,)):
                self._database.execute("REPLACE INTO outlines VALUES (?, ?)", (file_id, outline.pack()))
                self._database.execute_many(
                    "REPLACE INTO definitions VALUES (?, ?, ?, ?)", _rows(file_id, outline)
                )
        return outline


def _rows(file_id: int, outline: Outline) -> Iterator[tuple[str, int, str, str]]:
    return ((last_name(name), file_id, name, symbol.kind) for name, symbol in outline.named.items())


def _words(text: str) -> Iterable[bytes]:
    return text.encode(errors="replace").translate(_ONLY_WORDS).split()


def _query(name: str) -> tuple[str, str]:
    """Return a name as the search takes it, which ignores letter case, and as the check after it does."""
    word = max(_words(name), key=len, default=b"_").decode()
    return f'"{word}"', f" {word} "
