"""What an export will share, to look through first."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.core.model.difference import Difference
from norn_tui.core.model.memory import Memory
from norn_tui.core.text import plural
from norn_tui.features.memories.owners import everywhere
from norn_tui.features.review.review import export_rows, unshared_rows
from norn_tui.features.review.rows import ReviewRow
from norn_tui.features.sharing.export import not_exported
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Checklist, Dialog, go_on
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render.parts import line
from norn_tui.tui.widgets import review_list
from norn_tui.tui.widgets.page import Page


async def export(over: Widget, backend: Backend) -> None:
    """Export what the person leaves ticked, a risky text only once it is read; and hold what they untick."""
    dialog = Export(backend)

    def write(ticked: list[ReviewRow], shown: list[Memory]) -> None:
        keys, ready = {row.key for row in ticked}, [row for row in ticked if row.is_read(shown)]
        unticked = [row for row in dialog.proposed if row.key not in keys]
        backend.change(lambda norn: norn.run(export_rows, ticked, unticked, shown), partial(_exported, ready))

    def go(ticked: list[ReviewRow]) -> None:
        if risky := [row.memory for row in ticked if row.memory and row.memory.risks]:
            over.call_next(Reading(risky, "Confirm and export it").open, over, partial(write, ticked))
        else:
            write(ticked, [])

    await dialog.open(over, go)


def _changes(rows: Iterable[ReviewRow]) -> int:
    """Count as the status line does, for which a replacement is two changes."""
    return sum(1 + len(row.others("unshared")) for row in rows)


def _exported(rows: list[ReviewRow], written: list[Difference]) -> str:
    ids = {change.id for change in written}
    left = sum(ids.isdisjoint(item.difference.id for item in row.items if item.difference) for row in rows)
    advice = f"{left:,} had changed meanwhile, and stayed unshared." if left else "Now commit .norn/."
    return f"Exported {plural(len(written), 'change')}. {advice}"


class Export(Dialog[list[ReviewRow]]):
    BINDINGS: ClassVar[list[BindingType]] = [go_on("Export")]

    def __init__(self, backend: Backend) -> None:
        super().__init__("Export to .norn/memory.json")
        self.proposed: list[ReviewRow] = []  # What `norn export` would take.
        self._backend = backend
        self._left_out: dict[str, str] = {}
        self._list = Checklist(review_list.list_row, lambda row: row.key)
        self._list.empty = "Looking…"
        self._page, self._summary = Page(classes="below"), Static(id="hint")
        self.add_class("-large")
        self.parts = [self._list, self._page, self._summary]

    def on_mount(self) -> None:
        start(self, self._load)

    def on_item_list_moved(self) -> None:
        if row := self._list.current:
            self._page.show(review_list.card(row), row.key)
            counts = f"{_changes(self._list.marked):,} of {plural(_changes(self._list.items), 'change')}"
            why = None if row.key in self._list.marks else self._left_out.get(row.key, "you unticked it")
            hint = f"{counts} will be exported. " + (
                f"Not this one, as {why}." if why else "You can undo it until you commit."
            )
            self._summary.update(line(hint, "bold"))

    def action_go_on(self) -> None:
        if self._list.items:
            self.answer(self._list.marked)

    async def _load(self) -> None:
        # On the lane for writes, so that it follows what was just confirmed.
        rows = await self._backend.ask("write", unshared_rows)
        left = await self._backend.ask("write", everywhere, not_exported)
        self._left_out = {each.id: each.reason for each in left}
        self.proposed = [row for row in rows if row.difference and row.difference.id not in self._left_out]
        self._list.empty = "There is nothing to export: .norn/memory.json has every change."
        self._list.show(rows, 0, review_list.headings(rows))
        self._list.mark(self.proposed)
