"""Style sheets that the first list does not wait for."""

from pathlib import Path
from typing import Any

from textual.app import App


def load(app: App[Any], name: str) -> None:
    """Read a sheet, unless it has been read. It applies to the widgets that are mounted from now on."""
    path = Path(__file__).with_name(f"{name}.tcss")
    if not app.stylesheet.has_source(str(path)):
        app.stylesheet.read(path)
        app.stylesheet.parse()  # Or the next widget gets the old rules, which Textual has cached.
