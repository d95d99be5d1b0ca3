"""A checkout's LanceDB table for one model: the only place on disk where its vectors are kept."""

import importlib
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from norn_tui.core import files, paths
from norn_tui.core.db import PATIENT
from norn_tui.core.engine.embedding import Embedded, Embedding, passages_of, revision_of, text_hash
from norn_tui.core.engine.model_files import TABLE, tables_dir
from norn_tui.core.store.feed import Cursor, Text
from norn_tui.core.store.view import View

FEW = 16  # So few memories are embedded sooner than they are looked up.
_FRAGMENT_ROWS, _BATCH_ROWS = 8192, 1024
_COMPACTION = {"target_rows_per_fragment": _FRAGMENT_ROWS, "batch_size": _BATCH_ROWS, "num_threads": 1}
_MOST_VERSIONS = 16
_PREVIOUS = "previous"  # The tag on the version before many memories left, as they do with a branch.


def load_lancedb() -> bool:
    """Import LanceDB, and tell whether it can run here. On an x86 CPU without AVX2 it would crash."""
    features = importlib.import_module("numpy._core._multiarray_umath").__cpu_features__
    with suppress(ImportError):
        return bool((features["AVX2"] or not features["SSE2"]) and importlib.import_module("lancedb"))
    return False


class Table:
    """It needs `load_lancedb`. Whoever writes holds `locked`."""

    def __init__(self, view_folder: Path, model_key: str, width: int) -> None:
        self._view_folder = view_folder
        self._folder = tables_dir(view_folder) / model_key
        self._width = width

    def locked(self) -> AbstractContextManager[None]:
        return _locked(self._view_folder)

    def find(self, texts: list[Text]) -> list[Embedded]:
        """Return those of the memories whose passages are all in some table of this model.

        The lookup is by the hash of a text that this checkout has, so it reveals nothing of another.
        """
        hashes = {text: [text_hash(*passage) for passage in passages_of(text.wording)] for text in texts}
        lacking, found, tables = set(chain(*hashes.values())), dict[str, Embedding](), self._every_table()
        while lacking and (table := next(tables, None)) is not None:
            with suppress(Exception):  # A table that cannot be read is mended by its next update.
                found.update(self._embeddings(table, lacking))
            lacking -= found.keys()
        complete = (text for text in texts if lacking.isdisjoint(hashes[text]))
        return [Embedded(text, revision_of(text), [found[key] for key in hashes[text]]) for text in complete]

    def update(self, memories: list[Embedded]) -> None:
        """Make the table hold these memories and no others. One that cannot be updated is made anew."""
        try:
            self._update(memories)
        except (RuntimeError, ValueError, OSError):  # LanceDB has no one error for a cut or missing file.
            shutil.rmtree(self._folder, ignore_errors=True)
            self._update(memories)

    def _update(self, memories: list[Embedded]) -> None:
        import pyarrow as pa

        schema = _schema(self._width)
        table = _connect(self._folder).create_table(TABLE, schema=schema, exist_ok=True)
        stored = Counter(_column(table, "revision"))
        # A revision with the wrong number of rows was changed by hand, and is written anew.
        right = {each.revision for each in memories if stored[each.revision] == len(each.passages)}
        wrong, absent = list(stored.keys() - right), [each for each in memories if each.revision not in right]
        if len(wrong) > FEW:
            set_tag = table.tags.update if _PREVIOUS in table.tags.list() else table.tags.create
            set_tag(_PREVIOUS, table.version)
        for start in range(0, len(wrong), _FRAGMENT_ROWS):
            listed = ", ".join(f"{revision:d}" for revision in wrong[start : start + _FRAGMENT_ROWS])
            table.delete(f"revision IN ({listed})")
        for start in range(0, len(absent), _FRAGMENT_ROWS):
            rows = chain(*map(_rows, absent[start : start + _FRAGMENT_ROWS]))
            table.add(pa.table(list(zip(*rows, strict=True)), schema=schema))
        if len(table.list_versions()) > _MOST_VERSIONS:
            table.optimize(
                cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=_COMPACTION
            )

    def _every_table(self) -> Iterator[Any]:
        """Open this checkout's table, then its project's others, then all; each also at its tag."""
        own, pattern = paths.original_of(self._view_folder) or self._view_folder, f"*{paths.CACHE_VERSION}/"
        for view in dict.fromkeys([own, *own.parent.glob(pattern), *own.parent.parent.glob(f"*/{pattern}")]):
            if (folder := tables_dir(view) / self._folder.name).is_dir():
                with suppress(Exception):  # It may be damaged, and most have no tag.
                    yield (table := _connect(folder).open_table(TABLE))
                    table.checkout(_PREVIOUS)
                    yield table

    def _embeddings(self, table: Any, hashes: set[str]) -> Iterator[tuple[str, Embedding]]:
        """Yield a table's embedding for each of these hashes. Its vectors are read only if it has any."""
        if not hashes.isdisjoint(_column(table, "text_hash")):
            for batch in _read(table, ["vector", "text_hash", "token_ids", "token_signs"]):
                vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), self._width)
                others = (column.to_pylist() for column in batch.columns[1:])
                for vector, key, ids, signs in zip(vectors, *others, strict=True):
                    if key in hashes:
                        yield key, Embedding(vector.copy(), ids, signs)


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


def _column(table: Any, name: str) -> list[Any]:
    return list(_read(table, [name]).read_all()[name].to_pylist())


def _rows(memory: Embedded) -> Iterator[tuple[object, ...]]:
    """Yield a row for each passage, in the order of the schema."""
    text, revision, embeddings = memory
    for number, passage in enumerate(passages_of(text.wording)):
        vector, token_ids, token_signs = embeddings[number]
        yield (
            text.id,
            text.scope,
            number,
            *passage,
            vector,
            text_hash(*passage),
            revision,
            token_ids,
            token_signs,
        )


def _schema(width: int) -> Any:
    import pyarrow as pa

    columns = {"memory_id": pa.string(), "scope": pa.string(), "passage": pa.int32()}
    columns |= dict.fromkeys(("text", "title", "cue"), pa.string())
    columns |= {"vector": pa.list_(pa.float16(), width), "text_hash": pa.string(), "revision": pa.int64()}
    return pa.schema(columns | {"token_ids": pa.binary(), "token_signs": pa.binary()})
