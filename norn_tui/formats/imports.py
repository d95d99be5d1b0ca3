"""The files that instruction files bring in with `@path`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from norn_tui import files
from norn_tui.errors import InputError
from norn_tui.formats import finding
from norn_tui.formats.pointers import imports_in
from norn_tui.git.excluding import ignored
from norn_tui.git.layout import Repository

_READABLE = (*finding.DOCUMENTS, *finding.TEXT)
_MAX_BYTES = 4 * 2**20


class Imports:
    """Who imports whom. Only files in the project are followed."""

    def __init__(self, root: Path | None, paths: Sequence[Path]) -> None:
        """Start from the instruction files among `paths`, and from all that are near the project's root."""
        self._root = root
        self._targets: dict[Path, list[Path]] = {}
        self._unread: dict[Path, list[tuple[int, str]]] = {}
        self._importers: dict[Path, str] = {}
        every = {path.parent.resolve() / path.name for path in (*paths, *finding.instruction_files(root))}
        self._targets |= {path: [path.resolve()] for path in every if path.is_symlink()}
        instructions = {path.resolve() for path in every if finding.is_instruction_file(path)}
        self._starts = {*self._targets, *filter(finding.is_instruction_file, every | instructions)}
        # A file that several import holds wherever the widest, and least personal, of them does.
        for start in sorted(
            instructions, key=lambda path: (finding.is_personal(path), len(path.parts), path)
        ):
            for target in self._reached([start]):
                self._importers.setdefault(target, finding.source_of(start, root))

    def personal(self, paths: Iterable[Path], repository: Repository | None) -> set[Path]:
        """Return the files that are one person's: by name, outside the project, or ignored by git.

        So is a file that only such files import, or are links to.
        """
        starts, root = list(self._starts), self._root
        every = {*paths, *starts, *self._reached(starts)}
        inside = {
            path
            for path in every
            if root and path.is_relative_to(root) and ".git" not in path.relative_to(root).parts
        }
        own = (every - inside) | set(filter(finding.is_personal, every))
        own |= ignored(repository, every - own) if repository else set()
        shared = [path for path in starts if path not in own]
        return own | {*self._reached(starts)} - {*shared, *self._reached(shared, avoid=own)}

    def files_for(self, paths: Iterable[Path]) -> list[Path]:
        """Return what these files import, directly or not."""
        resolved = (path.resolve() for path in paths)
        return self._reached([path for path in resolved if path in self._targets])

    def importer_of(self, path: Path) -> str:
        return self._importers.get(path, "")

    def unread_in(self, path: Path) -> list[tuple[int, str]]:
        """Return the line and the reason for each of a file's imports that is not followed."""
        return self._unread.get(path, [])

    def _reached(self, starts: list[Path], avoid: Iterable[Path] = ()) -> list[Path]:
        found, seen = list(starts), {*starts, *avoid}
        for path in found:
            new = [target for target in self._targets_of(path) if target not in seen]
            seen.update(new)
            found += new
        return found[len(starts) :]

    def _targets_of(self, path: Path) -> list[Path]:
        if path not in self._targets:
            self._targets[path] = []
            with suppress(InputError, OSError):  # Reading the file itself reports that.
                text = files.read_text(path, _MAX_BYTES) if path.is_file() else ""
                for line, name in imports_in(text):
                    self._follow(path, line, name.replace("\\", "/"))
        return self._targets[path]

    def _follow(self, path: Path, line: int, name: str) -> None:
        root, is_document = self._root, name.lower().endswith(_READABLE)
        places = [(folder / name).resolve() for folder in (path.parent, root) if folder]
        inside = [
            place for place in places if root and place.is_relative_to(root) and ".git" not in place.parts
        ]
        target = next((place for place in inside if place.is_file()), None)
        if target and (is_document or target.name == "README"):
            self._targets[path] += [] if target in self._targets[path] else [target]
        elif is_document:
            is_outside = name.startswith("~") or places[0] not in inside
            why = "is outside the project. Name it to import it" if is_outside else "does not exist"
            self._unread.setdefault(path, []).append((line, f"Not read: {name} {why}."))
        elif target:
            self._unread.setdefault(path, []).append((line, f"Not read: {name} is not a document."))
