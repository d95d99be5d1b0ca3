"""What every reader yields: the notes of one file, and the reason for each that it could not take."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from norn_tui.errors import InputError, RefusedError
from norn_tui.model.memory import Scope
from norn_tui.model.record import MAX_MEMORIES, Record


class Note(NamedTuple):
    record: Record
    line: int
    scope: Scope | None = None  # Set if the file names one.
    native: bool = False  # Written by Norn, and so restored exactly as it is.
    has_own_id: bool = False  # Otherwise its id is a hash of its text.


class Skipped(NamedTuple):
    file: str
    line: int  # 0 if this is about no line in particular.
    reason: str


@dataclass
class IncomingFile:
    name: str
    in_project: bool = False
    format: str = ""
    source: str = ""  # For a document, the `source` of its memories.
    personal: bool = False  # One person's file: its notes are not the team's unless they say so.
    imported_by: str = ""  # The instruction file that names it with `@`.
    is_unreadable: bool = False  # It may hold notes, though none could be read.
    notes: list[Note] = field(default_factory=list)
    unmasked: list[Note] = field(default_factory=list)  # A document's notes with their secrets.
    skipped: list[Skipped] = field(default_factory=list)

    def skip(self, line: int, reason: str) -> None:
        self.skipped.append(Skipped(self.name, line, reason))

    @contextmanager
    def skipping(self, line: int) -> Iterator[None]:
        """Report a bad note as skipped, and go on with the others."""
        try:
            yield
        except (InputError, RefusedError) as error:
            self.skip(line, str(error))


def refuse_too_many(count: int, name: str) -> None:
    if count > MAX_MEMORIES:
        raise InputError(f"{name} has more than the limit of {MAX_MEMORIES:,} memories.", "Split it.")
