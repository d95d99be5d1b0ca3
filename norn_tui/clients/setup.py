"""Putting Norn into a client's settings, and taking it out again."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from norn_tui import files, paths
from norn_tui.clients.settings import SettingsFile
from norn_tui.clients.table import CLIENTS, Client, user_path
from norn_tui.clients.target import ClientTarget, our_hooks
from norn_tui.errors import NornError, RefusedError

Outcome = Literal["added", "updated", "unchanged", "removed", "kept", "failed"]

_KEPT = "It differs from Norn's, so it is yours. For Norn's, delete it and connect again."


class SetupStep(NamedTuple):
    part: str
    path: Path
    outcome: Outcome
    note: str = ""


class ClientSetup(NamedTuple):
    client: str
    steps: list[SetupStep]
    notes: list[str]


def installed() -> list[Client]:
    return [
        each for each in CLIENTS.values() if shutil.which(each.program) or user_path(each.folder).is_dir()
    ]


def is_connected(target: ClientTarget) -> bool:
    with suppress(NornError, OSError):
        return bool(target.server_command(SettingsFile(target.server_file)))
    return False


class Installer:
    """Each step stands alone: one that fails leaves its file as it was, and says what to do by hand."""

    def __init__(self, target: ClientTarget, *, dry_run: bool) -> None:
        self._target = target
        self._dry_run = dry_run

    def connect(self, *, hooks: bool, refresh_documents: bool) -> ClientSetup:
        target, client = self._target, self._target.client
        steps = [self._edit("server", target.server_file, self._add_server)]
        if target.skill_file:
            steps.append(self._attempt("skill", target.skill_file, self._add_skill))
        if hooks and target.hooks_file:
            add = partial(self._add_hooks, refresh_documents=refresh_documents)
            steps.append(self._edit("hooks", target.hooks_file, add))
        notes = {
            "It has no hooks that Norn can use.": hooks and not client.hooks,
            "`norn` must be on the PATH; it is not now.": target.is_shared and not shutil.which("norn"),
            f"It has no settings per project, so it uses the memories of {target.root} everywhere.": (
                target.root and not target.is_shared
            ),
            client.next_step: any(step.outcome in ("added", "updated") for step in steps),
        }
        return ClientSetup(client.name, steps, [note for note, applies in notes.items() if applies])

    def disconnect(self, *, keep_skill: bool) -> ClientSetup:
        target = self._target
        steps = [self._edit("server", target.server_file, self._remove_server)]
        if target.skill_file and target.skill_file.is_file() and not keep_skill:
            steps.append(self._attempt("skill", target.skill_file, self._remove_skill))
        if target.hooks_file:
            steps.append(self._edit("hooks", target.hooks_file, self._remove_hooks))
        return ClientSetup(target.client.name, [step for step in steps if step.outcome != "unchanged"], [])

    def _add_server(self, settings: SettingsFile) -> Outcome:
        if self._target.has_custom_server(settings):
            return "kept"
        keys = self._target.server_keys(settings)
        outcome: Outcome = "added" if settings.get(*keys) is None else "updated"
        settings.put(keys, self._target.server_entry(settings))
        return outcome

    def _remove_server(self, settings: SettingsFile) -> Outcome:
        target = self._target
        if target.has_custom_server(settings):
            return "kept"
        command = target.server_command(settings)
        is_another_projects = target.root and not target.is_shared and str(target.root) not in command
        if not is_another_projects:
            settings.remove(target.server_keys(settings))
        return "removed"

    def _add_hooks(self, settings: SettingsFile, *, refresh_documents: bool) -> Outcome:
        client = self._target.client
        outcome: Outcome = "added"
        assert client.hooks
        if client.name == "cursor" and settings.get("version") is None:
            settings.put(["version"], 1)
        for event, tools in client.hooks.events.items():
            command = self._target.hook_command(tools, refresh_documents=refresh_documents)
            # Only the command counts: the user may have tuned the time-out or the tools.
            if command not in our_hooks(settings, event).values():
                if self._remove_event(settings, event):
                    outcome = "updated"
                entry = self._target.hook_entry(tools, command)
                settings.put(["hooks", event, len(settings.listed("hooks", event))], entry)
        return outcome

    def _remove_hooks(self, settings: SettingsFile) -> Outcome:
        assert self._target.client.hooks
        for event in self._target.client.hooks.events:
            self._remove_event(settings, event)
        if settings.is_changed and settings.get() == {"version": 1}:
            settings.remove(["version"])
        return "removed"

    def _remove_event(self, settings: SettingsFile, event: str) -> bool:
        found = our_hooks(settings, event)
        for keys in reversed(found):
            settings.remove(keys)
        return bool(found)

    def _add_skill(self, path: Path) -> Outcome:
        if path.exists():
            return "unchanged" if files.read_text(path) == _skill() else "kept"
        if not self._dry_run:
            path.parent.mkdir(parents=True, exist_ok=True)
            files.replace(path, _skill().encode())
        return "added"

    def _remove_skill(self, path: Path) -> Outcome:
        if files.read_text(path) != _skill():
            return "kept"
        if not self._dry_run:
            path.unlink()
            self._tidy(path.parents[:3])
        return "removed"

    def _edit(self, part: str, path: Path, change: Callable[[SettingsFile], Outcome]) -> SetupStep:
        def apply(path: Path) -> Outcome:
            outcome = change(settings := SettingsFile(path))
            if settings.is_changed and not self._dry_run:
                settings.save()
                self._tidy(path.parents[:1])
            return outcome if settings.is_changed or outcome == "kept" else "unchanged"

        step = self._attempt(part, path, apply)
        if step.outcome != "failed":
            return step
        change(snippet := SettingsFile(path, blank=True))
        by_hand = f"Add this by hand:\n{snippet.text.strip()}" if snippet.text else "Take Norn out by hand."
        return step._replace(note=f"{step.note}\n{by_hand}")

    def _attempt(self, part: str, path: Path, work: Callable[[Path], Outcome]) -> SetupStep:
        root = self._target.root
        try:
            if root and self._target.is_shared and not path.resolve().is_relative_to(root):
                raise RefusedError("It is a link that leads out of the project.")
            outcome = work(path)
        except (NornError, OSError) as error:
            return SetupStep(part, path, "failed", str(error))
        return SetupStep(part, path, outcome, _KEPT if outcome == "kept" else "")

    def _tidy(self, folders: Sequence[Path]) -> None:
        """Remove folders left empty, but never the one by which a client is known to be installed."""
        with suppress(OSError):
            for folder in folders:
                if folder != user_path(self._target.client.folder):
                    folder.rmdir()


def _skill() -> str:
    return files.read_text(paths.template_dir() / "skill-template.md")
