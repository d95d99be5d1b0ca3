"""Clues from CI and task-runner files: their commands, their versions and the comments that give a reason."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from norn_tui.code.sources import Sources
from norn_tui.screening.secrets import redact
from norn_tui.seeding import reasons
from norn_tui.seeding.clue import Clue, key_of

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
    "pyproject.toml": r"^\[tool\.(?:tox|poe|taskipy|[\w.-]*(?:scripts|tasks)).*\n(?:(?!\[).*\n)*",
    _HOOKS: r"^[ \t-]*id: *(\S+)",
}
_COMMAND_LISTS = re.compile(r"^commands = \[\s*\[.*\n?(?:[ \t\]].*\n?)*", re.MULTILINE)
_CHECK = re.compile(r"\b(?:\w*tests?|lint\w*|check|build|tox|nox|verify|vet|clippy|mypy|tsc|fmt|format)\b")
_SCAFFOLD = re.compile(
    r"(?:name|uses|id|if|needs|shell|description|group|branches|types|key|path|run)\s*[:=]"
    r"|[\w-]+: \$\{\{[^}]*\}\}$|\.PHONY|(?:import|from|@?echo|if\w*|set|export|exit|local|rm|mkdir) |\W*$"
)
_VERSIONS = re.compile(r"""[\w"-]+ ?[:=] (?:\[.*,.*\]|["']?[\w>=^~@ ]*\d\.\d)""")
_COMMAND = re.compile(r"""[\w$@./{}()-]+ [^:=#]*$|[^#]*\s--?[a-z]|"[\w:-]+": ".* |.*\.run\(""")
_TASK = re.compile(r"[\w%/.-]+:(?: [^=]*)?|\[[\w:.-]+\]|def \w+\(.*")
_MOST_FILES = 40
_LONGEST_FILE = 30_000
_LONGEST_LINE = 140
_MOST_COMMENTS = 2
_ROOM = 800  # Characters for one file.


def automation_clues(sources: Sources, paths: Iterable[str], naming: str = "") -> Iterator[Clue]:
    """Yield each task file, abridged; with `naming`, only those that have this text."""
    found = [path for path in paths if path in _TASKS_IN or _CI.fullmatch(path) or _RUNNER.fullmatch(path)]
    for path in sorted(found, key=len)[:_MOST_FILES]:
        text, is_ci = (sources.read(path) or "")[:_LONGEST_FILE], bool(_CI.fullmatch(path))
        if naming not in text:
            continue
        if path in _TASKS_IN:
            text = "\n".join(re.findall(_TASKS_IN[path], text, re.MULTILINE))
        if path.endswith(".toml"):
            text = _COMMAND_LISTS.sub(_as_commands, text)
        shown = ", ".join(text.split()) if path == _HOOKS else _abridged(redact(text), has_tasks=not is_ci)
        checks = len(set(_CHECK.findall(shown)))
        # A workflow that runs no check is about labels or stale issues, and is left out.
        # One that no pull request starts is about releases, and ranks lower.
        is_gate = not (is_ci and "/workflows/" in path) or re.search(r"pull_request\b", text)
        if shown and (checks or not is_ci):
            key = key_of(path, re.sub(r"\d+", "", shown))  # A bumped version is no new knowledge.
            yield Clue("automation", key, min(checks, 4) + (3 if is_gate else 0), "", shown, (path,))


def _as_commands(lists: re.Match[str]) -> str:
    """Write tox's commands, each a list of arguments, as a shell would take them."""
    without_tables = re.sub(r"\{ ?\w+ ?=.*\}", "", lists[0])
    commands = re.findall(r"\[([^\[\]]*)\]", without_tables)
    return "".join(" ".join(re.findall(r'"([^"]*)"', each)) + "\n" for each in commands)


def _abridged(text: str, *, has_tasks: bool) -> str:
    """Return the most telling lines that fit, in their order."""
    rated = dict(_rated_lines(text, has_tasks=has_tasks))
    comments = sorted((line for line in rated if line.startswith("#")), key=lambda line: -rated[line])
    surplus = set(comments[_MOST_COMMENTS:])
    chosen, starts, room = set(), set(), _ROOM
    for line in sorted(rated, key=lambda line: -rated[line]):
        start = tuple(line.split()[:3])  # Lines that start alike are variants of one command.
        if rated[line] and len(line) <= room and start not in starts and line not in surplus:
            chosen.add(line)
            starts.add(start)
            room -= len(line) + 5
    return "\n".join(line for line in rated if line in chosen)


def _rated_lines(text: str, *, has_tasks: bool) -> Iterator[tuple[str, float]]:
    """Yield each line, or whole comment, with how much it tells."""
    for is_comment, lines in groupby(text.split("\n"), key=lambda line: line.lstrip().startswith("#")):
        if is_comment:
            comment = " ".join(" ".join(line.strip(" \t#") for line in lines).split())
            if (weight := reasons.weight(comment)) >= 1:
                yield f"# {reasons.gist(comment, 2 * _LONGEST_LINE)}", 1.5 + weight / 100
            continue
        for whole in lines:
            line = re.sub(r"^(?:- )?(?:(?:run|script|commands?) ?[:=] )?", "", " ".join(whole[:500].split()))
            if _SCAFFOLD.match(line):
                continue
            is_task = has_tasks and _TASK.fullmatch(whole.rstrip())
            is_run = re.match(r"[ \t-]*(?:run|script):", whole) or _COMMAND.match(line)
            rating = 0.0
            if _VERSIONS.match(line):
                rating = 1.2
            elif is_task or is_run:
                rating = 1
            if rating and _CHECK.search(line):
                rating += 1
            cut = line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
            yield cut, rating
