"""Putting Norn into a client's settings, and taking it out again."""

import shutil
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from norn_tui import files
from norn_tui.clients import contents, pointer
from norn_tui.clients.approvals import lacks_main_trees_hooks
from norn_tui.clients.parts import Edit, OwnFile, Part, Place
from norn_tui.clients.permissions import permission
from norn_tui.clients.places import user_path
from norn_tui.clients.plugin import has_plugin
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.target import ClientTarget
from norn_tui.errors import NornError, RefusedError
from norn_tui.git import excluding
from norn_tui.git.layout import Repository

Outcome = Literal["added", "updated", "unchanged", "removed", "kept", "failed"]

_KEPT = "It differs from Norn's, so it is yours. For Norn's, delete it and connect again."
_TRACKED = "Git tracks this file, so Norn puts nothing of your own in it."


class SetupStep(NamedTuple):
    part: str
    path: Path
    outcome: Outcome
    note: str = ""


class ClientSetup(NamedTuple):
    client: str
    steps: list[SetupStep]
    notes: list[str]


def is_connected(target: ClientTarget) -> bool:
    with suppress(NornError, OSError):
        return bool(target.server_command(SettingsFile(target.server_file)))
    return False


def pointer_step(root: Path, *, add: bool, dry_run: bool) -> SetupStep:
    """Add or remove the lines in AGENTS.md that lead agents without Norn to the readable copy."""
    step = SetupStep("pointer", root / pointer.NAME, "added" if add else "removed")
    try:
        has_changed = (pointer.add if add else pointer.remove)(root, dry_run=dry_run)
    except (NornError, OSError) as error:
        return step._replace(outcome="kept" if add else "unchanged", note=str(error))
    return step if has_changed else step._replace(outcome="unchanged")


class Installer:
    """Each step stands alone: one that fails leaves its file as it was, and says what to do by hand."""

    def __init__(self, target: ClientTarget, repository: Repository | None, *, dry_run: bool) -> None:
        self._target = target
        self._repository = repository
        self._dry_run = dry_run

    def connect(self, *, hooks: bool, refresh_documents: bool, allow: bool) -> ClientSetup:
        """Add what is asked for. Hooks that are there already are brought up to date in any case."""
        target, client = self._target, self._target.client
        if not hooks and any(part.is_present() for part in contents.hooks(target)):
            hooks, refresh_documents = True, contents.refreshes_documents(target)
        hook_parts = contents.hooks(target, refresh_documents=refresh_documents) if hooks else []
        is_plugins = not target.root and has_plugin(client.name)
        own = [contents.server(target), *contents.skill(target), *hook_parts]
        parts = contents.plugins_wait(target) if is_plugins else own
        steps = [*map(self._add, parts), *map(self._add if allow else self._remove, permission(target))]
        steps = [step for step in steps if allow or step.part != "allow" or step.outcome != "unchanged"]
        has_changed = any(step.outcome in ("added", "updated") for step in steps)
        notes = {
            "Norn's plugin brings the server, the skill and the hooks.": is_plugins,
            "It has no hooks that Norn can use.": hooks and not hook_parts,
            "`norn` must be on the PATH; it is not now.": target.is_shared and not shutil.which("norn"),
            f"It has no settings per project, so it uses the memories of {target.root} everywhere.": (
                target.root and not target.is_shared
            ),
            f"In a worktree it runs the hooks of {target.in_main_tree().root}, so connect it there too.": (
                hook_parts and lacks_main_trees_hooks(target)
            ),
            client.next_step: has_changed,
        }
        return ClientSetup(client.name, steps, [note for note, applies in notes.items() if applies])

    def disconnect(self, spared: Container[Place]) -> ClientSetup:
        """Remove all of Norn, but for the parts that something else still needs."""
        parts = [part for part in contents.all_parts(self._target) if part.place not in spared]
        steps = [step for step in map(self._remove, parts) if step.outcome != "unchanged"]
        has_one = has_plugin(self._target.client.name, self._target.root)
        notes = ["Norn's plugin stays; the client's own command removes it."] if has_one else []
        return ClientSetup(self._target.client.name, steps, notes)

    def _add(self, part: Part) -> SetupStep:
        if isinstance(part, OwnFile):
            return self._attempt(part, lambda: self._write(part))
        if self._repository and self._is_local(part) and excluding.is_tracked(self._repository, part.path):
            return SetupStep(part.name, part.path, "kept", _TRACKED)
        return self._edit(part, part.add, "updated" if part.is_present() else "added")

    def _remove(self, part: Part) -> SetupStep:
        if isinstance(part, OwnFile):
            return self._attempt(part, lambda: self._delete(part))
        return self._edit(part, part.remove, "removed")

    def _write(self, file: OwnFile) -> Outcome:
        if (exists := file.path.exists()) and not file.is_outdated():
            return "unchanged" if files.read_text(file.path) == file.text else "kept"
        if not self._dry_run:
            file.path.parent.mkdir(parents=True, exist_ok=True)
            files.replace(file.path, file.text.encode())
        return "updated" if exists else "added"

    def _delete(self, file: OwnFile) -> Outcome:
        if not file.is_present():
            return "unchanged"
        if files.read_text(file.path) != file.text and not file.is_outdated():
            return "kept"
        if not self._dry_run:
            file.path.unlink()
            self._tidy(file.path.parents[:3])
        return "removed"

    def _edit(self, edit: Edit, change: Callable[[SettingsFile], None], outcome: Outcome) -> SetupStep:
        def apply() -> Outcome:
            if edit.is_custom(settings := SettingsFile(edit.path)):
                return "kept"
            change(settings)
            if settings.is_changed and not self._dry_run:
                settings.save()
                self._tidy(edit.path.parents[:2])
                if self._repository and self._is_local(edit):
                    excluding.exclude_while_present(self._repository, edit.path)
            return outcome if settings.is_changed else "unchanged"

        step = self._attempt(edit, apply)
        if step.outcome != "failed":
            return step
        change(snippet := SettingsFile(edit.path, blank=True))
        by_hand = f"Add this by hand:\n{snippet.text.strip()}" if snippet.text else "Take Norn out by hand."
        return step._replace(note=f"{step.note}\n{by_hand}")

    def _attempt(self, part: Part, work: Callable[[], Outcome]) -> SetupStep:
        folder = self._target.committed_under(part.path)
        try:
            if folder and not part.path.resolve().is_relative_to(folder):
                raise RefusedError("It is a link that leads out of the project.")
            outcome = work()
        except (NornError, OSError) as error:
            return SetupStep(part.name, part.path, "failed", str(error))
        return SetupStep(part.name, part.path, outcome, _KEPT if outcome == "kept" else "")

    def _is_local(self, part: Part) -> bool:
        return part.path == self._target.local_file

    def _tidy(self, folders: Sequence[Path]) -> None:
        """Remove folders left empty, up to the project's or the one that shows the client is installed."""
        with suppress(OSError):
            for folder in folders:
                if folder in (self._target.root, user_path(self._target.client.folder), Path.home()):
                    return
                folder.rmdir()
