"""Writing a memory. The dialog closes only once the text is stored, or the user has let it go."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from typing import Any, ClassVar

import click
from textual.binding import BindingType
from textual.containers import Grid
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Select, Static, TextArea

from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import Memory, Scope
from norn_tui.core.model.record import KINDS
from norn_tui.core.text import printable
from norn_tui.features.symbols.code_browsing import complete_link
from norn_tui.tui import keys
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.render.inline import kind, line
from norn_tui.tui.widgets.completing import Completer, CompletingInput, in_use, listed

Values = dict[str, Any]  # Keyword arguments for `Norn.remember` and `Norn.edit`.
_LABELS = {"project": "Label", "links": "Code", "when": "Cue"}


class MemoryFields(Grid):
    def __init__(
        self, backend: Backend, scopes: tuple[Scope, ...], shown: Memory, only: tuple[str, ...] = ()
    ) -> None:
        super().__init__()
        self._backend = backend
        links = listed(lambda norn, start: norn.run(complete_link, start))
        self._inputs: dict[str, Select[str] | Input] = {
            "title": _long(shown.record.get("title", ""), "the point, in about ten words"),
            "when": _long(shown.when, "the tasks, questions or symptoms for which to show it"),
            "kind": _select(KINDS, shown.kind, kind),
            "scope": _select(scopes, shown.scope, line),
            "tags": self._input(in_use("tag"), shown.tags, "deploy, ci"),
            "project": self._input(in_use("project"), [shown.project], "a part of the project"),
            "expires": Input(shown.expires_at[:10], "never; or 30d, or a date", compact=True),
            "pinned": _select(("no", "yes"), "yes" if shown.pinned else "no", line),
            "links": self._input(links, shown.links, "src/auth.py::verify, docs/"),
        }
        self._inputs["links"].add_class("long")
        self._inputs = {name: field for name, field in self._inputs.items() if name in only or not only}

    def compose(self) -> Iterable[Widget]:
        for name, field in self._inputs.items():
            yield Label(_LABELS.get(name, name.title()))
            yield field

    def values(self) -> Values:
        values: Values = {name: field.value for name, field in self._inputs.items()}
        if "links" in values:
            values["links"] = [link.strip() for link in values["links"].split(",") if link.strip()]
        if "pinned" in values:
            values["pinned"] = values["pinned"] == "yes"
        return values

    def _input(self, complete: Completer, values: list[str], example: str) -> Input:
        text = printable(", ".join(values))
        return CompletingInput(self._backend, complete, text, placeholder=example, compact=True)


def _long(value: str, example: str) -> Input:
    return Input(printable(value), example, select_on_focus=False, compact=True, classes="long")


def _select(choices: Iterable[str], value: str, draw: Callable[[str], Content]) -> Select[str]:
    options = [(draw(choice), choice) for choice in dict.fromkeys((*choices, value))]
    return Select(options, value=value, allow_blank=False, compact=True)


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
