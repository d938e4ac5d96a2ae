"""The default smoothing."""

from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats
from avspot.fusion.smoothing.mean import Mean


@dataclass(frozen=True, kw_only=True)
class Triangle(Mean):
    """A moving average of the log odds in which near rows count most."""

    def spans_s(self, event_s: float) -> list[float]:
        return sorted({*super().spans_s(event_s), *super().spans_s(2 * event_s)})

    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        once = np.where(np.isnan(log_odds), np.float32("nan"), super().smooth(log_odds, reach // 2, prior))
        return super().smooth(once, reach - reach // 2, prior)
