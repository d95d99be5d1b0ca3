"""A journal's log of each write to each memory, for history, for undo and to tell who wrote what."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from norn_tui.core import clock
from norn_tui.core.db import IN_LIST, Database, json_list
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.record import Record
from norn_tui.core.store.doubts import UNANSWERED, Kind

ASSIGNED = ("seed", "tidy")
IN_BULK = (*ASSIGNED, "import")  # Actions whose batch stands for a whole piece of work.
EXPORT = "export"  # Its steps are no versions of a memory: they go from the file's old record to its new one.

_MOST_ASSIGNMENTS = 10
_EXPORTED_IDS = "SELECT id FROM changes WHERE exported IS NOT NULL"
_STEP = "batch, at, action, agent, before, before_scope, after, after_scope, conversation"


class Step(NamedTuple):
    """One write to one memory. For an answer that changes no memory, `before` equals `after`."""

    batch: str
    at: str
    action: str
    agent: str
    before: Record | None
    before_scope: Scope
    after: Record | None
    after_scope: Scope
    conversation: str = ""

    @property
    def id(self) -> str:
        return str((self.after or self.before or {})["id"])

    @property
    def is_write(self) -> bool:
        is_same = (self.before, self.before_scope) == (self.after, self.after_scope)
        return self.action != EXPORT and not is_same


class Writer(NamedTuple):
    """Who writes. A person has no `agent`."""

    agent: str = ""
    conversation: str = ""  # Of a connection to the server. It starts with the time at which that began.
    shell: str = ""  # The client's id for the conversation that runs a command, if it gives one.


class Assignment(NamedTuple):
    """A seed or a tidy. All that the conversation which asked for it then writes is one batch."""

    action: str
    at: str
    agent: str
    conversation: str
    shell: str
    batch: str = ""  # Empty until its first write.

    def covers(self, writer: Writer) -> bool:
        if not writer.conversation:
            return (writer.agent, writer.shell) == (self.agent, self.shell)
        if self.conversation:
            return writer.conversation == self.conversation
        # A command asked for it, and the same client's server, which was running by then, now writes.
        return writer.agent == self.agent and writer.conversation < f"{self.at}~"


class Steps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, step: Step, *, undoable: bool) -> None:
        before, after = (record and orjson.dumps(record) for record in (step.before, step.after))
        columns = step._asdict() | {"before": before, "after": after}
        sql = f"INSERT INTO steps (id, undoable, {_STEP}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(sql, (step.id, undoable, *columns.values()))

    def of(self, column: str, value: str) -> list[Step]:
        """Return the steps of one `id` or one `batch`, oldest first."""
        return self._select(f"{column} = ?", value)

    def origins(self, ids: Iterable[str]) -> dict[str, Step]:
        """Return the last write to each of these memories."""
        return {step.id: step for step in self._select(f"id {IN_LIST}", json_list(ids)) if step.is_write}

    def unanswered(self, ids: Iterable[str], kinds: Iterable[Kind] = UNANSWERED) -> list[Step]:
        """Return the writes to these memories that no person has confirmed or dropped, oldest first."""
        is_open = f"""EXISTS (SELECT 1 FROM doubts WHERE doubts.id = steps.id AND doubts.at = steps.at
                      AND made_by = batch AND ended_by = '' AND +kind {IN_LIST})"""
        return self._select(f"id {IN_LIST} AND {is_open}", json_list(ids), json_list(kinds))

    def has_persons_step(self, memory_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM steps WHERE id = ? AND agent = ''", (memory_id,)))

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
        sql = "SELECT batch FROM steps WHERE undoable ORDER BY batch DESC LIMIT 1"
        return str(self._database.value(sql) or "")

    def end_undo(self, batch: str = "") -> None:
        """Take one batch, or all, out of undo's reach. An assignment ends with its batch."""
        with self._database.transaction():
            sql = "UPDATE steps SET undoable = 0 WHERE undoable AND ? IN ('', batch)"
            self._database.execute(sql, (batch,))
            self.set_assignments([each for each in self.assignments() if not batch or each.batch != batch])

    def assignments(self) -> list[Assignment]:
        """Return the seeds and tidies that agents have asked for, the latest first."""
        return [Assignment(*each) for each in self._database.get("assignments", ())]

    def set_assignments(self, assignments: list[Assignment]) -> None:
        self._database.set("assignments", [*map(tuple, assignments[:_MOST_ASSIGNMENTS])])

    def assign(self, action: str, writer: Writer) -> None:
        with self._database.transaction():
            others = [each for each in self.assignments() if not each.covers(writer)]
            self.set_assignments([Assignment(action, clock.now(), *writer), *others])

    def _select(self, condition: str, *parameters: object) -> list[Step]:
        sql = f"SELECT {_STEP} FROM steps WHERE {condition} ORDER BY number"
        return [  # The records are the only blobs.
            Step._make(orjson.loads(each) if isinstance(each, bytes) else each for each in row)
            for row in self._database.execute(sql, parameters)
        ]
