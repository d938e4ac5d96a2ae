"""Smoothing by a hidden Markov model with two states."""

from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats
from avspot.fusion.odds import probability
from avspot.fusion.smoothing.smoothing import Smoothing

_MOST_EVIDENCE = 30.0


@dataclass(frozen=True, kw_only=True)
class Hmm(Smoothing):
    """The posterior of a two-state hidden Markov model, whose state is drawn anew about once in each span.

    Each row has a forward-backward pass of its own over that span, so that a stream needs only bounded look-ahead.
    """

    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        evidence = np.nan_to_num(log_odds.astype(float) - prior).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
        ratios = np.pad(np.exp(evidence), [(reach, reach), (0, 0)], constant_values=1)
        usual, redrawn = float(probability(prior)), 1 / (2 * reach + 1)

        def expected(offsets: range) -> Floats:
            """The log odds of the label at each row, given only the rows at these offsets, farthest first."""
            chance = np.full(log_odds.shape, usual)
            for offset in offsets:
                likely = chance * ratios[reach + offset : reach + offset + len(chance)]
                chance = (1 - redrawn) * likely / (likely + 1 - chance) + redrawn * usual
            return np.asarray(np.log(chance / (1 - chance)))

        # A chain of two states looks the same in reverse, so the backward pass is a forward one.
        return np.asarray(expected(range(-reach, 0)) + expected(range(reach, 0, -1)) - prior + evidence, np.float32)
