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
_CI = re.compile(
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(?:circleci|buildkite|woodpecker)/[^/]+\.ya?ml"
    r"|\.?(?:gitlab-ci|travis|drone|cirrus|appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml|Jenkinsfile"
)
_RUNNER = re.compile(
    r"(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|(?:noxfile|tasks)\.py|tox\.(?:ini|toml)"
    r"|\.?mise\.toml|makefile\.toml|lefthook\.ya?ml|scripts?/(?:test|check|lint|ci)(?:\.sh)?",
    re.IGNORECASE,
)
_HOOKS = ".pre-commit-config.yaml"
# Of these files, only some parts are about tasks.
_TASKS_IN = {
    **dict.fromkeys(
        ("package.json", "composer.json", "deno.json"),
        r'^[ \t]*"(?:scripts|tasks|engines)": *\{\n(?:(?![ \t]*\}).*\n)*|^[ \t]*"packageManager".*',
    ),
    _HOOKS: r"^[ \t-]*id: *(\S+)",
    "pyproject.toml": r"^\[tool\.(?:tox|poe|taskipy|[\w.-]*(?:scripts|tasks)).*\n(?:(?!\[).*\n)*",
}
_CHECK = re.compile(r"\b(?:\w*tests?|lint\w*|check|build|tox|nox|verify|vet|clippy|mypy|tsc|fmt|format)\b")
_SCAFFOLD = re.compile(
    r"(?:name|uses|id|if|needs|shell|description|group|branches|types|key|path|run)\s*[:=]"
    r"|[\w-]+: \$\{\{[^}]*\}\}$|\.PHONY|(?:import|from|@?echo|if\w*|set|export|exit|local|rm|mkdir) |\W*$"
)
# A list of versions, a command, or the name of a task.
_TELLING = re.compile(
    r"""[\w"-]+ ?[:=] (?:\[.*,.*\]|["']?[\w>=^~@ ]*\d\.\d)"""
    r"""|[\w$@./{}()-]+ [^:=#]*$|[^#]*\s"?--?[a-z]|"[\w:-]+": ".* |.*\.run\("""
)
_TASK = re.compile(r"[\w%/.-]+:(?: [^=]*)?|\[[\w:.-]+\]|def \w+\(.*")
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
    found = [path for path in paths if path in _TASKS_IN or _CI.fullmatch(path) or _RUNNER.fullmatch(path)]
    for path in sorted(found, key=len)[:_MOST_FILES]:
        text, is_ci = (sources.read(path) or "")[:_LONGEST_FILE], bool(_CI.fullmatch(path))
        if naming not in text:
            continue
        if path in _TASKS_IN:
            text = "\n".join(re.findall(_TASKS_IN[path], text, re.MULTILINE))
        lines = text.split() if path == _HOOKS else _telling_lines(redact(text), has_tasks=not is_ci)
        shown = "\n".join(dict.fromkeys(lines))
        # A workflow that runs no check is about labels or stale issues.
        if shown and (_CHECK.search(shown) or not is_ci):
            key = key_of(path, re.sub(r"\d+", "", shown))  # A bumped version is no new knowledge.
            yield Clue("automation", key, "", shown, (path,))


def _telling_lines(text: str, *, has_tasks: bool) -> Iterator[str]:
    """Yield a file's commands, versions and tasks, and the comments that give a reason."""
    for is_comment, lines in groupby(text.split("\n"), key=lambda line: line.lstrip().startswith("#")):
        if is_comment:
            if reasons_in(comment := " ".join(line.strip(" \t#") for line in lines)):
                yield f"# {comment}"
            continue
        for whole in lines:
            line = re.sub(r"^(?:- )?(?:(?:run|script|commands?) ?[:=] )?", "", " ".join(whole[:500].split()))
            is_task = re.match(r"[ \t-]*(?:run|script):", whole) or (has_tasks and _TASK.fullmatch(whole))
            if (is_task or _TELLING.match(line)) and not _SCAFFOLD.match(line):
                yield line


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
