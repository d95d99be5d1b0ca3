"""Triggers: plain texts whose presence in added code, or in a shell command, brings up their memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

COMMAND = "$ "  # A trigger that starts with this is for shell commands only.
_GRAM, _FEW = 4, 200
Added = Mapping[str, Mapping[int, str]]  # For each file's path, the text of its new lines by their numbers.


class Hit(NamedTuple):
    trigger: str
    path: str = ""  # Empty for a command.
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line > 0 else self.path or "the command"


class Triggers:
    """Finds many triggers at once. Letter case and the amount of white space are ignored."""

    def __init__(self, triggers: Iterable[str]) -> None:
        self._needles = [(trigger, _plain(trigger.removeprefix(COMMAND))) for trigger in triggers]
        self._by_start: dict[str, list[tuple[str, str]]] = {}
        for trigger, needle in self._needles:
            start = needle[:_GRAM] if len(needle) >= _GRAM else ""
            self._by_start.setdefault(start, []).append((trigger, needle))

    def __len__(self) -> int:
        return len(self._needles)

    def in_files(self, added: Added) -> Iterator[Hit]:
        """Yield each line that has a trigger. Norn's own files spell them all, so do not count."""
        for path, lines in added.items():
            if ".norn" in path.split("/"):
                continue
            found = self._found_in(f" {' '.join(' '.join(lines.values()).split())} ".casefold())
            plain = {number: _plain(line) for number, line in lines.items()} if found else {}
            for trigger, needle in found:
                if not trigger.startswith(COMMAND):
                    yield from (
                        Hit(trigger, path, number) for number, line in plain.items() if needle in line
                    )

    def in_command(self, command: str) -> Iterator[Hit]:
        """Yield the triggers in a command. There one starts a word: `npm install` is not `pnpm install`."""
        text = _plain(command.replace("\\\n", ""))
        for trigger, needle in self._found_in(text):
            if re.search(rf"(?:(?<![a-z0-9])|(?![a-z0-9])){re.escape(needle)}", text):
                yield Hit(trigger)

    def _found_in(self, text: str) -> list[tuple[str, str]]:
        """Return each trigger in a text, with its plain form. Most are ruled out by their two ends."""
        if len(self._needles) < _FEW:
            return [(trigger, needle) for trigger, needle in self._needles if needle in text]
        grams = {text[at : at + _GRAM] for at in range(len(text) + 1)}  # The last is empty.
        return [
            (trigger, needle)
            for start in sorted(grams & self._by_start.keys())
            for trigger, needle in self._by_start[start]
            if (not start or needle[-_GRAM:] in grams) and needle in text
        ]


def _plain(text: str) -> str:
    return re.sub(r"\s+", " ", text).casefold()
