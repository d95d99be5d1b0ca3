"""What `symbol` and `verify` answer, in words and as JSON."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from norn_tui import markdown
from norn_tui.model.memory import Memory
from norn_tui.symbols.breakage import Problem
from norn_tui.symbols.graph import Edge, Surroundings
from norn_tui.text import one_line, plural

_MAX_IN_COMMENT = 50


class SymbolReport(NamedTuple):
    code: Surroundings
    memories: list[Memory]
    nearby: list[tuple[str, Memory]]  # On its callers and callees, and on what contains it.

    @property
    def title(self) -> str:
        target, symbol = self.code.target, self.code.symbol
        return f"{symbol.kind} {target} (lines {symbol.line}-{symbol.end})" if symbol else f"file {target}"

    def details(self, limit: int) -> Iterator[str]:
        code = self.code
        if code.symbol:
            yield f"  {code.symbol.signature}"
        members = [f"{member.kind} {member.name}, line {member.line}" for member in code.members]
        lists = {
            "Defines": members,
            "Used by": [*map(_edge, code.callers)],
            "Uses": [*map(_edge, code.callees)],
        }
        for heading, lines in lists.items():
            if lines:
                yield f"{heading}:"
                yield from (f"  {line}" for line in lines[:limit])
            if len(lines) > limit:
                yield f"  and {len(lines) - limit} more"

    def to_json(self) -> dict[str, Any]:
        code = self.code
        about = {
            key: getattr(code.symbol, key) for key in ("kind", "line", "end", "signature") if code.symbol
        }
        return (
            {"path": code.target.path, "symbol": code.target.name, "kind": "file"}
            | about
            | {
                "members": [member.name for member in code.members],
                "callers": [*map(_edge_json, code.callers)],
                "callees": [*map(_edge_json, code.callees)],
                "memories": [memory.to_json() for memory in self.memories],
                "nearby": [memory.to_json() | {"on": target} for target, memory in self.nearby],
            }
        )


class SymbolSearch(NamedTuple):
    symbols: list[SymbolReport]
    others: list[str]  # Further symbols of that name.

    def remark(self, limit: int) -> str:
        rest = f" and {len(self.others) - limit} more" if len(self.others) > limit else ""
        return f"Also of that name: {', '.join(self.others[:limit])}{rest}." if self.others else ""

    def to_json(self) -> dict[str, Any]:
        return {"symbols": [report.to_json() for report in self.symbols], "others": self.others}


class VerifyReport(NamedTuple):
    files: list[str]
    problems: list[Problem]
    touched: list[tuple[str, Memory]]  # Each with the link that the change touches; drifted ones first.

    @property
    def has_drift(self) -> bool:
        return any(memory.code_flags for _, memory in self.touched)

    @property
    def summary(self) -> str:
        return self._summary(len(self.touched))

    def markdown(self) -> Iterator[str]:
        """Yield a comment for a pull request. Others read that, so it has only the team's memories."""
        shared = [(target, memory) for target, memory in self.touched if memory.scope == "team"]
        sections = {
            "Problems": [
                f"{_code(f'{each.path}:{each.line}')} {each.kind}: {_code(each.message)}"
                for each in self.problems
            ],
            "Memories on this code": [_item(target, memory) for target, memory in shared],
        }
        yield f"**Norn:** {self._summary(len(shared))}"
        for heading, items in sections.items():
            if items:
                yield from ("", f"### {heading}", "", *(f"- {item}" for item in items[:_MAX_IN_COMMENT]))
            if len(items) > _MAX_IN_COMMENT:
                yield f"- and {len(items) - _MAX_IN_COMMENT} more"

    def to_json(self) -> dict[str, Any]:
        memories = [memory.to_json() | {"on": target} for target, memory in self.touched]
        problems = [problem._asdict() for problem in self.problems]
        return {"ok": not problems, "files": self.files, "problems": problems, "memories": memories}

    def _summary(self, memories: int) -> str:
        if not self.files:
            return "Nothing has changed."
        problems = plural(len(self.problems), "problem") if self.problems else "no problems"
        return f"{plural(len(self.files), 'file')} checked: {problems}, {plural(memories, 'memory')} touched."


def _edge(edge: Edge) -> str:
    doubt = ", a guess" if edge.guess else ""
    return f"{edge.other} ({edge.kind}, line {edge.line}{doubt})"


def _edge_json(edge: Edge) -> dict[str, Any]:
    place = {"path": edge.other.path, "symbol": edge.other.name}
    return place | {"kind": edge.kind, "line": edge.line, "guess": edge.guess}


def _item(target: str, memory: Memory) -> str:
    flags = "".join(f" **{flag}**" for flag in memory.code_flags)
    return f"{_code(memory.short_id)}{flags} on {_code(target)}: {_code(memory.content)}"


def _code(text: str) -> str:
    """Put text in a code span, where it cannot become markup, an image or a mention."""
    return markdown.code(one_line(text, 300))
