"""A link from a memory to code."""

import re
from typing import NamedTuple

from norn_tui.model.record import Record

FINGERPRINT_LENGTH = 12


class Link(NamedTuple):
    path: str
    symbol: str = ""
    fingerprint: str = ""
    ignored: bool = False  # By git. Other clones lack it, so it is never judged.

    @classmethod
    def read(cls, stored: Record) -> "Link":
        """Make a link from its stored form.

        A fingerprint of another form is left out: it is not this version's to judge.
        """
        fingerprint = stored.get("fingerprint")
        is_known = isinstance(fingerprint, str) and len(fingerprint) == FINGERPRINT_LENGTH
        symbol, ignored = str(stored.get("symbol") or ""), bool(stored.get("ignored"))
        return cls(stored["path"], symbol, str(fingerprint) if is_known else "", ignored)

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


def symbol_name(typed: str) -> str:
    """Return a typed symbol with dots: `Type::method()` and `Type#method` are `Type.method`."""
    return re.sub(r"::|(?<=\w)#", ".", typed.strip().removesuffix("()"))
