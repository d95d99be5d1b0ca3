"""What opens over the tabs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from norn_tui.tui.dialogs.dialog import Ask as Ask
    from norn_tui.tui.dialogs.dialog import Choose as Choose
    from norn_tui.tui.dialogs.dialog import Confirm as Confirm
    from norn_tui.tui.dialogs.dialog import Dialog as Dialog
else:

    def __getattr__(name):
        """Load the small dialogs when one is first used, so that the first list does not wait for them."""
        if name not in ("Ask", "Choose", "Confirm", "Dialog"):
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.dialog"), name)
