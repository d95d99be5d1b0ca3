"""A change to a team memory that no commit holds yet, and how it lies over the file."""

from typing import NamedTuple

from norn_tui.core.model.lineage import descends, has_seen, text_mark
from norn_tui.core.model.merge import merge_record
from norn_tui.core.model.record import Record, derived_id, is_live, substance

_LEFT_ALONE_BY_HAND = ("createdAt", "textHistory", "was")


def displaced_id(file_id: str) -> str:
    """Return the id under which a team memory is shown where a private or global one has its own id."""
    return derived_id(f"{file_id} team")


class Change(NamedTuple):
    checkout: str
    branch: str
    record: Record
    base: Record | None = None  # What the file had; None for an addition.
    exported: Record | None = None  # The version last written to the file.

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def is_addition(self) -> bool:
        return self.base is None and is_live(self.record)

    def is_exported_as(self, theirs: Record | None) -> bool:
        """Tell whether `theirs` is the exported version: as written, touched up by hand, or built upon."""
        exported = self.exported
        if exported is None or theirs is None or theirs["updatedAt"] < exported["updatedAt"]:
            return False
        if theirs["updatedAt"] == exported["updatedAt"] and self.may_be_touch_up(theirs):
            return True
        is_new_text = self.base is None or text_mark(self.base) != text_mark(exported)
        return has_seen(theirs, exported) and (is_new_text or descends(theirs, exported))

    def may_be_touch_up(self, theirs: Record) -> bool:
        """Tell whether `theirs` differs from the exported version only in what a person would edit."""
        exported = self.exported
        return exported is not None and all(
            theirs.get(key) == exported.get(key) for key in _LEFT_ALONE_BY_HAND
        )

    def has_left_the_file(self, theirs: Record | None) -> bool:
        """Tell whether a reset, a stash or a deletion by hand took the exported version out again."""
        return self.exported is not None and not self.is_exported_as(theirs)

    def lacks_memory(self, theirs: Record | None) -> bool:
        """Tell whether this edit or forget has no effect here, because the branch lacks its memory."""
        return theirs is None and not self.is_addition

    def over(self, theirs: Record | None) -> list[Record]:
        """Return the records that an export would write: none if the change has no effect here."""
        if self.lacks_memory(theirs) or not (is_live(self.record) or is_live(theirs)):
            return []
        merged = merge_record(
            self.exported if self.is_exported_as(theirs) else self.base, self.record, theirs
        )
        return [] if len(merged) == 1 and substance(merged[0]) == substance(theirs) else merged
