"""Setting a project up for a team, and taking in what the team has."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui import files, paths
from norn_tui.errors import StoreError
from norn_tui.model import memory_file
from norn_tui.model.memory_file import Document
from norn_tui.service.exporting import Exporting
from norn_tui.service.recalling import search_remark
from norn_tui.service.session import action
from norn_tui.store.cleanup import remove_unused_caches
from norn_tui.store.project import FILE, Project, read_memory_file

if TYPE_CHECKING:
    from norn_tui.search.index import OnProgress


@dataclass(frozen=True)
class SetUp:
    root: Path
    done: list[str]  # Each thing that was changed, in words.


@dataclass(frozen=True)
class Indexed:
    memories: int
    embedded: int
    mode: str
    remark: str
    done: list[str]


class Sharing(Exporting):
    @action
    def init(self, root: Path | None = None, *, hooks: bool | None = None) -> SetUp:
        """Give a folder, by default this one, a team memory. `hooks` adds or removes the pre-commit hook."""
        from norn_tui.git import setup

        around = self.project.root if self.project and self._stores.has_file() else None
        # In a project's subfolder, the hook is meant for that project; a plain init makes one inside it.
        file = (root or (around if hooks is not None else None) or self._locator.start) / FILE
        done = []
        if read_memory_file(file) is None:
            repository = self.project.repository if self.project else None
            if (here := Project(file.parent.parent, repository, "")).staged_file() is not None:
                raise StoreError(f"Git tracks {file}, but it is not checked out.", here.checkout_advice())
            file.parent.mkdir(exist_ok=True)
            files.replace(file, Document().to_bytes())
            done.append(
                f"Created {FILE.as_posix()}{f', a project apart from the one in {around}' if around else ''}."
            )
        attributes = file.with_name(".gitattributes")
        present = files.read_text(attributes) if attributes.is_file() and not attributes.is_symlink() else ""
        if "merge=norn" not in present:
            line = files.read_text(paths.template_dir() / "gitattributes")
            files.replace(attributes, f"{present.rstrip()}\n{line}".lstrip().encode())
            done.append("Wrote .norn/.gitattributes, which names the merge driver.")
        self._locator.look().stores.refresh()
        project = self._require_project()
        done += _register_driver(project)
        if hooks is not None:
            done += setup.install_hook(project) if hooks else setup.remove_hook(project)
        return SetUp(project.root, done)

    @action
    def index(self, progress: "OnProgress | None" = None) -> Indexed:
        """Make a clone ready: register the merge driver, repair a bad merge and finish the index."""
        done = []
        if self.project and self._stores.has_file():
            done += _register_driver(self.project)
            if damage := self._stores.damage():
                from norn_tui.store.export import export

                export(self._stores, self.project, lambda *_: False, confirms=False)
                done.append(
                    f"Repaired memory.json ({'; '.join(damage[:3])}), keeping both sides. Now `git add` it."
                )
        self._place.search.warm()
        remove_unused_caches()
        self._place.conflicts.pairs([])
        built = self._place.search.build(progress)
        return Indexed(
            sum(self._view.counts("scope").values()),
            built.embedded,
            built.mode,
            search_remark(built.mode, built.note),
            done,
        )


def merge_files(base: Path, ours: Path, theirs: Path) -> None:
    """Git's merge driver: leave the merge of three versions of the file in `ours`."""

    def read(path: Path, side: str, known: Container[bytes] = ()) -> Document:
        data = files.read_bytes(path)
        return memory_file.parse(data, f"memory.json ({side})", known=known) if data.strip() else Document()

    try:
        ancestor = read(base, "base")
    except StoreError:  # Both sides have mended it since. Without a base the merge only keeps more.
        ancestor = Document()
    known = memory_file.packed(ancestor.records)
    merged = memory_file.merge_documents(ancestor, read(ours, "ours", known), read(theirs, "theirs", known))
    files.replace(ours, merged.to_bytes())


def _register_driver(project: Project) -> list[str]:
    from norn_tui.git import setup

    registered = project.repository and setup.register_driver(project.repository)
    return ["Registered the merge driver in this clone's git config."] if registered else []
