"""The engine's picture of one view: which memories are embedded, their vectors, and which still wait."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from norn_tui.db import DamageError, rebuilding_if_damaged
from norn_tui.engine.embedding import Embedding, Floats, Integers, summary, unpack
from norn_tui.engine.matrix import Matrix
from norn_tui.engine.pairs import PairFinder
from norn_tui.engine.settings import copy_file
from norn_tui.engine.vector_copy import FIRST_PASSAGE, PART_BITS, SUMMARY, WHOLE, VectorCopy
from norn_tui.errors import EngineError
from norn_tui.language import terms
from norn_tui.store.feed import Cursor, Text
from norn_tui.store.view import View

T = TypeVar("T")
REBUILDING = "The checkout's cache is being made anew."
_TOKEN_BITS = 16
_SPARE_CAPACITY = 4096
_MOST_TEXTS = 3000


class ViewIndex:
    """Use it through `when_current`. With `encrypt`, only what comes of memory.json's texts is written."""

    def __init__(self, folder: Path, model_key: str, width: int, *, encrypt: bool) -> None:
        self.lock = threading.Condition()
        self.folder = folder
        self.model_key = model_key
        self._view = View(folder)
        self.feed = self._view.feed
        self._copy = VectorCopy(copy_file(folder, model_key))
        self.width = width
        self._encrypt = encrypt
        self._pair_finder: PairFinder | None = None
        self._empty(0)

    def exists(self) -> bool:
        return self._view.database.path.exists()

    def when_current(self, work: Callable[[], T]) -> T:
        """Take in the view's changes and do `work`, holding the lock. A damaged cache is made anew."""

        def attempt() -> T:
            if not self.exists():  # Opening it would make it, and that is for its clients to do.
                raise EngineError(REBUILDING)
            try:
                self._follow()
                return work()
            except Exception:
                self._empty(0)  # Memory and file may disagree now.
                raise

        # Damage that outlasts a new copy is in the view.
        with self.lock:
            return rebuilding_if_damaged(
                lambda: rebuilding_if_damaged(attempt, self._copy.database), self._view.database
            )

    def next_texts(self, characters: int) -> list[Text]:
        """Return the first texts that wait, as many as it takes to fill that many characters."""
        return first_texts(self.feed.texts(islice(self.waiting, _MOST_TEXTS)), characters)

    def add(self, generation: str, embedded: dict[int, list[Embedding]]) -> None:
        """Take in the passages of rows, unless they were removed meanwhile, or the view rebuilt."""
        rows = [row for row in embedded if row in self.waiting and generation == self.cursor.generation]
        on_disk = self.feed.shared_rows(rows) if self._encrypt else rows
        to_write: dict[int, Embedding] = {}
        for row in rows:
            if row in on_disk:
                to_write |= _by_slot(row, embedded[row])
            else:
                self._in_memory[row] = _by_slot(row, embedded[row])
                self._take_in(self._in_memory[row])
            del self.waiting[row]
        self._copy.add(to_write)
        self._take_in(to_write)
        self.lock.notify_all()

    def unwritten_rows(self) -> list[int]:
        """Return the rows that encryption keeps off the disk."""
        return list(self._in_memory)

    def check_copy(self) -> None:
        """Have the copy hold all that it may: it can have been replaced, and private memories shared."""
        if shared := self.feed.shared_rows(self._in_memory):
            self._remove(shared)
            self.waiting.update(dict.fromkeys(shared))
        if self._copy.count() != self._vector_count - sum(map(len, self._in_memory.values())):
            self._load()

    def signs(self, slots: list[int]) -> list[bytes]:
        found = self._copy.signs(slots)
        for slot in slots:
            if in_memory := self._in_memory.get(slot >> PART_BITS):
                found[slot] = in_memory[slot].token_signs
        if len(found) < len(slots):
            raise DamageError("The copy of the vectors was replaced.")
        return [found[slot] for slot in slots]

    def rarity(self, token_ids: Integers) -> Floats:
        holding = self._token_counts[token_ids].tolist()
        return np.array([terms.rarity(count, self._vector_count) for count in holding], np.float32)

    def pair_finder(self, threshold: float) -> PairFinder:
        if self._pair_finder is None or self._pair_finder.threshold != threshold:
            self._pair_finder = PairFinder(self.matrix, threshold)
        return self._pair_finder

    def _empty(self, capacity: int) -> None:
        self.cursor = Cursor()
        self.waiting: OrderedDict[int, None] = OrderedDict()
        self.passage_counts: dict[int, int] = {}  # For each row that is embedded.
        self.matrix = Matrix(self.width, capacity + _SPARE_CAPACITY)
        self._in_memory: dict[int, dict[int, Embedding]] = {}  # By row and slot.
        self._vector_count = 0
        self._token_counts = np.zeros(1 << _TOKEN_BITS, np.int64)
        self._pair_finder = None

    def _follow(self) -> None:
        with self._view.database.transaction(write=False):
            now = self.feed.cursor()
            if not (now.includes(self.cursor) and self._copy.belongs_to(now.generation, self.width)):
                self._load()
            elif now != self.cursor:
                seen, self.cursor = self.cursor, now
                self.waiting.update(dict.fromkeys(self.feed.rows_added(seen)))
                self._remove(self.feed.rows_removed(seen))

    def _load(self) -> None:
        """Read the copy. What it lacks waits to be embedded, and what the view lacks is removed."""
        with self._view.database.transaction(write=False):
            now, rows = self.feed.cursor(), self.feed.rows_added(Cursor())
        if not self._copy.belongs_to(now.generation, self.width):
            self._copy.start_over(now.generation, self.width)
        with self._copy.database.transaction(write=False):
            self._empty(self._copy.count())
            for page in self._copy.pages():
                self._take_in(page)
        self.cursor = now
        self.waiting.update((row, None) for row in rows if row not in self.passage_counts)
        self._drop(self.passage_counts.keys() - rows)

    def _take_in(self, embeddings: dict[int, Embedding]) -> None:
        if embeddings:
            self.matrix.add(list(embeddings), unpack([each.vector for each in embeddings.values()]))
            parts = (divmod(slot, 1 << PART_BITS) for slot in embeddings)
            self.passage_counts.update((row, max(part - SUMMARY, 1)) for row, part in parts)
            self._count_tokens([each.token_ids for each in embeddings.values()], 1)

    def _remove(self, rows: Iterable[int]) -> None:
        rows = list(rows)
        for row in rows:
            self.waiting.pop(row, None)
        self._drop(self.passage_counts.keys() & rows)
        if self._vector_count != np.count_nonzero(self.matrix.rows):
            self._load()  # An engine inside another process took them out of the copy first.

    def _drop(self, rows: set[int]) -> None:
        if rows:
            self.matrix.remove(list(rows))
            token_ids = self._copy.remove(rows)
            for row in rows:
                del self.passage_counts[row]
                token_ids += [each.token_ids for each in self._in_memory.pop(row, {}).values()]
            self._count_tokens(token_ids, -1)

    def _count_tokens(self, token_ids: list[bytes], change: int) -> None:
        np.add.at(self._token_counts, np.frombuffer(b"".join(token_ids), np.uint16), change)
        self._vector_count += change * len(token_ids)


def first_texts(texts: Iterable[Text], characters: int) -> list[Text]:
    """Return as many of the texts as it takes to fill that many characters."""
    taken = []
    for text in texts:
        taken.append(text)
        if (characters := characters - len(text.content)) < 0:
            break
    return taken


def _by_slot(row: int, passages: list[Embedding]) -> dict[int, Embedding]:
    parts = {WHOLE: passages[0]}
    if len(passages) > 1:
        parts = {SUMMARY: summary(passages), **dict(enumerate(passages, FIRST_PASSAGE))}
    return {row << PART_BITS | part: embedding for part, embedding in parts.items()}
