"""The project's documents and the memories that would come of them, to tick or leave."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Static

from norn_tui.core.model.memory import Memory
from norn_tui.core.text import plural
from norn_tui.features.importing.importing import LeftOut, PreviewedFile, import_files, preview
from norn_tui.tui.backend import Backend, start
from norn_tui.tui.dialogs.dialog import Checklist, Dialog, go_on
from norn_tui.tui.render import memories
from norn_tui.tui.render.parts import MUTED, dot, dotted, fact, gist, line, remark
from norn_tui.tui.widgets.item_list import Row
from norn_tui.tui.widgets.page import Block, Page

_COUNTS = {"created": "new", "updated": "changed", "retired": "gone", "unchanged": "as before"}
_MOST_FILES_IN_VIEW = 6


async def choose_and_import(over: Widget, backend: Backend) -> None:
    def go(left: LeftOut) -> None:
        backend.change(lambda norn: norn.run(import_files, [], left_out=left), lambda result: result.summary)

    await Import(backend).open(over, go)


class Import(Dialog[LeftOut]):
    BINDINGS: ClassVar[list[BindingType]] = [
        go_on("Import"),
        Binding("tab,shift+tab", "switch", "Files or memories", priority=True),
    ]

    def __init__(self, backend: Backend) -> None:
        super().__init__("Import this project's documents")
        self._backend = backend
        self._files = Checklist(_file_row, lambda file: file.name, id="files")
        self._files.empty = "Reading the documents…"
        self._memories = Checklist(_memory_row, lambda memory: memory.id, id="to-come")
        self._page, self._summary = Page(classes="below"), Static(id="hint")
        self._listed: PreviewedFile | None = None  # Whose memories are listed.
        self._left: set[str] = set()  # The ids of the memories that are not ticked, in any file.
        self.add_class("-large")
        self.parts = [self._files, self._memories, self._page, self._summary]

    def on_mount(self) -> None:
        start(self, self._load)

    def on_item_list_moved(self) -> None:
        self._note_ticks()
        if (file := self._files.current) is not None and file is not self._listed:
            self._listed = file
            self._memories.show([memory for memory, _ in file.memories], 0)
            self._memories.mark(each for each in self._memories.items if each.id not in self._left)
        self._describe()

    def action_switch(self) -> None:
        self.set_focus(self._memories if self.focused is self._files else self._files)
        self._describe()

    def action_go_on(self) -> None:
        self._note_ticks()
        if self._files.items:
            self.answer(LeftOut({file.name for file in self._files.items} - self._files.marks, self._left))

    def _note_ticks(self) -> None:
        self._left -= self._memories.marks
        self._left |= {each.id for each in self._memories.items} - self._memories.marks

    def _describe(self) -> None:
        if (file := self._listed) is None:
            return
        is_ticked = file.name in self._files.marks
        title = f"New from {file.name}" if is_ticked else f"{file.name} is left out"
        self._memories.border_title = line(title).pad(1, 1)
        self._memories.set_class(not is_ticked, "-left")
        self._memories.empty = "Nothing new." if file.format else "It was not read."
        memory = self._memories.current
        if memory is None or (self.focused is self._files and file.skipped):
            self._page.show(_skipped(file), file.name)
        else:
            self._page.show(_text(memory), memory.id)
        ticked = self._files.marked
        new = sum(each.id not in self._left for chosen in ticked for each, _ in chosen.memories)
        counts = f"{plural(new, 'new memory')} from {plural(len(ticked), 'file')}."
        self._summary.update(line(counts, "bold") + " " + line("What you leave is not offered again.", MUTED))

    async def _load(self) -> None:
        try:
            files = await self._backend.ask("detail", preview)
        finally:
            self._files.empty = (
                "No instruction file or ADR was found. `norn import PATH` takes any other file."
            )
            self._files.refresh()
        self._left = {each.id for file in files for each, ticked in file.memories if not ticked}
        self._files.styles.height = max(min(len(files), _MOST_FILES_IN_VIEW), 1 if files else 3)
        self._files.show(files, 0)
        self._files.mark(file for file in files if file.ticked)


def _file_row(file: PreviewedFile) -> Row:
    counts = [f"{count:,} {_COUNTS[name]}" for name, count in file.counts.items() if count]
    if file.skipped:
        counts.append(f"{len(file.skipped):,} skipped" if file.format else "not read")
    return Row(line(file.name), aside=dotted(counts or ["empty"]))


def _memory_row(memory: Memory) -> Row:
    return Row(
        dot(memory) + gist(memory.title), aside=line(memory.scope if memory.scope != "team" else "", MUTED)
    )


def _text(memory: Memory) -> Iterator[Block]:
    yield from memories.body(memory, whole=False)
    if links := [link for link in memory.links if link != memory.record.get("source")]:
        yield fact("Code", ", ".join(links))


def _skipped(file: PreviewedFile) -> Iterator[Block]:
    for _, number, reason in file.skipped:
        yield remark(f"Line {number}: {reason}" if number else reason, "$text-warning")
