"""Trust in the remote's default branch, which a person gives with `norn confirm --merged`."""

from norn_tui.core.db import BRIEF
from norn_tui.core.git.tracked_file import TrackedFile
from norn_tui.core.model import memory_file
from norn_tui.core.model.record import texts_of
from norn_tui.core.store.doubts import Kind
from norn_tui.core.store.journal import Journal
from norn_tui.core.store.project import Project
from norn_tui.core.store.view import View


def follow(project: Project, journal: Journal, view: View, ref: str, digest: str) -> None:
    """Let through the waiting texts that the trusted branch holds now, and no others."""
    if repository := project.repository:
        git = TrackedFile(repository, project.file)
        stamp = [ref, digest, repository.refs_signature(), view.waiting_rows()]
        view.memo("merged", stamp, lambda: _renew(git, journal, view, ref))


def _renew(git: TrackedFile, journal: Journal, view: View, ref: str) -> bool:
    trusted, waiting = journal.doubts.open(Kind.MERGED), view.entries(view.waiting_rows())
    tip = git.resolve(ref) if ref and (trusted or waiting) else None
    items = memory_file.skim(git.read_blob(blob)) if tip and (blob := git.blob_at(tip)) else {}
    ids = {doubt.id for doubt in trusted} | {entry.origin or entry.id for entry in waiting}
    held = {(key, text) for key, each in memory_file.pick(items, ids).items() for _, text in texts_of(each)}
    before = {(doubt.id, doubt.data) for doubt in trusted}
    now = held & (before | {(each.origin or each.id, risk.text) for each in waiting for risk in each.risks})
    if now != before:
        with journal.database.transaction(patience=BRIEF):
            for key in {key for key, _ in now ^ before}:
                journal.doubts.delete(key, Kind.MERGED)
                journal.touch(key)
                for text in (text for other, text in now if other == key):
                    journal.doubts.add(key, Kind.MERGED, text)
    return True
