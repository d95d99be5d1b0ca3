"""Where past chats meet memories: who may read them, and saving what the user asked for in one."""

from typing import TYPE_CHECKING

from norn_tui.chats.archive import ChatArchive
from norn_tui.errors import RefusedError
from norn_tui.operations.reading import searchable_rows
from norn_tui.session import Session
from norn_tui.store.view import Entry

if TYPE_CHECKING:
    from norn_tui.chats.index import Turn
    from norn_tui.operations.remember import Remembered

_SAME_WORDS = 0.6


def switch(session: Session, *, on: bool) -> None:
    session.require_person()
    if on:
        _archive(session).turn_on()
    else:
        _archive(session).turn_off()


def are_readable(session: Session) -> bool:
    """Tell whether chats are on here, and within the actor's rights."""
    return bool(session.project) and _may_read(session) and _archive(session).is_on()


def search(session: Session, query: str, limit: int) -> "list[Turn]":
    if not _may_read(session):
        raise RefusedError("This client's rights do not cover past chats.", "See `norn access`.")
    return _archive(session).search(query, limit)


def save(session: Session, turn_id: str) -> "Remembered":
    """Store what a turn asked to have remembered, else all of it, as a private memory."""
    from norn_tui.operations.remember import remember

    session.require_person()
    turn = _archive(session).turn(turn_id)
    saved = remember(session, turn.request or turn.text, {}, scope="private")
    dismiss(session, turn.id)
    return saved


def dismiss(session: Session, turn_id: str) -> "Turn":
    """Take a request to remember out of Review, as a change that can be undone."""
    session.require_person()
    turn = _archive(session).turn(turn_id)
    with session.write("drop") as batch:
        _archive(session).dismiss(turn)
        about = Entry({"id": turn.id, "content": f"A request in a chat with {turn.client}"}, "private")
        batch.note_answer(about)
        batch.on_undo(about, "chat", turn.id)
    return turn


def reopen(session: Session, turn_id: str) -> None:
    _archive(session).reopen(turn_id)


def unsaved_requests(session: Session) -> "list[Turn]":
    requests = _archive(session).open_requests() if are_readable(session) else []
    return [turn for turn in requests if not _is_remembered(session, turn.request)]


def catch_up(session: Session) -> None:
    """Index the chats now, if they are on. A purge does, or an index built later would take its words in."""
    if session.project and _archive(session).is_on():
        _archive(session).current_index()


def _archive(session: Session) -> ChatArchive:
    return ChatArchive(session.require_project().root, session.journal.folder, session.view.folder)


def _may_read(session: Session) -> bool:
    """Apply the actor's rights to a chat, which is private and has no kind or tags."""
    return session.actor.rights.covers({}, "private")


def _is_remembered(session: Session, text: str) -> bool:
    from norn_tui.language.terms import overlap

    hits = session.checkout.search.rank(text, limit=3, only=searchable_rows(session), meaning=False).hits
    near = session.view.entries(hit.row for hit in hits)
    return any(overlap(text, entry.record["content"]) >= _SAME_WORDS for entry in near)
