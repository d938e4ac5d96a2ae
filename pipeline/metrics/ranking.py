"""How well scores put true rows above false ones, whatever the threshold."""

import math
from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Ranking:
    """For each distinct score, highest first: how many true and how many false rows reach it."""

    thresholds: Floats
    hits: Ints
    false: Ints

    @classmethod
    def of(cls, truth: Ints, scores: Floats) -> "Ranking":
        """Rows whose truth is unknown (negative) are left out. Unscored (NaN) rows rank last."""
        scores = np.where(np.isnan(scores), -np.inf, scores)
        ranked, true = np.sort(scores[truth >= 0]), np.sort(scores[truth > 0])
        firsts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1])[: len(ranked)])[::-1]
        hits = len(true) - np.searchsorted(true, ranked[firsts])
        return cls(ranked[firsts], hits, len(ranked) - firsts - hits)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false)

    @property
    def recall(self) -> Floats:
        return self.hits / int(self.hits.max(initial=1))

    @property
    def false_rate(self) -> Floats:
        return self.false / int(self.false.max(initial=1))

    @property
    def average_precision(self) -> float:
        """NaN when no row is true."""
        return float(np.sum(np.diff(self.recall, prepend=0) * self.precision)) if self.hits.any() else math.nan

    @property
    def roc_auc(self) -> float:
        """NaN unless some rows are true and some false."""
        if not (self.hits.any() and self.false.any()):
            return math.nan
        return float(np.trapezoid(np.append(0, self.recall), np.append(0, self.false_rate)))
