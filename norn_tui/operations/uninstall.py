"""Taking Norn out of a project. The memories stay, and so does what other projects need."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from norn_tui import paths
from norn_tui.errors import InputError
from norn_tui.git import setup
from norn_tui.git.hook import CommitHook
from norn_tui.operations.connect import disconnect
from norn_tui.session import Session

if TYPE_CHECKING:
    from norn_tui.operations.connect import ClientSetup


class Uninstalled(NamedTuple):
    done: list[str]  # Each change to git's settings and hooks, in words.
    clients: "list[ClientSetup]"
    for_every_project: list[str]  # The clients that stay connected in the user's own settings.
    kept: dict[str, Path]  # Where each kind of data is.

    def to_json(self) -> dict[str, Any]:
        rest = {"stillConnected": self.for_every_project, "kept": self.kept}
        return {"done": self.done, "clients": self.clients, **rest}


def uninstall(session: Session, *, user: bool) -> Uninstalled:
    """Remove the merge driver, the commit hook and the project's connections; with `user`, the user's too."""
    project = session.project
    if not (project or user):
        raise InputError(f"{session.start} is not in a project.", "Go to one, or pass --user.")
    done, clients, kept = [], [], {}
    if project:
        if project.repository:
            done += CommitHook(project.repository, project.root).remove()
            done += setup.remove_driver(project.repository, project.root)
        clients += disconnect(session, ())
        kept = {"team": project.file.parent, "journal": session.journal.folder}
    if user:
        clients += disconnect(session, (), user=True)
    staying = [] if user else [each.client for each in disconnect(session, (), user=True, dry_run=True)]
    kept |= {"data": paths.data_dir(), "cache": paths.cache_dir(), "settings": paths.config_file()}
    return Uninstalled(done, clients, staying, {what: path for what, path in kept.items() if path.exists()})
