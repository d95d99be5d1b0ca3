"""The MCP tools. Each is a class: its docstring is the description, and its fields are the arguments."""

import json
import re
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

from mcp.types import ToolAnnotations
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from norn_tui.agent_text.quoting import detail, quote
from norn_tui.api import Norn
from norn_tui.model.memory import SCOPES, Fields, Filter, choose
from norn_tui.model.record import KINDS, split_list
from norn_tui.text import one_line

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)

MODEL_WAIT_SECONDS = 15
_PREVIEW = 240
_PLENTY = 10**9
_SCHEMA_KEYS = ("type", "items", "enum", "description")
_ARGUMENT = "title|when|scope|kind|tags|links|project|expires|confidence|replaces|clear|agentId"
# What is left when a client misreads the model's call, in the XML or the JSON that models write calls in.
_SWALLOWED = re.compile(
    rf"""</(?:\w+:)?(?:content|parameter|arg_value)>\s*"""
    rf"""<(?:\w+:)?(?:parameter[ =]|arg_key>|(?:{_ARGUMENT})>)[^`]*$"""
    rf"""|(?<!`)<(?:\w+:)?parameter(?: name)?=["']?(?:{_ARGUMENT})["']?>[^`]*$"""
    r"""|</(?:\w+:)?(?:invoke|function_calls|tool_call)>\s*$"""
    r"""|^[^{]*["'],\s*["']scope["']\s*:\s*["'](?:private|global|team)\b[^`]*$"""
)
_CLEARABLE = ("kind", "tags", "project", "links", "expires", "confidence")
_ALWAYS_LOADED = {"anthropic/alwaysLoad": True}  # Or Claude Code hides the tool behind a search.


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return value is None or value == {} or (isinstance(value, str) and value.strip() in ("", "[]"))


def _names(value: object) -> object:
    """Read a list that a model has sent as "a, b" or as JSON inside a string."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith(('["', "[]")) else split_list(value)


Names = Annotated[list[str] | None, BeforeValidator(_names)]
Scope = Annotated[str | None, Field(json_schema_extra={"enum": list(SCOPES)})]
Count = Annotated[int, Field(ge=1), AfterValidator(lambda count: min(count, _PLENTY))]


class Tool(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        defer_build=True,
    )
    name: ClassVar[str]
    hints: ClassVar[ToolAnnotations] = READS
    meta: ClassVar[dict[str, Any] | None] = None

    agent_id: SkipJsonSchema[str | None] = None  # Every tool takes it; only some spend characters on it.

    def run(self, norn: Norn) -> str:
        raise NotImplementedError

    @classmethod
    def called_with(cls, arguments: dict[str, Any]) -> Self:
        """Check a call's arguments. An optional one that a model has filled with nothing counts as absent."""
        required = {field.alias for field in cls.model_fields.values() if field.is_required()}
        return cls.model_validate(
            {key: value for key, value in arguments.items() if key in required or not _is_empty(value)}
        )

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """Return the arguments' schema, flat and short.

        Some clients choke on `anyOf`, and every agent pays for each character.
        """
        schema = cls.model_json_schema()
        for name, argument in schema["properties"].items():
            argument |= argument.get("anyOf", [{}])[0]
            schema["properties"][name] = {key: argument[key] for key in _SCHEMA_KEYS if key in argument}
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}


class _Writes(Tool):
    kind: str | None = None
    tags: Names = None
    project: str | None = None
    links: Names = None
    expires: str | None = None
    confidence: float | None = Field(None, ge=0, le=1)

    @field_validator("content", check_fields=False)
    @classmethod
    def _has_no_swallowed_arguments(cls, content: str) -> str:
        if _SWALLOWED.search(content):
            raise ValueError("it ends in the markup of other arguments. Send each as an argument of its own")
        return content

    def fields(self) -> Fields:
        return Fields(
            kind=self.kind,
            tags=self.tags,
            project=self.project,
            links=self.links,
            expires=self.expires,
            confidence=self.confidence,
        )


class _Filters(Tool):
    kind: str | None = None
    tags: Names = None
    scope: Scope = None
    project: str | None = None
    token_budget: Count | None = Field(None, description="Default 1500")

    def filter(self) -> Filter:
        kind = self.kind and choose("kind", self.kind, KINDS)
        kinds, scopes, projects = ((value,) if value else () for value in (kind, self.scope, self.project))
        return Filter(kinds=kinds, scopes=scopes, projects=projects, tags=tuple(self.tags or ()))


class Remember(_Writes):
    """Save one self-contained fact that will matter in a later session: a decision and its reason, a
    convention, a bug's cause, a preference. Not secrets, and not what you just recalled."""

    name = "remember"
    hints = ADDS
    meta = _ALWAYS_LOADED

    agent_id: str | None = None
    content: str
    kind: str | None = Field(None, json_schema_extra={"enum": list(KINDS)})
    project: str | None = Field(None, description="A label, such as a monorepo package")
    links: Names = Field(None, description="Code it is about: path or path::Symbol")
    expires: str | None = Field(None, description="A date, or 12h, 30d")
    confidence: float | None = Field(None, ge=0, le=1, description="0 to 1")
    scope: Scope = Field(
        None, description="team (default): shared through git; private: this user; global: all their projects"
    )
    replaces: str | None = Field(None, description="Id of the memory that this corrects")

    def run(self, norn: Norn) -> str:
        result = norn.remember(self.content, scope=self.scope, replaces=self.replaces, **self.fields())
        memory = result.memory
        verb = "Created" if result.outcome == "created" else "Duplicate: already"
        store = (
            f"of {detail(str(norn.project.root))}"
            if norn.project and memory.scope != "global"
            else "(all projects)"
        )
        lines = [
            f"{verb} in the {memory.scope} memory {store}:",
            quote(memory, one_line(memory.content, 100)),
        ]
        if result.replaced:
            lines.append(f"It replaces {result.replaced.short_id}, which the user can restore.")
        if result.related:
            lines.append(
                "Related. If one is now wrong, call remember again with the same content and `replaces`:"
            )
        for near, relation, reason in result.related:
            lines.append(quote(near, one_line(near.content, _PREVIEW), reason or relation))
        return "\n".join(lines)


class Recall(_Filters):
    """Search memories by meaning and keyword. Use it before a task, before a design choice and on an
    unfamiliar error. Ask in plain words, or give an identifier or path."""

    name = "recall"
    meta = _ALWAYS_LOADED

    agent_id: str | None = None
    query: str
    limit: Count = 10
    files: Names = Field(None, description="Paths whose memories rank higher")

    def run(self, norn: Norn) -> str:
        where = replace(self.filter(), files=tuple(self.files or ()))
        found = norn.recall(
            self.query, where, limit=self.limit, budget=self.token_budget, wait=MODEL_WAIT_SECONDS
        )
        lines = [quote(match.memory, match.text, "weak" if match.weak else "") for match in found.results]
        if not found.is_relevant and (found.results or not found.omitted):
            nearest = " The nearest, weak matches:" if lines else ""
            lines.insert(0, f"Nothing relevant is remembered.{nearest}")
        if found.omitted:
            lines.append(f"{found.omitted} more omitted to fit tokenBudget.")
        return "\n".join(filter(None, [*lines, found.remark]))


class Get(Tool):
    """Read a memory in full, by the id in [brackets]."""

    name = "get"

    id: str

    def run(self, norn: Norn) -> str:
        memory = norn.show(self.id)
        lines = [quote(memory), f"Id {memory.id}, created {memory.created_at}, updated {memory.updated_at}."]
        if memory.expires_at:
            lines.append(f"Expires {memory.expires_at}.")
        if memory.links:
            lines.append(f"Code: {', '.join(map(detail, memory.links))}")
        lines += [
            quote(other, one_line(other.content, _PREVIEW), relation)
            for relation, other in norn.relations(memory.id)
        ]
        return "\n".join(lines)


class List(_Filters):
    """List memories, newest first."""

    name = "list"

    limit: Count = 50
    offset: int = Field(0, ge=0)

    def run(self, norn: Norn) -> str:
        page, total = norn.page(self.filter(), offset=self.offset, limit=self.limit, budget=self.token_budget)
        lines = [quote(memory, text) for memory, text in page]
        if (left := total - self.offset - len(page)) > 0:
            lines.append(f"{left} more omitted; continue with offset {self.offset + len(page)}.")
        return "\n".join(lines) or "No memories match."


class Update(_Writes):
    """Change a memory's given fields; `clear` names fields to empty."""

    name = "update"
    hints = CHANGES

    id: str
    content: str | None = None
    clear: Names = None

    def run(self, norn: Norn) -> str:
        given = {name: value for name, value in self.fields().items() if value is not None}
        cleared: Any = {choose("field to clear", name, _CLEARABLE): "" for name in self.clear or ()}
        memory = norn.edit(self.id, self.content, **cleared | given)
        return f"Updated:\n{quote(memory, one_line(memory.content, _PREVIEW))}"


class Forget(Tool):
    """Move a wrong or obsolete memory to the trash. The user can restore it."""

    name = "forget"
    hints = CHANGES

    agent_id: str | None = None
    id: str

    def run(self, norn: Norn) -> str:
        (memory,) = norn.forget(self.id)
        return f"Moved to the trash:\n{quote(memory, one_line(memory.content, 100))}"


MEMORY_TOOLS: tuple[type[Tool], ...] = (Remember, Recall, Get, List, Update, Forget)
