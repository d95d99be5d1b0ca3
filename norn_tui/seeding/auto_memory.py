"""Clues from the notes that coding clients keep by themselves for a project."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from norn_tui import files
from norn_tui.clients.places import user_path
from norn_tui.errors import InputError
from norn_tui.formats.cutting import pieces
from norn_tui.formats.markdown import split_front_matter
from norn_tui.seeding.clue import Clue, key_of
from norn_tui.store.project import Project

_MOST_FILES = 300
_LARGEST_FILE = 2**20
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]*\]\([^)\n]*\.md\).*", re.MULTILINE)


def note_files(project: Project) -> list[tuple[str, Path]]:
    """Return each client's files of notes on this project, the newest first."""
    folders = [("Claude Code", folder) for folder in _claude_folders(project)]
    folders += [("Gemini CLI", folder) for folder in _gemini_folders(project)]
    found = [(client, file) for client, folder in folders for file in folder.glob("*.md") if file.is_file()]
    return sorted(found, key=lambda each: (-each[1].stat().st_mtime, each[1]))[:_MOST_FILES]


def auto_memory_clues(client: str, file: Path) -> Iterator[Clue]:
    """Yield a file as one note if it has front matter, else each of its passages."""
    front, body = split_front_matter(files.read_text(file, _LARGEST_FILE))
    if front:
        notes = [f"{front.get('description', '')}\n{body}"]
    else:
        notes = [": ".join((*piece.headings[-1:], piece.text)) for piece in pieces(_INDEX_LINE.sub("", body))]
    source = ", ".join(filter(None, (client, file.name, str(front.get("type", "")))))
    for note in notes:
        if text := "\n".join(line for line in note.split("\n") if line.strip()):
            yield Clue("auto-memory", key_of(text), 1, source, text)


def _claude_folders(project: Project) -> set[Path]:
    """Return the folders named after the project and after its main worktree, which all worktrees share."""
    with suppress(OSError, ValueError, InputError, KeyError, TypeError):
        # Only the user's own setting counts: a cloned one could name any folder.
        chosen = orjson.loads(files.read_text(user_path("{claude}/settings.json")))["autoMemoryDirectory"]
        if (folder := Path(chosen).expanduser()).is_absolute():
            return {folder}
    roots, repository = [project.root], project.repository
    if repository:
        roots.append(
            repository.common_dir.parent if repository.common_dir.name == ".git" else repository.root
        )
    projects = user_path("{claude}/projects")
    return {projects / re.sub("[^A-Za-z0-9]", "-", str(root))[:255] / "memory" for root in roots}


def _gemini_folders(project: Project) -> Iterator[Path]:
    for marker in user_path("~/.gemini/tmp").glob("*/.project_root"):
        with suppress(OSError):
            if os.path.normcase(os.fsdecode(marker.read_bytes()).strip()) == os.path.normcase(project.root):
                yield marker.with_name("memory")
