"""All that Norn puts among a client's files: the server, the skill, the hooks, a permission, the pointer."""

import json
import re
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from norn_tui.core import files, paths
from norn_tui.core.clients import pointer
from norn_tui.core.clients.hook_entries import SKIP_AFTER_TOOLS, HookEntries
from norn_tui.core.clients.places import user_path
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.clients.target import ClientTarget
from norn_tui.core.errors import NornError
from norn_tui.core.git.setup import installed_program

Change = Callable[[SettingsFile], None]

_PERMISSION_EVENT = "PermissionRequest"
_YOURS = "It differs from Norn's, so it is yours. For Norn's, delete it and connect again."
_SCRIPTS_COMMAND = '["norn", "hook"]'
_WRITTEN_COMMAND = (
    r'\["(?:norn|(?:/|\w:)[^"]*)"(?:, "-P", "-m", "norn_tui")?, "hook", "--client", "\w+"'
    r'(?:, "--refresh-documents")?\]'
)
# The SHA-256 of each whole file that an earlier release wrote: two skills and opencode's script.
_RELEASED = (
    "7565ad286ce5e45afa18fda8ca9b24ebf830c40f9e05d452006b5880ef0cdd76",
    "f2f683fc479757b8d1e20fa1850a3ac37956cb3b2ca4fdb7d9cd65ea18a25b42",
    "0bfce155ad9f2546383ab5b33e540233c890b296844bcf95cd1b438185623059",
)


class UsersOwnError(NornError):
    """The user has put something of their own in a part's place."""


class Part(NamedTuple):
    """Something of Norn's in one file, with the two changes that put it there and take it out."""

    name: str
    path: Path
    add: Change
    remove: Change
    keys: tuple[str, ...] = ()  # Where it is, in a file that holds such a part for each project.

    @property
    def place(self) -> tuple[object, ...]:
        """Return what is equal for the connections that share this part."""
        return self.name, self.path, self.keys

    def is_present(self) -> bool:
        return self._would_change(self.remove)

    def is_outdated(self) -> bool:
        return self.is_present() and self._would_change(self.add)

    def _would_change(self, change: Change) -> bool:
        with suppress(NornError, OSError, UnicodeError):
            change(settings := SettingsFile(self.path))
            return settings.is_changed
        return False


def all_of(target: ClientTarget) -> list[Part]:
    of_plugin = wait(target) if not target.root and target.has_plugin() else []
    return [server(target), *skill(target), *hooks(target), *permission(target), *of_plugin]


def server(target: ClientTarget) -> Part:
    def our_entry(settings: SettingsFile) -> dict[str, object]:
        if target.has_custom_server(settings):
            raise UsersOwnError(_YOURS)
        return target.present_entry(settings)

    def add(settings: SettingsFile) -> None:
        entry = target.server_entry(our_entry(settings))
        for part in wait(target):
            part.add(settings)
        settings.put(target.server_keys(settings), entry)

    def remove(settings: SettingsFile) -> None:
        if our_entry(settings):
            settings.remove(target.server_keys(settings))
            for part in wait(target):
                part.remove(settings)

    return Part("server", target.server_file, add, remove)


def wait(target: ClientTarget) -> list[Part]:
    """Return the setting that has a client's first turn wait for the server. A plugin cannot bring it."""
    if not target.client.wait:
        return []
    key, value = target.client.wait

    def add(settings: SettingsFile) -> None:
        settings.put_default(key, value, is_first=not (target.present_entry(settings) or target.has_plugin()))

    def remove(settings: SettingsFile) -> None:
        if settings.get(key) == value:
            settings.remove([key])

    return [Part("wait", target.server_file, add, remove)]


def skill(target: ClientTarget) -> list[Part]:
    if not target.client.skills:
        return []
    path = target.path(target.client.skills) / "norn" / "SKILL.md"
    return [_whole_file("skill", path, template("skill-template.md"))]


def hooks(target: ClientTarget, *, refresh_documents: bool = False) -> list[Part]:
    client = target.client
    if client.script:
        command = [*target.program(), "hook", "--client", client.name]
        command += ["--refresh-documents"] if refresh_documents else []
        text = template("opencode-plugin.js").replace(_SCRIPTS_COMMAND, json.dumps(command))
        return [_whole_file("hooks", target.path(client.script), text)]
    if not (client.hooks and target.hooks_file):
        return []
    own = commands = HookEntries(client, target.program(), refresh_documents=refresh_documents)
    # A call to the server fails aloud for a teammate who has none, so it goes only in the user's own files.
    with suppress(NornError, OSError, UnicodeError):
        may_serve = client.hooks.served_event and not refresh_documents
        if may_serve and not target.has_custom_server(SettingsFile(target.server_file)):
            own = commands._replace(server="norn")
    # Started in a subfolder, Claude Code reads only the local file. A command that is in both runs once.
    local = [_hooks_in(target.local_file, own)] if target.local_file else []
    return [_hooks_in(target.hooks_file, commands if target.root else own), *local]


def refreshes_documents(target: ClientTarget) -> bool:
    """Tell whether the hooks that are there now were installed with `--refresh-documents`."""
    present = (part for part in hooks(target) if part.is_present())
    return any("--refresh-documents" in SettingsFile(part.path).text for part in present)


def lacks_main_trees_hooks(target: ClientTarget) -> bool:
    """Tell whether a client that reads the main worktree's hooks would run none in this worktree."""
    if not target.client.hooks or target.client.hooks.read_from != "main worktree":
        return False
    return (main := target.in_main_tree()) != target and not any(part.is_present() for part in hooks(main))


def permission(target: ClientTarget) -> list[Part]:
    """Return what lets a client call Norn's tools without asking. It goes in a file that is not committed."""
    client = target.client
    if not (wanted := (client.project_permission if target.root else None) or client.permission):
        return []
    if wanted.kind == "file":
        return [_whole_file("allow", user_path(wanted.file), template(wanted.value))]
    if wanted.kind == "hook" and client.hooks:
        entries = HookEntries(client, installed_program())
        entry = entries.command_entry(wanted.value, "--allow")
        put = partial(entries.put, event=_PERMISSION_EVENT, entry=entry)
        take_out = partial(entries.remove, event=_PERMISSION_EVENT)
        return [Part("allow", user_path(client.hooks.file.of_user), put, take_out)]
    keys = tuple(str(target.main_top) if key == "{top}" else key for key in wanted.keys)
    ours = [wanted.value, *filter(None, [wanted.for_plugin])]

    def add(settings: SettingsFile) -> None:
        for item in ours if target.has_plugin() else ours[:1]:
            if item not in (listed := settings.listed(*keys)):
                settings.put([*keys, len(listed)], item)

    def remove(settings: SettingsFile) -> None:
        for index, item in reversed([*enumerate(settings.listed(*keys))]):
            if item in ours:
                settings.remove([*keys, index])

    return [Part("allow", target.local_file or user_path(wanted.file), add, remove, keys)]


def pointers(target: ClientTarget, clients: Container[str]) -> list[Part]:
    """Return the pointer in AGENTS.md, and one for each client or review bot in use that skips that file."""
    root, top = target.root, target.top
    assert root

    def add(file: SettingsFile) -> None:
        for_codex = "codex" in clients and file.path.name == pointer.NAME
        file.text = pointer.with_pointer(file.text, file.path, for_codex=for_codex)

    def remove(file: SettingsFile) -> None:
        file.text = pointer.without_pointer(file.text)

    places = [root / pointer.NAME]
    for client in CLIENTS.values():
        if client.name in clients or any((root / name).is_file() for name in client.pointer[1:]):
            places += [root / name for name in client.pointer[:1]]
    for name, (sign, *makers) in pointer.REVIEW_FILES.items():
        places += [top / name] if any(each in clients for each in makers) or (top / sign).exists() else []
    return [Part("pointer", place, add, remove) for place in places]


def template(name: str) -> str:
    return files.read_text(paths.template_dir() / name)


def _whole_file(name: str, path: Path, text: str) -> Part:
    def neutral(written: str) -> str:
        return re.sub(_WRITTEN_COMMAND, _SCRIPTS_COMMAND, written)

    def replace(file: SettingsFile, new: str) -> None:
        old = file.text.replace("\r\n", "\n").rstrip(" ")  # Git may have converted its line ends.
        is_released = sha256(neutral(old).encode(errors="replace")).hexdigest() in _RELEASED
        if old and neutral(old) != neutral(text) and not is_released:
            raise UsersOwnError(_YOURS)
        if old != new:
            file.text = new

    return Part(name, path, lambda file: replace(file, text), lambda file: replace(file, ""))


def _hooks_in(path: Path, entries: HookEntries) -> Part:
    table = entries.table
    events, skip = [*table.events, *filter(None, [table.served_event])], ["env", SKIP_AFTER_TOOLS]

    def put(settings: SettingsFile, wanted: dict[str, dict[str, object]]) -> None:
        was_served = entries.client.local_file and entries.find(settings, table.served_event)
        for event in events:
            if event in wanted:
                entries.put(settings, event, wanted[event])
            else:
                entries.remove(settings, event)
        if entries.client.local_file and table.served_event in wanted:
            settings.put(skip, "1")
        elif was_served:
            settings.remove(skip)

    return Part("hooks", path, lambda file: put(file, entries.by_event()), lambda file: put(file, {}))
