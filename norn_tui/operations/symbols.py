"""Where the symbol graph meets memories: the notes on a symbol, and those that a change touches."""

from collections.abc import Sequence

from norn_tui.code import globs
from norn_tui.code.index import SymbolIndex
from norn_tui.code.link import Link
from norn_tui.code.outline import last_name
from norn_tui.errors import InputError
from norn_tui.model.memory import Memory
from norn_tui.operations.flags import with_flags
from norn_tui.operations.links import all_links
from norn_tui.session import Session
from norn_tui.store.view import Entry
from norn_tui.symbols.breakage import BreakageFinder, Problem
from norn_tui.symbols.change import CodeChange
from norn_tui.symbols.graph import Graph, Surroundings
from norn_tui.symbols.reports import SymbolReport, SymbolSearch, VerifyReport

_IN_FULL = 3


def symbol(session: Session, name: str) -> SymbolSearch:
    """Find the definition, users, uses and memories of `Name`, `Class.method`, `path::Name` or a file."""
    if not name.strip():
        raise InputError("No name was given.", "Give Name, Class.method, PATH::Name or a file's path.")
    session.require_project()
    drift = session.checkout.drift

    def search() -> tuple[list[Surroundings], list[str]]:
        graph = Graph(SymbolIndex(drift.sources, drift.index_database))
        found = graph.find(name, session.start)
        return [*map(graph.surroundings, found[:_IN_FULL])], [*map(str, found[_IN_FULL:])]

    in_full, others = drift.rebuilding_if_damaged(search)
    paths, names = {code.target[0] for code in in_full}, {last_name(code.target[1]) for code in in_full}
    links = all_links(session, lambda link: link.path in paths or last_name(link.symbol) in names)
    return SymbolSearch([_report(session, code, links) for code in in_full], others)


def verify(session: Session, files: Sequence[str], since: str | None) -> VerifyReport:
    """Check what is not yet committed or, with `since`, all since the branch left that revision."""
    session.require_project()
    drift = session.checkout.drift
    if since or not files:
        session.require_project().require_repository()

    def check() -> tuple[CodeChange, list[Problem]]:
        index = SymbolIndex(drift.sources, drift.index_database)
        change = CodeChange(index, files, session.start, since)
        return change, BreakageFinder(index, change.before).problems(change.named)

    change, problems = drift.rebuilding_if_damaged(check)
    # With no limit of time, so that in CI a symbol that has moved is never taken for one that is gone.
    drift.states(link for link, _ in all_links(session, lambda _: False) if link.path in change.paths)
    links = all_links(session, lambda link: link.path in change.paths)
    states = drift.states(link for link, _ in links if link.path in change.paths)
    drifted = {link for link, state in states.items() if state.flag}
    touched = {entry.row: (link, entry) for link, entry in links if link in drifted or change.touches(link)}
    memories = with_flags(session, [entry for _, entry in touched.values()])
    pairs = [(link.target, memory) for (link, _), memory in zip(touched.values(), memories, strict=True)]
    return VerifyReport(sorted(change.paths), problems, sorted(pairs, key=_drifted_first))


def _drifted_first(pair: tuple[str, Memory]) -> tuple[bool, str]:
    target, memory = pair
    return not memory.code_flags, target


def _report(session: Session, code: Surroundings, links: list[tuple[Link, Entry]]) -> SymbolReport:
    path, name = code.target
    neighbours = {edge.other for edge in code.callers + code.callees}
    own = {entry.row: entry for link, entry in links if link.path == path and _is_within(link.symbol, name)}
    near = {
        entry.row: (link.target, entry)
        for link, entry in links
        if entry.row not in own
        and (
            (link.path, link.symbol) in neighbours
            or (globs.covers(link.path, path) and _is_within(name, link.symbol))
        )
    }
    nearby = with_flags(session, [entry for _, entry in near.values()])
    return SymbolReport(
        code,
        with_flags(session, list(own.values())),
        [(target, memory) for (target, _), memory in zip(near.values(), nearby, strict=True)],
    )


def _is_within(inner: str, outer: str) -> bool:
    return not outer or f"{inner}.".startswith(f"{outer}.")
