"""Questions about the code and its memories."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from norn_tui.code import globs
from norn_tui.code.link import Link
from norn_tui.errors import InputError
from norn_tui.model.memory import Memory
from norn_tui.service.reviewing import Reviewing
from norn_tui.service.session import action
from norn_tui.service.verifying import Verifying
from norn_tui.store.view import Entry

if TYPE_CHECKING:
    from norn_tui.symbols.graph import Edge, Surroundings

_IN_FULL = 3


class SymbolReport(NamedTuple):
    code: "Surroundings"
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
        rest = f" and {len(self.others) - limit} more" * (len(self.others) > limit)
        return f"Also of that name: {', '.join(self.others[:limit])}{rest}." if self.others else ""

    def to_json(self) -> dict[str, Any]:
        return {"symbols": [report.to_json() for report in self.symbols], "others": self.others}


class Symbols(Verifying, Reviewing):
    @action
    def symbol(self, name: str) -> SymbolSearch:
        """The definition, callers, callees and memories of `Name`, `Class.method`, `path::Name` or a file."""
        from norn_tui.code.index import SymbolIndex
        from norn_tui.symbols.graph import Graph

        if not name.strip():
            raise InputError("No name was given.", "Give Name, Class.method, PATH::Name or a file's path.")
        drift = self._drift

        def search() -> tuple[list["Surroundings"], list[str]]:
            graph = Graph(SymbolIndex(drift.sources, drift.cache.index))
            found = graph.find(name, self._locator.start)
            return [*map(graph.surroundings, found[:_IN_FULL])], [*map(str, found[_IN_FULL:])]

        in_full, others = drift.cache.rebuilding_if_damaged(search)
        links = self._all_links()
        return SymbolSearch([self._report(code, links) for code in in_full], others)

    @action
    def relate(self, one: str, other: str, *, related: bool = True) -> list[Memory]:
        """Link two memories to each other, or take that back."""
        with self._writing("edit") as batch:
            # The narrower scope holds the relation, so that the file never names a private memory.
            pair = sorted(self._pair(one, other), key=lambda entry: entry.scope == "team")
            for holder, partner in (pair, pair[::-1]):
                ids = set(holder.record.get("related", ())) - {partner.record["id"]}
                ids |= {partner.record["id"]} if related and holder is pair[0] else set()
                self._update(batch, holder, {"related": ids})
        return self._memories(entry.record["id"] for entry in pair)

    def _report(self, code: "Surroundings", links: list[tuple[Link, Entry]]) -> SymbolReport:
        path, name = code.target
        neighbours = {edge.other for edge in code.callers + code.callees}
        own = {
            entry.row: entry for link, entry in links if link.path == path and _is_within(link.symbol, name)
        }
        near = {
            entry.row: (link.target, entry)
            for link, entry in links
            if entry.row not in own
            and (
                (link.path, link.symbol) in neighbours
                or (globs.covers(link.path, path) and _is_within(name, link.symbol))
            )
        }
        nearby = self._flags.memories([entry for _, entry in near.values()])
        return SymbolReport(
            code,
            self._flags.memories(list(own.values())),
            [(target, memory) for (target, _), memory in zip(near.values(), nearby, strict=True)],
        )


def _is_within(inner: str, outer: str) -> bool:
    return not outer or f"{inner}.".startswith(f"{outer}.")


def _edge(edge: "Edge") -> str:
    return f"{edge.other} ({edge.kind}, line {edge.line}{', a guess' * edge.guess})"


def _edge_json(edge: "Edge") -> dict[str, Any]:
    place = {"path": edge.other.path, "symbol": edge.other.name}
    return place | {"kind": edge.kind, "line": edge.line, "guess": edge.guess}
