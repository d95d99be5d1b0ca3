"""Running git. Nothing else in Norn starts it, and only `run_online` lets it go to the network.

A call that fails raises `GitError`. It never looks like an empty answer.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from norn_tui.core.errors import GitError

if TYPE_CHECKING:
    from git import Git

OLDEST = (2, 31)
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # Stops the fetch in a git that is too old for the line above.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
_GIT = ("git", "-c", "log.showSignature=false", "-c", "log.follow=false")
Folder = os.PathLike[str]


class GitObject(NamedTuple):
    sha: str
    data: bytes


def run(folder: Folder, *arguments: str, lines: Iterable[str] = (), timeout: float | None = None) -> bytes:
    """Return git's output, with `lines` as its input."""
    version()
    status, output, message = _execute(folder, arguments, lines, timeout)
    if status:
        raise _failure(arguments, message)
    return output


def run_online(folder: Folder, *arguments: str, lines: Iterable[str] = ()) -> bytes:
    """Like `run`, for a person's command that has to reach a remote."""
    env = {
        "GIT_ALLOW_PROTOCOL": os.environ.get("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"),
        "GIT_TEMPLATE_DIR": "",  # A clone of Norn's gets none of the user's hooks.
    }
    status, output, message = _execute(folder, arguments, lines, env=env)
    if status:
        raise _failure(arguments, message)
    return output


def ask(folder: Folder, *arguments: str, lines: Iterable[str] = ()) -> bytes | None:
    """Like `run`, for a command that says "no" by exit status 1, such as `grep`. That gives None."""
    version()
    status, output, message = _execute(folder, arguments, lines)
    if status not in (0, 1) or (status and re.search(r"\b(fatal|error):", message)):
        raise _failure(arguments, message)
    return None if status else output


def run_for_lines(folder: Folder, *arguments: str, lines: Iterable[str] = ()) -> list[str]:
    """Return the lines of git's output that are not empty."""
    return list(filter(None, run(folder, *arguments, lines=lines).decode(errors="replace").split("\n")))


def run_for_fields(folder: Folder, *arguments: str) -> list[str]:
    """Return the fields of git's `-z` output that are not empty."""
    return list(filter(None, run(folder, *arguments).decode(errors="replace").split("\0")))


def in_pairs(fields: Iterable[str]) -> list[tuple[str, str]]:
    """Return fields two by two, without an odd one at the end."""
    rest = iter(fields)
    return list(zip(rest, rest, strict=False))


@contextmanager
def noting_failure(notices: list[str]) -> Iterator[None]:
    """Let a read go on if git fails in the block, and note that its answer is incomplete."""
    try:
        yield
    except GitError as error:
        if (notice := f"What only git can tell is left out. {error}") not in notices:
            notices.append(notice)


def resolve(folder: Folder, revision: str) -> str | None:
    """Return the id of the commit that a revision names, or None if it names none."""
    if not revision.isprintable():
        return None
    found = ask(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
    return found.decode().strip() if found else None


def version() -> tuple[int, ...]:
    """Return git's major and minor version. One that is too old is an error."""
    found, name = _version_on(os.environ.get("PATH", ""))
    if found < OLDEST:
        needed = ".".join(map(str, OLDEST))
        raise GitError(f"Norn needs git {needed} or newer, and this is {name}.", "Upgrade git.")
    return found


class ObjectReader:
    """Reads many objects through one git process, which ends when this is let go of."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def read(self, name: str) -> GitObject | None:
        """Return an object, or None if there is none of that name."""
        process, header = self._process, b""
        with suppress(OSError):  # Git has quit, and its message says why.
            process.stdin.write(os.fsencode(f"{name}\n"))
            process.stdin.flush()
            header = process.stdout.readline()
        if header.endswith(b" missing\n"):
            return None
        if found := re.fullmatch(rb"([0-9a-f]+) \w+ (\d+)\n", header):
            data = process.stdout.read(int(found[2]))
            if process.stdout.read(1):
                return GitObject(found[1].decode(), data)
        del self._process
        process.terminate()
        raise _failure(["cat-file"], (process.stderr.read() or header).decode(errors="replace"))

    @cached_property
    def _process(self) -> Any:
        from subprocess import PIPE

        version()
        return _git(self._folder).execute([*_GIT, "cat-file", "--batch"], istream=PIPE, as_process=True)


@cache
def _version_on(path: str) -> tuple[tuple[int, ...], str]:
    """Return the version of the git on this PATH, as numbers and as git names it."""
    _, output, message = _execute(None, ["version"])
    if not (found := re.search(r"(\d+)\.(\d+)\S*", output.decode(errors="replace"))):
        raise _failure(["version"], message)
    return (int(found[1]), int(found[2])), found[0]


def _execute(
    folder: Folder | None,
    arguments: Iterable[str],
    lines: Iterable[str] = (),
    timeout: float | None = None,
    env: dict[str, str] | None = None,
) -> tuple[int, bytes, str]:
    """Return git's exit status, its output and its messages."""
    from tempfile import TemporaryFile

    git = _git(folder)
    from git import GitCommandNotFound

    with TemporaryFile() as stdin:
        stdin.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        stdin.seek(0)
        try:
            status, output, message = git.execute(
                [*_GIT, *arguments],
                istream=stdin,
                env=env,
                kill_after_timeout=None if os.name == "nt" else timeout,  # GitPython cannot, on Windows.
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        except GitCommandNotFound as error:
            raise GitError(f"Git could not be started: {error}") from None
    return status, bytes(output), message


def _failure(arguments: Iterable[str], message: str) -> GitError:
    if advice := re.search(r"git config .*safe\.directory.*", message):
        cause = "Git refuses this repository, which another user owns."
        return GitError(cause, f"If you trust it, run `{advice[0]}`.")
    command = next(each for each in arguments if not each.startswith("-"))
    return GitError(f"git {command} failed: {message.strip() or 'it gave no reason'}")


def _git(folder: Folder | None) -> "Git":
    try:
        from git import Git
    except ImportError:
        raise GitError("Git is not installed, or not on the PATH.", "Install it and try again.") from None
    git = Git(folder)
    git.update_environment(**_ENVIRONMENT)
    return git
