"""A checkout's LanceDB table for one model: the only place on disk where its vectors are kept."""

import hashlib
import importlib
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from norn_tui import files, paths
from norn_tui.db import PATIENT
from norn_tui.engine.embedding import Embedding, Floats, text_hash
from norn_tui.engine.model_files import TABLE, tables_dir
from norn_tui.store.feed import Cursor, Text
from norn_tui.store.view import View

FEW = 16  # So few memories are embedded sooner than they are looked up.
_FRAGMENT_ROWS, _BATCH_ROWS = 8192, 1024
_FILTER_VALUES = 5000
_MOST_VERSIONS = 16
_PREVIOUS = "previous"  # The tag on the version before many memories left, as they do with a branch.


class Passage(NamedTuple):
    """A row of the table, but for its `text_hash`."""

    memory_id: str
    scope: str
    passage: int
    text: str
    title: str
    cue: str
    revision: int
    vector: Floats
    token_ids: bytes
    token_signs: bytes


def load_lancedb() -> bool:
    """Import LanceDB, and tell whether it can run here. On an x86 CPU without AVX2 it would crash."""
    features = importlib.import_module("numpy._core._multiarray_umath").__cpu_features__
    with suppress(ImportError):
        return bool((features["AVX2"] or not features["SSE2"]) and importlib.import_module("lancedb"))
    return False


def revision_of(text: Text) -> int:
    """Return a number that differs for each id, scope and wording."""
    whole = "\0".join((text.id, text.scope, text.content, text.title, text.cue))
    return int.from_bytes(hashlib.blake2b(whole.encode(), digest_size=8).digest()) >> 1


class Table:
    """It needs `load_lancedb`. Whoever writes holds `locked`."""

    def __init__(self, view_folder: Path, model_key: str) -> None:
        self._view_folder = view_folder
        self._folder = tables_dir(view_folder) / model_key

    def locked(self) -> AbstractContextManager[None]:
        return _locked(self._view_folder)

    def find(self, hashes: set[str], width: int) -> dict[str, Embedding]:
        """Look passages up in this checkout's table, then in its project's other ones, then in all.

        The lookup is by the hash of a text that this checkout has, so it reveals nothing of another.
        """
        found: dict[str, Embedding] = {}
        own, pattern = paths.original_of(self._view_folder) or self._view_folder, f"*{paths.CACHE_VERSION}/"
        for view in dict.fromkeys([own, *own.parent.glob(pattern), *own.parent.parent.glob(f"*/{pattern}")]):
            if len(found) < len(hashes) and (folder := tables_dir(view) / self._folder.name).is_dir():
                with suppress(Exception):  # A table that cannot be read is mended by its next update.
                    table = _connect(folder).open_table(TABLE)
                    found.update(_embeddings(table, hashes - found.keys(), width))
                    if len(found) < len(hashes) and _PREVIOUS in table.tags.list():
                        table.checkout(_PREVIOUS)
                        found.update(_embeddings(table, hashes - found.keys(), width))
        return found

    def update(
        self,
        memories: list[tuple[int, int, int]],
        passages: Callable[[list[int]], Iterable[Passage]],
        width: int,
    ) -> None:
        """Make the table hold these memories, each a row, a revision and a number of passages; no others."""
        table = _connect(self._folder).create_table(TABLE, schema=_schema(width), exist_ok=True)
        stored = Counter(_read(table, ["revision"]).read_all()["revision"].to_pylist())
        # A revision with the wrong number of rows was changed by hand, and is written anew.
        right = {revision for _, revision, count in memories if stored[revision] == count}
        wrong = [revision for revision in stored if revision not in right]
        if len(wrong) > FEW:
            (table.tags.update if _PREVIOUS in table.tags.list() else table.tags.create)(
                _PREVIOUS, table.version
            )
        for start in range(0, len(wrong), _FILTER_VALUES):
            table.delete(
                f"revision IN ({', '.join(f'{each:d}' for each in wrong[start : start + _FILTER_VALUES])})"
            )
        absent = [row for row, revision, _ in memories if revision not in right]
        for start in range(0, len(absent), _FRAGMENT_ROWS):
            if fragment := list(passages(absent[start : start + _FRAGMENT_ROWS])):
                table.add(_as_arrow(fragment, width))
        if len(table.list_versions()) > _MOST_VERSIONS:
            options = {
                "target_rows_per_fragment": _FRAGMENT_ROWS,
                "batch_size": _BATCH_ROWS,
                "num_threads": 1,
            }
            table.optimize(
                cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options
            )

    def follow_path(self) -> None:
        """Do nothing, as the table is opened anew for each use."""

    def shows_damage(self, error: Exception) -> bool:
        """Take any of LanceDB's errors for damage: it has no one kind for a file that is cut or missing."""
        return isinstance(error, RuntimeError | ValueError | OSError)

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def scrub(view_folder: Path) -> None:
    """Leave nothing in a view's tables but the rows of the memories that it has now.

    LanceDB's own delete only hides a row. So those rows go into a new table, which has no old versions.
    """
    with _locked(view_folder):
        for folder in list(tables_dir(view_folder).glob("*/")):
            kept = None
            with suppress(Exception):  # A table that cannot be read is only deleted, and later made anew.
                if load_lancedb():
                    feed, table = View(view_folder).feed, _connect(folder).open_table(TABLE)
                    live = [revision_of(text) for text in feed.texts(feed.rows_added(Cursor()))]
                    rows = _read(table, table.schema.names).read_all()
                    kept = rows.filter(np.isin(rows["revision"].to_numpy(), live))
            shutil.rmtree(folder)
            if kept is not None:
                _connect(folder).create_table(TABLE, kept, schema=kept.schema)


def _locked(view_folder: Path) -> AbstractContextManager[None]:
    return files.locked(paths.private_dir(tables_dir(view_folder)) / "lock", PATIENT)


def _connect(folder: Path) -> Any:
    return importlib.import_module("lancedb").connect(folder)


def _read(table: Any, columns: list[str]) -> Any:
    return table.search().select(columns).limit(None).to_batches(_BATCH_ROWS)


def _embeddings(table: Any, hashes: set[str], width: int) -> Iterator[tuple[str, Embedding]]:
    """Yield the embedding that a table has for each of these hashes. Vectors are read only if it has any."""
    if hashes.isdisjoint(_read(table, ["text_hash"]).read_all()["text_hash"].to_pylist()):
        return
    for batch in _read(table, ["text_hash", "vector", "token_ids", "token_signs"]):
        keys, vectors, ids, signs = batch.columns
        floats = vectors.flatten().to_numpy().reshape(len(keys), width)
        rows = zip(
            keys.to_pylist(),
            map(Embedding, floats.astype(np.float32), ids.to_pylist(), signs.to_pylist()),
            strict=True,
        )
        yield from (row for row in rows if row[0] in hashes)


def _as_arrow(passages: list[Passage], width: int) -> Any:
    import pyarrow as pa

    columns: dict[str, Any] = dict(zip(Passage._fields, zip(*passages, strict=True), strict=True))
    columns["vector"] = pa.FixedSizeListArray.from_arrays(
        np.concatenate(columns["vector"], dtype=np.float16), width
    )
    columns["text_hash"] = [text_hash(each.text, each.title, each.cue) for each in passages]
    return pa.table(columns, schema=_schema(width))


def _schema(width: int) -> Any:
    import pyarrow as pa

    columns = {"memory_id": pa.string(), "scope": pa.string(), "passage": pa.int32()}
    columns |= dict.fromkeys(("text", "title", "cue"), pa.string())
    columns |= {"vector": pa.list_(pa.float16(), width), "text_hash": pa.string(), "revision": pa.int64()}
    return pa.schema(columns | {"token_ids": pa.binary(), "token_signs": pa.binary()})
