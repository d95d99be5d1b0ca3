"""The linked code as a tree that folds, with the number of memories on each branch."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from textual.binding import BindingType
from textual.content import Content

from norn_tui.operations.code_browsing import CodeNode
from norn_tui.tui import keys
from norn_tui.tui.render.inline import MUTED, line
from norn_tui.tui.widgets.item_list import ItemList, Row

_STYLES = {"folder": "bold $text-primary", "symbol": "$text-secondary", "glob": "italic"}


class Branch(NamedTuple):
    node: CodeNode
    depth: int


class CodeTree(ItemList[Branch]):
    BINDINGS: ClassVar[list[BindingType]] = [keys.FOLD, keys.UNFOLD]

    def __init__(self) -> None:
        super().__init__(self._row, lambda branch: branch.node.target)
        self.border_title = "Code"
        self.empty = (
            "No memory is linked to code yet. Name a file or a symbol in one, or fill in its Code field."
        )
        self._root = CodeNode("", "", "folder")
        self._folded: set[str] = set()

    def fill(self, root: CodeNode) -> None:
        self._root = root
        self.show([*self._branches(root, 0)] if root.ids else [])

    def action_fold(self, folded: bool) -> None:
        if branch := self.current:
            (self._folded.add if folded else self._folded.discard)(branch.node.target)
            self.fill(self._root)

    def _branches(self, node: CodeNode, depth: int) -> Iterator[Branch]:
        yield Branch(node, depth)
        for child in () if node.target in self._folded else node.children:
            yield from self._branches(child, depth + 1)

    def _row(self, branch: Branch) -> Row:
        node = branch.node
        handle = "· " if not node.children else "▶ " if node.target in self._folded else "▼ "
        name = Content.assemble(
            " " * branch.depth, (handle, MUTED), line(node.name, _STYLES.get(node.kind, ""))
        )
        return Row(name, aside=line(f"{node.count:,}", MUTED))
