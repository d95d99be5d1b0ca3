"""The engine's copy of one view: what is embedded, and what still waits."""

import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from norn_tui.db import is_damage
from norn_tui.engine.embedding import Embedding, Floats, Integers, Model, summary, unpack
from norn_tui.engine.matrix import Matrix
from norn_tui.engine.settings import SNAPSHOTS
from norn_tui.engine.snapshot import FIRST_PASSAGE, PART_BITS, SUMMARY, WHOLE, Snapshot, Stored
from norn_tui.language.terms import UNSEEN_TEXTS
from norn_tui.store.feed import Cursor, Delta, Text

_TOKEN_BITS = 16
_SPARE_CAPACITY = 4096


class ViewVectors:
    """Callers hold `lock`. With `encrypt`, what comes of a private text stays in memory."""

    cursor: Cursor

    def __init__(self, folder: Path, model: Model, *, encrypt: bool) -> None:
        self.lock = threading.Condition()
        self.embedded = 0
        self.asked_at = time.monotonic()
        self.thorough = False  # A whole index is wanted: embed nothing twice, and save all to LanceDB.
        self._model = model
        self._encrypt = encrypt
        self._path = folder / SNAPSHOTS.replace("*", f"{model.name}{'-shared' * encrypt}")
        self._snapshot: Snapshot | None = None
        self._empty(0)

    def open(self) -> None:
        """Load the snapshot, unless that is done and its file is still there."""
        if self._snapshot and self._path.exists():
            return
        try:
            if self._load():
                return
        except (sqlite3.DatabaseError, ValueError) as error:
            if isinstance(error, sqlite3.DatabaseError) and not is_damage(error):
                raise
        self.start_over()

    def start_over(self) -> None:
        """The next client pushes every text again."""
        self.snapshot.database.delete()
        self._load()

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot or Snapshot(self._path)

    def keeps(self, text: Text) -> bool:
        """True if what comes of this text may be written to disk."""
        return not (self._encrypt and text.private)

    def apply(self, delta: Delta) -> None:
        if delta.reset and self.cursor != Cursor():
            self.start_over()
        self.cursor = delta.cursor
        self.waiting.update((text.row, text) for text in delta.added if text.row not in self.passages)
        for row in delta.removed:
            self.waiting.pop(row, None)
        if delta.removed:
            self._remove([row for row in delta.removed if row in self.passages])

    def add(self, embedded: list[tuple[Text, list[Embedding]]]) -> None:
        kept: list[Stored] = []
        held: list[Stored] = []
        for text, embeddings in embedded:
            # It may have been removed meanwhile, or the view rebuilt.
            if self.waiting.get(text.row) is text:
                (kept if self.keeps(text) else held).extend(_slotted(text.row, embeddings))
                del self.waiting[text.row]
        self._take_in(kept + held)
        self._held.update((each[0], each) for each in held)
        self._saved += len(kept)
        with self.snapshot.database.transaction():
            self.snapshot.add(kept)
            self._mark()
        self.lock.notify_all()

    def signs(self, slots: list[int]) -> list[bytes]:
        found = self.snapshot.signs(slots) | {slot: self._held[slot][3] for slot in self._held.keys() & slots}
        if len(found) < len(slots):
            error = sqlite3.DatabaseError("The snapshot was replaced.")
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error
        return [found[slot] for slot in slots]

    def rarity(self, token_ids: Integers) -> Floats:
        """Each token's IDF."""
        total, holding = self._saved + len(self._held), self._holding[token_ids]
        rarity: Floats = np.log((total + UNSEEN_TEXTS) / (holding + 0.5)).astype(np.float32)
        return rarity

    def _empty(self, count: int) -> None:
        self.cursor = Cursor()
        self.waiting: OrderedDict[int, Text] = OrderedDict()
        self.passages: dict[int, int] = {}  # How many each embedded row has.
        self.matrix = Matrix(self._model.width, count + _SPARE_CAPACITY)
        self._held: dict[int, Stored] = {}
        self._saved = count
        self._holding = np.zeros(1 << _TOKEN_BITS, np.int64)

    def _load(self) -> bool:
        self._snapshot = None
        snapshot = Snapshot(self._path)
        with snapshot.database.transaction(write=False):
            self._empty(snapshot.count())
            for page in snapshot.pages():
                self._take_in(page)
            self.cursor, self._snapshot = snapshot.cursor(), snapshot
            return snapshot.is_whole()

    def _take_in(self, stored: Sequence[Stored | tuple[int, bytes, bytes]]) -> None:
        if stored:
            self.matrix.add([each[0] for each in stored], unpack([each[1] for each in stored]))
            parts = (divmod(each[0], 1 << PART_BITS) for each in stored)
            self.passages.update((row, max(part - SUMMARY, 1)) for row, part in parts)
            self._holding += _counted([each[2] for each in stored])

    def _remove(self, rows: list[int]) -> None:
        self.matrix.remove(rows)
        for row in rows:
            del self.passages[row]
        held = [
            self._held.pop(slot)[2] for slot in list(self._held) if slot >> PART_BITS not in self.passages
        ]
        with self.snapshot.database.transaction():
            saved = self.snapshot.remove(rows)
            self._saved -= len(saved)
            self._mark()
        self._holding -= _counted(saved + held)

    def _mark(self) -> None:
        """The saved cursor stops before the first text that the file lacks, which is then pushed again."""
        first_waiting, first_held = next(iter(self.waiting), 0), next(iter(self._held), 0) >> PART_BITS
        lacking = min(filter(None, (first_waiting, first_held)), default=self.cursor.added + 1)
        self.snapshot.mark(self.cursor._replace(added=lacking - 1), self._saved)


def _slotted(row: int, embeddings: list[Embedding]) -> list[Stored]:
    parts = {WHOLE: embeddings[0]}
    if len(embeddings) > 1:
        parts = {
            SUMMARY: summary(embeddings),
            **dict(enumerate(embeddings, FIRST_PASSAGE)),
        }
    return [(row << PART_BITS | part, *embedding) for part, embedding in parts.items()]


def _counted(token_ids: list[bytes]) -> Integers:
    return np.bincount(np.frombuffer(b"".join(token_ids), np.uint16), minlength=1 << _TOKEN_BITS)
