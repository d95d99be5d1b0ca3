"""What each client may see and do."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from norn_tui import clock
from norn_tui.errors import InputError, NotFoundError
from norn_tui.model.memory import SCOPES, choose
from norn_tui.model.record import KINDS, split_list
from norn_tui.model.rights import Rights
from norn_tui.service.reviewing import Reviewing, ReviewItem
from norn_tui.service.session import action, explained
from norn_tui.text import one_line

if TYPE_CHECKING:
    from norn_tui.access.file import AccessFile, AccessRequest

_MAX_REASON = 200
_MAX_TAGS = 2000


class Limits(TypedDict, total=False):
    """A change of rights. None leaves a limit as it is; an empty value or "all" lifts it."""

    scopes: str | Sequence[str] | None
    kinds: str | Sequence[str] | None
    tags: str | Sequence[str] | None
    write: bool | None


@dataclass(frozen=True)
class AccessConcern(ReviewItem):
    request: "AccessRequest" = field(kw_only=True)


class Access(Reviewing):
    client = ""  # Who is connected; empty for a person.

    def as_client(self, name: str, agent: str = "") -> Self:
        """The same memories, under the rights that a client has now. `agent` only signs its writes."""
        client = _client_name(name)
        twin = self.as_agent(agent or self._actor.agent or name or client, rights=_rights_of(client))
        twin.client = client
        return twin

    @property
    def rights(self) -> Rights:
        return self._actor.rights

    @action
    def access(self, client: str | None = None) -> dict[str, Rights]:
        """One client's rights; or those of "default" and of each client that has its own."""
        stored = _read()
        names = [_client_name(client)] if client else ["default", *sorted(stored.rights)]
        return {name: stored.rights_of(name) for name in names}

    @action
    def set_access(self, client: str, **limits: Unpack[Limits]) -> Rights:
        self._require_person()
        name = _client_name(client)
        with _read().changing() as stored:
            stored.rights[name] = _with_limits(stored.rights_of(name), limits)
            stored.requests.pop(name, None)
        return stored.rights[name]

    @action
    def reset_access(self, client: str) -> None:
        """Give a client the default rights again."""
        self._require_person()
        with _read().changing() as stored:
            stored.rights.pop(_client_name(client), None)

    @action
    def ask_access(self, reason: str = "", **limits: Unpack[Limits]) -> "Rights | AccessRequest":
        """A client's own change: its new rights if that narrows them, else a request for a person."""
        from norn_tui.access.file import DEFAULT, AccessRequest
        from norn_tui.screening.secrets import redact

        if self.client in ("", DEFAULT):
            raise InputError("Only a named client can change its own rights.", "Use `norn access`.")
        with _read().changing() as stored:
            current = stored.rights_of(self.client)
            wanted = _with_limits(current, limits)
            if wanted.is_within(current):
                if wanted != current:
                    stored.rights[self.client] = wanted
                return wanted
            why = one_line(redact(reason[: 10 * _MAX_REASON]), _MAX_REASON)
            request = AccessRequest(os.urandom(4).hex(), self.client, wanted, why, clock.now())
            stored.requests[self.client] = request
        return request

    @action
    def access_requests(self) -> "list[AccessRequest]":
        """The requests for wider rights that wait for a person. A client sees only its own."""
        return [each for each in _read().requests.values() if self.client in ("", each.client)]

    @action
    def answer_access(self, request_id: str, *, grant: bool) -> "AccessRequest":
        self._require_person()
        with _read().changing() as stored:
            request = next((each for each in stored.requests.values() if each.id == request_id), None)
            if request is None:
                raise NotFoundError(
                    f"No request has the id {request_id!r}.", "`norn access` lists those that wait."
                )
            del stored.requests[request.client]
            if grant:
                stored.rights[request.client] = request.rights
        return request

    def _topics(self) -> dict[str, Callable[[], Iterator[ReviewItem]]]:
        return {"access": self._requested} | super()._topics()

    def _requested(self) -> Iterator[ReviewItem]:
        return (AccessConcern("access", (), str(each), request=each) for each in self.access_requests())


def _read() -> "AccessFile":
    from norn_tui.access.file import AccessFile

    return AccessFile()


def _rights_of(client: str) -> Rights:
    """Outside `action`, since every tool call starts here and needs no view for it."""
    try:
        return _read().rights_of(client)
    except OSError as error:
        raise explained(error) from error


def _client_name(announced: str) -> str:
    from norn_tui.clients.table import client_name

    return client_name(announced)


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
