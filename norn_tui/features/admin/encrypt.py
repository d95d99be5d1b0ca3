"""Turning encryption of the user's own data on and off."""

from pathlib import Path

from norn_tui.core import paths
from norn_tui.core.encryption import convert_all
from norn_tui.core.engine.client import stop_engine
from norn_tui.core.store import identity, spare
from norn_tui.core.store.journal import Journal
from norn_tui.session import Session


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
