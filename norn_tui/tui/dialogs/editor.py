"""Writing a memory. The dialog closes only once the text is stored, or the user has let it go."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from typing import ClassVar

import click
from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Static, TextArea

from norn_tui.errors import NornError
from norn_tui.model.memory import Memory
from norn_tui.text import printable
from norn_tui.tui import keys
from norn_tui.tui.backend import start
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.render.inline import line
from norn_tui.tui.widgets.completing import CompletingInput
from norn_tui.tui.widgets.memory_fields import MemoryFields, Values

# Stores the values that the user changed. It returns None if there was nothing to store.
Store = Callable[[Values], Awaitable[Memory | None]]


class Editor(Dialog[Memory]):
    BINDINGS: ClassVar[list[BindingType]] = [keys.SAVE, keys.EXTERNAL, keys.NEXT_FIELD]
    FIRST = "TextArea"

    def __init__(self, heading: str, text: str, store: Store, fields: MemoryFields) -> None:
        super().__init__(heading)
        self._store, self._fields = store, fields
        placeholder = "One fact, decision or lesson that stands on its own. Markdown works."
        self._text = TextArea(printable(text), placeholder=placeholder, highlight_cursor_line=False)
        self._hint = Static(id="hint")
        self._initial: Values = {}
        self._is_saving = False
        self.add_class("-large")

    def parts(self) -> Iterable[Widget]:
        return self._text, self._fields, self._hint

    def values(self) -> Values:
        return {"content": self._text.text} | self._fields.values()

    @property
    def changes(self) -> Values:
        return {name: value for name, value in self.values().items() if value != self._initial[name]}

    @property
    def is_unsaved(self) -> bool:
        return bool(self.changes)

    def on_mount(self) -> None:
        self._initial = self.values()
        self._text.move_cursor(self._text.document.end)

    def on_completing_input_offered(self, event: CompletingInput.Offered) -> None:
        self._hint.update(event.choices.pad_left(9))

    def action_save(self) -> None:
        if not self._is_saving:
            self._is_saving = self._text.read_only = True
            self._hint.update(line("Saving…", "$text-muted"))
            start(self, self._save)

    def action_external(self) -> bool:
        """Open the text in the user's own editor, and tell whether it was changed there."""
        edited = None
        with self.app.suspend() if not self.app.is_headless else nullcontext():
            try:
                edited = click.edit(self._text.text, extension=".md")
            except (click.ClickException, UnicodeDecodeError) as error:
                self._complain(f"{error}. Set $EDITOR to your editor's command.")
        if edited is not None:
            self._text.replace(printable(edited).rstrip(), (0, 0), self._text.document.end)
        return edited is not None

    async def _save(self) -> None:
        try:
            self.answer(await self._store(self.changes))
        except NornError as error:
            self._complain(str(error))
        self._is_saving = self._text.read_only = False

    def _complain(self, message: str) -> None:
        self._hint.update(line(message, "bold $text-error", 400))
