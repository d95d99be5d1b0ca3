"""Sharing: writing this checkout's changes to memory.json."""

import os
from collections.abc import Sequence
from pathlib import Path

import orjson

from norn_tui.core.errors import NotFoundError
from norn_tui.core.git import attributes
from norn_tui.core.git.ignoring import ignored
from norn_tui.core.git.runner import noting_failure
from norn_tui.core.git.tracked_file import TrackedFile
from norn_tui.core.model.change import Change
from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Memory, matching, resolve
from norn_tui.core.model.record import Record, is_live
from norn_tui.core.screening import secrets
from norn_tui.core.store import readable
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.export import LeftOut, Picker, export_changes, left_out, note_export
from norn_tui.core.store.view import Entry
from norn_tui.features.memories.lookup import find_entry
from norn_tui.features.memories.owners import by_owner, everywhere, in_owner, owner_of
from norn_tui.features.memories.trust import change_as_shown, confirm_shown, decline_risks, memory_of
from norn_tui.session import Session


def export(
    session: Session, prefixes: Sequence[str], *, shown: Sequence[Memory] = (), without: Sequence[str] = ()
) -> list[Difference]:
    """Export in each of the repository's projects: all its changes, or those of its own that are named."""
    named, held = by_owner(session, prefixes, owner_of), by_owner(session, without, owner_of)
    seen = by_owner(session, shown, lambda _, memory: owner_of(session, memory.id))

    def export_own(each: Session) -> list[Difference]:
        own, kept_back = named.get(each.folder, []), held.get(each.folder, [])
        is_above_all = each.has_neighbours and not (each.stores.file.exists or each.stores.own_changes())
        if own or not (prefixes or is_above_all):
            return export_here(each, own, shown=seen.get(each.folder, []), without=kept_back)
        if kept_back and not each.actor.agent:
            hold(each, [*unshared_ids(each, kept_back)])
        return []

    if not prefixes:
        return everywhere(session, export_own)
    return [change for folder in named | held for change in session.run_at(folder, export_own)]


def export_here(
    session: Session,
    prefixes: Sequence[str],
    *,
    shown: Sequence[Memory] = (),
    without: Sequence[str] = (),
    takes: Picker = lambda *_: True,
) -> list[Difference]:
    """Write the unshared changes that are not left out, or just these, to the file.

    The `shown` memories are confirmed first, and the changes in `without` are held.
    """
    stores, project, agent = session.stores, session.require_project(), session.actor.agent
    chosen, kept_back = unshared_ids(session, prefixes), unshared_ids(session, without)
    if kept_back and not agent:
        hold(session, [*kept_back])
    confirm_shown(session, shown)
    # Only a person overrides a hold.
    named = chosen - {each.id for each in not_exported(session) if each.is_held} if agent else chosen

    def is_wanted(change: Change, theirs: Record | None) -> bool:
        return (change.id in chosen or not prefixes) and change.id not in kept_back and takes(change, theirs)

    written = export_changes(stores, project, is_wanted, named)
    session.has_committed = True
    if written:
        session.last_batch = note_export(stores, written, agent)
    return [change_as_shown(session, change) for change in written]


def not_exported(session: Session, *, is_automatic: bool = False) -> list[LeftOut]:
    """Return the unshared changes that an export leaves out, each with the reason."""
    return left_out(session.stores, session.project, is_automatic=is_automatic) if session.project else []


def waiting_to_share(session: Session, prefixes: Sequence[str]) -> list[Memory]:
    """Return the unconfirmed memories that an export, of all changes or of these, would write."""
    return in_owner(_waiting_here)(session, prefixes) if prefixes else everywhere(session, _waiting_here, ())


def _waiting_here(session: Session, prefixes: Sequence[str]) -> list[Memory]:
    entries = session.visible(session.view.entries(session.view.waiting_rows()))
    ours = [entry for entry in entries if entry.unshared == "here"]
    if prefixes:
        chosen = unshared_ids(session, prefixes)
        return [memory_of(session, entry) for entry in ours if entry.file_id in chosen]
    left = {each.id for each in not_exported(session)} if ours else ()
    return [memory_of(session, entry) for entry in ours if (entry.origin or entry.id) not in left]


def still_in_files(session: Session, ids: Sequence[str]) -> list[Path]:
    """Return the working trees whose memory.json has one of these memories, given by whole ids."""
    project = session.project
    if project is None:
        return []
    found = [project.root] if any(map(is_live, session.view.in_file(ids).values())) else []
    with noting_failure(session.notices):
        if project.repository:
            texts = {orjson.dumps(each.record["content"]).decode() for each in session.view.by_ids(ids)}
            trees = TrackedFile(project.repository, project.file).worktrees_with(texts)
            found += [tree for tree in trees if tree != project.repository.root]
    return found


def export_for_commit(session: Session) -> list[Difference]:
    """Export and stage for the pre-commit hook, unless this commit should hold only what it does."""
    project = session.project
    if not (project and project.repository and project.branch and project.file.exists()):
        return []
    # `git commit PATH` works on a temporary index; what is staged there, the next commit would revert.
    is_partial = Path(os.environ.get("GIT_INDEX_FILE", "")).name.startswith("next-index")
    if is_partial or project.repository.is_mid_operation():
        return []
    written = export_changes(session.stores, project, is_automatic=True)
    session.has_committed = True
    if session.read(lambda: _file_holds_an_export(session)):
        TrackedFile(project.repository, project.file).stage()
        page = [readable.beside(project.file)]
        typed = session.read(
            lambda: readable.read(project.file, lambda: session.view.in_file().values())
        ).typed
        if secrets.find_secret(list(typed)):
            session.notices.append(f"{readable.NAME} is not staged: a proposal there holds a secret.")
            page.clear()
        for file in (*page, project.file.with_name(attributes.NAME)):
            if file.is_file() and not ignored(project.repository, [file]):
                TrackedFile(project.repository, file).stage()
    return [change_as_shown(session, change) for change in written]


def unshared(session: Session) -> list[Difference]:
    """Return this checkout's changes as an export would write them, with those that it leaves out."""
    changes = session.stores.own_changes()
    in_file = session.view.in_file(change.id for change in changes)
    records = (record for change in changes for record in change.over(in_file.get(change.id)))
    return [Difference(in_file.get(record["id"]), record) for record in records]


def unshared_ids(session: Session, prefixes: Sequence[str]) -> set[str]:
    """Return the ids of the unshared changes that these name, and of those that belong with them."""
    if not prefixes:
        return set()
    waiting = [difference.id for difference in unshared(session)]
    entries = [each for each in session.view.entries(session.view.unshared_rows()) if each.unshared == "here"]
    known = dict.fromkeys(waiting) | {entry.id: entry for entry in entries}
    ids: set[str] = set()
    for prefix in prefixes:
        if prefix not in known and not matching(prefix, known):
            scope = find_entry(session, prefix).scope
            raise NotFoundError(
                f"The {scope} memory {prefix} has no unshared change in this checkout.",
                "`norn status` lists those that do.",
            )
        ids.add(key := prefix if prefix in known else resolve(prefix, known))
        if entry := known[key]:  # A replacement is one change to two memories.
            ids.add(entry.origin or key)
            ids.update(old for old in entry.record.get("replaces", ()) if not known.get(old))
    return ids


@in_owner
def hold(session: Session, ids: Sequence[str]) -> None:
    """Keep these changes out of exports, as a person has decided. Their risky texts count as declined."""
    with session.write("hold") as batch:
        held = {doubt.id for doubt in session.stores.doubts(Kind.HELD)}
        for change in session.stores.own_changes(ids):
            entry = session.stores.team_entry(change.id) or Entry(change.record, "team")
            decline_risks(batch, entry)
            if change.id not in held:
                batch.add_doubt(entry, Kind.HELD, "you left it out of an export")


def _file_holds_an_export(session: Session) -> bool:
    changes = session.journal.exported()
    in_file = session.view.in_file(change.id for change in changes)
    return any(change.is_exported_as(in_file.get(change.id)) for change in changes)
