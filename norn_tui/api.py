"""`Norn`, the one class that the TUI, the command line, the MCP server and users' programs call.

Each method makes a `Session` and runs one function of `operations/` on it.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, Unpack

from norn_tui import config
from norn_tui import operations as ops
from norn_tui.checkout import CheckoutFinder, starting_folder
from norn_tui.db import let_go_between_calls
from norn_tui.model.memory import EVERYTHING, Fields, Filter, Memory, Rights
from norn_tui.model.record import split_list
from norn_tui.operations.outdated import outdated_rows
from norn_tui.session import Actor, Session, explained_errors, short_name

if TYPE_CHECKING:
    from norn_tui.chats.index import Turn
    from norn_tui.model.difference import Difference
    from norn_tui.operations.access import AccessRequest, Limits
    from norn_tui.operations.connect import ClientSetup
    from norn_tui.operations.delivery import Delivery
    from norn_tui.operations.review_rows import ReviewItem
    from norn_tui.operations.symbols import SymbolSearch, VerifyReport
    from norn_tui.search.results import IndexState, OnProgress
    from norn_tui.store.activity import Event, Usage
    from norn_tui.store.journal import Trashed
    from norn_tui.store.project import Project
    from norn_tui.store.steps import Step

P = ParamSpec("P")
R = TypeVar("R")
AnyPath = str | os.PathLike[str]
List = builtins.list  # Inside the class, `list` is a method.


class Norn:
    """The memories that are in reach from one folder.

    An instance may be kept and shared between threads: every call sees the current file and all other
    processes' writes.
    """

    def __init__(self, path: AnyPath | CheckoutFinder | None = None, actor: Actor | None = None) -> None:
        """Start from `path`, else `NORN_PROJECT`, else the working directory."""
        self._finder = path if isinstance(path, CheckoutFinder) else CheckoutFinder(starting_folder(path))
        self.actor = actor or Actor.from_environment()
        self.last_change: str | None = None  # For `undo`: the last change made through this instance.

    def as_agent(self, agent: str, model: str = "") -> Norn:
        """Return a `Norn` on the same memories whose writes are signed and screened as an agent's."""
        return Norn(self._finder, Actor(short_name(agent) or "agent", short_name(model) or self.actor.model))

    def as_client(self, name: str, agent: str = "", conversation: str = "", model: str = "") -> Norn:
        """Return a `Norn` with the rights that a client has now. `agent` and `model` only sign its writes."""
        from norn_tui.operations.access import of_client

        with explained_errors():
            client, rights = of_client(name)
        # A client that another's agent has started inherits that one's mark, but has a name of its own.
        given = "" if self.actor.is_from_mark else self.actor.agent
        signature = short_name(agent or given or client)
        model = self.actor.model or short_name(model)
        return Norn(self._finder, Actor(signature, model, rights, client, conversation))

    def open_project(self, known: ops.projects.KnownProject) -> Norn:
        """Return a `Norn` on another project. For one whose folder is gone, it has what the journal holds."""
        return Norn(ops.projects.finder_for(known), self.actor)

    @property
    def project(self) -> Project | None:
        """The project that the starting folder belongs to; None outside any."""
        return self._session().project

    def warnings(self) -> List[str]:
        """Return what answers have to leave out or do without, such as a record that is not valid."""
        return self._session(["private"]).run(Session.warnings)

    # Writing

    def remember(
        self,
        content: str,
        *,
        scope: str | None = None,
        replaces: str | None = None,
        allow_secret: bool = False,
        **fields: Unpack[Fields],
    ) -> ops.remember.Remembered:
        """Store a memory durably. Saying the same again only adds its tags and links to what is there."""
        return self._run_in(
            [scope] if scope else [],
            ops.remember.remember,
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
        return self.run(
            ops.edit.edit,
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
        return self.run(ops.edit.tag, ids, add, remove)

    def pin(self, *ids: str, pinned: bool = True) -> List[Memory]:
        return self.run(ops.edit.pin, ids, pinned=pinned)

    def move(self, ids: str | Sequence[str], scope: str) -> List[Memory]:
        """Give memories another scope. One that leaves the team is forgotten there."""
        return self.run(ops.edit.move, [ids] if isinstance(ids, str) else ids, scope)

    def forget(self, *ids: str) -> List[Memory]:
        """Move memories to the trash, where they stay for 30 days."""
        return self.run(ops.edit.forget, ids)

    def purge(self, *ids: str) -> List[ops.purge.Purged]:
        """Erase memories from every file on this machine. It cannot be undone."""
        return self.run(ops.purge.purge, ids)

    def restore(self, *ids: str, version: str | None = None) -> List[Memory]:
        """Bring memories back from the trash or from git, or give one the text of a `version` from `log`."""
        return self.run(ops.restore.restore, ids, version)

    def undo(self, change: str | None = None) -> List[Step]:
        """Take back a person's change: by default the latest, or one that `last_change` named."""
        return self.run(ops.undo.undo, change)

    # Reading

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
    ) -> ops.recall.Recalled:
        """Return the best matches that fit in `budget` tokens. Waits at most `wait` seconds for the model."""
        return self._run_in(
            where.scopes,
            ops.recall.recall,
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
        return self._run_in(where.scopes, ops.reading.list_memories, where, sort, limit)

    def page(
        self, where: Filter = EVERYTHING, *, offset: int = 0, limit: int = 50, budget: int | None = None
    ) -> tuple[List[tuple[Memory, str]], int]:
        """Return the newest memories that fit a budget, each with the text to show; and how many pass."""
        return self._run_in(where.scopes, ops.reading.page, where, offset, limit, budget)

    def show(self, memory_id: str) -> Memory:
        """Return the memory whose id starts with `memory_id`. Unlike `open`, this counts as no use."""
        return self.run(ops.reading.show, memory_id)

    def open(self, *ids: str) -> ops.reading.Opened:
        """Return memories for an agent to read in full, which counts as using them."""
        return self.run(ops.reading.open_memories, ids)

    def fetch(self, ids: Sequence[str], *, quick: bool = False) -> dict[str, Memory]:
        """Return the memories with these whole ids. `quick` skips the search for conflicts."""
        return self.run(ops.reading.fetch, ids, quick=quick)

    def starting_with(self, prefix: str) -> List[Memory]:
        """Return the memories whose ids start with `prefix`, to complete an id that is being typed."""
        return self.run(ops.reading.starting_with, prefix)

    def related(self, memory_id: str, limit: int = 5) -> List[ops.related.Related]:
        """Return the memories that conflict with this one or resemble it."""
        return self.run(ops.related.related, memory_id, limit)

    def relations(self, memory_id: str) -> List[tuple[str, Memory]]:
        """Return the memories that this one conflicts with, is linked to or replaces, each with how."""
        return self.run(ops.related.relations, memory_id)

    def trash(self) -> List[Trashed]:
        """Return the forgotten and replaced memories that have not been restored, newest first."""
        return self.run(ops.lookup.trashed)

    def counts(self, by: str) -> dict[str, int]:
        """Count the memories by "scope", "kind", "tag", "project" or "by" (author or agent)."""
        return self.run(ops.reading.counts, by)

    def activity(self, limit: int = 100, agent: str | None = None) -> List[Event]:
        """Return the latest remembers, recalls, edits and forgets. A person's have the agent ""."""
        return self.run(ops.reading.activity, limit, agent)

    def usage(self, memory_id: str) -> Usage:
        """Return how often, and when last, the memory with this whole id was shown and was used."""
        return self.run(ops.reading.usage, memory_id)

    def stats(self) -> ops.stats.Stats:
        """Count the memories by scope, kind, tag and author, and name the most and the least used."""
        return self.run(ops.stats.stats)

    # Reviewing

    def status(self) -> ops.status.Status:
        """Return what is unshared, uncommitted and unpushed, and what needs review."""
        return self.run(ops.status.status)

    def sharing(self) -> ops.status.Sharing:
        """Count the changes that are unshared, uncommitted and unpushed."""
        return self.run(ops.status.sharing)

    def notices(self) -> List[str]:
        """Return what a person should know about the project itself, such as a damaged memory.json."""
        return self.run(ops.status.notices)

    def review(self, *topics: str) -> List[ReviewItem]:
        """Return what waits for a person, the most pressing first; or just the named topics."""
        return self.run(ops.review.review, topics)

    def confirm(self, *ids: str) -> List[Memory]:
        """Confirm that memories, and the changes to them, are right as they stand."""
        return self.run(ops.review.confirm, ids)

    def keep_both(self, one: str, other: str) -> List[Memory]:
        """Settle a pair of memories by declaring that they neither conflict nor repeat."""
        return self.run(ops.edit.keep_both, one, other)

    def keep_one(
        self, kept: str, other: str | Sequence[str], content: str | None = None, **fields: Unpack[Fields]
    ) -> Memory:
        """Let one memory replace others and take on their fields. `content` gives it a merged text."""
        others = [other] if isinstance(other, str) else other
        return self.run(ops.edit.keep_one, kept, others, content, fields)

    def drop(self, *ids: str) -> List[str]:
        """Say no to what waits in Review, or take back an unshared change. Returns the ids concerned."""
        return self.run(ops.review.drop, ids)

    # Git

    def init(self, root: Path | None = None, *, hooks: bool | None = None) -> ops.setup.Initialized:
        """Give a folder, by default this one, a team memory. `hooks` adds or removes the pre-commit hook."""
        return self.run(ops.setup.init, root, hooks)

    def uninstall(self, *, user: bool = False) -> ops.connect.Uninstalled:
        """Take Norn out of this repository's git settings, hooks and clients. The memories stay."""
        return ops.connect.uninstall(self._session(), user=user)

    def index(self, progress: OnProgress | None = None) -> ops.setup.Indexed:
        """Make a clone ready: register the merge driver, repair a bad merge and finish the index."""
        return self.run(ops.setup.index, progress)

    def export(
        self, *ids: str, shown: Sequence[Memory] = (), without: Sequence[str] = ()
    ) -> List[Difference]:
        """Write the unshared changes, or just these, to memory.json. The ids in `without` are held back.

        An unconfirmed memory stays so, unless it is in `shown`: those that a person has read and confirmed.
        """
        return self.run(ops.export.export, ids, shown=shown, without=without)

    def waiting_to_share(self, *ids: str) -> List[Memory]:
        """Return the unconfirmed memories that `export` would write, to show to a person first."""
        return self.run(ops.export.waiting_to_share, ids)

    def diff(self, revisions: str = "HEAD") -> List[Difference]:
        """Return how the team memories differ from a revision, or between two, as in `A..B` or `A...B`."""
        return self.run(ops.history.diff, revisions)

    def log(self, memory_id: str | None = None, *, limit: int | None = None) -> List[ops.history.Version]:
        """Return one memory's versions or, without an id, the latest commits' changes. Newest first."""
        return self.run(ops.history.log, memory_id, limit)

    def recent_versions(self, memory_id: str, limit: int) -> tuple[List[ops.history.Version], bool]:
        """Return those of a memory's versions that are quick to read, and whether there may be more."""
        return self.run(ops.history.recent_versions, memory_id, limit)

    # Agents

    def context(
        self,
        task: str = "",
        files: Sequence[str] = (),
        *,
        budget: int | None = None,
        wait: float = 15,
    ) -> Delivery:
        """Return what to know before starting. Without `files`, the uncommitted ones count."""
        return self.run(ops.briefing.context, task, files, budget=budget, wait=wait)

    def remind(
        self,
        prompt: str = "",
        files: Sequence[str] = (),
        *,
        error: str = "",
    ) -> Delivery:
        """Return the few memories that bear on what an agent is doing, if any. Never waits for the model.

        `error` is what a failed command printed.
        """
        return self.run(ops.reminders.remind, prompt, files, error=error)

    def seed(self, *, budget: int | None = None, again: bool = False) -> ops.seed.Seed:
        """Return what the repository knows and the memory lacks, with instructions for an agent to save it.

        What an earlier run covered is left out if memories came of it, unless you start over with `again`.
        """
        return self.run(ops.seed.seed, budget, again=again)

    def feedback(self, memory_id: str, verdict: str, note: str = "") -> Memory:
        """Say that a memory "helped", is "still-true" or is "wrong", with the reason as `note`."""
        return self.run(ops.edit.feedback, memory_id, verdict, note)

    def tidy(self, *, budget: int | None = None) -> ops.tidy.WorkList:
        """Return what is in doubt, for an agent to work through. One undo takes back what it then changes."""
        return self.run(ops.tidy.tidy, budget)

    def hand_off(
        self,
        summary: str = "",
        *,
        decided: str = "",
        done: str = "",
        next: str = "",
        open: str = "",
        scope: str | None = None,
        branch: str | None = None,
    ) -> Memory:
        """Record where the work on a branch stands. It is private unless `scope` is "team"."""
        parts = {"summary": summary, "decided": decided, "done": done, "next": next, "open": open}
        return self.run(ops.handoffs.hand_off, parts, scope, branch)

    def open_handoffs(self, branch: str | None = None) -> List[Memory]:
        """Return a branch's last handoff, then the unfinished ones of agents that worked beside it."""
        return self.run(ops.handoffs.open_handoffs, branch)

    def connect(
        self,
        *clients: str,
        user: bool = False,
        hooks: bool = False,
        refresh_documents: bool = False,
        allow: bool = True,
        dry_run: bool = False,
    ) -> List[ClientSetup]:
        """Set up these clients, or all that are installed: for this project, or with `user` for all."""
        return ops.connect.connect(
            self._session(),
            clients,
            user=user,
            hooks=hooks,
            refresh_documents=refresh_documents,
            allow=allow,
            dry_run=dry_run,
        )

    def disconnect(self, *clients: str, user: bool = False, dry_run: bool = False) -> List[ClientSetup]:
        """Undo `connect`, for these clients or for all."""
        return ops.connect.disconnect(self._session(), clients, user=user, dry_run=dry_run)

    def access(self, client: str | None = None) -> dict[str, Rights]:
        """Return rights by client: one client's, or those of "default" and of each that has its own."""
        return self.run(ops.access.listed, client)

    def unknown_client(self, client: str) -> str | None:
        """Return the name under which a client's rights are kept, if Norn knows no such client."""
        return self.run(ops.access.unknown_client, client)

    def set_access(self, client: str, **limits: Unpack[Limits]) -> Rights:
        """Change a client's rights, and return them. Only a person may."""
        return self.run(ops.access.set_limits, client, limits)

    def reset_access(self, client: str) -> None:
        """Give a client the rights of "default" again."""
        self.run(ops.access.reset, client)

    def ask_access(self, reason: str = "", **limits: Unpack[Limits]) -> Rights:
        """Narrow this client's rights at once, or ask a person for wider ones. Returns what it now has."""
        return self.run(ops.access.ask, limits, reason)

    def access_requests(self) -> List[AccessRequest]:
        """Return the requests for wider rights that wait for a person. A client sees only its own."""
        return self.run(ops.access.requests)

    def answer_access(self, request_id: str, *, grant: bool) -> AccessRequest:
        """Grant or deny a client's request for wider rights."""
        return self.run(ops.access.answer, request_id, grant=grant)

    def set_chats(self, *, on: bool) -> None:
        """Turn the search of this project's past chats on; or turn it off, and delete its index."""
        self.run(ops.chats.switch, on=on)

    def chats(self, query: str, *, limit: int = 5) -> List[Turn]:
        """Search this project's past chats by keyword."""
        return self.run(ops.chats.search, query, limit)

    def save_chat(self, turn_id: str) -> ops.remember.Remembered:
        """Store what a turn of a chat asked to have remembered, or else all of it, as a private memory."""
        return self.run(ops.chats.save, turn_id)

    def dismiss_chat(self, turn_id: str) -> Turn:
        """Take a chat's request to remember something out of Review."""
        return self.run(ops.chats.dismiss, turn_id)

    # Code

    def symbol(self, name: str) -> SymbolSearch:
        """Find a symbol's definition, what uses it, what it uses, and the memories on these."""
        return self.run(ops.symbols.symbol, name)

    def verify(self, files: Sequence[str] = (), *, since: str | None = None) -> VerifyReport:
        """Report what the uncommitted changes, or all `since` a revision, broke and touched."""
        return self.run(ops.symbols.verify, files, since)

    def code_tree(self) -> ops.code_browsing.CodeNode:
        """Return the folders, files and symbols that memories are linked to."""
        return self.run(ops.code_browsing.code_tree)

    def code_diff(self, memory_id: str) -> str:
        """Return a short diff of the code for which a memory is flagged; empty if it is not."""
        return self.run(ops.code_browsing.code_diff, memory_id)

    def complete_link(self, prefix: str, limit: int = 50) -> List[str]:
        """Return the paths and symbols that a link which is being typed could become."""
        return self.run(ops.code_browsing.complete_link, prefix, limit)

    # Other files

    def documents(self) -> List[Path]:
        """Return the instruction files and ADRs that are neither imported nor left out by choice."""
        return self.run(ops.importing.documents)

    def import_files(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        dry_run: bool = False,
        scope: str | None = None,
        allow_secret: bool = False,
    ) -> ops.importing.Imported:
        """Import files and folders as one change. `scope` overrides the scope that each note would get."""
        return self.run(
            ops.importing.import_files, _paths(paths), dry_run=dry_run, scope=scope, allow_secret=allow_secret
        )

    def refresh_document(self, path: AnyPath) -> ops.importing.Imported | None:
        """Import a document again, if it was imported before."""
        return self.run(ops.importing.refresh_document, Path(path))

    def dump(self, format: str = "json", scopes: Sequence[str] = ()) -> bytes:
        """Return the memories, by default of all scopes, as "json", "jsonl" or "markdown"."""
        return self.run(ops.backups.dump, format, scopes)

    def dump_to(self, path: AnyPath, format: str = "", scopes: Sequence[str] = ()) -> ops.backups.Dumped:
        """Write `dump` to a file that only its owner can read. Its suffix gives the default format."""
        return self.run(ops.backups.dump_to, Path(path), format, scopes)

    # Browsing

    def overview(self) -> ops.browse.Overview:
        """Return a value that differs whenever there is something new to show. Cheap enough to poll."""
        return self.run(ops.browse.overview)

    def browse(self, text: str, *, sort: str = "updated", meaning: bool = False) -> ops.browse.Listing:
        """List the memories for a search box's words and filters; by keywords, unless with `meaning`."""
        return self.run(ops.browse.browse, text, sort, meaning=meaning)

    def newest(self, limit: int) -> List[Memory]:
        """Return the first memories of the list at once, without the flags that take time to work out."""
        return self.run(ops.browse.newest, limit)

    def complete_search(self, text: str) -> dict[str, str]:
        """Return the values for the filter that ends a search box's text, each with the completed text."""
        return self.run(ops.browse.complete_search, text)

    def facets(self) -> dict[str, dict[str, int]]:
        """Count, for each filter of the search box, how many memories have each value."""
        return self.run(ops.browse.facets)

    def happenings(self, limit: int, agent: str | None = None) -> ops.happenings.Happenings:
        """Return the latest events of one agent or of everyone, with the memories that they name."""
        return self.run(ops.happenings.happenings, limit, agent)

    def preview(self, prompt: str = "", files: Sequence[str] = ()) -> str:
        """Return what a hook would give for a prompt or files, or else at the start. It counts as no use."""
        return self.run(ops.happenings.preview, prompt, files)

    def save_theme(self, name: str) -> None:
        with explained_errors():
            config.save("theme", name)

    # This machine

    def projects(self) -> List[ops.projects.KnownProject]:
        """Return this user's projects, also those whose folder is gone."""
        return self.run(ops.projects.projects)

    def other_projects(self) -> List[ops.projects.KnownProject]:
        return self.run(ops.projects.other_projects)

    def adopt(self, key: str) -> List[Memory]:
        """Bring here the private and unshared memories of a project whose folder is gone."""
        return self.run(ops.projects.adopt, key)

    def doctor(self) -> List[ops.doctor.Finding]:
        """Check each part of the installation, and return what was found, with the fix for each fault."""
        return ops.doctor.doctor(self._session)

    def encrypt(self, *, on: bool = True) -> List[Path]:
        """Encrypt this user's journals, or decrypt them. Returns the damaged files, left as they were."""
        return ops.encrypt.encrypt(self._session(), on=on)

    def warm(self) -> None:
        """Start the engine, and indexing behind it. Returns at once."""
        self.run(ops.engine.warm)

    def index_state(self) -> IndexState:
        """Return what the engine is doing for this checkout, and how far it is."""
        return self.run(ops.engine.index_state)

    def engine_status(self) -> dict[str, Any]:
        """Describe the engine without starting it, and name this checkout's LanceDB table."""
        return ops.engine.status(self._session())

    def stop_engine(self) -> bool:
        """Stop the engine, which starts again when it is needed. Returns False if it was not running."""
        return ops.engine.stop()

    def _session(self, scopes: Sequence[str] = ()) -> Session:
        with explained_errors():
            return Session(self._finder.find(), self._finder.start, self.actor, outdated_rows, scopes)

    def run(self, operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run an operation: a function that takes a `Session` first."""
        return self._run_in((), operation, *args, **kwargs)

    def _run_in(
        self,
        scopes: Sequence[str],
        operation: Callable[Concatenate[Session, P], R],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Run an operation that keeps to these scopes. Without "team", memory.json may be broken."""
        session = self._session(scopes)
        try:
            result = session.run(operation, *args, **kwargs)
        finally:
            let_go_between_calls()
        if session.last_batch:
            self.last_change = session.last_batch
        return result


def _paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
