"""This project's past chats. They are off until a person turns them on, and are never exported."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.agent_text.budget import excerpt
from norn_tui.errors import InputError, RefusedError
from norn_tui.model.record import Record
from norn_tui.service.purging import Purging
from norn_tui.service.remembering import Remembered
from norn_tui.service.reviewing import ReviewItem
from norn_tui.service.session import action, clean_id, resolve
from norn_tui.service.upkeep import Upkeep
from norn_tui.store import identity
from norn_tui.text import MAX_QUERY, one_line

if TYPE_CHECKING:
    from norn_tui.chats.index import ChatIndex, Turn

_EXCERPT = 500
_SAME_WORDS = 0.6


@dataclass(frozen=True)
class ChatConcern(ReviewItem):
    turn: "Turn" = field(kw_only=True)


class Chats(Purging, Upkeep):
    @action
    def set_chats(self, *, on: bool) -> None:
        """Allow searching this project's transcripts; or stop, and delete their index."""
        from norn_tui.chats.index import ChatIndex

        self._require_person()
        self._require_project()
        if on:
            self._chat_switch.touch(0o600)
        else:
            self._chat_switch.unlink(missing_ok=True)
            for index in ChatIndex.of_each_worktree(self._stores.journal.folder):
                index.database.delete()

    @action
    def chats(self, query: str, *, limit: int = 5) -> "list[Turn]":
        """The turns that best match by keyword, each cut to its matching part."""
        from norn_tui.language.passages import best_passage

        if not query.strip():
            raise InputError("The query is empty.", "Give some words from the chat.")
        query = query[:MAX_QUERY]
        return [
            turn._replace(text=excerpt(turn.text, best_passage(query, turn.text, None), _EXCERPT))
            for turn in self._current_chats().search(query, limit)
        ]

    @action
    def save_chat(self, turn_id: str, content: str | None = None, *, scope: str = "private") -> Remembered:
        """Store what a turn asked to have remembered, else all of it, or `content` in its place."""
        self._require_person()
        turn = self._turn(turn_id)
        saved = self.remember(content or turn.request or turn.text, scope=scope)
        self.dismiss_chat(turn.id)
        return saved

    @action
    def dismiss_chat(self, turn_id: str) -> "Turn":
        """Take a request to remember out of the review."""
        self._require_person()
        turn = self._turn(turn_id)
        with self._chat_switch.open("a") as settled:
            settled.write(f"{turn.id}\n")
        return turn

    @property
    def _chat_switch(self) -> Path:
        """There while chats are on. It lists the requests that are settled."""
        return self._stores.journal.folder / "chats-on"

    def _may_read_chats(self) -> bool:
        """A chat is private, and has no kind or tags."""
        return self._actor.rights.covers({}, "private")

    def _chat_index(self) -> "ChatIndex":
        from norn_tui.chats.index import ChatIndex

        index = ChatIndex(self._view.folder, self._stores.journal.folder)
        index.follow(self._require_project().root)
        return index

    def _current_chats(self) -> "ChatIndex":
        if not self._may_read_chats():
            raise RefusedError("This client's rights do not cover past chats.", "See `norn access`.")
        self._require_project()
        if not self._chat_switch.exists():
            raise RefusedError("Past chats are off.", "The user can turn them on with `norn chats --on`.")
        return self._chat_index()

    def _scrub(self, versions: dict[str, list[Record]]) -> None:
        """A purged memory's words are also in the chat that it came from."""
        from norn_tui.chats.index import ChatIndex

        super()._scrub(versions)
        if self._chat_switch.exists():
            self._chat_index()  # Or one that is built later would take the words in.
        texts = [
            record["content"] for records in versions.values() for record in records if record["content"]
        ]
        for folder in identity.journals_dir().glob("*/"):
            for index in ChatIndex.of_each_worktree(folder):
                index.purge(texts)

    def _turn(self, prefix: str) -> "Turn":
        found = {turn.id: turn for turn in self._current_chats().starting_with(clean_id(prefix))}
        return found[resolve(prefix, found, "turn of a chat")]

    def _topics(self) -> dict[str, Callable[[], Iterator[ReviewItem]]]:
        return super()._topics() | {"chat": self._unsaved_requests}

    def _unsaved_requests(self) -> Iterator[ReviewItem]:
        if not (self._chat_switch.exists() and self._may_read_chats()):
            return
        settled = set(self._chat_switch.read_text().split())
        for turn in self._current_chats().requests():
            if turn.id not in settled and not self._is_remembered(turn.request):
                reason = (
                    f"asked of {turn.client}, but not saved [{turn.id[:8]}]: {one_line(turn.request, 300)}"
                )
                yield ChatConcern("chat", (), reason, turn=turn)

    def _is_remembered(self, text: str) -> bool:
        from norn_tui.language.terms import overlap

        hits = self._place.search.rank(text, limit=3, only=self._allowed(), meaning=False).hits
        near = self._view.entries(hit.row for hit in hits)
        return any(overlap(text, entry.record["content"]) >= _SAME_WORDS for entry in near)
