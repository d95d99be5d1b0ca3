"""Writing a memory. The dialog closes only once the text is stored, or the user has let it go."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, ClassVar

import click
from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Select, Static, TextArea

from norn_tui.api import Norn
from norn_tui.errors import NornError
from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import KINDS
from norn_tui.operations.remember import Remembered
from norn_tui.text import printable
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Dialog
from norn_tui.tui.look.words import kind, line, named
from norn_tui.tui.widgets.completing import Completer, CompletingInput, in_use, listed

Values = dict[str, Any]


class Editor(Dialog[Memory]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", "Save", tooltip="Save and close"),
        Binding("ctrl+o", "external", "$EDITOR", tooltip="Go on in your own editor"),
        Binding(
            "tab",
            "app.focus_next",
            "Next field",
            show=False,
            tooltip="Complete a tag or a link, or go to the next field",
        ),
        Binding("escape", "cancel", "Cancel", tooltip="Close; it asks before it discards your text"),
    ]
    FIRST = "TextArea"

    def __init__(self, backend: Backend, heading: str, text: str) -> None:
        super().__init__(heading)
        self.backend = backend
        placeholder = "One fact, decision or lesson that stands on its own. Markdown works."
        self._text = TextArea(printable(text), placeholder=placeholder, highlight_cursor_line=False)
        self._hint = Static(id="hint")
        self._initial: Values = {}
        self._is_saving = False

    def parts(self) -> Iterable[Widget]:
        return self._text, *self.fields(), self._hint

    def fields(self) -> Iterable[Widget]:
        return ()

    def values(self) -> Values:
        return {"content": self._text.text}

    async def store(self) -> Memory | None:
        raise NotImplementedError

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
        """True if the user's own editor changed the text."""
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
            self.answer(await self.store())
        except NornError as error:
            self._complain(str(error))
        self._is_saving = self._text.read_only = False

    def _complain(self, message: str) -> None:
        self._hint.update(line(message, "bold $text-error", 400))


class MemoryForm(Editor):
    """A new memory, or all the fields of one that exists."""

    def __init__(self, backend: Backend, scopes: tuple[Scope, ...], memory: Memory | None = None) -> None:
        shown = memory or Memory({}, scopes[0])
        super().__init__(backend, f"Edit {memory.short_id}" if memory else "New memory", shown.content)
        self._memory = memory
        links = listed(lambda norn, start: norn.complete_link(start))
        self._inputs: dict[str, Select[str] | Input] = {
            "kind": _select(KINDS, shown.kind, kind),
            "scope": _select(scopes, shown.scope, line),
            "tags": self._input(in_use("tag"), shown.tags, "deploy, ci"),
            "project": self._input(in_use("project"), [shown.project], "a part of the project"),
            "expires": Input(shown.expires_at[:10], "never; or 30d, or a date", compact=True),
            "pinned": _select(("no", "yes"), "yes" if shown.pinned else "no", line),
            "links": self._input(links, shown.links, "src/auth.py::verify, docs/"),
        }

    def fields(self) -> Iterable[Widget]:
        names = {"project": "Label", "links": "Code"}
        pairs = ((Label(names.get(name, name.title())), field) for name, field in self._inputs.items())
        self._inputs["links"].add_class("long")
        yield Grid(*(widget for pair in pairs for widget in pair))

    def values(self) -> Values:
        values = super().values() | {name: field.value for name, field in self._inputs.items()}
        links = [link.strip() for link in str(values["links"]).split(",") if link.strip()]
        return values | {"links": links, "pinned": values["pinned"] == "yes"}

    async def store(self) -> Memory | None:
        memory, changes = self._memory, self.changes
        if memory is None:
            changes = {"content": ""} | changes
            return (await self.backend.write(lambda norn: norn.remember(**changes), _remembered)).memory
        if not changes:
            return None

        def edit(norn: Norn) -> Memory:
            return norn.edit(memory.id, based_on=memory, **changes)

        return await self.backend.write(edit, lambda saved: f"Edited {named([saved])}.")

    def _input(self, complete: Completer, values: list[str], example: str) -> Input:
        text = printable(", ".join(values))
        return CompletingInput(self.backend, complete, text, placeholder=example, compact=True)


class MergeForm(Editor):
    """One text in place of two."""

    def __init__(self, backend: Backend, kept: Memory, other: Memory) -> None:
        super().__init__(backend, "Merge: make one text of the two", f"{kept.content}\n\n{other.content}")
        self._ids = kept.id, other.id

    async def store(self) -> Memory:
        text = self.values()["content"]
        return await self.backend.write(
            lambda norn: norn.keep_one(*self._ids, text), "Merged the two memories."
        )


def _select(choices: Iterable[str], value: str, draw: Callable[[str], Content]) -> Select[str]:
    options = [(draw(choice), choice) for choice in dict.fromkeys((*choices, value))]
    return Select(options, value=value, allow_blank=False, compact=True)


def _remembered(result: Remembered) -> str:
    if result.outcome == "duplicate":
        return f"{named([result.memory])} was there already."
    rivals = [other.memory for other in result.related if other.relation == "conflict"]
    warning = f" It may contradict {named(rivals)}: see Review." if rivals else ""
    return f"Remembered {named([result.memory])}.{warning}"
