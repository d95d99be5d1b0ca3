"""Erasing a memory from every file on this machine. `_scrub` lists all that a purge must reach."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from norn_tui import paths
from norn_tui.chats.archive import ChatArchive
from norn_tui.engine.purge import purge_vectors
from norn_tui.errors import GitError
from norn_tui.git import merging
from norn_tui.git.tracked_file import TrackedFile
from norn_tui.language.terms import STOP_WORDS, words
from norn_tui.model.change import Change
from norn_tui.model.lineage import next_version
from norn_tui.model.memory import Memory
from norn_tui.model.merge import UNKNOWN_TEXT, unknown_base
from norn_tui.model.record import Record, is_live, normalize, stub
from norn_tui.model.wording import Wording
from norn_tui.operations import chats
from norn_tui.operations.export import export
from norn_tui.operations.lookup import find_any_id, in_trash
from norn_tui.search.contradictions.index import ContradictionIndex
from norn_tui.search.keywords import KeywordIndex
from norn_tui.session import Session
from norn_tui.store import identity, readable_copy
from norn_tui.store.activity import Activity
from norn_tui.store.cleanup import remove_unused_caches
from norn_tui.store.export import export_changes
from norn_tui.store.journal import Journal
from norn_tui.store.stores import views_dir
from norn_tui.store.view import View

_Texts = dict[str, list[str]]  # By id, every text that the memory has had here.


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


def purge(session: Session, prefixes: Sequence[str]) -> list[Purged]:
    """Erase memories, live or in the trash, for good; and say what git still holds."""
    stores = session.stores
    with session.write("purge") as batch:
        versions = {key: _versions(session, key) for key in (find_any_id(session, each) for each in prefixes)}
        live = session.view.by_ids(versions)
        scopes = {item.id: item.scope for item in in_trash(session)} | {
            entry.id: entry.scope for entry in live
        }
        for entry in live:
            batch.separate(entry)
        for memory_id in versions:
            stores.journal.stop_hiding(memory_id)
            for journal in stores.journals:
                journal.delete(memory_id)
                journal.steps.end_undo()  # Or an undo meant for the purge would take back something older.
            stores.journal_of(scopes.get(memory_id, "team")).note_removal(memory_id, "purged")
        in_file = {key: record for key, record in session.view.in_file(versions).items() if is_live(record)}
        for key, record in in_file.items():
            forgotten = next_version(stub(record), record, [record])
            stores.journal.put_change(Change(stores.checkout, "", forgotten, unknown_base(key)))
    texts = {
        key: sorted({record["content"] for record in records} - {""}) for key, records in versions.items()
    }
    wordings = {
        Wording.of(record) for records in versions.values() for record in records if record["content"]
    }
    try:
        if in_file:
            session.read(lambda: export(session, list(in_file)))
            session.last_batch = None  # That export is part of the purge, and no more to be undone.
        elif (project := session.project) and readable_copy.holds_any(project.file, versions):
            session.read(lambda: export_changes(stores, project, lambda *_: False))
    finally:
        session.read(lambda: _scrub(session, texts, wordings))
    return [
        _traces_in_git(session, Memory(records[0], scopes.get(key, "team")), texts[key])
        for key, records in versions.items()
    ]


def _versions(session: Session, memory_id: str) -> list[Record]:
    """Return every local version of a memory, the current one first."""
    found: list[Record | None] = [entry.record for entry in session.view.by_ids([memory_id])]
    found += [item.record for journal in session.stores.journals for item in journal.trash([memory_id])]
    found += [record for step in session.stores.steps_of(memory_id) for record in (step.after, step.before)]
    for change in session.journal.changes([memory_id]):
        found += [change.record, change.base, change.exported]
    found += [record for _, record in session.journal.committed([memory_id])]
    found += session.view.in_file([memory_id]).values()
    texts = [record for record in found if record and record["content"] not in ("", UNKNOWN_TEXT)]
    return texts or [normalize({"id": memory_id, "forgotten": True})]


def _scrub(session: Session, texts: _Texts, wordings: set[Wording]) -> None:
    """Go through every project's files: other clones, deleted ones too, may have had the memory."""
    every_text = [text for each in texts.values() for text in each]
    telling = {word for wording in wordings for word in words(wording.joined)} - STOP_WORDS
    own = {journal.folder for journal in session.stores.journals}
    remove_unused_caches()
    if session.project and session.project.repository:
        merging.remove_results(session.project.repository)
    chats.catch_up(session)
    caches = []
    for folder in own | {*identity.journals_dir().glob("*/")}:
        Journal(folder).erase(texts, under_any_id=folder in own)
        Activity(folder).purge(texts.keys(), lambda query: not telling.isdisjoint(words(query)))
        ChatArchive.purge(folder, every_text)
        for cache in (views_dir() / folder.name).glob("*/"):
            if not cache.name.endswith(paths.CACHE_VERSION):
                shutil.rmtree(cache)
                continue
            view = View(cache)
            view.erase(list(texts))
            KeywordIndex(view.feed, cache).purge()
            ContradictionIndex(view).purge()
            caches.append(cache)
    purge_vectors(caches, list(texts), wordings)


def _traces_in_git(session: Session, memory: Memory, texts: list[str]) -> Purged:
    project = session.project
    if not (project and project.repository):
        return Purged(memory, False, [], False)
    git = TrackedFile(project.repository, project.file)
    starts = {orjson.dumps(text[:200]).decode()[1:-1] for text in texts}  # As the file spells them.
    try:
        in_history = any(map(git.ever_held, starts or {memory.id}))
        return Purged(
            memory, in_history, git.worktrees_with(starts), not in_history and git.leftovers_hold(starts)
        )
    except GitError:  # A partial clone cannot be searched, so assume the worst.
        return Purged(memory, True, [], False)
