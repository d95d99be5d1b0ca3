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
    needles: list[tuple[int, int]]  # The size and the checksum of each trigger for commands.
    watches_files: bool  # Some memory has a trigger or a link.

    @classmethod
    def read(cls, folder: Path) -> "TriggerCache | None":
        """Return what was saved for a folder, if it still holds."""
        with suppress(OSError, ValueError, TypeError):
            saved = cls(*json.loads(_file(folder).read_bytes()))
            if all(files.signature(path) == then for path, then in saved.signatures.items()):
                return saved
        return None

    def save(self, folder: Path) -> None:
        _file(folder).write_text(json.dumps(self))

    def rules_out(self, command: str) -> bool:
        """Tell whether a command is sure to have none of the triggers."""
        text, sizes = plain_command(command).encode(errors="replace"), {size for size, _ in self.needles}
        found = (crc32(text[at : at + size]) for size in sizes for at in range(len(text)))
        return len(text) < _LONGEST_COMMAND and {checksum for _, checksum in self.needles}.isdisjoint(found)


def _file(folder: Path) -> Path:
    return file_for(f"triggers {paths.CACHE_VERSION} {folder.resolve()}")
