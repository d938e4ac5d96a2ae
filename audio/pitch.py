"""Pitch by the circular average magnitude difference function (AMDF)."""

from dataclasses import dataclass

import numpy as np

from avspot.audio.framed import Describe, Framed
from avspot.core.arrays import Array, Floats
from avspot.core.extractor import Graphs
from avspot.core.options import Positive, Share

_NEARLY_DEEPEST = 0.3  # of the way from the deepest dip up to the mean


def circular_amdf(frames: Floats, lags: int) -> Floats:
    """The mean of |x[(n + lag) mod N] - x[n]| for each frame x and each lag below `lags`."""
    size, wrapped = frames.shape[1], np.hstack([frames, frames[:, :lags]])
    return np.column_stack([np.abs(wrapped[:, lag : lag + size] - frames).mean(1) for lag in range(lags)])


@dataclass(frozen=True, kw_only=True)
class Pitch(Framed):
    """Pitch by circular AMDF, 0 where there is none, and its clarity from 0 (noise) to 1 (periodic)."""

    frame_s: Positive = 0.032
    hop_s: Positive = 0.032
    lowest_hz: Positive = 150.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 / self.frame_s <= self.lowest_hz <= self.rate_hz / 4:
            raise ValueError(f"lowest_hz {self.lowest_hz} must be from {2 / self.frame_s:g} to {self.rate_hz / 4:g}")

    def names(self) -> list[str]:
        return ["hz", "clarity"]

    def describer(self, graphs: Graphs) -> Describe:
        def describe(frames: Floats) -> Array:
            curve = circular_amdf(frames, round(self.rate_hz / self.lowest_hz) + 2)
            left, here, right = curve[:, :-2], curve[:, 1:-1], curve[:, 2:]
            dips = np.where((here < left) & (here <= right), here, np.inf)
            mean, deepest = here.mean(1), dips.min(1)
            found = np.flatnonzero(deepest < mean)
            # Every multiple of the period dips too, so the first deep dip is the period.
            deep = deepest[found] + _NEARLY_DEEPEST * (mean[found] - deepest[found])
            at = found, np.argmax(dips[found] <= deep[:, np.newaxis], axis=1)
            # The curve is a V around a period that falls between samples.
            offset = (left[at] - right[at]) / (2 * (np.maximum(left[at], right[at]) - here[at]))
            values = np.zeros((len(frames), 2))
            values[found] = np.column_stack([self.rate_hz / (at[1] + 1 + offset), 1 - deepest[found] / mean[found]])
            return values

        return describe


@dataclass(frozen=True, kw_only=True)
class PitchInBand(Pitch):
    """1 where a clear pitch lies in a band, else 0; its mean is the share of time in the band."""

    band_hz: tuple[Positive, Positive] = (500.0, 1800.0)
    least_clarity: Share = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_band("band_hz", self.band_hz)

    def names(self) -> list[str]:
        return ["inside"]

    def describer(self, graphs: Graphs) -> Describe:
        pitch, (low_hz, high_hz) = super().describer(graphs), self.band_hz

        def describe(frames: Floats) -> Array:
            hz, clarity = np.hsplit(pitch(frames), 2)
            return np.asarray((low_hz <= hz) & (hz <= high_hz) & (clarity >= self.least_clarity), np.float32)

        return describe
