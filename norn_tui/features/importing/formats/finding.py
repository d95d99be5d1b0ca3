"""Which files to read: those in a folder, a project's documents, and what they import with `@path`."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import InputError
from norn_tui.core.git.ignoring import ignored
from norn_tui.core.git.layout import Repository
from norn_tui.core.language.vocabulary import word_set
from norn_tui.core.model.imported import OUTSIDE
from norn_tui.features.importing.formats.markdown import imports_in

MARKDOWN = (".md", ".mdc", ".markdown")
RESTRUCTURED_TEXT = (".rst", ".rest")
ASCIIDOC = (".adoc", ".asciidoc")
DOCUMENTS = (*MARKDOWN, *RESTRUCTURED_TEXT, *ASCIIDOC)
JSON = (".json", ".jsonl", ".ndjson")
PACKED_JSON = tuple(f"{suffix}.gz" for suffix in JSON)
TEXT = (".txt", ".text")
PROSE = (*DOCUMENTS, *TEXT)
_ADR_FOLDER = re.compile(
    r"(?i)adrs?|(?:architectur(?:e|al)[ _-]?|design[ _-]?)?decision(?:s|[ _-]?(?:records|log))"
)
# Notes in these cannot be read, so they are named.
UNSUPPORTED = tuple(f".{each}" for each in word_set("pdf doc docx odt rtf org tex html mdx yaml yml db"))

_INSTRUCTION_FILES = (
    *("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md"),
    *("copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules"),
)
# Other clients' instructions. They usually repeat one of the above, so they are only named.
_OTHER_INSTRUCTIONS = re.compile(r"(?:AGENT|WARP|QWEN|CRUSH|STYLE)\.md|\.[a-z]*(?:rules|hints)")
_NUMBERED_ADR = re.compile(r"adr[ _-]?\d")
_CLIENT_FOLDERS = (
    *(".claude", ".cursor", ".github", ".windsurf", ".devin", ".serena", ".gemini", ".roo", ".kilocode"),
    *(".kiro", ".amazonq", ".continue", ".augment", ".trae", ".agent", ".agents"),
)
_RULE_FOLDERS = ("rules", "instructions", "steering")
_STORES = (".beads", ".engram", ".mnemo", ".muninn", ".mem0", ".basic-memory", ".junie")
_NOTES = re.compile(
    r"(?<![a-z])(?<!release.)(?:notes|memory|memories|learnings|lessons|gotchas|conventions|guidelines|rules"
    r"|decisions|instructions|knowledge|style.?guide|architecture|rfcs|microagents)(?![a-z])"
)
_DEPENDENCIES = ("node_modules", "vendor", "venv", "site-packages", "third_party", "target", "dist", "build")
_ADR_SCAFFOLDS = ("readme", "index", "template")
_SAMPLES = ("fixtures", "__fixtures__", "testdata", "templates")
_NAME_IT = "Not read: it may hold notes. Name it to import it."
_LINKS_OUT = "Not read: it is a link to somewhere else."
_MAX_FILES = 50_000
# The search goes breadth first. To offer an import, it gives up early, however large the project is.
_QUICK_FOLDERS, _SEARCHED_FOLDERS = 300, 50_000
_SEARCHED_NAMES = 5000
_NOTES_DEPTH = 2  # Deeper down, "memory.md" is more likely a page of the product's manual.

_MAX_BYTES = 4 * 2**20


class Found(NamedTuple):
    path: Path
    why_unread: str = ""


def source_of(path: Path, root: Path | None) -> str:
    """Return a resolved path relative to the project. Outside it, a checksum stands for the folder."""
    if root and path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return f"{OUTSIDE}{zlib.crc32(bytes(path.parent)):08x}/{path.name}"


def is_instruction_file(path: Path) -> bool:
    is_rule = path.suffix.lower() == ".mdc" or any(map(_is_rule_folder, path.parents))
    return (
        is_rule or path.name.lower() in _INSTRUCTION_FILES or bool(_OTHER_INSTRUCTIONS.fullmatch(path.name))
    )


def is_adr_folder(folder: Path) -> bool:
    return _ADR_FOLDER.fullmatch(folder.name) is not None


def is_document(source: str) -> bool:
    return source.lower().endswith(PROSE) or is_instruction_file(Path(source))


def is_personal(path: Path) -> bool:
    """Tell whether a file's name marks it as one person's, as that of CLAUDE.local.md does."""
    return not {"local", "override"}.isdisjoint(path.name.lower().split(".")[1:])


def documents_in(root: Path) -> Iterator[Path]:
    """Yield the instruction files and the folders of rules, memories and ADRs that a quick look finds."""
    return (found.path for found in _search(root, _QUICK_FOLDERS) if not found.why_unread)


def survey(root: Path) -> Iterator[Found]:
    """Yield the files of all a project's documents, and whatever else looks like notes."""
    for found in _search(root, _SEARCHED_FOLDERS):
        if found.why_unread or not found.path.is_dir():
            yield found
        else:
            yield from files_in(found.path, PROSE if _is_rule_folder(found.path) else DOCUMENTS)


def files_in(folder: Path, suffixes: tuple[str, ...] = (*PROSE, *JSON, *PACKED_JSON)) -> list[Found]:
    """Return the files under a folder that may hold memories. Links that lead out of it are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_searched(name))
        for path in (Path(parent, name) for name in sorted(names)):
            name = path.name.lower()
            is_scaffold = path.stem.lower().lstrip("_-x0").removeprefix("adr-") in _ADR_SCAFFOLDS
            if (is_scaffold and is_adr_folder(path.parent)) or (
                name.startswith(".") and not name.endswith(suffixes)
            ):
                continue
            if name.endswith(suffixes):
                found.append(Found(path, "" if is_file_within(path, folder) else _LINKS_OUT))
            elif name.endswith((*TEXT, *JSON)):
                found.append(Found(path, _NAME_IT))
            elif name.endswith(UNSUPPORTED):
                found.append(Found(path, "Not read: Norn does not import this format."))
        if len(found) > _MAX_FILES:
            raise InputError(f"{folder} is past the limit of {_MAX_FILES:,} files.", "Name a subfolder.")
    return found


def files_of(document: Path) -> list[Path]:
    """Return the files of something that `documents_in` found."""
    if not document.is_dir():
        return [document]
    return [found.path for found in files_in(document, DOCUMENTS) if not found.why_unread]


def _search(root: Path, most_folders: int) -> Iterator[Found]:
    folders = [(root, 1)]
    for folder, depth in islice(folders, most_folders):
        is_near = depth <= _NOTES_DEPTH or folder.name in _CLIENT_FOLDERS
        is_sample = any(name.lower() in _SAMPLES for name in folder.relative_to(root).parts)
        why_unread = "Not read: it seems to be a sample. Name it to import it." if is_sample else ""
        for entry in _entries(folder):
            name = entry.name.lower()
            if not entry.is_dir(follow_symlinks=False):
                if name in _INSTRUCTION_FILES or (name.endswith(".mdc") and folder.name == ".cursor"):
                    yield Found(path := Path(entry), why_unread if is_file_within(path, root) else _LINKS_OUT)
                elif _OTHER_INSTRUCTIONS.fullmatch(entry.name) or (
                    name.endswith(PROSE) and (_NUMBERED_ADR.match(name) or (is_near and _NOTES.search(name)))
                ):
                    yield Found(Path(entry), _NAME_IT)
            elif is_adr_folder(path := Path(entry)) or _is_rule_folder(path) or is_memory_bank(path):
                yield Found(path, why_unread)
            else:
                if is_named := name in _STORES or (is_near and _holds_notes(path)):
                    yield Found(path, _NAME_IT)
                if _is_searched(name) and not any(os.path.lexists(path / own) for own in (".git", ".norn")):
                    folders.append((path, _NOTES_DEPTH + 1 if is_named else depth + 1))
    if len(folders) > most_folders:
        yield Found(folders[most_folders][0], f"Not searched: Norn stops after {most_folders:,} folders.")


def _holds_notes(folder: Path) -> bool:
    """Tell whether a folder is named like one of notes and has documents, or is an unknown tool's rules."""
    name = folder.name.lower()
    if name == ".norn" or name in _CLIENT_FOLDERS or not (name.startswith(".") or _NOTES.fullmatch(name)):
        return False
    names = [entry.name.lower() for entry in _entries(folder)]
    if _NOTES.search(name):
        return any(each.endswith(DOCUMENTS) and each != "readme.md" for each in names)
    return any(_NOTES.fullmatch(each.removesuffix(".md")) for each in names)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(islice(entries, _SEARCHED_NAMES), key=lambda entry: entry.name)
    return []


def is_memory_bank(folder: Path) -> bool:
    name = folder.name.lower()
    return name in ("memory-bank", "memory_bank") or (name == "memories" and folder.parent.name == ".serena")


def _is_searched(name: str) -> bool:
    return name in _CLIENT_FOLDERS or not (name.startswith(".") or name in _DEPENDENCIES)


def _is_rule_folder(path: Path) -> bool:
    is_rules = path.name.partition("-")[0] in _RULE_FOLDERS  # Roo has `rules-code` and the like.
    return path.name == ".clinerules" or (is_rules and path.parent.name in _CLIENT_FOLDERS)


def is_file_within(path: Path, folder: Path) -> bool:
    return path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(folder.resolve()))


class Imports:
    """Who imports whom. Only files in the project are followed."""

    def __init__(self, root: Path | None, paths: Sequence[Path]) -> None:
        """Start from the instruction files among `paths`, and from all that are near the project's root."""
        self._root = root
        self._targets: dict[Path, list[Path]] = {}
        self.unread: dict[Path, list[tuple[int, str]]] = {}  # The line and the reason, by importing file.
        self.importers: dict[Path, str] = {}  # The instruction file that each imported file belongs to.
        near = chain.from_iterable(map(files_of, documents_in(root))) if root else ()
        every = {path.parent.resolve() / path.name for path in (*paths, *filter(is_instruction_file, near))}
        self._targets |= {path: [path.resolve()] for path in every if path.is_symlink()}
        instructions = {path.resolve() for path in every if is_instruction_file(path)}
        self._starts = {*self._targets, *filter(is_instruction_file, every | instructions)}
        # A file that several import holds wherever the widest, and least personal, of them does.
        for start in sorted(instructions, key=lambda path: (is_personal(path), len(path.parts), path)):
            for target in self._reached([start]):
                self.importers.setdefault(target, source_of(start, root))

    def personal(self, paths: Iterable[Path], repository: Repository | None) -> set[Path]:
        """Return the files that are one person's: by name, outside the project, or ignored by git.

        So is a file that only such files import, or are links to.
        """
        starts = list(self._starts)
        every = {*paths, *starts, *self._reached(starts)}
        own = {path for path in every if is_personal(path) or not self._is_inside(path)}
        own |= ignored(repository, every - own) if repository else set()
        shared = [path for path in starts if path not in own]
        return own | {*self._reached(starts)} - {*shared, *self._reached(shared, avoid=own)}

    def files_for(self, paths: Iterable[Path]) -> list[Path]:
        """Return what these files import, directly or not."""
        resolved = (path.resolve() for path in paths)
        return self._reached([path for path in resolved if path in self._targets])

    def _is_inside(self, path: Path) -> bool:
        root = self._root
        return bool(root and path.is_relative_to(root) and ".git" not in path.relative_to(root).parts)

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
        places = [(folder / name).resolve() for folder in (path.parent, self._root) if folder]
        target = next((place for place in places if self._is_inside(place) and place.is_file()), None)
        is_document = name.lower().endswith(PROSE)
        if target and (is_document or target.name == "README"):
            self._targets[path] += [] if target in self._targets[path] else [target]
        elif is_document:
            is_outside = name.startswith("~") or not self._is_inside(places[0])
            why = "is outside the project. Name it to import it" if is_outside else "does not exist"
            self.unread.setdefault(path, []).append((line, f"Not read: {name} {why}."))
        elif target:
            self.unread.setdefault(path, []).append((line, f"Not read: {name} is not a document."))
