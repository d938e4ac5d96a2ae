"""Whether two recipes really differ, or only happened to on these folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEVEL = 0.05


@dataclass(frozen=True, slots=True)
class Difference:
    """`first` minus `second`: the mean over folds, its 95% interval, and the two-sided p-value."""

    first: str
    second: str
    mean: float
    low: float
    high: float
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < LEVEL


def difference(first: str, second: str, gaps: Sequence[float], *, test_to_train: float) -> Difference:
    """A paired t-test on the gap in each fold.

    Folds share most of their training data, so they vary less than fresh data would. Following Nadeau and Bengio,
    the variance grows with `test_to_train`, the size of a test side over that of its training side.
    """
    from scipy.special import stdtr, stdtrit

    gaps = [gap for gap in gaps if not math.isnan(gap)]
    mean, freedom = float(np.mean(gaps)) if gaps else math.nan, len(gaps) - 1
    if freedom < 1:
        return Difference(first, second, mean, math.nan, math.nan, math.nan)
    error = max(math.sqrt((1 / len(gaps) + test_to_train) * np.var(gaps, ddof=1)), 1e-12)
    reach = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
    return Difference(first, second, mean, mean - reach, mean + reach, 2 * float(stdtr(freedom, -abs(mean) / error)))
