"""Clues from files: guides for contributors, CI and task files, and the notes that coding clients keep."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import orjson

from norn_tui.core import files
from norn_tui.core.clients.places import user_path
from norn_tui.core.code.sources import Sources
from norn_tui.core.errors import InputError
from norn_tui.core.screening.secrets import redact
from norn_tui.core.store.project import Project
from norn_tui.features.importing.formats.cutting import pieces
from norn_tui.features.importing.formats.markdown import is_only_markup, split_front_matter
from norn_tui.features.upkeep.seeding.clues import Clue, key_of, reasons_in

_GUIDE = re.compile(
    r"(?:(?:\.github|\.gitlab|docs?)/(?:[\w-]+/)?)?"
    r"(?:contribut(?:ing|e)|develop(?:ing|ment|ers?)|hacking|pull_request_template|architecture|conventions"
    r"|(?:code|coding)?[-_]?style(?:[-_]?guide)?|project[-_]layout"
    r"|(?:releasing|release[-_]?(?:process|checklist)|maintain(?:ing|ers?)))"
    r"(?:\.(?:md|markdown|rst|txt))?|(?P<readme>readme(?:\.(?:md|markdown|rst|txt))?)|testing\.(?:md|rst)",
    re.IGNORECASE,
)
_FOR_CONTRIBUTORS = re.compile(r"contribut|develop|hacking|\btest(?:s|ing)\b|building|releas", re.IGNORECASE)
_COURTESY = re.compile(r"(?i)conduct|licen[cs]e|\bCLA\b|sponsor|thank|\bissues?\b|report|question|communit")
_TASK_FILE = re.compile(
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(?:circleci|buildkite|woodpecker)/[^/]+\.ya?ml"
    r"|\.?(?:gitlab-ci|travis|drone|cirrus|appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml|Jenkinsfile"
    r"|(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|(?:noxfile|tasks)\.py|tox\.(?:ini|toml)"
    r"|\.?mise\.toml|makefile\.toml|lefthook\.ya?ml|scripts?/(?:test|check|lint|ci)(?:\.sh)?"
    r"|(?:package|composer|deno)\.json|\.pre-commit-config\.yaml",
    re.IGNORECASE,
)
_CHECK = re.compile(r"\b(?!latest)(?:\w*tests?|lint\w*|check|build|tox|nox|vet|clippy|mypy|tsc|fmt|format)\b")
# A single word, a setting, an import, or a dependency with its version.
_NO_COMMAND = re.compile(
    r"""\S*$|(?!run:|script:|entry:|commands?\b)[\w.-]+:|(?:import|from|export) |.*\d\.[\d.]+["',]*$"""
)
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]*\]\([^)\n]*\.md\).*", re.MULTILINE)
_MOST_FILES, _MOST_NOTE_FILES = 40, 300
_LONGEST_FILE = 100_000


def guide_clues(sources: Sources, paths: Iterable[str]) -> list[Clue]:
    """Return the guides' passages, rules and commands first. Of a README, only those for contributors."""
    guides, clues = [match for path in paths if (match := _GUIDE.fullmatch(path))], []
    for guide in sorted(guides, key=lambda match: len(match[0]))[:_MOST_FILES]:
        path, text = guide[0], (sources.read(guide[0]) or "")[:_LONGEST_FILE]
        for piece in pieces(split_front_matter(text)[1]):
            heading = "".join(piece.headings[-1:])
            is_for_users = guide["readme"] and not _FOR_CONTRIBUTORS.search(" ".join(piece.headings[1:]))
            says_nothing = is_only_markup(piece.text) or piece.text.endswith(":")
            if not (is_for_users or says_nothing or _COURTESY.search(heading)):
                shown = f"{heading}: {piece.text}" if heading else piece.text
                clues.append(Clue("guide", key_of(piece.text), f"line {piece.line}", shown, (path,)))
    return sorted(clues, key=lambda clue: -bool(reasons_in(clue.text)) - ("`" in clue.text))


def task_clues(sources: Sources, paths: Iterable[str], naming: str = "") -> Iterator[Clue]:
    """Yield each CI or task file, abridged; with `naming`, only those that have this text."""
    for path in sorted(filter(_TASK_FILE.fullmatch, paths), key=len)[:_MOST_FILES]:
        text = (sources.read(path) or "")[:_LONGEST_FILE]
        # Comments go last, as a long clue is cut.
        lines = sorted(dict.fromkeys(_telling_lines(redact(text))), key=lambda line: line.startswith("#"))
        if naming in text and (shown := "\n".join(lines)):
            key = key_of(path, re.sub(r"\d+", "", shown))  # A bumped version is no new knowledge.
            yield Clue("automation", key, "", shown, (path,))


def _telling_lines(text: str) -> Iterator[str]:
    """Yield the commands that run a check, and the comments that give a reason."""
    lines = (" ".join(line[:500].split()).removeprefix("- ") for line in text.split("\n"))
    for is_comment, block in groupby(lines, key=lambda line: line.startswith("#")):
        if not is_comment:
            yield from (line for line in block if _CHECK.search(line) and not _NO_COMMAND.match(line))
        elif reasons_in(comment := " ".join(line.lstrip("# ") for line in block)):
            yield f"# {comment}"


def note_files(project: Project) -> list[tuple[str, Path]]:
    """Return each client's files of notes on this project, the newest first."""
    folders = [("Claude Code", folder) for folder in _claude_folders(project)]
    folders += [("Gemini CLI", folder) for folder in _gemini_folders(project)]
    found = [(client, file) for client, folder in folders for file in folder.glob("*.md") if file.is_file()]
    return sorted(found, key=lambda each: (-each[1].stat().st_mtime, each[1]))[:_MOST_NOTE_FILES]


def note_clues(client: str, file: Path) -> Iterator[Clue]:
    """Yield a file as one note if it has front matter, else each of its passages."""
    front, body = split_front_matter(files.read_text(file, 2**20))
    if front:
        notes = [f"{front.get('description', '')}\n{body}"]
    else:
        notes = [": ".join((*piece.headings[-1:], piece.text)) for piece in pieces(_INDEX_LINE.sub("", body))]
    source = ", ".join(filter(None, (client, file.name, str(front.get("type", "")))))
    for note in notes:
        if text := "\n".join(line for line in note.split("\n") if line.strip()):
            yield Clue("auto-memory", key_of(text), source, text)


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
