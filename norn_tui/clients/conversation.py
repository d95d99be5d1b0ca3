"""What one conversation has been told already."""

import time
from contextlib import suppress
from hashlib import blake2s
from pathlib import Path
from typing import TYPE_CHECKING

from norn_tui import clock, paths
from norn_tui.clients.work import WorkLog

if TYPE_CHECKING:
    from norn_tui.agent_text.sections import Item

_KEPT_DAYS = 30
_SAME_START_SECONDS = 10


def conversations_dir() -> Path:
    return paths.cache_dir() / "conversations"


class Conversation:
    """Each fact is an empty file with a hashed name. Making one is atomic, and hooks run in parallel."""

    def __init__(self, name: str) -> None:
        self._folder = conversations_dir() / hashed(name)
        self._lasting = self._folder.with_name(f"{self._folder.name}-work")  # This outlives a compaction.
        self.work = WorkLog(self._lasting / "log")

    def mark(self, fact: str) -> bool:
        """Mark a fact as told, and tell whether this is the first time."""
        return _create(self._folder, hashed(fact))

    def mark_asked(self) -> bool:
        """Mark the question before stopping as asked, and tell whether this is the first time."""
        return _create(self._lasting, "asked")

    def was_asked(self) -> bool:
        return (self._lasting / "asked").exists()

    def mark_start(self, description: str) -> bool:
        """Mark a start as briefed. False if the same one just was: a client may run Norn's hooks twice."""
        mark = self._lasting / hashed(description)
        if _create(self._lasting, mark.name):
            return True
        if is_new := time.time() - mark.stat().st_mtime > _SAME_START_SECONDS:
            mark.touch()
        return is_new

    def unmark(self, fact: str) -> bool:
        """Take a mark away, and tell whether it was there."""
        try:
            (self._folder / hashed(fact)).unlink()
        except FileNotFoundError:
            return False
        return True

    def claim(self, item: "Item") -> bool:
        """Mark this text of the memory as told, and tell whether it was new. A text implies its title."""
        is_new_title = self.mark(_fact(item, is_title=True))
        return is_new_title if item.is_title else self.mark(_fact(item, is_title=False))

    def has_been_told(self, item: "Item") -> bool:
        return (self._folder / hashed(_fact(item, is_title=item.is_title))).exists()

    def restart(self) -> None:
        """Forget what this conversation has been told."""
        _delete(self._folder)


def forget_old_conversations() -> None:
    horizon = time.time() - _KEPT_DAYS * clock.DAY
    for path in conversations_dir().glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < horizon:
                _delete(path)


def _delete(path: Path) -> None:
    import shutil

    with suppress(OSError):  # Another hook is at it too.
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _fact(item: "Item", *, is_title: bool) -> str:
    return f"{item.memory.id} {is_title} {item.memory.content}"


def _create(folder: Path, name: str) -> bool:
    try:
        (paths.private_dir(folder) / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def hashed(text: str) -> str:
    return blake2s(text.encode(errors="replace"), digest_size=12).hexdigest()
