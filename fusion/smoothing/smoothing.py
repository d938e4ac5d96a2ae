"""What smooths each branch's calibrated log odds over time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from avspot.core.arrays import Floats

_LONGEST_S = 8.0


@dataclass(frozen=True, kw_only=True)
class Smoothing(ABC):
    """It spans `seconds`; without that, training picks per label the span that does best on held-out scores."""

    seconds: Annotated[float, Interval(ge=0, le=60)] | None = None

    def spans_s(self, event_s: float) -> list[float]:
        """The spans to try for events of this length, shortest first."""
        if self.seconds is not None:
            return [self.seconds]
        return sorted({min(share * event_s, _LONGEST_S) for share in (0.25, 0.5, 1)})

    @abstractmethod
    def smooth(self, log_odds: Floats, reach: int, prior: float) -> Floats:
        """Shape (rows, branches), NaN where unscored. A row may depend only on those within `reach` rows of it.

        Rows beyond either end count as unscored, and the result for unscored rows is not used. `prior` is the log
        odds of the label holding at any moment.
        """
