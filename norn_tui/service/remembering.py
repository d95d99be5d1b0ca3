"""Storing a memory, and telling the writer what is there already."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Unpack

from norn_tui import clock
from norn_tui.model.duplicates import same_statement
from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import Record, new_id, normalize, substance
from norn_tui.service.flags import Conflict
from norn_tui.service.reading import Reading
from norn_tui.service.session import action
from norn_tui.service.writing import Fields, Writing
from norn_tui.store.batch import Batch
from norn_tui.store.view import Entry

_MOST_RELATED = 3
_SIMILAR = 0.5


class Related(NamedTuple):
    memory: Memory
    relation: Literal["conflict", "similar"]
    reason: str = ""


@dataclass(frozen=True)
class Remembered:
    outcome: Literal["created", "duplicate"]
    memory: Memory
    related: list[Related]
    replaced: Memory | None = None

    def to_json(self) -> dict[str, Any]:
        related = [{"id": near.id, "content": near.content, "relation": how} for near, how, _ in self.related]
        return {"outcome": self.outcome, "memory": self.memory.to_json(), "related": related}


class Remembering(Writing, Reading):
    @action
    def remember(
        self,
        content: str,
        *,
        scope: str | None = None,
        replaces: str | None = None,
        allow_secret: bool = False,
        **fields: Unpack[Fields],
    ) -> Remembered:
        """Store a memory durably. Saying the same again only adds its tags and links to what is there."""
        earlier = self._entry(replaces) if replaces else None
        target = self._scope(scope or (earlier and earlier.scope))
        record = self._changed(self._blank(earlier, target), content, fields)
        record, target = self._screened(record, target, {}, allow_secret=allow_secret)
        self._place.search.expect(record["content"])
        with self._writing("remember") as batch:
            old = self._entry(replaces) if replaces else None
            twin = self._twin(record, target)
            if twin and old and twin.row == old.row:
                # The caller means this spelling to stand, as when only a letter's case was wrong.
                old, twin = (None, twin) if twin.record["content"] == record["content"] else (old, None)
            if twin:
                record = _reinforced(twin.record, record)
                batch.keep_copy(twin)
            if old:
                record = self._replace(batch, old, record, target)
            if twin is None or substance(record) != substance(twin.record):
                record = batch.save(record, target, twin)
        if not batch.touched:
            self._log("remember", [record["id"]])
        entry = self._view.get(record["id"]) or Entry(record, target)
        conflicts = self._flags.conflicts([entry.row])
        return Remembered(
            "duplicate" if twin else "created",
            self._flags.memories([entry], conflicts)[0],
            self._related(entry, conflicts, _MOST_RELATED),
            old and Memory(old.record, old.scope),
        )

    @action
    def related(self, memory_id: str, limit: int = 5) -> list[Related]:
        """The memories that contradict this one, then those nearest to it. Never waits for the model."""
        entry = self._entry(memory_id)
        return self._related(entry, self._flags.conflicts([entry.row]), limit)

    def _blank(self, replaced: Entry | None, scope: Scope) -> Record:
        """Return a new record, with what it keeps of the one that it replaces."""
        blank = {"id": new_id(), "createdAt": clock.now()}
        if replaced is None:
            return blank
        is_published = scope == "team" and replaced.scope != "team"
        kept = (
            ("kind", "pinned") if is_published else ("kind", "pinned", "tags", "project", "links", "branch")
        )
        blank |= {key: replaced.record[key] for key in kept if key in replaced.record}
        return blank | {"links": self._confirmed_links(blank)}

    def _twin(self, record: Record, scope: Scope) -> Entry | None:
        """The memory of this scope that says the same, under the same label if `record` has one."""
        for entry in self._visible(self._view.same_statement(record["content"], scope)):
            labels_agree = all(
                record.get(key) in (None, entry.record.get(key)) for key in ("project", "branch")
            )
            if labels_agree and same_statement(record["content"], entry.record["content"]):
                return entry
        return None

    def _replace(self, batch: Batch, old: Entry, record: Record, scope: Scope) -> Record:
        """A memory that others rely on is only hidden here, unless one of its own scope replaces it."""
        is_uncommitted = any(
            change.is_addition for change in self._stores.journal.changes([old.record["id"]])
        )
        if old.scope in (scope, "private") or is_uncommitted:
            batch.discard(old, "replaced")
        else:
            batch.hide(old, record["id"])
        if scope == "team" and old.scope != "team":
            return record
        return normalize(
            record
            | {"replaces": [*record.get("replaces", ()), *old.record.get("replaces", ()), old.record["id"]]}
        )

    def _related(self, entry: Entry, conflicts: list[Conflict], limit: int) -> list[Related]:
        rivals = [(older if newer.row == entry.row else newer, why) for newer, older, why in conflicts][
            :limit
        ]
        related = [
            Related(Memory(rival.record, rival.scope, ("conflict",)), "conflict", why)
            for rival, why in rivals
        ]
        without = [entry.row, *(rival.row for rival, _ in rivals), *self._flags.rows("expired")]
        nearest = self._place.search.nearest(
            entry.record["content"], limit=limit, only=self._allowed(), without=without
        )
        similar = self._view.entries(row for row, similarity in nearest if similarity >= _SIMILAR)
        return (related + [Related(memory, "similar") for memory in self._flags.memories(similar, [])])[
            :limit
        ]


def _reinforced(existing: Record, repeat: Record) -> Record:
    """What a repeat adds to a memory. It takes nothing away, except an expiry that it does not repeat."""
    added: Record = {
        key: repeat[key] for key in ("pinned", "expiresAt", "confidence", "unconfirmed") if key in repeat
    }
    if repeat["tags"] == existing["tags"] or not repeat["tags"]:
        added.pop("unconfirmed", None)  # The text itself may have been confirmed.
    added["expiresAt"] = ("expiresAt" in existing and repeat.get("expiresAt")) or None
    if existing["kind"] == "note":
        added["kind"] = repeat["kind"]
    added["tags"] = existing["tags"] + repeat["tags"]
    added["links"] = repeat.get("links", []) + existing.get("links", [])
    return normalize(existing | added)
