"""Chooses the columns that a classifier sees: a label's characteristic colours, then the best by ReliefF."""

from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats, Ints, Mask
from avspot.core.options import Count
from avspot.fusion.classifier import Classifier, Examples

_RELIEF_EXAMPLES = 200  # of each class
_RELIEF_NEIGHBOURS = 10


@dataclass(frozen=True, kw_only=True)
class Selecting(Classifier):
    """It keeps `colours` columns of the colours extractor for each label, and then the `relief` best of all."""

    colours: Count = 20
    relief: Count | None = None

    def kept(self, examples: Examples, labels: Ints) -> Ints:
        """The places along the last axis that any of these labels wants."""
        is_colour = np.array([name.startswith("colours.") for name in examples.columns])
        if not (self.relief or is_colour.any()):
            return np.arange(examples.values.shape[-1])
        values = examples.values.reshape(len(examples.values), -1, len(is_colour)).mean(1)
        wanted = []
        for truth in examples.truth.T[labels]:
            rows, positive = values[truth >= 0], truth[truth >= 0] == 1
            chosen = np.flatnonzero(is_colour)[characteristic(rows[:, is_colour], positive)[: self.colours]]
            kept = np.concatenate([np.flatnonzero(~is_colour), chosen])
            if self.relief:
                kept = kept[np.argsort(-relief_weights(rows[:, kept], positive), kind="stable")[: self.relief]]
            wanted.append(kept)
        return np.unique(np.concatenate(wanted))


def characteristic(counts: Floats, positive: Mask) -> Ints:
    """Colours, those first whose pixel counts rise most surely with the label.

    Logarithms let a small green frog count for as much as a large red curtain.
    """
    amounts = np.log1p(np.abs(counts))
    rise = (amounts[positive].mean(0) - amounts[~positive].mean(0)) / (amounts.std(0) + 0.1)
    return np.argsort(-rise, kind="stable")


def relief_weights(values: Floats, positive: Mask) -> Floats:
    """ReliefF: how much more each column differs from the nearest misses than from the nearest hits."""
    from scipy.spatial.distance import cdist

    scaled = values / np.maximum(np.ptp(values, axis=0), 1e-12)
    random = np.random.default_rng(0)
    sides = [scaled[random.permutation(np.flatnonzero(side))[:_RELIEF_EXAMPLES]] for side in (positive, ~positive)]
    weights = np.zeros(values.shape[1])
    for own, other in (sides, sides[::-1]):
        for among, itself, sign in (other, 0, 1), (own, 1, -1):
            nearest = np.argsort(cdist(own, among, "cityblock"))[:, itself : itself + _RELIEF_NEIGHBOURS]
            if nearest.size:
                weights += sign * np.abs(among[nearest] - own[:, np.newaxis]).mean((0, 1)) / 2
    return weights
