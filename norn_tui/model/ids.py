"""Ids as people and agents type them: any unambiguous start of one."""

from collections.abc import Iterable

from norn_tui.errors import NotFoundError
from norn_tui.text import one_line

SHORTEST = 4


def cleaned(prefix: str) -> str:
    return one_line(prefix, 200).strip("[] ").lower()


def matching(prefix: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that `prefix` may stand for. A whole id stands only for itself."""
    wanted = cleaned(prefix)
    found = sorted({memory_id for memory_id in ids if memory_id.startswith(wanted)})
    if wanted in found:
        return [wanted]
    return found if len(wanted) >= SHORTEST else []


def resolve(prefix: str, ids: Iterable[str], what: str = "memory") -> str:
    """Return the one id that starts with `prefix`."""
    found, wanted = matching(prefix, ids), cleaned(prefix)
    if len(found) > 1:
        raise NotFoundError(f"The id {wanted!r} is ambiguous: {', '.join(found[:5])}.", "Type more of it.")
    if not found and len(wanted) < SHORTEST:
        raise NotFoundError(
            f"The id {wanted!r} is too short.", f"Give at least its first {SHORTEST} characters."
        )
    if not found:
        raise NotFoundError(f"No {what} has the id {wanted!r}.", "List or search the memories to find it.")
    return found[0]
