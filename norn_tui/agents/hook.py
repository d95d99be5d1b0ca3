"""`norn hook`: memories reach an agent without its asking. Whatever goes wrong, the agent carries on.

The server answers events with the same `Answerer`. Most events need no answer, so the library loads late.
"""

import codecs
import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Container
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from norn_tui.agents.events import HookEvent, ToolCall
from norn_tui.core import paths
from norn_tui.core.clients.conversation import Caller, Conversation, call_key, forget_old_conversations
from norn_tui.core.clients.dialect import sender
from norn_tui.core.errors import InputError

if TYPE_CHECKING:
    from norn_tui.api import Norn
    from norn_tui.features.briefing.delivery import Delivery

_MAX_EVENT = 32 * 2**20
_DEADLINE_SECONDS = 8  # Under the time-out that `norn connect` gives the clients.
_SAME_START_SECONDS = 10
_BESIDE_BRIEFING = 900  # Characters. Clients cut a longer text.
_LAST_LOOK = "last look at the working tree"
_FIRST_LOOK_SECONDS = 60
BRIEFED = "briefed"


class Answerer:
    def __init__(self, event: HookEvent, folder: Path, open_norn: "Callable[[Path], Norn]") -> None:
        """Prepare to answer from the project at `folder`."""
        self._event = event
        self._folder = folder
        self._open_norn = open_norn
        self._conversation = Conversation(event.conversation)

    def answer(self, *, may_allow: bool = False) -> dict[str, Any] | None:
        """Return the reply, if there is one. `may_allow` lets it grant the use of Norn's own tools."""
        event, text, for_user = self._event, "", ""
        own_call = next((call for call in event.calls if call.norns_tool), None)
        if event.is_interruption:
            self._conversation.count_interruption()
        match event.moment:
            case "permission" if may_allow and own_call:
                return event.allowing()
            case "stop" if question := self._question():
                return event.one_more_turn(self._sent(question))
            case "before tool" if own_call:
                self._note_caller(own_call)
            case "before tool" if event.has_id:  # Without one, the command would be stopped every time.
                return self._stop_command()
            case "compaction":  # This event takes no text, so the next one brings the briefing.
                self._conversation.restart()
            case "start":
                self._mark_time()
                text = self._at_start()
            case "prompt" | "after tool" | "failed tool":
                self._count_work()
                alert, for_user = self._fired()
                text = "\n".join(
                    filter(None, (alert, self._during_work(may_brief=len(alert) < _BESIDE_BRIEFING)))
                )
        return event.with_context(self._sent(text)) | event.for_user(for_user) if text else None

    def refresh_documents(self) -> None:
        for path in (path for call in self._event.calls if call.is_edit for path in call.files):
            from norn_tui.features.importing.importing import refresh_document

            self._norn.run(refresh_document, Path(path))

    @cached_property
    def _norn(self) -> "Norn":
        return self._open_norn(self._folder).as_client(self._event.client, told=self._conversation.told)

    def _sent(self, text: str) -> str:
        from norn_tui.features.browsing.stats import sent

        return sent(self._norn.session(), "hooks", text)

    def _at_start(self) -> str:
        """Return the briefing, unless another of the client's hooks has just given the same."""
        conversation, source = self._conversation, self._event.source
        is_first, is_resumed = source in ("new", "startup"), source == "resume"
        if is_resumed:
            conversation.history.add("resumed")
        briefing = self._briefing([], conversation.told if is_resumed else ())
        # Copilot runs the first prompt's hooks beside this one, so a first start ignores the work so far.
        work = "" if is_first else f"{source} {conversation.history.counts().total()}"
        start = f"{work} {'' if is_resumed else briefing.facts_told}"
        if not conversation.history.add(start, seconds=_SAME_START_SECONDS):
            return ""
        if not (is_first or is_resumed):
            conversation.restart()
        if not conversation.told.add(BRIEFED) and is_first:
            return ""  # The first prompt's hook was quicker.
        forget_old_conversations()
        for fact in briefing.facts_told:
            conversation.told.add(fact)
        return briefing.text

    def _during_work(self, *, may_brief: bool) -> str:
        """Return a reminder, or the briefing if the agent has had none; and note what it has been told."""
        event, told = self._event, self._conversation.told
        files = [place for call in event.calls for place in self._in_hand(call) if place not in told]
        is_passed_on = event.moment not in event.dialect.may_ignore
        is_due = may_brief and is_passed_on and event.has_id and BRIEFED not in told
        briefing = self._briefing(files, told) if is_due else None
        delivery = briefing if briefing and told.add(BRIEFED) else self._reminder(files)
        if delivery and is_passed_on:
            # Each fact is claimed by itself, since a hook that runs beside this one may have some of them.
            news = {fact for fact in (*delivery.facts_told, *files) if told.add(fact)}
            if delivery is not briefing and news.isdisjoint(delivery.facts_told):
                return ""
            delivery = delivery.with_only(news)
        return delivery.text if delivery else ""

    def _in_hand(self, call: ToolCall) -> list[str]:
        if not call.is_edit:
            return call.places
        from norn_tui.core.code.gains import places_of

        return [place for path in call.files for place in places_of(Path(path), call.typed)]

    def _stop_command(self) -> dict[str, Any] | None:
        event, conversation = self._event, self._conversation
        if not (command := "\n".join(call.command for call in event.calls)):
            return None
        conversation.history.add(_LAST_LOOK)
        from norn_tui.features.memories.lookup import triggers_of

        if not any(self._norn.run(triggers_of).in_command(command)):
            return None  # As for most commands, which are spared loading the rest.
        from norn_tui.features.briefing.firing import before_command

        reason, for_user = self._norn.run(before_command, command, conversation.told, conversation.history)
        return event.denying(self._sent(reason)) | event.for_user(for_user) if reason else None

    def _fired(self) -> tuple[str, str]:
        """Return the memories that the tools' edits and commands fire, and a line for the user."""
        event, told = self._event, self._conversation.told
        edits = [(path, call.added_to(path)) for call in event.calls if call.is_edit for path in call.files]
        commands = [call.command for call in event.calls if call.command or call.may_write_anywhere]
        if event.moment == "prompt":  # What was written between turns is the user's.
            self._mark_time()
        if not (edits or commands) or event.moment in event.dialect.may_ignore:
            return "", ""
        from norn_tui.features.briefing.firing import Work, after_work

        return self._norn.run(after_work, Work(edits, commands, self._mark_time() if commands else 0), told)

    def _mark_time(self) -> float:
        """Count the files written from now on as the agent's work, and return the last such time."""
        history = self._conversation.history
        last = history.time_of(_LAST_LOOK) if _LAST_LOOK in history else time.time() - _FIRST_LOOK_SECONDS
        history.add(_LAST_LOOK, seconds=-1)
        return last

    def _briefing(self, files: list[str], told: Container[str]) -> "Delivery":
        from norn_tui.core.agent_text.prompts import INSTRUCTIONS
        from norn_tui.features.admin import engine
        from norn_tui.features.briefing import briefing, delivery

        event = self._event
        reader = delivery.Reader(told, has_documents=not event.subagent)
        found = self._norn.run(briefing.context, event.prompt, files, wait=0, reader=reader)
        if not found.situation["total"]:
            return delivery.NOTHING
        self._norn.run(engine.warm)
        instructions = [INSTRUCTIONS] if event.dialect.needs_instructions else []
        return found._replace(opening=instructions + found.opening)

    def _reminder(self, files: list[str]) -> "Delivery | None":
        event = self._event
        error = "\n".join(filter(None, (call.error for call in event.calls)))
        if not (event.prompt or files or error):
            return None
        from norn_tui.features.briefing import delivery, reminders

        reader = delivery.Reader(self._conversation.told, has_documents=not event.subagent)
        return self._norn.run(reminders.remind, event.prompt, files, error=error, reader=reader)

    def _count_work(self) -> None:
        """Count the prompt or the steps: once, though two hooks may report them."""
        event = self._event
        turn = event.turn or os.urandom(8).hex()
        if event.moment == "prompt":
            self._conversation.count_prompt(event.prompt, f"{turn} {event.prompt}")
        for call in event.calls:
            if call.files or call.command:
                self._conversation.count_step(f"{call.id or turn} {call.arguments}", is_edit=call.is_edit)
            for path in call.files if call.is_edit else ():
                from norn_tui.core.code.gains import written_by

                self._conversation.note_lines(path, written_by(Path(path), call.typed))

    def _question(self) -> str:
        """Return the question before stopping. A script would get the reply to it in place of its answer."""
        event, conversation, history = self._event, self._conversation, self._conversation.history
        conversation.note_stop()
        if not (event.is_ordinary_stop and conversation.may_have_learned()) or "asked" in history:
            return ""
        if not event.is_attended(was_resumed="resumed" in history):
            return ""
        from norn_tui.features.briefing.handoffs import question_before_stopping

        question = self._norn.run(question_before_stopping, since=conversation.started())
        return question if question and history.add("asked") else ""

    def _note_caller(self, call: ToolCall) -> None:
        event = self._event
        has_id = event.dialect.call_id_key and call.id
        key = call.id if has_id else call_key(event.client, call.norns_tool, call.arguments)
        Caller(str(event.folder), event.model or event.transcript.last_model(), event.conversation).leave(key)


def run_hook(arguments: list[str]) -> NoReturn:
    """Answer the event on stdin, and exit with 0."""
    gc.disable()  # The process is too short to need it, or the interpreter's clean-up.
    os.environ.pop("GIT_DIR", None)  # Git sets it when it starts the hook, but the event names the project.
    threading.Timer(_DEADLINE_SECONDS, os._exit, [0]).start()
    try:
        print_reply(_read_event(), arguments)
    except Exception as error:  # noqa: BLE001
        report(error)
    finally:
        paths.remove_copies()
        os._exit(0)


def report(error: Exception) -> None:
    from norn_tui.core.text import one_line

    print(one_line(f"norn hook: {error}", 1000), file=sys.stderr, flush=True)


def project_folder(folder: Path, started_in: Path | None) -> Path:
    """Return where to look for the project of an agent that works in `folder`.

    That is the folder itself, unless a `cd` has led to a submodule or another place without memories.
    """
    above = (folder, *folder.parents)
    top = next((each for each in above if (each / ".norn").is_dir() or (each / ".git").exists()), None)
    if top and ((top / ".norn").is_dir() or (started_in and started_in.is_relative_to(top))):
        return folder
    if top and any(_has_submodule(each, top) for each in top.parents):
        return project_folder(top.parent, started_in)
    is_worktree = top and (top / ".git").is_file()
    return started_in if started_in and (started_in / ".norn").is_dir() and not is_worktree else folder


def _has_submodule(repository: Path, folder: Path) -> bool:
    listing = repository / ".gitmodules"
    lines = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []
    return f"path = {folder.relative_to(repository).as_posix()}" in map(str.strip, lines)


def print_reply(fields: dict[str, Any], arguments: list[str]) -> None:
    words = [word for each in arguments for word in (each.split("=", 1) if each[:2] == "--" else [each])]
    options = dict(pairwise(words))
    event = HookEvent(fields, sender(fields, options.get("--client", "")))
    if not event.moment:
        return
    chosen = options.get("-C") or os.environ.get("NORN_PROJECT")
    answerer = Answerer(event, Path(chosen or project_folder(event.folder, event.started_in)), _open_norn)
    if reply := answerer.answer(may_allow="--allow" in arguments):
        print(json.dumps(reply), flush=True)
    if "--refresh-documents" in arguments:
        answerer.refresh_documents()


def _open_norn(folder: Path) -> "Norn":
    from norn_tui.api import Norn

    return Norn(folder)


def _read_event() -> dict[str, object]:
    try:
        data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_EVENT)
        fields = json.loads(data.lstrip(codecs.BOM_UTF8))  # PowerShell's pipe adds one mark, or two.
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("Stdin must be one JSON event of at most 32 MB.", "See `norn connect --hooks`.")
    return fields
