"""The terminal interface. It draws, and asks Norn from threads; it holds no logic."""

import os

# Textual reads this as it is imported. At its usual 60, every result waits up to 17 ms for a frame.
os.environ.setdefault("TEXTUAL_FPS", "240")
