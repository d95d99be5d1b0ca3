"""The store of one checkout's vectors for one model: a LanceDB folder with two tables.

`memories` has a row for each passage of each memory that the checkout has now. `retired` has the rows that
have left it, without their text, so that a memory that comes back with a branch is not embedded again.
"""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import lancedb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.index import IvfRq

from norn_tui import paths
from norn_tui.engine.embedder import text_hash
from norn_tui.engine.embedding import Embedding, Floats
from norn_tui.engine.settings import TABLE
from norn_tui.model.wording import Wording

_RETIRED = "retired"
_BATCH_ROWS = 1024
_FRAGMENT_ROWS = 8192
_FILTER_VALUES = 5000
_MOST_SMALL_FRAGMENTS = 16
_MOST_UNINDEXED = 1000
_PARTITIONS, _PROBES = 256, 64


class Passage(NamedTuple):
    """A row of `memories`."""

    memory_id: str
    scope: str
    revision: int  # Differs for each id, scope and wording.
    passage: int
    text: str
    embedding: Embedding
    title: str = ""
    cue: str = ""


class VectorStore:
    """It runs only in the LanceDB process, where the caller keeps other writers out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._draft = folder.with_suffix(".draft")

    def revisions(self, width: int) -> Counter[int]:
        """Count the passages of each revision that `memories` holds. Makes the table if there is none."""
        if TABLE not in self._names():
            lancedb.connect(paths.private_dir(self._folder)).create_table(TABLE, schema=_schema(width))
        if not self._open(TABLE).schema.equals(_schema(width)):
            raise ValueError("The table has other columns.")
        return Counter(self._read(TABLE, ["revision"]).read_all()["revision"].to_pylist())

    def add(self, passages: Iterable[Passage], width: int) -> None:
        fragment: list[Passage] = []
        for passage in passages:
            if len(fragment) >= _FRAGMENT_ROWS and passage.passage == 0:
                self._append(fragment, width)
                fragment = []
            fragment.append(passage)
        if fragment:
            self._append(fragment, width)

    def retire(self, revisions: list[int]) -> None:
        """Move the passages of these revisions from `memories` to `retired`."""
        table = self._open(TABLE)
        columns = [name for name in table.schema.names if name not in Wording._fields]
        for start in range(0, len(revisions), _FILTER_VALUES):
            where = _among("revision", revisions[start : start + _FILTER_VALUES])
            new = where
            if _RETIRED in self._names():
                if known := self._values(_RETIRED, "revision", where):
                    new = f"{where} AND NOT {_among('revision', known)}"
                self._open(_RETIRED).add(self._read(TABLE, columns, new))
            else:
                lancedb.connect(self._folder).create_table(_RETIRED, self._read(TABLE, columns, new))
            table.delete(where)

    def find(self, hashes: Collection[str]) -> dict[str, Embedding]:
        """Return the embeddings that either table has for these hashes of passages."""
        found: dict[str, Embedding] = {}
        columns = ["text_hash", "vector", "token_ids", "token_signs"]
        for name in self._names():
            for batch in self._read(name, columns, _among("text_hash", hashes)):
                keys, vectors, ids, signs = batch.columns
                values = vectors.flatten().to_numpy().reshape(-1, vectors.type.list_size)
                embeddings = map(Embedding, map(bytes, values), ids.to_pylist(), signs.to_pylist())
                found.update(zip(keys.to_pylist(), embeddings, strict=True))
        return found

    def nearest(self, vector: Floats, count: int) -> list[str]:
        """Return the memory ids of about the `count` closest passages, if there is an index."""
        if self._indexed is None:
            return []
        search = self._indexed.search(vector).distance_type("dot").nprobes(_PROBES).limit(count)
        return list(search.select(["memory_id", "_distance"]).to_arrow()["memory_id"].to_pylist())

    def tidy(self, *, indexed: bool) -> None:
        """Merge small writes and drop old versions, once there are many. With `indexed`, keep an index."""
        for name in self._names():
            table = self._open(name)
            indices = table.list_indices()
            lagging = any(
                table.index_stats(each.name).num_unindexed_rows > _MOST_UNINDEXED for each in indices
            )
            if lagging or len(table.list_versions()) > _MOST_SMALL_FRAGMENTS:
                options = {
                    "target_rows_per_fragment": _FRAGMENT_ROWS,
                    "batch_size": _BATCH_ROWS,
                    "num_threads": 1,
                }
                table.optimize(
                    cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options
                )
            if indexed and name == TABLE and not indices:
                config = IvfRq(distance_type="dot", num_partitions=_PARTITIONS, sample_rate=32)
                table.create_index("vector", config=config)

    def revisions_with(self, ids: Collection[str], hashes: Collection[str]) -> set[int]:
        """Return the revisions, in either table, of these memories or with any of these passages."""
        where = f"{_among('memory_id', ids)} OR {_among('text_hash', hashes)}"
        return {each for name in self._names() for each in self._values(name, "revision", where)}

    def erase(self, revisions: Collection[int]) -> None:
        """Leave no trace of these revisions, and keep all other rows.

        LanceDB's own delete only hides a row, and notes its filter in a log. So the other rows are copied
        to new tables, which have no old versions.
        """
        shutil.rmtree(self._draft, ignore_errors=True)
        draft = lancedb.connect(paths.private_dir(self._draft))
        for name in self._names():
            schema = self._open(name).schema
            table = draft.create_table(name, schema=schema)
            for rows in _fragments(self._read(name, schema.names)):
                is_erased = pc.is_in(rows["revision"], pa.array(revisions, pa.int64()))
                table.add(rows.filter(pc.invert(is_erased)))
        self.delete()
        self._draft.rename(self._folder)

    def follow_path(self) -> None:
        """Let go of the open table, so that the next search sees what is there now."""
        vars(self).pop("_indexed", None)

    def shows_damage(self, error: Exception) -> bool:
        """Take any of LanceDB's errors for damage: it has no one kind for a file that is cut or missing."""
        return isinstance(error, RuntimeError | ValueError | OSError | pa.ArrowException)

    def delete(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    @cached_property
    def _indexed(self) -> Any:
        table = self._open(TABLE)
        return table if table.list_indices() else None

    def _names(self) -> list[str]:
        return [name for name in (TABLE, _RETIRED) if (self._folder / f"{name}.lance").exists()]

    def _open(self, name: str) -> Any:
        """Open a table anew, as a handle that is kept goes stale."""
        return lancedb.connect(self._folder).open_table(name)

    def _read(self, name: str, columns: list[str], where: str = "true") -> Any:
        return self._open(name).search().where(where).select(columns).limit(None).to_batches(_BATCH_ROWS)

    def _values(self, name: str, column: str, where: str) -> set[Any]:
        return set(self._read(name, [column], where).read_all()[column].to_pylist())

    def _append(self, passages: list[Passage], width: int) -> None:
        ids, scopes, revisions, places, texts, embeddings, titles, cues = zip(*passages, strict=True)
        vectors, token_ids, token_signs = zip(*embeddings, strict=True)
        vector = pa.FixedSizeListArray.from_arrays(np.frombuffer(b"".join(vectors), np.float16), width)
        hashes = list(map(text_hash, texts, titles, cues))
        columns = [
            ids,
            scopes,
            places,
            texts,
            titles,
            cues,
            vector,
            hashes,
            revisions,
            token_ids,
            token_signs,
        ]
        self._open(TABLE).add(pa.table(columns, schema=_schema(width)))


def _schema(width: int) -> Any:
    return pa.schema(
        {
            "memory_id": pa.string(),
            "scope": pa.string(),
            "passage": pa.int32(),
            "text": pa.string(),
            "title": pa.string(),
            "cue": pa.string(),
            "vector": pa.list_(pa.float16(), width),
            "text_hash": pa.string(),
            "revision": pa.int64(),
            "token_ids": pa.binary(),
            "token_signs": pa.binary(),
        }
    )


def _among(column: str, values: Iterable[str | int]) -> str:
    """Return a filter for a column's values. A text stays text, whatever it holds."""
    listed = (
        f"{each:d}" if isinstance(each, int) else "'" + each.replace("'", "''") + "'" for each in values
    )
    return f"{column} IN ({', '.join(listed) or 'NULL'})"


def _fragments(batches: Iterable[Any]) -> Iterator[Any]:
    """Join small batches into tables that are each worth a write."""
    gathered = []
    for batch in batches:
        gathered.append(batch)
        if sum(map(len, gathered)) >= _FRAGMENT_ROWS:
            yield pa.Table.from_batches(gathered)
            gathered = []
    if gathered:
        yield pa.Table.from_batches(gathered)
