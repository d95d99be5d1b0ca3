"""Setting a project up for a team, and making a clone ready."""

from pathlib import Path
from typing import NamedTuple

from norn_tui.checkout import remove_unused_caches
from norn_tui.core import files, paths
from norn_tui.core.errors import StoreError
from norn_tui.core.git import runner, setup
from norn_tui.core.git.hook import CommitHook
from norn_tui.core.model import memory_file
from norn_tui.core.model.memory_file import MemoryFile
from norn_tui.core.search.contradictions import find_pairs
from norn_tui.core.search.results import OnProgress
from norn_tui.core.store import readable
from norn_tui.core.store.export import export_changes
from norn_tui.core.store.others import announce_new_file
from norn_tui.core.store.project import FILE, Project, read_memory_file
from norn_tui.features.recall.recall import search_remark
from norn_tui.session import Session

_OUT_OF_LFS = "* !filter !diff"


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
        project.file.parent.mkdir(exist_ok=True)
        files.replace(project.file, MemoryFile().to_bytes())
        apart = f", a project apart from the one in {around}" if around else ""
        done.append(f"Created {FILE.as_posix()}{apart}.")
    done += _write_attributes(project) + _register_driver(project)
    done += _write_readable_copy(project)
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
    done = []
    if session.project and session.stores.file.exists:
        done += _register_driver(session.project)
        if damage := session.stores.file.damage:
            export_changes(session.stores, session.project, lambda *_: False)
            session.stores.sync()
            done.append(
                f"Repaired memory.json ({'; '.join(damage[:3])}), keeping both sides. Now `git add .norn`."
            )
    built = session.checkout.search.build(progress, meanwhile=lambda: find_pairs(session.view, []))
    remove_unused_caches()  # Only now, as their tables may have had vectors to offer.
    total = sum(session.view.counts("scope").values())
    return Indexed(total, built.embedded, built.mode, search_remark(built.mode, built.note), done)


def _write_readable_copy(project: Project) -> list[str]:
    verb = "Renewed" if readable.is_kept(project.file) else "Wrote"
    document = memory_file.parse(read_memory_file(project.file) or b"", str(project.file))
    is_changed = readable.write(project.file, document.records.values())
    return [f"{verb} .norn/MEMORY.md, a copy for readers without Norn."] if is_changed else []


def _write_attributes(project: Project) -> list[str]:
    """Name the merge driver, and keep the folder out of Git LFS, whose pointers cannot be merged."""
    file = project.file.with_name(".gitattributes")
    present = files.read_text(file) if file.is_file() and not file.is_symlink() else ""
    named = {line.split()[0].lstrip("/") for line in present.splitlines() if "merge=" in line}
    wanted = files.read_text(paths.template_dir() / "gitattributes").splitlines()
    missing = [line for line in wanted if line.split()[0] not in named]
    shared = [project.file, readable.beside(project.file)] if project.repository else []
    filters = {setup.attribute(each, "filter") for each in shared} - {""}
    # Any other filter stays, as it may encrypt the files.
    if filters <= {"lfs"} and (filters or not present) and _OUT_OF_LFS not in present:
        missing.append(_OUT_OF_LFS)
    if not missing:
        return []
    files.replace(file, "\n".join([present.rstrip(), *missing, ""]).lstrip().encode())
    if present and filters == {"lfs"}:
        return ["Took .norn/ out of Git LFS. Run `git add --renormalize .norn` and commit."]
    return ["Wrote .norn/.gitattributes, which names the merge driver."]


def _register_driver(project: Project) -> list[str]:
    is_new = project.repository and setup.register_driver(project.repository, project.root)
    return ["Registered the merge driver in this clone's git config."] if is_new else []
