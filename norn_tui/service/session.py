"""What all of `Norn`'s methods stand on: where it is, who is asking, and how failures are reported."""

import copy
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from norn_tui.db import is_damage
from norn_tui.errors import InputError, NotFoundError, RefusedError, StoreError
from norn_tui.model.memory import Filter, Memory, Scope
from norn_tui.model.rights import Rights
from norn_tui.service.flags import Flags
from norn_tui.service.place import Locator, Place
from norn_tui.store.journal import Trashed
from norn_tui.store.project import Project
from norn_tui.store.stores import Stores
from norn_tui.store.view import Entry, View
from norn_tui.text import one_line

MIN_ID = 4
_MAX_NAME = 80
_MOST_NAMED = 3

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound="Session")


class Actor(NamedTuple):
    """Who is asking. A person has no `agent`."""

    agent: str = ""
    model: str = ""
    rights: Rights = Rights()


def action(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Run a public method on a current view, mend a broken cache, and turn system errors into our own."""

    @wraps(method)
    def guarded(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        def attempt() -> R:
            stores = self._locator.look().stores
            stores.refresh()
            scopes = next((each.scopes for each in args if isinstance(each, Filter)), ())
            if not {*(scopes or [kwargs.get("scope")])} <= {"private", "global"}:
                stores.require_sound_file()
            return method(self, *args, **kwargs)

        if getattr(self._thread, "busy", False):
            return method(self, *args, **kwargs)
        self._thread.busy, self._thread.has_committed = True, False
        try:
            try:
                return attempt()
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self._mend()
                if self._thread.has_committed:
                    raise StoreError(
                        "The change was saved, but a cache was damaged.", "It is rebuilt."
                    ) from None
                return attempt()
        except (sqlite3.Error, OSError) as error:
            raise explained(error) from error
        finally:
            self._thread.busy = False

    return guarded


class Session:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """Start from `path`, else `NORN_PROJECT`, else the working directory."""
        self._locator = Locator(starting_folder(path))
        self._thread = threading.local()
        self._actor = Actor(_name(os.environ.get("NORN_AGENT_ID")), _name(os.environ.get("NORN_MODEL")))

    def as_agent(self, agent: str, model: str = "", rights: Rights | None = None) -> Self:
        """The same memories, used by an agent: its writes are attributed and screened as an agent's."""
        twin = copy.copy(self)
        twin._actor = Actor(_name(agent) or "agent", _name(model) or self._actor.model, rights or Rights())
        return twin

    @property
    def project(self) -> Project | None:
        return self._place.project

    @action
    def default_scope(self) -> Scope:
        if self.project is None:
            return "global"
        return "team" if self._stores.is_team_project() else "private"

    @action
    def revision(self) -> str:
        """A value that changes whenever the memories do. Cheap enough to poll."""
        return f"{self.project} {self._stores.revision()}"

    def warnings(self) -> list[str]:
        """Return what the last call had to leave out or do without."""
        stores = self._stores
        bad = [f"Set aside: {problem}" for _, problem in stores.set_aside()]
        if len(bad) > _MOST_NAMED:
            bad[_MOST_NAMED:] = [f"{len(bad) - _MOST_NAMED:,} more are set aside; `norn check` lists them."]
        if stores.is_behind:
            bad.append("Another process holds the index, so the latest changes may be missing.")
        return [*self._place.config.problems, *bad]

    @property
    def _place(self) -> Place:
        return self._locator.place

    @property
    def _stores(self) -> Stores:
        return self._place.stores

    @property
    def _view(self) -> View:
        return self._stores.view

    @property
    def _flags(self) -> Flags:
        return Flags(self._place, self._actor.rights)

    def _require_project(self) -> Project:
        if self.project is None:
            raise InputError(
                f"{self._locator.start} is not in a project.", "Run `norn init` in your project first."
            )
        return self.project

    def _require_person(self) -> None:
        if self._actor.agent:
            raise RefusedError(
                "Only a person can do that.", "Ask the user to run it without NORN_AGENT_ID set."
            )

    def _visible(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if self._actor.rights.covers(entry.record, entry.scope)]

    def _memories(self, ids: Iterable[str]) -> list[Memory]:
        ids = list(ids)
        found = {memory.id: memory for memory in self._flags.memories(self._visible(self._view.by_ids(ids)))}
        return [found[memory_id] for memory_id in ids if memory_id in found]

    def _trashed(self) -> list[Trashed]:
        """Newest first, without what has since come back."""
        items = [item for journal in self._stores.journals for item in journal.trash()]
        live = {entry.record["id"] for entry in self._view.by_ids(item.record["id"] for item in items)}
        gone = (item for item in items if item.record["id"] not in live)
        covered = (item for item in gone if self._actor.rights.covers(item.record, item.scope))
        return sorted(covered, key=lambda item: item.at, reverse=True)

    def _entry(self, prefix: str) -> Entry:
        """The live memory that an id or its prefix names."""
        found = {
            entry.record["id"]: entry for entry in self._visible(self._view.starting_with(clean_id(prefix)))
        }
        if not found and matching(prefix, (item.record["id"] for item in self._trashed())):
            raise NotFoundError(
                f"The memory {prefix} is in the trash.", f"`norn restore {prefix}` brings it back."
            )
        return found[resolve(prefix, found)]

    def _log(self, what: str, ids: Iterable[str], query: str = "") -> None:
        self._stores.activity.log(what, self._actor.agent, self._actor.model, list(ids), query)

    def _mend(self) -> None:
        for journal in self._stores.journals:
            if aside := journal.set_aside_if_damaged():
                raise StoreError(
                    f"The journal {journal.database.path} was damaged. It is kept, as it was, in {aside}.",
                    "A new one has begun: run the command again. `norn doctor` says how to read the old.",
                )
        self._view.database.delete()
        self._stores.activity.database.delete()


def starting_folder(path: str | os.PathLike[str] | None) -> Path:
    chosen = Path(path or os.environ.get("NORN_PROJECT") or ".").expanduser()
    if not chosen.is_dir():
        raise InputError(f"{chosen} is not a folder.", "Give the path of a project.")
    return chosen.resolve()


def clean_id(prefix: str) -> str:
    return one_line(prefix, 200).strip("[] ").lower()


def matching(prefix: str, ids: Iterable[str]) -> list[str]:
    wanted = clean_id(prefix)
    found = sorted({memory_id for memory_id in ids if memory_id.startswith(wanted)})
    return [wanted] if wanted in found else found if len(wanted) >= MIN_ID else []


def resolve(prefix: str, ids: Iterable[str], what: str = "memory") -> str:
    """The one id that starts with `prefix`."""
    found, wanted = matching(prefix, ids), clean_id(prefix)
    if len(found) > 1:
        raise NotFoundError(f"The id {wanted!r} is ambiguous: {', '.join(found[:5])}.", "Type more of it.")
    if not found and len(wanted) < MIN_ID:
        raise NotFoundError(
            f"The id {wanted!r} is too short.", f"Give at least its first {MIN_ID} characters."
        )
    if not found:
        raise NotFoundError(f"No {what} has the id {wanted!r}.", "List or search the memories to find it.")
    return found[0]


def _name(text: str | None) -> str:
    return one_line(text or "", _MAX_NAME)


def explained(error: sqlite3.Error | OSError) -> StoreError:
    if isinstance(error, OSError):
        cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    else:
        cause = f"Norn's data folder cannot be used: {error}."
    return StoreError(cause, "Check the free space and the permissions; what was stored before is intact.")
