"""Loading the models: through fastembed, or behind a server."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson

from norn_tui.core.engine import model_files
from norn_tui.core.engine.embedding import Embedding, Floats, Model, Query, rounded, unit
from norn_tui.core.engine.model_files import OnDownload, Prefixes, prefixes_for
from norn_tui.core.engine.protocol import ModelChoice
from norn_tui.core.errors import EngineError
from norn_tui.core.language.terms import STOP_WORDS

_MAX_CHARACTERS = 1200  # About the 256 tokens that the default model was trained on.
_WORKERS = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
_DEFAULT_WIDTH = 384
# Sentences with nothing in common. How alike a model finds them is its zero.
_UNRELATED = [
    "The invoice was paid last Tuesday.",
    "How do glaciers carve valleys?",
    "Set the compiler's optimisation flag.",
    "She plays the cello in an orchestra.",
]

T = TypeVar("T")
_Vectors = Callable[[list[str]], Floats]


def load_model(choice: ModelChoice, on_download: OnDownload = lambda *_: None) -> Model:
    model_files.check_choice(choice)
    prefixes = prefixes_for(choice.model)
    if choice.provider != "fastembed":
        from norn_tui.core.engine.remote import EmbeddingServer

        vectors = EmbeddingServer(choice).vectors
        return _pooled_model(vectors, vectors, prefixes)
    if choice.model == model_files.DEFAULT_MODEL:
        return _token_model(_embedder_in(model_files.fetch(choice, on_download)))
    from fastembed import TextEmbedding

    pinned = model_files.fetch(choice, on_download) if choice.model in model_files.PINNED else None
    if folder := pinned or model_files.local_folder(choice.model):
        embedder = _embedder_in(folder)
    else:
        embedder = _by_name(TextEmbedding, choice.model, choice.models_dir, on_download, threads=1)

    def vectors_by(embed: Any) -> _Vectors:
        return lambda texts: np.array(_on_all_cores(lambda one: next(embed([one[:_MAX_CHARACTERS]])), texts))

    return _pooled_model(vectors_by(embedder.passage_embed), vectors_by(embedder.query_embed), prefixes)


def _on_all_cores(embed: Callable[[str], T], texts: list[str]) -> list[T]:
    """Embed a text on each core, which is as fast as batches. This thread takes the first, often the only."""
    others = _WORKERS.map(embed, texts[1:])
    return [*map(embed, texts[:1]), *others]


def _pooled_model(of_passages: _Vectors, of_queries: _Vectors, prefixes: Prefixes) -> Model:
    """Return a model that gives one vector for a text."""

    def embed(texts: list[str]) -> list[Embedding]:
        return list(map(Embedding, rounded(of_passages([prefixes.passage + text for text in texts]))))

    def query(text: str) -> Query:
        if not (vector := of_queries([prefixes.query + text])[0]).any():
            raise EngineError("The model's server refused the query.")
        return Query(unit(vector))

    unrelated = np.array([each.vector for each in embed(_UNRELATED)])
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
    return Model(embed, query, unrelated.shape[1], floor=min(float(cosines.mean()), 0.9))


def _token_model(embedder: Any) -> Model:
    """Return the default model, which also gives a vector for each token. `embed` would pool those."""
    piece_of = cache(embedder.model.tokenizer.id_to_token)

    def query(text: str) -> Query:
        output = embedder.model.onnx_embed([text[:_MAX_CHARACTERS]])
        ids, tokens = output.input_ids[0], output.model_output[0]
        pieces = [piece_of(each) for each in ids.tolist()]
        telling = [piece.lstrip("#").isalnum() and piece not in STOP_WORDS for piece in pieces]
        words = np.cumsum([not piece.startswith("##") for piece in pieces])
        shares = 1 / np.bincount(words)[words[telling]].astype(np.float32)
        return Query(unit(tokens.mean(axis=0)), ids[telling], tokens[telling], shares)

    def embed(text: str) -> Embedding:
        vector, ids, tokens, _ = query(text)
        signs = np.packbits((tokens if len(tokens) else vector) > 0)  # Without tokens, the whole stands in.
        return Embedding(rounded(vector), np.unique(ids).astype(np.uint16).tobytes(), signs.tobytes())

    return Model(lambda texts: _on_all_cores(embed, texts), query, _DEFAULT_WIDTH)


def rerank(name: str, models_dir: str, query: str, texts: list[str]) -> list[float]:
    """Have a cross-encoder score texts as answers to a query."""
    return [float(score) for score in _cross_encoder(name, models_dir).rerank(query, texts, batch_size=4)]


@lru_cache(1)
def _cross_encoder(name: str, models_dir: str) -> Any:
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    if folder := model_files.local_folder(name):
        return _from_folder(TextCrossEncoder, folder, {})
    return _by_name(TextCrossEncoder, name, models_dir, lambda *_: None)


def _embedder_in(folder: Path) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import PoolingType

    # This is where sentence-transformers notes a model's pooling.
    pooling = folder / "1_Pooling" / "config.json"
    first = pooling.is_file() and orjson.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    description = {"pooling": PoolingType.CLS if first else PoolingType.MEAN, "normalization": True, "dim": 0}
    return _from_folder(TextEmbedding, folder, description, threads=1)


def _from_folder(kind: Any, folder: Path, description: dict[str, Any], **options: int) -> Any:
    from fastembed.common.model_description import ModelSource

    name = f"norn/{os.urandom(8).hex()}"  # fastembed takes each name only once.
    file = model_files.onnx_file(folder)
    kind.add_custom_model(name, sources=ModelSource(hf=name), model_file=file, **description)
    return kind(name, cache_dir=str(folder), specific_model_path=str(folder), cuda=False, **options)


def _by_name(kind: Any, name: str, models_dir: str, on_download: OnDownload, **options: int) -> Any:
    """Load a listed model, from the cache if it is there: by default, fastembed always goes online."""
    listed = {each["model"].lower(): each for each in kind.list_supported_models()}.get(name.lower())
    if listed is None:
        raise EngineError(
            f"fastembed has no model {name!r}.", "Name one that it lists, or a folder's full path."
        )
    try:
        return kind(name, cache_dir=models_dir, local_files_only=True, **options)
    except Exception:  # noqa: BLE001 - a missing or cut file fails in many ways
        on_download(0, 0)
    if listed["sources"]["hf"]:
        model_files.require_hub(listed["sources"]["hf"])
    return kind(name, cache_dir=models_dir, **options)
