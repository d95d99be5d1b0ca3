"""Which project a client means. Several start their servers in the home folder or in `/`."""

import os
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import ServerRequestContext

from norn_tui.api import Norn

_VARIABLES = ("NORN_PROJECT", "CLAUDE_PROJECT_DIR")
_ROOTS_TIMEOUT_SECONDS = 2
_ROOTS_GOOD_FOR_SECONDS = 2


class ProjectFinder:
    """In order: `-C`, the environment, the client's roots, the working directory."""

    def __init__(self, folder: Path | None) -> None:
        named = (str(folder or ""), *(os.environ.get(name, "") for name in _VARIABLES))
        # A client that does not know a variable in its settings passes `${name}` on as it is.
        self._named = next((Path(path) for path in named if path and "${" not in path), None)
        self._roots: list[Path] = []
        self._ask_again_at = 0.0
        self._opened: dict[Path, Norn] = {}

    async def norn_for(self, context: ServerRequestContext[Any, Any]) -> Norn:
        if self._named is None and time.monotonic() > self._ask_again_at:
            await self._ask_for_roots(context)
        return self.best_guess()

    def best_guess(self) -> Norn:
        """Return a `Norn` on the project as far as it is known, without asking the client."""
        folder = self._named or self._best_root()
        if folder not in self._opened:
            self._opened[folder] = Norn(folder)
        return self._opened[folder]

    def _best_root(self) -> Path:
        here = Path.cwd()
        if not self._roots or any(map(here.is_relative_to, self._roots)):
            return here
        return next((root for root in self._roots if (root / ".norn").is_dir()), self._roots[0])

    async def _ask_for_roots(self, context: ServerRequestContext[Any, Any]) -> None:
        from urllib.request import url2pathname

        session, ask_again_at = context.session, float("inf")
        if session.can_send_request and session.client_capabilities and session.client_capabilities.roots:
            with anyio.move_on_after(_ROOTS_TIMEOUT_SECONDS), suppress(MCPError):
                with warnings.catch_warnings(action="ignore"):  # Deprecated, but all that some clients offer.
                    question = session.list_roots()
                folders = (Path(url2pathname(root.uri.path or "")) for root in (await question).roots)
                self._roots = [folder.resolve() for folder in folders if folder.is_dir()]
                ask_again_at = time.monotonic() + _ROOTS_GOOD_FOR_SECONDS
        self._ask_again_at = ask_again_at
