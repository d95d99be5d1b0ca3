"""Reading files of another repository. It takes a person's command, as it uses the network."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

from norn_tui.core import clock
from norn_tui.core.errors import GitError, InputError
from norn_tui.core.git import runner

MOST_BYTES = 50 * 2**20
_DEPTH = 20  # Enough history to put the commits of one second in order.
# No part starts with a dash, which ssh would take for an option, and `helper::` would run a program.
_HOST = r"(\w[\w.+-]*@)?(\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_NETWORK = re.compile(rf"(https?|ssh|git)://{_HOST}(:\d+)?/[^\s?#]+|{_HOST}:(?!//)[\w~/.][^\s?#:@]*")
_CREDENTIAL = re.compile(r"(?i)^(?:(ssh://[^/:@]*):|(?!ssh:)(\w+://))[^/]*@")


class Fetched(NamedTuple):
    commit: str
    date: str
    files: dict[str, bytes]


def without_credential(url: str) -> str:
    """Return a URL without its password or token. Only ssh keeps a user's name, as a token can be one."""
    return _CREDENTIAL.sub(lambda found: found[2] or f"{found[1]}@", url)


def is_local(url: str) -> bool:
    return url.startswith("file://") or os.path.isabs(url)  # noqa: PTH117 - a URL is no Path


def check_url(url: str, top: Path) -> None:
    """Refuse all but a plain address. A folder in the working tree `top` could have come with a clone."""
    if not (url.isprintable() and (is_local(url) or _NETWORK.fullmatch(url))):
        cure = "Give an https, ssh or file URL without a query, or a folder."
        raise InputError("That is not the address of a git repository.", cure)
    path = unquote(url).split("/", 3)[-1] if url.startswith("file://") else url
    if is_local(url) and Path(os.path.realpath(Path(top.anchor, path))).is_relative_to(top):
        raise InputError(f"{url} is within this repository.", "Only another one can be followed.")


def fetch(url: str, beside: Path | None, wanted: Callable[[str], object]) -> Fetched:
    """Return the `wanted` files of a repository's default branch. Nothing is checked out, and nothing stays.

    The work is done in the folder `beside`, so that git's `includeIf` finds the user's keys for that place.
    """
    plain = without_credential(url)
    with TemporaryDirectory(prefix="norn-follow-", dir=beside) as folder:
        # As a setting for this run only, a credential that was typed reaches no file.
        settings = ("-c", f"url.{url.replace('=', '%3D')}.insteadOf={plain}") if url != plain else ()

        def git(*arguments: str, lines: Iterable[str] = ()) -> bytes:
            place = () if arguments[0] == "clone" else ("--git-dir=.",)
            try:
                return runner.run_online(Path(folder), *settings, *place, *arguments, lines=lines)
            except GitError as error:
                reason = re.sub(r"\A.*? failed: |(?<=://)\S*@|warning: .*", "", str(error))
                raise GitError(f"Git could not read {plain}: {' '.join(reason.split())}") from None

        clone = ("clone", "-q", "--bare", "--no-local", "--no-tags", "--origin=origin")
        try:
            git(*clone, f"--depth={_DEPTH}", "--filter=blob:none", "--", plain, ".")
        except GitError as error:
            if "dumb http" not in str(error):  # A plain web server can only give everything.
                raise
            git(*clone, "--", plain, ".")
        log = git("log", f"-{_DEPTH}", "--format=%H %ct", "--ignore-missing", "HEAD", "--").decode().split()
        if not log:
            raise InputError(f"{plain} has no commit on its default branch.")
        # Symbolic links and submodules have other modes.
        listed = re.findall(
            r"(?:^|\0)100\d+ blob (\w+)\t([^\0]+)", os.fsdecode(git("ls-tree", "-rz", "HEAD"))
        )
        if blobs := {path: blob for blob, path in listed if wanted(path)}:
            git(
                "fetch",
                "-q",
                "--no-auto-gc",
                "--no-write-fetch-head",
                "--stdin",
                "origin",
                lines=blobs.values(),
            )
        sizes = git("cat-file", "--batch-check=%(objectsize)", lines=blobs.values()).split()
        if sum(map(int, sizes)) > MOST_BYTES:
            raise InputError(f"The memories of {plain} are over the limit of {MOST_BYTES // 2**20} MB.")
        # Git's dates stop at whole seconds, so each earlier commit of that second adds a millisecond.
        date = clock.parse(int(log[1]) + log[3::2].count(log[1]) / 1000)
        return Fetched(log[0], date, {path: git("cat-file", "blob", blob) for path, blob in blobs.items()})
