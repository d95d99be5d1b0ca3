"""The code as a person browses it: completion, the tree of linked places, and diffs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from norn_tui.core.code.index import SymbolIndex
from norn_tui.core.code.link import Link, fixed_folder, links_of
from norn_tui.core.code.outline import last_name
from norn_tui.features.memories.links import all_links, with_linker
from norn_tui.features.memories.lookup import find_entry
from norn_tui.features.memories.owners import in_owner
from norn_tui.session import Session

Kind = Literal["folder", "file", "symbol", "glob"]
_MAX_DEPTH, _MIN_NAME = 30, 3


@dataclass(eq=False)
class CodeNode:
    name: str
    target: str  # As a link or a file filter takes it.
    kind: Kind
    depth: int = 0
    ids: list[str] = field(default_factory=list)  # The memories on it and beneath it.
    children: "list[CodeNode]" = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.ids)


def complete_link(session: Session, prefix: str, limit: int = 50) -> list[str]:
    """Return link targets for what has been typed: one level of folders at a time, and symbols by name."""
    if session.project is None:
        return []
    return with_linker(session, lambda linker: _completions(linker.index, prefix))[:limit]


def code_tree(session: Session) -> CodeNode:
    """Return the folders, files and symbols that have memories, where they are now."""
    root = CodeNode(session.project.name if session.project else "", "", "folder")
    if session.project is None:
        return root
    nodes: dict[str, CodeNode] = {"": root}
    for link, entry in all_links(session, lambda _: True):
        parent = root
        for name, target, kind in _steps(link):
            if target not in nodes:
                nodes[target] = CodeNode(name, target, kind or _kind(session, target), parent.depth + 1)
                parent.children.append(nodes[target])
            parent = nodes[target]
            if parent.ids[-1:] != [entry.id]:
                parent.ids.append(entry.id)
    for node in nodes.values():
        node.children.sort(key=lambda child: (child.kind != "folder", child.name.lower()))
    return root


@in_owner
def code_diff(session: Session, memory_id: str) -> str:
    """Return a short diff of the changes for which the memory's code is flagged; empty if it is not."""
    from norn_tui.core.code.difference import differences

    record = find_entry(session, memory_id).record
    if not (session.project and (links := links_of(record))):
        return ""
    drift = session.checkout.drift
    states = drift.states(links, session.notices)
    return drift.rebuilding_if_damaged(lambda: "\n".join(differences(drift, states, record["updatedAt"])))


def _steps(link: Link) -> Iterator[tuple[str, str, Kind | None]]:
    """Yield, from the root down, each name, its target, and its kind where that is plain."""
    folder = fixed_folder(link.path)
    names = folder.split("/", _MAX_DEPTH) if folder else []
    yield "", "", "folder"
    yield from ((name, "/".join(names[:depth]), None) for depth, name in enumerate(names, 1))
    if folder != link.path:
        yield link.path[len(folder) :].lstrip("/"), link.path, "glob"
    if link.symbol:
        yield link.symbol, link.target, "symbol"


def _kind(session: Session, path: str) -> Kind:
    kind = session.checkout.drift.sources.kind(path)
    return "folder" if kind == "folder" or (kind is None and "." not in path.rpartition("/")[2]) else "file"


def _completions(index: SymbolIndex, typed: str) -> list[str]:
    link = Link.parse(typed)
    path, symbol = link.path.removeprefix("./"), link.symbol
    if "::" in typed:
        names = index.outline(path).named
        return [
            f"{path}::{name}" for name in names if _starts(name, symbol) or _starts(last_name(name), symbol)
        ]
    below = (file for file in index.paths if _starts(file, path) and "/.norn/" not in f"/{file}")
    found = sorted({file[: file.find("/", len(path)) + 1] or file for file in below}, key=_folders_first)
    if len(path) >= _MIN_NAME:
        found += (file for file in index.paths if f"/{path.lower()}" in file.lower())
    if len(path) >= _MIN_NAME and "/" not in path:
        found += _symbols(index, path)
    return list(dict.fromkeys(found))


def _symbols(index: SymbolIndex, prefix: str) -> list[str]:
    owner, dot, _ = prefix.partition(".")
    if not dot:
        return [f"{each.path}::{each.name}" for each in index.starting_with(prefix)]
    paths = dict.fromkeys(each.path for each in index.likely_named(owner))
    return [
        f"{path}::{name}" for path in paths for name in index.outline(path).named if _starts(name, prefix)
    ]


def _starts(text: str, prefix: str) -> bool:
    return text[: len(prefix)].lower() == prefix.lower()


def _folders_first(path: str) -> tuple[bool, str]:
    return not path.endswith("/"), path.lower()
