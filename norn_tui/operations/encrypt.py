"""Turning encryption of the user's own data on and off."""

from pathlib import Path

from norn_tui import paths
from norn_tui.encryption import convert_all
from norn_tui.engine.client import stop_engine
from norn_tui.session import Session
from norn_tui.store import identity, spare
from norn_tui.store.journal import Journal


def encrypt(session: Session, *, on: bool) -> list[Path]:
    """Convert every project's journal and the global store. Returns damaged files left as they were."""
    session.require_person()
    if not (on or paths.encryption_file().exists()):
        return []
    stop_engine()
    session.stores.close()
    journals = [session.stores.global_journal, *map(Journal, identity.journals_dir().glob("*/"))]
    spares = [folder for journal in journals for folder in spare.folders(journal)]
    damaged = convert_all(spares, encrypted=on)
    for folder in spares:
        spare.keep_salt(folder)
    return damaged
