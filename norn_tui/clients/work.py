"""How much an agent has done in one conversation. Only counts are kept, never the user's words."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from norn_tui import clock, paths
from norn_tui.language.vocabulary import PROHIBITIONS, any_of

# How people set an agent right: a no, a complaint, a reminder, or a standing rule.
_CORRECTION = (
    r"(?i)^\W*(?:no|nope|wrong|stop|wait|actually|undo|revert)\b(?![ -](?:problem|worries|rush|need))"
    r"|\b(?:that|this|it)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct|what|how))"
    r"|\b(?:i|we) (?:said|told you|asked (?:you|for))\b"
    r"|\byou (?:forgot|missed|broke|should(?:n['’]t| not)? have)\b"
    rf"|\b(?:we|please) (?:always\b|{any_of(PROHIBITIONS)})"
    rf"|(?:^|[.!,;] ){any_of(PROHIBITIONS)} (?!worry|forget)\w"
    r"|\bfrom now on\b|\bnext time\b|\binstead\b(?! of)"
)
_MANY_EDITS, _MANY_STEPS, _MANY_PROMPTS = 4, 15, 8


class Work(NamedTuple):
    started: str
    prompts: int
    corrections: int
    steps: int  # Tool calls that a hook saw, edits included.
    edits: int

    @property
    def may_have_taught(self) -> bool:
        """True after substantial work, or a correction of some work; never after a short exchange."""
        is_substantial = (
            self.edits >= _MANY_EDITS or self.steps >= _MANY_STEPS or self.prompts >= _MANY_PROMPTS
        )
        return is_substantial or bool(self.corrections and (self.steps or self.prompts > 2))


class WorkLog:
    """A file with a word for each event. Appending is atomic, and hooks run in parallel."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def note_prompt(self, prompt: str) -> None:
        """Count a prompt, unless it is the client's own or only answers a menu."""
        from norn_tui.language.prompts import request_in

        if request := request_in(prompt):
            is_correction = self.read().prompts and re.search(_CORRECTION, request[:500])
            self._append("prompt correction" if is_correction else "prompt")

    def note_step(self, *, is_edit: bool) -> None:
        self._append("step edit" if is_edit else "step")

    def read(self) -> Work:
        words = self._file.read_text().split() if self._file.exists() else []
        counts = Counter(words)
        return Work(
            next(iter(words), clock.now()),
            *(counts[name] for name in ("prompt", "correction", "step", "edit")),
        )

    def _append(self, words: str) -> None:
        paths.private_dir(self._file.parent)
        with self._file.open("a") as file:
            file.write(f"{'' if file.tell() else clock.now()} {words}\n")
