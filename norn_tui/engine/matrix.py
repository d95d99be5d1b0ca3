"""A view's vectors in memory, at one byte for each number, for comparing a query with all of them.

That is a quarter of the size of floats and no slower, and a cosine is off by about 0.001. Products of
whole numbers are also exact, so that no score depends on where in the matrix a vector lies.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from norn_tui.engine.embedding import Floats, Integers, Mask
from norn_tui.engine.protocol import RowFilter
from norn_tui.engine.vector_copy import PART_BITS

_BLOCK = 256  # As many vectors as fit the processor's cache as floats.
_SCALE_STEP = 2**-20  # With scales on this grid, the sum of all vectors is exact too.


class Matrix:
    """A vector is known by its place. A removed one keeps that, as row 0, until half of them are gone."""

    def __init__(self, width: int, capacity: int) -> None:
        self._codes = np.empty((capacity, width), np.int8)
        self._scales = np.empty(capacity, np.float32)
        self._rows = np.empty(capacity, np.int32)
        self._parts = np.empty(capacity, np.int16)
        self._size = 0
        self._sum = np.zeros(width)

    @property
    def rows(self) -> Integers:
        return self._rows[: self._size]

    @property
    def parts(self) -> Integers:
        return self._parts[: self._size]

    def slots(self, places: Integers) -> list[int]:
        slots: list[int] = (self.rows[places].astype(np.int64) << PART_BITS | self.parts[places]).tolist()
        return slots

    def vectors(self, places: Integers | slice) -> Floats:
        vectors: Floats = self._codes[places] * self._scales[places, None]
        return vectors

    def centre(self) -> Floats:
        return (self._sum / max(int(np.count_nonzero(self.rows)), 1)).astype(np.float32)

    def add(self, slots: list[int], vectors: Floats) -> None:
        new = slice(self._size, self._size + len(slots))
        if new.stop > len(self._rows):
            self._keep(slice(self._size), capacity=new.stop * 2)
        self._codes[new], self._scales[new] = _quantized(vectors)
        self._rows[new], self._parts[new] = np.divmod(slots, 1 << PART_BITS)
        self._sum += self.vectors(new).sum(axis=0, dtype=np.float64)
        self._size = new.stop

    def remove(self, rows: list[int]) -> None:
        gone = np.flatnonzero(np.isin(self.rows, rows))
        for start in range(0, len(gone), _BLOCK):
            self._sum -= self.vectors(gone[start : start + _BLOCK]).sum(axis=0, dtype=np.float64)
        self.rows[gone] = 0
        if np.count_nonzero(self.rows) * 2 < self._size:
            self._keep(np.flatnonzero(self.rows), capacity=self._size)

    def passing(self, wanted: RowFilter) -> Mask:
        by_row = np.full(int(self.rows.max(initial=0)) + 2, wanted.only is None)
        by_row.put(wanted.only or [], True, mode="clip")  # Rows that are not embedded land in the spare cell.
        by_row.put([0, *wanted.without], False, mode="clip")
        return by_row.take(self.rows)

    def spread(self, rows: Sequence[int], values: Sequence[float], places: Integers) -> Floats:
        """Return a value for each place, from values for some rows."""
        by_row = np.zeros(int(self.rows.max(initial=0)) + 2, np.float32)
        by_row.put(rows, values, mode="clip")  # Rows that are not embedded yet land in the spare cell.
        return by_row.take(self.rows[places])

    def cosines(self, vectors: Floats, places: Integers) -> Floats:
        """Compare unit vectors with those at the places. Returns a line for each of the former."""
        codes, scales = _quantized(vectors)
        is_most = len(places) * 2 > self._size  # Then it is quicker to take all than to pick them out.
        products = np.empty((len(vectors), self._size if is_most else len(places)), np.float32)
        for start in range(0, products.shape[1], _BLOCK):
            block = slice(start, min(start + _BLOCK, products.shape[1]))
            stored = self._codes[block if is_most else places[block]]
            products[:, block] = codes @ stored.astype(np.float32).T
        if is_most:
            products = products.take(places, axis=1)
        products *= self._scales.take(places)
        products *= scales[:, None]
        return products

    def _keep(self, kept: slice | Integers, capacity: int) -> None:
        def moved(column: Any) -> Any:
            values, larger = column[kept], np.empty((capacity, *column.shape[1:]), column.dtype)
            larger[: len(values)] = values
            return larger

        self._size = len(self._rows[kept])
        columns = (self._codes, self._scales, self._rows, self._parts)
        self._codes, self._scales, self._rows, self._parts = map(moved, columns)


def _quantized(vectors: Floats) -> tuple[Floats, Floats]:
    """Return whole numbers from -127 to 127, and for each vector the scale that turns them back."""
    scales = (np.abs(vectors).max(axis=1) // (127 * _SCALE_STEP) + 1) * _SCALE_STEP
    return np.rint(vectors / scales[:, None]), scales
