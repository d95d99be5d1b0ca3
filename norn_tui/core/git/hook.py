"""The pre-commit step that exports and stages memories.

The clone's git config says which projects have asked for it, as hooks that git 2.54 and later run by
themselves. An older git needs a line in a hook file, which acts only where that config is. Norn writes the
line into a file of its own; if the file is someone else's, it prints the line.
"""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import files
from norn_tui.core.git.layout import Repository
from norn_tui.core.git.runner import ask, run, version
from norn_tui.core.git.setup import folder_name, shell_command

_HOOKS_IN_CONFIG = (2, 54)
_SHEBANG = b"#!/bin/sh\n"
_ANY_BLOCK = re.compile(rb"# Norn: share the memories of .*\n.*\n")
# Norn 0.2 gave a user's hook this name, and called it with these lines.
_RENAMED = "pre-commit.before-norn"
_CHAIN = f'next="$(dirname "$0")/{_RENAMED}"\nif [ -x "$next" ]; then exec "$next" "$@"; fi\n'.encode()


class HookState(NamedTuple):
    detail: str
    fix: str = ""  # Empty unless something is wrong.


class CommitHook:
    """One project's step. The methods that change it return what they did, in words."""

    def __init__(self, repository: Repository, root: Path) -> None:
        self._repository = repository
        self._folder = folder_name(repository, root)
        self._name = f"norn{self._folder.removeprefix('.')}"
        self._key = f"hook.{self._name}.event"
        folder = repository.root / os.fsdecode(self._git("rev-parse", "--git-path", "hooks")).strip()
        # Husky overwrites the folder that git calls, and runs the scripts beside it.
        self._is_husky = folder.parts[-2:] == (".husky", "_")
        self._called = (folder.parent if self._is_husky else folder) / "pre-commit"
        # The pre-commit framework runs this file first, before it hides the unstaged changes.
        is_framework = b"hook-impl" in _read(self._called)
        self._file = self._called.with_suffix(".legacy") if is_framework else self._called

    def install(self) -> list[str]:
        done = self._take_out(keep=self._block() if self._can_write() else b"")
        command = self._command(shell_command())
        if not self._is_asked() or self._setting(f"hook.{self._name}.command") != command:
            self._git("config", "--local", "--replace-all", f"hook.{self._name}.command", command)
            self._git("config", "--local", "--replace-all", self._key, "pre-commit")
            done.append("Set this clone's git config to export and stage memories with every commit.")
        if self._can_write() and not self._runs():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            script = (_read(self._file) or _SHEBANG).replace(self._block(), b"") + self._block()
            files.replace(self._file, script)
            self._file.chmod(0o755)
            done.append(f"Wrote the hook {self._file}.")
        return done if self._runs() else [*done, f"The step does not run yet. {self._instruction()}"]

    def renew(self) -> list[str]:
        """Install the step again, if this clone has asked for it: Norn may have moved."""
        is_in_own_hook = any(map(self._is_private, self._files_with_block()))
        return self.install() if is_in_own_hook or self._is_asked() else []

    def remove(self) -> list[str]:
        done = self._take_out()
        if self._is_asked():
            self._git("config", "--local", "--remove-section", f"hook.{self._name}")
            done.append("Removed the pre-commit step from this clone's git config.")
        return done

    def state(self) -> HookState:
        """Say whether the step runs, for `norn doctor`."""
        if older := [file for file in self._files_with_block() if self._key not in _text(file)]:
            fix = "Run `norn init --hooks` to replace them, or `norn init --no-hooks`."
            return HookState(f"{older[0]} has an older Norn's lines", fix)
        if not self._is_asked():
            return HookState("not installed (optional)")
        if self._runs():
            return HookState("installed")
        fix = "Run `norn init --hooks`." if self._can_write() else self._instruction()
        return HookState("no longer runs, so commits leave new memories out", fix)

    def _is_asked(self) -> bool:
        return bool(self._setting(self._key))

    def _runs(self) -> bool:
        if version() >= _HOOKS_IN_CONFIG:
            listed = ask(self._repository.root, "hook", "list", "pre-commit") or b""
            return self._name in os.fsdecode(listed).splitlines()
        scripts = [each for each in {self._called, self._file} if self._is_husky or os.access(each, os.X_OK)]
        if scripts and self._is_lefthook():
            scripts += filter(Path.is_file, self._repository.root.glob("*lefthook*.*"))
        lines = (line.lstrip() for script in scripts for line in _text(script).splitlines())
        return any(self._key in line and not line.startswith("#") for line in lines)

    def _instruction(self) -> str:
        if version() >= _HOOKS_IN_CONFIG:
            return f"Git's config turns it off: unset {shlex.quote(f'hook.{self._name}.enabled')}."
        if self._is_lefthook():
            entry = f"pre-commit:\n  commands:\n    {self._name}:\n      run: |\n        {self._line('norn')}"
            return f"Add this to lefthook.yml, or use git 2.54 or newer:\n{entry}"
        # As a script's last line, it would hide that the command before it failed.
        return f"Have {self._file} run this line first, or use git 2.54 or newer:\n{self._line('norn')}"

    def _is_lefthook(self) -> bool:
        return "lefthook" in _text(self._called)

    def _can_write(self) -> bool:
        """Tell whether a hook file is needed, and is this repository's alone, and absent or all Norn's."""
        place, repository = Path(os.path.realpath(self._file.parent)), self._repository
        return (
            version() < _HOOKS_IN_CONFIG
            and (place.is_relative_to(repository.root) or place.is_relative_to(repository.common_dir))
            and not self._file.is_symlink()
            and (not self._file.exists() or _is_all_norns(_read(self._file)))
        )

    def _take_out(self, keep: bytes = b"") -> list[str]:
        """Remove Norn's own lines from the hook files, and give a renamed hook its name back."""
        done = []
        for file in self._files_with_block():
            if file == self._file and keep and keep in _read(file):
                continue
            rest, renamed = self._pattern().sub(b"", _read(file)), file.with_name(_RENAMED)
            if rest == _SHEBANG + _CHAIN and os.path.lexists(renamed):
                renamed.replace(file)
            elif rest in (_SHEBANG, _SHEBANG + _CHAIN):
                file.unlink()
            else:
                files.replace(file, rest)
            done.append(f"Removed Norn's lines from {file}.")
        return done

    def _files_with_block(self) -> list[Path]:
        """Return the hook files with this project's lines. Hook managers move a hook to these names."""
        hooks = dict.fromkeys([self._called, self._repository.common_dir / "hooks" / "pre-commit"])
        places = [hook.with_suffix(suffix) for hook in hooks for suffix in ("", ".legacy", ".old")]
        return [file for file in places if not file.is_symlink() and self._pattern().search(_read(file))]

    def _is_private(self, file: Path) -> bool:
        return Path(os.path.realpath(file)).is_relative_to(self._repository.common_dir)

    def _block(self) -> bytes:
        # A hook outside git's own folder may be committed, so it gets no path of this machine.
        line = self._line(shell_command() if self._is_private(self._file) else "norn")
        return os.fsencode(f"{self._title()}\n{line}\n")

    def _pattern(self) -> re.Pattern[bytes]:
        return re.compile(re.escape(self._title().encode()) + rb"\r?\n.*\n")

    def _title(self) -> str:
        folder = ascii(shlex.quote(self._folder))[1:-1]
        return f"# Norn: share the memories of {folder} (undo with `norn init --no-hooks`)"

    def _line(self, norn: str) -> str:
        return f"git config --local {shlex.quote(self._key)} >/dev/null && {self._command(norn)}"

    def _command(self, norn: str) -> str:
        """Return the shell command. It never fails, even once Norn is gone."""
        folder = shlex.quote(self._folder)
        return f"test -f {folder}/.norn/memory.json && {norn} -C {folder} export --for-commit || true"

    def _setting(self, key: str) -> str:
        return os.fsdecode(ask(self._repository.root, "config", "--local", key) or b"").strip()

    def _git(self, *arguments: str) -> bytes:
        return run(self._repository.root, *arguments)


def _is_all_norns(script: bytes) -> bool:
    return script != _SHEBANG and _ANY_BLOCK.sub(b"", script) == _SHEBANG


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _text(file: Path) -> str:
    return os.fsdecode(_read(file))
