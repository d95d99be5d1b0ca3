"""The MCP tools that change something: memories, handoffs and the client's own rights."""

import re
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field, field_validator

from norn_tui.agents.tool import ADDS, CHANGES, Names, Notes, Texts, Tool
from norn_tui.api import Norn
from norn_tui.core.agent_text import prompts
from norn_tui.core.agent_text.quoting import code_line, cues, detail, quote, title_line
from norn_tui.core.errors import InputError, NornError
from norn_tui.core.model.memory import SCOPES, Fields, Memory, choose
from norn_tui.core.model.record import KINDS
from norn_tui.core.text import one_line
from norn_tui.features import access
from norn_tui.features.briefing import handoffs
from norn_tui.features.memories.remember import Remembered

_ARGUMENT = "|".join((*Fields.__annotations__, "scope", "replaces", "clear", "agentId"))
# What is left when a client misreads the model's call, in the XML or the JSON that models write calls in.
_SWALLOWED = re.compile(
    rf"""</(?:\w+:)?(?:content|parameter|arg_value)>\s*"""
    rf"""<(?:\w+:)?(?:parameter[ =]|arg_key>|(?:{_ARGUMENT})>)[^`]*$"""
    rf"""|(?<!`)<(?:\w+:)?parameter(?: name)?=["']?(?:{_ARGUMENT})["']?>[^`]*$"""
    r"""|</(?:\w+:)?(?:invoke|function_calls|tool_call)>\s*$"""
    r"""|^[^{]*["'],\s*["']scope["']\s*:\s*["'](?:private|global|team)\b[^`]*$"""
)
_IF_CORRECTED = "Only if an older one is now wrong, `update` the new one with `replaces`."


class _Writes(Tool):
    """The fields that an agent may set. One that is added here reaches `remember`, `update` and `clear`."""

    title: str | None = None
    when: str | None = None
    kind: str | None = None
    tags: Names = None
    project: str | None = None
    links: Names = None
    rule: bool | None = None
    triggers: Texts = None
    expires: str | None = None
    confidence: float | None = Field(None, ge=0, le=1)

    @field_validator("content", "title", "when", check_fields=False)
    @classmethod
    def _has_no_swallowed_arguments(cls, text: str) -> str:
        if _SWALLOWED.search(text):
            raise ValueError("it ends in the markup of other arguments. Send each as an argument of its own")
        return text

    def fields(self) -> Fields:
        return cast(Fields, self.model_dump(include=set(_FIELDS), exclude_none=True))


_FIELDS = tuple(_Writes.__annotations__)


class Remember(_Writes):
    """Save a self-contained fact, with its reason, a title and a when. No secrets."""

    hints = ADDS
    is_always_loaded = True

    agent_id: str | None = None
    content: str | None = None
    title: str | None = Field(None, description="The point, in about 10 words")
    when: str | None = Field(
        None, description="The tasks, questions or symptoms to show it for, in a user's words"
    )
    kind: str | None = Field(None, json_schema_extra={"enum": list(KINDS)})
    links: Names = Field(None, description="path, path::Symbol or path:line")
    rule: bool | None = Field(None, description=prompts.RULE)
    triggers: Texts = Field(None, description=prompts.TRIGGERS)
    expires: str | None = Field(None, description="Date, or 30d")
    scope: str | None = Field(None, json_schema_extra={"enum": list(SCOPES)})
    replaces: str | None = Field(None, description="Id that this corrects")
    notes: Notes = Field(None, max_length=200, description="Up to 200, with these arguments")

    def run(self, norn: Norn) -> str:
        if self.notes is None:
            return _saved(norn, [self._save(norn)])
        if self.content:
            raise InputError("Give either content or notes.")
        shared = self.model_dump(exclude={"notes"}, exclude_none=True)
        results, failures = [], []
        for number, note in enumerate(self.notes, 1):
            try:
                own = self.called_with(note).model_dump(exclude_none=True)
                results.append(self.called_with(shared | own)._save(norn))
            except NornError as error:
                failures.append(f"Note {number} was not saved: {one_line(str(error), 500)}")
        if not results:
            raise InputError(" ".join(failures))
        return "\n".join([_saved(norn, results), *failures, f"{len(results)} of {len(self.notes)} saved."])

    def _save(self, norn: Norn) -> Remembered:
        if self.content is None:
            raise InputError("The content is missing or empty.")
        return norn.remember(self.content, scope=self.scope, replaces=self.replaces, **self.fields())


def _saved(norn: Norn, results: list[Remembered]) -> str:
    """Confirm each memory's title and links, and name its neighbours from before this call."""
    new, has_neighbours = {result.memory.id for result in results}, False
    lines, last_heading, project = [], "", norn.last_session and norn.last_session.project
    for result in results:
        memory = result.memory
        verb = "Created" if result.outcome == "created" else "Duplicate: already"
        place = (
            f"of {detail(result.project or str(project.root))}"
            if project and memory.scope != "global"
            else ""
        )
        heading = f"{verb} in the {memory.scope} memory {place or '(all projects)'}:"
        if heading != last_heading:
            lines.append(last_heading := heading)
        lines += [*_written(memory), *result.notices]
        if result.replaced:
            lines.append(f"It replaces {result.replaced.short_id}, which the user can restore.")
        for near in result.related:
            if near.reason or near.memory.id not in new:
                lines.append(title_line(near.memory, near.reason or "similar"))
                has_neighbours = True
    return "\n".join([*lines, _IF_CORRECTED] if has_neighbours else lines)


class Update(_Writes):
    """Change fields, as in remember. `clear` empties some."""

    hints = CHANGES

    id: str
    content: str | None = None
    replaces: Names = Field(None, json_schema_extra={"anyOf": [{"type": "string"}]})
    clear: Names = None

    def run(self, norn: Norn) -> str:
        cleared: Any = {choose("field to clear", name, _FIELDS): "" for name in self.clear or ()}
        memory = norn.edit(self.id, self.content, replaces=self.replaces or (), **cleared | self.fields())
        lines = ["Updated:", *_written(memory), *memory.notices]
        if self.replaces:
            lines.append(f"It replaces {detail(', '.join(self.replaces))}, which the user can restore.")
        if self.content and (kept := cues(memory, {"title", "when"} - self.fields().keys())):
            lines += ["If this no longer fits the text, `update` it too:", *kept]
        return "\n".join(lines)


class Forget(Tool):
    """Move a memory to the trash."""

    hints = CHANGES

    id: str

    def run(self, norn: Norn) -> str:
        (memory,) = norn.forget(self.id)
        return f"Moved to the trash:\n{title_line(memory)}"


class Feedback(Tool):
    """Judge a memory. If wrong, say why in note."""

    hints = ADDS

    id: str
    verdict: str = Field(json_schema_extra={"enum": ["helped", "still-true", "wrong"]})
    note: str = ""

    def run(self, norn: Norn) -> str:
        memory = norn.feedback(self.id, self.verdict, self.note)
        lines = ["Noted:", title_line(memory)]
        if memory.dispute:
            how = "`remember` and `replaces`" if memory.origin else "`update`"  # It may be a followed one.
            lines.append(f"It stays marked until the user has looked, or until you correct it with {how}.")
        return "\n".join(lines)


def _sentences(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


Points = Annotated[str | None, BeforeValidator(_sentences)]


class Handoff(Tool):
    """Record where unfinished work stands; if empty, read it."""

    hints = ADDS

    summary: Points = None
    decided: Points = None
    done: Points = None
    next: Points = None
    open: Points = None
    scope: str | None = Field(None, json_schema_extra={"enum": ["private", "team"]})

    def run(self, norn: Norn) -> str:
        parts = self.model_dump(include={"summary", "decided", "done", "next", "open"}, exclude_none=True)
        if any(parts.values()):
            return "\n".join(["Recorded:", *_written(norn.run(handoffs.hand_off, parts, self.scope))])
        return "\n".join(map(quote, norn.run(handoffs.open_handoffs))) or "This branch has no handoff."


class Access(Tool):
    """Read or limit this client's rights. Widening ("all") asks the user."""

    hints = ADDS

    scopes: Names = None
    kinds: Names = None
    tags: Names = None
    write: bool | None = None
    reason: str | None = None

    def run(self, norn: Norn) -> str:
        rights = norn.actor.rights
        if limits := self.model_dump(include={"scopes", "kinds", "tags", "write"}, exclude_none=True):
            rights = norn.run(access.ask, cast(access.Limits, limits), self.reason or "")
        waiting = (f"Requested, for the user to review: {each.rights}." for each in norn.run(access.requests))
        return "\n".join(map(detail, [f"Rights of {norn.actor.client}: {rights}.", *waiting]))


def _written(memory: Memory) -> list[str]:
    """Return the lines that show what was just stored, and why it waits for a person if it does."""
    lines = [title_line(memory, *memory.marks), *code_line(memory)]
    if memory.risks:
        lines.append(
            f"It waits as unconfirmed, because {memory.risks[0]}. No agent gets it until the user confirms"
            f" it: ask them to read it and run `norn confirm {memory.short_id}`. If it is meant as a warning,"
            ' `update` it to say so plainly, as in "Never …".'
        )
    return lines


TOOLS = (Remember, Update, Forget, Feedback, Handoff, Access)
