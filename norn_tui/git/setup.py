"""Registering the merge driver and the pre-commit hook. Neither may get in git's way once Norn is gone."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from norn_tui import files
from norn_tui.git.layout import Repository, working_trees
from norn_tui.git.merging import NAMING_THE_MERGE, remove_results
from norn_tui.git.runner import run

_DRIVER = "merge.norn.driver"
# The projects that have given the driver up. Their files stay, so nothing else tells them from the others.
_UNINSTALLED = "merge.norn.uninstalled"
# A driver that fails leaves only our side, without markers; the text merge then supplies them.
_DRIVER_ARGUMENTS = "merge-driver %O %A %B || git merge-file -L ours -L base -L theirs %A %O %B"
_SHEBANG = b"#!/bin/sh\n"
_SHELL_SCRIPT = re.compile(rb"#!.*\b(?:ba|da|z|k)?sh\b.*\n")
_EARLIER_HOOK = "pre-commit.before-norn"
_CHAIN = f'next="$(dirname "$0")/{_EARLIER_HOOK}"\nif [ -x "$next" ]; then exec "$next" "$@"; fi\n'.encode()


def installed_program() -> list[str]:
    """Return the command that starts this Norn whatever the PATH: desktop programs have a short one."""
    script = shutil.which("norn", path=Path(sys.executable).parent) or shutil.which("norn")
    program = Path(script or sys.executable).absolute().as_posix()
    return [program] if script else [program, "-P", "-m", "norn_tui"]


def driver(repository: Repository) -> str:
    return os.fsdecode(run(repository.root, "config", _DRIVER, check=False)).strip()


def driver_program(repository: Repository) -> str:
    """Return the program that the driver starts when git's PATH has no `norn`; empty if none is set."""
    text = driver(repository).removeprefix(NAMING_THE_MERGE).replace("%%", "%")
    inner = re.match(r'"\$\(command -v norn \|\| echo (.*?)\)" ', text)
    return next(iter(shlex.split(inner[1] if inner else text)), "")


def is_driver_outdated(repository: Repository) -> bool:
    """Tell whether the driver's command leaves out which project it is merging, as that of 0.1 does."""
    return not driver(repository).startswith(NAMING_THE_MERGE)


def register_driver(repository: Repository, root: Path) -> bool:
    """Name the merge driver in the clone's git config. Returns False if it was there already."""
    _unmark_uninstalled(repository, root)
    wanted = f"{NAMING_THE_MERGE}{_shell_command().replace('%', '%%')} {_DRIVER_ARGUMENTS}"
    if driver(repository) == wanted:
        return False
    run(repository.root, "config", "--local", "--replace-all", _DRIVER, wanted)
    return True


def remove_driver(repository: Repository, root: Path) -> list[str]:
    """Give the merge driver up for one project. It leaves the clone's git config with the last of them."""
    remove_results(repository)
    if not run(repository.root, "config", "--local", _DRIVER, check=False):
        return []
    own, gone = _relative(repository, root), _uninstalled(repository)
    if others := sorted(_project_folders(repository) - gone - {own}):
        if own not in gone:
            run(repository.root, "config", "--local", "--add", _UNINSTALLED, own)
        names = ", ".join("the top folder" if folder == "." else folder for folder in others)
        return [f"The merge driver stays, as Norn is also in {names}."]
    run(repository.root, "config", "--local", "--remove-section", _DRIVER.rpartition(".")[0])
    return ["Removed the merge driver from this clone's git config."]


def has_hook(repository: Repository, root: Path) -> bool:
    hook = _hook_file(repository)
    return hook.is_file() and _block_pattern(repository, root).search(hook.read_bytes()) is not None


def install_hook(repository: Repository, root: Path) -> list[str]:
    """Put our lines at the top of a shell hook. Any other hook is renamed, and called after them."""
    if has_hook(repository, root):
        return []
    hook = _hook_file(repository)
    hook.parent.mkdir(parents=True, exist_ok=True)
    script = hook.read_bytes() if hook.exists() else _SHEBANG
    first_line = _SHELL_SCRIPT.match(script)
    is_husky = hook.parent.name == ".husky"
    if (
        hook.exists()
        and not is_husky
        and (hook.is_symlink() or not first_line or not os.access(hook, os.X_OK))
    ):
        hook.rename(hook.with_name(_EARLIER_HOOK))
        script, first_line = _SHEBANG + _CHAIN, _SHELL_SCRIPT.match(_SHEBANG)
    top = first_line.end() if first_line else 0
    files.replace(hook, script[:top] + _block(repository, root, hook) + script[top:], 0o777)
    return [f"Added a step to {hook} that exports and stages memories."]


def renew_hook(repository: Repository, root: Path) -> None:
    """Bring our lines up to date, in a hook that only this clone has."""
    hook = _hook_file(repository)
    if hook.is_file() and not hook.is_symlink() and hook.resolve().is_relative_to(repository.common_dir):
        old, block = hook.read_bytes(), _block(repository, root, hook)
        if (new := _block_pattern(repository, root).sub(lambda _: block, old)) != old:
            files.replace(hook, new)


def remove_hook(repository: Repository, root: Path) -> list[str]:
    if not has_hook(repository, root):
        return []
    hook = _hook_file(repository)
    script = _block_pattern(repository, root).sub(b"", hook.read_bytes())
    if script == _SHEBANG + _CHAIN and hook.with_name(_EARLIER_HOOK).exists():
        hook.with_name(_EARLIER_HOOK).replace(hook)
    elif script == _SHEBANG:
        hook.unlink()
    else:
        files.replace(hook, script)
    return [f"Removed Norn's step from {hook}."]


def _uninstalled(repository: Repository) -> set[str]:
    listed = run(repository.root, "config", "--local", "-z", "--get-all", _UNINSTALLED, check=False)
    return set(os.fsdecode(listed).split("\0")[:-1])


def _unmark_uninstalled(repository: Repository, root: Path) -> None:
    if (own := _relative(repository, root)) in _uninstalled(repository):
        run(repository.root, "config", "--local", "--fixed-value", "--unset-all", _UNINSTALLED, own)


def _project_folders(repository: Repository) -> set[str]:
    """Return the folder of each project, in any of the worktrees that share this git config."""
    trees = {repository.root, *filter(Repository.at, working_trees(repository.common_dir))}
    listing = ("--no-literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = b"".join(run(tree, *listing, ":(glob)**/.norn/memory.json", check=False) for tree in trees)
    return {_spelled(Path(name).parent.parent) for name in os.fsdecode(found).split("\0")[:-1]}


def _shell_command() -> str:
    """Return how git's shell starts Norn: from its PATH, which outlasts a reinstall, or else from here."""
    program, *arguments = installed_program()
    return (
        shlex.join([program, *arguments])
        if arguments
        else f'"$(command -v norn || echo {shlex.quote(program)})"'
    )


def _hook_file(repository: Repository) -> Path:
    root = repository.root
    folder = root / os.fsdecode(run(root, "rev-parse", "--git-path", "hooks")).strip()
    # Husky overwrites the folder that git calls, and runs the scripts beside it.
    return (folder.parent if folder.parts[-2:] == (".husky", "_") else folder) / "pre-commit"


def _block(repository: Repository, root: Path, hook: Path) -> bytes:
    # A hook outside git's own folder may be committed, so it gets no path of this machine.
    norn = _shell_command() if hook.resolve().is_relative_to(repository.common_dir) else "norn"
    folder = _folder(repository, root)
    found = f"[ -f {folder}/.norn/memory.json ] && command -v {norn.partition(' -P -m ')[0]} >/dev/null 2>&1"
    step = f"if {found}; then {norn} -C {folder} export --for-commit || true; fi"
    return os.fsencode(f"{_title(repository, root)}\n{step}\n")


def _block_pattern(repository: Repository, root: Path) -> re.Pattern[bytes]:
    return re.compile(re.escape(os.fsencode(_title(repository, root))) + rb"\r?\n.*\n")


def _title(repository: Repository, root: Path) -> str:
    folder = ascii(_folder(repository, root))[1:-1]
    return f"# Norn: share the memories of {folder} (undo with `norn init --no-hooks`)"


def _folder(repository: Repository, root: Path) -> str:
    return shlex.quote(_relative(repository, root))


def _relative(repository: Repository, root: Path) -> str:
    return _spelled(root.relative_to(repository.root))


def _spelled(folder: Path) -> str:
    return f"./{folder.as_posix()}" if folder.parts else "."
