"""The records that git's commits hold, and following exported records into commits."""

from collections.abc import Container, Iterator
from functools import lru_cache, partial
from json import detect_encoding

from norn_tui.core.db import BRIEF
from norn_tui.core.git.tracked_file import Commit, TrackedFile
from norn_tui.core.model import followed, memory_file
from norn_tui.core.model.change import Change
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.model.lineage import moved_to, with_moved
from norn_tui.core.model.memory_file import pick, skim
from norn_tui.core.model.merge import Records, merge_record
from norn_tui.core.model.record import MAX_CONTENT, Record, is_live, normalize, substance, texts_of
from norn_tui.core.store import readable
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.homes import Home
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.project import Project
from norn_tui.core.store.view import View

# What one call reads of other commits' files. The next call goes on where it stopped.
_BYTES_PER_CALL = 16 * 2**20
_FEWEST_FILES_PER_CALL = 4


class FileHistory:
    """For one call: it keeps a git process, and counts what it has read."""

    def __init__(self, project: Project, known: Container[bytes] = (), home: Home | None = None) -> None:
        """Open the history of the project's file, or of `home`.

        `known` makes reading quicker: see `memory_file.parse`.
        """
        self._repository = project.require_repository()
        self._file = project.top / home.file if home else project.file
        self.git = TrackedFile(self._repository, self._file)
        self._known, self._is_copy = known, bool(home and home.follows)
        self._sizes: list[int] = []

    def has_read_enough(self) -> bool:
        return len(self._sizes) >= _FEWEST_FILES_PER_CALL and sum(self._sizes) > _BYTES_PER_CALL

    def records(self, commit: str) -> Records:
        """Return all of a commit's records. A broken file is an error."""
        data = self._read(self.git.blob_at(commit))
        name = f"{self.git.path} at {commit[:12]}"
        if data and self._is_copy:
            return followed.parse(data, name)[1].records
        return memory_file.parse(data, name, known=self._known).records if data else {}

    def proposals(self, commit: str, records: Records) -> Records:
        """Return what is typed into MEMORY.md in a commit or, without one, on the disk."""
        git = TrackedFile(self._repository, readable.beside(self._file))
        data = git.read_blob(blob) if commit and (blob := git.blob_at(commit)) else b""
        text = data.decode(detect_encoding(data), "replace") if commit else readable.text_of(self._file)
        typed = readable.parse(text, records.values).typed
        found = (normalize(readable.proposed(each[:MAX_CONTENT], slot)[0]) for each, slot in typed.items())
        return {each["id"]: each for each in found if not (self._is_copy or is_live(records.get(each["id"])))}

    def find(self, blob: str | None, ids: set[str]) -> Records:
        """Return what a file has under these ids, and wherever a conflict moved their texts."""
        return with_moved(partial(pick, self._skim(self._read(blob))), ids)

    def uncommitted(self, data: bytes) -> list[Difference]:
        """Return how the file, whose content is `data`, differs from the last commit."""
        if self.git.is_committed():
            return []
        return self._differences(self._read(self.git.blob_at("HEAD")), data)

    def unpushed(self) -> list[Difference] | None:
        """Return what this branch's commits have changed and no remote has; None if there is no remote."""
        if (pushed := self.git.last_pushed()) is None:
            return None
        head, blobs = self.git.blob_at("HEAD"), [*dict.fromkeys(map(self.git.blob_at, pushed))]
        if head in blobs:
            return []
        data = self._read(head)
        found, *others = [self._differences(self._read(blob), data) for blob in blobs or [None]]
        for other in others:  # What a merge brought in from a remote is pushed already.
            ids = {each.id for each in other}
            found = [each for each in found if each.id in ids]
        return found

    def changes(self, memory_id: str | None = None) -> Iterator[tuple[Commit, Difference]]:
        """Yield what each commit of this branch did to the records, or to one of them, newest first."""
        read = lru_cache(4)(lambda commit: self._skim(self._read(self.git.blob_at(commit))))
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

    def _differences(self, old: bytes, new: bytes) -> list[Difference]:
        before, after = self._skim(old), self._skim(new)
        ids = _unequal(after, before)
        return between(pick(before, ids), pick(after, ids))

    def _skim(self, data: bytes) -> Records:
        return followed.skim(data) if self._is_copy else skim(data)

    def _read(self, blob: str | None) -> bytes:
        data = self.git.read_blob(blob) if blob else b""
        self._sizes.append(len(data))
        return data


def _unequal(new: Records, old: Records) -> list[str]:
    return [key for key in new | old if new.get(key) != old.get(key)]


def follow_exports(project: Project, journal: Journal, view: View, patience: float) -> bool:
    """Adopt edits by hand to exported records, and end the changes that a commit now holds.

    Git is read before the journal is locked. Returns False if commits are left for the next call.
    """
    waiting = {(change.id, change.checkout): change for change in journal.exported()}
    at_head: Records = {}
    committed: dict[tuple[str, str], tuple[str, Records]] = {}
    seen = set(journal.database.get("tips", []))  # The commits that have been searched before.
    tips, unread = [], []
    if project.repository:
        history = FileHistory(project)
        tips, head = history.git.tips(), history.git.resolve("HEAD")
        # Whatever this clone committed, a reflog names. Tips that were read before hold nothing newer.
        unread = [*filter(None, [head]), *(tip for tip in tips if tip not in seen and tip != head)]
        left, blobs = dict(waiting), set()
        while left and unread and not history.has_read_enough():
            if (blob := history.git.blob_at(commit := unread.pop(0))) not in blobs:
                blobs.add(blob)
                records = history.find(blob, {change.id for change in left.values()})
                at_head = records if commit == head else at_head
                for key in [key for key, each in left.items() if each.is_exported_as(records.get(each.id))]:
                    committed[key] = commit, records
                    del left[key]
        unread = unread if left else []

    with journal.database.transaction(patience=patience):
        in_file = view.in_file(change.id for change in waiting.values())
        for change in journal.exported():
            key = change.id, change.checkout
            if key not in waiting or change.exported != waiting[key].exported:  # Exported again meanwhile.
                continue
            if key in committed:
                _end(journal, change, *committed[key])
            elif change.checkout == project.checkout and (theirs := in_file.get(change.id)):
                _touch_up(journal, view, change, theirs, at_head.get(change.id))
        if (read := set(tips) - set(unread)) != seen:
            journal.database.set("tips", sorted(read))
    return not unread


def _touch_up(journal: Journal, view: View, change: Change, theirs: Record, committed: Record | None) -> None:
    """Take the file's version for ours, where a person or a merge has changed it since the export."""
    assert change.exported
    is_redated = theirs["updatedAt"] > change.exported["updatedAt"] and change.may_be_touch_up(theirs)
    is_ours = change.is_exported_as(theirs) or (is_redated and theirs != committed)
    if theirs == change.exported or not is_ours:
        return
    if moved := moved_to(theirs, change.exported):
        if change.record != change.exported:
            return
        for second in view.in_file([moved]).values():
            journal.put_change(Change(change.checkout, change.branch, second, exported=second))
    merged = merge_record(change.exported, change.record, theirs)
    if len(merged) == 1:  # Otherwise it conflicts with a later edit, and the view goes on showing both.
        journal.put_change(change._replace(record=merged[0], exported=theirs))


def _end(journal: Journal, change: Change, commit: str, records: Records) -> None:
    """Swap a change for a copy of what was committed. An edit made since the export stays a change."""
    assert change.exported
    journal.doubts.delete(change.id, Kind.NEW)
    journal.keep_committed(records[change.id], commit)
    if moved := records.get(moved_to(records[change.id], change.exported) or ""):
        journal.keep_committed(moved, commit)
    if change.record == change.exported:
        journal.drop_change(change)
    else:
        journal.put_change(change._replace(base=change.exported, exported=None))


def follow_trusted(project: Project, journal: Journal, view: View, ref: str) -> None:
    """Let through the waiting texts that the branch of `norn confirm --merged` holds now, and no others."""
    repository, own = project.require_repository(), Home(project.folder)
    before = {(doubt.id, *doubt.data) for doubt in journal.doubts.open(Kind.MERGED)}
    asked = before | {
        (entry.origin or entry.id, (entry.home or own).file, risk.text)
        for entry in view.entries(view.waiting_rows())
        for risk in entry.risks
    }
    held = set()
    for file in {file for _, file, _ in asked} if ref else ():
        git = TrackedFile(repository, repository.root / file)
        if (tip := git.resolve(ref)) and (blob := git.blob_at(tip)):
            records = pick(skim(git.read_blob(blob)), {key for key, _, _ in asked})
            held |= {(key, file, text) for key, each in records.items() for _, text in texts_of(each)}
    if changed := {key for key, _, _ in (held & asked) ^ before}:
        with journal.database.transaction(patience=BRIEF):
            for key in changed:
                journal.doubts.delete(key, Kind.MERGED)
                journal.touch(key)
            for key, *place in (each for each in held & asked if each[0] in changed):
                journal.doubts.add(key, Kind.MERGED, place)
