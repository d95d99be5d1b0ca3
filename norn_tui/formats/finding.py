"""Which files to read, and what a document is called once it is imported."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from norn_tui.errors import InputError
from norn_tui.model.imported import OUTSIDE

MARKDOWN = (".md", ".mdc", ".markdown")
RESTRUCTURED_TEXT = (".rst", ".rest")
ASCIIDOC = (".adoc", ".asciidoc")
DOCUMENTS = (*MARKDOWN, *RESTRUCTURED_TEXT, *ASCIIDOC)
JSON = (".json", ".jsonl", ".ndjson")
PACKED_JSON = tuple(f"{suffix}.gz" for suffix in JSON)
TEXT = (".txt", ".text")
_ADR_FOLDER = re.compile(
    r"(?i)adrs?|(?:architectur(?:e|al)[ _-]?|design[ _-]?)?decision(?:s|[ _-]?(?:records|log))"
)
# Notes in these cannot be read, so they are named.
UNSUPPORTED = (
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".org",
    ".tex",
    ".html",
    ".mdx",
    ".yaml",
    ".yml",
    ".db",
)

_INSTRUCTION_FILES = (
    *("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md"),
    *("copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules"),
)
# Other clients' instructions. They usually repeat one of the above, so they are only named.
_OTHER_INSTRUCTIONS = ("AGENT.md", "WARP.md", "QWEN.md", "CRUSH.md", "STYLE.md")
_HIDDEN_INSTRUCTIONS = re.compile(r"\.[a-z]*(?:rules|hints)")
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
_NOT_OURS = ("node_modules", "vendor", "venv", "site-packages", "third_party", "target", "dist", "build")
_SAMPLES = ("fixtures", "__fixtures__", "testdata", "templates")
_NAME_IT = "Not read: it may hold notes. Name it to import it."
_LEADS_OUT = "Not read: it is a link to somewhere else."
_MAX_FILES = 50_000
# The search goes breadth first. To offer an import, it gives up early, however large the project is.
_GLANCED_FOLDERS, _SEARCHED_FOLDERS = 300, 50_000
_SEARCHED_NAMES = 5000
_NOTES_DEPTH = 2  # Deeper down, "memory.md" is more likely a page of the product's manual.


class Found(NamedTuple):
    path: Path
    why_unread: str = ""


def source_of(path: Path, root: Path | None) -> str:
    """Return a resolved path as seen from the project.

    One outside it is told apart without being given away.
    """
    if root and path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return f"{OUTSIDE}{zlib.crc32(bytes(path.parent)):08x}/{path.name}"


def is_instruction_file(path: Path) -> bool:
    is_rule = path.suffix.lower() == ".mdc" or any(map(_is_rule_folder, path.parents))
    return is_rule or path.name.lower() in _INSTRUCTION_FILES or _is_other_instruction_file(path.name)


def is_adr_folder(folder: Path) -> bool:
    return _ADR_FOLDER.fullmatch(folder.name) is not None


def is_document(source: str) -> bool:
    return source.lower().endswith((*DOCUMENTS, *TEXT)) or is_instruction_file(Path(source))


def is_in_memory_bank(path: Path) -> bool:
    return any(map(_is_memory_bank, path.parents))


def is_personal(path: Path) -> bool:
    """Tell whether a file's name marks it as one person's, as that of CLAUDE.local.md does."""
    return not {"local", "override"}.isdisjoint(path.name.lower().split(".")[1:])


def documents_in(root: Path) -> Iterator[Path]:
    """Yield the instruction files and the folders of rules, memories and ADRs that a quick look finds."""
    return (found.path for found in _search(root, _GLANCED_FOLDERS) if not found.why_unread)


def instruction_files(root: Path | None) -> Iterator[Path]:
    for found in documents_in(root) if root else ():
        if is_instruction_file(found) or _is_rule_folder(found):
            yield from files_of(found)


def survey(root: Path) -> Iterator[Found]:
    """Yield the files of all a project's documents, and whatever else looks like notes."""
    for found in _search(root, _SEARCHED_FOLDERS):
        if found.why_unread or not found.path.is_dir():
            yield found
        else:
            yield from files_in(found.path, (*DOCUMENTS, *TEXT) if _is_rule_folder(found.path) else DOCUMENTS)


def files_in(
    folder: Path, suffixes: tuple[str, ...] = (*DOCUMENTS, *JSON, *PACKED_JSON, *TEXT)
) -> list[Found]:
    """Return the files under a folder that may hold memories. Links that lead out of it are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name in _CLIENT_FOLDERS or _is_ours(name))
        for path in (Path(parent, name) for name in sorted(names)):
            name = path.name.lower()
            if _is_adr_scaffold(path) or (name.startswith(".") and not name.endswith(suffixes)):
                continue
            if name.endswith(suffixes):
                found.append(Found(path, "" if is_file_within(path, folder) else _LEADS_OUT))
            elif name.endswith((*TEXT, *JSON)):
                found.append(Found(path, _NAME_IT))
            elif name.endswith(UNSUPPORTED):
                found.append(Found(path, "Not read: Norn does not import this format."))
        if len(found) > _MAX_FILES:
            raise InputError(
                f"{folder} has more than the limit of {_MAX_FILES:,} files.", "Name a subfolder."
            )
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
        for entry in _entries(folder):
            name = entry.name.lower()
            if not entry.is_dir(follow_symlinks=False):
                yield from _file(entry, root, is_near=is_near)
            elif is_adr_folder(path := Path(entry.path)) or _is_rule_folder(path) or _is_memory_bank(path):
                yield _unless_a_sample(path, root)
            elif name in _STORES or (is_near and _holds_notes(path)):
                yield Found(path, _NAME_IT)
                folders += [(path, _NOTES_DEPTH + 1)] if _is_ours(name) and not _is_a_project(path) else []
            elif (name in _CLIENT_FOLDERS or _is_ours(name)) and not _is_a_project(path):
                folders.append((path, depth + 1))
    if len(folders) > most_folders:
        yield Found(folders[most_folders][0], f"Not searched: Norn stops after {most_folders:,} folders.")


def _file(entry: os.DirEntry[str], root: Path, *, is_near: bool) -> Iterator[Found]:
    name = entry.name.lower()
    if name in _INSTRUCTION_FILES or (name.endswith(".mdc") and Path(entry.path).parent.name == ".cursor"):
        path = Path(entry.path)
        yield _unless_a_sample(path, root) if is_file_within(path, root) else Found(path, _LEADS_OUT)
    elif _is_other_instruction_file(entry.name) or (
        name.endswith((*DOCUMENTS, *TEXT))
        and (_NUMBERED_ADR.match(name) or (is_near and _NOTES.search(name)))
    ):
        yield Found(Path(entry.path), _NAME_IT)


def _is_other_instruction_file(name: str) -> bool:
    return name in _OTHER_INSTRUCTIONS or _HIDDEN_INSTRUCTIONS.fullmatch(name) is not None


def _unless_a_sample(path: Path, root: Path) -> Found:
    is_sample = any(name.lower() in _SAMPLES for name in path.relative_to(root).parts)
    return Found(path, "Not read: it seems to be a sample. Name it to import it." if is_sample else "")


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


def _is_memory_bank(folder: Path) -> bool:
    name = folder.name.lower()
    return name in ("memory-bank", "memory_bank") or (name == "memories" and folder.parent.name == ".serena")


def _is_ours(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_OURS


def _is_a_project(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (".git", ".norn"))


def _is_rule_folder(path: Path) -> bool:
    is_rules = path.name.partition("-")[0] in _RULE_FOLDERS  # Roo has `rules-code` and the like.
    return path.name == ".clinerules" or (is_rules and path.parent.name in _CLIENT_FOLDERS)


def is_file_within(path: Path, folder: Path) -> bool:
    return path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(folder.resolve()))


def _is_adr_scaffold(path: Path) -> bool:
    name = path.stem.lower().lstrip("_-x0").removeprefix("adr-")
    return is_adr_folder(path.parent) and name in ("readme", "index", "template")
