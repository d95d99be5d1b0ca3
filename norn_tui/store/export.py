"""Writing unshared changes to memory.json."""

from collections.abc import Callable, Container, Mapping
from functools import partial

from norn_tui import clock, files, paths
from norn_tui.db import BRIEF, PATIENT
from norn_tui.errors import GitError, InputError, StoreError
from norn_tui.git.tracked_file import NotFetchedError
from norn_tui.model import memory_file, order
from norn_tui.model.change import Change
from norn_tui.model.difference import Difference, between
from norn_tui.model.merge import Records
from norn_tui.model.record import RELATIONS, Record, is_live, normalize
from norn_tui.model.skimming import SkimmedFile
from norn_tui.store import committing, readable_copy
from norn_tui.store.journal import Journal
from norn_tui.store.project import Project, read_memory_file
from norn_tui.store.steps import EXPORT, Step
from norn_tui.store.stores import Stores

Picker = Callable[[Change, Record | None], bool]
_ATTEMPTS = 5


def export_automatically(stores: Stores, project: Project, without: Container[str] = ()) -> list[Difference]:
    """Write what was done on this branch and has not been in the file before. Never waits long for a lock."""
    branch = project.branch

    def takes(change: Change, theirs: Record | None) -> bool:
        return change.branch == branch and not (change.has_left_the_file(theirs) or change.id in without)

    return _rewrite(stores, project, partial(_take, stores, project, takes), is_automatic=True)


def export_changes(stores: Stores, project: Project, takes: Picker) -> list[Difference]:
    """Write the changes that `takes` picks, given each with the file's version. Also repairs the file."""
    return _rewrite(stores, project, partial(_take, stores, project, takes))


def note_export(stores: Stores, written: list[Difference], agent: str) -> str:
    """Keep what the file had before an export, so that it can be undone. Returns its batch."""
    journal, now = stores.journal, clock.now()
    with journal.database.transaction():
        batch = stores.next_batch()
        journal.steps.drop_exports()
        for each in written:
            step = Step(batch, now, EXPORT, agent, each.before, "team", each.after, "team")
            journal.steps.add(step, undoable=False)
    return batch


def take_back(stores: Stores, project: Project, steps: list[Step]) -> None:
    """Give the file the records that it had before an export. As after a stash, the changes are unshared."""

    def earlier(in_file: Records) -> dict[str, Record | None]:
        exported = {change.id for change in stores.own_changes(step.id for step in steps) if change.exported}
        if any(step.id not in exported for step in steps):
            raise InputError("That export is committed, so it cannot be undone.", "`git revert` can.")
        if any(in_file.get(step.id) != step.after for step in steps):
            raise InputError("memory.json has changed since that export, so nothing was undone.")
        staged = SkimmedFile(project.staged_file() or b"").pick({step.id for step in steps})
        if any(staged.get(step.id) == step.after for step in steps):
            raise InputError(
                "Git has that export staged, so nothing was undone.",
                "Run `git restore --staged .norn` first.",
            )
        return {step.id: step.before for step in steps}

    _rewrite(stores, project, earlier)
    with stores.journal.database.transaction():
        stores.journal.steps.drop_exports(steps[0].batch)
        stores.journal.judgements.reopen(steps[0].batch)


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
                raise _absent(project)
            if not stores.file.has_read(data):  # Git is writing it.
                continue
            document = memory_file.parse(data, str(project.file), known=stores.view.packed_file())
            try:
                committing.follow_exports(project, stores.journal, stores.view, patience)
            except GitError as error:
                # Without git's answer, what another branch has committed would be exported here too.
                if stores.journal.exported() and not isinstance(error, NotFetchedError):
                    raise
            # The journal goes first: after a crash the changes are unshared again, never lost.
            with stores.journal.database.transaction(patience=patience):
                edited = edit(document.records)
            if is_automatic and not edited:  # Merely tidied files would stay behind, uncommitted.
                return []
            written = {key: record for key, record in edited.items() if record}
            for key in edited.keys() - written.keys():
                del document.records[key]
            differences = between(
                {key: document.records[key] for key in written.keys() & document.records}, written
            )
            document.records |= written
            if read_memory_file(project.file) == data:  # Git or an editor may have got there first.
                if (output := document.to_bytes()) != data:
                    files.replace(project.file, output)
                readable_copy.renew(project.file, document.records.values())
                return differences
    raise StoreError(f"{project.file} keeps changing, so nothing was exported.", "Try again.")


def _absent(project: Project) -> StoreError:
    if project.staged_file() is not None:
        return StoreError(
            f"{project.file} is not checked out, so nothing was exported.", project.checkout_advice()
        )
    return StoreError(
        f"{project.file} does not exist on this branch, so nothing was exported.",
        "Switch to a branch that has it, or run `norn init`.",
    )


def _take(stores: Stores, project: Project, takes: Picker, in_file: Records) -> Records:
    journal = stores.journal
    changes, branch = journal.changes(), project.branch
    team_ids = in_file.keys() | {change.id for change in changes if is_live(change.record)}
    taken: list[Change] = []
    for change in changes:
        theirs = in_file.get(change.id)
        if change.checkout != project.checkout or change.sleeps(theirs):
            continue
        if not (records := change.over(theirs)):
            # What adds nothing to this file may still be news on the branch where it was done.
            if change.branch == branch and not change.is_exported_as(theirs):
                journal.drop_change(change)
                if theirs:
                    journal.keep_committed(theirs)
        elif takes(change, theirs):
            first, second_texts = records[0], [each for each in records[1:] if each["id"] not in in_file]
            team_ids |= {record["id"] for record in second_texts}
            taken.append(change._replace(record=first))
            taken += [Change(change.checkout, change.branch, record) for record in second_texts]
    unplaced = [change for change in taken if "order" not in change.record and change.id not in in_file]
    keys = _place(journal, branch, in_file, unplaced)
    written: Records = {}
    for change in taken:
        record = _for_the_file(change.record, in_file.get(change.id, {}), team_ids)
        record |= keys.get(change.id, {}) | {
            "unconfirmed": _is_marked(stores, record, in_file.get(change.id, {}))
        }
        written[change.id] = record = normalize(record)
        journal.put_change(change._replace(record=record, exported=record))
    return written


def _is_marked(stores: Stores, record: Record, theirs: Record) -> bool:
    """Tell whether to write `unconfirmed`, which keeps a text out of MEMORY.md and from Norn 0.1's agents.

    It is for a waiting text that is new, or had the key: a person may have vouched for any other.
    """
    return any(
        "unconfirmed" in theirs or record[risk.field] != theirs.get(risk.field)
        for risk in stores.waiting_risks(record)
    )


def _place(journal: Journal, branch: str, in_file: Records, changes: list[Change]) -> dict[str, Record]:
    """Sort keys for new records, behind this branch's last ones."""
    if not changes:
        return {}
    changes.sort(key=lambda change: change.record["createdAt"])
    keys = order.new_keys(in_file.values(), len(changes), journal.database.get(f"last key on {branch}"))
    journal.database.set(f"last key on {branch}", keys[-1])
    return {change.id: {"order": key} for change, key in zip(changes, keys, strict=True)}


def _for_the_file(record: Record, theirs: Record, team_ids: set[str]) -> Record:
    """Return the record without its relations to private memories: even their ids stay out of the file."""
    return record | {
        key: [other for other in record[key] if other in team_ids or other in theirs.get(key, ())]
        for key in RELATIONS
        if key in record
    }
