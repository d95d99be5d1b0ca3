"""Running git. Nothing else in Norn starts it, and it never goes to the network."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from norn_tui.errors import GitError

if TYPE_CHECKING:
    from git import Git

_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


def run(
    folder: os.PathLike[str],
    *arguments: str,
    lines: Iterable[str] = (),
    check: bool = True,
    timeout: float | None = None,
) -> bytes:
    """Return git's output, with `lines` as its input. Without `check`, a failure gives no output."""
    from tempfile import TemporaryFile

    git = _git(folder)
    from git import GitCommandNotFound

    with TemporaryFile() as stdin:
        stdin.write("".join(f"{line}\n" for line in lines).encode())
        stdin.seek(0)
        try:
            status, output, message = git.execute(
                ["git", "-c", "log.showSignature=false", "-c", "log.follow=false", *arguments],
                istream=stdin,
                kill_after_timeout=None if os.name == "nt" else timeout,  # GitPython cannot, on Windows.
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        except GitCommandNotFound as error:
            raise GitError(f"Git could not be started: {error}") from None
    if status and check:
        if "safe.directory" in message:
            raise GitError(f"Git refuses {folder}, which another user owns.", _trusting(message))
        raise GitError(f"git {arguments[0]} failed: {message.strip()}")
    return b"" if status else bytes(output)


def _trusting(message: str) -> str:
    command = next(line.strip() for line in reversed(message.splitlines()) if "safe.directory" in line)
    return f"If you trust it, run `{command}`."


def run_for_lines(
    folder: os.PathLike[str], *arguments: str, lines: Iterable[str] = (), check: bool = True
) -> list[str]:
    """Return the lines of git's output that are not empty."""
    output = run(folder, *arguments, lines=lines, check=check).decode(errors="replace")
    return [line for line in output.split("\n") if line]


def in_pairs(fields: Iterable[str]) -> list[tuple[str, str]]:
    """Return the fields of git's `-z` output two by two, without an odd one at the end."""
    rest = iter(fields)
    return list(zip(rest, rest, strict=False))


class GitObject(NamedTuple):
    sha: str
    data: bytes


class ObjectReader:
    """Reads many objects through one git process, which ends when this is let go of."""

    def __init__(self, folder: os.PathLike[str]) -> None:
        self._git = _git(folder)

    def read(self, name: str) -> GitObject | None:
        """Return an object, or None if this clone does not have it."""
        try:
            sha, _, _, data = self._git.get_object_data(name)
        except (ValueError, OSError) as error:
            if "missing" not in str(error):  # Git has quit, as it does for what a partial clone left out.
                self._git.clear_cache()
            return None
        return GitObject(os.fsdecode(sha), data)


def _git(folder: os.PathLike[str]) -> "Git":
    try:
        from git import Git
    except ImportError:
        raise GitError("Git is not installed, or not on the PATH.", "Install it and try again.") from None
    git = Git(folder)
    git.update_environment(**_ENVIRONMENT)
    return git
