"""What a model makes of a text, and running it on a memory's passages."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from norn_tui.language.passages import passages
from norn_tui.model.record import Wording

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
SUMMARY_PASSAGES = 4
_GRID = 2**11
# A memory is compared with the others while it is stored, and indexed just after.
_RECENT_TEXTS, _RECENT_QUERIES = 1024, 8


class Embedding(NamedTuple):
    """A passage's vectors, as stored. Tokens are kept only for the default model."""

    vector: Floats  # As `rounded` gives it. All zeros if the model's server refused the text.
    token_ids: bytes = b""  # The distinct ones, each a uint16.
    token_signs: bytes = b""  # One bit for each dimension of each token's vector.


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
        self._background_pool = ThreadPoolExecutor(model.workers)
        self._urgent_pool = ThreadPoolExecutor(model.workers)
        self._recent: OrderedDict[str, Embedding] = OrderedDict()

    def embed(self, wanted: Iterable[Wording], *, is_urgent: bool) -> dict[Wording, Embedding]:
        """Embed passages. Urgent ones, which a caller waits for, do not queue behind indexing."""
        inputs = {passage: _model_inputs(passage) for passage in wanted}
        known = {text: self._recent.get(text) for text in chain(*inputs.values())}
        unread, size = [text for text in known if known[text] is None], self.model.batch_size
        batches = [unread[at : at + size] for at in range(0, len(unread), size)]
        if is_urgent:  # This thread takes the first, and is spared the handover for a single text.
            others = self._urgent_pool.map(self.model.embed, batches[1:])
            results = [*map(self.model.embed, batches[:1]), *others]
        else:
            results = list(self._background_pool.map(self.model.embed, batches))
        new = dict(zip(unread, chain(*results), strict=True))
        self._recent.update((text, each) for text, each in new.items() if each.vector.any())
        while len(self._recent) > _RECENT_TEXTS:
            self._recent.popitem(last=False)
        return {key: _blend([known[text] or new[text] for text in texts]) for key, texts in inputs.items()}

    def summary(self, wording: Wording) -> Floats:
        """Return one vector for a whole memory."""
        first = passages_of(wording)[:SUMMARY_PASSAGES]
        embedded = self.embed(first, is_urgent=True)
        return mean_vector([embedded[passage] for passage in first])


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-9)
    return scaled


def rounded(vector: Floats) -> Floats:
    """Return a unit vector on a grid that float16 holds exactly.

    The product of two such vectors is exact in float32, so no score depends on the order of the memories.
    """
    return np.rint(unit(vector) * _GRID) / np.float32(_GRID)


def mean_vector(embeddings: list[Embedding]) -> Floats:
    first, *others = (each.vector for each in embeddings)
    return rounded(sum(others, first)) if others else first


def passages_of(wording: Wording) -> list[Wording]:
    """Cut a memory into what is embedded for it. Each passage keeps the title and the cue."""
    text, title, cue = wording
    return [Wording(text[start:end], title, cue) for start, end in passages(text)]


def text_hash(text: str, title: str = "", cue: str = "") -> str:
    whole = f"{text}\0{title}\0{cue}" if title or cue else text
    return hashlib.blake2b(whole.encode(), digest_size=16).hexdigest()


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
    return Embedding(mean_vector(embeddings), distinct.tobytes(), b"".join(signs))
