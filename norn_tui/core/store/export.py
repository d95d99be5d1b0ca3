"""Writing unshared changes to memory.json. `left_out` is the one rule for what an export does not take."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from norn_tui.core import clock, files, paths
from norn_tui.core.db import BRIEF, PATIENT
from norn_tui.core.errors import GitError, InputError, StoreError
from norn_tui.core.git.attributes import write_attributes
from norn_tui.core.git.tracked_file import NotFetchedError, TrackedFile
from norn_tui.core.model import memory_file, order
from norn_tui.core.model.change import Change
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.model.merge import Records
from norn_tui.core.model.record import RELATIONS, Record, is_live, normalize
from norn_tui.core.store import readable
from norn_tui.core.store.doubts import UNANSWERED, Kind
from norn_tui.core.store.file_reader import digest_of
from norn_tui.core.store.history import follow_exports
from norn_tui.core.store.project import Project, read_memory_file
from norn_tui.core.store.steps import EXPORT, Step
from norn_tui.core.store.stores import Stores

Picker = Callable[[Change, Record | None], bool]
_ATTEMPTS = 5
SETUP_DUE = "setup due"  # In the journal: `init` has left MEMORY.md and .gitattributes to the next change.


class LeftOut(NamedTuple):
    id: str
    reason: str
    is_held: bool

    def __str__(self) -> str:
        return f"Not exported: {self.id[:8]}, as {self.reason}."

    def to_json(self) -> dict[str, str]:
        return {"id": self.id, "reason": self.reason}


def left_out(stores: Stores, project: Project, *, is_automatic: bool = False) -> list[LeftOut]:
    """Return the unshared changes that no export takes unless it is given their ids.

    These are the held ones, and those made on another branch that this one does not contain. An automatic
    export also leaves what a reset, a stash or a person has taken out of the file again.
    """
    changes = stores.own_changes()
    in_file = stores.view.in_file(change.id for change in changes)
    changes = [change for change in changes if change.over(in_file.get(change.id))]
    apart = _not_contained(project, {change.branch for change in changes} - {project.branch, ""})
    held = held_changes(stores, changes)
    left = {key: LeftOut(key, f"it is held: {why}", True) for key, why in held.items()}
    for change in changes:
        if change.branch in apart:
            reason = f"it was made on the branch {change.branch}"
            left.setdefault(change.id, LeftOut(change.id, reason, False))
        elif is_automatic and change.has_left_the_file(in_file.get(change.id)):
            left.setdefault(change.id, LeftOut(change.id, "it was taken out of memory.json", False))
    forgets = {change.id for change in changes if not is_live(change.record)}
    for change in [each for each in changes if each.id in left]:  # A replacement changes two memories.
        for old in forgets.intersection(change.record.get("replaces", ())):
            left.setdefault(old, left[change.id]._replace(id=old, reason="its replacement is left out"))
    return [*left.values()]


def held_changes(stores: Stores, changes: list[Change]) -> dict[str, str]:
    """Return why each of these changes is held, for those that are. A declined text is, under any id."""
    doubts = stores.journal.doubts
    reasons = {doubt.id: doubt.data for doubt in doubts.open(Kind.HELD)}
    declined = {doubt.data for doubt in stores.doubts(Kind.DECLINED)}
    for change in changes if declined else ():
        record, base = change.record, change.base or {}
        risks = (risk for risk in stores.waiting_risks(record) if record[risk.field] != base.get(risk.field))
        if any(risk.text in declined for risk in risks):
            reasons[change.id] = "you declined its risky text"
    return {change.id: reasons[change.id] for change in changes if change.id in reasons}


def export_changes(
    stores: Stores,
    project: Project,
    takes: Picker = lambda *_: True,
    named: Container[str] = (),
    *,
    is_automatic: bool = False,
) -> list[Difference]:
    """Write the changes that `takes` picks, given each with the file's version. Also repairs the file.

    Those that are `left_out` are written only if they are `named`. An automatic export, which no one
    watches, never waits long for a lock.
    """

    def take(in_file: Records) -> Records:
        left = {
            each.id for each in left_out(stores, project, is_automatic=is_automatic) if each.id not in named
        }
        return _take(stores, project, takes, left, in_file)

    return _rewrite(stores, project, take, is_automatic=is_automatic)


def note_export(stores: Stores, written: list[Difference], agent: str) -> str:
    """Keep what the file had before an export, so that it can be undone. Returns its batch."""
    journal, now = stores.journal, clock.now()
    with journal.database.transaction():
        batch = stores.next_batch()
        journal.steps.drop_exports()
        for each in written:
            step = Step(batch, now, EXPORT, agent, each.before, "team", each.after, "team")
            journal.steps.add(step, undoable=False)
        if not agent:  # A person who exports a change confirms it.
            journal.doubts.end((each.id for each in written), (*UNANSWERED, Kind.HELD, Kind.DECLINED), batch)
    return batch


def take_back(stores: Stores, project: Project, steps: list[Step]) -> None:
    """Give the file the records that it had before an export. As after a stash, the changes are unshared."""

    def earlier(in_file: Records) -> dict[str, Record | None]:
        exported = {change.id for change in stores.own_changes(step.id for step in steps) if change.exported}
        if any(step.id not in exported for step in steps):
            raise InputError("That export is committed, so it cannot be undone.", "`git revert` can.")
        if any(in_file.get(step.id) != step.after for step in steps):
            raise InputError("memory.json has changed since that export, so nothing was undone.")
        staged = memory_file.pick(memory_file.skim(project.staged_file() or b""), exported)
        if any(staged.get(step.id) == step.after for step in steps):
            raise InputError(
                "Git has that export staged, so nothing was undone.",
                "Run `git restore --staged .norn` first.",
            )
        return {step.id: step.before for step in steps}

    _rewrite(stores, project, earlier)
    with stores.journal.database.transaction():
        stores.journal.steps.drop_exports(steps[0].batch)
        stores.journal.doubts.undo(steps[0].batch)


def _rewrite(
    stores: Stores,
    project: Project,
    edit: Callable[[Records], Mapping[str, Record | None]],
    *,
    is_automatic: bool = False,
) -> list[Difference]:
    """Put into the file the records that `edit` gives for those that it has. None takes one out."""
    paths.require_writable()
    patience = BRIEF if is_automatic else PATIENT
    with files.locked(stores.journal.folder / "export.lock", patience):
        files.remove_drafts(project.file)
        for _ in range(_ATTEMPTS):
            stores.sync(patience)
            if (data := read_memory_file(project.file)) is None:
                raise StoreError(*_why_absent(project))
            if stores.file.digest != digest_of(data):  # Git is writing it.
                continue
            document = memory_file.parse(data, str(project.file), known=stores.view.packed_file())
            try:
                follow_exports(project, stores.journal, stores.view, patience)
            except GitError as error:
                # Without git's answer, what another branch has committed would be exported here too.
                if stores.journal.exported() and not isinstance(error, NotFetchedError):
                    raise
            readable.text_of(project.file)  # One that cannot be read stops the export before it has begun.
            # The journal goes first: after a crash the changes are unshared again, never lost.
            with stores.journal.database.transaction(patience=patience):
                edited = edit(document.records)
            if is_automatic and not edited:  # Merely tidied files would stay behind, uncommitted.
                return []
            before = {key: document.records.pop(key) for key in edited.keys() & document.records.keys()}
            written = {key: record for key, record in edited.items() if record}
            document.records |= written
            is_setting_up = bool(edited and stores.journal.database.get(SETUP_DUE))
            page = None
            if is_setting_up or readable.is_kept(project.file):
                page = readable.renewed(project.file, document.records.values(), before.values())
            if read_memory_file(project.file) == data:  # Git or an editor may have got there first.
                if (output := document.to_bytes()) != data:
                    files.replace(project.file, output)
                if is_setting_up:
                    write_attributes(project.file.parent, project.repository)
                    stores.journal.database.set(SETUP_DUE, False)
                if page:
                    readable.write(project.file, page)
                return between(before, written)
    raise StoreError(f"{project.file} keeps changing, so nothing was exported.", "Try again.")


def _why_absent(project: Project) -> tuple[str, str]:
    if project.staged_file() is not None:
        return f"{project.file} is not checked out, so nothing was exported.", project.checkout_advice()
    cause = f"{project.file} does not exist on this branch, so nothing was exported."
    return cause, "Switch to a branch that has it, or run `norn init`."


def _not_contained(project: Project, branches: set[str]) -> set[str]:
    """Return the branches that HEAD does not contain. One that git has no trace of is taken to be in it."""
    if not (branches and project.repository):
        return set()
    git = TrackedFile(project.repository, project.file)
    tips = {branch: tip for branch in branches if (tip := git.branch_tip(branch))}
    contained = git.contained_in(head, tips.values()) if (head := git.resolve("HEAD")) else set()
    return {branch for branch, tip in tips.items() if tip not in contained}


def _take(stores: Stores, project: Project, takes: Picker, left: set[str], in_file: Records) -> Records:
    """Mark the chosen changes as exported, and return their records as the file is to have them."""
    journal, branch = stores.journal, project.branch
    changes = journal.changes()
    team_ids = in_file.keys() | {change.id for change in changes if is_live(change.record)}
    replaced = (old for change in changes for old in change.record.get("replaces", ()))
    team_ids |= {entry.id for entry in stores.view.in_others(replaced)}
    # The source may have dropped an overridden memory by now.
    team_ids |= {
        word for change in changes for mark in change.record.get("overrides", ()) for word in mark.split()
    }
    taken: list[Change] = []
    for change in changes:
        theirs = in_file.get(change.id)
        if change.checkout != project.checkout or change.lacks_memory(theirs):
            continue
        if not (records := change.over(theirs)):
            # What adds nothing to this file may still be news on the branch where it was done.
            if change.branch == branch and not change.is_exported_as(theirs):
                journal.drop_change(change)
                if theirs:
                    journal.keep_committed(theirs)
        elif change.id not in left and takes(change, theirs):
            first, second_texts = records[0], [each for each in records[1:] if each["id"] not in in_file]
            team_ids |= {record["id"] for record in second_texts}
            taken.append(change._replace(record=first))
            taken += [Change(change.checkout, change.branch, record) for record in second_texts]
    unplaced = [change for change in taken if "order" not in change.record and change.id not in in_file]
    unplaced.sort(key=lambda change: change.record["createdAt"])
    keys, last = [], f"last key on {branch}"  # New records go behind this branch's last ones.
    if unplaced:
        changed = [in_file[change.id] for change in taken if change.id in in_file]
        keys = order.new_keys(in_file.values(), len(unplaced), journal.database.get(last), changed)
        journal.database.set(last, keys[-1])
    places = {change.id: {"order": key} for change, key in zip(unplaced, keys, strict=True)}
    written: Records = {}
    for change in taken:
        old = in_file.get(change.id, {})
        record = _for_the_file(change.record, old, team_ids)
        record |= {"unconfirmed": _is_marked(stores, record, old)} | places.get(change.id, {})
        written[change.id] = record = normalize(record)
        journal.put_change(change._replace(record=record, exported=record))
    return written


def _is_marked(stores: Stores, record: Record, theirs: Record) -> bool:
    """Tell whether to write `unconfirmed`, which keeps a text out of MEMORY.md.

    It is for a waiting text that is new, or had the key: a teammate may have confirmed any other.
    """
    return any(
        "unconfirmed" in theirs or record[risk.field] != theirs.get(risk.field)
        for risk in stores.waiting_risks(record)
    )


def _for_the_file(record: Record, theirs: Record, team_ids: set[str]) -> Record:
    """Return the record without its relations to private memories: even their ids stay out of the file."""
    return record | {
        key: [other for other in record[key] if other in team_ids or other in theirs.get(key, ())]
        for key in RELATIONS
        if key in record
    }
