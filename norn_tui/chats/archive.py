"""One project's past chats. They are off until a person turns them on, and are never exported."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui.agent_text.budget import excerpt
from norn_tui.errors import InputError, RefusedError
from norn_tui.model.memory import cleaned, resolve
from norn_tui.text import MAX_QUERY

if TYPE_CHECKING:
    from norn_tui.chats.index import ChatIndex, Turn

_EXCERPT = 500


class ChatArchive:
    def __init__(self, root: Path, journal_folder: Path, cache_folder: Path) -> None:
        self._root = root
        self._journal_folder = journal_folder
        self._cache_folder = cache_folder
        # This file exists while chats are on. It lists the requests to remember that a person has dealt with.
        self._switch = journal_folder / "chats-on"

    @staticmethod
    def purge(journal_folder: Path, texts: Sequence[str]) -> None:
        """Erase the turns that repeat one of these texts, from the index of each worktree of a project."""
        from norn_tui.chats.index import ChatIndex

        for index in ChatIndex.of_each_worktree(journal_folder):
            index.purge(texts)

    def is_on(self) -> bool:
        return self._switch.exists()

    def turn_on(self) -> None:
        self._switch.touch(0o600)

    def turn_off(self) -> None:
        from norn_tui.chats.index import ChatIndex

        self._switch.unlink(missing_ok=True)
        for index in ChatIndex.of_each_worktree(self._journal_folder):
            index.database.delete()

    def search(self, query: str, limit: int) -> "list[Turn]":
        """Return the turns that best match by keyword, each cut to its matching part."""
        from norn_tui.language.passages import best_passage

        if not query.strip():
            raise InputError("The query is empty.", "Give some words from the chat.")
        query = query[:MAX_QUERY]
        return [
            turn._replace(text=excerpt(turn.text, best_passage(query, turn.text, None), _EXCERPT))
            for turn in self.current_index().search(query, limit)
        ]

    def turn(self, prefix: str) -> "Turn":
        found = {turn.id: turn for turn in self.current_index().starting_with(cleaned(prefix))}
        return found[resolve(prefix, found, "turn of a chat")]

    def open_requests(self) -> "list[Turn]":
        """Return the turns in which the user asked for something to be remembered, and no agent saved it."""
        dismissed = set(self._switch.read_text().split())
        return [turn for turn in self.current_index().requests() if turn.id not in dismissed]

    def dismiss(self, turn: "Turn") -> None:
        with self._switch.open("a") as dismissed:
            dismissed.write(f"{turn.id}\n")

    def reopen(self, turn_id: str) -> None:
        if self.is_on():
            self._switch.write_text(self._switch.read_text().replace(f"{turn_id}\n", ""))

    def current_index(self) -> "ChatIndex":
        from norn_tui.chats.index import ChatIndex

        if not self.is_on():
            raise RefusedError("Past chats are off.", "The user can turn them on with `norn chats --on`.")
        index = ChatIndex(self._cache_folder, self._journal_folder)
        index.follow(self._root)
        return index
