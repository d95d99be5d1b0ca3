"""The MCP tools that read: memories, past chats and code."""

from collections.abc import Iterator

from pydantic import Field

from norn_tui.agents.tool import MODEL_WAIT_SECONDS, Count, Names, Tool
from norn_tui.api import Norn
from norn_tui.core import clock
from norn_tui.core.agent_text.budget import Budget
from norn_tui.core.agent_text.quoting import (
    code_line,
    cues,
    quote,
    quoted_lines,
    request_to_check,
    title_line,
)
from norn_tui.core.model.memory import Filter, Memory, choose
from norn_tui.core.model.record import KINDS
from norn_tui.core.text import one_line
from norn_tui.features.briefing.briefing import context
from norn_tui.features.chats import chats
from norn_tui.features.memories import reading, related
from norn_tui.features.recall.recall import Recalled

_MOST_TURNS = 20
_PREVIEW = 240
_FOR_RULES = 2000  # Tokens.
_MOST_TOUCHED = 6
_FAR_BEHIND = 0.4  # In score.
_LINES, _TOKENS = 15, 1500  # For answers about code.


class _Filters(Tool):
    kind: str | None = None
    tags: Names = None
    scope: str | None = None
    project: str | None = None
    since: str = Field("", description="Date, or 3d")
    token_budget: Count | None = None

    def filter(self, files: Names = None) -> Filter:
        kind = self.kind and choose("kind", self.kind, KINDS)
        return Filter(
            kinds=(kind,) if kind else (),
            scopes=(self.scope,) if self.scope else (),
            projects=(self.project,) if self.project else (),
            tags=tuple(self.tags or ()),
            files=tuple(files or ()),
            since=self.since,
        )


class Recall(_Filters):
    """Search memories by meaning and keyword, favouring those on `files`."""

    is_always_loaded = True

    query: str
    limit: Count = 10
    files: Names = None

    def run(self, norn: Norn) -> str:
        where, budget = self.filter(self.files), self.token_budget
        found = norn.recall(self.query, where, limit=self.limit, budget=budget, wait=MODEL_WAIT_SECONDS)
        lines = [found.verdict, *_matches(found)]
        lines += request_to_check(match.memory for match in found.results if not match.weak)
        if found.omitted:
            lines.append(f"{found.omitted} more omitted to fit tokenBudget.")
        return "\n".join(filter(None, [*lines, found.remark]))


class Get(Tool):
    """Read memories in full, by their [ids]."""

    is_always_loaded = True

    ids: Names = None
    id: Names = Field(None, json_schema_extra={"anyOf": [{"type": "string"}]})

    def run(self, norn: Norn) -> str:
        opened = norn.run(reading.open_memories, [*(self.ids or ()), *(self.id or ())])
        lines = [line for memory in opened.memories for line in _in_full(norn, memory)]
        lines += request_to_check(opened.memories)
        lines += (one_line(problem, 300) for problem in opened.problems)
        return "\n".join(lines)


class List(_Filters):
    """List memories, newest first."""

    limit: Count = 50
    offset: int = Field(0, ge=0)

    def run(self, norn: Norn) -> str:
        where = self.filter()
        page, total = norn.run_in(
            where.scopes, reading.page, where, self.offset, self.limit, self.token_budget
        )
        lines = [quote(memory, text) for memory, text in page]
        if (left := total - self.offset - len(page)) > 0:
            lines.append(f"{left} more omitted; continue with offset {self.offset + len(page)}.")
        return "\n".join(lines) or "No memories match."


class Context(Tool):
    """A briefing to start on."""

    task: str | None = None
    files: Names = None
    token_budget: Count | None = None

    def run(self, norn: Norn) -> str:
        return norn.run(context, self.task or "", self.files or (), budget=self.token_budget).text


class Chats(Tool):
    """Search this project's past chats by keyword, if the user has allowed it."""

    query: str
    limit: Count = 5

    def run(self, norn: Norn) -> str:
        lines = (
            f"({turn.role} in {turn.client}, {clock.age(turn.at)}) {quoted_lines(turn.text)}"
            for turn in norn.run(chats.search, self.query, min(self.limit, _MOST_TURNS))
        )
        return "\n".join(lines) or "No chat matches."


class Symbol(Tool):
    """A symbol's definition, callers, callees and memories."""

    name: str = Field(description="Class.method, path::Name or path")

    def run(self, norn: Norn) -> str:
        from norn_tui.features.symbols.symbols import symbol

        found, room, lines = norn.run(symbol, self.name), Budget(_TOKENS), []
        for report in found.symbols:
            lines += [_plain(line) for line in (report.title, *report.details(_LINES))]
            lines += _quoted([("", memory) for memory in report.memories] + report.nearby, room)
        return "\n".join(filter(None, [*lines, _plain(found.remark(_LINES))]))


class Verify(Tool):
    """Before you finish: what your changes broke, and their rules and memories."""

    files: Names = None
    since: str | None = Field(None, description="Git revision")

    def run(self, norn: Norn) -> str:
        from norn_tui.features.symbols.symbols import verify

        report = norn.run(verify, self.files or (), self.since)
        problems = [f"- {_plain(str(problem))}" for problem in report.problems[: 3 * _LINES]]
        if left := len(report.problems) - len(problems):
            problems.append(f"{left} more omitted.")
        rules = _quoted([(each.places, each.memory) for each in report.rules], Budget(_FOR_RULES))
        return "\n".join([report.summary, *rules, *problems, *_touched(report.notes)])


def _matches(found: Recalled) -> Iterator[str]:
    """Yield the results. Beside a strong one, a weak one is only a title, or nothing if it is far behind."""
    for match in found.results:
        if not (match.weak and found.is_relevant) or match.newer_than:
            yield quote(match.memory, match.text, *match.remarks)
        elif found.results[0].score - match.score < _FAR_BEHIND:
            yield title_line(match.memory, *match.remarks, "title")


def _touched(memories: list[tuple[str, Memory]]) -> Iterator[str]:
    """Yield the first few as titles: the agent had their text when it read the code."""
    symbols_first = sorted(memories, key=lambda pair: "::" not in pair[0])
    yield from (title_line(memory, f"on {target}") for target, memory in symbols_first[:_MOST_TOUCHED])
    if len(memories) > _MOST_TOUCHED:
        yield f"{len(memories) - _MOST_TOUCHED} more omitted."
    if memories:
        yield "These are titles. `update` any that the change has made wrong."


def _quoted(memories: list[tuple[str, Memory]], room: Budget) -> Iterator[str]:
    """Yield the memories that fit, each with the code that it is on, and then how many did not."""
    for shown, (target, memory) in enumerate(memories):
        if (text := room.fit(memory)) is None:
            yield f"{len(memories) - shown} more omitted."
            break
        yield quote(memory, text, target and f"on {target}")


def _plain(line: str) -> str:
    """Make a line safe to show.

    Names and signatures come from the repository: none may start a line that looks like a memory.
    """
    return f"- {one_line(line, 500)}" if line.startswith(" ") else one_line(line, 2000)


def _in_full(norn: Norn, memory: Memory) -> Iterator[str]:
    yield quote(memory)
    if memory.is_withheld:
        return
    yield from cues(memory, ["triggers", "when"])
    yield f"Id {memory.id}, created {memory.created_at}, updated {memory.updated_at}."
    if memory.expires_at:
        yield f"Expires {memory.expires_at}."
    yield from code_line(memory)
    for relation, other in norn.run(related.relations, memory.id):
        yield quote(other, one_line(other.content, _PREVIEW), relation)


TOOLS = (Recall, Get, List, Context, Chats, Symbol, Verify)
