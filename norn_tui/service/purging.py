"""Erasing a memory from every file on this machine."""

from dataclasses import dataclass
from pathlib import Path

import orjson

from norn_tui import __version__
from norn_tui.errors import GitError
from norn_tui.model.change import Change
from norn_tui.model.lineage import next_version
from norn_tui.model.memory import Memory
from norn_tui.model.merge import UNKNOWN_TEXT, unknown_base
from norn_tui.model.record import Record, is_live, normalize, stub
from norn_tui.service.history import History
from norn_tui.service.session import action
from norn_tui.store import identity
from norn_tui.store.activity import Activity
from norn_tui.store.journal import Journal
from norn_tui.store.stores import views_dir
from norn_tui.store.view import View


@dataclass(frozen=True)
class Purged:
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


class Purging(History):
    @action
    def purge(self, *ids: str) -> list[Purged]:
        """Erase memories, live or in the trash, with their versions, activity and index entries. Final."""
        stores = self._stores
        with self._writing("purge") as batch:
            versions = {memory_id: self._versions(memory_id) for memory_id in map(self._any_id, ids)}
            scopes = {item.record["id"]: item.scope for item in self._trashed()}
            scopes |= {entry.record["id"]: entry.scope for entry in self._view.by_ids(versions)}
            for entry in self._view.by_ids(versions):
                batch.separate(entry)
            for memory_id in versions:
                stores.journal.stop_hiding(memory_id)
                for journal in stores.journals:
                    journal.delete(memory_id)
                    journal.end_undo()  # Or an undo meant for the purge would take back something older.
                stores.journal_of(scopes.get(memory_id, "team")).note_removal(memory_id, "purged")
            in_file = {key: record for key, record in self._view.in_file(versions).items() if is_live(record)}
            for record in in_file.values():
                forgotten = next_version(stub(record), record, [record])
                stores.journal.put_change(Change(stores.checkout, "", forgotten, unknown_base(record["id"])))
        try:
            if in_file:
                self.export(*in_file)
        finally:
            self._scrub(versions)
        return [
            Purged(Memory(records[0], scopes.get(memory_id, "team")), *self._traces_in_git(records))
            for memory_id, records in versions.items()
        ]

    def _versions(self, memory_id: str) -> list[Record]:
        """Every local version of a memory, the current one first."""
        journal = self._stores.journal
        found: list[Record | None] = [entry.record for entry in self._view.by_ids([memory_id])]
        for each in self._stores.journals:
            found += [item.record for item in each.trash([memory_id])]
            found += [record for step in each.steps("id", memory_id) for record in (step.after, step.before)]
        found += [record for change in journal.changes([memory_id]) for record in change[2:]]
        found += [record for _, record in journal.committed([memory_id])] + [
            *self._view.in_file([memory_id]).values()
        ]
        return [record for record in found if record and record["content"] not in ("", UNKNOWN_TEXT)] or [
            normalize({"id": memory_id, "forgotten": True})
        ]

    def _scrub(self, versions: dict[str, list[Record]]) -> None:
        """Go through every project's files: other clones, deleted ones too, may have had the memory."""
        from norn_tui.language.terms import STOP_WORDS, words
        from norn_tui.store.cleanup import remove_unused_caches

        remove_unused_caches()
        own = {journal.folder for journal in self._stores.journals}
        texts = {
            key: sorted({record["content"] for record in records} - {""}) for key, records in versions.items()
        }
        telling = {word for each in texts.values() for text in each for word in words(text)} - STOP_WORDS
        for folder in own | {*identity.journals_dir().glob("*/")}:
            journal = Journal(folder)
            with journal.database.transaction():
                for memory_id in versions:
                    journal.delete(memory_id, "steps", "trash", "shared")
                    for text in texts[memory_id] if folder in own else ():
                        journal.erase_text(text)
                    if folder not in own:
                        journal.erase_changes(memory_id, texts[memory_id])
            journal.database.scrub()
            Activity(folder).purge(texts.keys(), lambda query: not telling.isdisjoint(words(query)))
            for view_folder in (views_dir() / folder.name).glob("*/"):
                self._scrub_view(view_folder, texts)

    def _scrub_view(self, folder: Path, texts: dict[str, list[str]]) -> None:
        import shutil

        from norn_tui.search.contradictions.index import ContradictionIndex
        from norn_tui.search.index import SearchIndex

        if not folder.name.endswith(__version__):
            shutil.rmtree(folder)
            return
        view = View(folder)
        view.erase(list(texts))
        SearchIndex(view.feed, folder, self._place.config).purge(
            [text for each in texts.values() for text in each]
        )
        ContradictionIndex(view.feed, folder).purge()

    def _traces_in_git(self, versions: list[Record]) -> tuple[bool, list[Path], bool]:
        starts = {orjson.dumps(record["content"][:200]).decode()[1:-1] for record in versions} - {""}
        if not (self.project and self.project.repository):
            return False, [], False
        git = self._history().git
        try:
            in_history = any(map(git.ever_held, starts or {versions[0]["id"]}))
            return in_history, git.worktrees_with(starts), not in_history and git.leftovers_hold(starts)
        except GitError:  # A partial clone cannot be searched, so assume the worst.
            return True, [], False
