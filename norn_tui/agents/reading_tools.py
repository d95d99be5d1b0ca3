"""The MCP tools that read memories."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from norn_tui.agent_text.quoting import cues, detail, quote, request_to_check
from norn_tui.agents.tool import ALWAYS_LOADED, MODEL_WAIT_SECONDS, PREVIEW, Count, Names, Scope, Tool
from norn_tui.api import Norn
from norn_tui.model.memory import Filter, Memory, choose
from norn_tui.model.record import KINDS
from norn_tui.text import one_line


class _Filters(Tool):
    kind: str | None = None
    tags: Names = None
    scope: Scope = None
    project: str | None = None
    since: str = Field("", description="Date, yesterday or 3d")
    token_budget: Count | None = None

    def filter(self) -> Filter:
        kind = self.kind and choose("kind", self.kind, KINDS)
        return Filter(
            kinds=(kind,) if kind else (),
            scopes=(self.scope,) if self.scope else (),
            projects=(self.project,) if self.project else (),
            tags=tuple(self.tags or ()),
            since=self.since,
        )


class Recall(_Filters):
    """Search memories by meaning and keyword: before a task or a design choice, and on an unfamiliar
    error. Ask in plain words, or give an identifier."""

    name = "recall"
    meta = ALWAYS_LOADED

    query: str
    limit: Count = 10
    files: Names = Field(None, description="Paths whose memories rank higher")

    def run(self, norn: Norn) -> str:
        where = replace(self.filter(), files=tuple(self.files or ()))
        found = norn.recall(
            self.query, where, limit=self.limit, budget=self.token_budget, wait=MODEL_WAIT_SECONDS
        )
        lines = [quote(match.memory, match.text, *match.remarks) for match in found.results]
        if found.verdict:
            lines.insert(0, found.verdict)
        lines += request_to_check(match.memory for match in found.results if not match.weak)
        if found.omitted:
            lines.append(f"{found.omitted} more omitted to fit tokenBudget.")
        return "\n".join(filter(None, [*lines, found.remark]))


class Get(Tool):
    """Read memories in full, by the ids in [brackets]."""

    name = "get"
    meta = ALWAYS_LOADED

    ids: Names = None
    id: Names = Field(None, json_schema_extra={"anyOf": [{"type": "string"}]})

    def run(self, norn: Norn) -> str:
        opened = norn.open(*(self.ids or ()), *(self.id or ()))
        lines = [line for memory in opened.memories for line in _in_full(norn, memory)]
        lines += request_to_check(opened.memories)
        lines += (one_line(problem, 300) for problem in opened.problems)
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


def _in_full(norn: Norn, memory: Memory) -> Iterator[str]:
    yield quote(memory)
    if memory.is_withheld:
        return
    yield from cues(memory)
    yield f"Id {memory.id}, created {memory.created_at}, updated {memory.updated_at}."
    if memory.expires_at:
        yield f"Expires {memory.expires_at}."
    if memory.links:
        yield f"Code: {'; '.join(map(detail, memory.places))}"
    for relation, other in norn.relations(memory.id):
        yield quote(other, one_line(other.content, PREVIEW), relation)
