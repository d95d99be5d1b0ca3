"""What each coding client may see and do. A client may narrow its own rights; widening waits for a person."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import orjson

from norn_tui.core import clock, files, paths
from norn_tui.core.clients.table import CLIENTS, client_name
from norn_tui.core.errors import InputError, NotFoundError, StoreError
from norn_tui.core.model.memory import SCOPES, Rights, choose
from norn_tui.core.model.record import KINDS, split_list
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line
from norn_tui.session import Session

DEFAULT = "default"  # Stands for every client that has no rights of its own.
_MAX_REASON = 200
_MAX_TAGS = 2000


class Limits(TypedDict, total=False):
    """A change of rights. None leaves a limit as it is; an empty value or "all" lifts it."""

    scopes: str | Sequence[str] | None
    kinds: str | Sequence[str] | None
    tags: str | Sequence[str] | None
    write: bool | None


@dataclass(frozen=True)
class AccessRequest:
    """A changed request gets a new id, so a person grants only what they have read."""

    id: str
    client: str
    rights: Rights
    reason: str
    at: str

    def __str__(self) -> str:
        reason = f" (it says: {self.reason})" if self.reason else ""
        return f"{self.client} asks for: {self.rights}{reason}"


class AccessFile:
    """One user's rights and requests, for all projects. Each call reads it, so a change applies at once."""

    def __init__(self) -> None:
        self.path = paths.data_dir() / "access.json"
        try:
            stored = orjson.loads(files.read_text(self.path)) if self.path.exists() else {}
            self.rights = {name: _rights(each) for name, each in stored.get("rights", {}).items()}
            self.requests = {
                name: AccessRequest(**each | {"rights": _rights(each["rights"])})
                for name, each in stored.get("requests", {}).items()
            }
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}), so no agent is served.",
                "Mend it, or delete it and set the rights again with `norn access`.",
            ) from None

    def rights_of(self, client: str) -> Rights:
        twin = CLIENTS[client].shares_rights_with if client in CLIENTS else ""
        return self.rights.get(client) or self.rights.get(twin) or self.rights.get(DEFAULT) or Rights()

    @classmethod
    @contextmanager
    def changing(cls) -> Iterator["AccessFile"]:
        paths.require_writable()
        with files.locked(paths.data_dir() / "access.lock", patience=10):
            access = cls()
            yield access
            stored = {"rights": access.rights, "requests": access.requests}
            files.replace(access.path, orjson.dumps(stored, option=orjson.OPT_INDENT_2), 0o600)


def of_client(announced: str) -> tuple[str, Rights]:
    """Return Norn's name for a client that calls itself `announced`, and its rights."""
    return (name := client_name(announced)), AccessFile().rights_of(name)


def listed(_: Session, client: str | None = None) -> dict[str, Rights]:
    """Return one client's rights; or those of "default" and of each client that has its own."""
    stored = AccessFile()
    names = [client_name(client)] if client else [DEFAULT, *sorted(stored.rights)]
    return {name: stored.rights_of(name) for name in names}


def unknown_client(_: Session, client: str) -> str | None:
    """Return the name under which a client's rights are kept, if it is no client that Norn knows."""
    return None if (name := client_name(client)) in (*CLIENTS, DEFAULT, "http") else name


def set_limits(session: Session, client: str, limits: Limits) -> Rights:
    session.require_person()
    name = client_name(client)
    with AccessFile.changing() as stored:
        stored.rights[name] = _with_limits(stored.rights_of(name), limits)
        stored.requests.pop(name, None)
    return stored.rights[name]


def reset(session: Session, client: str) -> None:
    session.require_person()
    with AccessFile.changing() as stored:
        stored.rights.pop(client_name(client), None)


def ask(session: Session, limits: Limits, reason: str) -> Rights:
    """Narrow a client's rights at once, or file its request for wider ones. Returns what it now has."""
    if (client := session.actor.client) in ("", DEFAULT):
        raise InputError("Only a named client can change its own rights.", "Use `norn access`.")
    with AccessFile.changing() as stored:
        current = stored.rights_of(client)
        wanted = _with_limits(current, limits)
        if not wanted.is_within(current):
            why = one_line(redact(reason[: 10 * _MAX_REASON]), _MAX_REASON)
            stored.requests[client] = AccessRequest(os.urandom(4).hex(), client, wanted, why, clock.now())
        elif wanted != current:
            stored.rights[client] = wanted
    return stored.rights_of(client)


def requests(session: Session) -> list[AccessRequest]:
    """Return the requests for wider rights that wait for a person. A client sees only its own."""
    return [each for each in AccessFile().requests.values() if session.actor.client in ("", each.client)]


def answer(session: Session, request_id: str, *, grant: bool) -> AccessRequest:
    """Grant or deny a request, as a change that can be undone."""
    session.require_person()
    with session.write("confirm" if grant else "drop") as batch, AccessFile.changing() as stored:
        request = next((each for each in stored.requests.values() if each.id == request_id), None)
        if request is None:
            raise NotFoundError(
                f"No request has the id {request_id!r}.", "`norn access` lists those that wait."
            )
        about = Entry({"id": request.id, "content": f"{request.client}'s request for rights"}, "global")
        batch.note_answer(about)
        batch.on_undo(about, "access", [request, stored.rights.get(request.client)])
        del stored.requests[request.client]
        if grant:
            stored.rights[request.client] = request.rights
    return request


def reopen(request: dict[str, Any], earlier: dict[str, Any] | None) -> None:
    """Take back an answer, given the request and the client's own rights before it. Later rights stay."""
    asked = replace(AccessRequest(**request), rights=_rights(request["rights"]))
    with AccessFile.changing() as stored:
        stored.requests.setdefault(asked.client, asked)
        if stored.rights.get(asked.client) == asked.rights:
            del stored.rights[asked.client]
            stored.rights |= {asked.client: _rights(earlier)} if earlier else {}


def _with_limits(rights: Rights, limits: Limits) -> Rights:
    changes: dict[str, Any] = {key: value for key, value in limits.items() if value is not None}
    for key in changes.keys() - {"write"}:
        names = sorted({one_line(name.lower(), _MAX_REASON) for name in split_list(changes[key])})
        changes[key] = () if names == ["all"] else tuple(names)
    changed = replace(rights, **changes)
    for what, given, choices in (("scope", changed.scopes, SCOPES), ("kind", changed.kinds, KINDS)):
        for name in given:
            choose(what, name, choices)
    if sum(map(len, changed.tags)) > _MAX_TAGS:
        raise InputError(f"The tags are over the limit of {_MAX_TAGS:,} characters.", "Name fewer.")
    return changed


def _rights(stored: dict[str, Any]) -> Rights:
    limits: dict[str, Any] = {
        key: tuple(split_list(names)) for key, names in stored.items() if key != "write"
    }
    return Rights(**limits, write=stored.get("write", True) is True)
