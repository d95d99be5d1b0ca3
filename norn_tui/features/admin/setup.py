"""Setting a project up for a team, and making a clone ready."""

import os
from pathlib import Path
from typing import NamedTuple

from norn_tui.checkout import remove_unused_caches
from norn_tui.core import files
from norn_tui.core.errors import StoreError
from norn_tui.core.git import runner, setup
from norn_tui.core.git.attributes import filters_of, missing_attributes, write_attributes
from norn_tui.core.git.hook import CommitHook
from norn_tui.core.git.tracked_file import TrackedFile
from norn_tui.core.model import memory_file
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.search.contradictions import find_pairs
from norn_tui.core.search.results import OnProgress
from norn_tui.core.store import readable
from norn_tui.core.store.export import SETUP_DUE, export_changes
from norn_tui.core.store.others import announce_new_file
from norn_tui.core.store.project import FILE, Project, read_memory_file
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.recall.recall import search_remark
from norn_tui.features.review.proposals import legible_page
from norn_tui.session import Session


class Initialized(NamedTuple):
    root: Path
    done: list[str]  # Each thing that was changed, in words.
    created: bool  # The project is new.


class Indexed(NamedTuple):
    memories: int
    embedded: int
    mode: str
    remark: str
    done: list[str]


def init(session: Session, root: Path | None, hooks: bool | None) -> Initialized:
    """Give a folder, by default the starting one, a team memory. `hooks` adds or removes the commit hook."""
    around = session.project.root if session.project and session.stores.file.exists else None
    # In a project's subfolder, the hook is meant for that project; a plain init makes one inside it.
    root = root or (around if hooks is not None else None) or session.start
    project = Project(root, session.project.repository if session.project else None, key="")
    if project.repository:
        runner.version()  # Refuses a git that is too old, before anything is written.
    done = []
    if created := read_memory_file(project.file) is None:
        if project.staged_file() is not None:
            raise StoreError(
                f"Git tracks {project.file}, but it is not checked out.", project.checkout_advice()
            )
        git = project.repository and TrackedFile(project.repository, project.file)
        if git and git.is_in_upstream():
            raise StoreError("A teammate has set Norn up already.", "Run `git pull`, then `norn init`.")
        project.file.parent.mkdir(exist_ok=True)
        files.replace(project.file, MemoryFile().to_bytes())
        apart = f", for a package of the project in {around}" if around else ""
        done.append(f"Created {FILE.as_posix()}{apart}.")
    done += _register_driver(project) + _write_shared_files(session, project)
    if hooks is not None:
        hook = CommitHook(project.require_repository(), root)
        done += hook.install() if hooks else hook.remove()
    elif project.repository:
        done += CommitHook(project.repository, root).renew()
    if created:
        announce_new_file(project)
    return Initialized(root, done, created)


def index(session: Session, progress: OnProgress | None) -> Indexed:
    """Make a clone ready: register the merge driver, repair a bad merge and finish the indexes."""
    done = everywhere(session, _repair)
    session.stores.sync()
    built = session.checkout.search.build(progress, meanwhile=lambda: find_pairs(session.view, []))
    remove_unused_caches()  # Only now, as their tables may have had vectors to offer.
    total = sum(session.view.counts("scope").values())
    return Indexed(total, built.embedded, built.mode, search_remark(built.mode, built.note), done)


def _repair(session: Session) -> list[str]:
    if not (session.project and (session.stores.file.exists or session.has_neighbours)):
        return []
    done = [] if session.origin else _register_driver(session.project)
    if (damage := "; ".join(session.stores.file.damage[:3])) or legible_page(session).has_markers:
        export_changes(session.stores, session.project, lambda *_: False)
        folder = os.path.relpath(session.project.file.parent, session.start)
        repaired = f"memory.json ({damage})" if damage else readable.NAME
        done.append(f"Repaired {repaired}, keeping both sides. Now `git add {folder}`.")
    return done


def _write_shared_files(session: Session, project: Project) -> list[str]:
    """Add MEMORY.md and .gitattributes where they are missing, unless that could block a pull or a merge.

    Git refuses to pull over a new or changed file. So these then come with the next change to memory.json.
    """
    repository, has_page = project.repository, readable.is_kept(project.file)
    if has_page and not missing_attributes(project.file.parent, repository):
        return []
    is_alone = not repository or project.staged_file() is None or repository.has_one_branch()
    if not (is_alone or "lfs" in filters_of(project.file.parent, repository)):
        session.journal.database.set(SETUP_DUE, True)
        lacking = ".gitattributes" if has_page else readable.NAME
        return [f".norn/{lacking} comes with the next change that you export, so that it blocks no pull."]
    done = write_attributes(project.file.parent, repository)
    if not has_page:
        document = memory_file.parse(read_memory_file(project.file) or b"", str(project.file))
        readable.write(project.file, readable.renewed(project.file, document.records.values()))
        done.append("Wrote .norn/MEMORY.md, a copy for readers without Norn.")
    return done


def _register_driver(project: Project) -> list[str]:
    is_new = project.repository and setup.register_driver(project.repository, project.root)
    return ["Registered the merge driver in this clone's git config."] if is_new else []
