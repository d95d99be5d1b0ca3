"""The models that run on this machine, through fastembed."""

import os
import threading
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from norn_tui.engine import model_files
from norn_tui.engine.embedding import Embedding, Floats, Model, Query, pack, unit
from norn_tui.engine.host import RETRY_SECONDS
from norn_tui.engine.settings import Settings
from norn_tui.errors import EngineError
from norn_tui.language.terms import STOP_WORDS
from norn_tui.search.results import OnProgress

_MAX_WORKERS = 4
_MAX_CHARACTERS = 1200  # About the 256 tokens that the default model was trained on.


def load_model(settings: Settings, progress: OnProgress) -> Model:
    model_files.check_choice(settings)
    if settings.provider != "fastembed":
        from norn_tui.engine.remote import RemoteModel

        return RemoteModel(settings)
    if settings.model == model_files.DEFAULT_MODEL:
        return DefaultModel(_embedder_in(model_files.fetch_default(settings, progress)), settings.model)
    if folder := model_files.local_folder(settings.model):
        weights = (folder / model_files.onnx_file(folder)).stat()
        return LocalModel(_embedder_in(folder), f"{folder} {weights.st_size} {weights.st_mtime_ns}")
    from fastembed import TextEmbedding

    return LocalModel(_by_name(TextEmbedding, settings.model, settings, progress, threads=1), settings.model)


class LocalModel(Model):
    """Each core takes one text at a time. That is as fast as batches, and no vector depends on its batch."""

    batch_size = 1
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)

    def __init__(self, embedder: Any, identity: str) -> None:
        self._embedder = embedder
        super().__init__(identity)

    def vectors(self, texts: list[str]) -> Floats:
        return np.array(list(self._embedder.passage_embed(texts, batch_size=1)), np.float32)

    def query(self, text: str) -> Query:
        return Query(unit(np.array(next(iter(self._embedder.query_embed(text))), np.float32)))


class DefaultModel(LocalModel):
    """Also gives a vector for each token, which fastembed's `embed` pools away."""

    def __init__(self, embedder: Any, identity: str) -> None:
        super().__init__(embedder, identity)
        self._piece = cache(embedder.model.tokenizer.id_to_token)

    def embed(self, texts: list[str]) -> list[Embedding]:
        return [_stored(self.query(text)) for text in texts]

    def query(self, text: str) -> Query:
        output = self._embedder.model.onnx_embed([text[:_MAX_CHARACTERS]])
        ids, tokens = output.input_ids[0], output.model_output[0]
        pieces = [self._piece(each) for each in ids.tolist()]
        telling = [piece.lstrip("#").isalnum() and piece not in STOP_WORDS for piece in pieces]
        words = np.cumsum([not piece.startswith("##") for piece in pieces])
        shares = 1 / np.bincount(words)[words[telling]].astype(np.float32)
        return Query(unit(tokens.mean(axis=0)), ids[telling], tokens[telling], shares)

    def _measure(self) -> tuple[int, float]:
        return 384, 0.0


class Reranker:
    """A cross-encoder, loaded when first asked for."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._encoder: Any = None
        self._failure: tuple[float, Exception] | None = None

    def scores(self, query: str, texts: list[str]) -> list[float]:
        with self._lock:
            if self._failure and time.monotonic() - self._failure[0] < RETRY_SECONDS:
                raise self._failure[1]
            try:
                self._encoder = self._encoder or self._load()
            except EngineError as error:
                self._failure = time.monotonic(), error
                raise
        return [float(score) for score in self._encoder.rerank(query, texts, batch_size=4)]

    def _load(self) -> Any:
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        if folder := model_files.local_folder(self._settings.reranker):
            return _from_folder(TextCrossEncoder, folder, {})
        return _by_name(TextCrossEncoder, self._settings.reranker, self._settings, lambda *_: None)


def _stored(text: Query) -> Embedding:
    """A text without a telling token has its own vector stand in for one."""
    tokens = text.token_vectors if len(text.token_vectors) else text.vector
    ids = np.unique(text.token_ids).astype(np.uint16)
    return Embedding(pack(text.vector), ids.tobytes(), np.packbits(tokens > 0).tobytes())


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


def _by_name(kind: Any, name: str, settings: Settings, progress: OnProgress, **options: int) -> Any:
    """From the cache if it is there: by default, fastembed goes to the network at every load."""
    listed = {each["model"].lower(): each for each in kind.list_supported_models()}.get(name.lower())
    if listed is None:
        raise EngineError(
            f"fastembed has no model {name!r}.", "Name one that it lists, or a folder's full path."
        )
    try:
        return kind(name, cache_dir=settings.models_dir, local_files_only=True, **options)
    except Exception:  # noqa: BLE001 - a missing or cut file fails in many ways
        progress("downloading", 0, 0)
    if listed["sources"]["hf"]:
        model_files.require_hub(listed["sources"]["hf"])
    return kind(name, cache_dir=settings.models_dir, **options)
