"""A keyword index of one project's past chats. It is a cache, and holds no secret that Norn can recognise."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.db import Database, rebuilding_if_damaged
from norn_tui.core.errors import InputError
from norn_tui.core.git.layout import working_trees
from norn_tui.core.language import terms
from norn_tui.core.model.record import MAX_CONTENT, derived_id
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store import project
from norn_tui.core.store.stores import views_dir
from norn_tui.features.chats import transcripts

_SCHEMA = """
CREATE TABLE transcripts (path TEXT PRIMARY KEY, signature TEXT, position INTEGER, folder TEXT);
CREATE TABLE turns (
    row INTEGER PRIMARY KEY, id TEXT UNIQUE, client TEXT, role TEXT, at TEXT, text TEXT, request TEXT,
    path TEXT
);
CREATE INDEX by_path ON turns (path, role);
CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = 'unicode61');
"""
_TURN = "id, client, role, at, text, request"
_REPEATED_SHARE = 0.6  # The share of a memory's words that a turn needs to give it away.
_REQUEST = re.compile(
    r"(?im)(?:^|[.!?] )(?:(?:please|also|and|ok|okay|oh),? ){0,2}"
    r"remember(?: that |(?: this)?: ?|, )(.{8,1000})"
)


class Turn(NamedTuple):
    id: str
    client: str
    role: str
    at: str
    text: str
    request: str  # What the user asked to have remembered, if no agent saved it.


class ChatIndex:
    def __init__(self, view_folder: Path, journal_folder: Path) -> None:
        self.database = Database(view_folder / "chats.db", _SCHEMA)
        self._purged_file = journal_folder / "chats-purged"  # Ids of turns. It outlasts the cache.

    @classmethod
    def of_each_worktree(cls, journal_folder: Path) -> list["ChatIndex"]:
        stored = (views_dir() / journal_folder.name).glob("*/chats.db")
        return [cls(path.parent, journal_folder) for path in stored]

    def update(self, root: Path) -> None:
        """Index what was appended, and drop the chats whose transcripts are gone."""
        self._is_ours = cache(partial(_is_in_project, root))
        self._purged = set(self._purged_file.read_text().split() if self._purged_file.exists() else ())
        rebuilding_if_damaged(partial(self._update, root), self.database)

    def purge(self, texts: Sequence[str]) -> None:
        """Erase the turns so far that repeat one of these texts, and never index them again."""
        with suppress(sqlite3.DatabaseError):  # A damaged index is only deleted.
            if root := self.database.get("root"):
                self.update(Path(root))
            with self._purged_file.open("a") as purged:
                purged.writelines(f"{turn.id}\n" for turn in _repeating(self._turns(""), texts))
        self.database.delete()

    def search(self, query: str, limit: int) -> list[Turn]:
        wanted = " OR ".join(term.pattern for term in terms.query_terms(query))
        order = "JOIN words ON words.rowid = row WHERE words MATCH ? ORDER BY rank, at DESC LIMIT ?"
        return self._turns(order, wanted, limit) if wanted else []

    def starting_with(self, prefix: str) -> list[Turn]:
        return self._turns("WHERE id >= ?1 AND id < ?1 || '~' LIMIT 10", prefix)

    def requests(self) -> list[Turn]:
        return self._turns("WHERE request != '' ORDER BY at DESC")

    def _turns(self, clause: str, *parameters: object) -> list[Turn]:
        return [*map(Turn._make, self.database.execute(f"SELECT {_TURN} FROM turns {clause}", parameters))]

    def _update(self, root: Path) -> None:
        self.database.set("root", str(root))
        known = dict(self.database.execute("SELECT path, signature FROM transcripts"))
        repository = project.locate(root)[1]
        trees = working_trees(repository.common_dir) if repository else []
        found = {each.name: each for each in transcripts.find([root, *trees])}
        for gone in known.keys() - found.keys():  # First, as its turns may be in one that has moved.
            with self.database.transaction():
                self._drop(gone)
        for transcript in found.values():
            is_new = known.get(transcript.name) != transcript.signature
            if is_new and (not transcript.folder or self._is_ours(transcript.folder)):
                with suppress(OSError), self.database.transaction():
                    self._index(transcript)

    def _index(self, transcript: transcripts.Transcript) -> None:
        """Index a transcript from where the last reading stopped, or anew if it has been rewritten."""
        client, name = transcript.client, transcript.name
        sql = "SELECT position, folder FROM transcripts WHERE path = ?"
        position, folder = self.database.execute(sql, (name,)).fetchone() or (0, transcript.folder)
        if (lines := transcript.lines_from(position)) is None:
            self._drop(name)
            position, folder, lines = 0, transcript.folder, transcript.lines_from(0)
        for line, end in lines or ():
            folder = transcripts.folder_of(line) or folder
            if folder and self._is_ours(folder):
                for said in transcripts.read(client, line):
                    self._add(client, name, said, line.get("timestamp"))
            elif folder and not transcript.may_move:
                break  # It is another project's.
            position = end
        self.database.execute(
            "REPLACE INTO transcripts VALUES (?, ?, ?, ?)", (name, transcript.signature, position, folder)
        )

    def _add(self, client: str, path: str, said: transcripts.ChatMessage, timestamp: object) -> None:
        if said.role == "saving":  # The agent has saved a memory, which answers the last request.
            last_prompt = "SELECT max(row) FROM turns WHERE path = ? AND role = 'user'"
            self.database.execute(f"UPDATE turns SET request = '' WHERE row = ({last_prompt})", (path,))
            return
        text, at = redact(said.text[: 2 * MAX_CONTENT])[:MAX_CONTENT], clock.UNDATED
        with suppress(InputError):
            at = clock.parse(timestamp)
        asked = _REQUEST.search(text) if said.role == "user" else None
        request = asked[1].strip() if asked and not asked[1].rstrip().endswith("?") else ""
        # A resumed chat repeats its earlier turns, and those get the same ids.
        turn = Turn(derived_id(f"{at} {said.role} {text}"), client, said.role, at, text, request)
        if turn.id in self._purged:
            return
        added = self.database.execute(
            "INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*turn, path)
        )
        if added.rowcount:
            indexed = (added.lastrowid, terms.stemmed(terms.words(text)))
            self.database.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", indexed)

    def _drop(self, path: str) -> None:
        self.database.execute(
            "DELETE FROM words WHERE rowid IN (SELECT row FROM turns WHERE path = ?)", (path,)
        )
        for table in ("turns", "transcripts"):
            self.database.execute(f"DELETE FROM {table} WHERE path = ?", (path,))


def _is_in_project(root: Path, folder: str) -> bool:
    """Tell whether a folder is in this project, in any worktree, and not in another project below it."""
    with suppress(ValueError, OSError):
        path = Path(folder).resolve()
        return project.locate(path)[0] == project.in_worktree_of(root, path)
    return False


def _repeating(turns: list[Turn], texts: Sequence[str]) -> Iterator[Turn]:
    """Yield the turns that repeat one of these texts.

    An agent rewords what it stores, so most of a text's words are enough.
    """
    wordings = [words for text in texts if (words := set(terms.words(text)) - terms.STOP_WORDS)]
    for turn in turns:
        said = set(terms.words(turn.text))
        is_reworded = any(len(words & said) >= _REPEATED_SHARE * len(words) for words in wordings)
        if is_reworded or any(text in turn.text for text in texts):
            yield turn
