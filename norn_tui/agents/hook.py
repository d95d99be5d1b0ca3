"""`norn hook`: memories reach an agent without its asking. Whatever goes wrong, the agent carries on."""

import codecs
import gc
import json
import os
import sys
import threading
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from norn_tui import paths
from norn_tui.agents.answering import Answerer
from norn_tui.agents.events import HookEvent
from norn_tui.errors import InputError

if TYPE_CHECKING:
    from norn_tui.api import Norn

_MAX_EVENT = 32 * 2**20
_DEADLINE_SECONDS = 8  # Under the time-out that `norn connect` gives the clients.


def run_hook(arguments: list[str]) -> NoReturn:
    gc.disable()  # The process is too short to need it, or the interpreter's clean-up.
    os.environ.pop("GIT_DIR", None)  # Git sets it when it starts the hook, but the event names the project.
    threading.Timer(_DEADLINE_SECONDS, os._exit, [0]).start()
    try:
        _serve([word for argument in arguments for word in _split(argument)])
    except Exception as error:  # noqa: BLE001
        from norn_tui.text import one_line

        print(one_line(f"norn hook: {error}", 1000), file=sys.stderr, flush=True)
    finally:
        paths.remove_copies()
        os._exit(0)


def _split(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _serve(arguments: list[str]) -> None:
    options = dict(pairwise(arguments))
    event = HookEvent(_read_event(), options.get("--client", ""))
    if not event.moment:
        return
    folder = Path(options.get("-C") or os.environ.get("NORN_PROJECT") or event.folder)

    def open_norn() -> "Norn":
        from norn_tui.api import Norn

        return Norn(folder)

    answerer = Answerer(event, folder, open_norn)
    if reply := answerer.answer(may_allow="--allow" in arguments):
        print(json.dumps(reply), flush=True)
    if "--refresh-documents" in arguments:
        answerer.refresh_documents()


def _read_event() -> dict[str, object]:
    try:
        data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_EVENT)
        fields = json.loads(data.lstrip(codecs.BOM_UTF8))  # PowerShell's pipe adds one mark, or two.
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("Stdin must be one JSON event of at most 32 MB.", "See `norn connect --hooks`.")
    return fields
