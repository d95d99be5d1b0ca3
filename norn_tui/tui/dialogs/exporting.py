"""What an export will share, to look through first."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.api import Norn
from norn_tui.model.difference import Difference
from norn_tui.model.memory import Memory
from norn_tui.operations.review_rows import ReviewRow
from norn_tui.text import plural
from norn_tui.tui.backend import Backend, Done, start
from norn_tui.tui.dialogs.checklist import Checklist, go_on
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render import review_rows
from norn_tui.tui.render.inline import line
from norn_tui.tui.widgets.page import Page


async def export(over: Widget, backend: Backend) -> None:
    """Show what is unshared, and export what the person leaves ticked; a risky text only once it is read."""

    def share(ticked: list[ReviewRow], shown: list[Memory]) -> None:
        if ready := [row for row in ticked if row.is_read(shown)]:
            backend.change(lambda norn: norn.share(ready, shown), partial(_exported, ready))

    def go(ticked: list[ReviewRow]) -> None:
        if risky := [row.memory for row in ticked if row.memory and row.memory.risks]:
            over.call_next(Reading(risky, "Confirm and share it").open, over, partial(share, ticked))
        else:
            share(ticked, [])

    await Export(backend).open(over, go)


def _changes(rows: Iterable[ReviewRow]) -> int:
    """Count as the status line does, for which a replacement is two changes."""
    return sum(1 + len(row.others("unshared")) for row in rows)


def _exported(rows: list[ReviewRow], written: list[Difference]) -> Done:
    ids = {change.id for change in written}
    left = sum(row.key not in ids for row in rows)
    advice = f"{left:,} had changed meanwhile, and stayed unshared." if left else "Now commit .norn/."
    return Done(f"Exported {plural(len(written), 'change')}.", advice)


class Export(Dialog[list[ReviewRow]]):
    BINDINGS: ClassVar[list[BindingType]] = [go_on("Export")]
    FIRST = "Checklist"

    def __init__(self, backend: Backend) -> None:
        super().__init__("Export to .norn/memory.json")
        self._backend = backend
        self._list = Checklist(review_rows.list_row, lambda row: row.key)
        self._list.empty = "Looking…"
        self._page, self._summary = Page(classes="below"), Static(id="hint")
        self.add_class("-large")

    def parts(self) -> Iterable[Widget]:
        return self._list, self._page, self._summary

    def on_mount(self) -> None:
        start(self, self._load)

    def on_item_list_moved(self) -> None:
        if row := self._list.current:
            self._page.show(review_rows.card(row), row.key)
            counts = f"{_changes(self._list.marked):,} of {plural(_changes(self._list.items), 'change')}"
            ticked = f"{counts} will be shared. You can undo it until you commit."
            hint = (
                ticked
                if self._list.marks
                else "Nothing is ticked. Tick what to share, or accept it in Review first."
            )
            self._summary.update(line(hint, "bold"))

    def action_go_on(self) -> None:
        if ticked := self._list.marked:
            self.answer(ticked)

    async def _load(self) -> None:
        rows = await self._backend.ask("write", Norn.unshared_rows)  # After what was just accepted.
        rows.sort(key=lambda row: not row.group.is_approved)
        self._list.empty = "There is nothing to export: .norn/memory.json has every change."
        self._list.show(rows, 0, review_rows.headings(rows))
        self._list.mark(row for row in rows if row.group.is_approved)
