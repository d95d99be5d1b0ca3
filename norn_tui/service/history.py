"""What changed, when and by whom, in the journal and in git; and bringing any of it back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from norn_tui.errors import GitError, InputError, NotFoundError
from norn_tui.model.difference import Difference, between
from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import Record, is_live, substance
from norn_tui.service.offers import Offers
from norn_tui.service.session import action, clean_id, matching, resolve
from norn_tui.store.batch import Batch

if TYPE_CHECKING:
    from norn_tui.store.history import FileHistory


@dataclass(frozen=True)
class Version:
    """One change to one memory. `ref` is a commit's short hash or, for a local version, v1, v2 and so on."""

    ref: str
    at: str
    who: str
    difference: Difference
    summary: str
    commit: str = ""

    def to_json(self) -> dict[str, Any]:
        about = {"ref": self.ref, "at": self.at, "who": self.who, "summary": self.summary}
        return self.difference.to_json() | about | {"commit": self.commit or None}


class History(Offers):
    @action
    def diff(self, revisions: str = "HEAD") -> list[Difference]:
        """`A..B` and `A...B` as in git. One revision is compared with the team memories as they are here."""
        history = self._history(whole=True)
        old, dots, new = revisions.partition("..." if "..." in revisions else "..")
        if revisions == "HEAD" and history.git.resolve("HEAD") is None:
            return between({}, self._team_records())
        start = _commit(history, old or "HEAD")
        if not dots:
            return between(history.records(start), self._team_records())
        end = _commit(history, new or "HEAD")
        start = history.git.merge_base(start, end) if dots == "..." else start
        return between(history.records(start), history.records(end))

    @action
    def log(
        self, memory_id: str | None = None, *, limit: int | None = None, with_git: bool = True
    ) -> list[Version]:
        """Newest first: one memory's versions, local and committed, or the latest commits' changes."""
        if memory_id is None:
            return list(islice(self._committed(None), limit or 50))
        full_id = self._any_id(memory_id)
        versions = self._local_versions(full_id)
        if with_git and self.project and self.project.repository:
            versions += self._committed(full_id)
        # Git's dates stop at whole seconds, and a commit follows the local change that it holds.
        return sorted(
            versions, key=lambda each: each.at[:19] + "~" if each.commit else each.at, reverse=True
        )[:limit]

    @action
    def restore(self, *ids: str, version: str | None = None) -> list[Memory]:
        """Bring memories back from the trash or from git, or give one the text of a `version` from `log`."""
        with self._writing("restore") as batch:
            for prefix in ids:
                full_id = self._any_id(prefix)
                if version:
                    self._restore_version(batch, full_id, version)
                elif full_id not in batch.touched and not self._accept_offer(batch, full_id):
                    self._bring_back(batch, full_id)
        return self._memories(batch.touched)

    def _history(self, *, whole: bool = False) -> "FileHistory":
        """Say `whole` when all records will be read."""
        from norn_tui.store.history import FileHistory

        return FileHistory(self._require_project(), self._view.packed_file() if whole else ())

    def _team_records(self) -> dict[str, Record]:
        return self._view.in_file(self._view.file_ids()) | {
            each.id: each.after or {} for each in self._unshared()
        }

    def _any_id(self, prefix: str) -> str:
        """The id of a memory that is live, forgotten, or only in git's history."""
        known = [entry.record["id"] for entry in self._view.starting_with(clean_id(prefix))]
        known += [item.record["id"] for item in self._trashed()]
        if not matching(prefix, known):
            journal = self._stores.journal
            known += [
                *self._view.file_ids(),
                *journal.committed_ids(),
                *(change.id for change in journal.changes()),
            ]
        return resolve(prefix, known)

    def _local_versions(self, memory_id: str) -> list[Version]:
        steps = [step for journal in self._stores.journals for step in journal.steps("id", memory_id)]
        return [
            Version(
                f"v{number}",
                step.at,
                step.agent or "you",
                Difference(step.before, step.after or {"id": memory_id, "forgotten": True}),
                step.action,
            )
            for number, step in enumerate(sorted(steps, key=lambda step: step.batch), 1)
        ]

    def _committed(self, memory_id: str | None) -> Iterator[Version]:
        for commit, difference in self._history().changes(memory_id):
            yield Version(commit.sha[:8], commit.at, commit.author, difference, commit.subject, commit.sha)

    def _restore_version(self, batch: Batch, memory_id: str, ref: str) -> None:
        named = (
            each
            for each in self.log(memory_id)
            if ref == each.ref or (len(ref) > 3 and each.commit.startswith(ref))
        )
        if (version := next(named, None)) is None:
            raise NotFoundError(
                f"The memory has no version {ref!r}.", f"`norn log {memory_id[:8]}` lists them."
            )
        record, entry = version.difference.record, self._view.get(memory_id)
        if entry is None:
            self._reinstate(batch, record, self._last_scope(memory_id))
        elif substance(record) == substance(entry.record):
            raise InputError(f"The memory is already as it was in {ref}.")
        else:
            batch.save(*self._screened(record, entry.scope, entry.record), entry)

    def _bring_back(self, batch: Batch, memory_id: str) -> None:
        if self._view.get(memory_id):
            raise InputError(
                f"The memory {memory_id[:8]} is not forgotten.",
                "For an earlier text, give a version from `norn log`.",
            )
        texts = filter(is_live, self._last_texts(memory_id))
        record = max(texts, key=lambda text: text["updatedAt"], default=None)
        if record is None:
            raise NotFoundError(
                f"No text of the memory {memory_id[:8]} is left, here or in this branch's history."
            )
        self._reinstate(batch, record, self._last_scope(memory_id))

    def _last_texts(self, memory_id: str) -> Iterator[Record]:
        """From the trash, a sleeping edit, git (it has what a teammate forgot) or our copy of a commit."""
        yield from (item.record for item in self._trashed() if item.record["id"] == memory_id)
        yield from (change.record for change in self._stores.journal.changes([memory_id]))
        if self.project and self.project.repository and self._last_scope(memory_id) == "team":
            yield from (version.difference.record for version in islice(self._committed(memory_id), 1))
        yield from (record for _, record in self._stores.journal.committed([memory_id]))

    def _reinstate(self, batch: Batch, record: Record, scope: Scope) -> None:
        batch.reinstate(*self._screened(record, scope, {} if scope == "team" else record))

    def _last_scope(self, memory_id: str) -> Scope:
        return next((item.scope for item in self._trashed() if item.record["id"] == memory_id), "team")


def _commit(history: "FileHistory", revision: str) -> str:
    if (sha := history.git.resolve(revision)) is None:
        raise GitError(f"Git knows no revision {revision!r}.", "Give a branch, a tag or a commit.")
    return sha
