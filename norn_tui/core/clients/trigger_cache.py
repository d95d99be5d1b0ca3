"""Checksums of a folder's triggers, so that the hook before most commands need not load the library."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from norn_tui.core import files
from norn_tui.core.clients.conversation import triggers_file
from norn_tui.core.model.triggers import COMMAND, plain_command

_LONGEST_COMMAND = 4000  # The library checks a longer one sooner.


def save(folder: Path, signatures: dict[str, str], triggers: Iterable[str]) -> None:
    """Keep the triggers for commands, for as long as these files stay as they are."""
    own = [plain_command(each[len(COMMAND) :]).encode() for each in triggers if each.startswith(COMMAND)]
    triggers_file(folder).write_text(json.dumps([signatures, [*set(map(len, own))], [*map(crc32, own)]]))


def rules_out(folder: Path, command: str) -> bool:
    """Tell whether a command is sure to have none of the triggers."""
    with suppress(OSError, ValueError, TypeError):
        signatures, sizes, checksums = json.loads(triggers_file(folder).read_bytes())
        text = plain_command(command).encode()
        found = (crc32(text[at : at + size]) for size in sizes for at in range(len(text)))
        is_current = all(files.signature(path) == then for path, then in signatures.items())
        return is_current and len(text) < _LONGEST_COMMAND and set(checksums).isdisjoint(found)
    return False
