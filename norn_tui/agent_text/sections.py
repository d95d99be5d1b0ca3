"""Laying memories out under headings, within a number of tokens."""

from collections.abc import Callable
from typing import NamedTuple

from norn_tui.agent_text.budget import excerpt, tokens
from norn_tui.agent_text.quoting import quote_briefly, request_to_check, title_line
from norn_tui.model.memory import Memory

_FIRST_PICKS = 3
_CHARACTERS_PER_TOKEN_OF_BUDGET = 1.5  # So that no one memory takes much over a third.
_SHORTEST_CUT = 200


class Item(NamedTuple):
    memory: Memory
    text: str
    is_title: bool = False  # The agent is to call `get` for the rest.

    @property
    def line(self) -> str:
        return title_line(self.memory) if self.is_title else quote_briefly(self.memory, self.text)


Sections = dict[str, list[Item]]
# Asked just before an item is shown. A hook answers False if this conversation has had it already.
Claim = Callable[[Item], bool]


def select(sections: Sections, budget: int, claim: Claim) -> tuple[Sections, list[Memory]]:
    """Return what fits, and the memories that did not. `claim` is asked last, and may still turn one down.

    Each section's first few come before any section's rest, so that many pins cannot push out the task.
    """
    longest = max(int(budget * _CHARACTERS_PER_TOKEN_OF_BUDGET), _SHORTEST_CUT)
    queue = [
        (place, heading, item) for heading, items in sections.items() for place, item in enumerate(items)
    ]
    chosen: Sections = {heading: [] for heading in sections}
    judged, left_over = set(), []
    for _, heading, whole in sorted(queue, key=lambda queued: min(queued[0], _FIRST_PICKS)):
        if whole.memory.id in judged:
            continue
        judged.add(whole.memory.id)
        item = whole._replace(text=excerpt(whole.text, None, longest))
        cost = tokens(f"{'' if chosen[heading] else heading}:\n{item.line}")
        if cost > budget:
            left_over.append(item.memory)
        elif claim(item):
            chosen[heading].append(item)
            budget -= cost
    return {heading: items for heading, items in chosen.items() if items}, left_over


def lay_out(sections: Sections) -> list[str]:
    """Return the lines of the sections, and a request to check any memory whose code has changed."""
    lines = []
    for heading, items in sections.items():
        lines.append(f"{heading}:")
        lines += (item.line for item in items)
    return lines + request_to_check(
        item.memory for items in sections.values() for item in items if not item.is_title
    )
