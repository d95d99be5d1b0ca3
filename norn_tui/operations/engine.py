"""Starting the engine, and asking how far it is."""

from typing import TYPE_CHECKING, Any

from norn_tui.engine import client
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.search.results import IndexState


def warm(session: Session) -> None:
    session.checkout.search.warm()


def index_state(session: Session) -> "IndexState":
    return session.checkout.search.state()


def status(_: Session) -> dict[str, Any]:
    return client.engine_status()


def stop() -> bool:
    return client.stop_engine()
