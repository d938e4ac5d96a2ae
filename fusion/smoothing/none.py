"""No smoothing."""

from dataclasses import dataclass

from avspot.core.arrays import Floats
from avspot.fusion.smoothing.smoothing import Smoothing


@dataclass(frozen=True, kw_only=True)
class Unsmoothed(Smoothing):
    """Each row keeps its own score."""

    def spans_s(self, event_s: float) -> list[float]:
        return [0.0]

    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        return log_odds
