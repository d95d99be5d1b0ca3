"""What the main screen needs of a tab."""

from typing import ClassVar

from textual.containers import Container
from textual.widget import Widget

from norn_tui.tui.backend import Job


class Tab(Container):
    SHOWS_EVENTS: ClassVar[bool] = False  # If so, even a recall makes it reload.
    KEY_BAR: ClassVar[tuple[str, ...]] = ()  # The actions whose keys matter most here.

    home: Widget  # Takes the keys when the tab opens.
    reload: Job  # Asks Norn for what the tab shows.

    @property
    def file(self) -> str:
        """The file under the cursor, if there is one."""
        return ""

    def back(self) -> None:
        """Back out one step, for the escape key."""
        raise NotImplementedError
