"""`norn hook`: memories reach an agent without its asking. Whatever goes wrong, the agent carries on."""

import gc
import json
import os
import sys
import threading
from itertools import pairwise
from typing import TYPE_CHECKING, NoReturn

from norn_tui.agents.events import HookEvent
from norn_tui.errors import InputError

if TYPE_CHECKING:
    from norn_tui.api import Norn
    from norn_tui.clients.conversation import Conversation

_MAX_EVENT = 32 * 2**20
_DEADLINE_SECONDS = 8  # Under the time-out that `norn connect` gives the clients.
_BRIEFING_DUE = "briefing due"


def run_hook(arguments: list[str]) -> NoReturn:
    gc.disable()  # The process is too short to need it, or the interpreter's clean-up.
    threading.Timer(_DEADLINE_SECONDS, os._exit, [0]).start()
    try:
        _serve([word for argument in arguments for word in _split(argument)])
    except Exception as error:  # noqa: BLE001
        from norn_tui.text import one_line

        print(one_line(f"norn hook: {error}", 1000), file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def _split(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _serve(arguments: list[str]) -> None:
    options = dict(pairwise(arguments))
    event = HookEvent(_read_event(), options.get("--client", ""))
    if not event.moment:
        return
    from norn_tui.api import Norn
    from norn_tui.clients.conversation import Conversation

    folder = options.get("-C") or os.environ.get("NORN_PROJECT") or event.folder
    norn = Norn(folder).as_client(event.client)
    conversation = Conversation(event.conversation)
    if event.moment == "stop":
        question = "" if event.has_been_kept_on else norn.question_before_stopping(conversation.work.read())
        if question and conversation.mark_asked():
            print(json.dumps(event.one_more_turn(question)), flush=True)
        return
    if event.moment == "prompt":
        conversation.work.note_prompt(event.prompt)
    elif event.moment == "tool":
        conversation.work.note_step(is_edit=event.has_edited and bool(event.files))
    if context := _context(norn, event, conversation):
        print(json.dumps(event.reply(context)), flush=True)
    if "--refresh-documents" in arguments and event.has_edited:
        for path in event.files:
            norn.refresh_document(path)


def _read_event() -> dict[str, object]:
    try:
        fields = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read(_MAX_EVENT))
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("Stdin must be one JSON event of at most 32 MB.", "See `norn connect --hooks`.")
    return fields


def _context(norn: "Norn", event: HookEvent, conversation: "Conversation") -> str:
    if event.moment in ("start", "compaction") and not event.is_resumed:
        conversation.restart()
    if event.moment == "compaction":
        # This event takes no text, and some clients send none after it: the next one brings the briefing.
        conversation.mark(_BRIEFING_DUE)
        return ""
    files = [path for path in event.files if conversation.mark(path)]
    if conversation.unmark(_BRIEFING_DUE) or event.moment == "start":
        brief = norn.context(event.prompt, files, wait=0, claim=conversation.claim)
        if brief.facts and brief.facts["total"]:
            norn.warm()
            return brief.text
    elif event.prompt or files or event.error or event.command:
        brief = norn.remind(
            event.prompt, files, error=event.error, command=event.command, claim=conversation.claim
        )
        return brief.text
    return ""
