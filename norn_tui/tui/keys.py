"""Key bindings carry their own words: the key bar, the help, the palette and the docs all show these."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.keys import format_key

_NAMES = {"enter": "enter", "escape": "esc", "space": "space", "tab": "tab"}


def key(keys: str, action: str, label: str, explanation: str, *, show: bool = True) -> Binding:
    """Return a binding with priority, so that it takes effect before the next key is routed."""
    return Binding(keys, action, label, show=show, tooltip=explanation, priority=True)


def spelled(keys: str) -> str:
    """Return keys as they are written on the screen."""
    return " ".join(_NAMES.get(each) or format_key(each).replace("ctrl+", "^") for each in keys.split(","))


def explained(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip]


# Keys of the main screen that pages also offer.
NEW = key("n", "new", "New", "Write a new memory")
EXPORT = key("x", "export", "Export", "Export all unshared changes to .norn/memory.json")
IMPORT = key("I", "import", "Import", "Import the project's instruction files and ADRs", show=False)
SET_UP = key("i", "set_up", "Set up", "Set up a team memory in this folder", show=False)
