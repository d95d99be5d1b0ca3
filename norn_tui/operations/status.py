"""Overviews of a project's state."""

from contextlib import suppress
from typing import NamedTuple

from norn_tui import config
from norn_tui.errors import GitError, InputError, StoreError
from norn_tui.model.difference import Difference, between
from norn_tui.operations.export import unshared
from norn_tui.operations.projects import adoption_notices
from norn_tui.operations.reading import counts
from norn_tui.operations.review import ReviewItem, review_without_unshared
from norn_tui.session import Session
from norn_tui.store.history import FileHistory


class Status(NamedTuple):
    project: str | None
    branch: str
    memories: dict[str, int]
    unshared: list[Difference]
    uncommitted: list[Difference]
    review: list[ReviewItem]
    notices: list[str]


def status(session: Session) -> Status:
    project = session.project
    return Status(
        str(project.root) if project else None,
        project.branch if project else "",
        counts(session, "scope"),
        unshared(session),
        _uncommitted(session),
        review_without_unshared(session),
        notices(session),
    )


def notices(session: Session) -> list[str]:
    """Return what a person should know about the project itself, each with the next step."""
    found, stores = session.warnings(), session.stores
    if (project := session.project) is None:
        return found
    found += [f"memory.json has {damage}; `norn import` repairs it." for damage in stores.file.damage()[:3]]
    if stores.is_team_project() and not stores.file.exists():
        found.append("This branch has no memory.json; team memories wait until one that has it.")
    if ignored := config.ignored_settings(project.config_file):
        found.append(f".norn/config.toml cannot set {', '.join(ignored)}; Norn ignores that.")
    return [*found, *adoption_notices(session, project)]


def _uncommitted(session: Session) -> list[Difference]:
    if not (session.project and session.stores.file.exists()):
        return []
    committed = {}
    with suppress(GitError, StoreError, InputError):
        if FileHistory(session.project).git.is_committed():
            return []
        committed = FileHistory(session.project, session.view.packed_file()).records("HEAD")
    return between(committed, session.view.file_records())
