"""Starting the engine, and asking how far it is."""

from typing import TYPE_CHECKING, Any

from norn_tui.engine import client
from norn_tui.engine.settings import TABLE, Settings, table_folder
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.search.results import IndexState


def warm(session: Session) -> None:
    session.checkout.search.warm()


def index_state(session: Session) -> "IndexState":
    return session.checkout.search.state()


def status(session: Session) -> dict[str, Any]:
    """Describe the engine, and name this checkout's LanceDB table. Starts nothing."""
    from norn_tui.engine.model_files import model_key

    folder = table_folder(session.view.folder, model_key(Settings.of(session.settings)))
    return client.engine_status() | {"folder": str(folder), "table": TABLE}


def stop() -> bool:
    return client.stop_engine()
