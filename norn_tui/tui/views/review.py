"""What needs a person, and the keys that settle it."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from norn_tui.api import Norn
from norn_tui.operations.review import ReviewItem
from norn_tui.tui.backend import Job
from norn_tui.tui.keys import binding_of, explained, key
from norn_tui.tui.look import blocks, concerns
from norn_tui.tui.look.words import named
from norn_tui.tui.views.view import View
from norn_tui.tui.widgets.item_list import ItemList
from norn_tui.tui.widgets.page import Block

if TYPE_CHECKING:
    from norn_tui.tui.main import Main


class Remedy(NamedTuple):
    topics: tuple[str, ...]
    done: str = ""  # What to say afterwards; {} stands for the memory.
    apply: Callable[[Norn, ReviewItem], object] | None = None  # Without it, a form opens.


def _id(concern: ReviewItem, side: int = 0) -> str:
    return concern.memories[side].id


def _answer(norn: Norn, concern: ReviewItem, *, grant: bool) -> object:
    assert concern.request
    return norn.answer_access(concern.request.id, grant=grant)


def _turn(concern: ReviewItem) -> str:
    assert concern.turn
    return concern.turn.id


_PAIRS = ("conflict", "restatement")
_DOUBTS = ("revived", "unconfirmed", "code-changed", "code-missing", "stale")
_REMEDIES = {
    "left": Remedy(_PAIRS, "Kept the newer text.", lambda norn, it: norn.keep_one(_id(it), _id(it, 1))),
    "right": Remedy(_PAIRS, "Kept the older text.", lambda norn, it: norn.keep_one(_id(it, 1), _id(it))),
    "both": Remedy(_PAIRS, "Kept both.", lambda norn, it: norn.keep_both(_id(it), _id(it, 1))),
    "merge": Remedy(_PAIRS),
    "share": Remedy(("unshared",), "Exported {}.", lambda norn, it: norn.export(_id(it))),
    "confirm": Remedy(_DOUBTS, "Confirmed {}.", lambda norn, it: norn.confirm(_id(it))),
    "take": Remedy(("offered",), "Took back {}.", lambda norn, it: norn.restore(_id(it))),
    "grant": Remedy(("access",), "Granted the request.", lambda norn, it: _answer(norn, it, grant=True)),
    "save": Remedy(("chat",), "Saved it as private.", lambda norn, it: norn.save_chat(_turn(it))),
    "dismiss": Remedy(("chat",), "Dismissed it.", lambda norn, it: norn.dismiss_chat(_turn(it))),
    "edit": Remedy(("unshared", *_DOUBTS)),
    "hide": Remedy(("unshared",), "Made {} private.", lambda norn, it: norn.move(_id(it), "private")),
    "drop": Remedy(("unshared", "offered"), "Dropped the change to {}.", lambda norn, it: norn.drop(_id(it))),
    "forget": Remedy(_DOUBTS, "Forgot {}.", lambda norn, it: norn.forget(_id(it))),
    "deny": Remedy(("access",), "Denied the request.", lambda norn, it: _answer(norn, it, grant=False)),
}


def _remedy(keys: str, name: str, label: str, explanation: str) -> Binding:
    return key(keys, f"settle('{name}')", label, explanation)


class Review(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        _remedy("left_square_bracket", "left", "Newer", "Keep the newer text, on the left"),
        _remedy("right_square_bracket", "right", "Older", "Keep the older text, on the right"),
        _remedy("b", "both", "Both", "Keep both; the pair stays settled for the team"),
        _remedy("m", "merge", "Merge", "Merge the two into one text"),
        _remedy("a", "share", "Keep", "Keep the change, and export it now"),
        _remedy("a", "confirm", "Confirm", "Confirm that the memory is right as it stands"),
        _remedy("a", "take", "Take back", "Take back what git let go of"),
        _remedy("a", "grant", "Grant", "Grant the client these rights"),
        _remedy("a", "save", "Save", "Save what you asked for in a chat, as a private memory"),
        _remedy("e", "edit", "Edit", "Edit the memory"),
        _remedy("p", "hide", "Private", "Make it private, for you alone"),
        _remedy("d", "drop", "Drop", "Drop the change"),
        _remedy("d", "forget", "Forget", "Forget the memory"),
        _remedy("d", "deny", "Deny", "Deny the request"),
        _remedy("d", "dismiss", "Dismiss", "Dismiss what you asked for in a chat"),
    ]

    list: ItemList[ReviewItem]

    def __init__(self, main: "Main") -> None:
        super().__init__(main)
        self.list = ItemList(
            concerns.row, lambda each: (each.topic, *(m.id for m in each.memories or ()), each.reason)
        )
        self.list.empty = "Looking…"
        self.wanted = ""  # The id of a memory whose conflict to go to, once it is listed.
        self._code: tuple[ReviewItem | None, list[Block]] = None, []
        self._load_code = Job(self, self._find_code_change)

    async def load(self) -> None:
        """The main screen finds the concerns, since their count is always in view."""
        if (found := self.main.concerns) is None:
            return
        pairs = (at for at, each in enumerate(found) if each.topic == "conflict")
        at = next((at for at in pairs if any(each.id == self.wanted for each in found[at].memories)), None)
        self.wanted = self.wanted if at is None else ""
        self.list.empty = "Nothing needs you. Unshared changes, conflicts and stale memories show up here."
        self.list.border_title = f"Needs you {len(found):,}"
        self.set_class(not found, "-empty")
        self.list.show(found, at)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "settle" or self._applies(str(parameters[0]))

    def on_item_list_moved(self) -> None:
        self._draw()
        self._load_code()
        self.refresh_bindings()

    async def action_settle(self, name: str) -> None:
        concern, remedy = self.list.current, _REMEDIES[name]
        assert concern
        if apply := remedy.apply:
            self.backend.change(
                lambda norn: apply(norn, concern), remedy.done.format(named(concern.memories))
            )
        elif name == "edit":
            await self.edit(concern.memories[0], lambda _: None)
        else:
            from norn_tui.tui.dialogs.editor import MergeForm

            await MergeForm(self.backend, *concern.memories).open(self)

    def _applies(self, name: str) -> bool:
        concern = self.list.current
        if concern is None or concern.topic not in _REMEDIES[name].topics:
            return False
        return not (
            name in ("edit", "hide") and concern.difference and concern.difference.action == "forgotten"
        )

    def _draw(self) -> None:
        concern = self.list.current
        self.page.border_title = concerns.title(concern) if concern else ""
        self.page.show(self._parts(concern) if concern else (), concern and concern.memories)

    def _parts(self, concern: ReviewItem) -> Iterator[Block]:
        yield from concerns.page(concern)
        yield from self._code[1] if self._code[0] == concern else ()
        yield from blocks.section("Decide")
        for binding in explained(self.BINDINGS):
            if self._applies(binding.action.split("'")[1]):
                yield blocks.offer(binding)
        if concern.topic == "unshared":
            yield blocks.offer(binding_of("export", self.main.BINDINGS))

    async def _find_code_change(self) -> None:
        concern = self.list.current
        if concern and concern.topic.startswith("code-"):
            diff = await self.backend.ask("git", lambda norn: norn.code_diff(_id(concern)))
            self._code = concern, [*concerns.code(diff)]
            self._draw()
