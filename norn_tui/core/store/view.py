"""This checkout's memories, all scopes together, as a SQLite cache that answers without parsing the file."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

import orjson

from norn_tui.core import clock
from norn_tui.core.db import IN_LIST, Database, json_list
from norn_tui.core.errors import BusyError
from norn_tui.core.model.change import displaced_id
from norn_tui.core.model.duplicates import statement_key
from norn_tui.core.model.memory import MARKS, Filter, Risk, Scope
from norn_tui.core.model.record import HEADINGS, RELATIONS, Record, Wording
from norn_tui.core.store.feed import ChangeFeed
from norn_tui.core.store.homes import Home

T = TypeVar("T")

# A team memory is as in the file, or changed here, or added in another worktree.
Unshared = Literal["", "here", "elsewhere"]
SORTS = {
    "updated": "updated DESC, row DESC",
    "created": "created DESC, row DESC",
    "oldest": "updated, row",
    "kind": "kind, updated DESC",
    "text": "substr(content, 1, 60) COLLATE NOCASE",
}

_SCHEMA = """
CREATE TABLE generation AS SELECT hex(randomblob(8)) AS id;
CREATE TABLE memories (
    row INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, origin TEXT, scope TEXT, unshared TEXT, kind TEXT,
    created TEXT, updated TEXT, expires TEXT, statement INTEGER, labels TEXT,
    content TEXT, title TEXT, cue TEXT, record BLOB, risks BLOB, home TEXT, follows TEXT
);
CREATE INDEX by_origin ON memories (origin) WHERE origin != id;
CREATE INDEX by_update ON memories (updated, row, scope, kind, id);
CREATE INDEX by_statement ON memories (statement);
CREATE INDEX by_unshared ON memories (unshared) WHERE unshared != '';
CREATE INDEX by_expiry ON memories (expires) WHERE expires IS NOT NULL;
CREATE INDEX by_risk ON memories (row) WHERE risks IS NOT NULL;
CREATE TABLE facets (
    name TEXT, value TEXT COLLATE NOCASE, row INTEGER, PRIMARY KEY (name, value, row)
) WITHOUT ROWID;
CREATE TABLE removed (position INTEGER PRIMARY KEY, row INTEGER);
CREATE TABLE blanks ( -- Filled by search/contradictions.
    row INTEGER, position TEXT, key INTEGER, filling TEXT, shown TEXT, subject INTEGER, PRIMARY KEY (row, key)
) WITHOUT ROWID;
CREATE INDEX by_blank ON blanks (key, position, filling);
CREATE TABLE file (id TEXT PRIMARY KEY, record BLOB);
CREATE TABLE others (
    id TEXT, home TEXT, follows TEXT, record BLOB, unshared INTEGER, PRIMARY KEY (home, follows, id)
);
CREATE INDEX others_by_id ON others (id);
CREATE INDEX by_own ON memories (row) WHERE home IS NULL;
"""
_ENTRY = "record, scope, unshared, iif(origin = id, '', origin), row, risks, home, follows"
_MARKS = (*MARKS, "revived", "disputed", "overrides")


class Entry(NamedTuple):
    record: Record
    scope: Scope
    unshared: Unshared = ""
    origin: str = ""  # If two texts have one id, that id. This entry is then shown under a derived one.
    row: int = 0  # Its number in this view. A new text gets a new one.
    risks: tuple[Risk, ...] = ()  # Its risky texts that this user has not confirmed.
    home: Home | None = None  # Where it comes from, if it is not this project's to change.

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def file_id(self) -> str:
        """Its id in memory.json. That differs from `id` where a personal memory has the same."""
        return self.origin if self.origin and self.id == displaced_id(self.origin) else self.id


class View:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder / "view.db", _SCHEMA)
        self.feed = ChangeFeed(self.database)

    def entries(self, rows: Iterable[int]) -> list[Entry]:
        """Return the entries in the order given, without those that have gone."""
        if not (rows := list(rows)):
            return []
        found = {entry.row: entry for entry in self._select(f"row {IN_LIST}", json_list(rows))}
        return [found[row] for row in rows if row in found]

    def by_ids(self, ids: Iterable[str]) -> list[Entry]:
        return self._select(f"id {IN_LIST}", json_list(ids)) if (ids := list(ids)) else []

    def get(self, memory_id: str) -> Entry | None:
        return next(iter(self._select("id = ?", memory_id)), None)

    def starting_with(self, prefix: str) -> list[Entry]:
        return self._select("id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 50", prefix)

    def split_from(self, origins: Iterable[str]) -> list[Entry]:
        return self._select(f"origin != id AND origin {IN_LIST}", json_list(origins))

    def same_statement(self, content: str, scope: Scope) -> list[Entry]:
        """Return the candidates for being a duplicate of `content`."""
        return self._select(
            "statement = ? AND scope = ? AND +home IS NULL ORDER BY row", statement_key(content), scope
        )

    def has_personal(self, content: str) -> bool:
        """Tell whether a private or global memory says the same."""
        return bool(self._select("statement = ? AND scope != 'team' LIMIT 1", statement_key(content)))

    def rows(self, *filters: Filter, among: Iterable[int] | None = None, sort: str = "") -> list[int]:
        """Return the rows that pass every filter, apart from its flags and files."""
        where, parameters = _conditions(filters, among)
        order = f"ORDER BY {SORTS[sort]}" if sort else ""
        return self._rows(f"SELECT row FROM memories WHERE {where} {order}", *parameters)

    def ids_of(self, rows: Iterable[int]) -> dict[int, str]:
        sql = f"SELECT row, id FROM memories WHERE row {IN_LIST}"
        return dict(self.database.execute(sql, (json_list(rows),)))

    def every_id(self) -> list[str]:
        """Return the ids of all that the view was made from, the file's stubs included."""
        return self.database.column("SELECT origin FROM memories") + self.file_ids()

    def all_entries(self, *filters: Filter) -> list[Entry]:
        with self.database.transaction(write=False):
            return self.entries(self.rows(*filters))

    def own_rows(self) -> list[int]:
        return self._rows("SELECT row FROM memories WHERE home IS NULL")

    def values_of(self, facet: str) -> list[str]:
        return self.database.column("SELECT DISTINCT value FROM facets WHERE name = ?", (facet,))

    def unshared_rows(self) -> list[int]:
        return self.database.column("SELECT row FROM memories WHERE unshared != ''")

    def waiting_rows(self) -> list[int]:
        return self.database.column("SELECT row FROM memories WHERE risks IS NOT NULL")

    def expired_rows(self, now: str) -> list[int]:
        return self.database.column("SELECT row FROM memories WHERE expires <= ?", (now,))

    def rows_older(self, kind: str, date: str) -> list[int]:
        return self.database.column("SELECT row FROM memories WHERE updated < ? AND kind = ?", (date, kind))

    def rows_between(self, start: str, end: str) -> list[int]:
        """Return the rows that were written or last changed in a period, the newest first."""
        sql = """SELECT row FROM memories
                 WHERE updated >= ?1 AND (updated < ?2 OR created >= ?1 AND created < ?2)
                 ORDER BY updated DESC, id"""
        return self.database.column(sql, (start, end))

    def linked_paths(self) -> list[tuple[str, int]]:
        """Return each linked path with each row that links to it."""
        return self.database.execute("SELECT value, row FROM facets WHERE name = 'path'").fetchall()

    def rows_with(self, facet: str, values: Iterable[str] | None = None) -> list[int]:
        """Return the rows with any of these values for a facet, or with the facet at all."""
        if values is None:
            return self._rows("SELECT DISTINCT row FROM facets WHERE name = ?", facet)
        sql = f"SELECT DISTINCT row FROM facets WHERE name = ? AND value {IN_LIST}"
        return self._rows(sql, facet, json_list(values))

    def stamps(self, facet: str, values: Iterable[str] | None = None) -> dict[str, str]:
        """Return each of a facet's values, or of these, with a stamp that changes when its rows do."""
        among, listed = ("", []) if values is None else (f"AND value {IN_LIST}", [json_list(values)])
        sql = f"SELECT value, count(*) || ':' || sum(row) FROM facets WHERE name = ? {among}"
        return dict(self.database.execute(f"{sql} GROUP BY value COLLATE BINARY", [facet, *listed]))

    def counts(self, name: str, *filters: Filter, among: Iterable[int] | None = None) -> dict[str, int]:
        """Count the memories by scope, kind or a facet's value, most first."""
        where, parameters = _conditions(filters, among)
        if name in ("scope", "kind"):
            sql = f"SELECT {name}, count(*) FROM memories WHERE {where}"
        else:
            passing = f"AND +row IN (SELECT row FROM memories WHERE {where})" if parameters else ""
            sql = f"SELECT value, count(*) FROM facets WHERE name = ? {passing}"
            parameters.insert(0, name)
        return dict(self.database.execute(f"{sql} GROUP BY 1 ORDER BY 2 DESC, 1", parameters))

    def in_file(self, ids: Iterable[str] | None = None) -> dict[str, Record]:
        """Return these records, or all, as memory.json has them, stubs included."""
        return {key: orjson.loads(record) for key, record in self.database.select("id, record", "file", ids)}

    def stubs(self) -> list[Record]:
        """Return what memory.json has of forgotten memories."""
        sql = """SELECT record FROM file WHERE instr(record, CAST('"content":"","forgotten":true' AS BLOB))"""
        return [*map(orjson.loads, self.database.column(sql))]

    def file_ids(self) -> list[str]:
        return self.database.column("SELECT id FROM file")

    def memo(self, name: str, stamp: object, compute: Callable[[], T]) -> T:
        """Return what `compute` gave the last time that `stamp` was the same, in any process.

        Both are stored as JSON, so `compute` returns only lists, dicts, texts and numbers. After
        None, it runs again.
        """
        key = orjson.dumps(stamp).decode()
        known, value = self.cached(name) or (None, None)
        if known != key or value is None:
            self.cache(name, [key, value := compute()])
        return cast(T, value)

    def cached(self, name: str) -> Any:
        """Return an answer that `cache` has kept, or None."""
        return self.database.get(name)

    def cache(self, name: str, value: object) -> None:
        """Keep an answer that was slow to work out, unless another process is writing."""
        with suppress(BusyError), self.database.transaction(patience=0):
            self.database.set(name, value)

    def rival_replacements(self) -> list[tuple[int, int]]:
        """Return the pairs of rows that replace the same memory."""
        sql = """SELECT DISTINCT one.row, other.row
                 FROM facets AS one JOIN facets AS other USING (name, value)
                 WHERE name = 'replaces' AND one.row < other.row"""
        return self.database.execute(sql).fetchall()

    def packed_file(self) -> set[bytes]:
        """Return the file's records as last read, for `memory_file.parse` to recognise."""
        return set(self.database.column("SELECT record FROM file"))

    def mirror_file(self, records: dict[str, Record]) -> list[str]:
        """Take in the file's records, and return the ids that differ from last time."""
        known = dict(self.database.execute("SELECT id, record FROM file"))
        changed = [
            (memory_id, packed)
            for memory_id, record in records.items()
            if (packed := orjson.dumps(record)) != known.pop(memory_id, None)
        ]
        self.database.execute(f"DELETE FROM file WHERE id {IN_LIST}", (json_list(known),))
        self.database.execute_many("REPLACE INTO file VALUES (?, ?)", changed)
        return [row[0] for row in changed] + list(known)

    def mirror_other(self, home: Home, records: list[tuple[Record, bool]]) -> list[str]:
        """Take in another file's records, each with whether it is unshared. Returns the ids that differ."""
        execute, own = self.database.execute, "FROM others WHERE home = ? AND follows = ?"
        known = set(execute(f"SELECT id, home, follows, record, unshared {own}", home))
        now = {(record["id"], *home, orjson.dumps(record), unshared) for record, unshared in records}
        execute(f"DELETE {own} AND id {IN_LIST}", (*home, json_list(row[0] for row in known - now)))
        self.database.execute_many("INSERT INTO others VALUES (?, ?, ?, ?, ?)", now - known)
        return sorted({row[0] for row in known ^ now})

    def in_others(self, ids: Iterable[str]) -> list[Entry]:
        """Return what other files have under these ids, whether this view shows it or not."""
        return [
            Entry(orjson.loads(record), "team", "elsewhere" if unshared else "", home=Home(*home))
            for record, unshared, *home in self.database.select(
                "record, unshared, home, follows", "others", ids
            )
        ]

    def mirrored_homes(self) -> set[Home]:
        return set(map(Home._make, self.database.execute("SELECT DISTINCT home, follows FROM others")))

    def other_homes(self) -> dict[str, Home]:
        """Return the home of each id in the other files, stubs included."""
        return {key: Home(*home) for key, *home in self.database.select("id, home, follows", "others")}

    def replaced_others(self) -> list[tuple[str, Home, Home | None]]:
        """Return each id of another file that a memory replaces, with its home and that memory's."""
        sql = """SELECT others.id, others.home, others.follows, memories.home, memories.follows
                 FROM facets CROSS JOIN others ON others.id = value CROSS JOIN memories USING (row)
                 WHERE name = 'replaces'"""
        return [(row[0], Home(*row[1:3]), _home(*row[3:])) for row in self.database.execute(sql)]

    def overrides(self) -> list[Entry]:
        """Return the memories that override a followed one."""
        return self.entries(self.rows_with("mark", ["overrides"]))

    def followed_successors(self, ids: Iterable[str]) -> list[str]:
        """Return the ids of the followed memories that have replaced one of these at their source."""
        sql = f"""SELECT others.id FROM others, json_each(CAST(record AS TEXT), '$.replaces')
                  WHERE follows != '' AND instr(record, CAST('"replaces"' AS BLOB)) AND value {IN_LIST}"""
        return self.database.column(sql, (json_list(ids),)) if (ids := list(ids)) else []

    def update(self, ids: Iterable[str], entries: Iterable[Entry]) -> None:
        """Make `entries` all that the view holds for these ids."""
        ids = list(ids)
        old = {entry.id: entry for entry in self.by_ids(ids) + self.split_from(ids)}
        for entry in entries:
            before = old.pop(entry.id, None) or (self.get(entry.id) if entry.origin else None)
            if before is None or before._replace(row=0) != entry:
                self._put(entry, before)
        for gone in old.values():
            self._remove(gone)

    def erase(self, ids: list[str]) -> None:
        """Leave no trace of these memories, and have the next call read the file again."""
        with self.database.transaction():
            self.update(ids, [])
            for table in ("file", "others"):
                self.database.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", (json_list(ids),))
            self.database.execute("DELETE FROM meta")
            self.database.execute("DELETE FROM blanks")  # How far they had been filled was in `meta`.
        self.database.scrub()

    def _put(self, entry: Entry, before: Entry | None) -> None:
        record = entry.record
        same_text = before is not None and _searched(before) == _searched(entry)
        if before:
            self._remove(before, announce=not same_text)
        row = self.database.execute(
            "INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                before.row if before and same_text else None,
                record["id"],
                entry.origin or record["id"],
                entry.scope,
                entry.unshared,
                record["kind"],
                record["createdAt"],
                record["updatedAt"],
                record.get("expiresAt"),
                statement_key(record["content"]),
                _labels(entry),
                *Wording.of(record),
                orjson.dumps(record),
                orjson.dumps([*map(tuple, entry.risks)]) if entry.risks else None,
                *(entry.home or (None, None)),
            ),
        ).lastrowid
        facets = [(*pair, row) for pair in _facets(entry)]
        self.database.execute_many("REPLACE INTO facets VALUES (?, ?, ?)", facets)

    def _remove(self, entry: Entry, *, announce: bool = True) -> None:
        self.database.execute("DELETE FROM memories WHERE row = ?", (entry.row,))
        facets = [(*pair, entry.row) for pair in _facets(entry)]
        self.database.execute_many("DELETE FROM facets WHERE name = ? AND value = ? AND row = ?", facets)
        if announce:
            self.database.execute("DELETE FROM blanks WHERE row = ?", (entry.row,))
            self.database.execute("INSERT INTO removed (row) VALUES (?)", (entry.row,))

    def _rows(self, sql: str, *parameters: object) -> list[int]:
        # As one value: sqlite3 gives up the GIL for every row, which is slow beside a busy thread.
        return list(
            orjson.loads(self.database.value(f"SELECT json_group_array(row) FROM ({sql})", parameters))
        )

    def _select(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self.database.execute(f"SELECT {_ENTRY} FROM memories WHERE {condition}", parameters)
        return [
            Entry._make((orjson.loads(record), *rest, _risks(risks), _home(home, follows)))
            for record, *rest, risks, home, follows in rows
        ]


def _home(folder: str | None, follows: str | None) -> Home | None:
    return None if folder is None else Home(folder, follows or "")


def _risks(packed: bytes | None) -> tuple[Risk, ...]:
    return tuple(map(Risk._make, orjson.loads(packed))) if packed else ()


def _searched(entry: Entry) -> tuple[Wording, str, Scope, Home | None]:
    return Wording.of(entry.record), _labels(entry), entry.scope, entry.home


def _labels(entry: Entry) -> str:
    record = entry.record
    linked = (link.get(key) or "" for link in record.get("links", ()) for key in ("path", "symbol"))
    return " ".join(filter(None, (*record["tags"], record.get("project"), *(entry.home or ()), *linked)))


def _facets(entry: Entry) -> list[tuple[str, str]]:
    record, home = entry.record, entry.home
    pairs = [("tag", tag) for tag in record["tags"]]
    pairs += [("trigger", trigger) for trigger in record.get("triggers", ())]
    pairs += [("by", record[key]) for key in ("author", "agent") if key in record]
    pairs += [(key, record[key]) for key in ("project", "source", "branch") if key in record]
    pairs += [("mark", key) for key in _MARKS if key in record]
    pairs += [] if HEADINGS.keys() <= record.keys() else [("mark", "untitled")]
    links = record.get("links", ())
    pairs += [
        ("path", link["path"]) for link in links if not (home and link["path"].startswith(f"{home.follows}:"))
    ]
    pairs += [("symbol", link["symbol"].split(".")[-1]) for link in links if "symbol" in link]
    pairs += [(key, other) for key in RELATIONS if key in record for other in record[key]]
    if home:  # Its documents, and its lack of a title, are its own project's business.
        pairs = [pair for pair in pairs if pair[0] != "source" and pair != ("mark", "untitled")]
        pairs = [pair for pair in pairs if not (home.follows and pair == ("mark", "disputed"))]  # Likewise.
        pairs += [("home", home.folder), *([("follows", home.follows)] if home.follows else [])]
    return pairs


def _conditions(filters: Iterable[Filter], among: Iterable[int] | None) -> tuple[str, list[object]]:
    conditions = ["1" if among is None else f"row {IN_LIST}"]
    parameters: list[object] = [] if among is None else [json_list(among)]
    for where in filters:
        for column, values in (("scope", where.scopes), ("kind", where.kinds)):
            if values:
                conditions.append(f"{column} {IN_LIST}")
                parameters.append(json_list(value.lower() for value in values))
        if where.since:
            conditions.append("updated >= ?")
            parameters.append(clock.parse_since(where.since))
        facets = [("tag", where.any_tags), ("project", where.projects), ("by", where.authors)]
        for name, values in facets + [("tag", (tag,)) for tag in where.tags]:
            if values:
                conditions.append(f"row IN (SELECT row FROM facets WHERE name = ? AND value {IN_LIST})")
                parameters += [name, json_list(values)]
    return " AND ".join(conditions), parameters
