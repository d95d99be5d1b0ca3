"""The MCP prompts, which clients offer as slash commands. Each hands the agent a piece of work."""

from collections.abc import Callable
from typing import NamedTuple

from norn_tui.api import Norn

# These fetch every prompt as they start, which would begin a seed and a tidy that nobody asked for.
_FETCHING_EARLY = ("opencode",)


class Prompt(NamedTuple):
    description: str
    text: Callable[[Norn], str]


def _work(command: str, text: Callable[[Norn], str]) -> Callable[[Norn], str]:
    """Return a prompt that begins a piece of work or, where fetching it is no request, names its command."""
    pointer = f"Run `norn {command}` in this project, and follow what it prints."
    return lambda norn: pointer if norn.actor.client in _FETCHING_EARLY else text(norn)


PROMPTS = {
    "seed": Prompt(
        "Fill the memory from what the repository knows", _work("seed", lambda norn: norn.seed().text)
    ),
    "tidy": Prompt(
        "Check the memories that are in doubt, and correct them", _work("tidy", lambda norn: norn.tidy().text)
    ),
    "wrap-up": Prompt("Save what this conversation has taught, and hand off", Norn.wrap_up),
}
