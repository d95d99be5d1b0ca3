"""The journal's tables, as numbered migrations. Never edit one that was released."""

import orjson

from norn_tui.core import clock
from norn_tui.core.db import Database
from norn_tui.core.store.doubts import Doubts, Kind

IS_FORGET = """instr(record, CAST('"forgotten":true' AS BLOB))"""

_VERSION_1 = """
CREATE TABLE origin AS
    SELECT hex(randomblob(8)) AS generation, strftime('%Y-%m-%dT%H:%M:%fZ') AS created;
CREATE TABLE personal (id TEXT PRIMARY KEY, record BLOB);
CREATE TABLE changes (
    id TEXT, checkout TEXT, branch TEXT, record BLOB, base BLOB, exported BLOB, PRIMARY KEY (id, checkout)
);
CREATE INDEX exported_changes ON changes (id) WHERE exported IS NOT NULL;
CREATE TABLE shared (id TEXT, updated TEXT, sha TEXT, record BLOB, PRIMARY KEY (id, updated));
CREATE TABLE trash (id TEXT PRIMARY KEY, record BLOB, scope TEXT, at TEXT, reason TEXT, hidden_by TEXT);
CREATE TABLE removals (id TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID;
CREATE TABLE steps (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, batch TEXT, at TEXT, action TEXT, agent TEXT,
    before BLOB, before_scope TEXT, after BLOB, after_scope TEXT, undoable INTEGER
);
CREATE INDEX steps_by_id ON steps (id);
CREATE INDEX steps_by_batch ON steps (batch);
CREATE TABLE touched (position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE);
"""

# Norn 0.2 added these to version 1. A journal of 0.1 lacks them, and its steps tell what was confirmed.
_OF_0_2 = f"""
CREATE INDEX IF NOT EXISTS shared_forgets ON shared (id) WHERE {IS_FORGET};
CREATE INDEX IF NOT EXISTS unshared_forgets ON changes (id) WHERE {IS_FORGET};
CREATE INDEX IF NOT EXISTS exports ON steps (batch, id) WHERE action = 'export';
CREATE TABLE IF NOT EXISTS batches (batch, conversation);
CREATE TABLE IF NOT EXISTS disputes (id, text, reason, at);
CREATE TABLE IF NOT EXISTS checks (id, at);
CREATE TABLE IF NOT EXISTS similar (id, other, place);
CREATE TABLE IF NOT EXISTS overruled (id, record, scope, agent, at);
CREATE TABLE IF NOT EXISTS confirmed AS
    SELECT DISTINCT id, text, '' AS batch FROM (
        SELECT *, json_extract(CAST(after AS TEXT), '$.content') AS text,
            json_extract(CAST(before AS TEXT), '$.content') AS earlier
        FROM steps WHERE agent = '' AND after IS NOT NULL
    ) WHERE action = 'confirm' OR (action IN ('remember', 'edit', 'settle') AND text IS NOT earlier);
"""
_NEW_IN_VERSION_2 = """
CREATE TABLE doubts (id TEXT, kind TEXT, data BLOB, at TEXT, made_by TEXT, ended_by TEXT);
CREATE INDEX doubts_by_id ON doubts (id);
CREATE INDEX open_doubts ON doubts (kind, data) WHERE ended_by = '';
ALTER TABLE steps ADD COLUMN conversation TEXT DEFAULT '';
UPDATE steps SET conversation = batches.conversation FROM batches WHERE batches.batch = steps.batch;
"""
# The writes of agents and imports that an unshared change holds, and that no person's decision followed.
_UNANSWERED = """
SELECT DISTINCT id, batch, at FROM steps JOIN changes USING (id)
WHERE (agent != '' OR action = 'import') AND action != 'export'
    AND at > coalesce(json_extract(CAST(base AS TEXT), '$.updatedAt'), '')
    AND NOT EXISTS (
        SELECT 1 FROM steps AS later WHERE later.id = steps.id AND later.number > steps.number
            AND later.agent = '' AND later.action IN ('accept', 'confirm', 'settle', 'move')
    )
"""
_OVERRULING = """
SELECT id, batch, steps.at FROM steps JOIN overruled USING (id)
WHERE overruled.at > ? AND steps.agent != '' AND action != 'export' AND number >= (
    SELECT max(number) FROM steps WHERE id = overruled.id AND before = record AND agent != ''
)
"""
# What a person's last export left out, and they have not touched since.
_LEFT_OUT = """
SELECT DISTINCT each.value FROM meta, json_each(CAST(meta.value AS TEXT), '$[1]') AS each
WHERE meta.key LIKE 'left out in %' AND NOT EXISTS (
    SELECT 1 FROM steps WHERE steps.id = each.value AND agent = '' AND action NOT IN ('undo', 'export')
        AND batch > json_extract(CAST(meta.value AS TEXT), '$[0]')
)
"""
# The private and global memories that agents have moved to the team, and that no person has answered.
_BROUGHT_IN = f"""
SELECT id, agent FROM ({_UNANSWERED}) JOIN steps USING (id, batch, at)
WHERE agent != '' AND before_scope != 'team' AND after_scope = 'team' GROUP BY id
"""
_GONE_IN_VERSION_2 = "batches disputes checks similar overruled confirmed ended_disputes ended_overruled"


def _to_version_2(database: Database) -> None:
    """Put what Review kept in eight tables into `doubts`, and store the state of each change."""
    database.execute_script(_OF_0_2 + _NEW_IN_VERSION_2)
    doubts, rows = Doubts(database), database.execute
    for key, text, batch in rows("SELECT id, text, batch FROM confirmed"):
        doubts.add(key, Kind.CONFIRMED, text, batch)
    for key, checksum, reason, at in rows("SELECT * FROM disputes"):
        doubts.add(key, Kind.DISPUTED, [checksum, reason], at=at)
    for key, at in rows("SELECT * FROM checks"):
        doubts.add(key, Kind.CHECKED, at=at)
    in_order = "SELECT * FROM similar ORDER BY place"
    for key, others in rows(f"SELECT id, json_group_array(other) FROM ({in_order}) GROUP BY id"):
        doubts.add(key, Kind.SIMILAR, orjson.loads(others))
    for key, batch, at in rows(_UNANSWERED):
        doubts.add(key, Kind.NEW, None, batch, at)
    for key, batch, at in rows(_OVERRULING, (clock.now(-30 * clock.DAY),)):  # Older ones had left Review.
        doubts.add(key, Kind.OVERRULED, None, batch, at)
    for (key,) in rows(_LEFT_OUT):
        doubts.add(key, Kind.HELD, "you left it out of an export")
    for key, agent in rows(_BROUGHT_IN):
        doubts.add(key, Kind.HELD, f"{agent} brought it into the team")
    database.execute("DELETE FROM meta WHERE key LIKE 'left out in %' OR key = 'assignment'")
    for table in _GONE_IN_VERSION_2.split():
        database.execute(f"DROP TABLE IF EXISTS {table}")


MIGRATIONS = (_VERSION_1, _to_version_2)
