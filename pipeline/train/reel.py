"""The training recordings end to end on one clock, so that a thousand clips cost no more than one long recording.

recordings  [ a.mp4 )  [ b.mp4    )  [ c.wav )
rows        0          firsts[1]     firsts[2]       rows in between are unknown and unscored
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avspot.core.annotation import UNKNOWN
from avspot.core.arrays import Ints
from avspot.core.errors import AvspotError
from avspot.core.time import TimeGrid
from avspot.pipeline.labels.dataset import Dataset, Labelled
from avspot.pipeline.metrics.bounds import as_intervals, lengths
from avspot.pipeline.metrics.folds import Fold, truth_of
from avspot.pipeline.metrics.truth import Truth
from avspot.pipeline.train.plan import POINT_S


@dataclass(frozen=True, slots=True)
class Known:
    """What some of the recordings say about one label, as intervals and per row: 1, 0 or `UNKNOWN`."""

    truth: Truth
    rows: Ints


Side = dict[str, Known]


class Reel:
    def __init__(self, dataset: Dataset, folds: Sequence[Fold], hop_s: float, gap_s: float) -> None:
        self.dataset, self.folds, self.gap_s = dataset, folds, gap_s
        self.grids = [TimeGrid.covering(hop_s, item.recording.duration_s) for item in dataset.items]
        edges = np.cumsum([0, *(grid.count + grid.rows_in(gap_s) + 1 for grid in self.grids)])
        self.firsts, self.grid = edges[:-1], TimeGrid(hop_s, int(edges[-1]))
        self.numbers = {item.recording.path: number for number, item in enumerate(dataset.items)}
        self.whole = self._side(dataset.items)
        self.sides = [(self._side(fold.train.items), self._side(fold.test.items)) for fold in folds]
        """What each fold trains on, and what it tests."""

    def require_negatives(self) -> None:
        for label, known in self.whole.items():
            if not (known.rows == 0).any():
                raise AvspotError(
                    f"{label} holds in all the time that is labelled, so there is nothing to tell it from; "
                    "add time or recordings without it"
                )

    def rows_of(self, number: int) -> slice:
        return slice(self.firsts[number], self.firsts[number] + self.grids[number].count)

    def start_s(self, number: int) -> float:
        return self.grid.interval(0, self.firsts[number]).end

    def _side(self, items: Sequence[Labelled]) -> Side:
        starts_s = [self.start_s(self.numbers[item.recording.path]) for item in items]
        side = {}
        for label in self.dataset.labels:
            truth = Truth.joined([truth_of(item, label) for item in items], starts_s)
            rows = truth.rows(self.grid)
            # Measuring allows a point much leeway, but only the rows close to it surely show the event.
            if (points := lengths(truth.given) == 0).any():
                sure = truth.given + np.outer(points, (-POINT_S / 2, POINT_S / 2))
                rows[(rows == 1) & ~self.grid.mask(as_intervals(sure))] = UNKNOWN
            side[label] = Known(truth, rows)
        return side
