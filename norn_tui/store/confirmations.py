"""The risky texts that this user has confirmed or written. They never reach the repository."""

from collections.abc import Iterable

from norn_tui.db import IN_LIST, Database, json_list

# A journal of Norn 0.1 has no such table, but its steps tell what the user wrote or confirmed.
SCHEMA = """
CREATE TABLE IF NOT EXISTS confirmed AS
    SELECT DISTINCT id, text, '' AS batch FROM (
        SELECT *, json_extract(CAST(after AS TEXT), '$.content') AS text,
            json_extract(CAST(before AS TEXT), '$.content') AS earlier
        FROM steps WHERE agent = '' AND after IS NOT NULL
    ) WHERE action = 'confirm' OR (action IN ('remember', 'edit', 'settle') AND text IS NOT earlier);
CREATE INDEX IF NOT EXISTS confirmed_by_text ON confirmed (text);
CREATE INDEX IF NOT EXISTS confirmed_by_id ON confirmed (id);
"""


class Confirmations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, text: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM confirmed WHERE text = ?", (text,)))

    def add(self, memory_id: str, texts: Iterable[str], batch: str = "") -> None:
        """Note texts as confirmed. With a `batch`, undoing that batch withdraws them."""
        rows = [(memory_id, text, batch) for text in texts]
        self._database.execute_many("INSERT INTO confirmed VALUES (?, ?, ?)", rows)

    def withdraw(self, batch: str) -> set[str]:
        """Take back what a batch confirmed, and return the ids of its memories."""
        ids = set(self._database.column("SELECT id FROM confirmed WHERE batch = ?", (batch,)))
        self._database.execute("DELETE FROM confirmed WHERE batch = ?", (batch,))
        return ids

    def erase(self, texts: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM confirmed WHERE text {IN_LIST}", (json_list(texts),))

    def all(self) -> list[tuple[str, str]]:
        """Return each text after the id of its memory."""
        return self._database.execute("SELECT id, text FROM confirmed").fetchall()
