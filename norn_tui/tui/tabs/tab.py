"""What the main screen needs of a tab."""

from typing import ClassVar

from textual.containers import Container
from textual.widget import Widget

from norn_tui.tui.backend import Job


class Tab(Container):
    SHOWS_EVENTS: ClassVar[bool] = False  # If so, even a recall makes it reload.

    home: Widget  # Takes the keys when the tab opens.
    reload: Job  # Asks Norn for what the tab shows.

    def back(self) -> None:
        """Back out one step, for the escape key."""
        raise NotImplementedError
