"""What a model makes of a text, and running it on a memory's passages."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from norn_tui.core.language.passages import passages
from norn_tui.core.model.record import Wording
from norn_tui.core.store.feed import Text

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
_SUMMARY_PASSAGES = 4
_GRID = 2**11
# A memory is compared with the others while it is stored, and indexed just after.
_RECENT_TEXTS, _RECENT_QUERIES = 1024, 8


class Embedding(NamedTuple):
    """A passage's vectors, as stored. Tokens are kept only for the default model."""

    vector: Floats  # As `rounded` gives it. All zeros if the model's server refused the text.
    token_ids: bytes = b""  # The distinct ones, each a uint16.
    token_signs: bytes = b""  # One bit for each dimension of each token's vector.


class Embedded(NamedTuple):
    """A memory with the embedding of each of its passages."""

    text: Text
    revision: int
    passages: list[Embedding]


class Query(NamedTuple):
    vector: Floats
    token_ids: Integers = np.empty(0, np.int64)  # Without punctuation and stop words.
    token_vectors: Floats = np.empty((0, 0), np.float32)
    token_shares: Floats = np.empty(0, np.float32)  # A word cut into three tokens gives each a third.


class Model(NamedTuple):
    """A loaded model, whether it runs here or on a server."""

    embed: Callable[[list[str]], list[Embedding]]
    query: Callable[[str], Query]
    width: int
    floor: float  # The cosine that it gives unrelated texts.
    batch_size: int
    workers: int  # How many batches it can take at once.


class Embedder:
    """Runs a model on all its workers, and not twice on a text that it has just read. For any thread."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.query = lru_cache(_RECENT_QUERIES)(model.query)
        self._pool = ThreadPoolExecutor(model.workers)
        self._recent: OrderedDict[str, Embedding] = OrderedDict()

    def embed(self, memories: list[Wording]) -> list[list[Embedding]]:
        """Return the embeddings of each memory's passages."""
        cut = [passages_of(memory) for memory in memories]
        embeddings = iter(self._embed_passages(list(chain(*cut))))
        return [list(islice(embeddings, len(own))) for own in cut]

    def summary(self, memory: Wording) -> Floats:
        """Return one vector for a whole memory."""
        return summary(self._embed_passages(passages_of(memory)[:_SUMMARY_PASSAGES]))

    def _embed_passages(self, wanted: list[Wording]) -> list[Embedding]:
        inputs = list(map(_model_inputs, wanted))
        known = {text: self._recent.get(text) for text in chain(*inputs)}
        unread, size = [text for text in known if known[text] is None], self.model.batch_size
        batches = [unread[at : at + size] for at in range(0, len(unread), size)]
        others = self._pool.map(self.model.embed, batches[1:])  # This thread takes the first, often the only.
        new = dict(zip(unread, chain(*map(self.model.embed, batches[:1]), *others), strict=True))
        self._recent.update((text, each) for text, each in new.items() if each.vector.any())
        while len(self._recent) > _RECENT_TEXTS:
            self._recent.popitem(last=False)
        return [_blend([known[text] or new[text] for text in texts]) for texts in inputs]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-9)
    return scaled


def rounded(vector: Floats) -> Floats:
    """Return a unit vector in float16, on an even grid.

    The product of two such vectors is exact in float32, so no score depends on the order of the memories.
    """
    return (np.rint(unit(vector) * _GRID) / _GRID).astype(np.float16)


def summary(embeddings: list[Embedding]) -> Floats:
    """Return the mean vector of the first few embeddings."""
    vectors = [each.vector for each in embeddings[:_SUMMARY_PASSAGES]]
    return vectors[0] if len(vectors) == 1 else rounded(np.sum(vectors, axis=0, dtype=np.float32))


def passages_of(wording: Wording) -> list[Wording]:
    """Cut a memory into what is embedded for it. Each passage keeps the title and the cue."""
    text, title, cue = wording
    return [Wording(text[start:end], title, cue) for start, end in passages(text)]


def text_hash(text: str, title: str = "", cue: str = "") -> str:
    whole = f"{text}\0{title}\0{cue}" if title or cue else text
    return hashlib.blake2b(whole.encode(), digest_size=16).hexdigest()


def revision_of(text: Text) -> int:
    """Return a number that differs for each id, scope and wording."""
    return int(text_hash(f"{text.id} {text.scope} {text.content}", text.title, text.cue)[:15], 16)


def _model_inputs(passage: Wording) -> list[str]:
    """Return what the model reads for a passage. The cue is read apart, to weigh as much as the text."""
    titled = f"{passage.title}. {passage.text}" if passage.title else passage.text
    return [titled, passage.cue] if passage.cue else [titled]


def _blend(embeddings: list[Embedding]) -> Embedding:
    """Return one embedding for texts that were read apart: their mean vector, and all their tokens."""
    if len(embeddings) == 1:
        return embeddings[0]
    _, ids, signs = zip(*embeddings, strict=True)
    distinct = np.unique(np.frombuffer(b"".join(ids), np.uint16))
    return Embedding(summary(embeddings), distinct.tobytes(), b"".join(signs))
