"""The terminal interface. It draws, and asks Norn from threads; it holds no logic."""

import gc
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from norn_tui.api import Norn

# Textual reads this as it is imported. At its usual 60, every result waits up to 17 ms for a frame.
os.environ.setdefault("TEXTUAL_FPS", "240")


def run(norn: "Norn") -> None:
    gc.disable()  # Imports make no garbage. The app turns it on again.
    from norn_tui.tui.app import NornApp

    NornApp(norn).run()
