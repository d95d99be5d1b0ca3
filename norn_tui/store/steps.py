"""A journal's record of each write to each memory, for history, for undo and to tell who wrote what."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from norn_tui.db import IN_LIST, Database, json_list
from norn_tui.model.memory import Scope
from norn_tui.model.record import Record

IN_BULK = ("seed", "tidy", "import")  # Actions whose batch stands for a whole piece of work.
# Steps that write no version of a memory. An export's go from the file's old record to its new one.
EXPORT, ACCEPT = "export", "accept"

# The table of steps is as old as the journal, and is made with it.
ADDITIONS = f"""
CREATE TABLE IF NOT EXISTS batches (batch TEXT PRIMARY KEY, conversation TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS exports ON steps (batch, id) WHERE action = '{EXPORT}';
"""
_EXPORTED_IDS = "SELECT id FROM changes WHERE exported IS NOT NULL"
_STEP = "batch, at, action, agent, before, before_scope, after, after_scope"


class Step(NamedTuple):
    """One write to one memory: the stuff of its history, and of undo."""

    batch: str
    at: str
    action: str
    agent: str
    before: Record | None
    before_scope: Scope
    after: Record | None
    after_scope: Scope

    @property
    def id(self) -> str:
        return str((self.after or self.before or {})["id"])


class Origin(NamedTuple):
    """Where a memory's last local write came from."""

    batch: str
    at: str
    action: str
    agent: str
    conversation: str
    version: str  # The `updatedAt` that it left; empty if it removed the memory, or left it as it was.


class Steps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, step: Step, *, undoable: bool) -> None:
        columns = step._asdict() | {
            "before": step.before and orjson.dumps(step.before),
            "after": step.after and orjson.dumps(step.after),
        }
        sql = f"INSERT INTO steps (id, undoable, {_STEP}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(sql, (step.id, undoable, *columns.values()))

    def of(self, column: str, value: str) -> list[Step]:
        """Return the steps of one `id` or one `batch`, oldest first."""
        rows = self._database.execute(
            f"SELECT {_STEP} FROM steps WHERE {column} = ? ORDER BY number", (value,)
        )
        return [_step(row) for row in rows]

    def note_conversation(self, batch: str, conversation: str) -> None:
        self._database.execute("REPLACE INTO batches VALUES (?, ?)", (batch, conversation))

    def origins(self, ids: Iterable[str]) -> dict[str, Origin]:
        written = {
            key: [each for each in writes if each.action != ACCEPT]
            for key, writes in self.writes(ids).items()
        }
        return {key: writes[-1] for key, writes in written.items() if writes}

    def writes(self, ids: Iterable[str]) -> dict[str, list[Origin]]:
        """Return where each step of these memories came from, oldest first. Exports do not count."""
        sql = f"""SELECT id, batch, at, action, agent, coalesce(conversation, ''),
                      coalesce(json_extract(CAST(nullif(after, before) AS TEXT), '$.updatedAt'), '')
                  FROM steps LEFT JOIN batches USING (batch)
                  WHERE id {IN_LIST} AND action != '{EXPORT}' ORDER BY number"""
        found: dict[str, list[Origin]] = {}
        for key, *rest in self._database.execute(sql, (json_list(ids),)):
            found.setdefault(key, []).append(Origin(*rest))
        return found

    def last_export(self) -> str:
        """Return the batch of the latest export that no commit is known to hold."""
        sql = f"SELECT max(batch) FROM steps WHERE action = '{EXPORT}' AND id IN ({_EXPORTED_IDS})"
        return str(self._database.value(sql) or "")

    def drop_exports(self, batch: str = "") -> None:
        """Delete the steps of one export, and those of all that have been committed."""
        sql = f"DELETE FROM steps WHERE action = '{EXPORT}' AND (batch = ? OR id NOT IN ({_EXPORTED_IDS}))"
        self._database.execute(sql, (batch,))

    def last_batch(self) -> str:
        return str(self._database.value("SELECT max(batch) FROM steps") or "")

    def last_undoable_batch(self) -> str:
        return str(
            self._database.value("SELECT batch FROM steps WHERE undoable ORDER BY batch DESC LIMIT 1") or ""
        )

    def end_undo(self, batch: str | None = None) -> None:
        """Take one batch, or all, out of what a plain undo reaches."""
        with self._database.transaction():
            sql = "UPDATE steps SET undoable = 0 WHERE undoable AND ?1 IN ('', batch)"
            self._database.execute(sql, (batch or "",))


def _step(row: tuple[Any, ...]) -> Step:
    batch, at, action, agent, before, before_scope, after, after_scope = row
    old, new = (packed and orjson.loads(packed) for packed in (before, after))
    return Step(batch, at, action, agent, old, before_scope, new, after_scope)
