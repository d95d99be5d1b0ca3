"""The three uses of the editor: a new memory, an edit, and one text in place of several."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import cast

from textual.widget import Widget

from norn_tui.api import Norn
from norn_tui.core.model.memory import Fields, Memory, Scope
from norn_tui.core.text import printable
from norn_tui.features.memories.edit import keep_one
from norn_tui.features.memories.remember import Remembered
from norn_tui.tui.backend import Backend, Done
from norn_tui.tui.dialogs.editor import Editor, MemoryFields, Values
from norn_tui.tui.dialogs.reading import Reading
from norn_tui.tui.render.inline import named
from norn_tui.tui.tabs.tab import ShowConflict, ShowMemory


async def new_memory(over: Widget, backend: Backend, scopes: tuple[Scope, ...]) -> None:
    """Open an empty editor, and show the memory once it is stored."""

    async def store(changes: Values) -> Memory:
        values: Values = {"content": ""} | changes
        return (await backend.write(lambda norn: norn.remember(**values), _remembered)).memory

    editor = Editor("New memory", "", store, MemoryFields(backend, scopes, Memory({}, scopes[0])))
    await editor.open(over, lambda memory: over.post_message(ShowMemory(memory.id)))


async def edit_memory(
    over: Widget, backend: Backend, scopes: tuple[Scope, ...], memory: Memory, *, external: bool = False
) -> None:
    """Open the editor on a memory. If another's text arrives meanwhile, Review shows the two."""

    async def store(changes: Values) -> Memory | None:
        def edit(norn: Norn) -> Memory:
            return norn.edit(memory.id, based_on=memory, **changes)

        def done(saved: Memory) -> Done:
            return Done(f"Edited {named([saved])}.", " ".join(saved.notices))

        return await backend.write(edit, done) if changes else None

    def show_new_conflict(saved: Memory) -> None:
        if len(saved.record.get("conflicts", ())) > len(memory.record.get("conflicts", ())):
            backend.say("Someone changed this memory while you edited it. Both texts are kept.")
            over.post_message(ShowConflict(saved.id))

    async def show() -> None:
        editor = Editor(
            f"Edit {memory.short_id}", memory.content, store, MemoryFields(backend, scopes, memory)
        )
        await editor.open(over, show_new_conflict)
        if external and editor.action_external():
            editor.action_save()

    await _after_reading(over, [memory], show)


async def merge_memories(
    over: Widget, backend: Backend, chosen: list[Memory], then: Callable[[], None]
) -> None:
    """Open the editor on all the texts. What is saved replaces them, under the first one's id and scope."""
    kept, *others = chosen
    texts = "\n\n".join(memory.content for memory in chosen)

    async def store(changes: Values) -> Memory:
        content = changes.pop("content", printable(texts))
        return await backend.write(
            lambda norn: norn.run(
                keep_one, kept.id, [other.id for other in others], content, cast(Fields, changes)
            ),
            f"Merged {named(chosen)}.",
        )

    heading = f"Merge {named(chosen)} into one {kept.scope} memory"
    editor = Editor(heading, texts, store, MemoryFields(backend, (), kept, only=("title", "when")))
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


def _remembered(result: Remembered) -> Done:
    if result.outcome == "duplicate":
        return Done(f"{named([result.memory])} was there already.")
    rivals = [other.memory for other in result.related if other.relation == "conflict"]
    advice = f"It may contradict {named(rivals)}: see Review." if rivals else ""
    return Done(f"Remembered {named([result.memory])}.", advice)
