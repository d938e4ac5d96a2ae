"""The moving average."""

from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats
from avspot.fusion.smoothing.smoothing import Smoothing


@dataclass(frozen=True, kw_only=True)
class Mean(Smoothing):
    """The moving average of the log odds."""

    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        def totals(values: Floats) -> Floats:
            sums = np.zeros((len(values) + 2 * reach + 1, values.shape[1]))
            sums[reach + 1 : reach + 1 + len(values)] = values
            np.cumsum(sums, 0, out=sums)
            return sums[2 * reach + 1 :] - sums[: len(values)]

        scored = ~np.isnan(log_odds)
        return np.asarray(totals(np.where(scored, log_odds, 0)) / totals(scored.astype(np.float32)).clip(1), np.float32)
