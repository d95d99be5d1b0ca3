"""Connecting coding clients to Norn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from norn_tui.errors import InputError
from norn_tui.model.memory import choose
from norn_tui.session import Session
from norn_tui.store import readable_copy

if TYPE_CHECKING:
    from norn_tui.clients.setup import ClientSetup
    from norn_tui.clients.target import ClientTarget
    from norn_tui.git.layout import Repository


def connect(
    session: Session,
    clients: Sequence[str],
    *,
    user: bool = False,
    hooks: bool = False,
    refresh_documents: bool = False,
    allow: bool = True,
    dry_run: bool = False,
) -> "list[ClientSetup]":
    """Set up these clients, or all that are installed: for this project, or with `user` for all."""
    from norn_tui.clients.setup import Installer, pointer_step
    from norn_tui.clients.table import CLIENTS

    if not (names := clients or [name for name, client in CLIENTS.items() if client.is_installed()]):
        raise InputError("No coding client was found.", "Name one, as in `norn connect claude-code`.")
    setups = [
        Installer(target, _repository(session), dry_run=dry_run).connect(
            hooks=hooks or refresh_documents, refresh_documents=refresh_documents, allow=allow
        )
        for target in _targets(session, names, user)
    ]
    if (project := session.project) and not user and readable_copy.is_kept(project.file):
        setups[-1].steps.append(pointer_step(project.root, add=True, dry_run=dry_run))
    return setups


def disconnect(
    session: Session, clients: Sequence[str], *, user: bool = False, dry_run: bool = False
) -> "list[ClientSetup]":
    """Undo `connect`, for these clients or for all. What several share stays until the last has gone."""
    from norn_tui.clients.contents import all_parts
    from norn_tui.clients.setup import Installer, is_connected, pointer_step
    from norn_tui.clients.table import CLIENTS

    # The connected come first, so that a skill is listed under a client that used it.
    targets = sorted(_targets(session, clients or [*CLIENTS], user), key=is_connected, reverse=True)
    staying = _staying(session, targets)
    spared = {part.place for other in staying for part in all_parts(other)}
    setups = []
    for target in targets:
        setups.append(Installer(target, _repository(session), dry_run=dry_run).disconnect(spared))
        spared |= {part.place for part in all_parts(target)}
    if (project := session.project) and not user and all(other.root != project.root for other in staying):
        step = pointer_step(project.root, add=False, dry_run=dry_run)
        if step.outcome != "unchanged":
            setups[0].steps.append(step)
    return [setup for setup in setups if setup.steps or setup.notes]


def _staying(session: Session, leaving: "list[ClientTarget]") -> "list[ClientTarget]":
    """Return the connections that remain: of other clients, of the user, and of other projects or trees."""
    from norn_tui.clients.plugin import has_plugin
    from norn_tui.clients.setup import is_connected
    from norn_tui.operations.projects import other_projects

    roots = [known.root for known in other_projects(session) if known.exists]
    shared = [target for target in leaving if target.client.project_file]
    elsewhere = [target._replace(root=root) for root in roots for target in shared]
    elsewhere += [target.in_main_tree() for target in shared]
    files = {target.server_file for target in leaving}
    return [
        other
        for other in all_targets(session) + elsewhere
        if other.server_file not in files
        if is_connected(other) or (not other.root and has_plugin(other.client.name))
    ]


def _repository(session: Session) -> "Repository | None":
    return session.project.repository if session.project else None


def _targets(session: Session, names: Sequence[str], user: bool) -> "list[ClientTarget]":
    from norn_tui.clients.table import CLIENTS
    from norn_tui.clients.target import ClientTarget

    clients = [CLIENTS[choose("client", name, tuple(CLIENTS))] for name in dict.fromkeys(names)]
    root = None if user or session.project is None else session.project.root
    if not user and root is None and any(client.project_file for client in clients):
        raise InputError(f"{session.start} is not in a project.", "Go to one, or pass --user.")
    return [ClientTarget(client, root, session.settings.api_key_env) for client in clients]


def all_targets(session: Session) -> "list[ClientTarget]":
    """Return every place where Norn may be set up, for the user or for this project."""
    from norn_tui.clients.table import CLIENTS

    in_project = _targets(session, [*CLIENTS], user=False) if session.project else []
    return [target for target in in_project if target.is_shared] + _targets(session, [*CLIENTS], user=True)
