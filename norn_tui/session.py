"""One call into Norn: where it is, who is asking, and how it reads and writes."""

import os
import re
import sqlite3
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from norn_tui.checkout import Checkout
from norn_tui.core import clock, paths
from norn_tui.core.clients.shell import agent_of_this_shell, conversation_of_this_shell
from norn_tui.core.config import is_cloud_machine
from norn_tui.core.db import is_damage, rebuilding_if_damaged
from norn_tui.core.errors import InputError, NornError, RefusedError, StoreError
from norn_tui.core.model.memory import Rights, Scope
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store.batch import Batch
from norn_tui.core.store.homes import Home
from norn_tui.core.store.project import Project
from norn_tui.core.store.steps import Writer
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line

P = ParamSpec("P")
R = TypeVar("R")
# Gives the rows that these documents, or any, no longer back. Handed in, as flags cannot depend on import.
FindOutdated = Callable[["Session", Collection[str] | None], set[int]]

_MAX_NAME = 80
_MOST_NAMED = 3
_COMMIT_IT = "Only team memories outlast this machine. Commit .norn/ with your work."


class Actor(NamedTuple):
    """Who is asking. A person has no `agent`."""

    agent: str = ""
    model: str = ""
    rights: Rights = Rights()
    client: str = ""  # The coding client whose rights those are.
    conversation: str = ""  # From `new_conversation`, where one connection serves one conversation.
    is_from_mark: bool = False  # The agent's name comes from a variable that its client sets in the shell.
    shell: str = ""  # The client's id for the conversation whose shell this is, if it gives one.
    told: Container[str] = ()  # What the hooks keep about its conversation, such as the files that it wrote.

    @property
    def writer(self) -> Writer:
        return Writer(self.agent, self.conversation, self.shell)

    @classmethod
    def from_environment(cls) -> "Actor":
        named, model = short_name(os.environ.get("NORN_AGENT_ID")), short_name(os.environ.get("NORN_MODEL"))
        agent = named or short_name(agent_of_this_shell())
        return cls(agent, model, is_from_mark=not named, shell=conversation_of_this_shell())


class Session:
    """Made for each call, and handed to the operation that serves it."""

    def __init__(
        self,
        checkout: Checkout,
        start: Path,
        actor: Actor,
        find_outdated: FindOutdated,
        scopes: Sequence[str] = (),
    ) -> None:
        """Name the `scopes` of a call that keeps to some: without "team", it needs no memory.json."""
        self.checkout = checkout
        self.start = start
        self.actor = actor
        self.find_outdated = find_outdated
        self.project = checkout.project
        self.folder = checkout.project.folder if checkout.project else ""  # From the repository's root.
        self.origin = ""  # The project's name, if a call in another project has opened it.
        self.settings = checkout.settings
        self.stores = checkout.stores
        self.view = checkout.stores.view
        self.journal = checkout.stores.journal
        self.notices: list[str] = []  # What a write left out, for the reply.
        self.has_committed = False
        self.is_logged = True  # Not a preview, which must count as no use.
        self.last_batch: str | None = None
        self._answers: dict[tuple[str, str], Any] = {}
        self._needs_file = not scopes or "team" in map(str.lower, scopes)

    def run(
        self, operation: Callable[Concatenate["Session", P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Run an operation on a current view. If a cache was damaged it runs again, unless it wrote."""

        def once() -> R:
            if self.has_committed:
                raise StoreError("The change was saved, but a damaged cache kept Norn from reporting on it.")
            if self._needs_file and (fault := self.stores.file.fault):
                raise StoreError(*fault)
            return operation(self, *args, **kwargs)

        with explained_errors():
            return self.read(once)

    @property
    def has_neighbours(self) -> bool:
        """Whether this call may go on into other projects of the repository."""
        return not self.origin and any(home.folder != self.folder for home in self.stores.homes())

    def run_at(
        self,
        folder: str,
        operation: Callable[Concatenate["Session", P], R],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Run an operation in the repository's project at `folder`, as a part of this call."""
        if folder == self.folder:
            return operation(self, *args, **kwargs)
        with self.visit(folder) as other:
            return other.run(operation, *args, **kwargs)

    @contextmanager
    def visit(self, folder: str, *, is_alone: bool = True) -> Iterator["Session"]:
        """Open another of the repository's projects. Only its team memories are in reach there."""
        rights = self.actor.rights
        scopes = ("team",) if "team" in (rights.scopes or ["team"]) else ("none",)
        checkout = Checkout(self.require_project().at(folder), is_alone=is_alone)
        actor = self.actor._replace(rights=replace(rights, scopes=scopes))
        other = Session(checkout, self.start, actor, self.find_outdated)
        other.origin, other.notices, other.last_batch = Home(folder).name, self.notices, self.last_batch
        try:
            yield other
        finally:
            self.last_batch = other.last_batch
            self.has_committed |= other.has_committed
            checkout.stores.close()

    def path_of(self, typed: str) -> Path:
        """Return a typed path in full: from the working folder if it starts there, else from a root."""
        first = typed.replace("\\", "/").partition("/")[0]
        roots = (self.project.root, self.project.top) if self.project else (self.start,)
        base = next((each for each in (self.start, *roots) if os.path.lexists(each / first)), roots[0])
        return Path(os.path.normpath(base / typed))

    def read(self, work: Callable[[], R]) -> R:
        """Bring the view up to date and do `work`, which may run twice. Use it to read after a write."""

        def attempt() -> R:
            try:
                self.stores.refresh()
                return work()
            except sqlite3.DatabaseError as error:
                if is_damage(error):
                    self.stores.set_aside_damaged_journals()
                raise

        return rebuilding_if_damaged(attempt, self.view.database, self.stores.activity.database)

    @contextmanager
    def write(self, action: str) -> Iterator[Batch]:
        """Read, decide and write with no other writer in between. When the block ends, all is on disk.

        The view shows the writes from the next `read` on. All the blocks of one call are one batch.
        """
        if not self.actor.rights.write:
            raise RefusedError(
                "This client may only read memories.", "The user can change that with `norn access`."
            )
        with self.stores.writing():
            batch = Batch(self.stores, action, self.actor.writer, self.last_batch)
            yield batch
            batch.finish()
        self.has_committed = True
        batch.clear_up()
        if batch.touched:
            self.log(action, batch.touched)
        if not batch.is_empty:
            self.last_batch = batch.id
            if self.settings.export_on_write and self.project:
                self._export_on_write(self.project)

    def once(self, name: str, work: Callable[[], R]) -> R:
        """Do slow reading only once in this call, for as long as the view stays as it is."""
        if (key := (name, self.stores.revision())) not in self._answers:
            self._answers[key] = work()
        answer: R = self._answers[key]
        return answer

    def begin_assignment(self, action: str) -> None:
        """Make all that this agent's conversation writes from now on one batch that a person can undo."""
        if self.actor.agent and self.actor.rights.write:
            self.journal.steps.assign(action, self.actor.writer)

    def log(self, action: str, ids: Iterable[str], query: str = "", cause: str = "") -> None:
        if self.is_logged:
            self.stores.activity.log(action, self.actor.agent, self.actor.model, list(ids), query, cause)

    def visible(self, entries: Iterable[Entry]) -> list[Entry]:
        """Return the entries that the actor's rights cover."""
        return [entry for entry in entries if self.actor.rights.covers(entry.record, entry.scope)]

    def default_scope(self) -> Scope:
        if self.project is None:
            return "global"
        return "team" if self.stores.is_team_project() else "private"

    def warnings(self) -> list[str]:
        """Return what answers have to leave out or do without: bad settings, bad records, a locked view."""
        bad = [f"Set aside: {problem}" for _, problem in self.stores.file.set_aside]
        if len(bad) > _MOST_NAMED:
            bad[_MOST_NAMED:] = [f"{len(bad) - _MOST_NAMED:,} more are set aside; `norn check` lists them."]
        bad += (self.view.cached("faults") or [])[:_MOST_NAMED] if self.stores.homes() else []
        if self.stores.is_behind:
            bad.append("Another process holds the index, so the latest changes may be missing.")
        if self.stores.spare_fault:
            bad.append(self.stores.spare_fault)
        return [self._safe_to_show(warning) for warning in (*self.settings.problems, *bad)]

    def require_project(self) -> Project:
        if self.project is None:
            raise InputError(f"{self.start} is not in a project.", "Run `norn init` in your project first.")
        return self.project

    def require_person(self) -> None:
        if self.actor.agent:
            raise RefusedError(
                f"Only a person can do that, and this is the agent {self.actor.agent}.",
                "Ask the user to run it in a terminal of their own.",
            )
        paths.require_writable()  # All that only a person may do is a change.

    def _safe_to_show(self, warning: str) -> str:
        """Keep from an agent a warning that quotes something risky from the repository."""
        # From each of the first quote marks on, or Norn's own "…, not 'value'" would make a warning of it.
        marks = islice(re.finditer(" [\\[{]?['\"]", warning), _MOST_NAMED)
        quoted = [warning[mark.end() :] for mark in marks]
        if self.actor.agent and any(self.stores.waiting_risks({"content": text}) for text in quoted):
            return "Something in .norn/ is not valid, and is set aside. The user sees it in `norn status`."
        return warning

    def _export_on_write(self, project: Project) -> None:
        from norn_tui.core.store.export import export_changes, left_out

        with suppress(NornError, OSError):  # The write is safe in the journal, and shows as unshared.
            self.read(lambda: export_changes(self.stores, project, is_automatic=True))
            self.notices += map(str, self.read(lambda: left_out(self.stores, project, is_automatic=True)))
        if is_cloud_machine() and _COMMIT_IT not in self.notices:
            self.notices.append(_COMMIT_IT)


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn the system's and SQLite's errors into Norn's own."""
    next_step = "Check the free space and the permissions; what was stored before is intact."
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"Norn's data folder cannot be used: {error}.", next_step) from error
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        raise StoreError(f"{error.strerror or error}{where}.", next_step) from error


def new_conversation() -> str:
    """Return an id for a conversation that starts now. Compared with a timestamp, it sorts by its start."""
    return f"{clock.now()} {os.urandom(4).hex()}"


def short_name(text: str | None) -> str:
    """Return an agent's or a model's name, fit to store and to show: any caller can choose it."""
    return one_line(redact(one_line(text, 10 * _MAX_NAME)), _MAX_NAME) if text else ""
