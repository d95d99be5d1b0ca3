"""The engine's index of one view: it follows the view's changes, answers requests, and fills the table."""

import sys
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from pathlib import Path

from norn_tui.core import paths
from norn_tui.core.db import rebuilding_if_damaged
from norn_tui.core.engine import protocol
from norn_tui.core.engine.embedding import Model, labelled
from norn_tui.core.engine.models import rerank
from norn_tui.core.engine.protocol import Caller, IndexState, Reply
from norn_tui.core.engine.similarity import Matrix
from norn_tui.core.engine.table import FEW, Table, locked
from norn_tui.core.errors import EngineError
from norn_tui.core.model.record import Wording
from norn_tui.core.store.feed import Cursor, Text
from norn_tui.core.store.view import View

_PREPARED = 8  # How many recent results of the model are kept, for the requests that follow a `Prepare`.
_BATCH_CHARACTERS = 16_000  # So much is embedded in one go: about 0.1 s of work.
_SAVE_SECONDS = 5  # Each write is a version of the table, so changes are gathered for this long.
_MAX_PAIRS, _PAIRING_SECONDS = 5000, 0.1
_REBUILDING = "The checkout's cache is being made anew."


class ViewIndex:
    """Any thread may use it. Without a table, the vectors are in memory only."""

    def __init__(self, folder: Path, model: Model, table: Table | None) -> None:
        self._view = View(folder)
        self._model = model
        self._embed_query = lru_cache(_PREPARED)(model.query)
        self._embed_memories = lru_cache(_PREPARED)(model.embed_memories)
        self._table = table
        self._lock = threading.Lock()  # For the cursor, the matrix, and the rows that wait or were refused.
        self._cursor = Cursor()
        self._matrix = Matrix(model.width, model.floor)
        self._waiting: dict[int, Text] = {}
        self._refused: dict[int, Text] = {}
        self._embedded = 0  # For how many memories the model has run.
        self._saved, self._saved_at = self._stamp(), time.monotonic()
        self._save_fault = ""

    def backlog(self) -> int:
        return len(self._waiting)

    def state(self) -> IndexState:
        done, total = len(self._matrix.rows), len(self._matrix.rows) + len(self._waiting)
        return IndexState("ready" if self._cursor.generation and done == total else "indexing", done, total)

    def answer(self, request: protocol.Request, caller: Caller) -> Reply:
        match request:
            case protocol.Search(text):
                query = self._embed_query(text)
                return self._measure(lambda: self._matrix.search(query, request), caller)
            case protocol.Nearest(row):
                return self._measure(lambda: self._matrix.nearest(request), caller, first=row)
            case protocol.Rerank(reranker, text, texts):
                return Reply(IndexState("ready"), rerank(reranker, caller.model.models_dir, text, texts))
            case protocol.Pairs(threshold):
                return self._measure(lambda: self._pairs(threshold, wants_all=caller.wants_all), caller)
            case protocol.Complete():
                return self._complete(caller)
            case protocol.Follow(retry=True):
                with self._lock:
                    self._waiting, self._refused = self._waiting | self._refused, {}
            case protocol.Prepare([text], is_query=True):
                self._embed_query(text)
            case protocol.Prepare(wording):
                self._embed_memories((Wording(*wording),))
        return Reply(self.state(), self._embedded)

    def keep_up(self) -> bool:
        """Take in the view's changes, and write the table if that is due. False if the view is gone."""
        try:
            self._follow()
        except EngineError:
            return False
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save_changes()
        return True

    def embed_a_batch(self) -> None:
        batch, characters = [], 0
        with self._lock:
            for text in self._waiting.values():
                batch.append(text)
                if (characters := characters + len(text.content)) > _BATCH_CHARACTERS:
                    break
        self._embed(batch)

    def save_changes(self) -> None:
        if self._saved != self._stamp():
            self._save()

    def is_all_saved(self) -> bool:
        """Tell whether the table has every vector, so that the index could be loaded from it again."""
        takes_all = self._table is not None and not self._save_fault and not paths.encryption_file().exists()
        return takes_all and not self._waiting and self._saved == self._stamp()

    def _pairs(self, threshold: float, *, wants_all: bool) -> list[protocol.SimilarPair] | None:
        found, is_all = self._matrix.pairs(threshold, _PAIRING_SECONDS)
        return found[:_MAX_PAIRS] if is_all or not wants_all else None

    def _complete(self, caller: Caller) -> Reply:
        state, embedded = self._measure(lambda: self._embedded, caller)
        if embedded is not None:
            self._save()
        refusal = f"The model's server refused {len(self._refused)} of the memories." if self._refused else ""
        return Reply(state._replace(note=self._save_fault or refusal), embedded)

    def _measure(self, measure: Callable[[], object], caller: Caller, first: int = 0) -> Reply:
        """Measure, after embedding the new memories if they are few, or else only the row `first`."""
        if not self._cursor.includes(caller.cursor):
            self._follow()
        with self._lock:
            needed = list(islice(self._waiting.values(), FEW + 1))
            if is_behind := not _is_quick(needed):
                needed = [self._waiting[first]] if first in self._waiting else []
        if _is_quick(needed):
            self._embed(needed)
        with self._lock:
            if self._cursor.generation != caller.cursor.generation:
                raise EngineError(_REBUILDING)
            if is_behind:
                return Reply(self.state(), None if caller.wants_all else measure())
            return Reply(self.state()._replace(phase="ready"), measure())

    def _follow(self) -> None:
        """Take in the view's changes. The vectors of many new memories are first looked for in the tables."""

        def follow() -> None:
            self._require_view()
            delta = self._view.feed.since(self._cursor, sys.maxsize, sys.maxsize)
            if delta.reset:
                self._matrix = Matrix(self._model.width, self._model.floor)
                self._waiting, self._refused = {}, {}
            elif delta.removed:
                self._matrix.remove(delta.removed)
                for row in delta.removed:
                    self._waiting.pop(row, None)
                    self._refused.pop(row, None)
            if self._table and (delta.reset or len(delta.added) > FEW):
                for passages in self._table.find(delta.added):
                    self._matrix.add(passages)
            self._waiting |= {text.row: text for text in delta.added if text.row not in self._matrix.rows}
            self._cursor = delta.cursor

        with self._lock:
            rebuilding_if_damaged(follow, self._view.database)

    def _require_view(self) -> None:
        if not self._view.database.path.exists():  # Opening it would make it, and that is for its clients.
            raise EngineError(_REBUILDING)

    def _embed(self, texts: list[Text]) -> None:
        if not texts:
            return
        results, new = self._embed_memories(tuple(text.wording for text in texts)), []
        with self._lock:
            for text, passages in zip(texts, results, strict=True):
                if self._waiting.get(text.row) == text:  # Or it was embedded, or removed, meanwhile.
                    del self._waiting[text.row]
                    if all(passage.vector.any() for passage in passages):
                        new.append((text, passages))
                    else:
                        self._refused[text.row] = text
            if new:
                self._matrix.add(labelled(new))
            self._embedded += len(new)

    def _stamp(self) -> tuple[Cursor, int]:
        return self._cursor, len(self._matrix.rows)

    def _save(self) -> None:
        """Make the table hold the matrix's vectors and no others. With encryption, only shared texts'."""
        if self._table is None:
            return
        stamp, self._save_fault = self._stamp(), ""
        try:
            self._require_view()
            with locked(self._view.folder):  # First, so that a purge comes wholly before or after.
                self._follow()
                with self._lock:
                    rows = self._matrix.rows
                    kept = self._view.feed.shared_rows(rows) if paths.encryption_file().exists() else rows
                    stamp, passages = self._stamp(), self._matrix.passages(list(kept))
                self._table.update(passages, self._view.feed)
        except Exception as error:  # noqa: BLE001 - search goes on from memory, and an import reports it
            self._save_fault = f"The table of vectors is not up to date: {str(error)[:300]}"
        self._saved, self._saved_at = stamp, time.monotonic()


def _is_quick(texts: list[Text]) -> bool:
    """Tell whether a request can wait for these to be embedded."""
    return len(texts) <= FEW and sum(len(text.content) for text in texts) <= _BATCH_CHARACTERS
