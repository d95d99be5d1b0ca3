"""Every key, bound once, so that it means one thing in every view.

A binding carries its own words: the key bar, the help, the palette and the docs all show these.
"""

from collections.abc import Iterable
from dataclasses import replace

from textual.binding import Binding, BindingType
from textual.keys import format_key

_NAMES = {"enter": "enter", "escape": "esc", "space": "space", "tab": "tab"}
TABS = ("memories", "review", "live", "code", "trash")


def _key(keys: str, action: str, label: str, explanation: str, *, show: bool = False) -> Binding:
    """Return a binding with priority, so that it takes effect before the next key is routed."""
    return Binding(keys, action, label, show=show, tooltip=explanation, priority=True)


def spelled(keys: str) -> str:
    """Return keys as they are written on the screen."""
    return " ".join(_NAMES.get(each) or format_key(each).replace("ctrl+", "^") for each in keys.split(","))


def shown(binding: Binding, label: str = "") -> Binding:
    """Return a binding that the key bar shows."""
    return replace(binding, show=True, description=label or binding.description)


def explained(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip]


CONFIRM = _key("a", "confirm", "Confirm", "Confirm that it is right as it stands", show=True)
CONFIRM_GROUP = _key("A", "confirm_group", "Confirm group", "Confirm its whole group in Review", show=True)
DROP = _key("d", "drop", "Drop", "Drop a change or a request; forget a memory", show=True)
PRIVATE = _key("P", "make_private", "Private", "Make it private, for you alone", show=True)
EDIT = _key("e", "edit", "Edit", "Edit it in a form", show=True)
MARK = _key("space", "mark", "Mark", "Mark it; the next key acts on all that are marked", show=True)
MARK_GROUP = _key("asterisk", "mark_group", "Mark all", "Mark or unmark its group, or a list without groups")
ON_THE_CHOSEN = [CONFIRM, DROP, MARK, MARK_GROUP, PRIVATE]
RESTORE = _key("U", "restore", "Restore", "Bring it back from the trash", show=True)
PURGE = _key("D", "purge", "Purge", "Erase it from the trash and this machine, for good", show=True)
ON_A_MEMORY = [
    EDIT,
    _key("E", "edit(True)", "Edit in $EDITOR", "Edit its text in your own editor"),
    _key("R", "replace", "Replace", "Let it replace a related one, or one of the marked the rest", show=True),
    _key("M", "merge", "Merge", "Merge it with a related one, or the marked ones, into one text", show=True),
    _key("p", "pin", "Pin", "Pin or unpin it; every briefing has the pinned ones", show=True),
    _key("t", "tag", "Tag", "Add and remove tags", show=True),
    _key("m", "move", "Move", "Move it to another scope: team, private or global"),
    _key("c", "copy", "Copy", "Copy its text"),
    _key("C", "copy('id')", "Copy id", "Copy its id"),
    _key("h", "history", "History", "See its versions as diffs, and restore one"),
]
RELATED = _key("r", "related", "Related", "Go to a related memory")

SORT = _key("s", "sort", "Sort", "Choose the order of the memories")
ROWS = _key("z", "rows", "Row height", "Show one line for each memory, or two")
SIDE = _key("b", "browse", "Side pane", "Go to the side pane: filters and projects, or Live's figures")
AGENT = _key("f", "agent", "Follow an agent", "Follow one agent in Live, or everyone", show=True)
FOLD = _key("left", "fold(True)", "Fold", "Fold a folder or a file in Code", show=True)
UNFOLD = _key("right", "fold(False)", "Unfold", "Unfold it", show=True)
MOVING = [
    _key("down,j", "step(1)", "Down", "Go down"),
    _key("up,k", "step(-1)", "Up", "Go up"),
    _key("pagedown", "page(1)", "Page down", "Go a page down"),
    _key("pageup", "page(-1)", "Page up", "Go a page up"),
    _key("home,g", "go(0)", "Top", "Go to the top"),
    _key("end,G", "go(-1)", "End", "Go to the end"),
    _key("enter", "pick", "Open", "Open or choose what is under the cursor"),
]

NEW = _key("n", "new", "New", "Write a new memory", show=True)
EXPORT = _key("x", "export", "Export", "See what is unshared, and export it to memory.json", show=True)
IMPORT = _key("I", "import", "Import", "Choose what to import from instruction files and ADRs")
SET_UP = _key("i", "set_up", "Set up", "Set up a team memory in this folder")
EVERYWHERE = [
    _key("question_mark,f1", "help", "Help", "See every key", show=True),
    _key("slash", "search", "Search", "Search by words and by meaning", show=True),
    EXPORT,
    _key("u", "undo", "Undo", "Undo the last change; again for the one before", show=True),
    NEW,
    _key("v", "preview", "Preview", "See what an agent would be given for a prompt or a file", show=True),
    IMPORT,
    SET_UP,
    *(
        _key(str(at), f"tab('{name}')", name.title(), f"Go to {name.title()}")
        for at, name in enumerate(TABS, 1)
    ),
    _key("T", "flip_theme", "Light or dark", "Switch between the light and the dark theme"),
    _key("ctrl+p", "app.command_palette", "Commands", "Find any command by name"),
    Binding("escape", "back", "Back", show=False, tooltip="Back out: of a dialog, a pane, marks or a search"),
    _key("q", "app.quit", "Quit", "Leave Norn", show=True),
]

SAVE = Binding("ctrl+s", "save", "Save", tooltip="Save and close")
EXTERNAL = Binding("ctrl+o", "external", "$EDITOR", tooltip="Go on in your own editor")
NEXT_FIELD = Binding(
    "tab", "app.focus_next", "Next field", show=False, tooltip="Complete a word, or go to the next field"
)
YES = Binding("y", "agree", "Yes", tooltip="Answer a question with yes")

GROUPS = {
    "Deciding": [CONFIRM, CONFIRM_GROUP, DROP, PRIVATE, MARK, MARK_GROUP],
    "Everywhere": EVERYWHERE,
    "On a memory": [*ON_A_MEMORY, RELATED, RESTORE, PURGE],
    "In lists": [*MOVING, SORT, ROWS, SIDE, AGENT, FOLD, UNFOLD],
    "In forms": [SAVE, EXTERNAL, NEXT_FIELD, YES],
}
