"""The two ways in which Norn puts something among a client's files."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from norn_tui import files
from norn_tui.clients.settings import SettingsFile
from norn_tui.errors import NornError

Place = tuple[str, Path, tuple[str, ...]]  # Connections that have a part in one place share it.


class Edit(NamedTuple):
    """Some keys in a settings file that has others too."""

    name: str
    path: Path
    add: Callable[[SettingsFile], None]
    remove: Callable[[SettingsFile], None]
    is_custom: Callable[[SettingsFile], bool] = lambda _: False  # The user has put their own in its place.
    keys: tuple[str, ...] = ()  # Where it is, in a file that holds such a part for each project.

    @property
    def place(self) -> Place:
        return self.name, self.path, self.keys

    def is_present(self) -> bool:
        return self._changes(self.remove)

    def is_outdated(self) -> bool:
        return self.is_present() and self._changes(self.add)

    def _changes(self, change: Callable[[SettingsFile], None]) -> bool:
        with suppress(NornError, OSError):
            if not self.is_custom(settings := SettingsFile(self.path)):
                change(settings)
            return settings.is_changed
        return False


class OwnFile(NamedTuple):
    """A whole file."""

    name: str
    path: Path
    text: str
    is_earlier: Callable[[str], bool]  # Whether another text is one that Norn wrote, and not the user.

    @property
    def place(self) -> Place:
        return self.name, self.path, ()

    def is_present(self) -> bool:
        return self.path.is_file()

    def is_outdated(self) -> bool:
        with suppress(NornError, OSError):
            return (text := files.read_text(self.path)) != self.text and self.is_earlier(text)
        return False


Part = Edit | OwnFile
