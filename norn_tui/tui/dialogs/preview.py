"""What an agent would be given, word for word."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Select, Static

from norn_tui.core.agent_text.budget import tokens
from norn_tui.core.clients.table import CLIENTS
from norn_tui.core.errors import NornError
from norn_tui.core.text import plural, printable
from norn_tui.features.browsing import activity
from norn_tui.features.symbols.code_browsing import complete_link
from norn_tui.tui import keys
from norn_tui.tui.backend import Backend, Job, start
from norn_tui.tui.dialogs.dialog import Dialog, form
from norn_tui.tui.render.parts import MUTED, line, remark
from norn_tui.tui.widgets.completing import CompletingInput, listed
from norn_tui.tui.widgets.page import Block, Page


class Preview(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        keys.shown(keys.NEXT_FIELD),
        Binding("pagedown", "page(1)", "More", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("escape", "cancel", "Close"),
    ]

    def __init__(self, backend: Backend, file: str = "") -> None:
        super().__init__("What an agent would be given")
        self._backend = backend
        self._prompt = Input(placeholder="what you would type to the agent", compact=True, classes="long")
        files = listed(complete_link)
        self._file = CompletingInput(backend, files, file, placeholder="one that it reads", compact=True)
        self._client = Select([(line(name), name) for name in CLIENTS], allow_blank=False, compact=True)
        self._page, self._summary = Page(classes="below"), Static(line("Looking…", MUTED), id="hint")
        self.reload = Job(self, self._load, patient=True)
        self._asked: tuple[str, str, list[str]] | None = None
        self.add_class("-large")
        fields = {"Prompt": self._prompt, "File": self._file, "Client": self._client}
        self.parts = [form(fields), self._page, self._summary]

    def on_mount(self) -> None:
        start(self, self._load)  # Nobody is typing yet, so there is no pause to wait for.

    def on_input_changed(self) -> None:
        self.reload()

    def on_select_changed(self) -> None:
        self.reload()

    def action_page(self, direction: int) -> None:
        self._page.jump(self._page.scroll_y + direction * self._page.size.height)

    async def _load(self) -> None:
        prompt, client = self._prompt.value.strip(), str(self._client.value)
        files = [file.strip() for file in self._file.value.split(",") if file.strip()]
        if self._asked == (prompt, client, files):
            return
        self._asked = prompt, client, files
        try:
            text = await self._backend.call(
                "detail", lambda norn: norn.as_client(client).run(activity.preview, prompt, files)
            )
        except NornError as error:
            self._page.show([remark(str(error), "$text-error")])
            return
        self._page.show(_lines(text) if text else [remark("Nothing: the agent is left alone.")], text)
        what = "A reminder" if prompt or files else "The briefing at a conversation's start"
        size = f"{what}: about {plural(tokens(text), 'token')}. " if text else ""
        self._summary.update(line(f"{size}This preview is not logged.", MUTED))


def _lines(text: str) -> Iterator[Block]:
    for each in printable(text).split("\n"):
        yield Block(Content(each).highlight_regex(r"^\[[\w.:-]+\]", style="$text-primary"), margin=Content())
