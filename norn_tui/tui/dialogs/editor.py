"""The editor, and its three uses: a new memory, an edit, and one text in place of several.

It closes only once the text is stored, or the user has discarded it.
"""

import csv
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import Any, ClassVar, cast

import click
from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Select, Static, TextArea

from norn_tui.api import Norn
from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import MARKS, Fields, Memory, Scope
from norn_tui.core.model.record import KINDS
from norn_tui.core.text import printable
from norn_tui.features.memories.edit import editable, keep_one
from norn_tui.features.memories.remember import Remembered
from norn_tui.features.symbols.code_browsing import complete_link
from norn_tui.tui import keys
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Dialog, form
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render.parts import kind, line, named
from norn_tui.tui.tabs.tab import ShowConflict, ShowMemory
from norn_tui.tui.widgets.completing import Completer, CompletingInput, in_use, listed

Values = dict[str, Any]  # Keyword arguments for `Norn.remember` and `Norn.edit`.
_LABELS = {"project": "Label", "links": "Code", "when": "Cue"}
Inputs = dict[str, Select[str] | Input]


def _inputs(backend: Backend, scopes: tuple[Scope, ...], shown: Memory) -> Inputs:
    """Return an input for each of a memory's fields but its text."""

    def completing(complete: Completer, values: list[str], example: str) -> Input:
        text = printable(", ".join(values))
        return CompletingInput(backend, complete, text, placeholder=example, compact=True)

    links = completing(listed(complete_link), shown.links, "src/auth.py::verify, docs/")
    return {
        "title": _long(shown.record.get("title", ""), "the point, in about ten words"),
        "when": _long(shown.when, "the tasks, questions or symptoms for which to show it"),
        "kind": _select(KINDS, shown.kind, kind),
        "scope": _select(scopes, shown.scope, line),
        "tags": completing(in_use("tag"), shown.tags, "deploy, ci"),
        "project": completing(in_use("project"), [shown.project], "a part of the project"),
        "expires": Input(shown.expires_at[:10], "never; or 30d, or a date", compact=True),
        "pinned": _select(("no", "yes"), "yes" if shown.pinned else "no", line),
        "links": links.add_class("long"),
        "rule": _select(("no", "yes"), "yes" if shown.rule else "no", line),
        "triggers": Input(_listed(shown.triggers), "os.rename(, $ git push", compact=True),
    }


def _parsed(name: str, typed: str) -> object:
    """Return what was typed into a field as Norn takes it."""
    if name == "links":
        return [link.strip() for link in typed.split(",") if link.strip()]
    if name == "triggers":
        return next(csv.reader([typed], skipinitialspace=True))
    return typed == "yes" if name in MARKS else typed


def _listed(texts: list[str]) -> str:
    """Join texts with commas. One that has a comma or a quote, or starts with a space, is put in quotes."""
    quoted = (
        '"{}"'.format(text.replace('"', '""')) if re.search('^ |[,"]', text) else text for text in texts
    )
    return printable(", ".join(quoted))


def _long(value: str, example: str) -> Input:
    return Input(printable(value), example, select_on_focus=False, compact=True, classes="long")


def _select(choices: Iterable[str], value: str, draw: Callable[[str], Content]) -> Select[str]:
    options = [(draw(choice), choice) for choice in dict.fromkeys((*choices, value))]
    return Select(options, value=value, allow_blank=False, compact=True)


# Stores the values that the user changed. It returns None if there was nothing to store.
Store = Callable[[Values], Awaitable[Memory | None]]


class Editor(Dialog[Memory]):
    BINDINGS: ClassVar[list[BindingType]] = [keys.SAVE, keys.EXTERNAL, keys.NEXT_FIELD]

    def __init__(self, heading: str, text: str, store: Store, fields: Inputs) -> None:
        super().__init__(heading)
        self._store, self._fields = store, fields
        placeholder = "One fact, decision or lesson that stands on its own. Markdown works."
        self._text = TextArea(printable(text), placeholder=placeholder, highlight_cursor_line=False)
        self._hint = Static(id="hint")
        self._initial: Values = {}
        self._is_saving = False
        self.add_class("-large")
        labelled = {_LABELS.get(name, name.title()): field for name, field in fields.items()}
        self.parts = [self._text, form(labelled), self._hint]

    def values(self) -> Values:
        fields = {name: _parsed(name, str(field.value)) for name, field in self._fields.items()}
        return {"content": self._text.text} | fields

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

    def action_save(self, has_seen_title: bool = True) -> None:
        changes, title = self.changes, self.values()["title"]
        if has_seen_title and title and "content" in changes:  # Else the title would go with the old text.
            changes["title"] = title
        if not self._is_saving:
            self._is_saving = self._text.read_only = True
            self._hint.update(line("Saving…", "$text-muted"))
            start(self, partial(self._save, changes))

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

    async def _save(self, changes: Values) -> None:
        try:
            self.answer(await self._store(changes))
        except NornError as error:
            self._complain(str(error))
        self._is_saving = self._text.read_only = False

    def _complain(self, message: str) -> None:
        self._hint.update(line(message, "bold $text-error", 400))


async def new_memory(over: Widget, backend: Backend, scopes: tuple[Scope, ...]) -> None:
    """Open an empty editor, and show the memory once it is stored."""

    async def store(changes: Values) -> Memory:
        values: Values = {"content": ""} | changes
        return (await backend.write(lambda norn: norn.remember(**values), _remembered)).memory

    editor = Editor("New memory", "", store, _inputs(backend, scopes, Memory({}, scopes[0])))
    await editor.open(over, lambda memory: over.post_message(ShowMemory(memory.id)))


async def edit_memory(
    over: Widget, backend: Backend, scopes: tuple[Scope, ...], memory: Memory, *, external: bool = False
) -> None:
    """Open the editor on a memory. If another's text arrives meanwhile, Review shows the two."""

    async def store(changes: Values) -> Memory | None:
        def edit(norn: Norn) -> Memory:
            return norn.edit(memory.id, based_on=memory, **changes)

        def done(saved: Memory) -> str:
            return " ".join((f"Edited {named([saved])}.", *saved.notices))

        return await backend.write(edit, done) if changes else None

    def show_new_conflict(saved: Memory) -> None:
        if len(saved.record.get("conflicts", ())) > len(memory.record.get("conflicts", ())):
            backend.say("Someone changed this memory while you edited it. Both texts are kept.")
            over.post_message(ShowConflict(saved.id))

    async def show() -> None:
        editor = Editor(f"Edit {memory.short_id}", memory.content, store, _inputs(backend, scopes, memory))
        await editor.open(over, show_new_conflict)
        if external and editor.action_external():
            editor.action_save(has_seen_title=False)

    async def show_unless_followed() -> None:
        await backend.ask("detail", editable, memory.id)
        await _after_reading(over, [memory], show)

    if memory.origin:
        start(over, show_unless_followed)
    else:
        await _after_reading(over, [memory], show)


async def merge_memories(
    over: Widget, backend: Backend, chosen: list[Memory], then: Callable[[], None]
) -> None:
    """Open the editor on all the texts. What is saved replaces them, under the first one's id and scope."""
    kept, *others = chosen
    texts = "\n\n".join(memory.content for memory in chosen)

    async def store(changes: Values) -> Memory:
        content, ids = changes.pop("content", printable(texts)), [other.id for other in others]
        fields = cast(Fields, {"title": kept.record.get("title")} | changes)
        done = f"Merged {named(chosen)}."
        return await backend.write(lambda norn: norn.run(keep_one, kept.id, ids, content, fields), done)

    heading = f"Merge {named(chosen)} into one {kept.scope} memory"
    inputs = _inputs(backend, (), kept)
    editor = Editor(heading, texts, store, {name: inputs[name] for name in ("title", "when")})
    await _after_reading(over, chosen, partial(editor.open, over, lambda _: then()))


async def _after_reading(over: Widget, edited: list[Memory], then: Callable[[], Awaitable[None]]) -> None:
    """Go on once all that is risky has been read: what a person saves counts as confirmed."""
    risky = [memory for memory in edited if memory.risks]

    def go_on(agreed: list[Memory]) -> None:
        if agreed == risky:
            over.call_next(then)

    if risky:
        await Reading(risky, "Edit it, and so confirm what you save").open(over, go_on)
    else:
        await then()


def _remembered(result: Remembered) -> str:
    if result.outcome == "duplicate":
        return f"Already remembered {named([result.memory])}."
    rivals = [other.memory for other in result.related if other.relation == "conflict"]
    advice = f" It may conflict with {named(rivals)}: see Review." if rivals else ""
    return " ".join((f"Remembered {named([result.memory])}.{advice}", *result.notices))
