"""Where the symbol graph meets memories: the notes on a symbol, and those that a change touches."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from norn_tui.core import markdown
from norn_tui.core.code.link import Link, covers
from norn_tui.core.code.outline import last_name
from norn_tui.core.errors import InputError
from norn_tui.core.model.memory import Memory
from norn_tui.core.model.triggers import Hit
from norn_tui.core.store.view import Entry
from norn_tui.core.text import one_line, plural
from norn_tui.features.memories.flags import with_flags
from norn_tui.features.memories.links import all_links
from norn_tui.features.memories.lookup import triggers_of
from norn_tui.features.memories.rules import Firing, fired
from norn_tui.features.symbols.breakage import BreakageFinder, CodeChange, Problem
from norn_tui.features.symbols.graph import Edge, Graph, Surroundings
from norn_tui.session import Session

_IN_FULL, _MAX_IN_COMMENT = 3, 50
_ABOUT = ("kind", "line", "end", "signature")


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
        about = {key: getattr(code.symbol, key) for key in _ABOUT} if code.symbol else {"kind": "file"}
        return {
            "path": code.target.path,
            "symbol": code.target.name,
            **about,
            "members": [member.name for member in code.members],
            "callers": [*map(_edge_json, code.callers)],
            "callees": [*map(_edge_json, code.callees)],
            "memories": [memory.to_json() for memory in self.memories],
            "nearby": [memory.to_json() | {"on": target} for target, memory in self.nearby],
        }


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
    rules: list[Firing]  # Those whose trigger the change adds, or whose linked code it alters.
    doubts: list[tuple[str, Hit]]  # A memory's id, and a place where this change makes it doubtful.

    @property
    def has_drift(self) -> bool:
        return any(memory.code_flags for _, memory in self.touched)

    @property
    def notes(self) -> list[tuple[str, Memory]]:
        """Return the touched memories that are not among the rules."""
        rules = {each.memory.id for each in self.rules}
        return [(target, memory) for target, memory in self.touched if memory.id not in rules]

    @property
    def summary(self) -> str:
        return self._summary(len(self.notes), len(self.rules))

    def markdown(self) -> Iterator[str]:
        """Yield a comment for a pull request. Others read that, so it has only the team's memories."""
        shared = [(target, memory) for target, memory in self.notes if memory.scope == "team"]
        rules = [each for each in self.rules if each.memory.scope == "team"]
        sections = {
            "Rules to check": [_item(each.places, each.memory) for each in rules],
            "Problems": [
                f"{_code(f'{each.path}:{each.line}')} {each.kind}: {_code(each.message)}"
                for each in self.problems
            ],
            "Memories on this code": [_item(target, memory) for target, memory in shared],
        }
        yield f"**Norn:** {self._summary(len(shared), len(rules))}"
        for heading, items in sections.items():
            if items:
                yield from ("", f"### {heading}", "", *(f"- {item}" for item in items[:_MAX_IN_COMMENT]))
            if len(items) > _MAX_IN_COMMENT:
                yield f"- and {len(items) - _MAX_IN_COMMENT} more"

    def to_json(self) -> dict[str, Any]:
        memories = [
            memory.to_json() | {"on": on, "at": [hit._asdict() for of, hit in self.doubts if of == memory.id]}
            for on, memory in self.touched
        ]
        problems = [problem._asdict() for problem in self.problems]
        rules = [memory.to_json() | {"at": [hit._asdict() for hit in hits]} for memory, hits in self.rules]
        return {
            "ok": not problems,
            "files": self.files,
            "rules": rules,
            "problems": problems,
            "memories": memories,
        }

    def _summary(self, memories: int, rules: int) -> str:
        if not self.files:
            return "Nothing has changed."
        problems = plural(len(self.problems), "problem") if self.problems else "no problems"
        checked = f"{plural(len(self.files), 'file')} checked"
        to_check = f"{plural(rules, 'rule')} to check, " if rules else ""
        return f"{checked}: {to_check}{problems}, {plural(memories, 'memory')} touched."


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


def symbol(session: Session, name: str) -> SymbolSearch:
    """Find the definition, users, uses and memories of `Name`, `Class.method`, `path::Name` or a file."""
    if not name.strip():
        raise InputError("No name was given.", "Give Name, Class.method, PATH::Name or a file's path.")
    session.require_project()
    drift = session.checkout.drift

    def search() -> tuple[list[Surroundings], list[str]]:
        graph = Graph(drift.index())
        found = graph.find(name, session.start)
        return [*map(graph.surroundings, found[:_IN_FULL])], [*map(str, found[_IN_FULL:])]

    in_full, others = drift.rebuilding_if_damaged(search)
    paths, names = {code.target[0] for code in in_full}, {last_name(code.target[1]) for code in in_full}
    links = all_links(session, lambda link: link.path in paths or last_name(link.symbol) in names)
    return SymbolSearch([_report(session, code, links) for code in in_full], others)


def verify(session: Session, files: Sequence[str] = (), since: str | None = None) -> VerifyReport:
    """Check what is not yet committed or, with `since`, all since the branch left that revision."""
    if not (session.folder and session.has_neighbours):
        return _verify(session, files, since)
    # The root's project sees all the repository's code and team memories, but not this one's private ones.
    places = [session.path_of(file) for file in files]
    with session.visit("", is_alone=False) as root:
        whole = root.run(_verify, [*map(str, places)], since, session.folder)
    inside = [str(each) for each in places if each.is_relative_to(session.require_project().root)]
    if (files and not inside) or session.view.counts("scope").keys() <= {"team"}:
        return whole
    own = _verify(session, inside, since)
    touched = [pair for pair in own.touched if pair[1].scope != "team"]
    rules = [each for each in own.rules if each.memory.scope != "team"]
    return whole._replace(touched=whole.touched + touched, rules=whole.rules + rules)


def _verify(session: Session, files: Sequence[str], since: str | None, folder: str = "") -> VerifyReport:
    """Check a change in this project. With a `folder`, the report's paths start there."""
    project, drift = session.require_project(), session.checkout.drift
    if since or not files:
        project.require_repository()

    def check() -> tuple[CodeChange, list[Problem]]:
        index = drift.index()
        change = CodeChange(index, files, session.start, since)
        return change, BreakageFinder(index, change.before).problems(change.named)

    def shown(path: str) -> str:
        return posixpath.relpath(path, folder) if folder else path

    def placed(hit: Hit) -> Hit:
        return hit._replace(path=shown(hit.path))

    change, problems = drift.rebuilding_if_damaged(check)
    links = all_links(session, lambda link: link.path in change.paths)
    states = drift.states((link for link, _ in links if link.path in change.paths), session.notices)
    drifted = {link for link, state in states.items() if state.flag}
    hit = [(link, entry) for link, entry in links if link in drifted or change.touches(link)]
    touched = _with_targets(session, hit)
    firings = {each.memory.id: each for each in fired(session, change.added if triggers_of(session) else {})}
    for target, memory in touched:
        if memory.rule and not memory.risks and memory.id not in firings:
            firings[memory.id] = Firing(memory, [change.first_line(Link.parse(target))])
    firings = {key: Firing(memory, [*map(placed, hits)]) for key, (memory, hits) in firings.items()}
    rules = [each for each in firings.values() if each.memory.rule]
    linked = {memory.id for _, memory in touched}
    touched = [(shown(on), each) for on, each in touched if each.code_flags or not each.rule or each.risks]
    touched += [
        (each.places, each.memory) for key, each in firings.items() if not (each.memory.rule or key in linked)
    ]
    touched.sort(key=lambda pair: (not pair[1].code_flags, pair[0]))
    doubted = ((link, entry) for link, entry in hit if link in drifted and change.touches(link))
    doubts = [(entry.id, placed(change.first_line(link))) for link, entry in doubted]
    problems = [each._replace(path=shown(each.path)) for each in problems]
    return VerifyReport(sorted(map(shown, change.paths)), problems, touched, rules, doubts)


def _report(session: Session, code: Surroundings, links: list[tuple[Link, Entry]]) -> SymbolReport:
    path, name = code.target
    neighbours = {edge.other for edge in code.callers + code.callees}
    own = {entry.row: entry for link, entry in links if link.path == path and _is_within(link.symbol, name)}
    near = [
        (link, entry)
        for link, entry in links
        if entry.row not in own
        if link[:2] in neighbours or (covers(link.path, path) and _is_within(name, link.symbol))
    ]
    return SymbolReport(code, with_flags(session, list(own.values())), _with_targets(session, near))


def _with_targets(session: Session, links: list[tuple[Link, Entry]]) -> list[tuple[str, Memory]]:
    """Return each linked memory once, with its link's target."""
    targets = {entry.row: link.target for link, entry in links}
    entries = {entry.row: entry for _, entry in links}
    return list(zip(targets.values(), with_flags(session, list(entries.values())), strict=True))


def _is_within(inner: str, outer: str) -> bool:
    return not outer or f"{inner}.".startswith(f"{outer}.")
