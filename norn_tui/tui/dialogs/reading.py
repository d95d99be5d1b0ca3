"""Risky memories, one at a time. None can be agreed to before its last line has been on the screen."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widgets import Static

from norn_tui.core.model.memory import Memory
from norn_tui.tui import keys
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.render import memories
from norn_tui.tui.render.parts import GAP, MUTED, hint, line
from norn_tui.tui.widgets.page import Page


class _WholePage(Page):
    """A page that is read by scrolling through it, with no jump to its end."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("end", "page_down", show=False)]

    is_read = False

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self.is_read and self.text and self.scroll_y >= self.max_scroll_y:
            self.is_read = True
            self.refresh_bindings()
        return super().render_lines(crop)


class Reading(Dialog[list[Memory]]):
    """Its answer is the memories that the person agreed to."""

    BINDINGS: ClassVar[list[BindingType]] = [keys.YES, Binding("escape", "skip", "No")]

    def __init__(self, waiting: Sequence[Memory], question: str) -> None:
        super().__init__("")
        self._waiting, self._question = waiting, question
        self._place = 0
        self._agreed: list[Memory] = []
        self._page, self._prompt = _WholePage(), Static(id="hint")
        self.add_class("-final", "-large")
        self.parts = [self._page, self._prompt]

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._ask())
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "agree" or self._page.is_read

    def action_agree(self) -> None:
        self._agreed.append(self._waiting[self._place])
        self.action_skip()

    def action_skip(self) -> None:
        self._page.is_read = False
        if self._place + 1 < len(self._waiting):
            self._place += 1
            self._show()
        else:
            self.answer(self._agreed)

    def _show(self) -> None:
        memory, count = self._waiting[self._place], len(self._waiting)
        place = f", {self._place + 1} of {count}" if count > 1 else ""
        self.query_one("#frame").border_title = line(f"Read this first{place}")
        self._page.show([*memories.risky(memory), GAP, memories.signature(memory)], memory.id)
        self.refresh_bindings()

    def _ask(self) -> None:
        question = Content.styled(f"{self._question}? Your agents will be given it.", "bold")
        more = hint("pgdn", "There is more to read.").stylize_before(MUTED)
        self._prompt.update(question if self._page.is_read else more)
