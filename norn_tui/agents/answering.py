"""What to answer to a hook event, whether it has come to a process of its own or to the server.

Most events need no answer, so the library loads only once one might.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from norn_tui.agents.events import HookEvent
from norn_tui.agents.tool_calls import ToolCall
from norn_tui.clients.conversation import Conversation, forget_old_conversations
from norn_tui.code.linked_paths import LinkedPaths

if TYPE_CHECKING:
    from norn_tui.agent_text.sections import Item
    from norn_tui.api import Norn

_BRIEFING_DUE = "briefing due"


class Answerer:
    def __init__(self, event: HookEvent, folder: Path, open_norn: "Callable[[], Norn]") -> None:
        """Prepare to answer from the project at `folder`, which `open_norn` opens."""
        self._event = event
        self._folder = folder
        self._open_norn = open_norn
        self._conversation = Conversation(event.conversation)

    def answer(self, *, may_allow: bool = False) -> dict[str, Any] | None:
        """Return the reply, if there is one. `may_allow` lets it grant the use of Norn's own tools."""
        event = self._event
        own_call = next((call for call in event.calls if call.norns_tool), None)
        if event.moment == "permission":
            return event.allowing() if may_allow and own_call else None
        if event.moment == "before tool" and own_call:
            self._note_caller(own_call)
            return None
        if event.moment == "stop":
            question = self._question()
            return event.one_more_turn(question) if question else None
        context = self._context()
        return event.with_context(context) if context else None

    def refresh_documents(self) -> None:
        for call in self._event.calls if self._event.has_succeeded else ():
            for path in call.files if call.is_edit else ():
                self._norn.refresh_document(path)

    @cached_property
    def _norn(self) -> "Norn":
        return self._open_norn().as_client(self._event.client)

    def _context(self) -> str:
        event, conversation = self._event, self._conversation
        if event.moment == "start":
            return self._opening_briefing()
        if event.moment == "compaction":
            # This event takes no text, and some clients send none after it: the next one brings the briefing.
            conversation.restart()
            conversation.mark(_BRIEFING_DUE)
            return ""
        files = [path for path in self._count_work() if conversation.mark(path)]
        # Copilot names a new subagent only with its first prompt.
        is_new = event.client == "copilot" and event.subagent and conversation.mark("subagent")
        if conversation.unmark(_BRIEFING_DUE) or is_new:
            return self._briefing(files, conversation.claim)
        return self._reminder(files)

    def _count_work(self) -> list[str]:
        """Count the prompt or the steps, once though two hooks report them. Returns the steps' files."""
        event, conversation, files = self._event, self._conversation, []
        if event.moment == "prompt" and (not event.turn or conversation.mark(f"{event.turn} {event.prompt}")):
            conversation.work.note_prompt(event.prompt)
        for call in event.calls:
            files += (own := call.files)
            key = call.id or event.turn
            is_step = event.moment == "after tool" and (own or call.command)
            if is_step and (not key or conversation.mark(f"{key} {call.arguments}")):
                conversation.work.note_step(is_edit=event.has_succeeded and call.is_edit)
        return files

    def _opening_briefing(self) -> str:
        """Return the briefing, unless another of the client's hooks has just given the same."""
        conversation, shown = self._conversation, list["Item"]()

        def collect(item: "Item") -> bool:
            shown.append(item)
            return not (is_resumed and conversation.has_been_told(item))

        is_resumed = self._event.source == "resume"
        text = self._briefing([], collect)
        # Copilot runs the first prompt's hooks beside these: their counts and claims are no earlier work.
        is_first = self._event.source in ("new", "startup")
        work = conversation.work.read()
        progress = "" if is_first else f"{self._event.source} {work.prompts} {work.steps}"
        if not conversation.mark_start(f"{progress} {[item.memory.record for item in shown]}"):
            return ""
        if not (is_resumed or is_first):
            conversation.restart()
        forget_old_conversations()
        for item in shown:
            conversation.claim(item)
        return text

    def _briefing(self, files: list[str], claim: "Callable[[Item], bool]") -> str:
        from norn_tui.agent_text.instructions import INSTRUCTIONS

        briefing = self._norn.context(self._event.prompt, files, wait=0, claim=claim)
        if not (briefing.facts and briefing.facts["total"]):
            return ""
        self._norn.warm()
        # Copilot shows the model only the instructions of servers that GitHub has listed.
        return f"{INSTRUCTIONS}\n{briefing.text}" if self._event.client == "copilot" else briefing.text

    def _reminder(self, files: list[str]) -> str:
        prompt, error = self._event.prompt, "\n".join(filter(None, map(self._error, self._event.calls)))
        linked = LinkedPaths.read(self._folder) if files else None
        if linked and linked.knows(files):
            files = [path for path in files if linked.may_cover(path)]
        elif files:
            self._norn.note_linked_paths()
        if not (prompt or files or error):
            return ""
        return self._norn.remind(prompt, files, error=error, claim=self._conversation.claim).text

    def _error(self, call: ToolCall) -> str:
        if call.error or not (self._event.client == "codex" and call.command and call.output):
            return call.error
        from norn_tui.clients.transcript_ends import has_failed

        return call.output if has_failed(self._event.transcript, call.id) else ""

    def _question(self) -> str:
        work = self._conversation.work.read()
        if not (self._event.may_ask and work.may_have_taught) or self._conversation.was_asked():
            return ""
        question = self._norn.question_before_stopping(work)
        return question if question and self._conversation.mark_asked() else ""

    def _note_caller(self, call: ToolCall) -> None:
        from norn_tui.clients.callers import Caller, call_key
        from norn_tui.clients.transcript_ends import last_model

        event = self._event
        model = event.model or last_model(event.client, event.session, event.transcript)
        key = call_key(event.client, call.id, call.norns_tool, call.arguments)
        Caller(str(event.folder), model).leave(key)
