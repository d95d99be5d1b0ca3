"""The durable store of everything that is not in memory.json. Each project has one, and so has the user."""

import sqlite3
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from norn_tui.core import clock, files
from norn_tui.core.db import IN_LIST, Database, is_damage, json_list
from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import succeeds, text_mark
from norn_tui.core.model.memory import Scope
from norn_tui.core.model.merge import unknown_base
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.store.doubts import Doubts
from norn_tui.core.store.journal_versions import IS_FORGET, MIGRATIONS
from norn_tui.core.store.steps import Steps

TRASH_DAYS = 30

_HISTORY = ("steps", "doubts")


class Removal(StrEnum):
    """Why a memory is in the trash."""

    FORGOTTEN = "forgotten"
    REPLACED = "replaced"
    DROPPED = "dropped"  # In Review.
    UNDONE = "undone"
    RETIRED = "retired"  # Its document no longer has it.
    MOVED = "moved"  # Only until its new scope has it on disk.
    PURGED = "purged"  # Only in `removals`: no text is left.


class Trashed(NamedTuple):
    record: Record
    scope: Scope
    at: str
    reason: Removal
    # The memory of another scope that replaced it: it is hidden here, and untouched for others.
    hidden_by: str = ""

    @property
    def id(self) -> str:
        return str(self.record["id"])


class DocumentRead(NamedTuple):
    """What a document held when this clone last imported it, in the keys of its texts."""

    seen: Sequence[str] = ()
    left: Sequence[str] = ()  # By a person's choice.
    is_left: bool = False  # As a whole.
    deleted: Sequence[str] = ()  # Forgotten or corrected memories whose section has since gone.


class Seeding(NamedTuple):
    """How far seeding has come, in the keys of clues."""

    covered: Sequence[str] = ()
    found: Sequence[str] = ()  # By the last run. They are covered once memories come of it.


class ReviewsGiven(NamedTuple):
    """The review comments that seeding has handed out: all before a time, and those with these keys."""

    since: str = ""
    keys: Sequence[str] = ()


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder / "journal.db", *MIGRATIONS, durable=True)
        self.steps = Steps(self.database)
        self.doubts = Doubts(self.database)

    def position(self) -> list[Any]:
        """Return a value that changes with every write: [generation, count]."""
        sql = """SELECT generation, (SELECT coalesce(max(position), 0) FROM touched), user_version
                 FROM origin, pragma_user_version"""
        generation, count, version = self.database.execute(sql).fetchone()
        self.database.require_known(version)
        return [generation, count]

    def created(self) -> str:
        return str(self.database.value("SELECT created FROM origin"))

    def count_local(self) -> int:
        return sum(self.database.value(f"SELECT count(*) FROM {table}") for table in ("personal", "changes"))

    def touched_since(self, count: int) -> list[str]:
        return self.database.column("SELECT id FROM touched WHERE position > ? ORDER BY position", (count,))

    def personal(self, ids: Iterable[str] | None = None) -> dict[str, Record]:
        return {key: orjson.loads(text) for key, text in self.database.select("id, record", "personal", ids)}

    def put_personal(self, record: Record) -> None:
        self._put("personal", record["id"], orjson.dumps(record))

    def changes(self, ids: Iterable[str] | None = None) -> list[Change]:
        return self._changes("true") if ids is None else self._changes(f"id {IN_LIST}", json_list(ids))

    def edits(self) -> list[Change]:
        """Return the changes to memories that a file had."""
        return self._changes("base IS NOT NULL")

    def forgets(self, ids: Iterable[str] | None = None) -> list[Change]:
        """Return the changes that forget a memory."""
        changes = self._changes(IS_FORGET) if ids is None else self.changes(ids)
        return [change for change in changes if not is_live(change.record)]

    def changes_outside(self, checkouts: Iterable[str]) -> list[Change]:
        return self._changes(f"checkout NOT {IN_LIST}", json_list(checkouts))

    def exported(self, limit: int = -1) -> list[Change]:
        """Return the changes that have been written to a file, and that no commit is known to hold."""
        return self._changes("exported IS NOT NULL LIMIT ?", limit)

    def put_change(self, change: Change) -> None:
        records = (each and orjson.dumps(each) for each in (change.record, change.base, change.exported))
        self._put("changes", change.id, change.checkout, change.branch, *records)

    def drop_change(self, change: Change) -> None:
        sql = "DELETE FROM changes WHERE id = ? AND checkout = ?"
        self.database.execute(sql, (change.id, change.checkout))
        self.touch(change.id)

    def documents(self) -> dict[str, DocumentRead]:
        return {source: DocumentRead(*each) for source, each in self.database.get("documents", {}).items()}

    def note_documents(self, documents: dict[str, DocumentRead]) -> None:
        self.database.set("documents", {source: tuple(each) for source, each in documents.items()})

    def seeding(self) -> Seeding:
        return Seeding(*self.database.get("seeding", ())[:2])

    def note_seeding(self, seeding: Seeding) -> None:
        with self.database.transaction():
            self.database.set("seeding", tuple(seeding))

    def reviews_given(self) -> ReviewsGiven:
        return ReviewsGiven(*self.database.get("reviews", ()))

    def note_reviews_given(self, given: ReviewsGiven) -> None:
        with self.database.transaction():
            self.database.set("reviews", tuple(given))

    def committed_ids(self) -> list[str]:
        return self.database.column("SELECT DISTINCT id FROM shared")

    def committed(self, ids: Iterable[str] | None = None) -> list[tuple[str, Record]]:
        """Return our copies of committed texts and forgets, each with its commit if that is known."""
        return [
            (sha, orjson.loads(record)) for sha, record in self.database.select("sha, record", "shared", ids)
        ]

    def committed_except(self, packed: Container[bytes]) -> list[tuple[str, Record]]:
        rows = self.database.select("sha, record", "shared")
        return [(sha, orjson.loads(record)) for sha, record in rows if record not in packed]

    def committed_forgets(self, ids: Iterable[str] | None = None) -> list[tuple[str, Record]]:
        if ids is None:
            ids = self.database.column(f"SELECT id FROM shared WHERE {IS_FORGET}")
        return [(sha, record) for sha, record in self.committed(ids) if not is_live(record)]

    def keep_committed(self, record: Record, sha: str = "") -> None:
        """Keep a copy, in place of those that it follows from."""
        for _, earlier in self.committed([record["id"]]):
            if succeeds(record, earlier):
                self.drop_committed(earlier)
        # A merge can give two texts one date.
        version = f"{record['updatedAt']} {text_mark(record)}"
        self._put("shared", record["id"], version, sha, orjson.dumps(record))

    def drop_committed(self, record: Record) -> None:
        sql = "DELETE FROM shared WHERE id = ? AND record = ?"
        self.database.execute(sql, (record["id"], orjson.dumps(record)))

    def trash(self, ids: Iterable[str] | None = None) -> list[Trashed]:
        oldest = clock.now(-TRASH_DAYS * clock.DAY)
        rows = self.database.select("record, scope, at, reason, hidden_by", "trash", ids)
        found = (
            Trashed(orjson.loads(text), scope, at, Removal(why), by) for text, scope, at, why, by in rows
        )
        return [item for item in found if item.hidden_by or item.at > oldest]

    def put_trash(self, item: Trashed) -> None:
        self._put("trash", item.id, orjson.dumps(item.record), *item[1:])
        if item.reason != Removal.MOVED:
            self.note_removal(item.record["id"], item.reason)

    def removals(self, ids: Iterable[str]) -> dict[str, str]:
        """Return why each of these was removed. It outlasts the trash, so no import brings one back."""
        return dict(self.database.select("id, reason", "removals", ids))

    def note_removal(self, memory_id: str, reason: str) -> None:
        self._put("removals", memory_id, reason)

    def stop_hiding(self, replacer: str) -> None:
        for memory_id in self.database.column("SELECT id FROM trash WHERE hidden_by = ?", (replacer,)):
            self.delete(memory_id, "trash", "removals")

    def empty_old_trash(self, in_use: Callable[[list[str]], set[str]]) -> None:
        """Delete what has been in the trash too long, with its history, unless that is still `in_use`."""
        sql = "DELETE FROM trash WHERE at < ? AND hidden_by = '' RETURNING id"
        if old := self.database.column(sql, (clock.now(-TRASH_DAYS * clock.DAY),)):
            unused = json_list(set(old) - in_use(old))
            for table in _HISTORY:
                self.database.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", (unused,))

    def erase(self, texts: Mapping[str, Collection[str]], *, under_any_id: bool) -> None:
        """Leave no trace of these texts, given by the id of their memory. A change to another text stays.

        With `under_any_id`, also where a conflict or a move has left one in the history of another id.
        """
        with self.database.transaction():
            for memory_id, contents in texts.items():
                self.delete(memory_id, "trash", "shared", *_HISTORY)
                for change in self.changes([memory_id]):
                    if change.record["content"] in contents:
                        self.drop_change(change)
                    elif any(each and each["content"] in contents for each in (change.base, change.exported)):
                        base = change.base and unknown_base(memory_id)
                        self.put_change(change._replace(base=base, exported=None))
                for content in contents if under_any_id else ():
                    field, execute = [orjson.dumps({"content": content})[1:-1]], self.database.execute
                    execute("DELETE FROM steps WHERE instr(before, ?1) OR instr(after, ?1)", field)
                    execute("DELETE FROM shared WHERE instr(record, ?)", field)
                    execute("DELETE FROM doubts WHERE instr(data, ?)", [orjson.dumps(content)])

    def delete(self, memory_id: str, *tables: str) -> None:
        """Delete a memory from the named tables, or from all of them."""
        for table in tables or ("personal", "changes", "shared", "trash", *_HISTORY):
            if self.database.execute(f"DELETE FROM {table} WHERE id = ?", (memory_id,)).rowcount:
                self.touch(memory_id)

    def set_aside_if_damaged(self) -> Path | None:
        """Move a damaged journal out of the way, whole, and return where it went."""
        try:
            self.database.close()
            if self.database.value("PRAGMA quick_check(1)") == "ok":
                return None
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        aside = self.folder / f"damaged-{clock.now().replace(':', '-')}"
        aside.mkdir(mode=0o700)
        for file in filter(Path.exists, self.database.files()):
            files.when_free(partial(file.rename, aside / file.name))
        self.database.close()
        return aside

    def _changes(self, condition: str, *parameters: object) -> list[Change]:
        sql = f"SELECT checkout, branch, record, base, exported FROM changes WHERE {condition}"
        return [
            Change(checkout, branch, *(each and orjson.loads(each) for each in records))
            for checkout, branch, *records in self.database.execute(sql, parameters)
        ]

    def _put(self, table: str, memory_id: str, *values: object) -> None:
        self.database.execute(f"REPLACE INTO {table} VALUES (?{', ?' * len(values)})", (memory_id, *values))
        self.touch(memory_id)

    def touch(self, memory_id: str) -> None:
        """Have every view look at a memory again."""
        self.database.execute("REPLACE INTO touched (id) VALUES (?)", (memory_id,))
