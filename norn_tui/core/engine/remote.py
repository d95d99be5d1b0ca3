"""Models behind Ollama's API or an OpenAI-compatible one."""

import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

import numpy as np
import orjson

from norn_tui.core.engine.embedding import Floats
from norn_tui.core.engine.protocol import ModelChoice
from norn_tui.core.text import one_line

_OLLAMA_URL = "http://localhost:11434"
_MAX_CHARACTERS = 2000  # Some servers refuse what is too long for the model, and a query can be.
_BATCH = 64
_TIMEOUT_SECONDS = 60
_PAUSES = (0.5, 2)
_LONGEST_PAUSE = 60
_BUSY = (429, 502, 503, 504)
_SHORTEST_CUT = 100  # No model's limit is below this many characters, so the cause is another.
_PROBE = "A short text."


class _BusyError(ConnectionError):
    """The server turns a request away for now, whatever its texts."""


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects: the key and the texts go to the address in the settings, and nowhere else."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class EmbeddingServer:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        path = "/api/embed" if choice.provider == "ollama" else "/embeddings"
        address = urlsplit(choice.url or _OLLAMA_URL)
        self._url = address._replace(path=address.path.rstrip("/").removesuffix(path) + path).geturl()
        is_local = address.hostname in ("localhost", "127.0.0.1", "::1")
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_local else None))
        self._width = 0

    def vectors(self, texts: list[str]) -> Floats:
        """Return a vector for each text, or zeros for one that the server refuses.

        Raises ConnectionError if the server itself is at fault.
        """
        cut = [text[:_MAX_CHARACTERS] for text in texts]
        batches = (cut[start : start + _BATCH] for start in range(0, len(cut), _BATCH))
        # A first 500 may be passing, though some servers also give it for a text that is too long.
        return np.concatenate([self._halving(batch, (*_BUSY, 500)) for batch in batches])

    def _halving(self, texts: list[str], retried: tuple[int, ...] = _BUSY) -> Floats:
        """Halve a refused batch, and then a refused text: servers do not say what their limits are."""
        try:
            return self._ask(texts, retried)
        except _BusyError:
            raise
        except ConnectionError:
            self._ask([_PROBE], _BUSY)  # If this fails too, the texts are not the cause.
        if half := len(texts) // 2:
            return np.concatenate([self._halving(texts[:half]), self._halving(texts[half:])])
        if len(text := texts[0]) > _SHORTEST_CUT:
            return self._halving([text[: len(text) // 2]])
        return np.zeros((1, self._width), np.float32)

    def _ask(self, texts: list[str], retried: tuple[int, ...]) -> Floats:
        body = self._post(orjson.dumps({"model": self._choice.model, "input": texts}), retried)
        try:
            vectors = np.array(self._listed(orjson.loads(body)), np.float32)
            count, width = vectors.shape
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._fault("did not answer with vectors") from None
        is_right_size = count == len(texts) and width and self._width in (0, width)
        if not (is_right_size and np.isfinite(vectors).all()):
            raise self._fault("answered with the wrong number or size of vectors")
        self._width = width
        return vectors

    def _listed(self, reply: Any) -> Any:
        if self._choice.provider == "ollama":
            return reply["embeddings"]
        # Servers that are built on protobuf leave out an index of 0.
        return [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index", 0))]

    def _post(self, body: bytes, retried: tuple[int, ...], pauses: tuple[float, ...] = _PAUSES) -> bytes:
        request = Request(self._url, body, {"Content-Type": "application/json"})
        if self._choice.api_key:
            request.add_header("Authorization", f"Bearer {self._choice.api_key.strip()}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as error:
            if not (pauses and error.code in retried):
                said = error.read(2000).decode(errors="replace")
                fault = self._fault(f"answered {error.code}: {said}")
                raise (_BusyError(*fault.args) if error.code in _BUSY else fault) from None
            asked = error.headers.get("Retry-After", "")
        except (OSError, HTTPException) as error:
            raise self._fault(f"cannot be reached: {getattr(error, 'reason', error)}") from None
        time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pauses[0])
        return self._post(body, retried, pauses[1:])

    def _fault(self, what: str) -> ConnectionError:
        key = self._choice.api_key.strip()
        address = self._url.partition("?")[0]  # A query string may hold a key too.
        return ConnectionError(f"{address} {one_line(what.replace(key, '…') if key else what, 200)}.")
