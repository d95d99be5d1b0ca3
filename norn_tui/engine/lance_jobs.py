"""What the LanceDB process does: each function here is handed to `LanceProcess.submit`."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from norn_tui import files, paths
from norn_tui.db import PATIENT, rebuilding_if_damaged
from norn_tui.engine.embedder import passages_of, text_hash
from norn_tui.engine.embedding import Embedding, Floats
from norn_tui.engine.settings import copy_file, table_folder
from norn_tui.engine.vector_copy import VectorCopy
from norn_tui.store.feed import ChangeFeed, Cursor, Text
from norn_tui.store.view import View

if TYPE_CHECKING:
    from norn_tui.engine.vector_store import Passage, VectorStore

_PAGE = 200


class Receipt(NamedTuple):
    """What an update left, kept in a file so that a table can be found current without loading LanceDB."""

    cursor: Cursor = Cursor()
    left_out: int = 0  # Rows of the view up to there that had no vectors on disk.
    has_index: bool = False
    files: str = ""

    @classmethod
    def read(cls, folder: Path) -> "Receipt":
        """Return the receipt of a table's folder, or an empty one if the folder has changed since."""
        with suppress(OSError, ValueError, TypeError):
            cursor, left_out, has_index, signature = orjson.loads(folder.with_suffix(".json").read_bytes())
            if signature == _signature(folder):
                return cls(Cursor(*cursor), left_out, has_index, signature)
        return cls()


def update_table(view_folder: Path, model_key: str, width: int, cursor: Cursor, *, indexed: bool) -> None:
    """Make a view's table hold the vectors of its memories and no others. All up to `cursor` are embedded."""
    view, copy = View(view_folder), VectorCopy(copy_file(view_folder, model_key))
    store = _store(folder := table_folder(view_folder, model_key))

    def update() -> int:
        stored, embedded = store.revisions(width), copy.passage_counts()
        rows = _revisions(view.feed)
        # Rows that were changed by hand are made anew as well.
        wrong = {
            key for key, count in stored.items() if key not in rows or embedded.get(rows[key], count) != count
        }
        store.retire(sorted(wrong))
        absent = [row for key, row in rows.items() if key not in stored or key in wrong]
        store.add(_passages(view.feed, copy, [row for row in absent if row in embedded]), width)
        store.tidy(indexed=indexed)
        return sum(row <= cursor.added and row not in embedded for row in absent)

    def update_with_receipt() -> None:
        if view.feed.cursor().includes(cursor) and copy.belongs_to(cursor.generation, width):
            receipt = Receipt(cursor, rebuilding_if_damaged(update, store), indexed, _signature(folder))
            folder.with_suffix(".json").write_bytes(orjson.dumps(receipt, default=list))

    if view.database.path.exists():
        with _locked(folder):
            rebuilding_if_damaged(update_with_receipt, copy.database)


def find_embeddings(folders: list[Path], hashes: set[str], width: int) -> dict[str, Embedding]:
    """Return the embeddings that any of these tables has for passages with these hashes."""
    found: dict[str, Embedding] = {}
    for folder in folders:
        if lacking := hashes - found.keys():
            with suppress(Exception):  # A table that cannot be read is mended by its next update.
                stored = _store(folder).find(lacking)
                found |= {key: each for key, each in stored.items() if len(each.vector) == 2 * width}
    return found


def nearest_ids(folder: Path, vector: Floats, count: int) -> list[str]:
    return _store(folder).nearest(vector, count)


def purge_table(view_folder: Path, folder: Path, ids: list[str], hashes: set[str]) -> None:
    """Erase each revision of these memories or with these passages, unless the view still has it."""
    store, feed = _store(folder), View(view_folder).feed

    def erase() -> None:
        revisions = store.revisions_with(ids, hashes)
        if revisions and (gone := revisions - _revisions(feed).keys()):
            store.erase(gone)

    with _locked(folder):
        rebuilding_if_damaged(erase, store)


@lru_cache(maxsize=8)
def _store(folder: Path) -> "VectorStore":
    from norn_tui.engine.vector_store import VectorStore

    return VectorStore(folder)


def _locked(folder: Path) -> AbstractContextManager[None]:
    paths.private_dir(folder.parent)
    return files.locked(folder.with_suffix(".lock"), PATIENT)


def _revisions(feed: ChangeFeed) -> dict[int, int]:
    """Return the view's rows by their revisions."""
    return {_revision(text): text.row for text in feed.texts(feed.rows_added(Cursor()))}


def _revision(text: Text) -> int:
    digest = hashlib.blake2b(
        f"{text.id} {text.scope} {text_hash(*text.wording)}".encode(), digest_size=8
    ).digest()
    return int.from_bytes(digest) >> 1


def _passages(feed: ChangeFeed, copy: VectorCopy, rows: list[int]) -> Iterator["Passage"]:
    from norn_tui.engine.vector_store import Passage

    remaining = iter(rows)
    while page := list(islice(remaining, _PAGE)):
        for text in list(feed.texts(page)):
            revision = _revision(text)
            # A row that has just left the copy has no passages.
            pairs = zip(passages_of(text.wording), copy.passages(text.row), strict=False)
            for place, (passage, embedding) in enumerate(pairs):
                yield Passage(
                    text.id, text.scope, revision, place, passage.text, embedding, text.title, text.cue
                )


def _signature(folder: Path) -> str:
    """Return a value that differs once a file in the folder has come, gone or been written to."""
    found = ((path, path.stat()) for path in sorted(folder.rglob("*.*")) if path.is_file())
    listing = [(path.name, status.st_size, status.st_mtime_ns) for path, status in found]
    return hashlib.blake2b(orjson.dumps(listing), digest_size=8).hexdigest()
