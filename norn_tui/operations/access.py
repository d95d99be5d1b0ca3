"""Who may read and change clients' rights. The rights themselves are kept in the access package."""

from norn_tui.access import rights
from norn_tui.access.file import AccessRequest
from norn_tui.access.rights import Limits
from norn_tui.model.rights import Rights
from norn_tui.session import Session


def listed(_: Session, client: str | None) -> dict[str, Rights]:
    return rights.listed(client)


def unknown_client(_: Session, client: str) -> str | None:
    """Return the name under which a client's rights are kept, if it is no client that Norn knows."""
    from norn_tui.clients.table import CLIENTS

    return next(iter(rights.listed(client).keys() - {*CLIENTS, "default", "http"}), None)


def set_limits(session: Session, client: str, limits: Limits) -> Rights:
    session.require_person()
    return rights.set_limits(client, limits)


def reset(session: Session, client: str) -> None:
    session.require_person()
    rights.reset(client)


def ask(session: Session, limits: Limits, reason: str) -> Rights:
    return rights.ask(session.actor.client, limits, reason)


def requests(session: Session) -> list[AccessRequest]:
    """Return the requests for wider rights that wait for a person. A client sees only its own."""
    return [request for request in rights.requests() if session.actor.client in ("", request.client)]


def answer(session: Session, request_id: str, *, grant: bool) -> AccessRequest:
    session.require_person()
    return rights.answer(request_id, grant=grant)


def extras_in_use(session: Session) -> set[str]:
    from norn_tui.operations import chats

    in_use = {"chats": chats.are_readable(session), "access": session.actor.rights != Rights()}
    return {name for name, is_used in in_use.items() if is_used}
