"""What a tab asks of the main screen. They bubble up to it, so no tab has to know it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message

if TYPE_CHECKING:
    from norn_tui.operations.projects import KnownProject


@dataclass
class ShowMemory(Message):
    memory_id: str


@dataclass
class ShowConflict(Message):
    memory_id: str  # Either of the pair.


@dataclass
class OpenProject(Message):
    project: KnownProject
