"""What all tabs have in common."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar

from textual.containers import Container
from textual.widget import Widget

from norn_tui.model.memory import Memory
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Page

if TYPE_CHECKING:
    from norn_tui.tui.main import Main


class View(Container):
    """A list, and a page about the item under its cursor."""

    SHOWS_EVENTS: ClassVar[bool] = False  # If so, even a recall makes it reload.

    list: Widget

    def __init__(self, main: "Main") -> None:
        super().__init__()
        self.main = main
        self.backend: Backend = main.backend
        self.page = Page(id="detail")
        self.reload = Job(self, self.load)

    @property
    def home(self) -> Widget:
        """What takes the keys when the view opens."""
        return self.list

    def compose(self) -> Iterable[Widget]:
        yield Container(self.list, self.page, classes="panes")

    async def load(self) -> None:
        """Ask the service for what the view shows."""
        raise NotImplementedError

    def back(self) -> None:
        """Escape was pressed."""
        self.screen.set_focus(self.list)

    def picked(self, source: Widget) -> None:
        """Enter was pressed in one of the view's lists."""
        self.screen.set_focus(self.page)

    def on_item_list_picked(self, event: ItemList.Picked) -> None:
        self.picked(event.control)

    async def edit(
        self, memory: Memory | None, then: Callable[[Memory], object], *, external: bool = False
    ) -> None:
        """Open the form. If another's text arrived meanwhile, the review shows the two side by side."""
        from norn_tui.tui.dialogs.editor import MemoryForm  # Its widgets are slow to import.

        def saved(result: Memory) -> None:
            if memory and len(result.record.get("conflicts", ())) > len(memory.record.get("conflicts", ())):
                self.backend.say("Someone changed this memory while you edited it. Both texts are kept.")
                self.main.review(result.id)
            else:
                then(result)

        if self.main.pulse:
            form = MemoryForm(self.backend, self.main.pulse.scopes, memory)
            await form.open(self, saved)
            if external and form.action_external():
                form.action_save()
