"""The moving median."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avspot.core.arrays import Floats
from avspot.fusion.smoothing.smoothing import Smoothing

_BLOCK_ROWS = 2048  # sorting copies every window


@dataclass(frozen=True, kw_only=True)
class Median(Smoothing):
    """The moving median, which removes short spikes and keeps edges sharp."""

    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        padded = np.pad(log_odds, [(reach, reach), (0, 0)], constant_values=np.nan)
        result = np.empty_like(log_odds)
        for first in range(0, len(log_odds), _BLOCK_ROWS):
            block = padded[first : first + _BLOCK_ROWS + 2 * reach]
            ordered = np.sort(sliding_window_view(block, 2 * reach + 1, axis=0))  # NaN sorts last
            scored = np.sum(~np.isnan(ordered), axis=-1, keepdims=True)
            middles = np.concatenate([(scored - 1) // 2, scored // 2], axis=-1)
            result[first : first + _BLOCK_ROWS] = np.take_along_axis(ordered, middles, -1).mean(-1)
        return result
