"""What hooks keep about a conversation: what it was told, how much work it did, and who makes a call.

No words of the user's or of a memory are kept, only hashes.
"""

import json
import time
from collections import Counter
from contextlib import suppress
from hashlib import blake2s
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core import clock, paths

_KEPT_DAYS = 30
_MANY_EDITS, _MANY_STEPS, _MANY_PROMPTS = 4, 15, 8
_WORKING = "working"  # A fact from the agent's first step until it stops.


class Facts:
    """A set of strings on disk. Each is an empty file: making one is atomic, and hooks run in parallel."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, fact: object) -> bool:
        return (self.folder / _hashed(str(fact))).exists()

    def add(self, fact: str, *, kind: str = "", seconds: float | None = None) -> bool:
        """Add a fact, and tell whether it is new or, with `seconds`, older than that."""
        file = paths.private_dir(self.folder) / (f"{kind}-" * bool(kind) + _hashed(fact))
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            if seconds is None or time.time() - file.stat().st_mtime <= seconds:
                return False
            file.touch()
        return True

    def time_of(self, fact: str) -> float:
        """Return when a fact was last added, by the clock that dates files."""
        return (self.folder / _hashed(fact)).stat().st_mtime

    def counts(self) -> Counter[str]:
        """Count the facts that were added with a kind, by kind."""
        return Counter(file.name.partition("-")[0] for file in self.folder.glob("*-*"))


class Conversation:
    def __init__(self, name: str) -> None:
        self.told = Facts(_folder() / _hashed(name))  # What is in the agent's context.
        self.history = Facts(_folder() / _hashed(f"history of {name}"))  # This outlives a compaction.

    def restart(self) -> None:
        """Forget what the conversation has been told, as its agent has."""
        _delete(self.told.folder)

    def count_prompt(self, prompt: str, key: str) -> None:
        """Count a prompt, unless it is the client's own or only answers a menu. One `key` counts once."""
        from norn_tui.core.language.prompts import request_in

        if request_in(prompt) and self.history.add(key, kind="prompt") and _WORKING in self.history:
            self.count_interruption()  # Clients report no stop when a person cuts the agent short.

    def count_step(self, key: str, *, is_edit: bool) -> None:
        for kind in ("step", "edit") if is_edit else ("step",):
            if self.history.add(key, kind=kind):
                self.history.add(_WORKING)

    def count_interruption(self) -> None:
        self.history.add("", kind="interruption")

    def note_stop(self) -> None:
        _delete(self.history.folder / _hashed(_WORKING))

    def note_lines(self, file: str, lines: list[str]) -> None:
        """Keep hashes of the lines that an edit wrote, to tell later whether it was undone."""
        if lines and self.history.counts()["edit"] < _MANY_EDITS:
            noted = json.dumps([file, [_hashed(line.strip()) for line in lines]])
            (self.history.folder / f"{_hashed(noted)}.lines").write_text(noted)

    def may_have_learned(self) -> bool:
        """Tell whether there was substantial work, or some work was interrupted or undone."""
        count = self.history.counts()
        if count["edit"] >= _MANY_EDITS or count["step"] >= _MANY_STEPS or count["prompt"] >= _MANY_PROMPTS:
            return True
        return bool(count["interruption"]) or any(map(_is_undone, self.history.folder.glob("*.lines")))

    def started(self) -> str:
        """Return the time of the first prompt or step."""
        first = min(file.stat().st_mtime for file in self.history.folder.glob("*-*"))
        return clock.now(first - time.time())


class Caller(NamedTuple):
    """Who calls one of Norn's tools. A client tells that to the hook before the call, not to the server."""

    folder: str = ""  # Where the agent works now.
    model: str = ""
    conversation: str = ""

    def leave(self, key: str) -> None:
        """Leave this where the server will look for it."""
        (paths.private_dir(_folder()) / _hashed(key)).write_text(json.dumps(self))

    @classmethod
    def take(cls, key: str) -> "Caller":
        """Return what the hook has left for a call, if anything."""
        file = _folder() / _hashed(key)
        with suppress(OSError, ValueError, TypeError):
            left = cls(*json.loads(file.read_text()))
            file.unlink()
            return left
        return cls()


def call_key(client: str, tool: str, arguments: dict[str, Any]) -> str:
    """Return what both the hook and the server know of a call that has no id."""
    return json.dumps([client, tool, arguments], sort_keys=True)


def forget_old_conversations() -> None:
    horizon = time.time() - _KEPT_DAYS * clock.DAY
    for path in _folder().glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < horizon:
                _delete(path)


def _is_undone(noted: Path) -> bool:
    """Tell whether all the lines that an edit wrote are gone, whoever removed them."""
    file, hashes = json.loads(noted.read_text())
    text = Path(file).read_text("utf-8", "replace") if Path(file).is_file() else ""
    return set(hashes).isdisjoint(_hashed(line.strip()) for line in text.split("\n"))


def _delete(path: Path) -> None:
    import shutil

    with suppress(OSError):  # Another hook may be deleting it too.
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _folder() -> Path:
    return paths.cache_dir() / "conversations"


def _hashed(text: str) -> str:
    return blake2s(text.encode(errors="replace"), digest_size=12).hexdigest()
