"""Values that know their times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Array, Mask
from avspot.core.time import TimeGrid


@dataclass(frozen=True, slots=True)
class Track:
    """One array of `values` per row of `grid`. Where a stream is missing, `valid` is false and values mean nothing."""

    grid: TimeGrid
    values: Array
    valid: Mask

    def __post_init__(self) -> None:
        if not len(self.values) == len(self.valid) == self.grid.count:
            raise ValueError(f"expected {self.grid.count} rows, got {len(self.values)} and {len(self.valid)} flags")

    def between(self, first: int, stop: int) -> "Track":
        """Rows `first` to `stop`; those that this track does not hold are invalid."""
        grid, offset = self.grid.between(first, stop), self.grid.first
        if offset <= first <= stop <= self.grid.stop:
            return Track(grid, self.values[first - offset : stop - offset], self.valid[first - offset : stop - offset])
        return self.on(grid)

    def on(self, grid: TimeGrid) -> "Track":
        """The rows that hold at the centres of another grid."""
        rows = self.grid.rows_at(grid.centres) - self.grid.first
        held = (rows >= 0) & (rows < self.grid.count)
        values, valid = np.zeros((grid.count, *self.values.shape[1:]), self.values.dtype), np.zeros(grid.count, bool)
        values[held], valid[held] = self.values[rows[held]], self.valid[rows[held]]
        return Track(grid, values, valid)


def joined(blocks: Sequence[Track]) -> Track:
    """Consecutive blocks as one track."""
    blocks = [block for block in blocks if block.grid.count] or blocks[-1:]
    if len(blocks) == 1:
        return blocks[0]
    grid = blocks[0].grid.between(blocks[0].grid.first, blocks[-1].grid.stop)
    return Track(grid, np.concatenate([b.values for b in blocks]), np.concatenate([b.valid for b in blocks]))
