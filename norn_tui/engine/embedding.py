"""What a model makes of a text, and what the engine needs of a model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
SUMMARY_PASSAGES = 4


class Embedding(NamedTuple):
    """A passage's vectors, as stored. Tokens are kept only for the default model."""

    vector: bytes  # Of unit length, in float16.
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


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def pack(vector: Floats) -> bytes:
    return unit(vector).astype(np.float16).tobytes()


def unpack(vectors: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(vectors), np.float16).reshape(len(vectors), -1).astype(np.float32)


def blend(embeddings: list[Embedding]) -> Embedding:
    """Return one embedding for texts that were read apart: their mean vector, and all their tokens."""
    if len(embeddings) == 1:
        return embeddings[0]
    vectors, ids, signs = zip(*embeddings, strict=True)
    distinct = np.unique(np.frombuffer(b"".join(ids), np.uint16))
    return Embedding(pack(unpack(list(vectors)).mean(axis=0)), distinct.tobytes(), b"".join(signs))


def summary(embeddings: list[Embedding]) -> Embedding:
    """Return one vector for a whole text, from its first passages."""
    return Embedding(pack(unpack([each.vector for each in embeddings[:SUMMARY_PASSAGES]]).mean(axis=0)))
