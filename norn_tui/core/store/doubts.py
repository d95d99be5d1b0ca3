"""What a journal knows about memories for Review: open doubts, and people's answers.

None of it reaches the repository. A row names the batch that made it and the one that ended it, so undoing a
batch needs no code for any one kind.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from norn_tui.core import clock
from norn_tui.core.db import IN_LIST, Database, json_list


class Kind(StrEnum):
    # The state of a change. It is confirmed when it has none of these three.
    NEW = "new"  # An agent or an import wrote the step with this row's id, batch and time.
    OVERRULED = "overruled"  # The same, to a person's memory. It outlasts a commit.
    HELD = "held"  # Exports leave the change out. The data says why.

    CONFIRMED = "confirmed"  # The data is a risky text that this user wrote or confirmed.
    MERGED = "merged"  # The data is a file of the trusted branch, and a risky text that it has for this id.
    DECLINED = "declined"  # The data is a risky text that this user has refused to share.
    DISPUTED = "disputed"  # The data is the checksum of the text, and who found it wrong and why.
    CHECKED = "checked"  # Someone found the memory still true.
    SIMILAR = "similar"  # The data lists the memories that a new one might replace, the closest first.
    REVERSAL = "reversal"  # The data is what undo must put back besides the memory: see `Batch.on_undo`.


UNANSWERED = (Kind.NEW, Kind.OVERRULED)


class Doubt(NamedTuple):
    id: str
    kind: Kind
    data: Any
    at: str


class Doubts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, memory_id: str, kind: Kind, data: object = None, batch: str = "", at: str = "") -> None:
        row = (memory_id, kind, orjson.dumps(data), at or clock.now(), batch)
        self._database.execute("INSERT INTO doubts VALUES (?, ?, ?, ?, ?, '')", row)

    def open(self, *kinds: Kind, ids: Iterable[str] | None = None) -> list[Doubt]:
        """Return the open rows of these kinds, for all memories or for some, oldest first."""
        if ids is None:
            return self._select(f"ended_by = '' AND kind {IN_LIST}", json_list(kinds))
        return self._select(
            f"ended_by = '' AND +kind {IN_LIST} AND id {IN_LIST}", *map(json_list, (kinds, ids))
        )

    def has(self, kind: Kind, data: object) -> bool:
        sql = "SELECT 1 FROM doubts WHERE ended_by = '' AND kind = ? AND data = ?"
        return bool(self._database.value(sql, (kind, orjson.dumps(data))))

    def end(self, ids: Iterable[str], kinds: Iterable[Kind], batch: str, at: str = "") -> None:
        """End the open rows of these memories and kinds; with `at`, only those made at that time."""
        sql = f"""UPDATE doubts SET ended_by = ?
                  WHERE ended_by = '' AND id {IN_LIST} AND +kind {IN_LIST} AND ? IN ('', at)"""
        self._database.execute(sql, (batch, json_list(ids), json_list(kinds), at))

    def delete(self, memory_id: str, kind: Kind) -> None:
        self._database.execute("DELETE FROM doubts WHERE id = ? AND kind = ?", (memory_id, kind))

    def undo(self, batch: str) -> list[Doubt]:
        """Delete the rows that a batch made, and reopen those that it ended. Returns both."""
        rows = self._select("?1 IN (made_by, ended_by)", batch)
        self._database.execute("DELETE FROM doubts WHERE made_by = ?", (batch,))
        self._database.execute("UPDATE doubts SET ended_by = '' WHERE ended_by = ?", (batch,))
        return rows

    def _select(self, condition: str, *parameters: object) -> list[Doubt]:
        sql = f"SELECT id, kind, data, at FROM doubts WHERE {condition} ORDER BY rowid"
        rows = self._database.execute(sql, parameters)
        return [Doubt(key, Kind(kind), orjson.loads(data), at) for key, kind, data, at in rows]
