"""Reading and changing a client's rights. A client may narrow its own; widening waits for a person."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from norn_tui import clock
from norn_tui.access.file import DEFAULT, AccessFile, AccessRequest
from norn_tui.clients.table import client_name
from norn_tui.errors import InputError, NotFoundError
from norn_tui.model.memory import SCOPES, choose
from norn_tui.model.record import KINDS, split_list
from norn_tui.model.rights import Rights
from norn_tui.text import one_line

_MAX_REASON = 200
_MAX_TAGS = 2000


class Limits(TypedDict, total=False):
    """A change of rights. None leaves a limit as it is; an empty value or "all" lifts it."""

    scopes: str | Sequence[str] | None
    kinds: str | Sequence[str] | None
    tags: str | Sequence[str] | None
    write: bool | None


def of_client(announced: str) -> tuple[str, Rights]:
    """Return Norn's name for a client that calls itself `announced`, and its rights."""
    return (name := client_name(announced)), AccessFile().rights_of(name)


def listed(client: str | None) -> dict[str, Rights]:
    """Return one client's rights; or those of "default" and of each client that has its own."""
    stored = AccessFile()
    names = [client_name(client)] if client else [DEFAULT, *sorted(stored.rights)]
    return {name: stored.rights_of(name) for name in names}


def set_limits(client: str, limits: Limits) -> Rights:
    name = client_name(client)
    with AccessFile.changing() as stored:
        stored.rights[name] = _with_limits(stored.rights_of(name), limits)
        stored.requests.pop(name, None)
    return stored.rights[name]


def reset(client: str) -> None:
    with AccessFile.changing() as stored:
        stored.rights.pop(client_name(client), None)


def ask(client: str, limits: Limits, reason: str) -> Rights:
    """Narrow a client's rights at once, or file its request for wider ones. Returns what it now has."""
    from norn_tui.screening.secrets import redact

    if client in ("", DEFAULT):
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


def requests() -> list[AccessRequest]:
    return list(AccessFile().requests.values())


def answer(request_id: str, *, grant: bool) -> AccessRequest:
    with AccessFile.changing() as stored:
        request = next((each for each in stored.requests.values() if each.id == request_id), None)
        if request is None:
            raise NotFoundError(
                f"No request has the id {request_id!r}.", "`norn access` lists those that wait."
            )
        del stored.requests[request.client]
        if grant:
            stored.rights[request.client] = request.rights
    return request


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
