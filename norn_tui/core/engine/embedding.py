"""What a model makes of a text, and running it on a memory's passages."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from norn_tui.core.language.passages import passages
from norn_tui.core.model.record import Wording
from norn_tui.core.store.feed import Text

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
_GRID = 2**11
# What is known of a memory, and of a passage besides its vector.
_MEMORY = [("row", "i4"), ("created", "S24"), ("has_cue", "?"), ("revision", "i8")]
_PASSAGE = [("passage", "i2"), ("passages", "i2"), ("token_ids", "O"), ("token_signs", "O")]
LABEL = np.dtype(_MEMORY + _PASSAGE, align=True)


class Embedding(NamedTuple):
    """A text's vectors, as stored. Tokens are kept only for the default model."""

    vector: Floats  # As `rounded` gives it. All zeros if the model's server refused the text.
    token_ids: bytes = b""  # The distinct ones, each a uint16.
    token_signs: bytes = b""  # One bit for each dimension of each token's vector.


class Passages(NamedTuple):
    """A `LABEL` and a vector for each passage of some memories."""

    labels: NDArray[np.void]
    vectors: Floats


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
    floor: float = 0  # The cosine that it gives unrelated texts.

    def embed_memories(self, memories: Sequence[Wording]) -> list[list[Embedding]]:
        """Return the embeddings of each memory's passages."""
        inputs = [list(map(_model_inputs, passages_of(memory))) for memory in memories]
        texts = list(dict.fromkeys(chain(*chain(*inputs))))
        read = dict(zip(texts, self.embed(texts), strict=True))
        return [[_blend([read[text] for text in passage]) for passage in memory] for memory in inputs]


def label(
    text: Text, number: int = 0, count: int = 0, tokens: Sequence[object] = (b"", b"")
) -> tuple[object, ...]:
    """Return the fields of a `LABEL`, for one of a memory's `count` passages."""
    return text.row, text.created, bool(text.cue), revision_of(text), number, count, *tokens


def labelled(memories: list[tuple[Text, list[Embedding]]]) -> Passages:
    """Put the embeddings of one or more memories into arrays."""
    labels = [label(text, at, len(own), each[1:]) for text, own in memories for at, each in enumerate(own)]
    return Passages(np.array(labels, LABEL), np.array([each.vector for _, own in memories for each in own]))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-9)
    return scaled


def rounded(vector: Floats) -> Floats:
    """Return a unit vector on an even grid, which float16 holds exactly.

    The product of two such vectors is exact in float32, so no score depends on the order of the memories.
    """
    return (np.rint(unit(vector) * _GRID) / _GRID).astype(np.float32, copy=False)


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
    vectors, ids, signs = zip(*embeddings, strict=True)
    distinct = np.unique(np.frombuffer(b"".join(ids), np.uint16))
    return Embedding(rounded(np.sum(vectors, axis=0)), distinct.tobytes(), b"".join(signs))
