"""Connecting coding clients to Norn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from norn_tui.errors import InputError
from norn_tui.model.memory import choose
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.clients.setup import ClientSetup
    from norn_tui.clients.target import ClientTarget


def connect(
    session: Session,
    clients: Sequence[str],
    *,
    user: bool = False,
    hooks: bool = False,
    refresh_documents: bool = False,
    dry_run: bool = False,
) -> "list[ClientSetup]":
    """Set up these clients, or all that are installed: for this project, or with `user` for all."""
    from norn_tui.clients.setup import Installer, installed

    if not (names := clients or [client.name for client in installed()]):
        raise InputError("No coding client was found.", "Name one, as in `norn connect claude-code`.")
    return [
        Installer(target, dry_run=dry_run).connect(
            hooks=hooks or refresh_documents, refresh_documents=refresh_documents
        )
        for target in _targets(session, names, user)
    ]


def disconnect(
    session: Session, clients: Sequence[str], *, user: bool = False, dry_run: bool = False
) -> "list[ClientSetup]":
    """Undo `connect`. Several clients read one skill, which stays until the last has gone."""
    from norn_tui.clients.setup import Installer, is_connected
    from norn_tui.clients.table import CLIENTS

    # The connected come first, so that a skill is listed under a client that used it.
    targets = sorted(_targets(session, clients or [*CLIENTS], user), key=is_connected, reverse=True)
    leaving = {target.server_file for target in targets}
    staying = (other for other in all_targets(session) if other.server_file not in leaving)
    spared, setups = {other.skill_file for other in staying if is_connected(other)}, []
    for target in targets:
        setups.append(Installer(target, dry_run=dry_run).disconnect(keep_skill=target.skill_file in spared))
        spared.add(target.skill_file)
    return [setup for setup in setups if setup.steps]


def _targets(session: Session, names: Sequence[str], user: bool) -> "list[ClientTarget]":
    from norn_tui.clients.table import CLIENTS
    from norn_tui.clients.target import ClientTarget

    clients = [CLIENTS[choose("client", name, tuple(CLIENTS))] for name in dict.fromkeys(names)]
    root = None if user or session.project is None else session.project.root
    if not user and root is None and any(client.project_file for client in clients):
        raise InputError(f"{session.start} is not in a project.", "Go to one, or pass --user.")
    return [ClientTarget(client, root) for client in clients]


def all_targets(session: Session) -> "list[ClientTarget]":
    """Return every place where Norn may be set up, for the user or for this project."""
    from norn_tui.clients.table import CLIENTS

    in_project = _targets(session, [*CLIENTS], user=False) if session.project else []
    return [target for target in in_project if target.is_shared] + _targets(session, [*CLIENTS], user=True)
