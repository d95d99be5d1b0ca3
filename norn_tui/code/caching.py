"""Writing to the caches of `code/`. A read fills them, and must not wait for another process to do so."""

from collections.abc import Sequence
from contextlib import suppress

from norn_tui.db import Database
from norn_tui.errors import BusyError

PATIENCE = 0.1  # Seconds.


def store_unless_busy(database: Database, sql: str, rows: Sequence[Sequence[object]]) -> None:
    """Run a statement for each row. If another process holds the file, store nothing: it is a cache."""
    with suppress(BusyError), database.transaction(patience=PATIENCE):
        database.execute_many(sql, rows)
