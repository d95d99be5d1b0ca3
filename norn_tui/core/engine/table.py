"""A checkout's LanceDB table for one model: the only place on disk where its vectors are kept."""

import importlib
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from norn_tui.core import files, paths
from norn_tui.core.db import PATIENT
from norn_tui.core.engine.embedding import LABEL, Passages, label, passages_of, revision_of, text_hash
from norn_tui.core.engine.model_files import TABLE, tables_dir
from norn_tui.core.store.feed import ChangeFeed, Cursor, Text
from norn_tui.core.store.view import View

FEW = 16  # So few memories are embedded sooner than they are looked up.
_FRAGMENT_ROWS, _BATCH_ROWS = 8192, 1024
_COMPACTION = {"target_rows_per_fragment": _FRAGMENT_ROWS, "batch_size": _BATCH_ROWS, "num_threads": 1}
_MOST_VERSIONS = 16
_LABELLED = [
    "revision",
    "passage",
    "passages",
    "token_ids",
    "token_signs",
]  # The columns that a label has too.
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

    def find(self, texts: list[Text]) -> Iterator[Passages]:
        """Yield the passages of those memories that some table of this model has.

        The lookup is by the hash of a memory that this checkout has, so it reveals nothing of another.
        """
        lacking, tables = np.fromiter(map(label, texts), LABEL), self._every_table()
        while len(lacking) and (table := next(tables, None)) is not None:
            with suppress(Exception):  # A table that cannot be read is mended by its next update.
                if (is_there := np.isin(lacking["revision"], _revisions(table)[1])).any():
                    yield self._read_passages(table, lacking[is_there])
                    lacking = lacking[~is_there]

    def update(self, passages: Passages, feed: ChangeFeed) -> None:
        """Make the table hold these passages and no others. One that cannot be updated is made anew."""
        try:
            self._update(passages, feed)
        except (RuntimeError, ValueError, OSError):  # LanceDB has no one error for a cut or missing file.
            shutil.rmtree(self._folder, ignore_errors=True)
            self._update(passages, feed)

    def _update(self, passages: Passages, feed: ChangeFeed) -> None:
        import pyarrow as pa

        schema, (labels, vectors) = _schema(self._width), passages
        table = _connect(self._folder).create_table(TABLE, schema=schema, exist_ok=True)
        stored, complete = _revisions(table)
        wrong = stored[~(np.isin(stored, complete) & np.isin(stored, labels["revision"]))].tolist()
        if len(wrong) > FEW:
            set_tag = table.tags.update if _PREVIOUS in table.tags.list() else table.tags.create
            set_tag(_PREVIOUS, table.version)
        for start in range(0, len(wrong), _FRAGMENT_ROWS):
            listed = ", ".join(f"{revision:d}" for revision in wrong[start : start + _FRAGMENT_ROWS])
            table.delete(f"revision IN ({listed})")
        absent = np.flatnonzero(~np.isin(labels["revision"], complete))
        for start in range(0, len(absent), _FRAGMENT_ROWS):
            places = absent[start : start + _FRAGMENT_ROWS]
            if rows := list(_rows(Passages(labels[places], vectors[places].astype(np.float16)), feed)):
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

    def _read_passages(self, table: Any, memories: NDArray[np.void]) -> Passages:
        """Read the passages of memories that a table has in full, and complete their labels."""
        rows = _read(table, ["vector", *_LABELLED])
        revisions, order = rows["revision"].to_numpy(), memories["revision"].argsort()
        is_wanted = np.isin(revisions, memories["revision"])
        labels = memories[order[np.searchsorted(memories["revision"][order], revisions[is_wanted])]]
        for name in _LABELLED:
            labels[name] = rows[name].to_numpy()[is_wanted]
        vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(-1, self._width)
        return Passages(labels, vectors[is_wanted])


def scrub(view_folder: Path) -> None:
    """Leave nothing in a view's tables but the rows of the memories that it has now.

    LanceDB's own delete only hides a row. So those rows go into a new table, which has no old versions.
    """
    with locked(view_folder):
        for folder in list(tables_dir(view_folder).glob("*/")):
            kept = None
            with suppress(Exception):  # A table that cannot be read is only deleted, and later made anew.
                if load_lancedb():
                    feed, table = View(view_folder).feed, _connect(folder).open_table(TABLE)
                    live = [revision_of(text) for text in feed.texts(feed.rows_added(Cursor()))]
                    rows = _read(table, table.schema.names)
                    kept = rows.filter(np.isin(rows["revision"].to_numpy(), live))
            shutil.rmtree(folder)
            if kept is not None:
                _connect(folder).create_table(TABLE, kept, schema=kept.schema)


def locked(view_folder: Path) -> AbstractContextManager[None]:
    return files.locked(paths.private_dir(tables_dir(view_folder)) / "lock", PATIENT)


def _connect(folder: Path) -> Any:
    return importlib.import_module("lancedb").connect(folder)


def _read(table: Any, columns: list[str]) -> Any:
    return table.search().select(columns).limit(None).to_arrow()


def _revisions(table: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return a table's revisions, and those with the right number of rows: nobody has changed them."""
    rows = _read(table, ["revision", "passages"])
    stored, first, counts = np.unique(rows["revision"].to_numpy(), return_index=True, return_counts=True)
    return stored, stored[counts == rows["passages"].to_numpy()[first]]


def _rows(passages: Passages, feed: ChangeFeed) -> Iterator[tuple[object, ...]]:
    """Yield a row for each passage whose memory is still in the view, in the order of the schema."""
    texts = {
        text.row: (text, passages_of(text.wording)) for text in feed.texts(passages.labels["row"].tolist())
    }
    for (row, *labelled), vector in zip(
        passages.labels[["row", *_LABELLED]].tolist(), passages.vectors, strict=True
    ):
        if row in texts:
            text, wordings = texts[row]
            wording = wordings[labelled[_LABELLED.index("passage")]]
            yield text.id, text.scope, *wording, vector, text_hash(*wording), *labelled


def _schema(width: int) -> Any:
    import pyarrow as pa

    columns = dict.fromkeys(("memory_id", "scope", "text", "title", "cue"), pa.string())
    columns |= {"vector": pa.list_(pa.float16(), width), "text_hash": pa.string(), "revision": pa.int64()}
    columns |= {"passage": pa.int32(), "passages": pa.int32()}
    return pa.schema(columns | {"token_ids": pa.binary(), "token_signs": pa.binary()})
