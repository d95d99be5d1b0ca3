"""Spare copies of the journals in git's folder, for containers that keep the checkout and lose the home.

The journal in the home stays the one that is read, and outlives a deleted clone. Rows are copied memory by
memory, so containers that share a checkout add to one spare, and a write costs the same at any size.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import orjson

from norn_tui.core import files, paths
from norn_tui.core.db import IN_LIST, Database, json_list
from norn_tui.core.store.journal import Journal

_CONTAINER_VARIABLES = ("REMOTE_CONTAINERS", "DEVCONTAINER", "CODESPACES", "DEVPOD", "GITPOD_WORKSPACE_ID")
_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io")
_LIST = "spares"  # In a journal's folder: one path a line.


def attach(journal: Journal, parent: Path) -> None:
    """Keep a spare under `parent` from now on, if the home may be thrown away or has just been."""
    folder = parent / journal.folder.name
    is_lost = folder.exists() and not journal.database.path.exists()
    if (is_lost or _may_outlive_home(parent)) and folder not in (known := folders(journal)):
        salt = folder / paths.encryption_file().name
        if salt.exists() and not paths.encryption_file().exists():
            files.replace(paths.encryption_file(), salt.read_bytes(), 0o600)
        with suppress(OSError):  # A clone that is mounted read-only gets none.
            paths.private_dir(folder)
        listed = b"\n".join(map(os.fsencode, [*known, folder]))
        files.replace(paths.private_dir(journal.folder) / _LIST, listed, 0o600)


def folders(journal: Journal) -> list[Path]:
    """Return the folders of a journal's spares, in the clones that still exist."""
    try:
        listed = (journal.folder / _LIST).read_bytes().split(b"\n")
    except FileNotFoundError:
        return []
    return [folder for line in listed if (folder := Path(os.fsdecode(line))).is_dir()]


def update(journal: Journal, spare: Journal, patience: float) -> None:
    """Give a spare what the journal has written. When they first meet, the journal takes what it lacks."""
    generation, count = journal.position()
    key = f"copied {generation}"
    if spare.database.get(key) == count:
        return
    with spare.database.transaction(patience=patience):
        if (copied := spare.database.get(key)) is None or copied > journal.position()[1]:
            copied = 0
            _restore(journal, spare, patience)
            keep_salt(spare.folder)
        with journal.database.transaction(write=False):
            _copy_rows(journal, spare, journal.touched_since(copied), "REPLACE")
            spare.database.set(key, journal.position()[1])


def keep_salt(folder: Path) -> None:
    """Put beside an encrypted spare what the passphrase needs to open it, or remove that from a plain one."""
    salt = paths.encryption_file()
    if salt.exists():
        files.replace(folder / salt.name, salt.read_bytes(), 0o600)
    else:
        (folder / salt.name).unlink(missing_ok=True)


def _may_outlive_home(folder: Path) -> bool:
    if any(map(os.environ.get, _CONTAINER_VARIABLES)):
        return True
    in_container = any(Path(file).exists() for file in _CONTAINER_FILES)
    return in_container and files.mount_of(folder) != files.mount_of(paths.data_dir())


def _restore(journal: Journal, spare: Journal, patience: float) -> None:
    with journal.database.transaction(patience=patience):
        ours = _last_writes(journal)
        newer = [key for key, batch in _last_writes(spare).items() if key not in ours or batch > ours[key]]
        _copy_rows(spare, journal, newer, "INSERT OR IGNORE")


def _last_writes(journal: Journal) -> dict[str, str]:
    """Return the batch that last wrote each memory. A purge counts as later than any."""
    sql = """SELECT id, coalesce((SELECT '~' FROM removals WHERE id = touched.id AND reason = 'purged'),
                                 (SELECT max(batch) FROM steps WHERE id = touched.id), '')
             FROM touched"""
    return dict(journal.database.execute(sql))


def _copy_rows(source: Journal, target: Journal, ids: Collection[str], insert: str) -> None:
    """Replace all that `target` has about these memories, and `insert` what is about no memory."""
    for table, columns in _tables(source.database).items():
        names = ", ".join(f'"{name}"' for name in columns)
        if is_by_id := "id" in columns:
            target.database.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", [json_list(ids)])
        rows = source.database.select(names, table, ids if is_by_id else None)
        values = ", ".join("?" * len(columns))
        target.database.execute_many(f"{insert} INTO {table} ({names}) VALUES ({values})", rows)
    target.database.execute_many("REPLACE INTO touched (id) VALUES (?)", [(key,) for key in ids])


def _tables(database: Database) -> dict[str, list[str]]:
    """Return each table's columns, without the row numbers that each file gives out for itself."""
    sql = """SELECT tables.name, json_group_array(columns.name)
             FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
             WHERE tables.type = 'table' AND tables.name NOT IN ('origin', 'touched', 'sqlite_sequence')
                 AND NOT (columns.pk AND columns.type = 'INTEGER') GROUP BY 1"""
    return {table: orjson.loads(columns) for table, columns in database.execute(sql)}
