"""The words of a memory that search reads."""

from typing import NamedTuple

from norn_tui.model.record import Record


class Wording(NamedTuple):
    """A memory's text, or one passage of it, with the title and the cue (`when`) that were given for it."""

    text: str
    title: str = ""
    cue: str = ""

    @classmethod
    def of(cls, record: Record) -> "Wording":
        return cls(record["content"], record.get("title", ""), record.get("when", ""))

    @property
    def joined(self) -> str:
        return "\n".join(filter(None, self))
