"""The weights and thresholds that depend on the embedding model."""

from pathlib import Path
from typing import NamedTuple

from norn_tui.core.config import MODELS


class Calibration(NamedTuple):
    """The defaults are those of the English model, and stand in for any model that was not measured."""

    generic: float = 0.8  # The weight against a memory for being like all the others.
    wording: float = 1  # The weight of keywords and of a memory's length.
    weak: float = 0.92  # Where the sum starts that a match must reach to be strong.
    reminder: float = 1.17  # Where the bar for a reminder starts.
    related: float = 0.45  # The similarity from which `remember` names another memory.
    same_meaning: float = 0.85  # That from which two may be duplicates.


# Chosen with benchmarks/languages.py, the coding notes and their corrections.
_MULTILINGUAL = Calibration(
    generic=0, wording=0.65, weak=0.97, reminder=1.14, related=0.52, same_meaning=0.87
)


def calibration_for(model: str) -> Calibration:
    """Return a model's calibration, by the last part of its name or of its folder's path."""
    return _MULTILINGUAL if Path(model).name.lower() == Path(MODELS["multilingual"]).name else Calibration()
