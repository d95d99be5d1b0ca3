"""Which files a shell command line reads, as far as its words tell. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, groupby
from pathlib import Path

_PRINTS_FILES = frozenset(
    "bat cat cut diff get-content head less more nl sort tac tail type".split()  # noqa: SIM905
)
# Their first operand is a pattern or a script.
_SEARCHES_FILES = frozenset("ack ag awk egrep fgrep grep jq rg sed yq".split())  # noqa: SIM905
_GIT_READS = ("blame", "diff", "grep", "show")
_SHELLS = ("bash", "dash", "sh", "zsh")
_WRITES = (">", ">>", "&>", ">|")
_BEFORE_PROGRAM = re.compile(r"\w+=.*|command|do|else|env|if|sudo|then|time|\{", re.DOTALL)
_SEPARATOR = re.compile(r"[;&|()\n]+")
_HERE_DOCUMENT = re.compile(r"""(?ms)<<-? *["']?(\w+)["']?([^\n]*)\n.*?(?:^\s*\1$|\Z)""")
_LONGEST_COMMAND = 20_000


def files_read(command: str, folder: Path) -> list[str]:
    """Return the full paths of the existing files that a command, run in `folder`, prints or searches.

    If it prints only some lines, they follow the path, as in `path:10-20`.
    """
    found: list[str] = []
    piped: list[str] = []  # What the previous command printed whole.
    for program, *arguments in _simple_commands(command[:_LONGEST_COMMAND]):
        name = Path(program).name.lower()
        operands = [word for word in _without_outputs(arguments) if not word.startswith("-")]
        if name in ("cd", "pushd") and operands:
            folder = folder / operands[0]
        elif name in _SHELLS and operands and any(re.fullmatch(r"-\w*c", word) for word in arguments):
            found += files_read(operands[0], folder)
        else:
            paths = (folder / operand for operand in _file_operands(name, operands))
            # Unlike `Path.is_file`, this takes a word that is too long for a name.
            files = [*map(os.path.normpath, filter(os.path.isfile, paths))]
            if (lines := _lines_printed(name, " ".join(arguments))) and piped and not files:
                found, files = found[: -len(piped)], piped
            found += [file + each for file in files for each in lines or [""]]
            piped = files if name in ("cat", "nl") else []
    return list(dict.fromkeys(found))


def only_reads(command: str) -> bool:
    """Tell whether all that a command line runs are programs that print, list or search files."""
    readers = {*_PRINTS_FILES, *_SEARCHES_FILES, "cd", "echo", "find", "ls", "wc"}
    return all(
        Path(program).name.lower() in readers
        or (program == "git" and {*_GIT_READS, "log"} & {*arguments[:1]})
        for program, *arguments in _simple_commands(command[:_LONGEST_COMMAND])
    )


def text_written(command: str) -> str:
    """Return a command line's here-documents, and what it echoes into files."""
    commands = _simple_commands(command[:_LONGEST_COMMAND])
    echoed = [" ".join(words) for words in commands if words[0] == "echo" and {*words} & {*_WRITES}]
    return "\n".join(echoed + [document[0] for document in _HERE_DOCUMENT.finditer(command)])


def _simple_commands(command: str) -> Iterator[list[str]]:
    """Yield the words of each command in a list or pipeline, from its program on."""
    text = _HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " ")
    lexer = shlex.shlex(re.sub(r"(?m)^\s*#.*", "", text), posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):  # An open quote: the words before it still count.
        words.extend(lexer)
    for is_separator, group in groupby(words, lambda word: bool(_SEPARATOR.fullmatch(word))):
        if not is_separator and (simple := list(dropwhile(_BEFORE_PROGRAM.fullmatch, group))):
            yield simple


def _without_outputs(arguments: list[str]) -> list[str]:
    return [word for before, word in zip(["", *arguments], arguments, strict=False) if before not in _WRITES]


def _lines_printed(program: str, arguments: str) -> list[str]:
    if program == "head" and (count := re.search(r"(?:^| )-(?:n ?)?(\d+)", arguments)):
        return [f":1-{count[1]}"]
    ranges = re.findall(r"(?<![^ ;])(\d+)(?:,(\d+))?p\b", arguments) if program == "sed" else []
    return [f":{first}-{last or first}" for first, last in ranges]


def _file_operands(program: str, operands: list[str]) -> list[str]:
    if program in _PRINTS_FILES:
        return operands
    if program in _SEARCHES_FILES:
        return operands[1:]
    if program == "git" and operands and operands[0] in _GIT_READS:
        return [operand.rpartition(":")[-1] for operand in operands[1:]]  # As in HEAD:path.
    return []
