"""Embeddings from the cheapest source: memory, then LanceDB, then the model."""

from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress

from norn_tui.engine.embedding import SUMMARY_PASSAGES, Embedding, Model, summary
from norn_tui.engine.table import VectorTable, key_of
from norn_tui.language.passages import passages

_RECENT_PASSAGES = 1024


class Supply:
    def __init__(self, model: Model, table: VectorTable) -> None:
        self._model = model
        self._table = table
        self._pool = ThreadPoolExecutor(model.workers)
        self._recent: OrderedDict[str, Embedding] = OrderedDict()
        self._looked_up: dict[str, Embedding | None] = {}

    def summary(self, text: str) -> Embedding:
        """From any thread. A text that is compared is usually remembered next, and found among the recent."""
        pieces = _pieces(text)[:SUMMARY_PASSAGES]
        known = {piece: embedding for piece in pieces if (embedding := self._recent.get(piece))}
        if new := [piece for piece in pieces if piece not in known]:
            known |= self._note(new, self._model.embed(new))
        return summary([known[piece] for piece in pieces])

    def look_up(self, needed: list[str], coming: list[str]) -> None:
        """Each look-up scans the table, so it takes in the texts that come after those needed now."""
        if _keys(needed) - self._looked_up.keys():
            keys = _keys(coming)
            self._looked_up = {**dict.fromkeys(keys), **self._table.find(list(keys))}

    def forget_look_ups(self) -> None:
        self._looked_up = {}

    def embed(self, texts: list[str], to_save: list[bool]) -> tuple[list[list[Embedding]], int]:
        """Each text's passages, and for how many of the texts the model had to run."""
        split = list(map(_pieces, texts))
        keys = {piece: key_of(piece) for piece in chain.from_iterable(split)}
        known = {piece: found for piece, key in keys.items() if (found := self._known(piece, key))}
        new = self._compute([piece for piece in keys if piece not in known])
        known |= new
        for piece in chain.from_iterable(compress(split, to_save)):
            if not self._looked_up.get(keys[piece]):
                self._table.unsaved[keys[piece]] = known[piece]
        embedded = sum(any(piece in new for piece in pieces) for pieces in split)
        return [[known[piece] for piece in pieces] for pieces in split], embedded

    def close(self) -> None:
        self._table.close()
        self._pool.shutdown()

    def _known(self, piece: str, key: str) -> Embedding | None:
        return self._looked_up.get(key) or self._recent.get(piece) or self._table.unsaved.get(key)

    def _compute(self, pieces: list[str]) -> dict[str, Embedding]:
        size = self._model.batch_size
        batches = [pieces[at : at + size] for at in range(0, len(pieces), size)]
        return self._note(pieces, chain.from_iterable(self._pool.map(self._model.embed, batches)))

    def _note(self, pieces: list[str], embeddings: Iterable[Embedding]) -> dict[str, Embedding]:
        new = dict(zip(pieces, embeddings, strict=True))
        self._recent.update(new)
        while len(self._recent) > _RECENT_PASSAGES:
            self._recent.popitem(last=False)
        return new


def _pieces(text: str) -> list[str]:
    return [text[start:end] for start, end in passages(text)]


def _keys(texts: list[str]) -> set[str]:
    return {key_of(piece) for text in texts for piece in _pieces(text)}
