"""How the search indexes follow a view: by asking what changed since they last looked."""

from contextlib import closing
from typing import NamedTuple

from norn_tui.db import Database


class Cursor(NamedTuple):
    """A point in one view's history. The default is before any."""

    generation: str = ""
    added: int = 0
    removed: int = 0


class Text(NamedTuple):
    """A memory's searchable part. When that changes, the memory gets a new, higher row."""

    row: int
    content: str
    labels: str  # Its tags, project label and linked paths and symbols.
    private: bool  # Not in memory.json when the row was read.


class Delta(NamedTuple):
    cursor: Cursor
    reset: bool
    added: list[Text]
    removed: list[int]


class ChangeFeed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def cursor(self) -> Cursor:
        sql = """SELECT (SELECT id FROM generation),
                        (SELECT seq FROM sqlite_sequence WHERE name = 'memories'),
                        (SELECT max(position) FROM removed)"""
        generation, added, removed = self._database.execute(sql).fetchone()
        return Cursor(generation, added or 0, removed or 0)

    def since(self, seen: Cursor, limit: int, characters: int = 2_000_000) -> Delta:
        """Return the changes since a cursor, with no more additions than fit the two limits.

        With `reset`, the view was rebuilt: drop all that was seen before.
        """
        with self._database.transaction(write=False):
            now = self.cursor()
            reset = seen.generation != now.generation or seen.added > now.added or seen.removed > now.removed
            if reset:
                seen = Cursor(now.generation, 0, now.removed)
            sql = """SELECT row, content, labels, scope != 'team' OR unshared != '' FROM memories
                     WHERE row > ? ORDER BY row"""
            added: list[Text] = []
            with closing(self._database.execute(sql, (seen.added,))) as found:
                for text in map(Text._make, found):
                    added.append(text)
                    characters -= len(text.content)
                    if characters < 0 or len(added) == limit:
                        now = now._replace(added=text.row)
                        break
            removed = self._database.column("SELECT row FROM removed WHERE position > ?", (seen.removed,))
        return Delta(now, reset, added, removed)

    def contents(self, rows: list[int]) -> dict[int, str]:
        sql = "SELECT row, content FROM memories WHERE row IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(sql, (str(rows),)))
