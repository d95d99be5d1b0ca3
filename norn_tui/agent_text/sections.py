"""Laying memories out under headings, within a number of tokens."""

from collections.abc import Callable
from typing import NamedTuple

from norn_tui.agent_text.budget import excerpt, tokens
from norn_tui.agent_text.quoting import quote
from norn_tui.model.memory import Memory

_FIRST_PICKS = 3
_CHARACTERS_PER_TOKEN_OF_BUDGET = 1.5  # So that no one memory takes much over a third.
_SHORTEST_CUT = 200


class Item(NamedTuple):
    memory: Memory
    text: str


Sections = dict[str, list[Item]]


def select(sections: Sections, budget: int, claim: Callable[[Memory], bool]) -> tuple[Sections, int]:
    """Return what fits, and how many did not. `claim` is asked last, and may still turn a memory down.

    Each section's first few come before any section's rest, so that many pins cannot push out the task.
    """
    longest = max(int(budget * _CHARACTERS_PER_TOKEN_OF_BUDGET), _SHORTEST_CUT)
    queue = [(place, title, item) for title, items in sections.items() for place, item in enumerate(items)]
    chosen: Sections = {title: [] for title in sections}
    judged, omitted = set(), 0
    for _, title, (memory, text) in sorted(queue, key=lambda queued: min(queued[0], _FIRST_PICKS)):
        if memory.id in judged:
            continue
        judged.add(memory.id)
        item = Item(memory, excerpt(text, None, longest))
        cost = tokens(f"{'' if chosen[title] else title}\n{quote(*item)}")
        if cost > budget:
            omitted += 1
        elif claim(memory):
            chosen[title].append(item)
            budget -= cost
    return {title: items for title, items in chosen.items() if items}, omitted


def lay_out(sections: Sections) -> list[str]:
    return [line for title, items in sections.items() for line in (f"{title}:", *(quote(*i) for i in items))]
