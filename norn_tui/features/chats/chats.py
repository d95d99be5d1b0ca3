"""One project's past chats. They are off until a person turns them on, and are never exported."""

from collections.abc import Sequence
from pathlib import Path

from norn_tui.core.agent_text.budget import excerpt
from norn_tui.core.errors import InputError, RefusedError
from norn_tui.core.language.passages import best_passage
from norn_tui.core.language.terms import overlap
from norn_tui.core.model.memory import cleaned, resolve
from norn_tui.core.store.stores import views_dir
from norn_tui.core.store.view import Entry
from norn_tui.core.text import MAX_QUERY
from norn_tui.features.chats.index import ChatIndex, Turn
from norn_tui.features.memories.reading import searchable_rows
from norn_tui.features.memories.remember import Remembered, remember
from norn_tui.session import Session

_EXCERPT = 500
_SAME_WORDS = 0.6


def switch(session: Session, *, on: bool) -> None:
    session.require_person()
    if on:
        _switch(session).touch(0o600)
        return
    _switch(session).unlink(missing_ok=True)
    for index in _indexes(session.journal.folder):
        index.database.delete()


def are_readable(session: Session) -> bool:
    """Tell whether chats are on here, and within the actor's rights."""
    return bool(session.project) and _may_read(session) and _switch(session).exists()


def search(session: Session, query: str, limit: int = 5) -> list[Turn]:
    """Return the turns that best match by keyword, each cut to its matching part."""
    if not _may_read(session):
        raise RefusedError("This client's rights do not cover past chats.", "See `norn access`.")
    if not (query := query[:MAX_QUERY]).strip():
        raise InputError("The query is empty.", "Give some words from the chat.")
    return [
        turn._replace(text=excerpt(turn.text, best_passage(query, turn.text, None), _EXCERPT))
        for turn in _current_index(session).search(query, limit)
    ]


def save(session: Session, turn_id: str) -> Remembered:
    """Store what a turn asked to have remembered, else all of it, as a private memory."""
    session.require_person()
    turn = _turn(session, turn_id)
    saved = remember(session, turn.request or turn.text, {}, scope="private")
    dismiss(session, turn.id)
    return saved


def dismiss(session: Session, turn_id: str) -> Turn:
    """Take a request to remember out of Review, as a change that can be undone."""
    session.require_person()
    turn = _turn(session, turn_id)
    with session.write("drop") as batch, _switch(session).open("a") as dismissed:
        dismissed.write(f"{turn.id}\n")
        about = Entry({"id": turn.id, "content": f"A request in a chat with {turn.client}"}, "private")
        batch.note_answer(about)
        batch.on_undo(about, "chat", turn.id)
    return turn


def reopen(session: Session, turn_id: str) -> None:
    if (file := _switch(session)).exists():
        file.write_text(file.read_text().replace(f"{turn_id}\n", ""))


def unsaved_requests(session: Session) -> list[Turn]:
    """Return the turns in which the user asked for something to be remembered, and nobody saved it."""
    if not are_readable(session):
        return []
    dismissed = set(_switch(session).read_text().split())
    requests = (turn for turn in _current_index(session).requests() if turn.id not in dismissed)
    return [turn for turn in requests if not _is_remembered(session, turn.request)]


def catch_up(session: Session) -> None:
    """Index the chats now, if they are on. A purge can keep out only the turns that it finds in the index."""
    if session.project and _switch(session).exists():
        _current_index(session)


def purge(journal_folder: Path, texts: Sequence[str]) -> None:
    """Erase the turns that repeat one of these texts, from the index of each worktree of a project."""
    for index in _indexes(journal_folder):
        index.purge(texts)


def _switch(session: Session) -> Path:
    """Return the file that exists while chats are on. It lists the requests that were dismissed."""
    session.require_project()
    return session.journal.folder / "chats-on"


def _indexes(journal_folder: Path) -> list[ChatIndex]:
    of_worktrees = (views_dir() / journal_folder.name).glob("*/chats.db")
    return [ChatIndex(path.parent, journal_folder) for path in of_worktrees]


def _current_index(session: Session) -> ChatIndex:
    if not _switch(session).exists():
        raise RefusedError("Past chats are off.", "The user can turn them on with `norn chats --on`.")
    index = ChatIndex(session.view.folder, session.journal.folder)
    index.update(session.require_project().root)
    return index


def _turn(session: Session, prefix: str) -> Turn:
    found = {turn.id: turn for turn in _current_index(session).starting_with(cleaned(prefix))}
    return found[resolve(prefix, found, "turn of a chat")]


def _may_read(session: Session) -> bool:
    """Apply the actor's rights to a chat, which is private and has no kind or tags."""
    return session.actor.rights.covers({}, "private")


def _is_remembered(session: Session, text: str) -> bool:
    hits = session.checkout.search.rank(text, limit=3, only=searchable_rows(session), meaning=False).hits
    near = session.view.entries(hit.row for hit in hits)
    return any(overlap(text, entry.record["content"]) >= _SAME_WORDS for entry in near)
