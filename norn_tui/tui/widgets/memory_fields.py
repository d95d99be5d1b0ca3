"""The fields of a memory that the editor has besides its text."""

from collections.abc import Callable, Iterable
from typing import Any

from textual.containers import Grid
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Select

from norn_tui.model.memory import Memory, Scope
from norn_tui.model.record import KINDS
from norn_tui.text import printable
from norn_tui.tui.backend import Backend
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
        links = listed(lambda norn, start: norn.complete_link(start))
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
