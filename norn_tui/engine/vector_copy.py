"""A disposable copy of one view's vectors in SQLite, from which a cold engine answers without LanceDB.

New vectors also wait here until they are in LanceDB.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from norn_tui.db import IN_LIST, Database, json_list, rebuilding_if_damaged
from norn_tui.engine.embedding import Embedding
from norn_tui.store.feed import ChangeFeed, Cursor

# A slot names one vector: the view's row, then the part. A short text is one part, the whole. A long one
# has a summary, and then its passages.
PART_BITS = 12
WHOLE, SUMMARY, FIRST_PASSAGE = 0, 1, 2
# The signs are large, and read only for a query's candidates.
_SCHEMA = """
CREATE TABLE vectors (slot INTEGER PRIMARY KEY, vector BLOB, token_ids BLOB);
CREATE TABLE tokens (slot INTEGER PRIMARY KEY, signs BLOB);
"""
_OF_ROW = f"slot >= ?1 << {PART_BITS} AND slot < (?1 + 1) << {PART_BITS}"
_PAGE = 1024


class VectorCopy:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA)

    def belongs_to(self, generation: str, width: int) -> bool:
        """Tell whether the rows are those of this generation of the view, and the vectors this wide."""
        return bool(self.database.get("of") == [generation, width])

    def start_over(self, generation: str, width: int) -> None:
        """Empty the file, unless another process has just done so."""
        with self.database.transaction():
            if not self.belongs_to(generation, width):
                self.database.set("has deleted", self.database.get("of") is not None)
                self.database.execute("DELETE FROM vectors")
                self.database.execute("DELETE FROM tokens")
                self.database.set("of", [generation, width])

    def count(self) -> int:
        return int(self.database.value("SELECT count(*) FROM vectors"))

    def passage_counts(self) -> dict[int, int]:
        """Return how many passages each row has."""
        sql = f"SELECT slot >> {PART_BITS}, max(count(*) - 1, 1) FROM vectors GROUP BY 1"
        return dict(self.database.execute(sql))

    def pages(self) -> Iterator[dict[int, Embedding]]:
        """Yield all embeddings by slot, without their signs."""
        found = self.database.execute("SELECT slot, vector, token_ids FROM vectors")
        while page := found.fetchmany(_PAGE):
            yield {slot: Embedding(vector, token_ids) for slot, vector, token_ids in page}

    def passages(self, row: int) -> list[Embedding]:
        sql = f"""SELECT vector, token_ids, signs FROM vectors JOIN tokens USING (slot)
                  WHERE {_OF_ROW} AND slot != ?1 << {PART_BITS} | {SUMMARY} ORDER BY slot"""
        return list(map(Embedding._make, self.database.execute(sql, (row,))))

    def signs(self, slots: list[int]) -> dict[int, bytes]:
        sql = f"SELECT slot, signs FROM tokens WHERE slot {IN_LIST}"
        return dict(self.database.execute(sql, (json_list(slots),)))

    def add(self, embeddings: dict[int, Embedding]) -> None:
        vectors = [(slot, each.vector, each.token_ids) for slot, each in embeddings.items()]
        signs = [(slot, each.token_signs) for slot, each in embeddings.items()]
        with self.database.transaction():
            self.database.execute_many("REPLACE INTO vectors VALUES (?, ?, ?)", vectors)
            self.database.execute_many("REPLACE INTO tokens VALUES (?, ?)", signs)

    def remove(self, rows: Iterable[int]) -> list[bytes]:
        """Delete rows. Returns the token ids of each vector that went."""
        gone: list[bytes] = []
        with self.database.transaction():
            for row in rows:
                gone += self.database.column(
                    f"DELETE FROM vectors WHERE {_OF_ROW} RETURNING token_ids", (row,)
                )
                self.database.execute(f"DELETE FROM tokens WHERE {_OF_ROW}", (row,))
            if gone:
                self.database.set("has deleted", True)
        return gone

    def purge(self, feed: ChangeFeed) -> None:
        """Leave no trace of the rows that have left the view."""

        def scrub() -> None:
            generation, width = self.database.get("of", ["", 0])
            if generation != (current := feed.cursor().generation):
                self.start_over(current, width)
            self.remove(self.passage_counts().keys() - feed.rows_added(Cursor()))
            if self.database.get("has deleted"):
                self.database.scrub()
                self.database.set("has deleted", False)

        rebuilding_if_damaged(scrub, self.database)
        self.database.close()
