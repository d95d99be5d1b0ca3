"""What one conversation has been told already."""

import time
from contextlib import suppress
from hashlib import blake2s
from pathlib import Path

from norn_tui import clock, paths
from norn_tui.agent_text.sections import Item
from norn_tui.clients.work import WorkLog

_KEPT_DAYS = 30


class Conversation:
    """Each fact is an empty file with a hashed name. Making one is atomic, and hooks run in parallel."""

    def __init__(self, name: str) -> None:
        self._folder = paths.cache_dir() / "conversations" / _hashed(name)
        self._lasting = self._folder.with_name(f"{self._folder.name}-work")  # This outlives a compaction.
        self.work = WorkLog(self._lasting / "log")

    def mark(self, fact: str) -> bool:
        """Mark a fact as told, and tell whether this is the first time."""
        return _create(self._folder, _hashed(fact))

    def mark_asked(self) -> bool:
        """Mark the question before stopping as asked, and tell whether this is the first time."""
        return _create(self._lasting, "asked")

    def unmark(self, fact: str) -> bool:
        """Take a mark away, and tell whether it was there."""
        try:
            (self._folder / _hashed(fact)).unlink()
        except FileNotFoundError:
            return False
        return True

    def claim(self, item: Item) -> bool:
        """Mark this text of the memory as told, and tell whether it was new. A text implies its title."""
        text = f"{item.memory.id} {item.memory.content}"
        is_new_title = self.mark(f"title {text}")
        return is_new_title if item.is_title else self.mark(text)

    def restart(self) -> None:
        """Forget this conversation, and those that ended long ago."""
        import shutil

        horizon = time.time() - _KEPT_DAYS * clock.DAY
        for folder in self._folder.parent.glob("*"):
            with suppress(OSError):  # Another hook is tidying too.
                if folder == self._folder or folder.stat().st_mtime < horizon:
                    shutil.rmtree(folder)


def _create(folder: Path, name: str) -> bool:
    try:
        (paths.private_dir(folder) / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _hashed(text: str) -> str:
    return blake2s(text.encode(errors="replace"), digest_size=12).hexdigest()
