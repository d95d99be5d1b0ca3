"""A person's choice of what to import. The clone remembers it, so what was left is not offered again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from norn_tui.formats.incoming import IncomingFile
from norn_tui.model.memory import Memory
from norn_tui.session import Session
from norn_tui.store.journal import DocumentRead

_KEY_LENGTH = 13


class Left(NamedTuple):
    """What is not to be imported: files by their names in the preview, and new memories by their ids."""

    files: Collection[str] = ()
    memories: Collection[str] = ()


class PreviewedMemory(NamedTuple):
    memory: Memory
    ticked: bool  # Not if it was left last time.


class PreviewedFile(NamedTuple):
    name: str
    format: str  # Empty if it was not read; `skipped` then says why.
    ticked: bool
    counts: dict[str, int]  # Of created, updated, retired and unchanged memories.
    memories: list[PreviewedMemory]  # The new ones. Updates and retirements go with their file.
    skipped: list[tuple[int, str]]  # Each with its line and the reason.


def key_of(memory_id: str) -> str:
    return memory_id[:_KEY_LENGTH]


def left_earlier(session: Session, files: list[IncomingFile], named: Collection[str] = ()) -> Left:
    """Return what a person left of these files. A file that they now name is wanted after all."""
    read = session.journal.documents()
    known = [(each, read[each.source]) for each in files if each.source in read]
    return Left(
        {each.name for each, past in known if past.is_left and each.source not in named},
        {key for each, past in known for key in _ids_among(each, set(past.left))},
    )


def remember_choice(session: Session, files: list[IncomingFile], left: Left, held: Collection[str]) -> None:
    """Note which texts these documents had, and which were left. `held` are those that have memories."""
    read = session.journal.documents()
    for each in (each for each in files if each.source):
        ids = [note.record["id"] for note in each.notes]
        if each.name not in left.files:
            read[each.source] = DocumentRead(_keys(ids), _keys(key for key in ids if key in left.memories))
        elif each.source not in held:
            read[each.source] = DocumentRead(is_left=True)
    session.journal.note_documents(read)


def _ids_among(incoming: IncomingFile, keys: set[str]) -> list[str]:
    return [note.record["id"] for note in incoming.notes if key_of(note.record["id"]) in keys]


def _keys(ids: Iterable[str]) -> list[str]:
    return sorted(map(key_of, ids))
