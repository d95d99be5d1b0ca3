"""The records that git's commits hold."""

from collections.abc import Collection, Container, Iterator
from functools import lru_cache, partial

from norn_tui.core.git.tracked_file import Commit, TrackedFile
from norn_tui.core.model import memory_file
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.model.lineage import with_moved
from norn_tui.core.model.memory_file import pick, skim
from norn_tui.core.model.merge import Records
from norn_tui.core.model.record import Record, is_live, substance
from norn_tui.core.store.project import Project

# What one call reads of other commits' files. The next call goes on where it stopped.
_BYTES_PER_CALL = 16 * 2**20
_FEWEST_FILES_PER_CALL = 4


class FileHistory:
    """For one call: it keeps a git process, and counts what it has read."""

    def __init__(self, project: Project, known: Container[bytes] = ()) -> None:
        """Open the file's history. `known` makes reading quicker: see `memory_file.parse`."""
        self.git = TrackedFile(project.require_repository(), project.file)
        self._known = known
        self._sizes: list[int] = []

    def has_read_enough(self) -> bool:
        return len(self._sizes) >= _FEWEST_FILES_PER_CALL and sum(self._sizes) > _BYTES_PER_CALL

    def records(self, commit: str) -> Records:
        """Return all of a commit's records. A broken file is an error."""
        data = self._read(self.git.blob_at(commit))
        name = f"{self.git.path} at {commit[:12]}"
        return memory_file.parse(data, name, known=self._known).records if data else {}

    def find(self, blob: str | None, versions: Collection[Record]) -> Records:
        """Return what a file has under these versions' ids, and wherever a conflict moved them."""
        return with_moved(partial(pick, skim(self._read(blob))), {each["id"] for each in versions})

    def uncommitted(self, data: bytes) -> list[Difference]:
        """Return how the file, whose content is `data`, differs from the last commit."""
        if self.git.is_committed():
            return []
        return _differences(self._read(self.git.blob_at("HEAD")), data)

    def unpushed(self) -> list[Difference] | None:
        """Return what this branch's commits have changed and no remote has; None if there is no remote."""
        if (pushed := self.git.last_pushed()) is None:
            return None
        head, blobs = self.git.blob_at("HEAD"), [*dict.fromkeys(map(self.git.blob_at, pushed))]
        if head in blobs:
            return []
        data = self._read(head)
        found, *others = [_differences(self._read(blob), data) for blob in blobs or [None]]
        for other in others:  # What a merge brought in from a remote is pushed already.
            ids = {each.id for each in other}
            found = [each for each in found if each.id in ids]
        return found

    def changes(self, memory_id: str | None = None) -> Iterator[tuple[Commit, Difference]]:
        """Yield what each commit of this branch did to the records, or to one of them, newest first."""
        read = lru_cache(4)(lambda commit: skim(self._read(self.git.blob_at(commit))))
        for commit in self.git.log():
            files = [read(commit.sha), *([*map(read, commit.parents)] or [{}])]
            ids = [memory_id] if memory_id else _unequal(*files[:2])
            now, *parents = (pick(items, ids) for items in files)
            for key in ids:
                before, after = parents[0].get(key), now.get(key)
                # A merge only brings along what the other branch's commits did.
                is_own_work = all(substance(parent.get(key)) != substance(after) for parent in parents)
                if is_own_work and (is_live(before) or is_live(after)):
                    yield commit, Difference(before, after)
                    if memory_id and after and not before and "was" not in after:
                        return  # Its first version: older commits cannot have it.

    def _read(self, blob: str | None) -> bytes:
        data = self.git.read_blob(blob) if blob else b""
        self._sizes.append(len(data))
        return data


def _unequal(new: Records, old: Records) -> list[str]:
    return [key for key in new | old if new.get(key) != old.get(key)]


def _differences(old: bytes, new: bytes) -> list[Difference]:
    before, after = skim(old), skim(new)
    ids = _unequal(after, before)
    return between(pick(before, ids), pick(after, ids))
