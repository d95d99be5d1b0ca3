"""The merge driver's side of git: its entry in the config, and the result that it keeps between calls."""

import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path

from norn_tui.core.git.layout import Repository, working_trees
from norn_tui.core.git.runner import ask, run

_MERGING = "NORN_MERGING"
# Git gives a driver nameless copies, so its command starts with this: which git is merging which path.
NAMING_THE_MERGE = f"{_MERGING}=$PPID:%P "
_LAST_RESULT = "norn-last-merge"
_SAME_MERGE_SECONDS = 60  # A process id comes round again, and sh on Windows does not know git's.


def leave_result(repository: Repository, data: bytes) -> None:
    """Keep a file's merged bytes for the driver's next call in this merge and this folder."""
    if label := _label():
        (repository.git_dir / _LAST_RESULT).write_bytes(label + data)


def take_result(repository: Repository) -> bytes:
    """Return what the driver has just left for this merge and this folder, if anything. Nothing stays."""
    file, label = repository.git_dir / _LAST_RESULT, _label()
    is_fresh = file.exists() and time.time() - file.stat().st_mtime < _SAME_MERGE_SECONDS
    data = file.read_bytes() if is_fresh else b""
    file.unlink(missing_ok=True)
    return data.removeprefix(label) if label and data.startswith(label) else b""


def remove_results(repository: Repository) -> None:
    """Remove what the driver has left in any worktree."""
    for pattern in (_LAST_RESULT, f"worktrees/*/{_LAST_RESULT}"):
        for file in repository.common_dir.glob(pattern):
            file.unlink()


def _label() -> bytes:
    """Return what all files of one folder share in one merge; empty if the driver's command does not say."""
    folder = os.environ.get(_MERGING, "").rpartition("/")[0]
    return os.fsencode(f"{folder}\0") if folder else b""


_DRIVER = "merge.norn.driver"
# The projects that have given the driver up. Their files stay, so nothing else tells them from the others.
_UNINSTALLED = "merge.norn.uninstalled"
# A driver that fails leaves only our side, without markers; the text merge then supplies them.
_DRIVER_ARGUMENTS = "merge-driver %O %A %B || git merge-file -L ours -L base -L theirs %A %O %B"


def installed_program() -> list[str]:
    """Return the command that starts this Norn whatever the PATH: desktop programs have a short one."""
    script = shutil.which("norn", path=Path(sys.executable).parent) or shutil.which("norn")
    program = Path(script or sys.executable).absolute().as_posix()
    return [program] if script else [program, "-P", "-m", "norn_tui"]


def driver(repository: Repository) -> str:
    return os.fsdecode(ask(repository.root, "config", _DRIVER) or b"").strip()


def driver_program(repository: Repository) -> str:
    """Return the program that the driver starts when git's PATH has no `norn`; empty if none is set."""
    text = driver(repository).removeprefix(NAMING_THE_MERGE).replace("%%", "%")
    inner = re.match(r'"\$\(command -v norn \|\| echo (.*?)\)" ', text)
    return next(iter(shlex.split(inner[1] if inner else text)), "")


def is_driver_outdated(repository: Repository) -> bool:
    """Tell whether the driver's command leaves out which project it is merging, as that of 0.1 does."""
    return not driver(repository).startswith(NAMING_THE_MERGE)


def attribute(file: Path, name: str) -> str:
    """Return a file's git attribute, such as `filter`; empty if it has no value."""
    value = run(file.parent, "check-attr", "-z", name, "--", file.name).split(b"\0")[2].decode()
    return "" if value in ("unspecified", "unset") else value


def register_driver(repository: Repository, root: Path) -> bool:
    """Name the merge driver in the clone's git config. Returns False if it was there already."""
    if (own := folder_name(repository, root)) in _uninstalled(repository):
        run(repository.root, "config", "--local", "--fixed-value", "--unset-all", _UNINSTALLED, own)
    wanted = f"{NAMING_THE_MERGE}{shell_command().replace('%', '%%')} {_DRIVER_ARGUMENTS}"
    if driver(repository) == wanted:
        return False
    run(repository.root, "config", "--local", "--replace-all", _DRIVER, wanted)
    return True


def remove_driver(repository: Repository, root: Path) -> list[str]:
    """Give the merge driver up for one project. It leaves the clone's git config with the last of them."""
    remove_results(repository)
    if not ask(repository.root, "config", "--local", _DRIVER):
        return []
    own, gone = folder_name(repository, root), _uninstalled(repository)
    if others := sorted(_project_folders(repository) - gone - {own}):
        if own not in gone:
            run(repository.root, "config", "--local", "--add", _UNINSTALLED, own)
        names = ", ".join("the top folder" if folder == "." else folder for folder in others)
        return [f"The merge driver stays, as Norn is also in {names}."]
    run(repository.root, "config", "--local", "--remove-section", _DRIVER.rpartition(".")[0])
    return ["Removed the merge driver from this clone's git config."]


def _uninstalled(repository: Repository) -> set[str]:
    listed = ask(repository.root, "config", "--local", "-z", "--get-all", _UNINSTALLED) or b""
    return set(os.fsdecode(listed).split("\0")[:-1])


def _project_folders(repository: Repository) -> set[str]:
    """Return the folder of each project, in any of the worktrees that share this git config."""
    trees = {repository.root, *filter(Repository.at, working_trees(repository.common_dir))}
    listing = ("--no-literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = b"".join(run(tree, *listing, ":(glob)**/.norn/memory.json") for tree in trees)
    return {_spelled(Path(name).parent.parent) for name in os.fsdecode(found).split("\0")[:-1]}


def shell_command() -> str:
    """Return how git's shell starts Norn: from its PATH, which outlasts a reinstall, or else from here."""
    program, *arguments = installed_program()
    if arguments:
        return shlex.join([program, *arguments])
    return f'"$(command -v norn || echo {shlex.quote(program)})"'


def folder_name(repository: Repository, root: Path) -> str:
    """Return a project's folder as seen from the repository's root: `.` or `./services/api`."""
    return _spelled(root.relative_to(repository.root))


def _spelled(folder: Path) -> str:
    return f"./{folder.as_posix()}" if folder.parts else "."
