"""`Norn`, the one class that the TUI, the command line, the MCP server and users' programs call.

Each method runs one operation: a function of `features/` that takes a `Session`. It imports that function
when it is called, because imports are most of a short command's time.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, Unpack

from norn_tui.checkout import CheckoutFinder, starting_folder
from norn_tui.core.db import let_go_between_calls
from norn_tui.core.model.memory import EVERYTHING, Fields, Filter, Memory
from norn_tui.core.model.record import split_list
from norn_tui.features.importing.outdated import outdated_rows
from norn_tui.session import Actor, Session, explained_errors, short_name

if TYPE_CHECKING:
    from norn_tui.core.model.difference import Difference
    from norn_tui.core.search.results import OnProgress
    from norn_tui.core.store.project import Project
    from norn_tui.core.store.steps import Step
    from norn_tui.features.admin.connect import Uninstalled
    from norn_tui.features.admin.setup import Indexed, Initialized
    from norn_tui.features.memories.remember import Remembered
    from norn_tui.features.recall.recall import Recalled
    from norn_tui.features.review.rows import ReviewItem
    from norn_tui.features.review.status import Status
    from norn_tui.features.sharing.history import Version
    from norn_tui.features.upkeep.seed import Seed
    from norn_tui.features.upkeep.tidy import WorkList

P = ParamSpec("P")
R = TypeVar("R")
List = builtins.list  # Inside the class, `list` is a method.


class Norn:
    """The memories that are in reach from one folder.

    An instance may be kept and shared between threads: every call sees the current file and all other
    processes' writes.
    """

    def __init__(
        self, path: str | os.PathLike[str] | CheckoutFinder | None = None, actor: Actor | None = None
    ) -> None:
        """Start from `path`, else `NORN_PROJECT`, else the working directory."""
        self._finder = path if isinstance(path, CheckoutFinder) else CheckoutFinder(starting_folder(path))
        self.actor = actor or Actor.from_environment()
        self.last_change: str | None = None  # For `undo`: the last change made through this instance.
        self.last_session: Session | None = None  # It spares a front looking for the project again.

    def as_agent(self, agent: str, model: str = "") -> Norn:
        """Return a `Norn` on the same memories whose writes are signed and screened as an agent's."""
        return Norn(self._finder, Actor(short_name(agent) or "agent", short_name(model) or self.actor.model))

    def as_client(
        self,
        name: str,
        agent: str = "",
        conversation: str = "",
        model: str = "",
        *,
        told: Container[str] = (),
    ) -> Norn:
        """Return a `Norn` with the rights that a client has now. `agent` and `model` only sign its writes."""
        from norn_tui.features.access import of_client

        with explained_errors():
            client, rights = of_client(name)
        # A client that another's agent has started inherits that one's mark, but has a name of its own.
        given = "" if self.actor.is_from_mark else self.actor.agent
        signature = short_name(agent or given or client)
        model = self.actor.model or short_name(model)
        return Norn(self._finder, Actor(signature, model, rights, client, conversation, told=told))

    @property
    def project(self) -> Project | None:
        """The project that the starting folder belongs to; None outside any."""
        return self.session().project

    def remember(
        self,
        content: str,
        *,
        scope: str | None = None,
        replaces: str | None = None,
        allow_secret: bool = False,
        **fields: Unpack[Fields],
    ) -> Remembered:
        """Store a memory durably. Saying the same again only adds its tags and links to what is there."""
        from norn_tui.features.memories.remember import remember

        return self.run_in(
            [scope] if scope else [],
            remember,
            content,
            fields,
            scope=scope,
            replaces=replaces,
            allow_secret=allow_secret,
        )

    def edit(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        scope: str | None = None,
        replaces: str | Sequence[str] = (),
        based_on: Memory | None = None,
        allow_secret: bool = False,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Change the given fields, and keep the earlier version.

        With `based_on`, the version that the editor saw, what others did meanwhile is merged in:
        two texts are both kept, as a conflict, and a forgotten memory comes back, flagged.
        """
        from norn_tui.features.memories.edit import edit

        return self.run(
            edit,
            memory_id,
            content,
            fields,
            scope=scope,
            replaces=split_list(replaces),
            based_on=based_on,
            allow_secret=allow_secret,
        )

    def tag(
        self, ids: Sequence[str], add: str | Sequence[str] = (), remove: str | Sequence[str] = ()
    ) -> List[Memory]:
        """Add tags to memories, and remove others."""
        from norn_tui.features.memories.edit import tag

        return self.run(tag, ids, add, remove)

    def pin(self, *ids: str, pinned: bool = True) -> List[Memory]:
        from norn_tui.features.memories.edit import pin

        return self.run(pin, ids, pinned=pinned)

    def move(self, ids: str | Sequence[str], scope: str) -> List[Memory]:
        """Give memories another scope. One that leaves the team is forgotten there."""
        from norn_tui.features.memories.edit import move

        return self.run(move, [ids] if isinstance(ids, str) else ids, scope)

    def forget(self, *ids: str) -> List[Memory]:
        """Move memories to the trash, where they stay for 30 days."""
        from norn_tui.features.memories.edit import forget

        return self.run(forget, ids)

    def restore(self, *ids: str, version: str | None = None) -> List[Memory]:
        """Bring memories back from the trash or from git, or give one the text of a `version` from `log`."""
        from norn_tui.features.review.restore import restore

        return self.run(restore, ids, version)

    def undo(self, change: str | None = None) -> List[Step]:
        """Take back a person's change: by default the latest, or one that `last_change` named."""
        from norn_tui.features.review.undo import undo

        return self.run(undo, change)

    def recall(
        self,
        query: str,
        where: Filter = EVERYTHING,
        *,
        limit: int = 10,
        budget: int | None = None,
        deep: bool = False,
        wait: float = 60,
        progress: OnProgress | None = None,
    ) -> Recalled:
        """Return the best matches that fit in `budget` tokens. Waits at most `wait` seconds for the model."""
        from norn_tui.features.recall.recall import recall

        return self.run_in(
            where.scopes,
            recall,
            query,
            where,
            limit=limit,
            budget=budget,
            deep=deep,
            wait=wait,
            progress=progress,
        )

    def list(
        self, where: Filter = EVERYTHING, *, sort: str = "updated", limit: int | None = None
    ) -> List[Memory]:
        """Return the memories that pass the filter, by default the last changed first."""
        from norn_tui.features.memories.reading import list_memories

        return self.run_in(where.scopes, list_memories, where, sort, limit)

    def show(self, memory_id: str) -> Memory:
        """Return the memory whose id starts with `memory_id`. Unlike `open`, this counts as no use."""
        from norn_tui.features.memories.reading import show

        return self.run(show, memory_id)

    def status(self) -> Status:
        """Return what is unshared, uncommitted and unpushed, and what needs review."""
        from norn_tui.features.review.status import status

        return self.run(status)

    def review(self, *topics: str) -> List[ReviewItem]:
        """Return what waits for a person, the most pressing first; or just the named topics."""
        from norn_tui.features.review.review import review

        return self.run(review, topics)

    def confirm(self, *ids: str) -> List[Memory]:
        """Confirm that memories, and the changes to them, are right as they stand."""
        from norn_tui.features.review.review import confirm

        return self.run(confirm, ids)

    def init(self, root: Path | None = None, *, hooks: bool | None = None) -> Initialized:
        """Give a folder, by default this one, a team memory. `hooks` adds or removes the pre-commit hook."""
        from norn_tui.features.admin.setup import init

        return self.run(init, root, hooks)

    def uninstall(self, *, user: bool = False) -> Uninstalled:
        """Take Norn out of this repository's git settings, hooks and clients. The memories stay."""
        from norn_tui.features.admin.connect import uninstall

        return uninstall(self.session(), user=user)

    def index(self, progress: OnProgress | None = None) -> Indexed:
        """Make a clone ready: register the merge driver, repair a bad merge and finish the index."""
        from norn_tui.features.admin.setup import index

        return self.run(index, progress)

    def export(
        self, *ids: str, shown: Sequence[Memory] = (), without: Sequence[str] = ()
    ) -> List[Difference]:
        """Write the unshared changes, or just these, to memory.json. The ids in `without` are held back.

        An unconfirmed memory stays so, unless it is in `shown`: those that a person has read and confirmed.
        """
        from norn_tui.features.sharing.export import export

        return self.run(export, ids, shown=shown, without=without)

    def waiting_to_share(self, *ids: str) -> List[Memory]:
        """Return the unconfirmed memories that `export` would write, to show to a person first."""
        from norn_tui.features.sharing.export import waiting_to_share

        return self.run(waiting_to_share, ids)

    def diff(self, revisions: str = "HEAD") -> List[Difference]:
        """Return how the team memories differ from a revision, or between two, as in `A..B` or `A...B`."""
        from norn_tui.features.sharing.history import diff

        return self.run(diff, revisions)

    def log(self, memory_id: str | None = None, *, limit: int | None = None) -> List[Version]:
        """Return one memory's versions or, without an id, the latest commits' changes. Newest first."""
        from norn_tui.features.sharing.history import log

        return self.run(log, memory_id, limit)

    def feedback(self, memory_id: str, verdict: str, note: str = "") -> Memory:
        """Say that a memory "helped", is "still-true" or is "wrong", with the reason as `note`."""
        from norn_tui.features.memories.edit import feedback

        return self.run(feedback, memory_id, verdict, note)

    def tidy(self, *, budget: int | None = None) -> WorkList:
        """Return what is in doubt, for an agent to work through. One undo takes back what it then changes."""
        from norn_tui.features.upkeep.tidy import tidy

        return self.run(tidy, budget)

    def seed(self, *, budget: int | None = None, again: bool = False) -> Seed:
        """Return what the repository knows and the memory lacks, for an agent to save."""
        from norn_tui.features.upkeep.seed import seed

        return self.run(seed, budget, again=again)

    def engine_status(self) -> dict[str, Any]:
        """Describe the engine without starting it, and name this checkout's LanceDB table."""
        from norn_tui.features.admin.engine import status

        return status(self.session())

    def session(self, scopes: Sequence[str] = ()) -> Session:
        """Return a session whose stores are not read yet, for work that must go on when they are broken."""
        with explained_errors():
            session = Session(self._finder.find(), self._finder.start, self.actor, outdated_rows, scopes)
        self.last_session = session
        return session

    def run(self, operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run an operation: a function that takes a `Session` first."""
        return self.run_in((), operation, *args, **kwargs)

    def run_in(
        self,
        scopes: Sequence[str],
        operation: Callable[Concatenate[Session, P], R],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Run an operation that keeps to these scopes. Without "team", memory.json may be broken."""
        session = self.session(scopes)
        try:
            result = session.run(operation, *args, **kwargs)
        finally:
            let_go_between_calls()
        if session.last_batch:
            self.last_change = session.last_batch
        return result
