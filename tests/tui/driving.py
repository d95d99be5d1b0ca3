"""Running the real app without a terminal, and waiting for it without sleeping."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key
from tui.svg import as_svg

from norn_tui import Norn
from norn_tui.features.memories import reading
from norn_tui.tui.app import NornApp
from norn_tui.tui.backend import Failed

LARGE, SMALL = (120, 36), (80, 24)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.main = app, pilot, app.main
        self.keys_pressed = 0

    async def press(self, *keys):
        for key in keys:
            self.app.simulate_key(key)
            self.keys_pressed += 1
            await self.wait()

    async def type(self, text):
        """All at once, as a fast typist would."""
        for character in text:
            self.app.post_message(Key(_character_to_key(character), character))
        await self.wait()

    async def go_to(self, text):
        """Move the cursor to a memory in Review, which counts as no key."""
        listed = self.main.tab.list
        listed.move_to([row.memory.content for row in listed.items].index(text))
        await self.wait()

    async def click(self, words, **options):
        """Click where the screen first shows these words."""
        y, line = next((y, line) for y, line in enumerate(self.screen.splitlines()) if words in line)
        await self.pilot.click(offset=(line.index(words), y), **options)
        await self.wait()

    async def notice(self):
        """Let the app look at the store once, as its timer does."""
        self.main.watcher.poll()
        await self.wait()

    async def wait(self):
        """Wait until no job runs, no message is on its way, and all is laid out and painted."""
        async with asyncio.timeout(60):
            await self.pilot.pause(0)
            while self._is_busy():
                await self.pilot.pause(0.002 if len(self.app.workers) else 0)

    def _is_busy(self):
        """Textual has no public way to ask. A pause covers one hop, and a new tab takes many."""
        screen = self.app.screen
        widgets = screen.walk_children(with_self=True)
        return (
            len(self.app.workers)
            or screen._callbacks
            or screen._dirty_widgets
            or any(node.message_queue_size or node._next_callbacks for node in (self.app, *widgets))
            or any(widget._layout_required or widget._repaint_required for widget in widgets)
        )

    @property
    def screen(self):
        """The text on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def line_with(self, words):
        return next(line for line in self.screen.splitlines() if words in line)

    async def picture(self):
        for field in self.app.screen.query("Input, TextArea"):
            field.cursor_blink = False
        await self.wait()
        return as_svg(self.app.screen._compositor.render_strips())

    @property
    def listed(self):
        return [
            memory.content
            for memory in self.app.backend.norn.run(reading.fetch, self.main.tab.list.items).values()
        ]

    @property
    def said(self):
        return " ".join(each.message for each in self.app._notifications)

    @property
    def current(self):
        return self.main.tab.list.memory.content


@asynccontextmanager
async def using(folder, size=LARGE, **options):
    app = NornApp(Norn(folder))
    errors = set()

    def note(message):
        if isinstance(message, Failed):
            errors.add(str(message.error))

    async with app.run_test(size=size, message_hook=note, **options) as pilot:
        user = User(app, pilot)
        await user.wait()
        yield user
    assert not any(error.startswith("Unexpected") for error in errors), errors
