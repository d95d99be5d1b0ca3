"""Checksums of a folder's triggers, so that the hooks around most commands need not load the library."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from norn_tui.core import files, paths
from norn_tui.core.clients.conversation import file_for
from norn_tui.core.model.triggers import plain_command

_LONGEST_COMMAND = 4000  # The library checks a longer one sooner.


class TriggerCache(NamedTuple):
    signatures: dict[str, str]  # Of every file whose change could bring another memory.
    checksums: list[int]  # Of the triggers for commands.
    sizes: list[int]  # The different lengths of those.
    watches_files: bool  # Some memory has a trigger or a link.

    @classmethod
    def read(cls, folder: Path) -> "TriggerCache | None":
        """Return what was saved for a folder, if anything."""
        with suppress(OSError, ValueError, TypeError):
            return cls(*json.loads(_file(folder).read_bytes()))
        return None

    def save(self, folder: Path) -> None:
        _file(folder).write_text(json.dumps(self))

    def is_current(self) -> bool:
        with suppress(OSError):
            return all(files.signature(path) == then for path, then in self.signatures.items())
        return False

    def rules_out(self, command: str) -> bool:
        """Tell whether a command is sure to have none of the triggers."""
        text = plain_command(command).encode(errors="replace")
        found = (crc32(text[at : at + size]) for size in self.sizes for at in range(len(text)))
        return len(text) < _LONGEST_COMMAND and set(self.checksums).isdisjoint(found) and self.is_current()


def _file(folder: Path) -> Path:
    return file_for(f"triggers {paths.CACHE_VERSION} {folder.resolve()}")
