"""Which of a repository's projects a memory belongs to, and running an operation there."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from norn_tui.core import files
from norn_tui.core.errors import NornError, StoreError
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.model.memory import Memory, cleaned, matching
from norn_tui.core.model.record import normalize
from norn_tui.core.store import readable
from norn_tui.core.store.homes import Home, is_within, uncommitted
from norn_tui.core.store.others import document_in
from norn_tui.core.store.project import Project
from norn_tui.features.memories.lookup import in_trash
from norn_tui.session import Session

P = ParamSpec("P")
R = TypeVar("R")
Ids = TypeVar("Ids", bound=str | Sequence[str] | None)


def in_owner(
    operation: Callable[Concatenate[Session, Ids, P], R],
) -> Callable[Concatenate[Session, Ids, P], R]:
    """Make an operation on an id run in that memory's project. With a list of ids, it returns a list."""

    @wraps(operation)
    def routed(session: Session, ids: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        if not (ids and session.has_neighbours):
            return operation(session, ids, *args, **kwargs)
        if isinstance(ids, str):
            return session.run_at(owner_of(session, ids), operation, ids, *args, **kwargs)  # type: ignore[arg-type]
        groups: dict[str, Any] = by_owner(session, ids, owner_of)
        parts: list[Any] = [session.run_at(at, operation, groups[at], *args, **kwargs) for at in groups]
        return [each for part in parts for each in part or ()]

    return routed


def by_owner(session: Session, items: Iterable[R], owner: Callable[[Session, R], str]) -> dict[str, list[R]]:
    """Group items by their project's folder. This project's come first, as they include any unknown id."""
    groups: dict[str, list[R]] = {session.folder: []}
    for item in items:
        groups.setdefault(owner(session, item), []).append(item)
    return {folder: own for folder, own in groups.items() if own}


def owner_of(session: Session, prefix: str) -> str:
    """Return the folder of the project that has, or had, a memory. By default that is this one."""
    if not session.has_neighbours:
        return session.folder
    live = {entry.id: entry for entry in session.view.starting_with(cleaned(prefix))}
    if found := matching(prefix, live):
        return home.folder if len(found) == 1 and (home := live[found[0]].home) else session.folder
    if matching(prefix, [*(item.id for item in in_trash(session)), *session.view.file_ids()]):
        return session.folder
    homes = session.view.other_homes()
    for folder in session.stores.projects_in_use():
        with session.stores.journal_at(Home(folder)) as journal:
            homes |= dict.fromkeys(journal.touched_since(0) if journal else (), Home(folder))
    return next((homes[key].folder for key in matching(prefix, homes)), session.folder)


def holder_of(session: Session, paths: Sequence[Path]) -> str:
    """Return the folder of the innermost project that holds all these paths. By default that is this one."""
    project = session.require_project()
    inside = [path.relative_to(project.top).as_posix() for path in paths if path.is_relative_to(project.top)]
    own = [session.folder] if session.stores.is_team_project() else []
    holders = (
        each for each in own + session.stores.neighbours() if all(is_within(path, each) for path in inside)
    )
    return max(holders, key=len, default=session.folder) if inside else session.folder


def everywhere(
    session: Session, work: Callable[Concatenate[Session, P], list[R]], /, *args: P.args, **kwargs: P.kwargs
) -> list[R]:
    """Join an operation's results for this project and for each other that can have anything waiting."""
    results = work(session, *args, **kwargs)
    for folder in session.once("busy", lambda: _busy(session)) if session.has_neighbours else ():
        with session.visit(folder) as other:
            try:
                results += other.run(work, *args, **kwargs)
            except StoreError:
                if not other.stores.file.fault:  # A broken file is among the warnings, and stops no other.
                    raise
    return results


def _busy(session: Session) -> list[str]:
    """Return the other projects that are in use, changed or untidy. To open all would take seconds."""
    project, folders = session.require_project(), session.stores.neighbours()
    paths = [project.top / Home(each).file for each in folders]
    stamp = sorted(f"{each} {files.signature(each)} {readable.changed_at(each)}" for each in paths)
    untidy = session.view.memo("untidy", stamp, lambda: [at for at in folders if _is_untidy(project, at)])
    found = {*session.stores.projects_in_use(), *untidy}
    with noting_failure(session.notices):
        found.update(home.folder for home in uncommitted(project.require_repository()))
    return sorted(each for each in found - {session.folder} if (project.top / Home(each).file).exists())


def _is_untidy(project: Project, folder: str) -> bool:
    """Tell whether a project's file is damaged, or its MEMORY.md has proposals or is outdated."""
    file = project.top / Home(folder).file
    with suppress(NornError, OSError):  # Then it cannot be opened either.
        document = document_in(project, Home(folder))
        page = readable.read(file, document.records.values)
        is_outdated = readable.is_kept(file) and readable.is_outdated(page, document.records.values())
        return bool(document.damage or document.set_aside or page.typed or is_outdated)
    return False


def as_stored(session: Session, memory: Memory) -> Memory:
    """Return a memory that another project has shown, with its links as its own project has them."""
    if not (memory.origin and (entry := session.view.get(memory.id))) or entry.home:
        return memory
    return replace(memory, record=normalize(memory.record | {"links": entry.record.get("links")}))
