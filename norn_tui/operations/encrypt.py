"""Turning encryption of the user's own data on and off."""

from pathlib import Path

from norn_tui import paths
from norn_tui.encryption.convert import convert_all
from norn_tui.engine.client import stop_engine
from norn_tui.session import Session


def encrypt(session: Session, *, on: bool) -> list[Path]:
    """Convert every project's journal and the global store. Returns damaged files left as they were."""
    session.require_person()
    if not (on or paths.encryption_file().exists()):
        return []
    stop_engine()
    session.stores.close()
    return convert_all(encrypted=on)
