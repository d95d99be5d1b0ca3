"""The engine's work for one view: answering requests about it, and embedding its memories meanwhile."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from itertools import chain

from norn_tui.engine import similarity
from norn_tui.engine.embedder import Embedder, passages_of, text_hash
from norn_tui.engine.embedding import unpack
from norn_tui.engine.protocol import (
    Caller,
    Compare,
    Follow,
    IndexState,
    Nearest,
    Pairs,
    Reply,
    Search,
    failure,
)
from norn_tui.engine.view_index import REBUILDING, ViewIndex, first_texts
from norn_tui.engine.view_table import ViewTable

_BATCH_CHARACTERS = 24_000
_LOOKUP_CHARACTERS = 400_000  # Each look-up scans the tables, so it is for many batches.
_FEW = 16  # So few texts are embedded sooner than they are looked up, and are worth any query's wait.
_SETTLE_SECONDS = 0.1
_POLL_SECONDS = 0.02
_MAX_PAIRS = 5000
_PAIRING_SECONDS = 0.1


class ViewWorker:
    def __init__(self, view: ViewIndex, table: ViewTable, embedder: Embedder, wake: threading.Event) -> None:
        self.asked_at = time.monotonic()
        self._view = view
        self._table = table
        self._embedder = embedder
        self._floor = embedder.model.floor
        self._wake = wake
        self._embedded = 0  # For how many memories the model has run.
        self._is_bulk = False  # Look each text up before it is embedded, and update the table right after.
        self._job: Iterator[None] | None = None
        self._error: Exception | None = None  # It halts the background work until a caller has heard of it.

    def exists(self) -> bool:
        return self._view.exists()

    def backlog(self) -> int:
        return 0 if self._error else len(self._view.waiting)

    def state(self) -> IndexState:
        done, waiting = len(self._view.passage_counts), len(self._view.waiting)
        is_ready = self._view.cursor.generation and not waiting
        return IndexState("ready" if is_ready else "indexing", done, done + waiting)

    def search(self, request: Search, caller: Caller) -> Reply[object]:
        query = self._embedder.query(request.text)
        measure = partial(similarity.search, self._view, query, request, self._floor, self._table.shortlist)
        return self._when_settled(measure, caller, request.rows.without)

    def nearest(self, request: Nearest, caller: Caller) -> Reply[object]:
        vector = unpack([self._embedder.summary(request.wording).vector])[0]
        measure = partial(similarity.nearest, self._view, vector, request, self._floor, self._table.shortlist)
        return self._when_settled(measure, caller, request.rows.without)

    def pairs(self, request: Pairs, caller: Caller) -> Reply[object]:
        def measure() -> list[tuple[int, int, float]] | None:
            floor = self._floor
            finder = self._view.pair_finder(floor + request.threshold * (1 - floor))
            if not finder.advance(_PAIRING_SECONDS) and caller.wants_all:
                return None
            found = finder.pairs()[:_MAX_PAIRS]
            return [(one, other, min((cosine - floor) / (1 - floor), 1)) for one, other, cosine in found]

        return self._when_settled(measure, caller)

    def compare(self, request: Compare, caller: Caller) -> Reply[object]:
        return self._when_settled(partial(similarity.compare, self._view, request, self._floor), caller)

    def follow(self, request: Follow) -> Reply[object]:
        self._error = None
        if request.for_import:
            self._is_bulk = True
            self._table.look_again()
        self._wake.set()
        return Reply(self.state(), self._embedded)

    def complete(self, caller: Caller) -> Reply[object]:
        view, table = self._view, self._table

        def answer() -> Reply[object]:
            if view.unwritten_rows():
                view.check_copy()
            # Memories that others write meanwhile do not keep the caller waiting.
            cursor = caller.cursor if view.cursor.includes(caller.cursor) else view.cursor
            if not view.waiting and (table.is_current(cursor) or not table.can_update()):
                return Reply(self.state()._replace(note=table.fault), self._embedded)
            self._is_bulk = True
            self._wake.set()
            return Reply(self.state()._replace(phase="indexing"))

        self._raise_error()
        return view.when_current(answer)

    def keep_up(self, *, is_quiet: bool) -> None:
        """Take in the view's changes. Update its table after a bulk of work, or in a quiet spell."""
        view, table = self._view, self._table

        def work() -> None:
            self._is_bulk |= len(view.waiting) > _FEW
            is_due = not table.is_current(view.cursor) and (self._is_bulk or is_quiet)
            if is_due or table.has_index():
                table.load_lancedb()
            if not view.waiting:
                self._is_bulk = False
                if is_due:
                    table.update()

        if not self._error:
            with self._keeping_error():
                view.when_current(work)

    def embed_a_batch(self) -> None:
        self._job = self._job or self._embed_waiting()
        with self._keeping_error():
            if next(self._job, "done"):
                self._job = None

    def _embed_waiting(self) -> Iterator[None]:
        """Embed the next texts that wait, pausing after each batch so that other views get their turn."""
        view = self._view
        cursor, texts = view.when_current(lambda: (view.cursor, view.next_texts(_LOOKUP_CHARACTERS)))
        passages = {text.row: passages_of(text.wording) for text in texts}
        known = self._embedder.recent(chain(*passages.values()))
        if self._is_bulk or len(texts) > _FEW:
            unknown = {text_hash(*each): each for each in chain(*passages.values()) if each not in known}
            if lookup := self._table.find(set(unknown)):
                while not wait([lookup], _POLL_SECONDS).done:
                    yield
                if not lookup.exception():
                    known |= {unknown[key]: embedding for key, embedding in lookup.result().items()}
        while batch := first_texts((text for text in texts if text.row in view.waiting), _BATCH_CHARACTERS):
            texts = [text for text in texts if text.row > batch[-1].row]
            needed = [[each for each in passages[text.row] if each not in known] for text in batch]
            known |= self._embedder.embed(list(dict.fromkeys(chain(*needed))))
            self._embedded += sum(map(bool, needed))
            embedded = {text.row: [known[each] for each in passages[text.row]] for text in batch}
            view.when_current(partial(view.add, cursor.generation, embedded))
            if texts:
                yield

    def _when_settled(
        self, measure: Callable[[], object], caller: Caller, without: Sequence[int] = ()
    ) -> Reply[object]:
        """Measure, after a moment's wait for a few new memories; but not for rows that are left out."""
        view, left_out = self._view, set(without)

        def answer() -> Reply[object]:
            if view.waiting:
                self._wake.set()
                if len(view.waiting) <= _FEW:
                    view.lock.wait_for(lambda: view.waiting.keys() <= left_out, _SETTLE_SECONDS)
            if view.cursor.generation != caller.cursor.generation:
                return failure(REBUILDING)
            if view.waiting.keys() <= left_out:
                return Reply(self.state()._replace(phase="ready"), measure())
            return Reply(self.state(), None if caller.wants_all else measure())

        self._raise_error()
        return view.when_current(answer)

    def _raise_error(self) -> None:
        if error := self._error:
            self._error = None
            raise error

    @contextmanager
    def _keeping_error(self) -> Iterator[None]:
        try:
            yield
        except ConnectionError:  # The model's server is down, for every view.
            raise
        except Exception as error:  # noqa: BLE001 - one view's fault is for its own callers only
            self._error = error
