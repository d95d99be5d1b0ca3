"""Which files to read, and what a document is called once it is imported."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from norn_tui.errors import InputError

MARKDOWN = (".md", ".mdc", ".markdown")
JSON = (".json", ".jsonl", ".ndjson")
TEXT = (".txt", ".text")
ADR_FOLDERS = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")

_INSTRUCTION_FILES = (
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "gemini.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
)
_CLIENT_FOLDERS = (".claude", ".cursor", ".github", ".windsurf")
_RULE_FOLDERS = ("rules", "instructions")
_NOT_OURS = ("node_modules", "vendor", "venv", "site-packages", "third_party", "target", "dist", "build")
_OUTSIDE = "outside:"
_MAX_FILES = 50_000
# The search for documents goes breadth first and gives up early, however large the project is.
_SEARCHED_FOLDERS = 300
_SEARCHED_NAMES = 2000


def source_of(path: Path, root: Path | None) -> str:
    """Return a resolved path as seen from the project.

    One outside it is told apart without being given away.
    """
    if root and path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return f"{_OUTSIDE}{zlib.crc32(bytes(path.parent)):08x}/{path.name}"


def is_inside(source: str) -> bool:
    return not source.startswith(_OUTSIDE)


def is_instruction_file(path: Path) -> bool:
    is_rule = path.suffix.lower() == ".mdc" or any(map(_is_rule_folder, path.parents))
    return is_rule or path.name.lower() in _INSTRUCTION_FILES


def documents_in(root: Path) -> Iterator[Path]:
    """Yield a project's instruction files, and its folders of rules and of ADRs."""
    folders = [root]
    for folder in islice(folders, _SEARCHED_FOLDERS):
        for entry in _entries(folder):
            path, name = Path(entry.path), entry.name.lower()
            if not entry.is_dir(follow_symlinks=False):
                if name in _INSTRUCTION_FILES and _is_file_within(path, root):
                    yield path
            elif name in ADR_FOLDERS or _is_rule_folder(path):
                yield path
            elif (name in _CLIENT_FOLDERS or _is_ours(name)) and not _is_a_project(path):
                folders.append(path)


def files_in(folder: Path, suffixes: tuple[str, ...] = (*MARKDOWN, *JSON, *TEXT)) -> list[Path]:
    """Return the files under a folder that may hold memories. Links that lead out of it are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name in _CLIENT_FOLDERS or _is_ours(name))
        paths = (Path(parent, name) for name in sorted(names) if name.lower().endswith(suffixes))
        found += [path for path in paths if _is_file_within(path, folder) and not _is_adr_scaffold(path)]
        if len(found) > _MAX_FILES:
            raise InputError(
                f"{folder} has more than the limit of {_MAX_FILES:,} files.", "Name a subfolder."
            )
    return found


def files_of(document: Path) -> list[Path]:
    """Return the files of something that `documents_in` found."""
    return files_in(document, MARKDOWN) if document.is_dir() else [document]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(islice(entries, _SEARCHED_NAMES), key=lambda entry: entry.name)
    return []


def _is_ours(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_OURS


def _is_a_project(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (".git", ".norn"))


def _is_rule_folder(path: Path) -> bool:
    return path.name == ".clinerules" or (path.name in _RULE_FOLDERS and path.parent.name in _CLIENT_FOLDERS)


def _is_file_within(path: Path, folder: Path) -> bool:
    return path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(folder.resolve()))


def _is_adr_scaffold(path: Path) -> bool:
    name = path.stem.lower().lstrip("_-x0").removeprefix("adr-")
    return path.parent.name.lower() in ADR_FOLDERS and name in ("readme", "index", "template")
