"""Finding the memories that say nearly the same, a little at a time."""

import time

import numpy as np

from norn_tui.engine.matrix import Matrix
from norn_tui.engine.vector_copy import SUMMARY

_PAIRS_PER_ROW = 3
_CELLS_PER_BLOCK = 2**21


class PairFinder:
    """Keeps, for each row, the few closest of the rows before it that reach a given cosine."""

    def __init__(self, matrix: Matrix, threshold: float) -> None:
        self.threshold = threshold
        self._matrix = matrix
        self._closest: dict[int, dict[int, float]] = {}

    def advance(self, seconds: float) -> bool:
        """Compare new rows with those before them, the newest first. Returns False if time ran out."""
        deadline, matrix = time.monotonic() + seconds, self._matrix
        whole = np.flatnonzero((matrix.rows != 0) & (matrix.parts <= SUMMARY))
        rows = matrix.rows[whole]
        new = np.flatnonzero(~np.isin(rows, list(self._closest)))
        while len(new) and time.monotonic() < deadline:
            new, block = np.split(new, [-max(16, _CELLS_PER_BLOCK // len(whole))])
            table = matrix.cosines(matrix.vectors(whole[block]), whole[: block[-1]])
            for at, cosines in zip(block, table, strict=True):
                close = np.flatnonzero(cosines[:at] >= self.threshold)
                best = close[np.argsort(-cosines[close])[:_PAIRS_PER_ROW]]
                self._closest[int(rows[at])] = dict(
                    zip(rows[best].tolist(), cosines[best].tolist(), strict=True)
                )
        return not len(new)

    def pairs(self) -> list[tuple[int, int, float]]:
        """Return the rows and the cosine of each pair found so far, the closest first."""
        live = set(self._matrix.rows.tolist())
        found = [
            (other, row, cosine)
            for row, close in self._closest.items()
            for other, cosine in close.items()
            if row in live and other in live
        ]
        return sorted(found, key=lambda pair: -pair[2])
