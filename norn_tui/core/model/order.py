"""Sort keys. They decide whether two branches' files merge as plain text.

A key is a base-36 fraction. A branch's additions go side by side into one gap, so two branches
rarely touch the same lines: behind a record that the branch changes anyway, or else anywhere.
"""

import random
import zlib
from collections.abc import Iterable
from itertools import count, pairwise

from norn_tui.core.model.record import Record

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
# Spare keys for each one placed, so that a branch's later exports fit behind it without longer keys.
_ROOM = 32


def sort_key(record: Record) -> tuple[str, str]:
    return record.get("order") or f"{zlib.crc32(record['id'].encode()):08x}", record["id"]


def new_keys(
    records: Iterable[Record], wanted: int, after: str | None = None, changed: Iterable[Record] = ()
) -> list[str]:
    """Return ascending keys in one gap: the one that follows the key `after`, if the file still has it."""
    taken = sorted({sort_key(record)[0].rstrip("0") for record in records} | {""})
    gaps: dict[str, str | None] = dict(pairwise(taken)) | {taken[-1]: None}
    continues = after is not None and after.rstrip("0") in gaps
    own = [sort_key(record)[0].rstrip("0") for record in changed]
    low = after.rstrip("0") if after and continues else random.choice(own or taken)
    high = gaps[low]
    for width in count(max(len(low), 1)):
        first = _number(low, width) + 1
        free = (_number(high, width) if high else 36**width) - first
        if free >= wanted * _ROOM:
            break
    if not continues:
        first += random.randrange(free // 2)
    return [_key(number, width) for number in range(first, first + wanted)]


def _number(key: str, width: int) -> int:
    return int(key[:width].ljust(width, "0"), 36)


def _key(number: int, width: int) -> str:
    return "".join(_DIGITS[number // 36**place % 36] for place in reversed(range(width)))
