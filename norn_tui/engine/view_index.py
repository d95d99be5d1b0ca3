"""The engine's index of one view: it follows the view's changes, answers requests, and fills the table."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from norn_tui import paths
from norn_tui.db import rebuilding_if_damaged
from norn_tui.engine.embedding import Embedder, Embedding, passages_of, text_hash
from norn_tui.engine.protocol import (
    Caller,
    Complete,
    Follow,
    IndexState,
    Nearest,
    Pairs,
    Prepare,
    Reply,
    Request,
    Search,
)
from norn_tui.engine.similarity import Matrix
from norn_tui.engine.table import FEW, Passage, Table, revision_of
from norn_tui.errors import EngineError
from norn_tui.store.feed import Cursor, Text
from norn_tui.store.view import View

_BATCH_CHARACTERS = 24_000
_URGENT_CHARACTERS = 8000  # So little is embedded before a request is answered: about 0.1 s of work.
_SAVE_SECONDS = 5  # Each write is a version of the table, so changes are gathered for this long.
_MAX_PAIRS, _PAIRING_SECONDS = 5000, 0.1
_REBUILDING = "The checkout's cache is being made anew."
_ALL = 2**62


class ViewIndex:
    """Any thread may use it. Without a table, the vectors are in memory only."""

    def __init__(self, folder: Path, embedder: Embedder, table: Table | None) -> None:
        self._view = View(folder)
        self._embedder = embedder
        self._table = table
        self._lock = threading.Lock()  # For the cursor, the matrix, and the rows that wait or were refused.
        self._cursor = Cursor()
        self._matrix = Matrix(embedder.model.width, embedder.model.floor)
        self._waiting: dict[int, Text] = {}
        self._refused: dict[int, Text] = {}
        self._embedded = 0  # For how many memories the model has run.
        self._saved, self._saved_at = self._stamp(), time.monotonic()
        self._save_fault = ""

    def backlog(self) -> int:
        return len(self._waiting)

    def state(self) -> IndexState:
        done, waiting = self._matrix.memories, len(self._waiting)
        return IndexState(
            "ready" if self._cursor.generation and not waiting else "indexing", done, done + waiting
        )

    def answer(self, request: Request, caller: Caller) -> Reply:
        match request:
            case Search():
                query = self._embedder.query(request.text)

                def search() -> object:
                    unembedded = [
                        row for row in request.boosted if row in self._waiting or row in self._refused
                    ]
                    return *self._matrix.search(query, request, self._view.feed.newest), unembedded

                return self._measure(search, caller, request.groups[0].without)
            case Nearest():
                vector = self._embedder.summary(request.wording)
                return self._measure(
                    lambda: self._matrix.nearest(vector, request), caller, request.rows.without
                )
            case Pairs():

                def pairs() -> object:
                    found, is_all = self._matrix.pairs(request.threshold, _PAIRING_SECONDS)
                    return found[:_MAX_PAIRS] if is_all or not caller.wants_all else None

                return self._measure(pairs, caller)
            case Complete():
                reply = self._measure(lambda: self._embedded, caller)
                if reply.result is not None:
                    self._save()
                    refused = f"The model's server refused {len(self._refused)} of the memories." * bool(
                        self._refused
                    )
                    reply = reply._replace(state=reply.state._replace(note=self._save_fault or refused))
                return reply
            case Follow(retry=True):
                with self._lock:
                    self._waiting, self._refused = self._waiting | self._refused, {}
            case Prepare(is_query=True):
                self._embedder.query(request.wording.text)
            case Prepare():
                self._embedder.summary(request.wording)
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
        with self._lock:
            batch, characters = [], 0
            for text in self._waiting.values():
                batch.append(text)
                if (characters := characters + len(text.content)) > _BATCH_CHARACTERS:
                    break
        self._embed(batch, is_urgent=False)

    def save_changes(self) -> None:
        if self._saved != self._stamp():
            self._save()

    def is_all_saved(self) -> bool:
        """Tell whether the table has every vector, so that the index could be loaded from it again."""
        may_save = self._table and not self._save_fault and not paths.encryption_file().exists()
        return bool(may_save) and not self._waiting and self._saved == self._stamp()

    def _measure(self, measure: Callable[[], object], caller: Caller, without: Sequence[int] = ()) -> Reply:
        """Measure, after embedding the new memories if they are few; but not rows that are left out."""
        if not self._cursor.includes(caller.cursor):
            self._follow()
        with self._lock:
            needed = [self._waiting[row] for row in islice(self._waiting.keys() - without, FEW + 1)]
        if 0 < len(needed) <= FEW and sum(len(text.content) for text in needed) <= _URGENT_CHARACTERS:
            self._embed(needed, is_urgent=True)
            needed = []
        with self._lock:
            if self._cursor.generation != caller.cursor.generation:
                raise EngineError(_REBUILDING)
            if needed:
                return Reply(self.state(), None if caller.wants_all else measure())
            return Reply(self.state()._replace(phase="ready"), measure())

    def _follow(self) -> None:
        """Take in the view's changes. The vectors of many new memories are first looked for in the tables."""

        def follow() -> None:
            self._require_view()
            delta = self._view.feed.since(self._cursor, _ALL, _ALL)
            if delta.reset:
                self._matrix = Matrix(self._embedder.model.width, self._embedder.model.floor)
                self._waiting, self._refused = {}, {}
            elif delta.removed:
                self._matrix.remove(delta.removed)
                for row in delta.removed:
                    self._waiting.pop(row, None)
                    self._refused.pop(row, None)
            self._waiting.update((text.row, text) for text in delta.added)
            self._cursor = delta.cursor
            if self._table and (delta.reset or len(delta.added) > FEW):
                hashes = {
                    text: [text_hash(*each) for each in passages_of(text.wording)] for text in delta.added
                }
                found = self._table.find(set(chain(*hashes.values())), self._embedder.model.width)
                complete = (text for text, own in hashes.items() if all(key in found for key in own))
                self._add({text: [found[key] for key in hashes[text]] for text in complete})

        with self._lock:
            rebuilding_if_damaged(follow, self._view.database)

    def _require_view(self) -> None:
        if not self._view.database.path.exists():  # Opening it would make it, and that is for its clients.
            raise EngineError(_REBUILDING)

    def _embed(self, texts: list[Text], *, is_urgent: bool) -> None:
        passages = {text: passages_of(text.wording) for text in texts}
        embedded = self._embedder.embed(chain(*passages.values()), is_urgent=is_urgent)
        with self._lock:
            # Meanwhile another thread may have added a memory, or the view have lost it.
            new = {text: [embedded[each] for each in own] for text, own in passages.items()}
            new = {text: own for text, own in new.items() if self._waiting.get(text.row) == text}
            for text in [text for text, own in new.items() if not all(each.vector.any() for each in own)]:
                self._refused[text.row] = self._waiting.pop(text.row)
                del new[text]
            self._add(new)
            self._embedded += len(new)

    def _add(self, embedded: dict[Text, list[Embedding]]) -> None:
        self._matrix.add(
            [(text.row, revision_of(text), bool(text.cue), own) for text, own in embedded.items()]
        )
        for text in embedded:
            del self._waiting[text.row]

    def _stamp(self) -> tuple[Cursor, int]:
        return self._cursor, self._matrix.memories

    def _save(self) -> None:
        """Make the table hold the matrix's vectors and no others. With encryption, only shared texts'."""
        if (table := self._table) is None:
            return
        stamp, self._save_fault = self._stamp(), ""
        try:
            self._require_view()
            with table.locked():  # First, so that a purge comes wholly before or after.
                self._follow()
                with self._lock:
                    stamp, memories = self._stamp(), self._matrix.revisions()
                if paths.encryption_file().exists():
                    shared = self._view.feed.shared_rows(row for row, _, _ in memories)
                    memories = [each for each in memories if each[0] in shared]
                rebuilding_if_damaged(
                    lambda: table.update(memories, self._passages, self._embedder.model.width), table
                )
        except Exception as error:  # noqa: BLE001 - search goes on from memory, and an import reports it
            self._save_fault = f"The table of vectors is not up to date: {str(error)[:300]}"
        self._saved, self._saved_at = stamp, time.monotonic()

    def _passages(self, rows: list[int]) -> Iterator[Passage]:
        with self._lock:
            embeddings = self._matrix.embeddings(rows)
        for text in self._view.feed.texts(rows):
            if ((revision := revision_of(text)), 0) in embeddings:  # Or it has changed meanwhile.
                for place, passage in enumerate(passages_of(text.wording)):
                    yield Passage(
                        text.id, text.scope, place, *passage, revision, *embeddings[revision, place]
                    )
