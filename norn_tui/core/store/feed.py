"""How the search indexes read a view, and follow it by asking what changed since they last looked."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import orjson

from norn_tui.core.db import IN_LIST, Database, json_list
from norn_tui.core.model.record import Wording

_TEXT = "row, id, scope, created, content, labels, title, cue"
_MANY_ROWS = 2000


class Cursor(NamedTuple):
    """A point in one view's history. The default is before any."""

    generation: str = ""  # Changes when the view is rebuilt.
    added: int = 0
    removed: int = 0

    def includes(self, other: "Cursor") -> bool:
        """Tell whether this is the same point as `other`, or a later one."""
        return (
            self.generation == other.generation
            and self.added >= other.added
            and self.removed >= other.removed
        )


class Text(NamedTuple):
    """A memory's searchable part. When that changes, the memory gets a new, higher row."""

    row: int
    id: str
    scope: str
    created: str
    content: str
    labels: str  # Its tags, project label and linked paths and symbols.
    title: str
    cue: str

    @property
    def wording(self) -> Wording:
        return Wording(self.content, self.title, self.cue)


class Delta(NamedTuple):
    cursor: Cursor
    reset: bool  # The view was rebuilt: drop all that was seen before.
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
        """Return the changes since a cursor, with no more additions than fit the two limits."""
        with self._database.transaction(write=False):
            now = self.cursor()
            if reset := not now.includes(seen):
                seen = Cursor(now.generation, 0, now.removed)
            sql = f"SELECT {_TEXT} FROM memories WHERE row > ? ORDER BY row"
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

    def rows_added(self, seen: Cursor) -> list[int]:
        """Return, in order, the rows that have come since a cursor and are still there."""
        condition = f"WHERE row > {seen.added:d}" if seen.added else ""  # All are read faster from an index.
        return sorted(
            orjson.loads(self._database.value(f"SELECT json_group_array(row) FROM memories {condition}"))
        )

    def texts(self, rows: Iterable[int]) -> Iterator[Text]:
        """Yield the texts of those rows that are still there, in the order of their rows."""
        sql = f"SELECT {_TEXT} FROM memories WHERE row {IN_LIST} ORDER BY row"
        with closing(self._database.execute(sql, (json_list(rows),))) as found:
            yield from map(Text._make, found)

    def contents(self, rows: Iterable[int]) -> dict[int, str]:
        sql = f"SELECT row, content FROM memories WHERE row {IN_LIST}"
        return dict(self._database.execute(sql, (json_list(rows),)))

    def wordings(self, rows: Iterable[int]) -> dict[int, Wording]:
        return {text.row: text.wording for text in self.texts(rows)}

    def shared_rows(self, rows: Iterable[int]) -> set[int]:
        """Return those of the rows that are in memory.json as they are."""
        sql = f"SELECT row FROM memories WHERE row {IN_LIST} AND scope = 'team' AND unshared = ''"
        return set(self._database.column(sql, (json_list(rows),)))

    def newest(self, rows: Collection[int], count: int) -> list[int]:
        """Return the `count` rows that were updated last: an order that is the same in every clone."""
        # With the plus, SQLite walks its index of dates and stops early, rather than sort all the rows.
        row = "+row" if len(rows) > max(_MANY_ROWS, count) else "row"
        sql = f"SELECT row FROM memories WHERE {row} {IN_LIST} ORDER BY updated DESC, id LIMIT ?"
        return self._database.column(sql, (json_list(rows), count))
