"""Memory for AI coding agents that a team can see, trust and keep in git."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from norn_tui.api import Norn
    from norn_tui.core.errors import NornError
    from norn_tui.core.model.memory import Filter, Memory

__version__ = "0.3.0"
__all__ = ["Filter", "Memory", "Norn", "NornError"]

_HOMES = {
    "Filter": "core.model.memory",
    "Memory": "core.model.memory",
    "Norn": "api",
    "NornError": "core.errors",
}


def __getattr__(name: str) -> object:
    """Load the library on first use: the engine and the merge driver start without it."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"norn_tui.{_HOMES[name]}"), name)
