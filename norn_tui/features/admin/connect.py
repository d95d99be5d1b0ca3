"""Putting Norn into coding clients' settings, and taking it out again."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from norn_tui.core import paths
from norn_tui.core.clients import parts
from norn_tui.core.clients.parts import Part, UsersOwnError
from norn_tui.core.clients.places import user_path
from norn_tui.core.clients.settings import SettingsFile
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.clients.target import ClientTarget
from norn_tui.core.errors import InputError, NornError
from norn_tui.core.git import ignoring, setup
from norn_tui.core.git.hook import CommitHook
from norn_tui.core.model.memory import choose
from norn_tui.core.store import readable
from norn_tui.features.sharing.projects import other_projects
from norn_tui.session import Session

_NO_PROJECT = (
    "It has no settings per project, so it gets only your global memories unless it starts Norn in one. "
    "To give it one project's everywhere, set NORN_PROJECT in the `env` of its `norn` entry."
)


class SetupStep(NamedTuple):
    part: str
    path: Path
    outcome: Literal["added", "updated", "unchanged", "removed", "kept", "failed"]
    note: str = ""


class ClientSetup(NamedTuple):
    client: str
    steps: list[SetupStep]
    notes: list[str]


def connect(
    session: Session,
    clients: Sequence[str] = (),
    *,
    user: bool = False,
    hooks: bool = False,
    refresh_documents: bool = False,
    allow: bool = True,
    dry_run: bool = False,
) -> list[ClientSetup]:
    """Set up these clients, or all that are installed: for this project, or with `user` for all."""
    if not (names := clients or [name for name, client in CLIENTS.items() if client.is_installed()]):
        raise InputError("No coding client was found.", "Name one, as in `norn connect claude-code`.")
    targets = _targets(session, names, user)
    installers = [_Installer(session, target, dry_run) for target in targets]
    setups = [each.connect(hooks=hooks, refresh=refresh_documents, allow=allow) for each in installers]
    last = next((each for each in installers[::-1] if each.target.root), None)
    if last and readable.is_kept(session.require_project().file):
        steps = map(last.add, parts.pointers(last.target, [target.client.name for target in targets]))
        # The clients work without a pointer.
        setups[-1].steps.extend(s._replace(outcome="kept") if s.outcome == "failed" else s for s in steps)
    return setups


def disconnect(
    session: Session, clients: Sequence[str] = (), *, user: bool = False, dry_run: bool = False
) -> list[ClientSetup]:
    """Undo `connect`, for these clients or for all. What several share stays until the last has gone."""
    # The connected come first, so that a skill is listed under a client that used it.
    found = _targets(session, clients or [*CLIENTS], user)
    found.sort(key=ClientTarget.is_connected, reverse=True)
    leaving = [target for target in found if target.root or user or clients]
    staying = _staying(session, leaving)
    spared = {part.place for other in staying for part in parts.all_of(other)}
    setups: list[ClientSetup] = []
    for target in leaving:
        own = [part for part in parts.all_of(target) if part.place not in spared]
        spared |= {part.place for part in own}
        if target.root and all(other.root != target.root for other in staying) and not setups:
            present = filter(parts.Part.is_present, parts.pointers(target, CLIENTS))
            used = {part.place for each in staying if each.root for part in parts.pointers(each, CLIENTS)}
            own += [part for part in present if part.place not in used]
        steps = map(_Installer(session, target, dry_run).remove, own)
        notes = ["Norn's plugin stays; the client's own command removes it."] if target.has_plugin() else []
        setups.append(ClientSetup(target.client.name, [s for s in steps if s.outcome != "unchanged"], notes))
    for name in (target.client.name for target in found if target not in leaving and target.is_connected()):
        note = f"It has no settings per project, so it stays connected until `norn disconnect {name}`."
        setups.append(ClientSetup(name, [], [note]))
    return [setup for setup in setups if setup.steps or setup.notes]


def all_targets(session: Session) -> list[ClientTarget]:
    """Return every place where Norn may be set up, for this project or for the user."""
    in_project = _targets(session, [*CLIENTS], user=False) if session.project else []
    return [target for target in in_project if target.root] + _targets(session, [*CLIENTS], user=True)


def _targets(session: Session, names: Sequence[str], user: bool) -> list[ClientTarget]:
    clients = [CLIENTS[choose("client", name, tuple(CLIENTS))] for name in dict.fromkeys(names)]
    root = None if user or session.project is None else session.project.root
    if not user and root is None and any(client.servers.in_project for client in clients):
        raise InputError(f"{session.start} is not in a project.", "Go to one, or pass --user.")
    key = session.settings.api_key_env
    return [ClientTarget(client, root if client.servers.in_project else None, key) for client in clients]


def _staying(session: Session, leaving: list[ClientTarget]) -> list[ClientTarget]:
    """Return the connections that remain: of other clients, of the user, and of other projects or trees."""
    roots = [known.root for known in other_projects(session) if known.exists]
    per_project = [target for target in leaving if target.client.servers.in_project]
    elsewhere = [target._replace(root=root) for root in roots for target in per_project]
    elsewhere += [target.in_main_tree() for target in per_project]
    files = {target.server_file for target in leaving}
    others = (other for other in all_targets(session) + elsewhere if other.server_file not in files)
    return [other for other in others if other.is_connected() or (not other.root and other.has_plugin())]


class _Installer:
    """Changes one target's files. A step that fails leaves its file as it was, and the others go on."""

    def __init__(self, session: Session, target: ClientTarget, dry_run: bool) -> None:
        self.target, self._dry_run = target, dry_run
        self._repository = session.project.repository if session.project else None

    def connect(self, *, hooks: bool, refresh: bool, allow: bool) -> ClientSetup:
        """Add what is asked for. Hooks that are there already are brought up to date in any case."""
        target, client = self.target, self.target.client
        if not (hooks or refresh) and any(part.is_present() for part in parts.hooks(target)):
            hooks, refresh = True, parts.refreshes_documents(target)
        hook_parts = parts.hooks(target, refresh_documents=refresh) if hooks or refresh else []
        by_plugin = not target.root and target.has_plugin()
        own = parts.wait(target) if by_plugin else [parts.server(target), *parts.skill(target), *hook_parts]
        steps = [*map(self.add, own)]
        allowing = map(self.add if allow else self.remove, parts.permission(target))
        steps += [step for step in allowing if allow or step.outcome != "unchanged"]
        notes = {
            "Norn's plugin brings the server, the skill and the hooks.": by_plugin,
            "It has no hooks that Norn can use.": (hooks or refresh) and not hook_parts,
            "`norn` must be on the PATH; it is not now.": target.root and not shutil.which("norn"),
            _NO_PROJECT: not client.servers.in_project,
            f"In a worktree it runs the hooks of {target.in_main_tree().root}, so connect it there too.": (
                hook_parts and parts.lacks_main_trees_hooks(target)
            ),
            client.next_step: any(step.outcome in ("added", "updated") for step in steps),
        }
        return ClientSetup(client.name, steps, [note for note, applies in notes.items() if applies])

    def add(self, part: Part) -> SetupStep:
        is_local = part.path == self.target.local_file
        if is_local and self._repository and ignoring.is_tracked(self._repository, part.path):
            note = "Git tracks this file, so Norn puts nothing of your own in it."
            return SetupStep(part.name, part.path, "kept", note)
        step = SetupStep(part.name, part.path, "updated" if part.is_present() else "added")
        return self._apply(part.add, step)

    def remove(self, part: Part) -> SetupStep:
        return self._apply(part.remove, SetupStep(part.name, part.path, "removed"))

    def _apply(self, change: parts.Change, step: SetupStep) -> SetupStep:
        """Make a change, and return `step` if it changed the file; else a step that says why not."""
        try:
            self._require_no_way_out(step.path)
            change(file := SettingsFile(step.path))
            if file.is_changed and not self._dry_run:
                file.save()
                self._remove_empty_folders(step.path)
            if self._repository and step.path == self.target.local_file and not self._dry_run:
                ignoring.exclude_while_present(self._repository, step.path)
        except UsersOwnError as error:
            return step._replace(outcome="kept", note=str(error))
        except (NornError, OSError, UnicodeError) as error:
            change(snippet := SettingsFile(step.path, blank=True))
            text = snippet.text.strip()
            by_hand = f"Add this by hand:\n{text}" if text else "Take Norn out by hand."
            return step._replace(outcome="failed", note=f"{error}\n{by_hand}")
        return step if file.is_changed else step._replace(outcome="unchanged")

    def _require_no_way_out(self, path: Path) -> None:
        """Refuse a link in a repository, which someone else made, to anything but a like file in it."""
        folders = (self.target.root, self.target.top) if self.target.root else ()
        folder = next((each for each in folders if each != Path.home() and path.is_relative_to(each)), None)
        if folder and (real := path.resolve()) != path:
            is_inside = real.is_relative_to(folder) and ".git" not in real.relative_to(folder).parts
            if not is_inside or not real.suffix.lower().startswith(path.suffix):
                raise InputError("It is a link that leads out of the project, or to another kind of file.")

    def _remove_empty_folders(self, path: Path) -> None:
        """Remove empty folders, up to the project's or the one that shows the client is installed."""
        with suppress(OSError):
            for folder in path.parents[:3]:
                if folder in (self.target.root, user_path(self.target.client.folder), Path.home()):
                    return
                folder.rmdir()


class Uninstalled(NamedTuple):
    done: list[str]  # Each change to git's settings and hooks, in words.
    clients: list[ClientSetup]
    for_every_project: list[str]  # The clients that stay connected in the user's own settings.
    kept: dict[str, Path]  # Where each kind of data is.

    def to_json(self) -> dict[str, Any]:
        rest = {"stillConnected": self.for_every_project, "kept": self.kept}
        return {"done": self.done, "clients": self.clients, **rest}


def uninstall(session: Session, *, user: bool) -> Uninstalled:
    """Remove the merge driver, the commit hook and the project's connections; with `user`, the user's too."""
    project = session.project
    if not (project or user):
        raise InputError(f"{session.start} is not in a project.", "Go to one, or pass --user.")
    of_user = disconnect(session, (), user=True, dry_run=not user)
    done, clients, kept = [], [], {}
    if project:
        if project.repository:
            done += CommitHook(project.repository, project.root).remove()
            done += setup.remove_driver(project.repository, project.root)
        clients += disconnect(session, ())
        kept = {"team": project.file.parent, "journal": session.journal.folder}
    clients, staying = (clients + of_user, []) if user else (clients, [each.client for each in of_user])
    kept |= {"data": paths.data_dir(), "cache": paths.cache_dir(), "settings": paths.config_file()}
    return Uninstalled(done, clients, staying, {what: path for what, path in kept.items() if path.exists()})
