"""Running a model on many passages at once, and not twice on one that it has just read."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain

from norn_tui.engine.embedding import SUMMARY_PASSAGES, Embedding, Model, summary
from norn_tui.language.passages import passages

# A memory is compared with the others while it is stored, and indexed just after.
_RECENT_PASSAGES = 1024
_RECENT_QUERIES = 8


class Embedder:
    """Any thread may use it."""

    def __init__(self, model: Model) -> None:
        self.query = lru_cache(_RECENT_QUERIES)(model.query)
        self.model = model
        self._pool = ThreadPoolExecutor(model.workers)
        self._recent: OrderedDict[str, Embedding] = OrderedDict()

    def recent(self, texts: Iterable[str]) -> dict[str, Embedding]:
        """Return the embeddings of those passages that the model has just read."""
        return {text: embedding for text in texts if (embedding := self._recent.get(text))}

    def embed(self, texts: list[str]) -> dict[str, Embedding]:
        """Run the model on passages, with all its workers."""
        size = self.model.batch_size
        batches = [texts[at : at + size] for at in range(0, len(texts), size)]
        return self._keep(texts, chain.from_iterable(self._pool.map(self.model.embed, batches)))

    def summary(self, content: str) -> Embedding:
        """Return one vector for a memory's content. It does not queue behind the workers."""
        texts = passage_texts(content)[:SUMMARY_PASSAGES]
        known = self.recent(texts)
        if new := [text for text in texts if text not in known]:
            known |= self._keep(new, self.model.embed(new))
        return summary([known[text] for text in texts])

    def _keep(self, texts: list[str], embeddings: Iterable[Embedding]) -> dict[str, Embedding]:
        new = dict(zip(texts, embeddings, strict=True))
        self._recent.update(new)
        while len(self._recent) > _RECENT_PASSAGES:
            self._recent.popitem(last=False)
        return new


def passage_texts(content: str) -> list[str]:
    """Return the texts that are embedded for a memory."""
    return [content[start:end] for start, end in passages(content)]


def text_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
