"""The code as a person browses it: completion, the tree of linked places, and diffs."""

from typing import Literal

from norn_tui.code import globs
from norn_tui.code.link import Link, links_of
from norn_tui.service.reading import Reading
from norn_tui.service.session import action
from norn_tui.store.view import Entry

Kind = Literal["folder", "file", "symbol", "glob"]
_MAX_DEPTH = 30


class CodeNode:
    def __init__(self, name: str, target: str, kind: Kind) -> None:
        self.name = name
        self.target = target  # As a link or a file filter takes it.
        self.kind = kind
        self.rows: list[int] = []  # For `fetch`: the memories on it and beneath it.
        self.children: list[CodeNode] = []

    @property
    def count(self) -> int:
        return len(self.rows)


class CodeBrowsing(Reading):
    @action
    def complete_link(self, prefix: str, limit: int = 50) -> list[str]:
        """Link targets for what has been typed: one level of folders at a time, and symbols by name."""
        from norn_tui.code.completion import completions

        return (
            self._with_linker(lambda linker: completions(linker.index, prefix))[:limit]
            if self.project
            else []
        )

    @action
    def code_tree(self) -> CodeNode:
        """The folders, files and symbols that have memories, newest memory first. Reads no source file."""
        root = CodeNode(self.project.name if self.project else "", "", "folder")
        if self.project is None:
            return root
        linked = self._view.rows(
            self._actor.rights.filter, among=self._view.rows_with("path"), sort="updated"
        )
        nodes: dict[str, CodeNode] = {"": root}
        for link, entry in self._present_links(self._view.entries(linked)):
            parent = root
            for name, target, kind in [("", "", "folder"), *self._steps(link)]:
                if target not in nodes:
                    nodes[target] = CodeNode(name, target, kind or self._kind(target))
                    parent.children.append(nodes[target])
                parent = nodes[target]
                if parent.rows[-1:] != [entry.row]:
                    parent.rows.append(entry.row)
        for node in nodes.values():
            node.children.sort(key=lambda child: (child.kind != "folder", child.name.lower()))
        return root

    @action
    def code_diff(self, memory_id: str) -> str:
        """A unified diff of the memory's code since it was linked or confirmed; empty if none."""
        from norn_tui.code.difference import differences

        record = self._entry(memory_id).record
        if not (self.project and (links := links_of(record))):
            return ""
        drift = self._drift
        return drift.cache.rebuilding_if_damaged(
            lambda: "\n".join(differences(drift, links, record["updatedAt"]))
        )

    def _all_links(self) -> list[tuple[Link, Entry]]:
        return self._present_links(self._visible(self._view.entries(self._view.rows_with("path"))))

    def _steps(self, link: Link) -> list[tuple[str, str, Kind | None]]:
        """From the top down: each name, its target, and its kind where that is plain."""
        folder = globs.fixed_folder(link.path)
        names = folder.split("/", _MAX_DEPTH) if folder else []
        steps: list[tuple[str, str, Kind | None]] = [
            (name, "/".join(names[: depth + 1]), None) for depth, name in enumerate(names)
        ]
        if folder != link.path:
            steps.append((link.path[len(folder) :].lstrip("/"), link.path, "glob"))
        return steps + [(link.symbol, link.target, "symbol")] * bool(link.symbol)

    def _kind(self, path: str) -> Kind:
        kind = self._drift.sources.kind(path)
        return (
            "folder" if kind == "folder" or (kind is None and "." not in path.rpartition("/")[2]) else "file"
        )
