"""A text field that offers ways to go on."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.reactive import Reactive
from textual.widgets import Input

from norn_tui.core.text import printable
from norn_tui.features.memories import reading
from norn_tui.session import Session
from norn_tui.tui.backend import Backend, Job
from norn_tui.tui.render.parts import MUTED, line

# For what is typed: each choice, best first, with the whole text that it would make.
Completer = Callable[[Session, str], dict[str, str]]
_SHOWN = 8


class CompletingInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", "Complete")]

    virtual_size = Reactive(Size(0, 0))  # As for a Canvas: no new layout at every key.

    class Offered(Message):
        def __init__(self, choices: Content) -> None:
            super().__init__()
            self.choices = choices

    def __init__(self, backend: Backend, complete: Completer, value: str = "", **options: Any) -> None:
        super().__init__(value, select_on_focus=False, **options)
        self._backend, self._complete = backend, complete
        self._completed: dict[str, str] = {}  # The best completion of the text that it was found for.
        self._look_up = Job(self, self._find_choices)

    def on_input_changed(self) -> None:
        self._look_up()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "complete" or self.value in self._completed

    def action_complete(self) -> None:
        self.value = self._completed[self.value]
        self.action_end()

    async def _find_choices(self) -> None:
        typed, choices = self.value, {}
        if typed and self.has_focus:
            choices = await self._backend.ask("list", self._complete, typed)
        best, was_offering = printable(next(iter(choices.values()), typed)), bool(self._completed)
        self._completed = {typed: best} if best != typed else {}
        names = [
            line(name, MUTED if at else "bold $text-accent")
            for at, name in enumerate(islice(choices, _SHOWN))
        ]
        if self._completed or was_offering:
            self.post_message(self.Offered(Content("  ").join(names if self._completed else [])))
            self.refresh_bindings()


def listed(choices: Callable[[Session, str], Iterable[str]]) -> Completer:
    """Complete the last of several values that commas divide."""

    def complete(session: Session, text: str) -> dict[str, str]:
        last = text.rpartition(",")[2].lstrip()
        found = sorted(choices(session, last), key=lambda choice: choice != last) if last else []
        return {choice: text.removesuffix(last) + choice for choice in found}

    return complete


def in_use(facet: str) -> Completer:
    """Complete tags or labels from those that memories have."""
    return listed(
        lambda session, start: (
            name for name in reading.counts(session, facet) if name.lower().startswith(start.lower())
        )
    )
