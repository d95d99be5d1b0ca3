"""Clues from CI and task-runner files: their commands, their versions and the comments that explain them."""

import re
from collections.abc import Iterable, Iterator

from norn_tui.code.sources import Sources
from norn_tui.screening.secrets import redact
from norn_tui.seeding.clue import Clue, key_of

_CI = re.compile(
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(?:circleci|buildkite|woodpecker)/[^/]+\.ya?ml"
    r"|\.?(?:gitlab-ci|travis|drone|cirrus|appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml|Jenkinsfile"
)
_RUNNER = re.compile(
    r"(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|(?:noxfile|tasks)\.py|tox\.(?:ini|toml)"
    r"|\.?mise\.toml|makefile\.toml|\.pre-commit-config\.yaml|lefthook\.ya?ml",
    re.IGNORECASE,
)
# In a manifest, only these parts are about tasks.
_TASKS_IN = {
    **dict.fromkeys(
        ("package.json", "composer.json", "deno.json"),
        r'^[ \t]*"(?:scripts|tasks|engines)": *\{\n(?:(?![ \t]*\}).*\n)*|^[ \t]*"packageManager".*',
    ),
    "pyproject.toml": r"^\[tool\.(?:tox|poe|taskipy|pytest|[\w.-]*(?:scripts|tasks)).*\n(?:(?!\[).*\n)*",
}
_RUNS_CHECKS = re.compile(
    r"\b(?:\w*tests?|lint\w*|check|build|tox|nox|verify|vet|clippy|mypy|tsc|fmt|format)\b"
)
_SCAFFOLD = re.compile(
    r"(?:- )?(?:(?:name|uses|id|if|needs|runs-on|shell|rev|repo|description|timeout-minutes|fail-fast|group"
    r"|cancel-in-progress|persist-credentials|fetch-depth|branches|types|contents|cache|key|path)\s*[:=]"
    r"|(?:on|jobs|steps|with|env|strategy|permissions|push|pull_request|hooks|repos|include|concurrency):$"
    r"|run: [|>]-?$|[\w-]+: \$\{\{[^}]*\}\}$|\.PHONY|(?:import|from|echo|@echo) |\W*$|(?:fi|done|else)$)"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//) (?:\S+ ){4}")
_VERSIONS = re.compile(r"\d\.\d|\[.*,.*\]")
_COMMAND = re.compile(r"\b(?:run|script|commands?|entry)\b.{0,3}[:=(]|\s--?[a-z]|^\t")
_MOST_FILES = 40
_LONGEST_FILE = 30_000
_LONGEST_LINE = 160
_ROOM = 800  # Characters for one file.


def automation_clues(sources: Sources, paths: Iterable[str]) -> Iterator[Clue]:
    found = [path for path in paths if path in _TASKS_IN or _CI.fullmatch(path) or _RUNNER.fullmatch(path)]
    for path in sorted(found, key=len)[:_MOST_FILES]:
        text = (sources.read(path) or "")[:_LONGEST_FILE]
        if path in _TASKS_IN:
            text = "\n".join(re.findall(_TASKS_IN[path], text, re.MULTILINE))
        lines = [line for line in dict.fromkeys(text.split("\n")) if not _SCAFFOLD.match(line.strip())]
        checks = len({word for line in lines for word in _RUNS_CHECKS.findall(line)})
        # A workflow that runs no check is about labels, stale issues or publishing.
        is_gate = not _CI.fullmatch(path) or bool(re.search(r"pull_request\b|merge_request", text))
        if lines and (checks or not _CI.fullmatch(path)):
            shown = _best_lines(redact("\n".join(lines)).split("\n"))
            key = key_of(path, re.sub(r"\d+", "", shown))  # A bumped version is no new knowledge.
            yield Clue("automation", key, min(checks, 4) + (3 if is_gate else 0), "", shown, (path,))


def _best_lines(lines: list[str]) -> str:
    """Return the most telling lines that fit, in their order."""
    chosen, room = dict[int, str](), _ROOM
    for place in sorted(range(len(lines)), key=lambda at: -_rating(lines[at])):
        line = " ".join(lines[place].split()).removeprefix("- ")
        line = line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
        if len(line) <= room and line not in chosen.values():
            chosen[place] = line
            room -= len(line) + 5
    return "\n".join([*(chosen[place] for place in sorted(chosen)), *(["…"] if room < 50 else [])])


def _rating(line: str) -> int:
    is_heading = re.fullmatch(r"[\w%/.-]+:(?: [^=]*)?|\[.*\]|def .*", line)
    signs = (_COMMAND.search(line) or is_heading, _RUNS_CHECKS.search(line), _VERSIONS.search(line))
    return 2 if _COMMENT.search(line) else sum(map(bool, signs))
