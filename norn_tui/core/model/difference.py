"""What differs between two sets of records, in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from norn_tui.core.model.memory import Risk
from norn_tui.core.model.record import Record, is_live, substance
from norn_tui.core.text import one_line


@dataclass(frozen=True)
class Difference:
    before: Record | None
    after: Record | None
    risks: tuple[Risk, ...] = ()  # Of the new version. Only `diff` looks for them.
    origin: str = ""  # As a memory's.
    is_proposal: bool = False  # Typed into MEMORY.md, and no memory yet.

    @property
    def record(self) -> Record:
        """Return the version that has the text."""
        return (self.after if is_live(self.after) else self.before or self.after) or {}

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def action(self) -> str:
        if self.is_proposal:
            return "proposed"
        if is_live(self.after):
            return "edited" if is_live(self.before) else "restored" if self.before else "added"
        return "forgotten" if self.after else "removed"

    @property
    def takes_pin(self) -> bool:
        """Whether a pinned memory is gone, and so leaves every briefing."""
        return "pinned" in self.record and not is_live(self.after)

    @property
    def fields(self) -> dict[str, tuple[Any, Any]]:
        """Return, for an edit, each changed key's old and new value."""
        if self.action != "edited":
            return {}
        old, new = substance(self.before) or {}, substance(self.after) or {}
        return {key: (old.get(key), new.get(key)) for key in new | old if old.get(key) != new.get(key)}

    def to_json(self) -> dict[str, Any]:
        shown = {"id": self.id, "action": self.action, "before": self.before, "after": self.after}
        shown |= {"origin": self.origin} if self.origin else {}
        return shown | {"risks": [risk.to_json() for risk in self.risks]} if self.risks else shown


def between(old: Mapping[str, Record], new: Mapping[str, Record]) -> list[Difference]:
    pairs = ((old.get(key), new.get(key)) for key in {**new, **old})
    return [
        Difference(before, after)
        for before, after in pairs
        if before != after and (is_live(before) or is_live(after)) and substance(before) != substance(after)
    ]


def field_change(key: str, old: Any, new: Any) -> tuple[str, ...]:
    """Return a field's old and new value in words; or one remark, for links whose targets are the same."""
    was, now = in_words(old), in_words(new)
    return ("checked against the code again",) if key == "links" and was == now else (was, now)


def in_words(field: Any) -> str:
    """Return a field of a record on one line."""
    if isinstance(field, dict) and "path" in field:
        return "::".join(in_words(field[key]) for key in ("path", "symbol") if key in field)
    if isinstance(field, dict) and "reason" in field:
        return in_words(field["reason"])
    if isinstance(field, list):
        return ", ".join(map(in_words, field)) or "none"
    return "none" if field is None else "yes" if field is True else one_line(str(field), 200)
