"""Starting the engine, and asking how far it is."""

from typing import Any

from norn_tui.core.engine import client
from norn_tui.core.engine.protocol import IndexState, ModelChoice
from norn_tui.session import Session


def warm(session: Session) -> None:
    session.checkout.search.warm()


def stay(session: Session) -> None:
    """Start the engine, and keep it from exiting for as long as this process lives."""
    warm(session)
    client.keep_engine(session.settings.engine_idle_seconds)


def index_state(session: Session) -> IndexState:
    return session.checkout.search.state()


def status(session: Session) -> dict[str, Any]:
    """Describe the engine, and name this checkout's LanceDB table. Starts nothing."""
    from norn_tui.core.engine.model_files import TABLE, model_key, tables_dir

    folder = tables_dir(session.view.folder) / model_key(ModelChoice.of(session.settings))
    return client.engine_status() | {"folder": str(folder), "table": TABLE}
