"""Erasing a memory from the files of this project and of its clones on this machine.

Logs and copies are searched by the memory's texts, so they go first and the memory itself last. That way a
purge that was killed at any point finishes when it is repeated.
"""

import json
import re
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import orjson

from norn_tui.checkout import remove_unused_caches
from norn_tui.core import clock, files, paths
from norn_tui.core.db import IN_LIST, Database, json_list
from norn_tui.core.engine.client import purge_vectors
from norn_tui.core.errors import GitError, InputError, NornError, NotFoundError
from norn_tui.core.git import setup
from norn_tui.core.git.runner import run_for_lines
from norn_tui.core.git.tracked_file import TrackedFile
from norn_tui.core.language.terms import STOP_WORDS, words
from norn_tui.core.model.change import Change
from norn_tui.core.model.lineage import next_version
from norn_tui.core.model.memory import Memory, Scope, cleaned, matching, resolve
from norn_tui.core.model.memory_file import pick, skim
from norn_tui.core.model.merge import UNKNOWN_TEXT, unknown_base
from norn_tui.core.model.record import Record, Wording, is_live, normalize, stub
from norn_tui.core.search.keywords import KeywordIndex
from norn_tui.core.store import identity, readable, spare
from norn_tui.core.store.activity import Activity
from norn_tui.core.store.export import export_changes
from norn_tui.core.store.journal import Journal, Removal
from norn_tui.core.store.project import FILE, locate, read_memory_file, root_of
from norn_tui.core.store.stores import views_dir
from norn_tui.core.store.view import View
from norn_tui.features.chats import chats
from norn_tui.features.memories.edit import editable
from norn_tui.features.memories.lookup import find_any_id, in_trash
from norn_tui.features.memories.owners import in_owner
from norn_tui.features.review import proposals
from norn_tui.session import Session

_Texts = dict[str, list[str]]  # By id, every text that the memory has had here.
_DAMAGED = "damaged-*"
_PIECE = 32  # Bytes. Shorter pieces would match the words of other memories.
_AROUND_ADDRESS = re.compile(r"^(\w+://)?([^/]*@)?|/?(\.git)?/?$")


class Purged(NamedTuple):
    memory: Memory
    in_git_history: bool
    in_worktrees: list[Path]  # Those whose index or memory.json still has the text.
    in_git_leftovers: bool  # In an object that no commit refers to, as staging leaves them.

    def to_json(self) -> dict[str, object]:
        return self.memory.to_json() | {
            "inGitHistory": self.in_git_history,
            "inWorktrees": self.in_worktrees,
            "inGitLeftovers": self.in_git_leftovers,
        }


@in_owner
def purge(session: Session, prefixes: Sequence[str]) -> list[Purged]:
    """Erase memories, live or in the trash, for good; and say what git still holds."""
    session.require_person()
    versions = _chosen(session, prefixes)
    scopes = {item.id: item.scope for item in in_trash(session)}
    scopes |= {entry.id: entry.scope for entry in session.view.by_ids(versions)}
    texts = {key: sorted({each["content"] for each in found} - {""}) for key, found in versions.items()}
    records = [record for found in versions.values() for record in found]
    was_global = _was_global(session, versions)
    folders = [journal.folder for journal in session.stores.journals]
    others = [folder for folder in identity.journals_dir().glob("*/") if folder not in folders]
    clones = [folder for folder in others if _is_clone(session, folder, records, was_global=was_global)]
    # The repository's other projects may have shown it, so their logs are searched too.
    anchors = session.project and identity.anchor_of(session.project.root, session.project.repository).parent
    beside = [
        each
        for each in others
        if (about := identity.about(each.name)) and Path(about.anchor).parent == anchors
    ]
    reached = folders + (others if was_global else [*{*clones, *beside}])

    chats.catch_up(session)
    for folder in reached:
        _erase_from_logs(folder, records)
    for folder in folders + clones:
        _erase_from_copies(Journal(folder), texts, records, is_own=folder in folders)
    for folder in clones:
        if (root := root_of(folder.name)) and any(map(is_live, _versions_of_project(folder, set(texts)))):
            session.notices.append(f"The clone {root} has it in its file, or has edited it. Purge there too.")
    file_ids = _file_ids(session, texts)
    _remove(session, texts, scopes, file_ids)
    try:
        session.read(lambda: _erase_from_file(session, file_ids))
    finally:
        session.read(lambda: _scrub(session, reached, records))
    for proposal in (item.memories[0] for item in session.read(lambda: [*proposals.find(session)])):
        if proposal.id in texts or any(text in proposal.content for text in chain(*texts.values())):
            session.notices.append(f"MEMORY.md has it as a proposal, until `norn drop {proposal.short_id}`.")
    notices = tuple(session.notices)
    return [
        _traces_in_git(session, Memory(found[0], scopes.get(key, "team"), notices=notices), texts[key])
        for key, found in versions.items()
    ]


def _chosen(session: Session, prefixes: Sequence[str]) -> dict[str, list[Record]]:
    """Return, by id, every local version of the named memories, the current one first."""
    chosen = {key: _versions(session, key) for key in (_whole_id(session, each) for each in prefixes)}
    for entry in session.view.by_ids(chosen):
        editable(session, entry.id)  # Before anything is erased.
    for current, *_ in list(chosen.values()):
        for rival in session.view.by_ids(current.get("conflicts", ())):
            if rival.record["content"] == current["content"]:
                chosen[rival.id] = _versions(session, rival.id)
    return chosen


def _whole_id(session: Session, prefix: str) -> str:
    """Find an id, also one that is left only from an unfinished purge or in a damaged journal."""
    try:
        return find_any_id(session, prefix)
    except NotFoundError:
        known = []
        for journal in session.stores.journals:
            removals = journal.removals(journal.touched_since(0))
            known += [key for key, reason in removals.items() if reason == Removal.PURGED]
            known += [record["id"] for record in _set_aside(journal, cleaned(prefix))]
        if not matching(prefix, known):
            raise
        return resolve(prefix, known)


def _versions(session: Session, memory_id: str) -> list[Record]:
    found = [entry.record for entry in session.view.by_ids([memory_id])]
    for journal in session.stores.journals:
        found += _versions_in(journal, memory_id)
    found += session.view.in_file([memory_id]).values()
    return sorted(found, key=lambda each: not is_live(each)) or [stub({"id": memory_id})]


def _versions_in(journal: Journal, memory_id: str) -> list[Record]:
    found: list[Record | None] = [item.record for item in journal.trash([memory_id])]
    found += [record for step in journal.steps.of("id", memory_id) for record in (step.after, step.before)]
    for change in journal.changes([memory_id]):
        found += [change.record, change.base, change.exported]
    found += [record for _, record in journal.committed([memory_id])]
    found += [record for record in _set_aside(journal, memory_id) if record["id"] == memory_id]
    return [record for record in found if record and record["content"] != UNKNOWN_TEXT]


def _was_global(session: Session, ids: Collection[str]) -> bool:
    """Tell whether every project may have shown one of these memories."""
    journal = session.stores.global_journal
    steps = (step for key in ids for step in session.stores.steps_of(key))
    is_global = journal.personal(ids) or journal.removals(ids)
    return bool(is_global) or any("global" in (step.before_scope, step.after_scope) for step in steps)


def _is_clone(session: Session, folder: Path, records: list[Record], *, was_global: bool) -> bool:
    """Tell whether the journal in `folder` is that of a clone of this project, or had a global memory.

    An id does not tell: an import gives the same text the same id in any project, though not the same date.
    """
    root, theirs = root_of(folder.name), _versions_of_project(folder, {record["id"] for record in records})
    dated = {(each["id"], each["createdAt"]) for each in records if each["createdAt"] != clock.UNDATED}
    # A clone got the memory through the file, which gave it an `order`. Any other project, from a backup.
    if any((each["id"], each["createdAt"]) in dated and (was_global or "order" in each) for each in theirs):
        return True
    try:
        return bool(root and session.project and _addresses(root) & _addresses(session.project.root))
    except GitError:
        session.notices.append(f"Git failed to say whether {root} is a clone. If it is, purge there too.")
        return False


def _versions_of_project(folder: Path, ids: set[str]) -> list[Record]:
    """Return what another project's file and journal hold of these memories, as far as they can be read."""
    root = root_of(folder.name)
    found: list[Record] = []
    with suppress(sqlite3.Error, NornError):
        found += pick(skim((root and read_memory_file(root / FILE)) or b""), ids).values()
        found += [record for key in ids for record in _versions_in(Journal(folder), key)]
    return found


def _addresses(root: Path) -> set[tuple[str, Path]]:
    """Return a project's repository and its remotes, each with the project's place in the repository."""
    if (repository := locate(root)[1]) is None:
        return set()
    urls = [str(repository.common_dir)]
    urls += [line.split("\t")[-1].rpartition(" (")[0] for line in run_for_lines(root, "remote", "-v")]
    urls = [str(path.resolve()) if (path := repository.root / url).is_dir() else url for url in urls]
    plain = (_AROUND_ADDRESS.sub("", url).replace(":", "/").lower() for url in urls)
    return {(address, root.relative_to(repository.root)) for address in plain}


def _erase_from_logs(folder: Path, records: list[Record]) -> None:
    telling = {word for record in records for word in words(Wording.of(record).joined)} - STOP_WORDS
    ids = {record["id"] for record in records}
    Activity(folder).purge(ids, lambda query: not telling.isdisjoint(words(query)))
    chats.purge(folder, sorted({record["content"] for record in records} - {""}))


def _erase_from_copies(journal: Journal, texts: _Texts, records: list[Record], *, is_own: bool) -> None:
    """Erase from a journal's spares and set-aside copies; and from the journal itself, if a clone's."""
    if not is_own:
        journal.set_aside_if_damaged()
    for each in [*map(Journal, spare.folders(journal)), *([] if is_own else [journal])]:
        each.erase(texts, under_any_id=is_own)
        each.database.scrub()
    for folder in journal.folder.glob(_DAMAGED):
        if paths.encryption_file().exists():  # Then its bytes show nothing, but SQLite may get at the rows.
            with suppress(sqlite3.Error), closing(Journal(folder).database) as database:
                database.execute("PRAGMA secure_delete = ON")
                _delete_rows(database, texts)
        for file in folder.iterdir():
            files.replace(file, _blanked(file.read_bytes(), records))


def _delete_rows(database: Database, ids: Iterable[str]) -> None:
    for table in database.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
        with suppress(sqlite3.Error):  # It has no ids, or it is the damaged part.
            database.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", (json_list(ids),))


def _set_aside(journal: Journal, prefix: str) -> Iterator[Record]:
    """Yield the records whose id starts so from the bytes of damaged journals, which SQL may not reach."""
    start = re.compile(re.escape(f'{{"id":"{prefix}'))
    for file in journal.folder.glob(f"{_DAMAGED}/*"):
        text = file.read_bytes().decode(errors="replace")
        for found in start.finditer(text):
            with suppress(ValueError, InputError):
                yield normalize(json.JSONDecoder().raw_decode(text, found.start())[0])


def _blanked(data: bytes, records: list[Record]) -> bytes:
    """Overwrite texts in a database's bytes, and leave the rest to be recovered.

    SQLite spreads a long text over several pages, so it is looked for in overlapping pieces.
    """
    texts = {text for record in records for text in Wording.of(record) if text}
    spellings = {spelled for text in texts for spelled in (text.encode(), orjson.dumps(text)[1:-1])}
    pieces = {
        spelled[max(end - _PIECE, 0) : end]
        for spelled in spellings
        for end in (*range(_PIECE, len(spelled), _PIECE // 4), len(spelled))
    }
    blanked = bytearray(data)
    for piece in pieces:
        for found in re.finditer(re.escape(piece), data):
            blanked[found.start() : found.end()] = b"x" * len(piece)
    return bytes(blanked)


def _file_ids(session: Session, ids: Collection[str]) -> set[str]:
    """Return these memories' ids in memory.json. A personal one may have taken the id of another there."""
    displaced = {entry.file_id for entry in session.view.split_from(ids) if entry.file_id != entry.id}
    return set(ids) - displaced | {each.file_id for each in session.view.by_ids(ids) if each.scope == "team"}


def _remove(session: Session, texts: _Texts, scopes: dict[str, Scope], file_ids: set[str]) -> None:
    """Take the memories out of this project's journals, and forget those that the file has."""
    stores = session.stores
    with session.write("purge") as batch:
        for entry in session.view.by_ids(texts):
            batch.separate(entry)
        for journal in stores.journals:
            journal.steps.end_undo()  # Or an undo meant for the purge would take back something older.
            journal.erase(texts, under_any_id=True)
        for memory_id in texts:
            stores.journal.stop_hiding(memory_id)
            for journal in stores.journals:
                journal.delete(memory_id)
            stores.journal_of(scopes.get(memory_id, "team")).note_removal(memory_id, Removal.PURGED)
        for key, record in session.view.in_file(file_ids).items():
            if is_live(record):
                forgotten = next_version(stub(record), record, [record])
                stores.journal.put_change(Change(stores.checkout, "", forgotten, unknown_base(key)))


def _erase_from_file(session: Session, ids: Collection[str]) -> None:
    """Export only the removal of these memories, and leave all other changes as they are."""
    project = session.project
    if project and (session.stores.own_changes(ids) or readable.holds_any(project.file, ids)):
        export_changes(session.stores, project, lambda change, _: change.id in ids, ids)


def _scrub(session: Session, journal_folders: list[Path], records: list[Record]) -> None:
    """Clear the caches, and the free pages of this project's journals. It needs only the ids."""
    ids = list({record["id"] for record in records})
    for journal in session.stores.journals:
        for each in (journal, *map(Journal, spare.folders(journal))):
            each.database.scrub()
    if session.project and session.project.repository:
        setup.remove_results(session.project.repository)
    remove_unused_caches()
    caches = []
    for cache in (cache for folder in journal_folders for cache in (views_dir() / folder.name).glob("*/")):
        if not cache.name.endswith(paths.CACHE_VERSION):
            shutil.rmtree(cache)
            continue
        view = View(cache)
        view.erase(ids)
        KeywordIndex(view.feed, cache).purge()
        caches.append(cache)
    purge_vectors(caches)


def _traces_in_git(session: Session, memory: Memory, texts: list[str]) -> Purged:
    project = session.project
    if not (project and project.repository):
        return Purged(memory, False, [], False)
    git = TrackedFile(project.repository, project.file)
    starts = {orjson.dumps(text[:200]).decode()[1:-1] for text in texts}  # As the file spells them.
    try:
        in_history = any(map(git.ever_held, starts or {memory.id}))
        in_leftovers = not in_history and git.leftovers_hold(starts)
        return Purged(memory, in_history, git.worktrees_with(starts), in_leftovers)
    except GitError:  # A partial clone cannot be searched, so assume the worst.
        return Purged(memory, True, [], False)
