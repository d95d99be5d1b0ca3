"""A link from a memory to code."""

import re
from typing import NamedTuple

from norn_tui.model.record import Record

FINGERPRINT_LENGTH = 12
MARK_LENGTH = 6
_MARKS = rf"[0-9a-f]{{{MARK_LENGTH}}}(?: [0-9a-f]{{{MARK_LENGTH}}})*"
_LINES = r"(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?(\d{1,9})(?:[:C]\d+)?)?$"


class Link(NamedTuple):
    path: str
    symbol: str = ""
    fingerprint: str = ""
    ignored: bool = False  # By git. Other clones lack it, so it is never judged.
    watched: str = ""  # The marks of the parts that the memory rests on, with spaces between.

    @classmethod
    def read(cls, stored: Record) -> "Link":
        """Make a link from its stored form.

        A fingerprint or marks of another form are left out: they are not this version's to judge.
        """
        fingerprint = stored.get("fingerprint")
        is_known = isinstance(fingerprint, str) and len(fingerprint) == FINGERPRINT_LENGTH
        symbol, ignored = str(stored.get("symbol") or ""), bool(stored.get("ignored"))
        marks = stored.get("watched")
        watched = marks if isinstance(marks, str) and re.fullmatch(_MARKS, marks) else ""
        return cls(stored["path"], symbol, str(fingerprint) if is_known else "", ignored, watched)

    @classmethod
    def parse(cls, target: str) -> "Link":
        path, _, symbol = target.partition("::")
        return cls(path.strip().replace("\\", "/"), symbol_name(symbol))

    @property
    def target(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path

    def stored(self) -> Record:
        return {key: value for key, value in self._asdict().items() if value}


def links_of(record: Record) -> list[Link]:
    return [Link.read(stored) for stored in record.get("links", ())]


def split_rows(target: str) -> tuple[str, range]:
    """Return `path:10-20` or `path#L10` as the path and the rows, which count from 0. They may be none."""
    if not (match := re.search(_LINES, target)):
        return target, range(0)
    first, last = sorted((int(match[1]), int(match[2] or match[1])))
    return target[: match.start()], range(first - 1, last)


def symbol_name(typed: str) -> str:
    """Return a typed symbol with dots: `Type::method()` and `Type#method` are `Type.method`."""
    return re.sub(r"::|(?<=\w)#", ".", typed.strip().removesuffix("()"))
