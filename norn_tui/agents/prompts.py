"""The MCP prompts, which clients offer as slash commands. Each hands the agent a piece of work."""

from collections.abc import Callable
from typing import NamedTuple

from norn_tui.api import Norn


class Prompt(NamedTuple):
    description: str
    text: Callable[[Norn], str]


PROMPTS = {
    "seed": Prompt("Fill the memory from what the repository knows", lambda norn: norn.seed().text),
    "tidy": Prompt("Check the memories that are in doubt, and correct them", lambda norn: norn.tidy().text),
    "wrap-up": Prompt("Save what this conversation has taught, and hand off", Norn.wrap_up),
}
