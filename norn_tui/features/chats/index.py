"""A keyword index of one project's past chats. It is a cache, and holds no secret that Norn can recognise."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import clock
from norn_tui.core.db import IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.core.errors import InputError
from norn_tui.core.git.layout import working_trees
from norn_tui.core.language import terms
from norn_tui.core.model.record import MAX_CONTENT, derived_id
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store import project
from norn_tui.features.chats import transcripts

_SCHEMA = """
CREATE TABLE transcripts (path TEXT PRIMARY KEY, signature TEXT);
CREATE VIRTUAL TABLE turns USING fts5(
    id UNINDEXED, client UNINDEXED, role UNINDEXED, at UNINDEXED, text UNINDEXED, request UNINDEXED,
    path UNINDEXED, terms
);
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

    def update(self, root: Path) -> None:
        """Index the transcripts that have changed, and drop those that are gone."""
        rebuilding_if_damaged(partial(self._update, root), self.database)

    def purge(self, texts: Sequence[str]) -> None:
        """Erase the turns so far that repeat one of these texts, and never index them again."""
        with suppress(sqlite3.DatabaseError):  # A damaged index is only deleted.
            if root := self.database.get("root"):
                self.update(Path(root))
            with self._purged_file.open("a") as purged:
                purged.writelines(f"{turn.id}\n" for turn in _repeating(self._turns("TRUE"), texts))
        self.database.delete()

    def search(self, query: str, limit: int) -> list[Turn]:
        wanted = " OR ".join(term.pattern for term in terms.query_terms(query))
        return self._turns("turns MATCH ?", wanted, order="rank, at DESC", limit=limit) if wanted else []

    def starting_with(self, prefix: str) -> list[Turn]:
        return self._turns("id >= ?1 AND id < ?1 || '~'", prefix, limit=10)

    def requests(self) -> list[Turn]:
        return self._turns("request != ''")

    def _turns(self, where: str, *parameters: str, order: str = "at DESC", limit: int = -1) -> list[Turn]:
        """Return each turn once: a resumed chat repeats its earlier turns, and those get the same ids."""
        sql = f"SELECT {_TURN} FROM turns WHERE {where} GROUP BY id ORDER BY {order} LIMIT ?"
        return [*map(Turn._make, self.database.execute(sql, (*parameters, limit)))]

    def _update(self, root: Path) -> None:
        self.database.set("root", str(root))
        purged = set(self._purged_file.read_text().split() if self._purged_file.exists() else ())
        is_ours, repository = cache(partial(_is_in_project, root)), project.locate(root)[1]
        found = [*transcripts.find([root, *(working_trees(repository.common_dir) if repository else ())])]
        known = set(self.database.execute("SELECT path, signature FROM transcripts"))
        if outdated := [path for path, _ in known - {(each.name, each.signature) for each in found}]:
            with self.database.transaction():
                for table in ("turns", "transcripts"):
                    self.database.execute(f"DELETE FROM {table} WHERE path {IN_LIST}", (json_list(outdated),))
        for each in found:
            if (each.name, each.signature) not in known and (not each.folder or is_ours(each.folder)):
                with suppress(OSError):
                    self._add(each, [turn for turn in _turns_of(each, is_ours) if turn.id not in purged])

    def _add(self, transcript: transcripts.Transcript, turns: list[Turn]) -> None:
        rows = ((*turn, transcript.name, terms.stemmed(terms.words(turn.text))) for turn in turns)
        with self.database.transaction():
            about = transcript.name, transcript.signature
            if self.database.execute("INSERT OR IGNORE INTO transcripts VALUES (?, ?)", about).rowcount:
                self.database.execute_many("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _turns_of(transcript: transcripts.Transcript, is_ours: Callable[[str], bool]) -> list[Turn]:
    """Return what was said while the conversation was in one of the project's folders."""
    turns: list[Turn] = []
    folder, last_prompt = transcript.folder, None
    for line in transcript.lines():
        folder = transcripts.folder_of(line) or folder
        if folder and not is_ours(folder) and not transcript.may_move:
            break  # It is another project's.
        for said in transcripts.read(transcript.client, line) if folder and is_ours(folder) else ():
            if said.role != "saving":
                last_prompt = len(turns) if said.role == "user" else last_prompt
                turns.append(_turn(transcript.client, said, line.get("timestamp")))
            elif last_prompt is not None:  # The agent has saved a memory, which answers the last request.
                turns[last_prompt] = turns[last_prompt]._replace(request="")
    return turns


def _turn(client: str, said: transcripts.ChatMessage, timestamp: object) -> Turn:
    text, at = redact(said.text[: 2 * MAX_CONTENT])[:MAX_CONTENT], clock.UNDATED
    with suppress(InputError):
        at = clock.parse(timestamp)
    asked = _REQUEST.search(text) if said.role == "user" else None
    request = asked[1].strip() if asked and not asked[1].rstrip().endswith("?") else ""
    return Turn(derived_id(f"{at} {said.role} {text}"), client, said.role, at, text, request)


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
