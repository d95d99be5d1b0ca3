"""The MCP tools that are about code."""

from collections.abc import Iterator

from pydantic import Field

from norn_tui.agent_text.budget import Budget
from norn_tui.agent_text.quoting import quote
from norn_tui.agents.tool import Names, Tool
from norn_tui.api import Norn
from norn_tui.model.memory import Memory
from norn_tui.text import one_line

_LINES = 15
_TOKENS = 1500


class Symbol(Tool):
    """Find a symbol's definition, callers, callees and memories. Use it before changing code."""

    name = "symbol"

    wanted: str = Field(alias="name", description="Name, Class.method, path::Name or a path")

    def run(self, norn: Norn) -> str:
        found, room, lines = norn.symbol(self.wanted), Budget(_TOKENS), []
        for report in found.symbols:
            lines += [_plain(line) for line in (report.title, *report.details(_LINES))]
            lines += _quoted([("", memory) for memory in report.memories] + report.nearby, room)
        return "\n".join(filter(None, [*lines, _plain(found.remark(_LINES))]))


class Verify(Tool):
    """Check uncommitted changes for syntax errors and broken imports and references, and list the
    memories that they touch. Use it before you finish."""

    name = "verify"

    files: Names = Field(None, description="Default: all that changed")
    since: str | None = Field(None, description="A git revision: check the branch since then")

    def run(self, norn: Norn) -> str:
        report = norn.verify(self.files or (), since=self.since)
        problems = [f"- {_plain(str(problem))}" for problem in report.problems[: 3 * _LINES]]
        if left := len(report.problems) - len(problems):
            problems.append(f"{left} more omitted.")
        return "\n".join([report.summary, *problems, *_quoted(report.touched, Budget(_TOKENS))])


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


CODE_TOOLS: tuple[type[Tool], ...] = (Symbol, Verify)
