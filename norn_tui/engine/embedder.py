"""Running a model on many passages at once, and not twice on one that it has just read."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain

from norn_tui.engine.embedding import SUMMARY_PASSAGES, Embedding, Model, blend, summary
from norn_tui.language.passages import passages
from norn_tui.model.wording import Wording

# A memory is compared with the others while it is stored, and indexed just after.
_RECENT_TEXTS = 1024
_RECENT_QUERIES = 8


class Embedder:
    """Any thread may use it."""

    def __init__(self, model: Model) -> None:
        self.query = lru_cache(_RECENT_QUERIES)(model.query)
        self.model = model
        self._pool = ThreadPoolExecutor(model.workers)
        self._urgent_pool = ThreadPoolExecutor(model.workers)  # For what a caller is waiting for.
        self._recent: OrderedDict[str, Embedding] = OrderedDict()

    def recent(self, wanted: Iterable[Wording]) -> dict[Wording, Embedding]:
        """Return the embeddings of those passages that the model has just read."""
        wanted = list(wanted)
        return _blended(wanted, self._known(wanted))

    def embed(self, wanted: list[Wording]) -> dict[Wording, Embedding]:
        """Run the model on passages, with all its workers."""
        return self._embed(wanted, self._pool)

    def summary(self, wording: Wording) -> Embedding:
        """Return one vector for a memory. Its text and cue are read side by side, ahead of any indexing."""
        first = passages_of(wording)[:SUMMARY_PASSAGES]
        embedded = self._embed(first, self._urgent_pool)
        return summary([embedded[passage] for passage in first])

    def _known(self, wanted: list[Wording]) -> dict[str, Embedding]:
        texts = chain.from_iterable(map(_model_inputs, wanted))
        return {text: embedding for text in texts if (embedding := self._recent.get(text))}

    def _embed(self, wanted: list[Wording], pool: ThreadPoolExecutor) -> dict[Wording, Embedding]:
        known, size = self._known(wanted), self.model.batch_size
        texts = dict.fromkeys(chain.from_iterable(map(_model_inputs, wanted)))
        unread = [text for text in texts if text not in known]
        batches = [unread[at : at + size] for at in range(0, len(unread), size)]
        new = dict(zip(unread, chain.from_iterable(pool.map(self.model.embed, batches)), strict=True))
        self._recent.update(new)
        while len(self._recent) > _RECENT_TEXTS:
            self._recent.popitem(last=False)
        return _blended(wanted, known | new)


def passages_of(wording: Wording) -> list[Wording]:
    """Cut a memory into what is embedded for it. Each passage keeps the title and the cue."""
    return [wording._replace(text=wording.text[start:end]) for start, end in passages(wording.text)]


def text_hash(text: str, title: str = "", cue: str = "") -> str:
    whole = f"{text}\0{title}\0{cue}" if title or cue else text
    return hashlib.blake2b(whole.encode(), digest_size=16).hexdigest()


def _model_inputs(passage: Wording) -> list[str]:
    """Return what the model reads for a passage. The cue is read apart, to weigh as much as the text."""
    titled = f"{passage.title}. {passage.text}" if passage.title else passage.text
    return [titled, passage.cue] if passage.cue else [titled]


def _blended(wanted: list[Wording], read: dict[str, Embedding]) -> dict[Wording, Embedding]:
    """Return the embedding of each passage whose inputs have all been read."""
    inputs = {passage: _model_inputs(passage) for passage in wanted}
    return {
        passage: blend([read[text] for text in texts])
        for passage, texts in inputs.items()
        if read.keys() >= set(texts)
    }
