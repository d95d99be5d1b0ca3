"""What a change to the code broke, and which memories it touches."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from norn_tui.model.memory import Memory
from norn_tui.service.code_browsing import CodeBrowsing
from norn_tui.service.session import action
from norn_tui.text import one_line, plural

if TYPE_CHECKING:
    from norn_tui.symbols.breakage import Problem

_MAX_IN_COMMENT = 50


class Verdict(NamedTuple):
    files: list[str]
    problems: "list[Problem]"
    touched: list[tuple[str, Memory]]  # Each with the link that the change touches; drifted ones first.

    @property
    def has_drift(self) -> bool:
        return any(_drift_flags(memory) for _, memory in self.touched)

    @property
    def summary(self) -> str:
        return self._summary(len(self.touched))

    def markdown(self) -> Iterator[str]:
        """For a pull request, which others read: so only the team's memories."""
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


class Verifying(CodeBrowsing):
    @action
    def verify(self, files: Sequence[str] = (), *, since: str | None = None) -> Verdict:
        """Check what is not yet committed or, with `since`, all since the branch left that revision."""
        from norn_tui.code.index import SymbolIndex
        from norn_tui.symbols.breakage import Breakage
        from norn_tui.symbols.change import CodeChange

        drift = self._drift
        if since or not files:
            self._require_project().require_repository()

        def check() -> tuple[CodeChange, "list[Problem]"]:
            index = SymbolIndex(drift.sources, drift.cache.index)
            change = CodeChange(index, files, self._locator.start, since)
            return change, Breakage(index, change.before).problems(change.named)

        change, problems = drift.cache.rebuilding_if_damaged(check)
        links = self._all_links()
        drifted = drift.verdicts(link for link, _ in links if link.path in change.paths)
        touched = {
            entry.row: (link, entry) for link, entry in links if link in drifted or change.touches(link)
        }
        memories = self._flags.memories([entry for _, entry in touched.values()])
        pairs = [(link.target, memory) for (link, _), memory in zip(touched.values(), memories, strict=True)]
        return Verdict(
            sorted(change.paths),
            problems,
            sorted(pairs, key=lambda pair: (not _drift_flags(pair[1]), pair[0])),
        )


def _drift_flags(memory: Memory) -> list[str]:
    return [flag for flag in memory.flags if flag.startswith("code-")]


def _item(target: str, memory: Memory) -> str:
    flags = "".join(f" **{flag}**" for flag in _drift_flags(memory))
    return f"{_code(memory.short_id)}{flags} on {_code(target)}: {_code(memory.content)}"


def _code(text: str) -> str:
    """In a code span, no text can become markup, an image or a mention."""
    line = one_line(text, 300)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
