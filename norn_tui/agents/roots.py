"""Which project a client means. Several start their servers in the home folder or in `/`."""

import os
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from pydantic import ValidationError

from norn_tui.agents.hook import project_folder
from norn_tui.api import Norn
from norn_tui.checkout import CheckoutFinder, Opened, starting_folder
from norn_tui.core.clients.table import dialect_of
from norn_tui.core.clients.transcripts import Transcript
from norn_tui.core.store.project import in_worktree_of, locate

ROOTS = "roots"  # The name of the question, under the 2026-07-28 protocol.
_TIMEOUT_SECONDS = 2


class ProjectFinder:
    """In order: `-C`, `NORN_PROJECT`, `CLAUDE_PROJECT_DIR`, the client's roots, the working directory.

    All but the first two follow the agent as `norn hook` does: into a package, or another worktree.
    """

    def __init__(self, folder: Path | None) -> None:
        self._chosen = _usable(str(folder or "")) or _usable(os.environ.get("NORN_PROJECT", ""))
        self._started_in = _usable(os.environ.get("CLAUDE_PROJECT_DIR", ""))
        self._roots: list[Path] = []
        self._is_silent = False  # The client has left the question for its roots unanswered.
        self._opened: dict[Path, Norn] = {}
        self._checkouts: Opened = {}

    def folder(self, agents_folder: Path | None = None) -> Path:
        """Return where to look for the project, as far as is known without asking the client."""
        if self._chosen:
            return self._chosen
        start, now = self._started_in or self._best_root(), agents_folder or next(iter(self._roots), None)
        place = in_worktree_of(start, now) if now and (agents_folder or self._started_in) else start
        if agents_folder and agents_folder.is_dir() and (repository := locate(place.resolve())[1]):
            followed = project_folder(agents_folder.resolve(), place)
            return followed if locate(followed)[1] == repository else place
        return place

    def open(self, folder: Path) -> Norn:
        """Return the one `Norn` for a folder, also to calls that ask at the same moment."""
        if folder not in self._opened:
            finder = CheckoutFinder(starting_folder(folder), opened=self._checkouts)
            self._opened.setdefault(folder, Norn(finder))
        return self._opened[folder]

    async def learn_roots(
        self, context: ServerRequestContext[Any, Any], answers: types.InputResponses | None
    ) -> types.InputRequiredResult | None:
        """Learn the client's roots, which can change from call to call.

        Under the 2026-07-28 protocol, returns the question: the client repeats its call with the `answers`.
        """
        session = context.session
        if self._chosen or not (session.client_capabilities and session.client_capabilities.roots):
            return None
        if answers is not None:
            self._take(answers.get(ROOTS))
        elif context.protocol_version >= "2026-07-28":
            return types.InputRequiredResult(input_requests={ROOTS: types.ListRootsRequest()})
        elif session.can_send_request and not self._is_silent:
            with anyio.move_on_after(_TIMEOUT_SECONDS) as waiting, suppress(MCPError, ValidationError):
                with warnings.catch_warnings(action="ignore"):  # Deprecated, but all that some clients offer.
                    question = session.list_roots()
                self._take(await question)
            self._is_silent = waiting.cancelled_caught
        return None

    def _take(self, answer: object) -> None:
        if isinstance(answer, types.ListRootsResult):
            self._roots = [folder for root in answer.roots if (folder := folder_at(str(root.uri)))]

    def _best_root(self) -> Path:
        here = _working_folder()
        if not self._roots or any(map(here.is_relative_to, self._roots)):
            return here
        return next((root for root in self._roots if (root / ".norn").is_dir()), self._roots[0])


def folder_at(root: str) -> Path | None:
    """Return the folder of this machine that a root names, as a bare path or as a URI of any scheme."""
    with suppress(OSError, ValueError):
        path = root
        if re.match(r"[\w+.-]{2,}:/", root):
            address = urlsplit(root)
            path = unquote(address.path)
            if os.name == "nt":
                is_share = address.scheme == "file" and address.netloc not in ("", "localhost")
                path = f"//{address.netloc}{path}" if is_share else re.sub(r"^/(?=\w:)", "", path)
        if Path(path).is_absolute() and Path(path).is_dir():
            return Path(path).resolve()
    return None


def mend_roots(answer: object) -> None:
    """Turn the roots in a client's answer into file URIs: the SDK refuses a whole message for any other."""
    if isinstance(answer, dict) and isinstance(roots := answer.get("roots"), list):
        folders = (folder_at(str(root.get("uri"))) for root in roots if isinstance(root, dict))
        answer["roots"] = [{"uri": folder.as_uri()} for folder in folders if folder]


def _working_folder() -> Path:
    """Return the folder that the client works in. Copilot starts a plugin's server in the plugin's own."""
    here, plugin = Path.cwd(), folder_at(os.environ.get("COPILOT_PLUGIN_ROOT", ""))
    if here != plugin:
        return here
    transcript = Transcript(dialect_of("copilot"), os.environ.get("COPILOT_AGENT_SESSION_ID", ""))
    named = (transcript.starting_folder(), os.environ.get("PWD", ""))
    return next((folder for name in named if (folder := folder_at(name)) and folder != plugin), Path.home())


def _usable(path: str) -> Path | None:
    """Return a named folder. A client that does not know a variable passes `${name}` on as it is."""
    return Path(path) if path and "${" not in path else None
